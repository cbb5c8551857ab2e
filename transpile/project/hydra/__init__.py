"""Reads a Hydra program and its configs, and composes their keys as Hydra would."""
