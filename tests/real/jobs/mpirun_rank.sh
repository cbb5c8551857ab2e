#!/bin/bash
# Started once for each rank, by mpirun.
export RUN_NAME="first run"
export MASTER_ADDR=node1
export MASTER_PORT=6003
lrank=$OMPI_COMM_WORLD_LOCAL_RANK
APP="python train.py --rank $OMPI_COMM_WORLD_RANK --world-size $OMPI_COMM_WORLD_SIZE"

case $lrank in
0)
    export DEVICE=first
    $APP --local-rank 0 --note "it's two words"
    ;;
1)
    export DEVICE=second
    $APP --local-rank 1 --note "it's two words"
    ;;
esac
