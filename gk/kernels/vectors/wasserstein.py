"""The Wasserstein Weisfeiler-Lehman kernel."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from gk._utils import segments
from gk._utils.validation import check_bool, check_float, check_int
from gk._utils.workers import Workers
from gk.engine.counting import count_numbers
from gk.engine.intersections import Intersections
from gk.graphs import GraphSet
from gk.graphs.attributes import AUTO, AttributeSelection
from gk.kernels.base import Kernel
from gk.kernels.common.refinement import refine
from gk.kernels.vectors.distances import PreparedGaussian
from gk.kernels.vectors.smoothing import PreparedClouds, SmoothedVectors
from gk_core.common.arrays import Floats

_MOST_NODES = 10_000  # A pair of this size has a cost matrix of 0.8 GB.


class WassersteinWL(Kernel):
    """exp(−`gamma` W), where W is the least cost of moving equal masses from the nodes of one graph to the other's.

    On labels, a move costs the share of levels 0 to `iterations` at which the two Weisfeiler-Lehman colours differ.
    W then needs no solver, and K is positive semi-definite. On vectors, a move costs the distance between the smoothed
    vectors that `MeanEmbedding` describes. Each pair is then solved exactly, and K need not be positive semi-definite.
    A graph without nodes has the value 0.

    Parameters
    ----------
    iterations : int
        How often the colours are refined, or the vectors smoothed.
    gamma : float
        How fast K falls. W is at most 1 on labels, and on vectors has their scale.
    vectors : bool
        True reads the node vectors and the weights in place of the labels, in graphs of at most 10,000 nodes.

    References
    ----------
    Togninalli, Ghisu, Llinares-López, Rieck and Borgwardt (2019). Wasserstein Weisfeiler-Lehman graph kernels.
    Advances in Neural Information Processing Systems, 6439-6449.

    Examples
    --------
    >>> round(gk.WassersteinWL(iterations=1, gamma=3)(networkx.path_graph(3), networkx.cycle_graph(3)), 4)
    0.3679
    """

    iterations: int = 3
    gamma: float = 0.3
    vectors: bool = False
    _: KW_ONLY
    node_labels: bool = True
    edge_labels: bool = True
    differentiable = frozenset({"gamma"})
    reads = frozenset({"node_labels", "edge_labels"})

    def selection(self) -> AttributeSelection:
        labels = super().selection()
        if check_bool("vectors", self.vectors):
            return labels._replace(node_label=None, edge_label=None, weight=AUTO, node_attrs=AUTO)
        return labels

    def prepare(self, graphs: GraphSet, reference: Any, workers: Workers) -> PreparedGaussian:
        # Both forms give tiles with d² / 2 = W, which a Gaussian of this width turns into exp(−gamma W).
        width, known = check_float("gamma", self.gamma, "[1e-300, 1e300]") ** -0.5, reference and reference.inner
        inner = self._clouds(graphs, known) if self.vectors else self._colour_shares(graphs, known, workers)
        return PreparedGaussian(inner, width, graphs)

    def _colour_shares(self, graphs: GraphSet, reference: Intersections | None, workers: Workers) -> Intersections:
        """The colours nest, so one plan keeps in place all the mass that two graphs share, at every level at once."""
        iterations = check_int("iterations", self.iterations)
        colours, palette = refine(graphs, iterations, reference.vocabulary if reference else None, workers)
        starts, features, counts = count_numbers(graphs.node_start, colours, workers)
        shares = counts / (graphs.sizes * (iterations + 1.0)).repeat(segments.sizes_of(starts))
        return Intersections((starts, features, shares), palette.end, palette)

    def _clouds(self, graphs: GraphSet, reference: PreparedClouds | None) -> PreparedClouds:
        smoothed = SmoothedVectors(self, graphs, reference.length if reference else 0)
        if (too_large := graphs.sizes > _MOST_NODES).any():
            raise ValueError(
                f"In {graphs.describe_graph(too_large.argmax())}: exact transport takes at most {_MOST_NODES:,} nodes, "
                f"not {graphs.sizes[too_large][0]:,}. Use SlicedWL, or MeanEmbedding with n_components."
            )
        vectors = _outermost_first(smoothed.of(slice(0, len(graphs))), graphs)
        return PreparedClouds(smoothed, vectors, "Transport", 60)


def _outermost_first(vectors: Floats, graphs: GraphSet) -> Floats:
    """Sorts each graph's nodes. The solver starts from a greedy plan, which is far better if outliers choose first."""
    owners = segments.owners(graphs.node_start)
    offsets = vectors - segments.reduce(np.add, vectors, graphs.node_start)[owners] / graphs.sizes[owners, np.newaxis]
    return vectors[np.lexsort((-np.einsum("ij,ij->i", offsets, offsets), owners))]
