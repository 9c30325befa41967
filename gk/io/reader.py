"""`gk.read`: finds out what a path holds, has it parsed, and packs the result."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from gk.graphs import GraphSet
from gk.graphs.alike import made_like
from gk.graphs.attributes import AUTO, AttributeSelection, as_list, spell_choices
from gk.graphs.columns import as_array, known_values
from gk.graphs.direction import undirected
from gk.graphs.molecules import molecule_options
from gk.graphs.packing import pack
from gk.graphs.parsed import ParsedGraphs
from gk.io import archives, folders, formats, ogb, storage, tu
from gk.io.request import Request
from gk.io.target_tables import read_labels
from gk.io.targets import default_target, targets_of, with_values

FORMAT_NAMES = ("tu", "ogb", *formats.FORMATS)


def read(
    path: str | os.PathLike[str],
    *,
    node_label: Any = AUTO,
    edge_label: Any = AUTO,
    weight: Any = AUTO,
    node_attrs: Any = AUTO,
    edge_attrs: Any = AUTO,
    target: Any = AUTO,
    labels: str | os.PathLike[str] | None = None,
    directed: bool | None = None,
    like: GraphSet | None = None,
    format: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    smiles_column: str | None = None,
    name_column: str | None = None,
    skip_invalid: bool = False,
    hydrogens: bool = False,
    largest_fragment: bool = False,
    attributes: Sequence[str] = (),
    n_jobs: int | None = None,
) -> GraphSet:
    """Reads a file of graphs or molecules, a packed set, or a folder or archive of files. Any file may be gzipped.

    Parameters
    ----------
    path : path
        The file, folder or archive.
    node_label, edge_label, weight, node_attrs, edge_attrs
        As in `as_graphs`.
    target : name, list of names or None
        The column, SDF field or graph attribute that holds the targets, or "folder" for each file's folder.
        In a name, `*` stands for any text, so `"NR-*"` takes several columns.
        A blank is not known: None among classes, NaN among real targets. All columns are also kept in `graph_data`.
    labels : path, optional
        A table of ids and classes, or a list with a class a line, in place of the data's own. `target` then names
        its column, and its other columns join `graph_data`.
    directed : bool
        True reads an edge list as arcs. False makes any graph undirected.
    like : GraphSet
        A set whose choices of attributes, direction and atoms are taken for those that are not given.
    format : str
        One of `gk.io.FORMAT_NAMES`. By default the file's name tells, and for a table its content.
    header : bool
        Whether a table's first row holds headings. It is needed only where that is unclear.
    delimiter : str
        What separates a table's cells: one character, "tab" or "space".
    encoding : str
        The encoding of text. By default UTF-8, or what an XML file declares.
    smiles_column, name_column : str
        The columns of the molecules and of their names, if their headings are unusual.
    skip_invalid, hydrogens, largest_fragment, attributes, n_jobs
        As in `from_smiles`.

    Returns
    -------
    GraphSet

    Raises
    ------
    ValueError
        If a file is malformed or a choice is unclear. It names the file, the place in it and the way out.
    MemoryError
        If a file declares, or unpacks to, more than fits in memory.

    Examples
    --------
    >>> import pathlib
    >>> _ = pathlib.Path("friends.csv").write_text("person,friend\\nann,bob\\nbob,eve\\n")
    >>> gk.read("friends.csv", header=True)
    <GraphSet: 1 graphs, 3 nodes, 4 arcs>
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    if format not in (None, *FORMAT_NAMES):
        raise ValueError(f"There is no format {format!r}. Choose from: {', '.join(FORMAT_NAMES)}.")
    if directed not in (None, True, False):
        raise ValueError(f"directed is {directed!r}. Use True, False or None.")
    # In pandas, header=0 means that the first row is the header, and here it would mean that there is none.
    if not isinstance(header, bool | None):
        raise ValueError(f"header is {header!r}. Use True, False or None.")
    if like is not None and not isinstance(like, GraphSet):
        raise TypeError(f"like is a {type(like).__name__}. Give a set from gk.read or gk.as_graphs.")
    choices = AttributeSelection(node_label, edge_label, weight, node_attrs, edge_attrs)
    labels = None if labels is None else Path(labels).expanduser()
    target, labelled = target if labels is None else None, partial(_with_labels, labels, target, encoding)
    if storage.is_saved(path):
        graphs = _packed(path, target, hydrogens=hydrogens, largest_fragment=largest_fragment, directed=directed)
        return labelled(_as_asked(graphs if like is None else made_like(graphs, like, choices), choices, directed))
    known = {} if like is None else like.reading.options()
    choices = AttributeSelection(
        *(known.get(name, AUTO) if own is AUTO else own for name, own in choices._asdict().items())
    )
    directed = known.get("directed") if directed is None else directed
    molecules = molecule_options(
        choices,
        hydrogens or known.get("hydrogens", False),
        largest_fragment or known.get("largest_fragment", False),
        attributes or known.get("attributes", ()),
    )
    request = Request(choices, target, format, header, delimiter, smiles_column, name_column, molecules, n_jobs)
    with _without_collection(), archives.members(path, encoding) as files:
        if format in (None, "tu") and (tables := tu.find_set(path, files, encoding, required=format == "tu")):
            return labelled(_as_asked(tu.read_tu(tables, target, choices), choices, directed))
        if files is not None and labels is not None:
            files = [file for file in files if not (file.name == labels.name and file.size == labels.stat().st_size)]
        parsed = _parse(path, files, request, encoding)
    if not len(parsed) and skip_invalid:
        raise ValueError(f"No molecule in {path} is valid. Check smiles_column (--smiles-column).")
    archives.require_nodes(int(parsed.node_start[-1]), path)
    # Targets are read from the text of their cells, so that a fault can be quoted.
    columns = parsed.graph_data
    parsed.graph_data = {name: with_values(column) for name, column in columns.items()}
    graphs = pack(parsed, choices, directed, skip_invalid=skip_invalid)
    _ask_for_weight(parsed, choices)
    if target is AUTO:
        sources = [format] if format else map(formats.format_by_name, files or [archives.Entry.of(path)])
        target = default_target(columns, parsed.molecules is not None, is_table="sdf" not in sources)
    return labelled(graphs.changed(targets=targets_of(columns, target, parsed.describe)))


def _with_labels(labels: Path | None, target: Any, encoding: str | None, graphs: GraphSet) -> GraphSet:
    if labels is None:
        return graphs
    targets, columns = read_labels(labels, graphs.names, "graph", target, encoding)
    return graphs.changed(targets=targets, graph_columns=graphs.graph_columns | columns)


def _parse(path: Path, files: list[archives.Entry] | None, request: Request, encoding: str | None) -> ParsedGraphs:
    if request.format in (None, "ogb") and (tables := ogb.find_set(path, files, encoding, request.format == "ogb")):
        return ogb.read_ogb(tables)
    if files is not None:
        return folders.read_folder(path, files, request)
    file = archives.Entry.of(path, encoding)
    return (folders.read_class_list if archives.suffix_of(file) == ".cxl" else formats.read_file)(file, request)


def _packed(path: Path, target: Any, **options: bool | None) -> GraphSet:
    """A set from `gk pack` or `gk.save`. `options` are those that cannot be applied afterwards."""
    graphs = storage.load(path)
    if not isinstance(graphs, GraphSet):
        raise ValueError(f"{path} holds a {type(graphs).__name__}, not a set of graphs. Open it with gk.load.")
    reading = graphs.reading
    for option, asked in options.items():
        applies = reading.mirrored if option == "directed" else reading.molecules is not None
        if asked and applies and not reading.options().get(option):
            raise ValueError(
                f"{path} was packed without {option}=True. Pack it again with --{option.replace('_', '-')}."
            )
    if target is AUTO:
        return graphs
    return graphs.changed(targets=targets_of(graphs.graph_columns, target, lambda g: f"{path}, graph {g}"))


def _as_asked(graphs: GraphSet, choices: AttributeSelection, directed: bool | None) -> GraphSet:
    """For a set that comes packed."""
    graphs = graphs.chosen(choices)
    return graphs if directed is None or directed else undirected(graphs)


def _ask_for_weight(parsed: ParsedGraphs, choices: AttributeSelection) -> None:
    """Stops if edges have nothing that is read by default, but have real numbers that may be their weights."""
    columns = parsed.edge_data
    if choices.weight is not AUTO or choices.edge_label is not AUTO or {"label", "weight"} & set(columns):
        return
    used = ["id", "key", "attrs", *parsed.incidental, *as_list(choices.edge_attrs)]
    unused = {name: as_array(known_values(column)) for name, column in columns.items() if name not in used}
    if names := [
        name for name, values in unused.items() if values.ndim == 1 and values.dtype.kind == "f" and len(values)
    ]:
        raise ValueError(
            f"In {parsed.describe(0)}: the edges have no 'weight' but have {', '.join(map(repr, names))}. "
            f"Choose {spell_choices([('weight', name) for name in (*names, None)])}."
        )


@contextmanager
def _without_collection() -> Iterator[None]:
    """Parsers make millions of objects without cycles, and searching them for some would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
