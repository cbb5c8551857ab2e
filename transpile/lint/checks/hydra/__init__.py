"""Overrides against the config that a Hydra program composes."""
