"""Translate a job into a native Python launcher."""
