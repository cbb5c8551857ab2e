"""The outlines of a family to one outline, and the columns of what differs."""
