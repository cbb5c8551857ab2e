"""Verifying by rank: both scripts run on simulated hosts, and their ranks are compared."""
