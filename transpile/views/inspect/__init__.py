"""A job as `transpile inspect` shows it, as text and as JSON, with secrets masked."""
