"""Clean-ups that keep a script's behaviour: the rules behind `--to shell`."""
