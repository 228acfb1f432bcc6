"""Connects selfevod to a host, keeps the host's links and rules current, and undoes it all."""
