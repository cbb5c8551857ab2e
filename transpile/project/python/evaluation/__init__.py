"""Follows Python source with values that may be unknown. It knows nothing of command lines.

Where a test cannot be decided, both branches are followed and their values joined. What is handed
to code that cannot be followed "escapes", and is no longer taken to be fully known.
"""
