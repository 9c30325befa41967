"""Beyond memory, beyond one process, and at ten times the usual size."""

import os
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

import gk
from bench import data
from bench.measure import best_time, in_new_process
from gk.kernels import BY_NAME


def test_50_000_graphs_stream_to_disk(report, tmp_path):
    count, path = 50_000, tmp_path / "K.npy"
    job = f"gk.gram(gk.WeisfeilerLehman(normalize=True), graphs, out={str(path)!r}, dtype='float32')"
    seconds, _, peak = in_new_process(f"graphs = gk.synthetic_molecules({count})", job)
    assert (np.load(path, mmap_mode="r").diagonal()[::500] == 1).all()
    path.unlink()
    rows, start = np.random.default_rng(0).random((100, count), np.float32), time.perf_counter()
    with path.open("wb") as file:
        for _ in range(count // 100):
            file.write(rows.data)
        os.fsync(file.fileno())
    plain = time.perf_counter() - start
    path.unlink()
    report(f"{seconds:.1f} s in {peak / 1e9:.2f} GB; just writing 10 GB {plain:.1f} s")
    assert peak < 2e9
    assert seconds < 2 * plain


def test_two_dask_workers(report, known_shortfall):
    graphs, seconds = data.sample("synthetic", 1200), []
    for workers in (1, 2):
        options = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            gk.gram(gk.MarginalizedWalk(), graphs[:9], client=client)
            seconds.append(best_time(lambda: gk.gram(gk.MarginalizedWalk(), graphs, client=client), 2, 30)[0])
    report(f"one worker {seconds[0]:.1f} s, two {seconds[1]:.1f} s: {seconds[0] / seconds[1]:.2f}x")
    assert seconds[0] > 1.4 * seconds[1]
    known_shortfall(seconds[0] > 1.6 * seconds[1], "1.6x")


def test_one_query_against_100_000_graphs(report):
    graphs = gk.synthetic_molecules(100_050)
    fitting, kernel = best_time(lambda: gk.WeisfeilerLehman().fit(graphs[50:]), runs=1)
    seconds = np.median([best_time(lambda query=query: gk.nearest(kernel, query), runs=1)[0] for query in graphs[:50]])
    report(f"{seconds * 1e3:.1f} ms a query, after a fit of {fitting:.1f} s")
    assert seconds < 0.015


@pytest.mark.parametrize("name", BY_NAME)
def test_ten_times_the_graphs_and_ten_times_their_size(report, name):
    cells = []
    for count, size in ((100, 30), (1000, 30), (100, 300)):
        setup = f"from bench import data; graphs = data.with_vectors(gk.synthetic_molecules({count}, {size}))"
        setup += f"; kernel = gk.kernels.BY_NAME[{name!r}]()"
        seconds, before, after = in_new_process(setup, "kernel(graphs)")
        cells.append(f"{seconds:.3f} s, {(after - before) / 1e6:.0f} MB")
    report(" | ".join(cells))
    assert after < 2e9
