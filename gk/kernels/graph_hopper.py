"""The GraphHopper kernel."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.workers import Workers
from gk.engine.counting import count_in_batches
from gk.engine.features import Features
from gk.engine.pairs import PreparedPairs
from gk.engine.scheduler import Prepared
from gk.engine.slopes import Variable
from gk.graphs import GraphSet
from gk.graphs.attributes import AttributeSelection
from gk.kernels.base import Kernel
from gk.kernels.common.bound import BoundBaseKernel, choices_for
from gk.kernels.common.checks import check_weights
from gk.kernels.common.distances import BATCH_CELLS, Batch
from gk_core.common import dispatch
from gk_core.common.arrays import Floats, Offsets
from gk_core.common.csr_builder import CsrBuilder
from gk_core.common.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gk_core.paths.graph_hopper import PositionCounter

_CYCLES_A_PATH = 200


class GraphHopper(Kernel):
    """Sums a node kernel along all pairs of shortest paths of equally many nodes (Feragen et al. 2013).

    K = Σ_v Σ_v' ⟨M(v), M(v')⟩ k(v, v'), where M(v)[i, j] counts the shortest paths of j nodes whose ith node is v.
    Every shortest path between every ordered pair counts, and so does each node alone. Weights are lengths and
    must be positive. A pair of graphs of n nodes and diameter δ costs O(n² δ²), or almost nothing on plain labels.

    Parameters
    ----------
    node_kernel : base kernel or function of two labels, optional
        By default the test for equal labels.

    References
    ----------
    Feragen, Kasenburg, Petersen, de Bruijne and Borgwardt (2013). Scalable kernels for graphs with continuous
    attributes. NIPS, 216-224.

    Examples
    --------
    >>> gk.GraphHopper()(networkx.path_graph(2), networkx.path_graph(2))
    12.0
    """

    node_kernel: Any = None
    _: KW_ONLY
    node_labels: bool = True
    differentiable = frozenset({"node_kernel"})
    reads = frozenset({"node_labels", "weights"})

    def selection(self) -> AttributeSelection:
        return choices_for(self, super().selection())

    def prepare(self, graphs: GraphSet, reference: Any, workers: Workers) -> Prepared:
        nodes = BoundBaseKernel.of_nodes(self, graphs, getattr(reference, "nodes", None))
        weights = graphs.arc_weights
        # An arc far shorter than the rest of its graph would be lost in the rounding of a path's length.
        first_arc = graphs.first_arcs
        longest_path = graphs.sizes * segments.reduce(np.maximum, weights, first_arc)
        check_weights(graphs, least=1e-300 + 1e-14 * longest_path.repeat(np.diff(first_arc)))

        require_memory(32.0 * graphs.sizes.max(initial=0) ** 2, "The largest distance matrix", "Use smaller graphs.")
        if not nodes.spec.is_indicator:
            return _PositionCounts(graphs, weights, nodes, workers)

        sizes = graphs.sizes

        def count(batch: slice, own: Vocabulary, builder: CsrBuilder) -> None:
            for run in segments.batches(sizes[batch] ** 2 + 1, BATCH_CELLS):
                counter = _counter(graphs, weights, slice(batch.start + run.start, batch.start + run.stop))
                counter.by_label(nodes.kinds, run.start, own, builder)

        vocabulary = Vocabulary(reference.vocabulary if reference else None)
        matrix = count_in_batches("Shortest paths", count, _CYCLES_A_PATH * graphs.sizes**2.0, vocabulary, workers)
        return Features(matrix, vocabulary.end, vocabulary, _name_positions)


def _counter(graphs: GraphSet, weights: Floats, run: slice) -> "PositionCounter":
    batch = Batch.of_graphs(graphs, run)
    arcs = graphs.arc_start, graphs.heads, weights
    return dispatch.graph_hopper.PositionCounter(batch.node_start, *arcs, batch.distances(graphs))


class _PositionCounts(PreparedPairs):
    """The matrix M(v) of every node, for node kernels under which unequal labels can be similar."""

    solver = "graph_hopper.GraphHopperSolver"

    def __init__(self, graphs: GraphSet, weights: Floats, nodes: BoundBaseKernel, workers: Workers) -> None:
        sizes = graphs.sizes

        def count(run: slice) -> tuple[Offsets, Floats]:
            counter = _counter(graphs, weights, run)
            # A row holds the triangle of M(v), padded to the multiple of 16 that the solver reads at once.
            cells = sizes[run] * (-(-counter.widths() // 16) * 16)
            largest = f"Counting the paths of {graphs.describe_graph(run.start + cells.argmax())}"
            require_memory(16.0 * cells.sum(), largest, "Use no node_kernel, or ShortestPath.")
            counter.by_node(segments.starts_of(cells), counts := np.zeros(cells.sum()))
            return cells, counts

        parts = workers.map("Shortest paths", count, segments.batches(graphs.sizes**2 + 1, BATCH_CELLS // 8))
        cells = np.concatenate([np.empty(0, np.int64), *(cells for cells, _ in parts)])
        counts = parts[0][1] if len(parts) == 1 else np.concatenate([[], *(counts for _, counts in parts)])
        self.arrays = graphs.node_start, segments.starts_of(cells), counts
        # The work for a pair of graphs is about the product of their efforts.
        self.nodes, self.efforts = nodes, np.sqrt(graphs.sizes * (20 * graphs.sizes + cells / 4))
        self.measure(workers)

    def arguments(self, columns: Self) -> tuple[Any, ...]:
        return self.arrays, columns.arrays, self.nodes.evaluator(columns.nodes)

    def slope_arguments(self, columns: Self, variable: Variable) -> list[tuple[Any, ...]]:
        """The sum is linear in the node kernel, so its derivative is the same sum over that kernel's derivative."""
        return [(self.arrays, columns.arrays, self.nodes.slope(columns.nodes, variable))]


def _name_positions(vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
    (labels, positions), names = vocabulary.keys()[1].reshape(-1, 2).T, graphs.node_labels.names()
    lengths = (np.sqrt(8 * positions + 1).astype(int) - 1) // 2
    rows = zip(labels, positions - lengths * (lengths + 1) // 2, lengths, strict=True)
    return [f"{names[label]} as node {i + 1} of {j + 1}" for label, i, j in rows]
