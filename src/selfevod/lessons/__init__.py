"""Evidence and decisions in, frozen lessons out."""
