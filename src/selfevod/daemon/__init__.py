"""Following the transcripts as they grow: watching, the loop and the lock."""
