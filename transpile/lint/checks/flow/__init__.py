"""Variables, branches, exit statuses and secrets."""
