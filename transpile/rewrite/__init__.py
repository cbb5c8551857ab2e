"""Changes to shell source, and the one engine that applies them."""
