"""What the owner can do about lessons. Each command records a decision, and the writer follows."""
