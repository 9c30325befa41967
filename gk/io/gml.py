"""GML: pairs of a key and a value, where a value in brackets is a list of such pairs.

The text is split into tokens once. Only distinct tokens are converted, and NumPy finds the nesting.
"""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from gk.graphs.columns import Column, Columns, Partial, as_array, column_of, keeps_partial, object_array, spread
from gk.graphs.direction import Direction
from gk.graphs.labels import Labels
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, read_text, require_room
from gk.io.cells import id_of
from gk.io.markup import truth
from gk.io.records import whole_or_real, without_echoed_ids
from gk.io.request import Request
from gk_core.common.arrays import Array, Flags, Offsets

_STRING_OR_COMMENT = re.compile(r'("[^"]*"|#.*)')
_TOKEN_OR_COMMENT = re.compile(r'"[^"]*"|#.*|[][]|[^][\s"#]+')
_ENTITY = re.compile(r"&#?\w+;")
_KEY = re.compile(r"[A-Za-z_]\w*")
_BYTES_PER_CHARACTER = 24
# NetworkX writes a list as a repeated key, and puts this value before a list of one.
_LIST_START = "_networkx_list_start"


def read_gml(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    pairs = _Pairs(read_text(file), file)
    graphs = pairs.lists("graph", pairs.depths == 0)
    if len(graphs) != 1:
        raise ValueError(f"there are {len(graphs)} lists called graph, and there must be one")
    inside = pairs.members(graphs, depth=1)[0]
    fields = pairs.columns(graphs, depth=1)
    directed = "directed" in fields and truth(str(as_array(fields.pop("directed"))[0]))
    fields.pop("multigraph", None)
    in_graph = np.zeros(len(pairs.depths), bool)
    in_graph[inside] = True
    nodes, edges = pairs.lists("node", in_graph), pairs.lists("edge", in_graph)
    node_data, edge_data = (pairs.columns(lists, depth=2, wanted=request.choices.names) for lists in (nodes, edges))
    graph = ParsedGraphs.of_edges(
        _take_ids(edge_data, "source", len(edges)),
        _take_ids(edge_data, "target", len(edges)),
        Direction.stated(directed),
        _take_ids(node_data, "id", len(nodes)),
        node_data=node_data,
        edge_data=edge_data,
        graph_data=fields,
        origin=str(file),
    )
    yield _named_by_labels(without_echoed_ids(graph))


class _Pairs:
    """The keys and values in the order of the file, with the number of brackets around each pair."""

    def __init__(self, text: str, file: Entry) -> None:
        require_room(_BYTES_PER_CHARACTER * len(text), file)
        tokens = _tokens(text)
        opens, closes = (tokens.codes == tokens.code_of.get(bracket, -1) for bracket in "[]")
        depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
        if len(depths) and (depths[-1] or depths.min() < 0):
            raise ValueError("its brackets do not match, so it may be cut short")
        places = np.flatnonzero(~closes)
        self.keys = tokens[places[::2]].compacted()
        is_key = np.array([bool(_KEY.fullmatch(str(key))) for key in self.keys.values])[self.keys.codes]
        has_value = places[::2] + 1 == np.append(places, -1)[1::2]
        if not (is_pair := is_key & has_value).all():
            pair = int(is_pair.argmin())
            fault = "has no value" if is_key[pair] else "stands where a key should"
            raise ValueError(
                f"In {file}, line {_line_of(places[2 * pair], text)}: {self.keys.values[self.keys.codes[pair]]!r} "
                f"{fault}. Give each key one value, in quotation marks if it is text."
            )
        self.depths, self.is_list = depths[places[::2]], opens[places[1::2]]
        values = Labels.of([_value(str(token)) for token in tokens.values])
        self.values = values[tokens.codes[places[1::2]]]

    def lists(self, key: str, among: Flags) -> Offsets:
        return np.flatnonzero(among & self.is_list & (self.keys.codes == self.keys.code_of.get(key, -1)))

    def members(self, lists: Offsets, depth: int) -> tuple[Offsets, Offsets]:
        """The pairs that lie directly in some lists, and the index of the list that holds each."""
        indices = np.arange(len(self.depths))
        index_of_list = np.full(len(indices), -1)
        index_of_list[lists] = np.arange(len(lists))
        holders = index_of_list[np.maximum.accumulate(np.where(self.depths == depth - 1, indices, 0))]
        pairs = np.flatnonzero((self.depths == depth) & (holders >= 0))
        return pairs, holders[pairs]

    def columns(self, lists: Offsets, depth: int, wanted: Sequence[Any] = ()) -> Columns:
        """A row for each list. Lists inside them, such as `graphics`, and empty strings are left out."""
        pairs, rows = self.members(lists, depth)
        plain = ~self.is_list[pairs] & (self.values.codes[pairs] != self.values.code_of.get("", -1))
        pairs, rows = pairs[plain], rows[plain]
        keys = self.keys.codes[pairs]
        counts, partial = np.bincount(keys), 0
        columns: Columns = {}
        for key in np.flatnonzero(counts):
            name, has_gaps = self.keys.values[key], counts[key] < len(lists)
            partial += has_gaps
            if not has_gaps or keeps_partial(name, partial, wanted):
                columns[name] = _column(self.values[pairs[keys == key]].compacted(), rows[keys == key], len(lists))
        return columns


def _tokens(text: str) -> Labels:
    """Strings are set aside while the rest is split at white space, and a lone quote keeps the place of each."""
    parts = _STRING_OR_COMMENT.split(text)
    strings = Labels.of([part for part in parts[1::2] if part[0] == '"'])
    parts[1::2] = [' " ' if part[0] == '"' else "" for part in parts[1::2]]
    bare = "".join(parts)
    if bare.count('"') != len(strings.codes):
        raise ValueError("a quotation mark is never closed")
    words = Labels.of(bare.replace("[", " [ ").replace("]", " ] ").split())
    words.codes[words.codes == words.code_of.get('"', -1)] = len(words.values) + strings.codes
    return Labels(words.codes, words.values + strings.values)


def _line_of(token: int, text: str) -> int:
    starts = (found.start() for found in _TOKEN_OR_COMMENT.finditer(text) if found[0][0] != "#")
    return text.count("\n", 0, next(islice(starts, token, None))) + 1


def _value(token: str) -> Any:
    if token[0] == '"':
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), token[1:-1])
    try:
        return int(token) if token.lstrip("+-").isdigit() else whole_or_real(token)
    except ValueError:
        return token


def _column(values: Labels, rows: Offsets, count: int) -> Column:
    known = np.bincount(rows, minlength=count) > 0
    if known.sum() == len(rows):
        return spread(values, known)
    lists: dict[int, list[Any]] = {}
    for row, value in zip(rows.tolist(), values.tolist(), strict=True):
        lists.setdefault(row, []).extend([] if value == _LIST_START else [value])
    return spread(column_of(list(lists.values())), known)


def _take_ids(columns: Columns, key: str, count: int) -> Array:
    if not count:
        return np.zeros(0, np.int64)
    if not isinstance(ids := columns.pop(key, None), Labels):
        raise ValueError(f"some {'node' if key == 'id' else 'edge'} has no {key}, or several")
    are_small = all(type(node) is int and abs(node) < 2**63 for node in ids.values)
    return (np.array(ids.values, np.int64) if are_small else object_array(ids.values))[ids.codes]


def _named_by_labels(graph: ParsedGraphs) -> ParsedGraphs:
    """NetworkX writes a node's position as its id, and its name, always quoted, as its label."""
    column = graph.node_data.get("label")
    if column is None or isinstance(column, Partial) or not np.array_equal(graph.ids, np.arange(len(graph.ids))):
        return graph
    labels: list[Any] = column.tolist()
    if set(map(type, labels)) != {str} or len(set(labels)) < len(labels):
        return graph
    graph.node_ids = object_array(list(map(id_of, labels)))
    # Numbers and tuples can only be names. Distinct words may be true labels too, as in a small molecule.
    are_words = any(isinstance(name, str) and not name.startswith("(") for name in graph.node_ids)
    return graph if are_words else without_echoed_ids(graph)
