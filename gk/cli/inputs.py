"""How commands name and read their graphs."""

import os
import sys
import warnings
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path
from typing import Any

import gk
from gk.cli.expressions import attributes_named
from gk.graphs.attributes import AUTO, as_list
from gk.graphs.molecules import is_smiles
from gk.io import FORMAT_NAMES
from gk.io.storage import is_saved
from gk.io.targets import NoSuchTarget

_PREFIX = "read_"
_MOST_WARNINGS = 5
# The arguments by which commands name their sets.
_SETS = ("database", "data", "against", "other")
_OF_MOLECULES = ("hydrogens", "largest_fragment", "attributes")
_ATTRIBUTES = {
    "node_label": "the attribute that labels nodes (default: label); several with commas, or none",
    "edge_label": "the same for edges",
    "weight": "the attribute that weighs edges (default: weight), or none",
    "node_attrs": "the attributes that make a node's vector, such as x,y",
    "edge_attrs": "the same for edges",
}


def add_data(parser: ArgumentParser) -> None:
    """The argument DATA, and the options that say how to read it."""
    parser.add_argument(
        "data", metavar="DATA", help="a file of graphs or molecules, a folder, an archive or a packed set"
    )
    group = parser.add_argument_group("how to read graphs")

    def add(option: str, help: str, flag: str | None = None, **settings: Any) -> None:
        flag = flag or f"--{option.replace('_', '-')}"
        group.add_argument(flag, dest=_PREFIX + option, default=SUPPRESS, help=help, **settings)

    for option, help in _ATTRIBUTES.items():
        add(option, help, metavar="NAME", type=_names)
    add(
        "target",
        "the column or graph attribute of the classes or values; several as A,B or 'NR-*'; folder; or none",
        metavar="NAME",
        type=_name,
    )
    add_labels(group)
    add("smiles_column", "the column of the molecules (default: smiles)", metavar="NAME")
    add("name_column", "the column of their names (default: id, name or the like)", metavar="NAME")
    add("skip_invalid", "leave out molecules that do not parse, and list them", action="store_true")
    add("hydrogens", "make every hydrogen a node", action="store_true")
    add("largest_fragment", "keep only the largest fragment of each molecule", action="store_true")
    add("attributes", "optional attributes of atoms and bonds to keep, such as chirality", metavar="NAME", type=_names)
    add("directed", "read an edge list as arcs", action="store_true")
    add("directed", "make every graph undirected", "--undirected", action="store_false")
    add("format", f"{', '.join(FORMAT_NAMES)} (default: by file name)", metavar="NAME", choices=FORMAT_NAMES)
    add_text_options(group)


def add_labels(parser: Any) -> None:
    help = "a table of ids, classes and other columns, or a class a line, in place of the classes of DATA"
    parser.add_argument("--labels", type=Path, metavar="FILE", help=help)


def add_text_options(parser: Any) -> None:
    """The options that settle what is unclear in a table. `options_of` has those that are given."""
    add = partial(parser.add_argument, default=SUPPRESS)
    add("--header", dest=f"{_PREFIX}header", action=BooleanOptionalAction, help="whether a table starts with headings")
    add("--delimiter", dest=f"{_PREFIX}delimiter", metavar="SIGN", help="between cells: a character, tab or space")
    add("--encoding", dest=f"{_PREFIX}encoding", metavar="NAME", help="of text, such as cp1252 (default: utf-8)")


def read(path: str, arguments: Namespace, needs_target: bool = True, like: gk.GraphSet | None = None) -> gk.GraphSet:
    """Reads DATA or another set of the same command. Only DATA has to hold the column that --target names.

    All sets are read with the same options. Those that are not given come from `like`, or from a packed set among them.
    """
    if like is None and not is_saved(Path(path)):
        like = _packed_set(arguments)
    # A packed set may have been opened already, for another set to be read like it.
    opened = vars(arguments).setdefault("packed_sets", {})
    if like is None and path in opened and (opened[path].targets is not None or not needs_target):
        return opened[path]  # type: ignore[no-any-return]
    options = options_of(arguments) | {"like": like, "n_jobs": getattr(arguments, "jobs", None)}
    options["labels"] = arguments.labels if path == arguments.data else None
    try:
        graphs = _read_aloud(path, options)
    except NoSuchTarget:
        if needs_target:
            raise
        graphs = _read_aloud(path, options | {"target": None})
    if like is None and is_saved(Path(path)):
        opened[path] = graphs
    return graphs


def is_molecule(text: str) -> bool:
    """Whether an argument is a SMILES, and not the name of a file."""
    # Path.exists raises for text that is too long to be a name.
    return not os.path.exists(text) and is_smiles(text)  # noqa: PTH110


def require_file_or_molecule(text: str) -> None:
    if not (os.path.exists(text) or is_smiles(text)):  # noqa: PTH110
        raise ValueError(f"There is no file {text}, and it is not a valid SMILES either. Check its spelling.")


def note_fixed_nodes(graphs: gk.GraphSet) -> None:
    """Weighted graphs of one size and with no labels are usually matrices whose rows correspond."""
    unlabelled = graphs.reading.choices.node_label is AUTO and not graphs.node_labels.present
    if unlabelled and graphs.weights is not None and len(graphs) > 2 and len(set(graphs.sizes.tolist())) == 1:
        print(
            f"gk: note: all graphs have {graphs.sizes[0]:,} nodes and no labels, so the order of the nodes is ignored. "
            "If each means the same in every graph, as a brain region does, add --node-label id.",
            file=sys.stderr,
        )


def read_queries(text: str, arguments: Namespace, like: gk.GraphSet | None = None) -> gk.GraphSet:
    """A file, or one molecule as SMILES."""
    if not is_molecule(text):
        return read(text, arguments, needs_target=False, like=like)
    like = _packed_set(arguments) if like is None else like
    options = ({} if like is None else like.reading.options()) | options_of(arguments)
    return gk.from_smiles([text], **{name: options[name] for name in (*_ATTRIBUTES, *_OF_MOLECULES) if name in options})


def options_of(arguments: Namespace) -> dict[str, Any]:
    """The arguments of `gk.read` that the command line gives."""
    options = {name.removeprefix(_PREFIX): value for name, value in vars(arguments).items() if name.startswith(_PREFIX)}
    if named := attributes_named([getattr(arguments, "kernel", None) or "", *getattr(arguments, "param", ())]):
        options["attributes"] = as_list(options.get("attributes")) + named
    return options


def _packed_set(arguments: Namespace) -> gk.GraphSet | None:
    paths = (getattr(arguments, name, None) for name in _SETS)
    packed = next((path for path in paths if path and os.path.isfile(path) and is_saved(Path(path))), None)  # noqa: PTH113
    return None if packed is None else read(packed, arguments, needs_target=False)


def _read_aloud(path: str, options: dict[str, Any]) -> gk.GraphSet:
    """Says what was left out, without the source lines that Python adds to a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        graphs = gk.read(path, **options)
    for warning in caught[:_MOST_WARNINGS]:
        print(f"gk: warning: {warning.message}", file=sys.stderr)
    if len(caught) > _MOST_WARNINGS:
        print(f"gk: and {len(caught) - _MOST_WARNINGS:,} more warnings about {path}.", file=sys.stderr)
    return graphs


def _name(text: str) -> str | None:
    return None if text.lower() == "none" else text


def _names(text: str) -> list[str] | str | None:
    return [name.strip() for name in text.split(",")] if "," in text else _name(text)
