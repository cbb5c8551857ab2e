"""Convert, port and lint the shell scripts that launch ML training."""
