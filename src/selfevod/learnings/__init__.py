"""The `.learnings/` files, their upkeep, and the reflections that sum up many tasks."""
