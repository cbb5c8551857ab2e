"""Ports between torchrun, mpirun and srun."""
