#!/bin/bash
# Started on each node, with its NODE_RANK.
export RUN_NAME="first run"

GPUS_PER_NODE=2
NNODES=2
NODE_RANK=${NODE_RANK:-0}
MASTER_ADDR=node1
MASTER_PORT=6000
DISTRIBUTED_ARGS="--nproc_per_node $GPUS_PER_NODE --nnodes $NNODES --node_rank $NODE_RANK
    --master_addr $MASTER_ADDR --master_port $MASTER_PORT"

torchrun $DISTRIBUTED_ARGS train.py --note "it's two words"
