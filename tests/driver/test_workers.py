import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from transpile.driver.workers import map_in_chunks, scratch_folder

pytestmark = pytest.mark.skipif(
    multiprocessing.get_all_start_methods()[0] != "fork",
    reason="only a forked worker has the functions of this file",
)


def squares(numbers):
    if 13 in numbers:
        os._exit(1)
    return [number * number for number in numbers]


def stall_after_the_first(numbers):
    if 0 not in numbers:
        time.sleep(120)
    return list(numbers)


def test_order_is_kept_and_a_dead_worker_costs_one_item():
    outcomes = list(map_in_chunks(squares, range(40), lambda number: "died"))
    assert outcomes == ["died" if number == 13 else number * number for number in range(40)]


def test_closing_ends_the_workers():
    outcomes = map_in_chunks(stall_after_the_first, range(40), str)
    assert next(outcomes) == 0
    workers = multiprocessing.active_children()
    outcomes.close()
    assert workers
    assert all(worker.exitcode < 0 for worker in workers)


CLOSE_AMID_LARGE_RESULTS = """
from transpile.driver.workers import map_each

for _ in range(10):
    outcomes = map_each(bytes, [5_000_000] * 100, str, largest=1)
    next(outcomes)
    outcomes.close()
print("closed")
"""


def test_closing_does_not_wait_for_a_result_that_was_half_sent():
    command = [sys.executable, "-c", CLOSE_AMID_LARGE_RESULTS]
    done = subprocess.run(command, capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (b"closed\n", b"")


def test_the_scratch_folder_goes_although_a_file_is_written_meanwhile(tmp_path, monkeypatch):
    late_files = ["module1.py", "module2.py"]
    rmdir = os.rmdir

    def write_and_rmdir(folder, **options):
        if late_files:
            Path(scratch, late_files.pop()).touch()
        rmdir(folder, **options)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder() as scratch:
        monkeypatch.setattr(os, "rmdir", write_and_rmdir)
    assert (late_files, os.listdir(tmp_path)) == ([], [])
