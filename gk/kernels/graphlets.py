"""The graphlet kernel."""

import math
from dataclasses import KW_ONLY
from functools import cache
from itertools import combinations, permutations

import numpy as np

from gk._utils import segments
from gk._utils.validation import check_bool, check_int
from gk._utils.workers import Workers
from gk.engine.counting import batches_for, count_in_batches
from gk.engine.features import Features
from gk.graphs import GraphSet
from gk.graphs.attributes import AttributeSelection
from gk.kernels.base import Kernel
from gk.kernels.common.checks import require_simple, require_undirected
from gk.kernels.common.enumeration import edge_texts
from gk_core.common.arrays import Codes, Floats
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary
from gk_core.subgraphs import graphlets

# A graph is refused if counting would take more processor cycles than this, which is about a minute.
MOST_CYCLES = 1e11
# A thread takes about this many cycles of work at a time. Less balances better, but spends more time in Python.
_BATCH_CYCLES = 3e7
_CYCLES_AN_ARC = 25


class Graphlet(Kernel):
    """Exact counts of connected induced subgraphs (Shervashidze et al. 2009), for simple undirected graphs.

    Costs O(n d^(size − 1)) for n nodes of degree d. Weights are not read.

    Parameters
    ----------
    size : 3, 4 or 5
        Size 3 tells graphlets apart by their node and edge labels; larger ones count by shape alone.
    relative : bool
        Divides each graph's counts by their sum.

    References
    ----------
    Shervashidze, Vishwanathan, Petri, Mehlhorn and Borgwardt (2009). Efficient graphlet kernels for large graph
    comparison. AISTATS, 488-495.

    Examples
    --------
    >>> gk.Graphlet(4)(networkx.cycle_graph(5), networkx.path_graph(5))
    10.0
    """

    size: int = 3
    _: KW_ONLY
    relative: bool = False
    node_labels: bool = True
    edge_labels: bool = True
    reads = frozenset({"node_labels", "edge_labels"})

    def selection(self) -> AttributeSelection:
        selection = super().selection()
        return selection if self.size == 3 else selection._replace(node_label=None, edge_label=None)

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        size, arrays = check_int("size", self.size, 3, 5), (graphs.node_start, graphs.arc_start, graphs.heads)
        require_undirected(graphs, self)
        runs = batches_for(_CYCLES_AN_ARC * segments.sizes_of(graphs.first_arcs), workers)
        cycles = np.concatenate(workers.map("Graphlets", lambda run: self._checked_cycles(graphs, run), runs))
        if size == 3:
            vocabulary = Vocabulary(reference.vocabulary if reference else None)
            labels = graphs.node_labels.codes, graphs.edge_labels.codes

            def count(run: slice, own: Vocabulary, builder: CsrBuilder) -> None:
                starts = graphs.node_start[run.start : run.stop + 1]
                graphlets.count_triples(starts, *arrays[1:], *labels, own, builder)

            matrix = count_in_batches("Graphlets", count, cycles, vocabulary, workers)
            features = Features(matrix, vocabulary.end, vocabulary, _name_triples)
        else:
            shape_of_mask, shapes = _shapes(size)
            # Most graphlets are not stars, and each graph also has a fixed cost.
            runs = segments.batches(20 * cycles + 2000, _BATCH_CYCLES)
            parts = workers.map(
                "Graphlets",
                lambda run: graphlets.GraphletCounter(*arrays, size).count(run, shape_of_mask, len(shapes)),
                runs,
            )
            features = Features.of_table(np.concatenate([np.empty((0, len(shapes))), *parts]), shapes)
        if check_bool("relative", self.relative):
            features.divisors = np.maximum(segments.reduce(np.add, features.matrix[2], features.matrix[0]), 1)
        return features

    def _checked_cycles(self, graphs: GraphSet, run: slice) -> Floats:
        """The work for each of a run of graphs. Refuses a graph that is not simple, or is out of reach."""
        require_simple(graphs, self, run)
        starts = graphs.node_start[run.start : run.stop + 1]
        degrees = segments.sizes_of(graphs.arc_start[starts[0] : starts[-1] + 1])
        # The stars around each node estimate the work. One costs about 100 cycles with labels, and 10 without.
        cost = (100 if self.size == 3 else 10) / math.factorial(self.size - 1)
        cycles: Floats = cost * segments.reduce(np.add, degrees ** (self.size - 1.0), starts - starts[0])
        if cycles.max(initial=0) > MOST_CYCLES:
            raise ValueError(
                f"In {graphs.describe_node(starts[0] + degrees.argmax())}: there are too many graphlets around its "
                "neighbours to count. Use a smaller size."
            )
        return cycles


@cache
def _shapes(size: int) -> tuple[Codes, list[str]]:
    """Sorts all graphs of `size` nodes, each a bit mask of its edges, into isomorphism classes, here called shapes.

    Returns the shape of each mask, and a name for each shape that lists its edges.
    """
    edges = sorted(combinations(range(size), 2), key=lambda edge: edge[::-1])
    bits = np.arange(1 << len(edges))[:, np.newaxis] >> np.arange(len(edges)) & 1
    permuted = [[edges.index((min(p[u], p[v]), max(p[u], p[v]))) for u, v in edges] for p in permutations(range(size))]
    canonical, shape = np.unique((bits @ (1 << np.array(permuted).T)).min(axis=1), return_inverse=True)
    names = [" ".join(f"{u}-{v}" for (u, v), bit in zip(edges, bits[mask], strict=True) if bit) for mask in canonical]
    return shape.astype(np.int32), names


def _name_triples(vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    labels, names = graphs.node_labels.names(), []
    texts = ["", *edge_texts(graphs)]
    for corners in vocabulary.keys()[1].reshape(-1, 3, 2).tolist():
        (b, across), (a, second), (c, first) = sorted(corners, key=lambda corner: corner[1] > 0)
        closing = f"{texts[across]}(first)" if across else ""
        names.append(f"{labels[a]}{texts[first]}{labels[b]}{texts[second]}{labels[c]}{closing}")
    return names
