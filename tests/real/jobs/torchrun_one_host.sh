#!/bin/bash
export RUN_NAME="first run"
GPUS_PER_NODE=2

torchrun --standalone --nproc_per_node $GPUS_PER_NODE train.py --note "it's two words"
