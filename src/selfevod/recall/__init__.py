"""Tells the agent a lesson at the moment that it is needed."""
