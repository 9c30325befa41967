"""What kernels share that list the paths or subgraphs of a graph one by one."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from gk._utils import segments
from gk._utils.resources import fits, require_memory
from gk._utils.workers import Workers
from gk.engine.counting import count_in_batches
from gk.engine.features import Csr, Features
from gk.graphs import GraphSet
from gk_core.common.arrays import Floats
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary
from gk_core.paths.simple_paths import bound_paths
from gk_core.subgraphs.patterns import PatternCounter

Count: TypeAlias = Callable[[slice, Vocabulary, CsrBuilder], object]

# Listing and numbering one path or subgraph takes about this many processor cycles.
_CYCLES_EACH = 60
# A graph is refused if it may have more items than this, which take some seconds. A set seldom has just one such graph.
_MOST_ITEMS = 2e8
# An item that has a feature of its own takes at most about this much memory.
_MOST_BYTES_EACH = 250
# So many items are counted within a second, even if all differ.
_SAMPLE_ITEMS = 2e5


def require_few(graphs: GraphSet, counts: Floats, what: str, way_out: str, most: float = _MOST_ITEMS) -> None:
    """Refuses the first graph whose estimate in `counts` is over `most`."""
    if (over := counts > most).any():
        raise ValueError(
            f"In {graphs.describe_graph(over.argmax())}: there may be {counts[over.argmax()]:.1e} {what}, "
            f"and the limit is {most:.0e}. {way_out}"
        )


def count_listed(
    count: Count,
    estimates: Floats,
    reference: Features | None,
    workers: Workers,
    way_out: str,
    plain_words: int = -1,
) -> tuple[Csr, Vocabulary]:
    """As `count_in_batches`, for graphs with about `estimates` items each. It first checks that the result will fit."""
    if not fits(_MOST_BYTES_EACH * estimates.sum()):
        require_memory(_bytes_each(count, estimates) * estimates.sum(), "Counting the features", way_out)
    vocabulary = Vocabulary(reference.vocabulary if reference else None)
    cycles = _CYCLES_EACH * estimates
    return count_in_batches("Counting", count, cycles, vocabulary, workers, plain_words, few=True), vocabulary


def _bytes_each(count: Count, estimates: Floats) -> float:
    """The memory for each estimated item. Equal items share a feature, and only a sample tells how many are equal."""
    runs = [run for run in segments.batches(estimates, _SAMPLE_ITEMS) if estimates[run].sum() < 2 * _SAMPLE_ITEMS]
    sample = max(runs, key=lambda run: estimates[run].sum(), default=slice(0, 0))
    vocabulary, builder = Vocabulary(), CsrBuilder(sample.stop - sample.start)
    count(sample, vocabulary, builder)
    # Hash tables, caches and spare room take as much again as the arrays.
    size = 2 * sum(array.nbytes for array in (*vocabulary.keys(), *builder.finish()))
    return float(size / max(estimates[sample].sum(), _SAMPLE_ITEMS))


def estimate_subgraphs(graphs: GraphSet, size: int) -> Floats:
    """About the number of subtrees of up to `size` nodes in each graph.

    Around a hub most are stars. Where degrees are even they follow the paths, in the ratio that a complete graph has.
    """
    stars = np.ones(len(graphs.arc_start) - 1)
    for leaves in range(size - 1):
        stars *= (graphs.degrees - leaves).clip(min=0) / (leaves + 1)
    trees_per_path = size ** (size - 2) / math.factorial(size)
    return np.asarray(
        segments.reduce(np.add, stars, graphs.node_start) + trees_per_path * bound_paths(graphs, size - 1)
    )


def count_patterns(
    graphs: GraphSet, size: int, induced: bool, estimates: Floats, reference: Features | None, workers: Workers
) -> Features:
    """Counts subtrees or connected `induced` subgraphs, as `PatternCounter` does."""

    def count(batch: slice, vocabulary: Vocabulary, builder: CsrBuilder) -> None:
        PatternCounter(graphs, vocabulary, builder).count(batch, size, induced)

    way_out = "Use a smaller size, or WeisfeilerLehman."
    require_few(graphs, estimates, "subgraphs" if induced else "subtrees", way_out)
    matrix, vocabulary = count_listed(count, estimates, reference, workers, way_out)
    return Features(matrix, vocabulary.end, vocabulary, _name_patterns)


def edge_texts(graphs: GraphSet) -> list[str]:
    """What stands between two nodes in a feature's name, for each edge label."""
    return [f" -{name}- " if graphs.edge_labels.present else " - " for name in graphs.edge_labels.names()]


def _name_patterns(vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    """Names a pattern by its edges, between nodes written as label:place, such as C:0 - C:1, C:0 - O:2."""
    labels, texts, names = graphs.node_labels.names(), edge_texts(graphs), []
    starts, words = (array.tolist() for array in vocabulary.keys())  # noqa: SIM118
    for start, end in pairwise(starts):
        nodes: list[str] = []
        edges = []
        while start < end:
            *row, label = words[start : start + len(nodes) + 1]
            nodes.append(f"{labels[label]}:{len(nodes)}")
            edges += [f"{nodes[place]}{texts[edge - 1]}{nodes[-1]}" for place, edge in enumerate(row) if edge]
            start += len(nodes)
        names.append(", ".join(edges) or labels[label])
    return names
