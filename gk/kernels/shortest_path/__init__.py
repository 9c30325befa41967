"""The shortest-path kernel."""

from dataclasses import KW_ONLY
from typing import Any

from gk._utils.workers import Workers
from gk.engine.scheduler import Prepared
from gk.graphs import GraphSet
from gk.graphs.attributes import AttributeSelection
from gk.kernels.base import Kernel
from gk.kernels.base_kernels import BaseKernelSpec, Form
from gk.kernels.common.bound import BoundBaseKernel, choices_for
from gk.kernels.common.checks import check_weights
from gk.kernels.shortest_path.by_label import StepFunctions, count_paths, gaussian_features
from gk.kernels.shortest_path.by_node import PathTables
from gk.kernels.shortest_path.shared_labels import SharedLabels, labels_are_rare


class ShortestPath(Kernel):
    """The shortest-path kernel (Borgwardt and Kriegel 2005).

    Counts the pairs of shortest paths, one from each graph, that have the same length and the same
    labels at their ends. Weights are lengths; two that differ only by rounding are equal. Arc labels
    are not read. Costs O(n m) for a graph of n nodes and m arcs.

    Parameters
    ----------
    node_kernel : base kernel or function of two labels, optional
        Replaces the test for equal labels. A pair of graphs then costs O(n³), or O(n⁴) with real weights
        and a `length_kernel` other than one `Gaussian` or `BrownianBridge`.
    length_kernel : base kernel or function of two lengths, optional
        Replaces the test for equal lengths.

    Raises
    ------
    ValueError
        If a weight is negative.

    References
    ----------
    Borgwardt and Kriegel (2005). Shortest-path kernels on graphs. ICDM, 74-81.

    Examples
    --------
    >>> gk.ShortestPath()(networkx.path_graph(3), networkx.cycle_graph(3))
    24.0
    """

    _: KW_ONLY
    node_kernel: Any = None
    length_kernel: Any = None
    node_labels: bool = True
    differentiable = frozenset({"node_kernel", "length_kernel"})
    reads = frozenset({"node_labels", "weights"})

    def selection(self) -> AttributeSelection:
        return choices_for(self, super().selection())

    def prepare(self, graphs: GraphSet, reference: Any, workers: Workers) -> Prepared:
        check_weights(graphs)
        lengths = BaseKernelSpec.of(self.length_kernel, "length_kernel")
        if BaseKernelSpec.of(self.node_kernel, "node_kernel").is_indicator:
            if lengths.is_indicator and lengths.mismatch == 0:
                if isinstance(reference, SharedLabels) or (reference is None and labels_are_rare(graphs)):
                    return SharedLabels(graphs, reference, workers)
                return count_paths(graphs, reference, workers)
            if sigma := lengths.parameter_if_only(Form.GAUSSIAN):
                return gaussian_features(graphs, sigma, reference, workers)
            if width := lengths.parameter_if_only(Form.BRIDGE):
                return StepFunctions(graphs, width, workers)
        nodes = BoundBaseKernel.of_nodes(self, graphs, reference.nodes if reference else None)
        return PathTables(graphs, nodes, self.length_kernel, reference, workers)
