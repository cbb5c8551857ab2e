"""Helpers that are copied into generated launchers.

They use the standard library only, run on Python 3.8 and do nothing on import. All modules end up
in one file, so top-level names are unique across the package and are imported by name.
"""
