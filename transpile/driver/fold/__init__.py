"""Folding a batch: its families become launchers, which are named, verified and written."""
