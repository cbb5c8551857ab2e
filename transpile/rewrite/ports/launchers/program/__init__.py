"""The edits that the started program calls for."""
