"""Storage, and all of the SQL: the evidence, and beside it the owner's decisions."""
