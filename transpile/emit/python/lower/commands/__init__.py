"""Lower commands to statements."""
