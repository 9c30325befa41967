"""Kernels on the colours of Weisfeiler-Lehman refinement."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from gk._utils.validation import check_int
from gk._utils.workers import Workers
from gk.engine.counting import count_numbers
from gk.engine.features import Csr, Features
from gk.graphs import GraphSet
from gk.kernels.base import Kernel
from gk.kernels.common.minima import name_thresholds, threshold_features
from gk.kernels.common.refinement import Palette, name_colours, refine
from gk_core.common.arrays import Floats, Offsets
from gk_core.common.vocabulary import Vocabulary


class WeisfeilerLehman(Kernel):
    """The Weisfeiler-Lehman subtree kernel, which counts the neighbourhoods that two graphs share.

    Colour 0 of a node is its label. Colour i + 1 is colour i with the multiset of (arc label, colour i
    of the arc's end) over the arcs that leave the node. K sums the dot products of the colour counts
    of levels 0 to `iterations`. Weights are not read. The time is linear in arcs times iterations.
    Most published values are those with `edge_labels=False`.

    Parameters
    ----------
    iterations : int
        The number of refinements. A node's last colour describes everything within this many arcs of it.

    References
    ----------
    Shervashidze, Schweitzer, van Leeuwen, Mehlhorn and Borgwardt (2011). Weisfeiler-Lehman graph kernels.
    Journal of Machine Learning Research 12, 2539-2561.

    Examples
    --------
    >>> gk.WeisfeilerLehman(iterations=1)(networkx.path_graph(3), networkx.cycle_graph(3))
    12.0
    """

    iterations: int = 3
    _: KW_ONLY
    node_labels: bool = True
    edge_labels: bool = True
    reads = frozenset({"node_labels", "edge_labels"})

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        matrix, palette = self._count_colours(graphs, reference.vocabulary if reference else None, workers)
        return Features(matrix, palette.end, palette, name_colours)

    def _count_colours(self, graphs: GraphSet, known: Palette | None, workers: Workers) -> tuple[Csr, Palette]:
        """A row of colour counts for each graph, over all levels, and what the colours stand for."""
        colours, palette = refine(graphs, check_int("iterations", self.iterations), known, workers)
        return count_numbers(graphs.node_start, colours, workers), palette

    def node_values(self, g: GraphSet, h: GraphSet) -> Floats:
        """What each pair of a node of `g` and a node of `h` adds to the kernel, over the colours that they share."""
        h_levels, palette = refine(h, check_int("iterations", self.iterations))
        g_levels, palette = refine(g, self.iterations, palette)
        counts = (np.bincount(levels.ravel(), minlength=palette.end) for levels in (g_levels, h_levels))
        shares = self._pair_shares(*counts)
        values = np.zeros((g_levels.shape[1], h_levels.shape[1]))
        for g_colours, h_colours in zip(g_levels, h_levels, strict=True):
            np.add(values, shares[h_colours], out=values, where=g_colours[:, np.newaxis] == h_colours)
        return values

    def _pair_shares(self, g_counts: Offsets, h_counts: Offsets) -> Floats:
        """For each colour, what one pair of nodes with that colour adds to the kernel."""
        return np.ones(len(g_counts))


class WLAssignment(WeisfeilerLehman):
    """The Weisfeiler-Lehman optimal assignment kernel.

    It is `WeisfeilerLehman` with the minimum of two colour counts in place of their product. That is the value of
    the best one-to-one assignment of nodes, where two nodes score the number of levels at which they agree.

    Parameters
    ----------
    iterations : int
        The number of refinements. A node's last colour describes everything within this many arcs of it.

    References
    ----------
    Kriege, Giscard and Wilson (2016). On valid optimal assignment kernels and applications to graph classification.
    Advances in Neural Information Processing Systems 29, 1623-1631.

    Examples
    --------
    >>> gk.WLAssignment(iterations=1)(networkx.path_graph(3), networkx.cycle_graph(3))
    4.0
    """

    def prepare(self, graphs: GraphSet, reference: Features | None, workers: Workers) -> Features:
        """Gives the `graphs` a feature for each "at least k nodes of this colour", so that minima are dot products.

        Features that `reference` has keep their columns. The `workers` count them.
        """
        palette, known = reference.vocabulary if reference else (None, None)
        counts, palette = self._count_colours(graphs, palette, workers)
        thresholds = Vocabulary(known)
        matrix = threshold_features(counts, palette.end, thresholds)
        return Features(matrix, thresholds.end, (palette, thresholds), _name_thresholds)

    def _pair_shares(self, g_counts: Offsets, h_counts: Offsets) -> Floats:
        """A colour with counts m and n adds min(m, n). Its m n pairs are alike, so each gets 1 / max(m, n)."""
        return np.asarray(1 / np.maximum(g_counts, h_counts).clip(min=1))


def _name_thresholds(vocabulary: Any, graphs: GraphSet) -> list[str]:
    palette, thresholds = vocabulary
    return name_thresholds(thresholds, name_colours(palette, graphs))
