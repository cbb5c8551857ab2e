"""Launchers, their options and the job's topology."""
