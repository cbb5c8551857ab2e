"""Words that a launcher, a container or a scheduler misreads, and counts that do not fit."""
