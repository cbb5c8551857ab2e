"""Runs an original and its conversion in a sandbox, and compares what they do."""
