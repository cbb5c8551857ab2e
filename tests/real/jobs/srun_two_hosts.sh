#!/bin/bash
#SBATCH --job-name=train
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2

export RUN_NAME="first run"
export MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_PORT=6002

srun --kill-on-bad-exit bash -c 'python train.py --rank $SLURM_PROCID --world-size $SLURM_NTASKS \
    --local-rank $SLURM_LOCALID --note "$1"' - "it's two words"
