"""The files that a launch names: its program, and what that program and its settings declare."""
