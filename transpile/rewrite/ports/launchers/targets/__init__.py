"""Writes the command of each launcher that a job can be ported to."""
