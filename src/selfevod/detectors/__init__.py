"""Pure functions from a task to its signals."""
