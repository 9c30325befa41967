import subprocess
import sys
import time

import pytest

from gk._utils.workers import Workers


def test_results_come_in_order_and_errors_come_through():
    assert Workers(3).map("", lambda item: time.sleep(item % 3 / 1e3) or item, range(200)) == list(range(200))
    with pytest.raises(ZeroDivisionError):
        Workers(2).map("", lambda item: 1 / (item - 5), range(100))


def test_every_blas_has_one_thread_during_the_work_only():
    program = """
from threadpoolctl import threadpool_info, threadpool_limits
from gk._utils.workers import Workers

def threads(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

Workers(2).map("", threads, range(2))
import scipy.linalg  # brings a BLAS of its own
threadpool_limits(2)
before = threads()
assert all(counts <= {1} for counts in Workers(2).map("", threads, range(2)))
assert threads() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_stage_of_a_pipeline_takes_the_items_in_order(threads):
    done = [[], [], []]

    def work(item, turn):
        for stage, items in enumerate(done):
            time.sleep((stage + item) % 3 / 2000)
            with turn(stage):
                items.append(item)

    Workers(threads).pipeline("", work, range(9))
    assert done == [list(range(9))] * 3


def test_no_later_item_enters_the_stage_of_a_pipeline_that_failed():
    done = []

    def work(item, turn):
        with turn(0):
            time.sleep(0.002)
            if item == 2:
                raise MemoryError
            done.append(item)

    with pytest.raises(MemoryError):
        Workers(3).pipeline("", work, range(9))
    assert done == [0, 1]
