"""How commands name and read their graphs."""

import os
import sys
import warnings
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

import gk
from gk.graphs.molecules import is_smiles
from gk.io import FORMAT_NAMES
from gk.io.targets import NoSuchTarget

_PREFIX = "read_"
_ATTRIBUTES = {
    "node_label": "the attribute that labels nodes (default: label); several with commas, or none",
    "edge_label": "the same for edges",
    "weight": "the attribute that weighs edges (default: weight), or none",
    "node_attrs": "the attributes that make a node's vector, such as x,y",
    "edge_attrs": "the same for edges",
}


def add_data(parser: ArgumentParser) -> None:
    """The argument DATA, and the options that say how to read it."""
    parser.add_argument("data", metavar="DATA", help="a file of graphs or molecules, or a folder or archive of them")
    group = parser.add_argument_group("how to read graphs")

    def add(option: str, help: str, flag: str | None = None, **settings: Any) -> None:
        flag = flag or f"--{option.replace('_', '-')}"
        group.add_argument(flag, dest=_PREFIX + option, default=SUPPRESS, help=help, **settings)

    for option, help in _ATTRIBUTES.items():
        add(option, help, metavar="NAME", type=_names)
    add("target", "the column or graph attribute of the classes or values, or none", metavar="NAME", type=_name)
    add("smiles_column", "the column of the molecules (default: smiles)", metavar="NAME")
    add("name_column", "the column of their names (default: id, name or the like)", metavar="NAME")
    add("skip_invalid", "leave out molecules that do not parse, and list them", action="store_true")
    add("hydrogens", "make every hydrogen a node", action="store_true")
    add("directed", "read an edge list as arcs", action="store_true")
    add("directed", "make every graph undirected", "--undirected", action="store_false")
    add("format", f"{', '.join(FORMAT_NAMES)} (default: by file name)", metavar="NAME", choices=FORMAT_NAMES)


def read(path: str, arguments: Namespace, needs_target: bool = True) -> gk.GraphSet:
    """Reads DATA or another set of the same command. Only DATA has to hold the column that --target names."""
    options = _options(arguments)
    try:
        return _read_aloud(path, options)
    except NoSuchTarget:
        if needs_target:
            raise
        return _read_aloud(path, options | {"target": None})


def read_queries(text: str, arguments: Namespace) -> gk.GraphSet:
    """A file, or one molecule as SMILES."""
    # Path.exists raises for text that is too long to be a name.
    if os.path.exists(text) or not is_smiles(text):  # noqa: PTH110
        return read(text, arguments, needs_target=False)
    options = {name: value for name, value in _options(arguments).items() if name in (*_ATTRIBUTES, "hydrogens")}
    return gk.from_smiles([text], **options)


def columns_of(arguments: Namespace) -> list[str]:
    """What --target could name in DATA. The readers tell when they are asked for something else."""
    try:
        _read_aloud(arguments.data, _options(arguments) | {"target": "\0"})
    except NoSuchTarget as error:
        return error.choices
    return []


def _options(arguments: Namespace) -> dict[str, Any]:
    return {name.removeprefix(_PREFIX): value for name, value in vars(arguments).items() if name.startswith(_PREFIX)}


def _read_aloud(path: str, options: dict[str, Any]) -> gk.GraphSet:
    """Says what was left out, without the source lines that Python adds to a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        graphs = gk.read(path, **options)
    for warning in caught:
        print(f"gk: warning: {warning.message}", file=sys.stderr)
    return graphs


def _name(text: str) -> str | None:
    return None if text.lower() == "none" else text


def _names(text: str) -> list[str] | str | None:
    return [name.strip() for name in text.split(",")] if "," in text else _name(text)
