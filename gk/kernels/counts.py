"""Kernels that compare how often labels occur."""

import numpy as np

from gk.engine.features import Features
from gk.engine.workers import Workers
from gk.graphs import GraphSet
from gk.kernels.base import Kernel
from gk.kernels.refinement import number_rows
from gk.parameters import flag
from gk_core.tally import Tally
from gk_core.vocabulary import Vocabulary


class LabelCount(Kernel):
    """The share of node pairs, one from each graph, that have the same label.

    K = Σ_v Σ_v' I(v, v') / (|V| |V'|). Linear in the number of nodes.

    Parameters
    ----------
    relative : bool
        False drops the divisor, which gives the vertex histogram kernel.

    Examples
    --------
    >>> gk.LabelCount(relative=False)(networkx.path_graph(3), networkx.path_graph(4))
    12.0
    """

    relative: bool

    def __init__(
        self,
        relative: bool = True,
        *,
        node_labels: bool = True,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        tally = Tally(len(graphs))
        tally.count(graphs.node_start, graphs.node_labels.codes[np.newaxis])
        divisors = np.maximum(graphs.sizes, 1.0) if flag("relative", self.relative) else None
        return Features(tally.finish(), len(graphs.node_labels.values), divisors=divisors)

    def _name_features(self, vocabulary: None, graphs: GraphSet) -> list[str]:
        return graphs.node_labels.names()


class EdgeCount(Kernel):
    """The dot product of the counts of arcs by (label of the tail, arc label, label of the head).

    `node_labels=False` gives the histogram of arc labels. An undirected edge is two arcs. Linear in the arcs.

    Parameters
    ----------
    relative : bool
        Divides each graph's counts by its number of arcs.

    Examples
    --------
    >>> gk.EdgeCount()(networkx.path_graph(3), networkx.cycle_graph(3))
    24.0
    """

    relative: bool

    def __init__(
        self,
        relative: bool = False,
        *,
        node_labels: bool = True,
        edge_labels: bool = True,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        vocabulary, tally = Vocabulary(reference.vocabulary if reference else None), Tally(len(graphs))
        (tails, heads), labels = graphs.arc_ends(), graphs.node_labels.codes
        kinds = number_rows(vocabulary, labels[tails], graphs.edge_labels.codes, labels[heads])
        tally.count(graphs.first_arcs, kinds[np.newaxis])
        divisors = np.maximum(np.diff(graphs.first_arcs), 1.0) if flag("relative", self.relative) else None
        return Features(tally.finish(), vocabulary.end, vocabulary, divisors)

    def _name_features(self, vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
        labels, bonds = graphs.node_labels.names(), graphs.edge_labels.names()
        return [f"{labels[u]} -{bonds[e]}- {labels[v]}" for u, e, v in vocabulary.keys()[1].reshape(-1, 3).tolist()]
