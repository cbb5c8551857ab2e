"""Variables that are misspelt, dropped or read in the wrong way."""
