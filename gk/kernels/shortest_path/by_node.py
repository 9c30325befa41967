"""Shortest paths kept by node pair, for any node kernel and any length kernel."""

from typing import Any, Self

import numpy as np

from gk._utils import segments
from gk._utils.resources import require_memory
from gk._utils.workers import Workers
from gk.engine.pairs import PreparedPairs
from gk.engine.slopes import Variable
from gk.graphs import GraphSet, Labels
from gk.kernels.base_kernels import BaseKernelSpec
from gk.kernels.common.bound import BoundBaseKernel
from gk.kernels.common.distances import distance_matrices
from gk_core.common.arrays import Codes, Floats
from gk_core.common.vocabulary import Vocabulary
from gk_core.paths import histogram


class PathTables(PreparedPairs):
    """Each graph's distance matrix, stored as indices into the list of its distinct lengths."""

    solver = "path_pairs.PathPairSolver"

    def __init__(
        self, graphs: GraphSet, nodes: BoundBaseKernel, length_kernel: Any, reference: Self | None, workers: Workers
    ) -> None:
        cells = graphs.sizes**2.0
        needs = cells.sum() * (8 if graphs.weights is None else 40)
        require_memory(needs, "A distance matrix for each graph", "Use fewer graphs, or no node_kernel.")
        tables = distance_matrices(graphs, workers, lambda _, distances: _index_lengths(distances))
        lengths = np.concatenate([[], *(distinct for _, distinct in tables)])
        counts = [len(distinct) for _, distinct in tables]
        index = np.concatenate([np.empty(0, np.int32), *(index for index, _ in tables)])
        self.arrays = graphs.node_start, segments.starts_of(cells), segments.starts_of(counts), index, lengths
        # A pair of graphs costs O(n³) with few distinct lengths, and up to O(n⁴) with many.
        self.efforts = graphs.sizes**1.5 * np.where(counts > 2 * graphs.sizes, np.sqrt(graphs.sizes), 1)
        self.nodes, self._symmetric = nodes, not graphs.directed.any()

        formula = BaseKernelSpec.of(length_kernel, "length_kernel")
        if formula.attributes:
            raise ValueError(
                "A length has no attributes for gk.Fields to read. Give length_kernel a plain base kernel."
            )
        self._vocabulary: Vocabulary = Vocabulary(reference._vocabulary if reference else None)
        labels = Labels.blank(len(lengths))
        if formula.reads_labels:
            codes = histogram.number_lengths(lengths, self._vocabulary)
            labels = Labels(codes, self._named_lengths(reference) if formula.functions else (None,))
        known = reference.lengths if reference else None
        self.lengths: BoundBaseKernel = BoundBaseKernel(
            "length", formula, len(lengths), {None: labels}, {None: lengths[:, np.newaxis]}, known
        )
        self.measure(workers)

    def _named_lengths(self, reference: Self | None) -> tuple[Any, ...]:
        keys = self._vocabulary.keys()[1].reshape(-1, 4).tolist()
        own = (float(f"{histogram.decode(key)[2]:.11e}") for key in keys)
        return (*(reference.lengths.labels.values if reference else ()), *own)

    def arguments(self, columns: Self) -> tuple[Any, ...]:
        return self.arrays, columns.arrays, self.nodes.evaluator(columns.nodes), self.lengths.evaluator(columns.lengths)

    def slope_arguments(self, columns: Self, variable: Variable) -> list[tuple[Any, ...]]:
        """A term is the product of three base kernels: on the sources, on the lengths and on the targets."""
        *arrays, nodes, lengths = self.arguments(columns)
        if self.lengths.owns(variable):
            return [(*arrays, nodes, self.lengths.slope(columns.lengths, variable))]
        if self._symmetric and columns._symmetric:
            return [(*arrays, nodes, lengths, self.nodes.slope(columns.nodes, variable, times=2))]
        slope = self.nodes.slope(columns.nodes, variable)
        return [(*arrays, nodes, lengths, slope), (*arrays, slope, lengths, nodes)]


def _index_lengths(distances: Floats) -> tuple[Codes, Floats]:
    """Each node pair's index among the distinct lengths, and those lengths. A pair with no path is past the end."""
    np.fill_diagonal(distances, np.inf)
    lengths = np.unique(distances)
    return lengths.searchsorted(distances.ravel()).astype(np.int32), lengths[:-1]
