"""The TUDataset format: a folder of comma-separated tables named NAME_A.txt and so on."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gk._utils import segments
from gk.graphs import GraphSet, Labels
from gk.graphs.attributes import AUTO, AttributeSelection
from gk.graphs.direction import unpaired
from gk.io.archives import Entry, plain_name, require_nodes, siblings
from gk.io.number_files import NumberFile
from gk.io.targets import NoSuchTarget
from gk.io.tu_extras import Extras
from gk_core.common.arrays import Array, Offsets

_MOST_GRAPHS = 100_000_000
_PART = re.compile(r"([^.].*?)_(A|graph_indicator|(?:node|edge|graph)_(?:labels|attributes))\.txt(?:\.gz)?")


class SetFiles(NamedTuple):
    """`prefix` is what the paths of a set's files share, such as data/MUTAG_, and `parts` has them by the rest."""

    prefix: str
    parts: dict[str, Entry]


def find_set(root: Path, files: Sequence[Entry] | None, encoding: str | None, required: bool) -> SetFiles | None:
    """The set among the `files` of a folder, or else the set that the file `root` belongs to."""
    if files is None:
        own = _PART.fullmatch(root.name)
        files = [file for file in siblings(root, encoding) if file.name.startswith(f"{own[1]}_")] if own else []
        named = [file for file in files if own and (part := _PART.fullmatch(file.name)) and part[1] == own[1]]
    else:
        named = list(files)
    # A file NAME_A.txt alone may be any edge list.
    parts = [(file, _PART.fullmatch(file.name)) for file in named]
    found = {(file.folder, part[1]): file for file, part in parts if part and (required or part[2] != "A")}
    if not found:
        if required:
            raise ValueError(f"{root} holds no TUDataset set: there is no file NAME_A.txt in it.")
        return None
    depth = min(folder.count("/") for folder, _ in found)
    (folder, name), *others = places = sorted(place for place in found if place[0].count("/") == depth)
    if others:
        names = ", ".join(map("".join, places))
        raise ValueError(f"{root} holds several data sets: {names}. Give the folder, or the file NAME_A.txt, of one.")
    # In this order, a file that is unpacked wins over its gzipped copy.
    own_files = [file for file in reversed(files) if file.folder == folder and file.name.startswith(f"{name}_")]
    prefix = found[folder, name].place.removesuffix(found[folder, name].name) + f"{name}_"
    return SetFiles(prefix, {plain_name(file).name.removeprefix(f"{name}_"): file for file in own_files})


def read_tu(files: SetFiles, target: Any, choices: AttributeSelection) -> GraphSet:
    def required(part: str) -> NumberFile:
        if f"{part}.txt" not in files.parts:
            raise ValueError(f"{files.prefix}{part}.txt is missing. A TUDataset set needs it.")
        return NumberFile(files.parts[f"{part}.txt"])

    def rows(kind: str, part: str, count: int, counted_in: NumberFile) -> Array | None:
        """One row for each node, edge or graph, or None if the file is absent."""
        if (file := files.parts.get(f"{kind}_{part}.txt")) is None:
            return None
        if part != "labels" or kind == "graph":
            return NumberFile(file).rows(count, kind, counted_in.file)
        try:
            way_out = f", or leave the labels out with {kind}_label=None (--{kind}-label none)"
            return NumberFile(file, way_out).rows(count, kind, counted_in.file)
        except ValueError:
            # The temporal sets give a node a list of times and labels, of any length.
            if getattr(choices, f"{kind}_label") in (None, "degree"):
                return None
            raise

    def columns(kind: str, count: int, counted_in: NumberFile) -> tuple[Array | None, Array | None]:
        labels, vectors = (rows(kind, part, count, counted_in) for part in ("labels", "attributes"))
        return labels, None if vectors is None else vectors.astype(np.float64)

    extras_file = files.parts.get("gk.json")
    extras = None if extras_file is None else Extras.read(extras_file)
    indicator, arc_list = required("graph_indicator"), required("A")
    graph_of = indicator.integers(1, 1, _MOST_GRAPHS, "graph")[:, 0] - 1
    require_nodes(int(graph_of.max(initial=0)), indicator.file)
    arcs = arc_list.integers(2, 1, len(graph_of), "node", f", the number of lines in {indicator.file.name}") - 1
    crossing = graph_of[arcs[:, 0]] != graph_of[arcs[:, 1]]
    if crossing.any():
        row = int(crossing.argmax())
        (u, v), (g, h) = arcs[row] + 1, graph_of[arcs[row]] + 1
        raise arc_list.fault(
            row,
            f"the edge joins node {u} of graph {g} to node {v} of graph {h}. "
            f"Remove it, or correct {indicator.file.name}",
        )
    sizes = np.bincount(graph_of, minlength=0 if extras is None else len(extras.names))
    node_labels, node_attrs = columns("node", len(graph_of), indicator)
    edge_labels, edge_attrs = columns("edge", len(arcs), arc_list)
    classes, values = columns("graph", len(sizes), indicator)
    weights = rows("edge", "weights", len(arcs), arc_list)

    nodes: Any = slice(None)
    if (graph_of[1:] < graph_of[:-1]).any():
        nodes = graph_of.argsort(kind="stable")
        arcs = nodes.argsort()[arcs]
    if extras is None:
        tails, heads, kept = _distinct_arcs(arcs, edge_labels, edge_attrs, weights)
    else:
        # gk writes a line twice only for parallel arcs.
        tails, heads, kept = arcs[:, 0], arcs[:, 1], slice(None)
    one_way = unpaired(tails, heads, *(column[kept] for column in (edge_labels, weights) if column is not None))
    graphs = GraphSet.from_arcs(
        segments.starts_of(sizes),
        tails,
        heads,
        directed=one_way.any(),
        node_labels=None if node_labels is None else Labels.of_table(node_labels[nodes]),
        edge_labels=None if edge_labels is None else Labels.of_table(edge_labels[kept]),
        node_attrs=None if node_attrs is None else node_attrs[nodes],
        edge_attrs=None if edge_attrs is None else edge_attrs[kept],
        weights=None if weights is None else weights[kept, 0].astype(np.float64),
        targets=_flat(values if classes is None else classes),
        names=np.arange(1, len(sizes) + 1),
    )
    if extras and extras_file:
        graphs = extras.restore(graphs, extras_file)
    return _chosen_target(graphs, values, target, files.prefix.removesuffix("_"))


def _chosen_target(graphs: GraphSet, values: Array | None, target: Any, name: str) -> GraphSet:
    if target is None:
        return graphs.changed(targets=None)
    if target == "attributes" and values is not None:
        return graphs.changed(targets=_flat(values))
    if target is not AUTO:
        hint = "" if values is None else ", or use 'attributes' for the real values"
        raise NoSuchTarget(f"In {name}: there is no target {target!r}. Leave out target (--target){hint}.")
    return graphs


def _flat(table: Array | None) -> Array | None:
    return table[:, 0] if table is not None and table.shape[1] == 1 else table


def _distinct_arcs(arcs: Offsets, *tables: Array | None) -> tuple[Offsets, Offsets, Any]:
    """Tails, heads and their rows, in order. A repeated line is one arc unless its label or vector differs."""
    pairs = arcs[:, 0] << 32 | arcs[:, 1]
    columns = [column for table in tables if table is not None for column in table.T]
    if columns:
        order = np.lexsort((*columns, pairs))
        rows = order[segments.run_starts(*(key[order] for key in (*columns, pairs)))]
        pairs = pairs[rows]
    else:
        # With nothing to keep beside the arcs, sorting them is several times faster than finding their order.
        pairs.sort()
        rows, pairs = None, pairs[segments.run_starts(pairs)]
    return pairs >> 32, pairs & 0xFFFFFFFF, rows
