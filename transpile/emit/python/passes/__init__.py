"""Passes over the whole launcher: first values, constants, scopes and names."""
