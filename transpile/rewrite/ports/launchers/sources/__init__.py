"""Reads the command of each launcher that a job can be ported from."""
