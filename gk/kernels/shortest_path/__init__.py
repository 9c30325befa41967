"""The shortest-path kernel."""

from typing import Any

from gk.base_kernels import INDICATOR, Formula
from gk.engine.scheduler import Prepared
from gk.engine.workers import Workers
from gk.graphs import GraphSet
from gk.graphs.attributes import Choices
from gk.kernels.base import Kernel
from gk.kernels.checks import check_weights
from gk.kernels.likeness import Likeness, choices_for
from gk.kernels.shortest_path.by_label import StepFunctions, count_bells, count_paths
from gk.kernels.shortest_path.by_node import PathTables
from gk_core import paths
from gk_core.vocabulary import Vocabulary


class ShortestPath(Kernel):
    """The shortest-path kernel (Borgwardt and Kriegel 2005).

    Counts the pairs of shortest paths, one from each graph, that have the same length and the same
    labels at their ends. Weights are lengths; two that differ only by rounding are equal. Arc labels
    are not read. Costs O(n m) for a graph of n nodes and m arcs.

    Parameters
    ----------
    node_kernel : base kernel or function of two labels, optional
        Replaces the test for equal labels. A pair of graphs then costs O(n³), or O(n⁴) with real weights.
    length_kernel : base kernel or function of two lengths, optional
        Replaces the test for equal lengths.

    Raises
    ------
    ValueError
        If a weight is negative.

    Examples
    --------
    >>> gk.ShortestPath()(networkx.path_graph(3), networkx.cycle_graph(3))
    24.0
    """

    reads_weights = True
    node_kernel: Any
    length_kernel: Any

    def __init__(
        self,
        *,
        node_kernel: Any = None,
        length_kernel: Any = None,
        node_labels: bool = True,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _choices(self) -> Choices:
        return choices_for(self, super()._choices())

    def _prepare(self, graphs: GraphSet, reference: Any, workers: Workers) -> Prepared:
        check_weights(graphs)
        lengths = Formula.of(self.length_kernel, "length_kernel")
        if not Formula.of(self.node_kernel, "node_kernel").graded:
            if lengths == INDICATOR:
                return count_paths(graphs, reference, workers)
            if lengths == Formula(gamma=lengths.gamma) and lengths.gamma:
                return count_bells(graphs, (2 * lengths.gamma) ** -0.5, reference, workers)
            if lengths == Formula(widths=lengths.widths[:1]) and lengths.widths:
                return StepFunctions(graphs, lengths.widths[0], workers)
        nodes = Likeness.of_nodes(self, graphs, reference.nodes if reference else None)
        return PathTables(graphs, nodes, self.length_kernel, reference, workers)

    def _explicit(self, prepared: Prepared) -> Any:
        if Formula.of(self.length_kernel, "length_kernel").graded:
            raise ValueError(f"{self} has no finite feature map. Use no length_kernel.")
        return super()._explicit(prepared)

    def _name_features(self, vocabulary: Vocabulary, graphs: GraphSet) -> list[str]:
        labels, keys = graphs.node_labels.names(), vocabulary.keys()[1].reshape(-1, 4).tolist()
        return [f"{labels[u]} to {labels[v]} at {length:.12g}" for u, v, length in map(paths.decode, keys)]
