#!/bin/bash
export RUN_NAME="first run"
accelerate launch --multi_gpu --num_processes 2 --main_process_port 6017 \
    train.py --note "it's two words"
