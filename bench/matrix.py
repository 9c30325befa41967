"""Every kernel through every interface on every kind of graph, ranked by its ratio to the fastest rival.

The rivals are GraKeL and the pure-Python baseline, on the same graphs and one thread. Both libraries start from
NetworkX graphs where the interface is "NetworkX" or "one pair", and else from their own form. A slow rival is stopped
once it has taken 12 times as long as gk, or 1.5 times and half a second, so ratios are lower bounds.
The graphs are synthetic and seeded, of kinds that gk is not tuned to.
`bench.jobs` does the same for readers, models and the rest.

usage: python -m bench.matrix [--only REGEX] [--worst N]
"""

import argparse
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any

import grakel
import networkx as nx
import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import gk
from bench import baselines
from bench.compare import ROWS, GraphkitLearn, Row, for_grakel
from bench.measure import best_time
from gk.kernels import BY_NAME

RUNS = 30
SIZES = {"10 graphs": (10, 25), "whole set": (100, 25), "huge": (3, 400)}
KINDS: dict[str, Callable[[int, int], Any]] = {
    "molecules": lambda size, seed: gk.synthetic_molecules(1, size, seed)[0].to_networkx(),
    "proteins": lambda size, seed: nx.connected_watts_strogatz_graph(size, 4, 0.2, seed=seed),
    "social": lambda size, seed: nx.relaxed_caveman_graph(size // 8, 8, 0.2, seed),
    "directed": lambda size, seed: nx.gnm_random_graph(size, 2 * size, seed, directed=True),
    "vectors": lambda size, seed: nx.connected_watts_strogatz_graph(size, 4, 0.1, seed=seed),
}


@cache
def make(kind: str, count: int, size: int) -> list[Any]:
    random, objects = np.random.default_rng(7), [KINDS[kind](size + seed % 9, seed) for seed in range(count)]
    for graph in objects:
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        for node in graph.nodes.values():
            node.setdefault("label", 0 if kind == "social" else int(random.integers(4)))
            node.update({"attrs": random.normal(size=5).tolist()} if kind == "vectors" else {})
    return objects


def kernel_for(row: Row, kind: str) -> gk.Kernel:
    kernel = clone(row.kernel).set_params(n_jobs=1)
    if hasattr(kernel, "node_kernel"):
        kernel.set_params(node_kernel=gk.Gaussian(2) if kind == "vectors" else None)
    return kernel.set_params(decay=None) if isinstance(kernel, gk.RandomWalk) else kernel


def rival_time(job: Callable[[], Any], limit: float) -> float:
    """`limit` if it takes longer, and infinite if it fails."""

    def give_up(*_: object) -> None:
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, limit)
        try:
            return best_time(job, RUNS, seconds=limit / 10)[0]
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return limit
    except Exception:
        return np.inf


def cells(row: Row, kind: str, size: str, peer_start: float) -> Iterator[tuple[str, float, float]]:
    """For each interface: gk's time and the best rival's."""
    kernel, objects = kernel_for(row, kind), make(kind, *SIZES[size])
    graphs = kernel.convert(objects)
    attribute = "attrs" if row.vectors else "label"
    inputs = [for_grakel(graph, attribute) for graph in objects]
    comparable = row.peer is not None and (kind == "vectors") == row.vectors and kind != "directed"
    # These two kernels of GraKeL would build the product of two huge graphs as a dense matrix.
    comparable &= not (size == "huge" and isinstance(kernel, gk.RandomWalk | gk.SubgraphMatching))
    peer = row.peer() if row.peer and comparable else None
    peer = None if isinstance(peer, GraphkitLearn) else peer
    fitted, everything = clone(kernel).fit(graphs), slice(None)
    jobs = {
        "fit_transform": (lambda: kernel.fit_transform(graphs), everything, None),
        "NetworkX": (lambda: kernel.fit_transform(objects), everything, None),
        "transform one": (lambda: fitted.transform(graphs[:1]), slice(1), objects),
        "transform many": (lambda: fitted.transform(graphs[1:]), slice(1, None), objects),
        "one pair": (lambda: kernel(objects[0], objects[1]), slice(2), None),
    }
    for interface, (job, part, columns) in jobs.items():
        if size == "whole set" and interface == "one pair":
            continue
        ours, _ = best_time(job, RUNS, seconds=0.03 if size == "10 graphs" else 0.1)
        limit = min(max(12 * ours, 0.05), max(0.5, 1.5 * ours))
        rows, against = (objects[:1], objects[1:2]) if interface == "one pair" else (objects[part], columns)
        times = [rival_time(lambda rows=rows, against=against: baselines.gram(kernel, rows, against), limit)]
        if peer is not None:
            # It was fitted by the jobs before, unless they ran out of time; then it fails and does not count.
            run = peer.fit_transform if columns is None else peer.transform
            if interface in ("NetworkX", "one pair"):
                given = partial(grakel.graph_from_networkx, objects[part], attribute, val_edge_labels=0)
            else:
                given = inputs[part].copy
            times.append(rival_time(lambda run=run, given=given: run(list(given())), limit))
        yield interface, ours, min(times)
    if size == "whole set" and kind == "molecules":
        name = next(name for name, kind in BY_NAME.items() if kind is type(kernel))
        with tempfile.TemporaryDirectory() as folder:
            graphs.to_tu(f"{folder}/set")
            command = [sys.executable, "-m", "gk", "gram", f"{folder}/set", "-k", name, "-qj1", "-o", f"{folder}/K.npy"]
            yield "command line", best_time(lambda: subprocess.run(command, check=True), runs=1)[0], peer_start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression over 'KERNEL KIND SIZE'")
    parser.add_argument("--worst", type=int, default=30, help="how many cells to list")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    # A rival's process takes at least this long.
    peer_start, _ = best_time(lambda: subprocess.run([sys.executable, "-c", "import grakel"], check=True), runs=2)
    results, refused = [], []
    for row, kind, size in product(ROWS, KINDS, SIZES):
        name = f"{type(row.kernel).__name__} {kind} {size}"
        if re.search(arguments.only, name):
            try:
                with threadpool_limits(1):
                    timed = list(cells(row, kind, size, peer_start))
                results += [(theirs / ours, ours, name, interface) for interface, ours, theirs in timed]
            except ValueError as error:
                refused.append(f"{name}: {str(error)[:90]}")
    ratios = np.array([result[0] for result in results])
    print(*(f"refused: {line}" for line in refused), sep="\n")
    print(f"{len(ratios)} cells: {(ratios < 1).sum()} slower than a rival, {(ratios >= 10).sum()} at least 10x faster")
    for ratio, seconds, name, interface in sorted(results)[: arguments.worst]:
        print(f"{ratio:7.2f}x {seconds * 1e3:10.2f} ms  {name}, {interface}")


if __name__ == "__main__":
    main()
