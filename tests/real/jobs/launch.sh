#!/bin/bash
export RUN_NAME="first run"

python -m torch.distributed.launch --nproc_per_node=2 --master_port=6004 \
    train.py --note "it's two words"
