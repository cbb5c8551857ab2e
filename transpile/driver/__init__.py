"""From paths to results: finding scripts, workers, naming and writing outputs."""
