"""The evidence, the owner's decisions, and the lessons that follow from the two."""
