"""Parses settings: JSON and its looser forms, YAML and host files."""
