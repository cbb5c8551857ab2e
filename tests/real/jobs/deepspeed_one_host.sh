#!/bin/bash
export RUN_NAME="first run"
deepspeed --include localhost:2,3 --master_port 6015 train.py --note "it's two words"
