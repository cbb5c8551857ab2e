"""The launches of a job: launchers, options and topology."""
