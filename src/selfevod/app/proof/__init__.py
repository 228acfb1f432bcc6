"""What the lessons are worth: the facts about each, a replay of history, and the report."""
