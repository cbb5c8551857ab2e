"""Lower words and expansions to expressions."""
