"""The language server: lint and the job model, for the text in an editor."""
