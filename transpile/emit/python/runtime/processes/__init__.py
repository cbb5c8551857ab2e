"""Starting programs: alone, in pipelines, in subshells and in the background."""
