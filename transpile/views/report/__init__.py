"""The HTML report: one page from the sheets of a batch."""
