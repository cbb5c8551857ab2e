"""Text that bash reads otherwise than its author did."""
