"""What people read: `inspect`, diffs and the report."""
