"""Runs the daemon in the background, and reports on its health."""
