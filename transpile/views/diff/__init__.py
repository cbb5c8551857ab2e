"""`transpile diff`: what differs between the jobs of several scripts."""
