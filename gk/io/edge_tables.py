"""Graphs from a table of edges, and perhaps one of nodes, whose columns have headings."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gk.graphs.attributes import AUTO, as_list, simplified
from gk.graphs.columns import as_array
from gk.graphs.convert.from_frames import GRAPH_HEADINGS, NODE_HEADINGS, find_ends, parse_tables
from gk.graphs.labels import Labels
from gk.graphs.parsed import ParsedGraphs
from gk.io.cells import column_in, ids_in, is_number
from gk.io.request import Request
from gk.io.tables import INDEX_HEADINGS, Table
from gk_core.common.arrays import Array


def graphs_of_tables(edges: Table, nodes: Table | None, request: Request) -> ParsedGraphs:
    """The columns that are not ids are attributes. A column `graph` tells several graphs apart.

    The first row of `nodes` may be its header or its first node.
    """
    ends = find_ends(edges.header) or edges.header[:2]
    columns, graph = _columns(edges, ends), edges.find(GRAPH_HEADINGS)
    wanted = [] if graph is None or request.target is AUTO else as_list(request.target)
    targets = [index for name in wanted if (index := edges.find([str(name)])) is not None]
    for index in targets:
        if edges.header[index] not in (*ends, edges.header[graph or 0]):
            del columns[edges.header[index]]
    node_columns = key = None
    if nodes is not None:
        nodes = _with_headings(nodes, [columns[end] for end in ends], request.header)
        place = nodes.find(NODE_HEADINGS)
        key = nodes.header[int(nodes.find(GRAPH_HEADINGS) == 0) if place is None else place]
        node_columns = _columns(nodes, [key])
    graphs = parse_tables(columns, node_columns, edges.source, request.choices, ends, key)
    if targets and graph is not None:
        number = {name: index for index, name in enumerate(graphs.names or ())}
        owners = np.array([number[name] for name in columns[edges.header[graph]].tolist()], np.int64)
        graphs.graph_data = {edges.header[index]: _by_graph(edges, index, owners, len(graphs)) for index in targets}
    return graphs


def _with_headings(nodes: Table, ends: Sequence[Array], header: bool | None) -> Table:
    """Without a usual heading, a first row that starts with a number or with the end of an edge is a node."""
    first = nodes.header[0]
    if header or nodes.find(NODE_HEADINGS) is not None:
        return nodes.headed()
    if header is None and not is_number(first) and not any(first in end.tolist() for end in ends):
        return nodes.headed()
    return replace(nodes.headless(), header=["id", *(f"column{n}" for n in range(2, len(nodes.header) + 1))])


def _columns(table: Table, keys: Sequence[Hashable]) -> dict[Any, Array]:
    """A blank is NaN, so that it is refused in a weight, where a missing attribute would count as 1."""
    columns = {}
    for heading in table.header:
        if heading in keys or heading not in INDEX_HEADINGS:
            # Looking a column up refuses a heading that comes twice.
            cells = table.columns[table.find([heading]) or 0]
            if heading in keys or simplified(heading) in GRAPH_HEADINGS:
                columns[heading] = ids_in(cells, heading, table.describe)
            else:
                columns[heading] = as_array(column_in(cells, table.describe, gap=np.nan))
    return columns


def _by_graph(table: Table, index: int, owners: Array, count: int) -> Labels:
    """A value of the whole graph, which each of its rows repeats."""
    cells = Labels.of(["", *table.column(index)])
    codes = np.zeros(count, np.int32)
    graphs, first_rows = np.unique(owners, return_index=True)
    codes[graphs] = cells.codes[first_rows + 1]
    if (differs := codes[owners] != cells.codes[1:]).any():
        raise ValueError(
            f"In {table.describe(int(differs.argmax()))}: {table.header[index]!r} differs from the graph's first row. "
            "Give each graph one target."
        )
    return Labels(codes, cells.values)
