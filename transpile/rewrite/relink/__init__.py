"""Points calls of shell scripts at their conversions."""
