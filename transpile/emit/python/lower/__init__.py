"""Lower shell to the typed tree: the general translation of every construct."""
