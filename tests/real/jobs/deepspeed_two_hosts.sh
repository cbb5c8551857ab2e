#!/bin/bash
export RUN_NAME="first run"
OPTIONS="--hostfile slots --master_port 6016"
deepspeed $OPTIONS train.py --note "it's two words"
