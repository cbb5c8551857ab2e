"""The HTML report: one page for a whole batch, made from plain data."""
