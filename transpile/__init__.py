"""Convert, port and lint the shell scripts that launch ML training."""

__version__ = "0.1.0"
