"""A small typed tree for the Python that launchers are made of."""
