"""Bytes to a lossless tree of bash syntax. Knows nothing about ML."""
