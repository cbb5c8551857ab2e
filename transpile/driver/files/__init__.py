"""The files of a batch: finding scripts, naming and marking outputs, workers, atomic writes."""
