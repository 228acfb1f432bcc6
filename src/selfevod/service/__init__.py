"""Runs the daemon in the background, and from every login."""
