"""DOT, read by Graphviz's own parser, which comes with PyGraphviz.

PyGraphviz's wrapper reads only the first graph of a file and prints its errors, so the C library is called directly.
"""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from gk._utils.optional import require
from gk.graphs.columns import Columns, object_array, with_gaps
from gk.graphs.direction import Direction
from gk.graphs.labels import Labels
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, read_text
from gk.io.cells import id_of, value_of
from gk.io.request import Request

_LAYOUT = ("pos", "lp", "width", "height", "fontname", "fontsize", "penwidth", "arrowsize", "tailport", "headport")
# Graphviz drops the rest of the line on which a graph ends.
_NEXT_GRAPH = re.compile(r"\}(?=[ \t]*(strict\s+)?(di)?graph\b[^][{\n]*\{)", re.IGNORECASE)
_GRAPH, _NODE, _EDGE = range(3)
_POINTER, _TEXT, _INT = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
_ErrorHandler = ctypes.CFUNCTYPE(_INT, _TEXT)
# The result of each function, and then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "fmemopen": (_POINTER, _TEXT, ctypes.c_size_t, _TEXT),
    "ftell": (ctypes.c_long, _POINTER),
    "agseterrf": (_POINTER, _POINTER),
    "agnameof": (_TEXT, _POINTER),
    "agattrname": (_TEXT, _POINTER),
    "agxget": (_TEXT, _POINTER, _POINTER),
    "agnxtattr": (_POINTER, _POINTER, _INT, _POINTER),
    **dict.fromkeys(["fclose", "agclose", "agisdirected"], (_INT, _POINTER)),
    **dict.fromkeys(["agfstnode", "aghead"], (_POINTER, _POINTER)),
    **dict.fromkeys(["agread", "agnxtnode", "agfstout", "agnxtout"], (_POINTER, _POINTER, _POINTER)),
}
# The library keeps its error handler in a global variable.
_LOCK = threading.Lock()


def read_dot(file: Entry, request: Request) -> list[ParsedGraphs]:
    graphviz, text = _library(), _NEXT_GRAPH.sub("}\n", read_text(file)).encode() + b"\n"
    complaints: list[bytes] = []
    graphs: list[ParsedGraphs] = []

    def note(complaint: bytes) -> int:
        complaints.append(complaint)
        return 0

    handler = _ErrorHandler(note)
    with _LOCK:
        stream, former_handler = graphviz.fmemopen(text, len(text), b"r"), graphviz.agseterrf(handler)
        start = 0
        try:
            while graph := graphviz.agread(stream, None):
                try:
                    graphs.append(_graph(graphviz, graph, str(file)))
                finally:
                    graphviz.agclose(graph)
                if complaints:
                    break
                start = graphviz.ftell(stream)
        finally:
            graphviz.agseterrf(former_handler)
            graphviz.fclose(stream)
    # Even a warning means a misreading, such as the id 1a split into two nodes. Lines count anew for each graph.
    if complaints:
        first = b"".join(complaints).decode(errors="replace").partition("\n")[0].partition(": ")[2]
        raise ValueError(
            re.sub(r"(?<=in line )\d+", lambda line: str(int(line[0]) + text.count(b"\n", 0, start)), first)
        )
    return graphs


@cache
def _library() -> Any:
    """PyGraphviz's extension module, through which the libraries that it links to are found."""
    library = ctypes.PyDLL(require("pygraphviz._graphviz").__file__)
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _graph(graphviz: Any, graph: int, origin: str) -> ParsedGraphs:
    def chain(first: int | None, following: Callable[[int, int], int | None]) -> Iterator[int]:
        while first:
            yield first
            first = following(graph, first)

    def columns(items: list[int], kind: int) -> Columns:
        found: Columns = {}
        for symbol in chain(
            graphviz.agnxtattr(graph, kind, None), lambda _, last: graphviz.agnxtattr(graph, kind, last)
        ):
            texts = Labels.of([graphviz.agxget(item, symbol) for item in items])
            values = list(map(_value, texts.values))
            if any(value is not None for value in values):
                found[graphviz.agattrname(symbol).decode()] = with_gaps(values)[texts.codes]
        return found

    nodes = list(chain(graphviz.agfstnode(graph), graphviz.agnxtnode))
    leaving = [list(chain(graphviz.agfstout(graph, node), graphviz.agnxtout)) for node in nodes]
    edges, number = [edge for some in leaving for edge in some], {node: index for index, node in enumerate(nodes)}
    # A graph without a name gets one such as %3.
    name = (graphviz.agnameof(graph) or b"%").decode()
    return ParsedGraphs.single(
        len(nodes),
        np.arange(len(nodes)).repeat(list(map(len, leaving))),
        [number[graphviz.aghead(edge)] for edge in edges],
        Direction.stated(bool(graphviz.agisdirected(graph))),
        None if name.startswith("%") else name,
        node_ids=object_array([id_of(graphviz.agnameof(node).decode()) for node in nodes]),
        node_data=columns(nodes, _NODE),
        edge_data=columns(edges, _EDGE),
        graph_data=columns([graph], _GRAPH),
        origin=origin,
        incidental=_LAYOUT,
    )


def _value(text: Any) -> Any:
    r"""An attribute that is not set is empty. The label \N stands for the node's id, which Graphviz writes for none."""
    return None if text in (None, b"", rb"\N") else value_of(text.decode())
