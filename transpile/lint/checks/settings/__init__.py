"""Settings that a command names or holds: JSON, YAML and host files."""
