"""Rules on the programs, modules and files that a script names."""
