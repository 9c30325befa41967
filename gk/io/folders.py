"""Which files of a folder or archive hold graphs, and what the folder says about them."""

import re
import warnings
from collections.abc import Sequence
from posixpath import commonpath

from gk.graphs.labels import Labels
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, plain_name, require_room, suffix_of
from gk.io.formats import ADVICE, FORMATS, TABLES, TEXT_TABLES, format_by_name, read_file
from gk.io.request import Request
from gk.io.target_tables import class_list

# Only in capitals is CITATION a note, and not a network of citations.
_NOTES = re.compile(r"CITATION(\.\w+)?|(?i:(readme|licen[cs]e|copying)\b.*|.*\.(md|cff)|thumbs\.db|desktop\.ini)")
_EDGES = re.compile(r"(?i)(edge|link)(s|[_-]?list)?")
_NODES = re.compile(r"(?i)node(s|[_-]?list)?|vertices")
_CLASS_TABLE = re.compile(r"(?i)(graph[_-]?)?(labels?|class(es)?|targets?|y)")
# These hold other things as often as graphs.
_ARRAYS = (".npy", ".npz", ".mat")
_MOST_LISTED = 10


def read_folder(root: object, files: Sequence[Entry], request: Request) -> ParsedGraphs:
    files = [file for file in files if not _is_passed_over(file)]
    class_lists = [file for file in files if suffix_of(file) == ".cxl"]
    chosen = _graph_files(root, [file for file in files if suffix_of(file) != ".cxl"], request.format)
    node_tables = _node_tables(chosen)
    # An archive usually wraps everything in one folder, which says nothing about a graph.
    wrapper, partners = commonpath([file.folder for file in chosen]), {file.place for file in node_tables.values()}
    classes, parts = _classes(class_lists), []
    for file in chosen:
        if file.place not in partners:
            graphs = read_file(
                file, request, node_tables.get(file.place), file.folder.removeprefix(wrapper).lstrip("/")
            )
            if request.target == "folder":
                _give_all(graphs, "folder", file.folder.rstrip("/").rpartition("/")[2])
            if (name := file.folder + file.name) in classes:
                _give_all(graphs, "class", classes[name])
            parts.append(graphs)
    return ParsedGraphs.join(parts)


def read_class_list(file: Entry, request: Request) -> ParsedGraphs:
    """The files that an IAM .cxl file names, in its order and with its classes."""
    assert file.path is not None
    parts = []
    for name, label in _classes([file]).items():
        if not (path := file.path.parent / name).is_file():
            raise ValueError(f"{file} names {name}, which is not beside it. Put the two in one folder.")
        parts.append(graphs := read_file(Entry.of(path, file.encoding), request))
        _give_all(graphs, "class", label)
    if not parts:
        raise ValueError(f'{file} names no files. Give each a line such as <print file="a.gxl" class="A"/>.')
    return ParsedGraphs.join(parts)


def _classes(class_lists: Sequence[Entry]) -> dict[str, str]:
    return {file.folder + name: label for file in class_lists for name, label in class_list(file).items()}


def _give_all(graphs: ParsedGraphs, name: str, value: str) -> None:
    graphs.graph_data.setdefault(name, Labels.of([value] * len(graphs)))


def _is_passed_over(file: Entry) -> bool:
    """Notes, settings and the locks of Excel. But LLVM hides the graph of each function, as .main.dot."""
    if file.name.startswith((".", "~$")):
        return format_by_name(file) != "dot"
    return bool(_NOTES.fullmatch(file.name)) and format_by_name(file) is None


def _node_tables(files: Sequence[Entry]) -> dict[str, Entry]:
    """The node table of each edge table that has one. Their names differ in one word, as x_links and x_nodes do."""

    def named_with(word: re.Pattern[str]) -> list[tuple[str, Entry]]:
        stems = [(plain_name(file).stem, file) for file in files if suffix_of(file) in TABLES]
        return [(file.folder + word.sub("*", stem), file) for stem, file in stems if word.search(stem)]

    nodes = dict(named_with(_NODES))
    return {file.place: nodes[rest] for rest, file in named_with(_EDGES) if rest in nodes}


def _graph_files(root: object, files: Sequence[Entry], format: str | None) -> Sequence[Entry]:
    """Beside files that can only be graphs, tables and arrays are taken for lists of classes and the like."""
    plain = [file for file in files if format_by_name(file) and suffix_of(file) not in _ARRAYS]
    if format is not None:
        plain = [file for file in files if format_by_name(file) == format]
    others = [file for file in files if not _CLASS_TABLE.fullmatch(plain_name(file).stem)]
    kinds = [TEXT_TABLES, _ARRAYS, TABLES] if format is None else [FORMATS[format].suffixes]
    chosen = plain or max(([file for file in others if suffix_of(file) in kind] for kind in kinds), key=len)
    if not chosen and (format is None or not (chosen := others)):
        raise ValueError(f"{root} holds no graph files and no TUDataset set. {ADVICE}")
    taken = {file.place for file in chosen}
    if format is None and (rest := [file.folder + file.name for file in files if file.place not in taken]):
        listed = ", ".join(rest[:_MOST_LISTED]) + (", ..." if len(rest) > _MOST_LISTED else "")
        warnings.warn(f"In {root}: {len(rest)} file(s) were not read as graphs: {listed}", stacklevel=5)
    # A folder is refused at once, and not when its last file no longer fits.
    require_room(2 * sum(file.size for file in chosen), root)
    return chosen
