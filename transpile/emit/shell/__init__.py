"""Shell output: an edited script, or the launcher of a folded family."""
