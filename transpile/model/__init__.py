"""What a script does, worked out without running it."""
