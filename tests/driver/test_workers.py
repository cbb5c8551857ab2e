import multiprocessing
import os
import time

import pytest

from transpile.driver.workers import map_in_chunks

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
