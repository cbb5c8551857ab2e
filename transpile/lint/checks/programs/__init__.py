"""A command against what its program declares."""
