#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=2

export RUN_NAME="first run"
export MASTER_PORT=6003

srun --kill-on-bad-exit python train.py --note "it's two words"
