"""Shortest paths grouped by the labels at their ends, for a node kernel that only tests for equal labels."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.workers import Workers
from gk.engine.counting import count_in_batches
from gk.engine.features import Features
from gk.engine.pairs import PreparedPairs
from gk.engine.scheduler import Prepared
from gk.graphs import GraphSet
from gk.kernels.common.distances import Batch, batches
from gk_core.common.arrays import Array, Floats
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary
from gk_core.paths import histogram

# A length kernel must be at least this share of the longest path wide. A narrower one would see rounding errors.
_FINEST = 1e-7
_CYCLES_A_PATH = 20


def _paths(graphs: GraphSet, batch: Batch) -> Array:
    labels, hops, distances = graphs.node_labels, graphs.weights is None, batch.distances(graphs)
    return histogram.collect(
        batch.node_start, labels.codes, len(labels.values), distances, hops, batch.first, batch.last
    )


def _each_batch(
    graphs: GraphSet, workers: Workers, consume: Callable[[Array, int], object], sort: bool = False
) -> None:
    """Hands each batch of paths, with the number of its first graph, to `consume`."""

    def collect(batch: Batch) -> tuple[Array, int]:
        paths = _paths(graphs, batch)
        if sort:
            paths = paths[np.lexsort([paths[field] for field in ("length", "target", "source", "graph")])]
        return paths, batch.first_graph

    workers.each("Shortest paths", collect, batches(graphs), lambda result: consume(*result))


def _check_resolution(lengths: Floats, name: str, width: float) -> None:
    if width < _FINEST * (longest := lengths.max(initial=0)):
        raise ValueError(
            f"{name}={width:g} is too fine for paths as long as {longest:g}. "
            f"Use at least {_FINEST * longest:.2g}, or no length_kernel to test for equal lengths."
        )


def count_paths(graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
    """Counts each graph's shortest paths by their length and the labels of their ends."""
    vocabulary = Vocabulary(reference.vocabulary if reference else None)
    cycles = _CYCLES_A_PATH * graphs.sizes**2.0
    # Which lengths are equal but for rounding depends on those seen before, so they need one vocabulary. And the
    # sources of a graph that is much of the work are best shared among the threads.
    if graphs.weights is not None or len(graphs) < 3 or cycles.max() > cycles.sum() / (2 * workers.threads):
        builder = CsrBuilder(len(graphs))
        _each_batch(graphs, workers, lambda paths, first: histogram.count(paths, first, vocabulary, builder))
        return Features(builder.finish(), vocabulary.end, vocabulary, _name_paths)

    def count(run: slice, own: Vocabulary, builder: CsrBuilder) -> None:
        for batch in batches(graphs, run):
            histogram.count(_paths(graphs, batch), batch.first_graph - run.start, own, builder)

    matrix = count_in_batches("Shortest paths", count, cycles, vocabulary, workers, few=True)
    return Features(matrix, vocabulary.end, vocabulary, _name_paths)


class _Quadrature(Features):
    """Features that only serve to evaluate an integral, and mean nothing to a user."""

    feature_map = Prepared.feature_map


def gaussian_features(graphs: GraphSet, sigma: float, reference: Features | None, workers: Workers) -> Features:
    """Features on a grid of lengths, whose dot product is the Gaussian kernel on lengths."""
    vocabulary, builder = Vocabulary(reference.vocabulary if reference else None), CsrBuilder(len(graphs))

    def count(paths: Array, first_graph: int) -> None:
        _check_resolution(paths["length"], "sigma", sigma)
        histogram.gaussian_features(paths, first_graph, sigma, vocabulary, builder)

    _each_batch(graphs, workers, count, sort=True)
    return _Quadrature(builder.finish(), vocabulary.end, vocabulary)


class StepFunctions(PreparedPairs):
    """Graphs prepared for the Brownian bridge kernel on lengths.

    Each graph has a step function for each pair of end labels. Its height at t is the number of paths whose interval
    [length, length + width] covers t.
    """

    solver = "path_pairs.BrownianBridgeSolver"

    def __init__(self, graphs: GraphSet, width: float, workers: Workers) -> None:
        if graphs.weights is not None:
            require_memory(200 * (graphs.sizes**2.0).sum(), "Holding all weighted paths", "Use gk.Gaussian.")
        parts = [np.empty(0, histogram.PATH)]

        def keep(paths: Array, first_graph: int) -> None:
            paths["graph"] += first_graph
            parts.append(paths.copy())

        _each_batch(graphs, workers, keep)
        paths = np.concatenate(parts)
        _check_resolution(paths["length"], "width", width)
        graph, key = np.tile(paths["graph"], 2), np.tile(paths["source"].astype(np.int64) << 32 | paths["target"], 2)
        positions = np.concatenate([paths["length"], paths["length"] + width])
        order = np.lexsort((positions, key, graph))
        heights = np.concatenate([paths["count"], -paths["count"]])[order].cumsum(dtype=np.float64)
        # Where several steps share a position, only the last one's height counts.
        last = np.roll(segments.run_starts(graph[order], key[order], positions[order]), -1)
        graph, key, positions = graph[order[last]], key[order[last]], positions[order[last]]
        firsts = np.flatnonzero(segments.run_starts(graph, key))
        function_start = segments.starts_of(np.bincount(graph[firsts], minlength=len(graphs)))
        self.arrays = function_start, key[firsts], np.append(firsts, len(key)), positions, heights[last]
        self.efforts = np.sqrt(10 * np.bincount(graph, minlength=len(graphs)))
        self.measure(workers)

    def arguments(self, columns: Self) -> tuple[Any, ...]:
        return self.arrays, columns.arrays


def _name_paths(vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    labels, keys = graphs.node_labels.names(), vocabulary.keys()[1].reshape(-1, 4).tolist()
    return [f"{labels[u]} to {labels[v]} at {length:.12g}" for u, v, length in map(histogram.decode, keys)]
