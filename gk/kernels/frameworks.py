"""Kernels that sum another kernel over several views of each graph."""

from collections.abc import Iterable
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from gk import segments
from gk.engine.workers import Workers
from gk.graphs import GraphSet, Labels
from gk.graphs.attributes import AUTO, Choices
from gk.kernels.base import Kernel
from gk.kernels.checks import require_undirected
from gk.kernels.combined import Combined, Composite, Part
from gk.kernels.refinement import Palette, name_colours, refine
from gk.kernels.shortest_path import ShortestPath
from gk.kernels.weisfeiler_lehman import WeisfeilerLehman
from gk.parameters import flag, whole
from gk_core.arrays import Flags
from gk_core.cores import core_numbers


class _Framework(Composite):
    kernel: Kernel | None
    default_kernel: type[Kernel]

    def _kernels(self) -> list[Kernel]:
        return [self.default_kernel()] if self.kernel is None else super()._kernels()

    def _parts(self, views: Iterable[GraphSet], reference: Combined | None, workers: Workers) -> list[Part]:
        (kernel,), known = self._taught(), reference.parts if reference else []
        return [Part.of(1, kernel, view, part, workers) for view, part in zip_longest(views, known)]


class _Levels(Combined):
    palette: Palette
    coloured: GraphSet

    @cached_property
    def trees(self) -> list[str]:
        return [name.partition(": ")[2] for name in name_colours(self.palette, self.coloured)]


class WLFramework(_Framework):
    """Sums a kernel over the graphs labelled by their Weisfeiler-Lehman colours at levels 0 to `iterations`.

    With the default, `ShortestPath()`, it is the WL shortest-path kernel (Shervashidze et al. 2011).
    `node_labels` and `edge_labels` say what the colours read.

    Examples
    --------
    >>> gk.WLFramework(gk.LabelCount(relative=False), iterations=1)(networkx.path_graph(3), networkx.cycle_graph(3))
    12.0
    """

    default_kernel = ShortestPath
    iterations: int

    def __init__(
        self,
        kernel: Kernel | None = None,
        iterations: int = 3,
        *,
        node_labels: bool = True,
        edge_labels: bool = True,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _choices(self) -> Choices:
        choices = super()._choices()._replace(node_label=AUTO if flag("node_labels", self.node_labels) else None)
        return choices._replace(edge_label=AUTO) if flag("edge_labels", self.edge_labels) else choices

    def _prepare(self, graphs: GraphSet, reference: _Levels | None, workers: Workers) -> _Levels:
        read = graphs if self.edge_labels else graphs.chosen(Choices(edge_label=None))
        colours, palette = refine(read, whole("iterations", self.iterations), reference.palette if reference else None)
        views = [graphs.changed(node_labels=Labels.of_table(level[:, np.newaxis])) for level in colours[1:]]
        prepared = _Levels(self._parts([graphs, *views], reference, workers), reference)
        prepared.palette, prepared.coloured = palette, read
        return prepared

    def _name_part(self, prepared: _Levels, index: int) -> tuple[str, GraphSet]:
        graphs = prepared.parts[index].graphs
        if index:
            labels: Any = graphs.node_labels
            trees = tuple(None if colour is None else prepared.trees[colour] for colour in labels.values)
            graphs = graphs.changed(node_labels=Labels(labels.codes, trees))
        return f"level {index}", graphs


class CoreFramework(_Framework):
    """Sums a kernel over the k-cores of undirected graphs, for k from 0 (Nikolentzos et al. 2018).

    The k-core is the largest subgraph in which every node has at least k arcs. The default kernel is
    `WeisfeilerLehman()`.

    Examples
    --------
    >>> gk.CoreFramework(gk.LabelCount(relative=False))(networkx.path_graph(3), networkx.cycle_graph(3))
    18.0
    """

    default_kernel = WeisfeilerLehman

    def __init__(self, kernel: Kernel | None = None, *, normalize: bool = False, n_jobs: int | None = None) -> None:
        self._store(locals())

    def _prepare(self, graphs: GraphSet, reference: Combined | None, workers: Workers) -> Combined:
        require_undirected(graphs, self)
        cores = core_numbers(graphs.node_start, graphs.arc_start, graphs.heads)
        count = max(cores.max(initial=0) + 1, len(reference.parts) if reference else 0)
        views = (_induced(graphs, cores >= k) for k in range(count))
        return Combined(self._parts(views, reference, workers), reference)

    def _name_part(self, prepared: Combined, index: int) -> tuple[str, GraphSet]:
        return f"{index}-core", prepared.parts[index].graphs


def _induced(graphs: GraphSet, kept: Flags) -> GraphSet:
    if kept.all():
        return graphs
    (tails, heads), number = graphs.arc_ends(), segments.starts_of(kept)
    inside = kept[tails] & kept[heads]
    columns = graphs.columns(slice(None), kept, inside, without=("directed", "heads", "node_names"))
    ends = number[tails[inside]], number[heads[inside]]
    return GraphSet.from_arcs(number[graphs.node_start], *ends, graphs.directed, **columns)
