"""What a Python program accepts, learnt from its source. Nothing is imported or run."""
