"""The files of a batch: finding scripts, naming outputs, permissions and atomic writes."""
