"""Text with a node and its neighbours on each line: adjacency lists, and Cytoscape's SIF."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from gk._utils import segments
from gk.graphs.columns import object_array
from gk.graphs.direction import Direction
from gk.graphs.labels import Labels
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, is_spreadsheet
from gk.io.cells import id_of
from gk.io.request import Request
from gk.io.tables import Row, Sheet, table_text

_COMMENT_LINE = re.compile(r"(?m)^#( .*)?$")
_COMMENT_AT_END = re.compile(r" # .*")
# NetworkX starts an adjacency list with its command line, which has no space after the sign.
_NETWORKX_COMMAND = re.compile(r"\A#.*(?=\n# GMT )")
_NODE_AND_COLON = re.compile(r"(?m)^([^:\n]+?) *:(?!\S)")
_SPACE_BETWEEN_WORDS = re.compile(r"[^\s,;|] +[^\s,;|]")


def read_adjacency_list(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    """A line is a node and its neighbours. All lines may have a colon after the node."""
    text = _COMMENT_LINE.sub("", _NETWORKX_COMMAND.sub("", table_text(file)))
    if not is_spreadsheet(file) and "\t" not in text:
        text = _COMMENT_AT_END.sub("", text)
    delimiters = _delimiters(text, file)
    if all(_NODE_AND_COLON.match(line) for line in text.split("\n") if line.strip()):
        delimiters = [next((mark for mark in "\t,;" if mark in text), " ")]
        text = _NODE_AND_COLON.sub(rf"\1{delimiters[0]}", text)
    if len(delimiters) > 1 and request.delimiter is None:
        raise ValueError(
            f"In {file}: the nodes may be separated by {delimiters[1]!r} or by spaces. "
            "Say which with delimiter (--delimiter), such as space."
        )
    yield _graph([cells for _, cells in _rows(text, file, request.delimiter or delimiters[0], request.header)], file)


def read_sif(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    """A line is a node alone, or a node, a relation, and the nodes that it has this relation to."""
    text = _COMMENT_LINE.sub("", table_text(file))
    rows = _rows(text, file, request.delimiter or _delimiters(text, file)[0], request.header)
    relations = []
    for line, cells in rows:
        if len(cells) == 2:
            raise ValueError(f"In {file}, line {line}: there are two cells. Give a node, a relation and another node.")
        if len(cells) > 2:
            relations += [cells.pop(1)] * (len(cells) - 1)
    labels = Labels.of(relations)
    edge_data = {"label": Labels(labels.codes, _ids(labels))} if relations else {}
    yield _graph([cells for _, cells in rows], file, edge_data=edge_data)


def _delimiters(text: str, file: Entry) -> list[str]:
    """What may separate the cells, the likeliest first. Rows differ in length, so counting cells does not tell."""
    if "\t" in text:
        return ["\t"]
    marks = sorted((mark for mark in ",;" if mark in text), key=text.count)[-1:]
    if (marks and is_spreadsheet(file)) or not _SPACE_BETWEEN_WORDS.search(text):
        return marks or ["|" if "|" in text else " "]
    return [" ", *marks]


def _rows(text: str, file: Entry, delimiter: str, header: bool | None) -> list[Row]:
    rows = Sheet.of_file(text, file, delimiter).rows()[bool(header) :]
    if not rows:
        raise ValueError(f"{file} holds no nodes.")
    # Where some neighbour starts with the sign, the nodes are hashtags.
    marked = [row for row in rows if row[1][0].startswith("#")] if header is None and "#" in text else []
    if marked and not any(cell.startswith("#") for _, cells in rows for cell in cells[1:]):
        raise ValueError(
            f"In {file}, line {marked[0][0]}: {marked[0][1][0]!r} may start a comment or be a node. For a comment, put "
            "a space after the #. For a node, say header=False (--no-header)."
        )
    return [row if all(row[1]) else (row[0], list(filter(None, row[1]))) for row in rows]


def _ids(cells: Labels) -> tuple[int | str, ...]:
    return tuple(id_of(str(cell)) for cell in cells.values)


def _graph(rows: Sequence[list[str]], file: Entry, **fields: Any) -> ParsedGraphs:
    """Each row is a node and its neighbours."""
    nodes, starts = Labels.of(list(chain.from_iterable(rows))), segments.starts_of(list(map(len, rows)))
    tails, heads = nodes.codes[starts[:-1]].repeat(segments.sizes_of(starts) - 1), np.delete(nodes.codes, starts[:-1])
    ids = object_array(_ids(nodes))
    return ParsedGraphs.single(len(ids), tails, heads, Direction.UNSTATED, node_ids=ids, origin=str(file), **fields)
