"""The formats, and how one file is read as one of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import NamedTuple

from gk.graphs.attributes import is_blank
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, plain_name, suffix_of
from gk.io.request import Request


class Format(NamedTuple):
    # The module of gk.io and its function of a file and a request. It is imported on first use.
    reader: str
    suffixes: tuple[str, ...]


# The content of such a file shows its format.
TEXT_TABLES = (".csv", ".tsv", ".txt")
TABLES = (*TEXT_TABLES, ".xlsx", ".parquet")
_ANY_TABLE = "any_table.read_table"
FORMATS = {
    "graphml": Format("graphml.read_graphml", (".graphml",)),
    "gml": Format("gml.read_gml", (".gml",)),
    "gexf": Format("markup.read_gexf", (".gexf",)),
    "gxl": Format("markup.read_gxl", (".gxl",)),
    "dot": Format("dot.read_dot", (".dot", ".gv")),
    "graph6": Format("graph6.read_graph6", (".g6", ".s6", ".graph6", ".sparse6")),
    "json": Format("node_link.read_node_link", (".json", ".jsonl")),
    "pajek": Format("pajek.read_pajek", (".net", ".pajek")),
    "mtx": Format("matrices.read_matrix_market", (".mtx",)),
    "numpy": Format("matrices.read_numpy", (".npy", ".npz")),
    "matlab": Format("matlab.read_matlab", (".mat",)),
    "matrix": Format(_ANY_TABLE, TABLES),
    "edgelist": Format(_ANY_TABLE, (".edgelist", ".edges", ".el", ".ncol", *TABLES)),
    "adjlist": Format("neighbour_lists.read_adjacency_list", (".adjlist", *TABLES)),
    "sif": Format("neighbour_lists.read_sif", (".sif", *TABLES)),
    "gspan": Format("text_sets.read_gspan", (".gspan", ".lg", ".txt")),
    "dgcnn": Format("text_sets.read_dgcnn", (".txt",)),
    "sdf": Format("chemistry.read_sdf", (".sdf", ".sd", ".mol")),
    "smiles": Format(_ANY_TABLE, (".smi", ".smiles", *TABLES)),
}
ADVICE = f"Give format (--format) as one of: {', '.join(FORMATS)}. Save .xls as .xlsx or CSV; pickles are not read."
_NOT_KONECT = (".log", ".png", ".pdf", ".svg", ".gk", ".pkl", ".zip", ".html")
_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes if suffix not in TABLES}


def format_by_name(file: Entry) -> str | None:
    """None for a table, and for a name that tells nothing. KONECT calls its edge lists out.NAME."""
    is_konect = file.name.startswith("out.") and suffix_of(file) not in (*TABLES, *_NOT_KONECT)
    return _BY_SUFFIX.get(suffix_of(file), "edgelist" if is_konect else None)


def read_file(file: Entry, request: Request, nodes: Entry | None = None, folder: str = "") -> ParsedGraphs:
    """`nodes` is the node table that goes with an edge list, and `folder` is put before the names that are made up."""
    format = request.format or format_by_name(file)
    if format is None and suffix_of(file) not in TABLES:
        raise ValueError(f"Cannot tell the format of {file} from its name. {ADVICE}")
    module, function = (_ANY_TABLE if format is None or nodes else FORMATS[format].reader).split(".")
    reader = getattr(import_module(f"gk.io.{module}"), function)
    with naming_faults(file, format or "a table", nodes):
        parts = list(reader(file, request, *([nodes] if nodes else [])))
    if not any(len(part) or part.invalid for part in parts):
        raise ValueError(f"{file} holds no graphs{f' in the format {format}' if format else ''}.")
    return _named(ParsedGraphs.join(parts), file, folder)


@contextmanager
def naming_faults(file: Entry, format: str, other: Entry | None = None) -> Iterator[None]:
    """On a broken file, parsers raise their own errors, and also KeyError and the like. Each must name the file."""
    try:
        yield
    except (ImportError, Warning):
        raise
    except Exception as error:
        is_named = any(str(named) in str(error) for named in (file, other or file))
        if (is_named and isinstance(error, ValueError | TypeError | MemoryError)) or getattr(error, "errno", None):
            raise
        if isinstance(error, MemoryError):
            raise MemoryError(f"Reading {file} needs more memory than is free. Check the file, or split it.") from None
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"Cannot read {file} as {format}: {cause}. Correct the file, or name its format with format (--format)."
        ) from error


def _named(graphs: ParsedGraphs, file: Entry, folder: str) -> ParsedGraphs:
    """A file's only graph takes the file's name, since writers put the same name, such as G, in every file."""
    name = plain_name(file)
    stem = folder + (name.suffix[1:] if name.stem == "out" and name.suffix not in (*_BY_SUFFIX, *TABLES) else name.stem)
    own = [None] * len(graphs) if graphs.names is None else graphs.names
    if len(graphs) == 1 and not graphs.invalid:
        graphs.names = [stem if graphs.describe(0) == str(file) or is_blank(own[0]) else own[0]]
    else:
        graphs.names = [f"{stem}:{row}" if is_blank(name) else name for row, name in zip(graphs.rows, own, strict=True)]
    return graphs
