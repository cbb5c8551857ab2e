#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1

export RUN_NAME="first run"
head_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)

srun torchrun --nnodes 2 --nproc_per_node 2 --rdzv_id "$SLURM_JOB_ID" --rdzv_backend c10d \
    --rdzv_endpoint "$head_node:6005" train.py --note "it's two words"
