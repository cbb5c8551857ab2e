"""The values, conditions and facts in which the analysis states its results."""
