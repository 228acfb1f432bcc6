"""What a call is and how it went: the shell parser, outcomes, causes, fingerprints, hazards."""
