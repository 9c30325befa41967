"""Graphs as columns: what every object and file becomes before `gk.graphs.packing.pack` makes a set of it."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gk._utils import segments
from gk.graphs.columns import Columns, join_columns, object_array
from gk.graphs.direction import Direction
from gk.graphs.labels import Labels, factorized
from gk.graphs.reading import Invalid, MoleculeOptions
from gk_core.common.arrays import Array, Offsets


@dataclass
class ParsedGraphs:
    """One or many graphs with all of their attributes, before any is chosen.

    Make one graph with `single` or `of_edges`, and many with the constructor or `join`. `gk.graphs.columns` says
    what a column is, and makes them of Python values. Packing does not change the arrays, but may freeze them.

    Attributes
    ----------
    node_start
        Graph g owns the nodes `node_start[g]:node_start[g + 1]`.
    tails, heads
        The ends of each edge, counted through all graphs. Edges come in any order, and each stays in one graph.
    direction
        What the pairs mean: one `Direction`, or an array with one for each graph.
    node_ids
        The id of each node in its source. By default nodes are known by their number within the graph.
    node_data, edge_data, graph_data
        Under each attribute's name, a column with a row for each node, edge or graph.
    names
        A name for each graph. One that has None or "" is named by its position.
    origin
        Words for messages, such as a file and line: one text for all graphs, or a function of a graph's index.
    incidental
        Attributes that can be chosen, but are never taken for a label that the user forgot to choose.
    molecules
        How they were parsed, if the graphs are molecules.
    invalid
        The molecules that did not parse, and so are not among the graphs.
    """

    node_start: Offsets
    tails: Offsets
    heads: Offsets
    direction: Direction | Array
    node_ids: Array | None = None
    node_data: Columns = field(default_factory=dict)
    edge_data: Columns = field(default_factory=dict)
    graph_data: Columns = field(default_factory=dict)
    names: Sequence[Any] | None = None
    origin: str | Callable[[int], str] = ""
    incidental: Collection[Hashable] = ()
    molecules: MoleculeOptions | None = None
    invalid: Sequence[Invalid] = ()

    @classmethod
    def single(
        cls, size: int, tails: ArrayLike, heads: ArrayLike, direction: Direction, name: Any = None, **fields: Any
    ) -> Self:
        """One graph whose nodes are numbered from 0 to `size` - 1."""
        ends = np.asarray(tails, np.int64), np.asarray(heads, np.int64)
        graph = cls(np.array([0, size], np.int64), *ends, direction, names=[name], **fields)
        for end in ends:
            if len(end) and (end.min() < 0 or end.max() >= size):
                raise unknown_end(graph.describe(0), end[(end < 0) | (end >= size)].item(0))
        return graph

    @classmethod
    def of_edges(cls, tails: Any, heads: Any, direction: Direction, node_ids: Any = None, **fields: Any) -> Self:
        """One graph whose edges name their ends by id, in arrays or lists.

        Without `node_ids`, the nodes are the ends in order of first appearance. `fields` are as in `single`.
        """
        origin = fields.get("origin") or "graph 0"
        given = [] if node_ids is None else [_id_array(node_ids)]
        tails, heads, count = _id_array(tails), _id_array(heads), len(given[0]) if given else 0
        ids = np.empty(count + 2 * len(tails), _common_type([*given, tails, heads]))
        ids[:count], ids[count::2], ids[count + 1 :: 2] = given[0] if given else 0, tails, heads
        if ids.dtype.kind in "iu":
            codes, first = factorized(ids)
            distinct = ids[first]
        else:
            labels = Labels.of(ids.tolist())
            codes, distinct = labels.codes, object_array(labels.values if len(ids) else ())
        if (repeated := codes[:count] != np.arange(count)).any():
            raise repeated_id(origin, ids.item(repeated.argmax()))
        if given and len(distinct) > count:
            raise unknown_end(origin, distinct.item(count))
        return cls.single(len(distinct), codes[count::2], codes[count + 1 :: 2], direction, node_ids=distinct, **fields)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The graphs of all parts, in order."""
        if len(parts) == 1:
            return parts[0]
        graphs, edges = [len(part) for part in parts], [len(part.tails) for part in parts]
        nodes = [int(part.node_start[-1]) for part in parts]
        first_graphs, first_nodes = [0, *accumulate(graphs)], segments.starts_of(nodes)[:-1]
        first_rows = accumulate((len(part) + len(part.invalid) for part in parts), initial=0)
        shifts, nothing = first_nodes.repeat(edges), np.zeros(0, np.int64)
        node_ends = np.concatenate([nothing, *(part.node_start[1:] for part in parts)]) + first_nodes.repeat(graphs)
        options = {part.molecules for part in parts}
        origins = [part.origin for part in parts]

        def origin(graph: int) -> str:
            index = bisect_right(first_graphs, graph) - 1
            own = origins[index]
            return own(graph - first_graphs[index]) if callable(own) else own

        return cls(
            np.append(0, node_ends),
            np.concatenate([nothing, *(part.tails for part in parts)]) + shifts,
            np.concatenate([nothing, *(part.heads for part in parts)]) + shifts,
            np.concatenate([nothing, *(part.directions for part in parts)]),
            None if all(part.node_ids is None for part in parts) else join_ids([part.ids for part in parts]),
            join_columns([part.node_data for part in parts], nodes),
            join_columns([part.edge_data for part in parts], edges),
            join_columns([part.graph_data for part in parts], graphs),
            [name for part in parts for name in ([None] * len(part) if part.names is None else part.names)],
            origin,
            {name for part in parts for name in part.incidental},
            options.pop() if len(options) == 1 else None,
            [
                molecule._replace(row=first + molecule.row)
                for part, first in zip(parts, first_rows, strict=False)
                for molecule in part.invalid
            ],
        )

    def __len__(self) -> int:
        return len(self.node_start) - 1

    @property
    def rows(self) -> list[int]:
        """The place of each graph in the input, in which invalid molecules count too."""
        skipped = {molecule.row for molecule in self.invalid}
        return [row for row in range(len(self) + len(skipped)) if row not in skipped]

    @property
    def directions(self) -> Array:
        return self.direction if isinstance(self.direction, np.ndarray) else np.full(len(self), int(self.direction))

    @property
    def ids(self) -> Array:
        return segments.ranks(self.node_start) if self.node_ids is None else self.node_ids

    def describe(self, graph: int) -> str:
        return (self.origin(graph) if callable(self.origin) else self.origin) or f"graph {graph}"

    def describe_node(self, node: int) -> str:
        return f"{self.describe(segments.owner(self.node_start, node))}, node {self.ids.item(node)!r}"

    def describe_edge(self, edge: int) -> str:
        tail, head, ids = self.tails[edge], self.heads[edge], self.ids
        return f"{self.describe(segments.owner(self.node_start, tail))}, edge ({ids.item(tail)!r}, {ids.item(head)!r})"


def join_ids(arrays: Sequence[Array]) -> Array:
    """Numbers stay numbers beside text, where NumPy would make text of them."""
    return np.concatenate(arrays, dtype=_common_type(arrays), casting="unsafe")


def unknown_end(origin: str, node: Hashable) -> ValueError:
    return ValueError(
        f"In {origin}: an edge ends at {node!r}, which is not among the nodes. Add the node, or correct the edge."
    )


def repeated_id(origin: str, node: Hashable) -> ValueError:
    return ValueError(f"In {origin}: two nodes have the id {node!r}. Give each node its own.")


def _id_array(ids: Any) -> Array:
    return ids if isinstance(ids, np.ndarray) else object_array(ids)


def _common_type(arrays: Sequence[Array]) -> Any:
    types = {array.dtype for array in arrays if len(array)} or {np.dtype(np.int64)}
    return np.result_type(*types) if len({kind.kind for kind in types}) == 1 else object
