#!/bin/bash
#SBATCH --job-name=small
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --time=5

set -e
export OMP_NUM_THREADS=1
export NCCL_DEBUG=WARN
export MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_PORT=6002

OPTIONS="
    --layers 12
    --nodes $SLURM_JOB_NUM_NODES
    --seq-length 1024
    --batch-size 8
    --steps 100
    --lr 3e-4
    --warmup 10
    --weight-decay 0.1
    --clip 1.0
    --seed 7
    --bf16
"

srun --kill-on-bad-exit python report.py $OPTIONS "$@"
