"""Tables with a row for each edge, and perhaps another with a row for each node."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gk._utils import segments
from gk.graphs.attributes import AttributeSelection, is_missing, simplified
from gk.graphs.columns import column_of, object_array
from gk.graphs.convert import from_matrices
from gk.graphs.direction import Direction
from gk.graphs.graphset import GraphSet
from gk.graphs.labels import Labels, factorized
from gk.graphs.packing import pack
from gk.graphs.parsed import ParsedGraphs, join_ids, repeated_id, unknown_end
from gk.graphs.reading import Reading
from gk_core.common.arrays import Array

END_HEADINGS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("u", "v"),
    ("node1", "node2"),
    ("id1", "id2"),
    ("tail", "head"),
    ("citing", "cited"),
    ("source", "destination"),
)
_END_SUFFIXES = ("", "id", "node", "nodeid", "name", "url", "page", "paper", "paperid")
NODE_HEADINGS = ("id", "node", "nodeid", "name")
GRAPH_HEADINGS = ("graph", "graphid")


def from_tables(
    edges: Any,
    nodes: Any = None,
    *,
    ends: Sequence[Hashable] | None = None,
    node_id: Hashable = None,
    graph_id: Hashable = None,
    directed: bool | None = None,
    **choices: Any,
) -> GraphSet:
    """Packs pandas tables of edges and nodes. The other columns are attributes, chosen as in `as_graphs`.

    Parameters
    ----------
    edges, nodes : DataFrame
        A row for each edge, and optionally a row for each node.
    ends : two names
        The columns of an edge's ends. By default `source` and `target`, `from` and `to`, or the like.
    node_id : name
        The column of the nodes' ids. By default `id`, `node` or `name`, or else the index.
    graph_id : name
        The column of both tables that tells several graphs apart. By default `graph` or `graph_id`.
    directed : bool
        By default undirected, with all edges listed once or all listed both ways.
    **choices
        As in `as_graphs`.

    Returns
    -------
    GraphSet

    Examples
    --------
    >>> import pandas
    >>> gk.graphs.from_tables(pandas.DataFrame({"i": [1, 2], "j": [2, 3]}), ends=["i", "j"], directed=True)
    <GraphSet: 1 graphs, 3 nodes, 2 arcs>
    """
    chosen = AttributeSelection(**choices)
    parsed = _parse_frames(edges, nodes, "the edge table", chosen, ends=ends, node_id=node_id, graph_id=graph_id)
    return pack(parsed, chosen, directed)


def is_frame(item: Any) -> bool:
    return hasattr(type(item), "columns") and hasattr(type(item), "iloc")


def accepts(item: Any) -> bool:
    """An edge table, or a pair of an edge table and a node table."""
    if isinstance(item, list | tuple) and len(item) == 2 and all(map(is_frame, item)):
        return not (_is_adjacency(item[1]) or find_ends(item[1].columns))
    return is_frame(item)


def holds_several(item: Any) -> bool:
    return accepts(item) and _find((item if is_frame(item) else item[0]).columns, GRAPH_HEADINGS) is not None


def convert(items: Sequence[Any], positions: Sequence[int], reading: Reading) -> GraphSet:
    parts = []
    for item, position in zip(items, positions, strict=True):
        edges, nodes = (item, None) if is_frame(item) else item
        parts.append(found := _parse_frames(edges, nodes, f"graph {position}", reading.choices))
        if len(found) != 1:
            raise ValueError(f"In graph {position}: the table holds {len(found)} graphs. Pass it alone, not in a list.")
    return pack(ParsedGraphs.join(parts), reading.choices, reading.directed, positions=positions)


def convert_several(item: Any, reading: Reading) -> GraphSet:
    """For an item that `holds_several` graphs."""
    tables = [item] if is_frame(item) else item
    return from_tables(*tables, directed=reading.directed, **reading.choices._asdict())


def find_ends(headings: Any) -> list[Hashable] | None:
    """The headings of an edge's tail and head, such as source and target, or FromNodeId and ToNodeId."""
    by_name = {simplified(heading): heading for heading in reversed(list(headings))}
    # In a knowledge graph's head, relation and tail, the arc leaves the head. So the first of the two is the source.
    if "head" in by_name and "tail" in by_name and not {"source", "target"} <= set(by_name):
        return [heading for heading in headings if heading in (by_name["head"], by_name["tail"])][:2]
    pairs = ((tail + suffix, head + suffix) for suffix in _END_SUFFIXES for tail, head in END_HEADINGS)
    return next(([by_name[tail], by_name[head]] for tail, head in pairs if tail in by_name and head in by_name), None)


def parse_tables(
    edges: dict[Any, Array],
    nodes: dict[Any, Array] | None,
    origin: str,
    choices: AttributeSelection,
    ends: Sequence[Hashable] | None = None,
    node_id: Hashable = None,
    graph_id: Hashable = None,
) -> ParsedGraphs:
    """The graphs of tables that have an array under each heading. The other arguments are those of `from_tables`."""
    # Two columns of one type can only be the ends. Molecules and their targets, say, are not.
    types = {type(cells.item(0)) for cells in edges.values() if len(cells)}
    only_ends = len(edges) == 2 and len(types) < 2 and _find(edges, ["smiles"]) is None
    ends = ends or find_ends(edges) or (list(edges) if only_ends else None)
    if ends is None:
        raise ValueError(
            f"In {origin}: cannot tell which of the columns {list(edges)} are the ends of the edges. Call them "
            "source and target, or use gk.graphs.from_tables(edges, ends=...). For molecules, pass the SMILES column."
        )
    graph_id = _find(edges, GRAPH_HEADINGS) if graph_id is None else graph_id
    grouping = [] if graph_id is None else [graph_id]
    edges, direction = _take_direction(edges)
    edge_data, node_data, ids = _attributes(edges, [*ends, *grouping], origin, choices), {}, None
    if nodes is not None:
        if node_id is None and (node_id := _find(nodes, NODE_HEADINGS)) is None:
            node_id = next(name for name in nodes if name != graph_id)
        node_data, ids = _attributes(nodes, [node_id, *grouping], f"the nodes of {origin}", choices), nodes[node_id]
    tails, heads = (edges[end] for end in ends)
    if graph_id is None:
        graphs = ParsedGraphs.of_edges(tails, heads, direction, ids, origin=origin)
    else:
        members = [] if nodes is None else [nodes[graph_id]]
        owners = Labels.of_array(join_ids([*members, edges[graph_id].repeat(2)]))
        graphs, order = _grouped(tails, heads, direction, ids, owners, origin)
        node_data = {name: column[order] for name, column in node_data.items()}
    graphs.node_data, graphs.edge_data = node_data, edge_data
    return graphs


def _grouped(
    tails: Array, heads: Array, direction: Direction, ids: Array | None, owners: Labels, origin: str
) -> tuple[ParsedGraphs, Array]:
    """Several graphs whose ids may overlap, and the row of each node in the node table.

    `owners` has the graph of each of the `ids`, and then that of the tail and of the head of each edge in turn.
    """
    ends = join_ids([tails, heads]).reshape(2, -1).T.ravel()
    mentions, count = (ends, 0) if ids is None else (join_ids([ids, ends]), len(ids))
    labels = Labels.of_array(mentions)
    node_of_mention, first = factorized(owners.codes.astype(np.int64) * len(labels.values) + labels.codes)
    names = list(owners.values) if len(mentions) else []

    def describe(graph: int) -> str:
        return f"{origin}, graph {names[graph]!r}"

    if (repeated := node_of_mention[:count] != np.arange(count)).any():
        raise repeated_id(describe(owners.codes[repeated.argmax()]), mentions.item(repeated.argmax()))
    if ids is not None and len(first) > count:
        raise unknown_end(describe(owners.codes[first[count]]), mentions.item(first[count]))
    graph_of_node = owners.codes[first]
    order = graph_of_node.argsort(kind="stable")
    numbers = order.argsort()[node_of_mention[count:]]
    node_start = segments.starts_of(np.bincount(graph_of_node, minlength=len(names)))
    ids = mentions[first[order]]
    return ParsedGraphs(node_start, numbers[::2], numbers[1::2], direction, ids, names=names, origin=describe), order


def _attributes(
    table: dict[Any, Array], keys: Sequence[Hashable], origin: str, choices: AttributeSelection
) -> dict[Any, Any]:
    """The columns that are neither keys nor empty. Every row must have its keys."""
    for name in keys:
        if name not in table:
            raise ValueError(f"In {origin}: there is no column {name!r}. Choose from {list(table)}.")
        if (gaps := _gaps(table[name])).any():
            raise ValueError(f"In {origin}, row {gaps.argmax()}: {name!r} is empty. Fill it in, or remove the row.")
    return {
        _usual_name(name, table, choices): column_of(cells.tolist()) if cells.dtype == object else cells
        for name, cells in table.items()
        if name not in keys and not _gaps(cells).all()
    }


def _gaps(cells: Array) -> Array:
    if cells.dtype != object:
        return np.asarray(cells != cells)
    if set(map(type, cells)) <= {str, int}:
        return np.zeros(len(cells), bool)
    return np.array([cell is None or is_missing(cell) for cell in cells], bool)


def _cells(series: Any) -> Array:
    """A copy. Dates, text and numbers with gaps become Python objects."""
    is_numeric = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
    return np.array(series) if is_numeric else object_array(series.tolist())


def _parse_frames(edges: Any, nodes: Any, origin: str, choices: AttributeSelection, **keys: Any) -> ParsedGraphs:
    if not is_frame(edges) or not (nodes is None or is_frame(nodes)):
        raise TypeError(f"Expected pandas DataFrames but got a {type(edges).__name__} and a {type(nodes).__name__}.")
    if nodes is None and not keys.get("ends") and _is_adjacency(edges):
        return from_matrices.parse(edges.to_numpy(), origin, edges.index.tolist())
    for frame in (edges, nodes):
        if frame is not None and len(repeated := frame.columns[frame.columns.duplicated()]):
            raise ValueError(f"In {origin}: several columns are called {repeated[0]!r}. Rename all but one.")
    if nodes is not None:
        # The index comes first, so it gives the ids where no column does.
        nodes = nodes.reset_index(drop=keys.get("node_id") in nodes or bool(_find(nodes.columns, NODE_HEADINGS)))
    columns = [None if frame is None else {name: _cells(frame[name]) for name in frame} for frame in (edges, nodes)]
    return parse_tables(columns[0] or {}, columns[1], origin, choices, **keys)


def _is_adjacency(frame: Any) -> bool:
    """pandas' default numbering does not count: a table of two edges has it on both axes too."""
    numbered_pair = frame.columns.tolist() == [0, 1] and type(frame.columns).__name__ == "RangeIndex"
    return bool(frame.index.equals(frame.columns)) and not numbered_pair


def _usual_name(name: Hashable, table: dict[Any, Any], choices: AttributeSelection) -> Hashable:
    """Spreadsheets and Gephi write Label and Weight with capitals."""
    usual = simplified(name)
    return usual if usual in ("label", "weight", "id") and usual not in table and name not in choices.names else name


def _take_direction(edges: dict[Any, Any]) -> tuple[dict[Any, Any], Direction]:
    """Gephi states it in a column."""
    name = _find(edges, ["type"])
    stated = set() if name is None else {str(cell).casefold() for cell in edges[name]}
    if stated not in ({"directed"}, {"undirected"}):
        return edges, Direction.UNSTATED
    return {other: cells for other, cells in edges.items() if other != name}, Direction.stated("directed" in stated)


def _find(headings: Any, names: Sequence[str]) -> Hashable:
    return next((heading for name in names for heading in headings if simplified(heading) == name), None)
