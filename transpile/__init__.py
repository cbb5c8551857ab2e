"""Convert, port and lint the shell scripts that launch ML training. The API is `transpile.api`."""

__version__ = "0.1.0"
