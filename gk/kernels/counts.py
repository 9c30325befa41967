"""Kernels that compare how often labels occur."""

from dataclasses import KW_ONLY

import numpy as np

from gk._utils.validation import check_bool
from gk._utils.workers import Workers
from gk.engine.counting import count_numbers
from gk.engine.features import Features
from gk.graphs import GraphSet
from gk.kernels.base import Kernel
from gk.kernels.common.refinement import number_rows
from gk_core.common.vocabulary import Vocabulary


class LabelCount(Kernel):
    """The share of node pairs, one from each graph, that have the same label.

    K = Σ_v Σ_v' I(v, v') / (|V| |V'|). The time is linear in the number of nodes.

    Parameters
    ----------
    relative : bool
        False drops the divisor, which gives the vertex histogram kernel.

    References
    ----------
    Sugiyama and Borgwardt (2015). Halting in random walk kernels. NIPS, 1639-1647.

    Examples
    --------
    >>> gk.LabelCount(relative=False)(networkx.path_graph(3), networkx.path_graph(4))
    12.0
    """

    relative: bool = True
    _: KW_ONLY
    node_labels: bool = True
    reads = frozenset({"node_labels"})

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        matrix = count_numbers(graphs.node_start, graphs.node_labels.codes[np.newaxis], workers)
        divisors = np.maximum(graphs.sizes, 1.0) if check_bool("relative", self.relative) else None
        return Features(matrix, len(graphs.node_labels.values), None, _name_labels, divisors)


class EdgeCount(Kernel):
    """The dot product of the counts of arcs by (label of the tail, arc label, label of the head).

    `node_labels=False` gives the histogram of arc labels. An undirected edge is two arcs.
    The time is linear in the number of arcs.

    Parameters
    ----------
    relative : bool
        Divides each graph's counts by its number of arcs.

    References
    ----------
    Sugiyama and Borgwardt (2015). Halting in random walk kernels. NIPS, 1639-1647.

    Examples
    --------
    >>> gk.EdgeCount()(networkx.path_graph(3), networkx.cycle_graph(3))
    24.0
    """

    relative: bool = False
    _: KW_ONLY
    node_labels: bool = True
    edge_labels: bool = True
    reads = frozenset({"node_labels", "edge_labels"})

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        vocabulary = Vocabulary(reference.vocabulary if reference else None)
        (tails, heads), labels = graphs.arc_ends(), graphs.node_labels.codes
        triples = number_rows(vocabulary, labels[tails], graphs.edge_labels.codes, labels[heads])
        matrix = count_numbers(graphs.first_arcs, triples[np.newaxis], workers)
        divisors = np.maximum(np.diff(graphs.first_arcs), 1.0) if check_bool("relative", self.relative) else None
        return Features(matrix, vocabulary.end, vocabulary, _name_arcs, divisors)


def _name_labels(vocabulary: None, graphs: GraphSet) -> list[str]:
    return graphs.node_labels.names()


def _name_arcs(vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    labels, arc_labels = graphs.node_labels.names(), graphs.edge_labels.names()
    return [f"{labels[u]} -{arc_labels[e]}- {labels[v]}" for u, e, v in vocabulary.keys()[1].reshape(-1, 3).tolist()]
