#!/bin/bash
# Started once for each rank, by torchrun --no_python.
export RUN_NAME="first run"
lrank=$LOCAL_RANK
APP="python train.py --rank $RANK --world-size $WORLD_SIZE"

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
