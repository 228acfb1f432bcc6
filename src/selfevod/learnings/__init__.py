"""The `.learnings/` files and their upkeep."""
