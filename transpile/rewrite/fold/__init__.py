"""Folds a family of near-copies into one script and a table of recipes."""
