"""From the typed tree to text."""
