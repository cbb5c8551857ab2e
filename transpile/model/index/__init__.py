"""What the syntax tree says of a script, worked out once for all readers."""
