"""Shell syntax that parses, and does something other than what was meant."""
