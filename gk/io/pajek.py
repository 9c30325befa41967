"""Pajek's networks: sections that each start with a line such as *Vertices 34."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gk.graphs.columns import columns_of, object_array
from gk.graphs.direction import Direction
from gk.graphs.parsed import ParsedGraphs, unknown_end
from gk.io.archives import Entry, read_text, require_nodes
from gk.io.cells import id_of, is_number, value_of
from gk.io.records import Record, with_arcs
from gk.io.request import Request
from gk.io.tables import Sheet

# Pajek's words for how a node or an edge is drawn.
_DRAWING = (
    *("x", "y", "z", "shape", "s_size", "x_fact", "y_fact", "phi", "r", "q", "ic", "bc", "bw", "lc", "la", "lr"),
    *("lphi", "fos", "font", "w", "c", "p", "s", "a", "ap", "lp", "h1", "h2", "a1", "a2", "k1", "k2"),
)
_SECTIONS = ("*network", "*vertices", "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    size, section, matrix_row = -1, "", 0
    nodes: dict[int, Record] = {}
    # Each edge is its tail, its head, whether it is an arc, and its attributes.
    edges: list[tuple[int, int, bool, Record]] = []
    relation: Record = {}
    for line, cells in Sheet.of(re.sub(r"(?m)^[ \t]*%.*", "", read_text(file)), str(file), " ").rows():
        try:
            if cells[0].startswith("*"):
                section, matrix_row = cells[0].lower(), 0
                if section not in _SECTIONS or (section == "*vertices" and size >= 0):
                    raise ValueError("only one network is read, without partitions or vectors")
                if section == "*vertices":
                    require_nodes(size := int(cells[1]), file)
                # In a network of several relations, a section starts as *Arcs :1 "likes".
                relation = {"label": id_of(cells[-1].lstrip(":"))} if cells[1:] and cells[1][0] == ":" else {}
            elif section == "*vertices":
                if not 1 <= (node := int(cells[0])) <= size or node in nodes:
                    raise ValueError(f"the nodes are numbered from 1 to {size}, each once")
                nodes[node] = _node(cells[1:])
            elif section in ("*arcs", "*edges"):
                edges.append((int(cells[0]), int(cells[1]), section == "*arcs", relation | _edge(cells[2:])))
            elif section in ("*arcslist", "*edgeslist"):
                edges += [(int(cells[0]), int(head), section == "*arcslist", relation) for head in cells[1:]]
            elif section == "*matrix" and len(cells) == size:
                matrix_row += 1
                weights = enumerate(map(float, cells), 1)
                edges += [(matrix_row, head, True, relation | {"weight": value}) for head, value in weights if value]
            else:
                raise ValueError("it fits no section")
        except (ValueError, IndexError) as error:
            raise ValueError(f"In {file}, line {line}: cannot read this as Pajek ({error}). Correct it.") from None
    if size < 0:
        raise ValueError("there is no line *Vertices")
    if section == "*matrix" and matrix_row != size:
        raise ValueError(f"its matrix has {matrix_row} rows for {size} nodes")
    graph = _graph(size, nodes, edges, file)
    yield replace(graph, direction=Direction.ARCS) if section == "*matrix" else graph


def _graph(
    size: int, nodes: dict[int, Record], edges: list[tuple[int, int, bool, Record]], file: Entry
) -> ParsedGraphs:
    """The captions of the nodes are their ids, if each has its own."""
    ends = np.array([edge[:2] for edge in edges], np.int64).reshape(-1, 2)
    if (outside := (ends < 1) | (ends > size)).any():
        raise unknown_end(str(file), ends[outside].item(0))
    records = [nodes.get(node, {}) for node in range(1, size + 1)] if nodes else []
    captions = [id_of(record["name"]) for record in records if "name" in record]
    graph = ParsedGraphs.single(
        size,
        ends[:, 0] - 1,
        ends[:, 1] - 1,
        Direction.UNDIRECTED,
        node_ids=object_array(captions) if len(set(captions)) == size else np.arange(1, size + 1),
        node_data=columns_of(records),
        edge_data=columns_of([edge[3] for edge in edges]),
        origin=str(file),
        incidental=_DRAWING,
    )
    return with_arcs(graph, [edge[2] for edge in edges])


def _node(cells: Sequence[str]) -> Record:
    """A caption, up to three coordinates, perhaps a shape, and pairs of a key and a value."""
    record: Record = dict(zip(["name"], cells, strict=False))
    rest = list(cells[1:])
    for axis in "xyz":
        if rest and is_number(rest[0]):
            record[axis] = value_of(rest.pop(0))
    if len(rest) % 2:
        record["shape"] = rest.pop(0)
    return record | _pairs(rest)


def _edge(cells: Sequence[str]) -> Record:
    """Perhaps a weight, and pairs of a key and a value."""
    return {"weight": float(cells[0])} | _pairs(cells[1:]) if len(cells) % 2 else _pairs(cells)


def _pairs(cells: Sequence[str]) -> Record:
    if any(map(is_number, cells[::2])):
        raise ValueError("a number stands where a key should")
    return {"label" if key == "l" else key: value_of(value) for key, value in zip(cells[::2], cells[1::2], strict=True)}
