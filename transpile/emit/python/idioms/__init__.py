"""Plainer Python for common shell. A launcher is correct without any of them."""
