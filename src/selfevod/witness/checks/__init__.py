"""What an answer has to pass: one module for each sort of claim."""
