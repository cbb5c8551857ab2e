#!/bin/bash
export MASTER_ADDR=node1
export MASTER_PORT=6001

mpirun -np 4 -H node1:2,node2:2 --bind-to none \
    -x PATH -x MASTER_ADDR -x MASTER_PORT -x RUN_NAME="first run" \
    bash -c 'python train.py --rank $OMPI_COMM_WORLD_RANK --world-size $OMPI_COMM_WORLD_SIZE \
        --local-rank $OMPI_COMM_WORLD_LOCAL_RANK --note "$1"' - "it's two words"
