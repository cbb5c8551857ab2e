"""Ports between accelerators, and between launchers."""
