"""The one analysis: abstract interpretation of a script."""
