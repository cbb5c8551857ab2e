"""Stands for a training program: joins an all-reduce, and reports what this rank was given."""

import argparse
import json
import os
import socket
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--note")
# Without these options, the launcher's variables count.
parser.add_argument("--rank", type=int, default=os.environ.get("RANK"))
parser.add_argument("--world-size", type=int, default=os.environ.get("WORLD_SIZE"))
parser.add_argument("--local-rank", "--local_rank", type=int, default=os.environ.get("LOCAL_RANK"))
options = parser.parse_args()

if Path("please-fail").exists():
    if options.local_rank == 1:
        Path("failed").touch()
        sys.exit(7)
    time.sleep(3600)  # as if in a collective: only the launcher can end this

import torch  # noqa: E402  (slow, and a failing job does without it)
import torch.distributed as dist  # noqa: E402

dist.init_process_group("gloo", rank=options.rank, world_size=options.world_size)
total = torch.tensor([2**options.rank])
dist.all_reduce(total)
report = {
    "rank": dist.get_rank(),
    "local_rank": options.local_rank,
    "world_size": dist.get_world_size(),
    "host": socket.gethostname(),
    "total": total.item(),
    "note": options.note,
    "exported": os.environ.get("RUN_NAME"),
    "device": os.environ.get("DEVICE"),
    "arguments": sys.argv[1:],
}
Path(f"report-{os.getpid()}.json").write_text(json.dumps(report))
dist.barrier()  # rank 0 may hold the store, so it must not leave first
dist.destroy_process_group()
