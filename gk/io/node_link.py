"""Node-link JSON, in the layouts of NetworkX and D3."""

import json
from collections.abc import Hashable, Iterator
from typing import Any

from gk.graphs.direction import Direction
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, read_text, suffix_of
from gk.io.records import Record, graph_of_records
from gk.io.request import Request

_LAYOUT = '{"nodes": [{"id": 0}, ...], "edges": [{"source": 0, "target": 1}, ...]}'


def read_node_link(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    """One graph, a list of graphs, or in a .jsonl file one graph a line."""
    text = read_text(file)
    if suffix_of(file) == ".jsonl":
        for number, line in enumerate(text.split("\n")):
            if line.strip():
                try:
                    document = json.loads(line)
                except json.JSONDecodeError as error:
                    raise ValueError(f"In {file}, line {number + 1}: {error.msg}. Give one graph a line.") from None
                yield _graph(document, f"{file}, line {number + 1}", request)
    elif isinstance(document := json.loads(text), list):
        yield from (_graph(item, f"{file}, graph {index}", request) for index, item in enumerate(document))
    else:
        yield _graph(document, str(file), request)


def _graph(document: Any, origin: str, request: Request) -> ParsedGraphs:
    parts = document if isinstance(document, dict) else {}
    nodes, links = parts.get("nodes"), parts.get("edges") or parts.get("links", parts.get("edges"))
    if not (isinstance(nodes, list) and isinstance(links, list)):
        raise ValueError(f"In {origin}: there are no lists of nodes and edges. Write {_LAYOUT}.")
    for index, link in enumerate(links):
        if not (isinstance(link, dict) and "source" in link and "target" in link):
            raise ValueError(f"In {origin}, edge {index}: there is no source or no target. Write {_LAYOUT}.")
    nodes = [node if isinstance(node, dict) else {"id": node} for node in nodes]
    ends = [(_hashable(link["source"]), _hashable(link["target"])) for link in links]
    by_position = all(type(end) is int and 0 <= end < len(nodes) for pair in ends for end in pair)
    key = "id" if by_position or any("id" in node for node in nodes) else "name"
    ids = [_hashable(node.get(key, position)) for position, node in enumerate(nodes)]
    if by_position and not any(isinstance(node, int | float) for node in ids):
        _require_clear_positions({end for pair in ends for end in pair}, ids, origin)
        ends = [(ids[u], ids[v]) for u, v in ends]
    edges = [_attributes(link, "source", "target") for link in links]
    directed = parts.get("directed")
    if directed not in (None, True, False):
        raise ValueError(f"In {origin}: directed is {directed!r}. Write true or false, without quotes.")
    if parts.get("multigraph") is False:
        ends, edges = _merged(ends, edges, bool(directed))
    fields = {
        name: value
        for name, value in parts.items()
        if not isinstance(value, list | dict) and name not in ("directed", "multigraph")
    }
    fields |= parts["graph"] if isinstance(parts.get("graph"), dict) else {}
    direction = Direction.UNSTATED if directed is None else Direction.stated(directed)
    return graph_of_records(
        ids,
        list(map(_attributes, nodes)),
        ([tail for tail, _ in ends], [head for _, head in ends]),
        edges,
        direction,
        fields,
        request,
        name=fields.get("name", fields.get("id")),
        origin=origin,
        incidental=["index"],
    )


def _require_clear_positions(ends: set[int], ids: list[Any], origin: str) -> None:
    """D3 may give an edge's ends as positions among the nodes. But beside the id "1", the end 1 may mean that node."""
    if set(map(str, ends)) <= set(ids) and any(ids[end] != str(end) for end in ends):
        raise ValueError(
            f"In {origin}: the ids of the nodes are in quotes, and the ends of the edges are not, "
            "so these may be ids or positions. Write the ends as the ids are written."
        )


def _merged(ends: list[Any], edges: list[Record], directed: bool) -> tuple[list[Any], list[Record]]:
    """A graph that is stated not to be a multigraph has one edge for a pair. Later values win, as in NetworkX."""
    merged: dict[Hashable, tuple[Any, Record]] = {}
    for pair, edge in zip(ends, edges, strict=True):
        merged.setdefault(pair if directed else frozenset(pair), (pair, {}))[1].update(edge)
    return [pair for pair, _ in merged.values()], [edge for _, edge in merged.values()]


def _attributes(item: dict[str, Any], *without: str) -> Record:
    return {
        name: _hashable(value) if name == "label" else value
        for name, value in item.items()
        if (value is not None or name == "weight") and name not in without
    }


def _hashable(value: Any) -> Any:
    """JSON holds a tuple as a list. D3 replaces the end of an edge with the node itself."""
    if isinstance(value, dict):
        return value.get("id", value.get("index", json.dumps(value, sort_keys=True)))
    result: Hashable = tuple(map(_hashable, value)) if isinstance(value, list) else value
    return result
