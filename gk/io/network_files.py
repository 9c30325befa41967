"""Networks from files."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

import gk.io
from gk.graphs.attributes import WhereKnown, simplified
from gk.graphs.columns import as_array
from gk.graphs.convert.from_frames import find_ends
from gk.graphs.labels import Labels
from gk.io import storage
from gk.io.archives import Entry, is_spreadsheet, read_text, suffix_of
from gk.io.cells import look_up, number_or_id, targets_in
from gk.io.formats import TABLES, naming_faults
from gk.io.tables import INDEX_HEADINGS, Sheet, Table, load_text
from gk.io.targets import with_values
from gk.networks.network import Network
from gk_core.common.arrays import Array

DIRECTIONS = ("left-to-right", "right-to-left")
_IDS, _TEXTS = ("id", "name", "url", "key", "doc", "document", "node"), ("text", "title", "abstract", "body", "content")
_CLASSES = ("class", "label", "target", "category", "topic", "y")
# The LINQS sets whose .cites files are documented as "cited, then citing".
_CITED_FIRST = ("cora", "citeseer")


class _Documents(NamedTuple):
    source: str
    ids: list[str]
    line_of: Callable[[int], int]
    classes: Sequence[str] | None
    content: dict[str, Any]
    # The columns that have no other use.
    data: dict[str, Array]


def read(
    path: str | os.PathLike[str],
    links: str | os.PathLike[str] | None = None,
    *,
    direction: str | None = None,
    id_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    feature_columns: Sequence[str] | None = None,
    target: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Reads a linked collection. Links to unknown ids are left out, with a warning that counts them.

    Parameters
    ----------
    path : path
        A LINQS `.content` file, or its folder or stem; a table of documents, with or without `links`; a folder of
        both tables; a file of one graph; or a network that `gk.save` wrote.
    links : path, optional
        A table with a link on each row.
    direction : "left-to-right" or "right-to-left", optional
        Which id on a line links to the other. By default as the headings say, right to left for the LINQS sets
        named cora and citeseer, and otherwise left to right. `network.notes` reports it.
    id_column, text_column, target : str, optional
        Columns of the table, where their headings do not tell. `text_column` may be a list.
        In a graph file, `target` is a node attribute.
    feature_columns : list of str, optional
        Columns of numbers that are the documents' features, beside any text that `text_column` names. They are the
        default for a table whose other columns are all numbers. Unused columns are kept in `network.node_data`.
    header : bool, optional
        Whether the first row of the links holds headings, where that is unclear.
    delimiter, encoding : str, optional
        As in `gk.read`.

    Returns
    -------
    Network

    Examples
    --------
    >>> import pathlib
    >>> _ = pathlib.Path("pages.csv").write_text("id,text,class\\na,red fish,pets\\nb,fast cars,\\n")
    >>> _ = pathlib.Path("links.csv").write_text("source,target\\na,b\\n")
    >>> gk.nodes.read("pages.csv", "links.csv")
    <Network: 2 documents, 1 links, 4 terms; links read left-to-right>
    """
    if direction not in (None, *DIRECTIONS):
        raise ValueError(f"direction must be {' or '.join(map(repr, DIRECTIONS))}, not {direction!r}.")
    path = Path(path).expanduser()
    if storage.is_saved(path) and isinstance(saved := storage.load(path), Network):
        return saved

    def sheet(file: Any) -> Sheet:
        entry = Entry.of(file, encoding)
        with naming_faults(entry, "a table"):
            return Sheet.read(entry, delimiter)

    if content := _find_content(path):
        stem = content.name.partition(".content")[0]
        cites = links or next(content.parent.glob(f"{stem}.cites*"), content.with_name(f"{stem}.cites"))
        documents, pairs = _read_content(Entry.of(content, encoding)), _read_cites(Entry.of(cites, encoding))
        return _assemble(documents, pairs, direction or DIRECTIONS[stem.lower() in _CITED_FIRST])
    columns = id_column, text_column, feature_columns, target
    sheets = _find_tables(path, sheet) if links is None else (sheet(path), sheet(links))
    if sheets is None:
        is_table = path.is_file() and suffix_of(Entry.of(path)) in TABLES
        if not (is_table and (text_column or feature_columns or _holds_documents(sheet(path)))):
            return _read_graph(path, target, direction, header=header, delimiter=delimiter, encoding=encoding)
        documents = _read_documents(sheet(path).table().headed(), *columns, needs_ids=False)
        return _assemble(documents, [np.zeros(0, int)] * 2, None)
    documents = _read_documents(sheets[0].table().headed(), *columns, needs_ids=True)
    pairs, by_headings = _read_links(sheets[1], set(documents.ids), header)
    return _assemble(documents, pairs, direction or by_headings)


def _find_content(path: Path) -> Path | None:
    if path.is_file():
        return path if ".content" in path.suffixes else None
    found = sorted(path.glob("*.content*") if path.is_dir() else path.parent.glob(f"{path.name}.content*"))
    if len(found) > 1:
        raise ValueError(f"{path} holds several networks: {', '.join(file.name for file in found)}. Name one file.")
    return found[0] if found else None


def _lines(file: Entry) -> dict[int, str]:
    return {number: line for number, line in enumerate(map(str.strip, read_text(file).split("\n")), 1) if line}


def _read_content(file: Entry) -> _Documents:
    """Each line is an id, a number for each word, and a class."""
    ids, classes = [], []
    rows: list[Array] = []
    lines = _lines(file)
    for number, line in lines.items():
        try:
            name, rest = line.split(None, 1)
            words, label = rest.rsplit("\t" if "\t" in rest else None, 1)
            row = load_text([words], np.float64, None, ndmin=1)
        except ValueError:
            raise ValueError(
                f"In {file}, line {number}: expected an id, numbers and a class, separated by tabs."
            ) from None
        if rows and len(row) != len(rows[0]):
            raise ValueError(
                f"In {file}, line {number}: there are {len(row)} words, but {len(rows[0])} on the lines before."
            )
        ids.append(name)
        classes.append(label)
        rows.append(row.astype(np.float32) if (row.astype(np.float32) == row).all() else row)
    if not rows:
        raise ValueError(f"{file} is empty.")
    return _Documents(str(file), ids, list(lines).__getitem__, classes, {"features": np.array(rows)}, {})


def _read_cites(file: Entry) -> list[Array]:
    sheet = Sheet.of(read_text(file), str(file), " ")
    return _pairs(sheet.table(0).headless(), 0, 1, only=True) if sheet.top else [np.zeros(0, int)] * 2


def _pairs(table: Table, left: int, right: int, only: bool = False) -> list[Array]:
    """Two columns of ids. With `only`, there must be no other."""
    widths = np.sum([table.filled(index) for index in range(len(table.columns))], axis=0)
    if len(table.columns) < 2 or (only and (widths != 2).any()):
        raise ValueError(f"In {table.describe(int((widths != 2).argmax()))}: expected two ids. Give one link a line.")
    return [table.columns[left], table.columns[right]]


def _choose(table: Table, given: str | None, usual: Sequence[str], option: str, needed: bool = False) -> int | None:
    column = table.find([given] if given else usual)
    if column is None and (given or needed):
        raise ValueError(
            f"{table.source} has no column {given or usual[0]!r}. Name one of {', '.join(table.header)} "
            f"with {option}= (--{option.replace('_', '-')})."
        )
    return column


def _read_documents(
    table: Table,
    id_column: str | None,
    text_column: Any,
    feature_columns: Sequence[str] | None,
    target: str | None,
    needs_ids: bool,
) -> _Documents:
    ids = _choose(table, id_column, _IDS, "id_column", needed=needs_ids)
    classes = _choose(table, target, _CLASSES, "target")

    def find(names: Any, option: str) -> list[int]:
        found = [_choose(table, name, (), option) for name in ([names] if isinstance(names, str) else names or ())]
        return [index for index in found if index is not None and index not in (ids, classes)]

    texts, numbers = find(text_column, "text_column"), find(feature_columns, "feature_columns")
    if not (text_column or feature_columns):
        texts = find([name for name in _TEXTS if table.find([name]) is not None], "text_column")
    used = texts + numbers
    rest = [
        i for i, heading in enumerate(table.header) if heading not in INDEX_HEADINGS and i not in (ids, classes, *used)
    ]
    data = {table.header[index]: as_array(with_values(Labels.of(table.column(index)))) for index in rest}
    if not used and rest:
        if any(values.dtype == object for values in data.values()):
            _choose(table, None, _TEXTS, "text_column", needed=True)
        numbers, data = rest, {}
    content: dict[str, Any] = {}
    if numbers:
        content["features"] = table.with_columns(numbers).numbers("Give each document a number for each feature")
    if texts or not numbers:
        content["texts"] = list(map(" ".join, zip(*map(table.column, texts), strict=True))) or [""] * len(table)
    known = None if classes is None else table.column(classes)
    names = list(map(str, range(len(table)))) if ids is None else table.column(ids)
    return _Documents(table.source, names, table.line_of, known, content, data)


def _read_links(sheet: Sheet, ids: set[str], header: bool | None) -> tuple[list[Array], str]:
    table = sheet.table().without_index()
    ends = None if header is False else find_ends(table.header)
    # A first row with a known id in it is a link, not a header.
    if header is None:
        header = not any(str(number_or_id(cell)) in ids or cell in ids for cell in table.header[:2])
        header = header or (ends is not None and not ids.issuperset(ends))
    table, ends = (table.headed(), ends) if header else (table.headless(), None)
    source, target = (0, 1) if ends is None else (table.header.index(str(end)) for end in ends)
    return _pairs(table, min(source, target), max(source, target)), DIRECTIONS[source > target]


def _holds_documents(sheet: Sheet) -> bool:
    headings = sheet.top[sheet.count_titles()][1] if sheet.top else []
    found = set(map(simplified, headings))
    has_text, has_classes = found & set(_TEXTS), found & set(_IDS) and found & set(_CLASSES) and len(found) > 2
    return not find_ends(headings) and bool(has_text or has_classes)


def _find_tables(folder: Path, read: Callable[[Path], Sheet]) -> tuple[Sheet, Sheet] | None:
    """The documents and the links, if a folder holds just these two tables."""
    files = [file for file in sorted(folder.glob("[!.~]*")) if file.is_file()]
    sheets = [read(file) for file in files if is_spreadsheet(Entry.of(file))]
    links = [sheet for sheet in sheets if sheet.top and find_ends(sheet.top[sheet.count_titles()][1])]
    documents = list(filter(_holds_documents, sheets))
    return (documents[0], links[0]) if len(documents) == len(links) == 1 else None


def _assemble(documents: _Documents, pairs: list[Array], direction: str | None) -> Network:
    def describe(row: int) -> str:
        return f"{documents.source}, line {documents.line_of(row)}"

    if not documents.ids:
        raise ValueError(f"{documents.source} has no documents under its header.")
    place: dict[str, int] = {}
    for index, name in enumerate(documents.ids):
        if not name or place.setdefault(name, index) != index:
            fault = f"the id {name!r} is also on line {documents.line_of(place[name])}" if name else "the id is blank"
            raise ValueError(f"In {describe(index)}: {fault}. Give each its own id.")
    # Each distinct id is looked up once. An unknown one gets the place -1.
    spellings = [Labels.of_array(column).compacted() for column in pairs]
    places = [[look_up(str(name), place) for name in column.values] for column in spellings]
    found = np.array(
        [
            np.array([-1 if at is None else at for at in some])[column.codes]
            for some, column in zip(places, spellings, strict=True)
        ]
    )
    known = found[:, (found >= 0).all(axis=0)].T
    if found.size and not len(known):
        raise ValueError(
            f"No link joins two documents: one is {tuple(str(column[0]) for column in pairs)}, but ids in "
            f"{documents.source} look like {documents.ids[0]!r}. Spell the ids alike in both files."
        )
    ends = known.T if direction == DIRECTIONS[0] else known.T[::-1]
    adjacency = sp.coo_array((np.ones(len(known)), (ends[0], ends[1])), (len(place), len(place)))
    targets = None if documents.classes is None else targets_in(documents.classes, describe)
    network = Network(adjacency, targets=targets, names=documents.ids, **documents.content)
    network.from_file, network.node_data = True, documents.data
    network.notes.append(f"links read {direction}" if direction else "no table of links given with links= (--links)")
    if left_out := found.shape[1] - len(known):
        unknown = Counter(str(name) for column, at in zip(pairs, found, strict=True) for name in column[at < 0])
        examples = ", ".join(repr(name) for name, _ in unknown.most_common(3))
        network.notes.append(f"{left_out:,} links to unknown ids left out (such as {examples})")
        warnings.warn(network.notes[-1], stacklevel=3)
    return network


def _read_graph(path: Path, target: str | None, direction: str | None, **options: Any) -> Network:
    classes = None if target is None else WhereKnown(target)
    graphs = gk.io.read(path, node_label=classes, edge_label=None, weight=None, directed=True, **options)
    targets = None if target is None else targets_in(graphs.node_labels.tolist(), graphs.describe_node)
    network = Network(graphs, targets=targets)
    if direction == DIRECTIONS[1]:
        network = Network(network.reversed_links, targets=targets, names=network.names)
    network.from_file, network.node_data = True, dict(graphs.node_data)
    network.notes.append(f"links read {direction or DIRECTIONS[0]}" if graphs.directed[0] else "links run both ways")
    return network
