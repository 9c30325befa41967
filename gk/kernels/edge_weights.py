"""A kernel for weighted graphs whose nodes correspond."""

import numpy as np

from gk._utils.workers import Workers
from gk.engine.features import Features
from gk.graphs import GraphSet
from gk.kernels.base import Kernel
from gk.kernels.common.refinement import number_rows
from gk_core.common.vocabulary import Vocabulary


class EdgeWeights(Kernel):
    """The dot product of the sums of the arcs' weights by (label of the tail, label of the head).

    With `node_label="id"` it compares adjacency matrices entry by entry. Weights may be negative, as correlations are.

    References
    ----------
    None. With a label for each node it is the Frobenius product of the matrices.

    Examples
    --------
    >>> graphs = gk.as_graphs([networkx.Graph([(0, 1, {"weight": w})]) for w in (3, -1)], node_label="id")
    >>> gk.EdgeWeights()(graphs[0], graphs[1])
    -6.0
    """

    reads = frozenset({"node_labels", "weights"})

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        from scipy.sparse import csr_array

        vocabulary = Vocabulary(reference.vocabulary if reference else None)
        (tails, heads), labels = graphs.arc_ends(), graphs.node_labels.codes
        pairs = number_rows(vocabulary, labels[tails], labels[heads])
        weights = np.ones(len(pairs)) if graphs.weights is None else graphs.weights
        sums = csr_array((weights, pairs, graphs.first_arcs), (len(graphs), vocabulary.end), copy=True)
        sums.sum_duplicates()
        matrix = sums.indptr.astype(np.int64), sums.indices.astype(np.int32), sums.data
        features = Features(matrix, vocabulary.end, vocabulary, _name_pairs)
        if not (finite := np.isfinite(features.self_values)).all():
            raise OverflowError(
                f"In {graphs.describe_graph(finite.argmin())}: the weights are too large to square. Scale them down."
            )
        return features


def _name_pairs(vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    labels = graphs.node_labels.names()
    return [f"{labels[u]} - {labels[v]}" for u, v in vocabulary.keys()[1].reshape(-1, 2).tolist()]
