"""Batch scripts and srun."""
