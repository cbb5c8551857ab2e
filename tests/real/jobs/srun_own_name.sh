#!/bin/bash
#SBATCH --nodes=2

export RUN_NAME="first run"
head_node=$(hostname)
port=$((RANDOM % 1000 + 20000))

srun torchrun --nnodes "$SLURM_NNODES" --nproc_per_node 2 --rdzv_id $RANDOM --rdzv_backend c10d \
    --rdzv_endpoint "$head_node:$port" train.py --note "it's two words"
