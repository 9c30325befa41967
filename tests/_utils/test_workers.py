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
def test_a_pipeline_keeps_the_order_of_stages_and_of_items(threads):
    done = []

    def step(stage, item):
        assert (not stage or (stage - 1, item) in done) and (not item or (stage, item - 1) in done)
        time.sleep((stage + item) % 3 / 2000)
        done.append((stage, item))

    Workers(threads).pipeline("", step, 4, 6)
    assert sorted(done) == [(stage, item) for stage in range(4) for item in range(6)]


def test_a_pipeline_runs_nothing_that_depends_on_a_failed_step():
    done = []

    def step(stage, item):
        if (stage, item) == (1, 2):
            raise MemoryError
        done.append((stage, item))

    with pytest.raises(MemoryError):
        Workers(3).pipeline("", step, 4, 6)
    assert (1, 1) in done and not any(stage >= 1 and item >= 2 for stage, item in done)
