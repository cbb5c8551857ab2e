"""Ports between accelerators."""
