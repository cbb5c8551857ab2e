"""Python's entry inside the sandbox, where this folder is the package `cluster`."""

import sys
from importlib import import_module

if __name__ == "__main__":
    sys.path.append("/.verify")
    sys.exit(import_module("cluster.main").main())
