"""graph6 and sparse6: one graph a line, as six bits a character."""

import re
from collections.abc import Iterator

import numpy as np

from gk._utils import segments
from gk.graphs.direction import Direction
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, read_text, require_nodes
from gk.io.request import Request
from gk_core.common.arrays import Array, Offsets

# The optional heading, sparse6's colon, the number of nodes in one of its three lengths, and the edges.
_LINE = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)(?:~~([?-~]{6})|~([?-}][?-~]{2})|([?-}]))([?-~]*)")
_ZERO = ord("?")


def read_graph6(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    lines, sizes, edges = [], [], []
    for number, line in enumerate(map(str.strip, read_text(file).split("\n")), 1):
        if line in ("", ">>graph6<<", ">>sparse6<<"):
            continue
        if not (parts := _LINE.fullmatch(line)):
            raise _fault(file, number, "it has other characters than ? to ~")
        digits, body = parts[2] or parts[3] or parts[4], parts[5]
        size = sum((ord(digit) - _ZERO) << 6 * place for place, digit in enumerate(reversed(digits)))
        if not parts[1] and len(body) != (needed := (size * (size - 1) // 2 + 5) // 6):
            raise _fault(file, number, f"{size} nodes need {needed} characters for their edges, not {len(body)}")
        bits = np.unpackbits((np.frombuffer(body.encode(), np.uint8) - _ZERO)[:, None], axis=1)[:, 2:].ravel()
        lines.append(number)
        sizes.append(size)
        edges.append((_sparse_edges if parts[1] else _dense_edges)(bits, size))
    if sizes:
        require_nodes(sum(sizes), file)
        node_start = segments.starts_of(sizes)
        shifts = node_start[:-1].repeat([len(tails) for tails, _ in edges])
        tails, heads = (np.concatenate(ends) + shifts for ends in zip(*edges, strict=True))
        ids = segments.ranks(node_start)
        yield ParsedGraphs(
            node_start, tails, heads, Direction.UNDIRECTED, ids, origin=lambda g: f"{file}, line {lines[g]}"
        )


def _dense_edges(bits: Array, size: int) -> tuple[Offsets, Offsets]:
    """The bits are the upper triangle of the adjacency matrix, column by column."""
    column_start = segments.starts_of(np.arange(size))
    places = np.flatnonzero(bits[: column_start[-1]])
    columns = column_start.searchsorted(places, "right") - 1
    return places - column_start[columns], columns


def _sparse_edges(bits: Array, size: int) -> tuple[Offsets, Offsets]:
    """A record is a bit that advances the current node v, and a node x. If x > v, v becomes x; else xv is an edge."""
    width = max(size - 1, 1).bit_length()
    records = bits[: len(bits) - len(bits) % (width + 1)].reshape(-1, width + 1)
    advances, nodes = records[:, 0].cumsum(dtype=np.int64), records[:, 1:] @ (1 << np.arange(width)[::-1])
    jumps = np.maximum.accumulate(np.append(0, nodes - advances))
    current = advances + jumps[:-1]
    is_edge = (nodes <= current) & (current < size)
    return nodes[is_edge], current[is_edge]


def _fault(file: Entry, line: int, cause: str) -> ValueError:
    return ValueError(f"In {file}, line {line}: this is not graph6 or sparse6 ({cause}). Give one graph a line.")
