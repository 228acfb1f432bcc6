"""The optional model: one more witness to what the owner's messages mean. Off by default."""
