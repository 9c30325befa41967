"""Packs parsed graphs into a set: it chooses their attributes and settles their direction."""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gk._utils import segments
from gk.graphs.attributes import AUTO, USUAL_NAMES, AttributeSelection, as_list, is_blank
from gk.graphs.columns import Columns, Partial, is_plain, object_array
from gk.graphs.direction import Direction, asymmetric_arcs, lacking_reverse, mutual_pairs
from gk.graphs.graphset import GraphSet, take
from gk.graphs.parsed import ParsedGraphs
from gk.graphs.reading import Invalid, Reading, recorded_choice
from gk.graphs.selection import FIELDS, Selector, node_ids
from gk_core.common.arrays import Flags, Offsets

_NO_EDGES = np.zeros(0, np.int64)


def pack(
    parsed: ParsedGraphs,
    choices: AttributeSelection,
    directed: bool | None = None,
    *,
    skip_invalid: bool = False,
    positions: Sequence[int] | None = None,
) -> GraphSet:
    """The arguments are those of `gk.read`. Graphs without a name are named by their `positions` in the input."""
    _report_invalid(parsed.invalid, skip_invalid)
    node_count, tails, heads = int(parsed.node_start[-1]), parsed.tails, parsed.heads
    nodes = Selector("node", parsed.node_data, node_count, parsed.describe_node)
    edges = Selector("edge", parsed.edge_data, len(tails), parsed.describe_edge)
    for selector, choice in ((nodes, choices.node_label), (edges, choices.edge_label)):
        if choice is AUTO and selector.columns and "label" not in selector.columns:
            selector.ask_for_label(_candidates(parsed, selector, choices))
    by_edge = _selected(edges, choices)
    is_directed, mirrored, guessed = _settle(parsed, by_edge, directed)
    if len(mirrored):
        arcs = np.concatenate([np.arange(len(tails)), mirrored])
        by_edge = {name: take(value, arcs) for name, value in by_edge.items()}
        tails, heads = np.concatenate([tails, heads[mirrored]]), np.concatenate([heads, tails[mirrored]])
    if "degree" in choices.names:
        nodes.degrees = np.bincount(tails, minlength=node_count)
    if "id" in choices.names and "id" not in nodes.columns:
        nodes.columns = nodes.columns | {"id": node_ids(parsed.node_start, parsed.node_ids)}
    recorded = AttributeSelection(*map(recorded_choice, choices._fields, choices))
    return GraphSet.from_arcs(
        parsed.node_start,
        tails,
        heads,
        is_directed,
        names=_names(parsed, positions),
        node_names=parsed.node_ids,
        graph_columns={name: column for name, column in parsed.graph_data.items() if is_plain((name, column))},
        reading=Reading(recorded, None if directed is None else bool(directed), parsed.molecules, guessed),
        skipped=tuple(parsed.invalid),
        **_selected(nodes, choices),
        **by_edge,
    )


def _report_invalid(invalid: Sequence[Invalid], skip: bool) -> None:
    if invalid and not skip:
        raise ValueError(
            f"In {invalid[0].origin}: {invalid[0].reason}. Correct it, or leave such molecules out with "
            "skip_invalid=True in gk.read or gk.from_smiles (--skip-invalid on the command line)."
        )
    if invalid:
        lines = [f"{molecule.origin}: {molecule.reason}" for molecule in invalid]
        warnings.warn("\n  ".join([f"Skipped {len(lines)} invalid molecule(s):", *lines]), stacklevel=4)


def _names(parsed: ParsedGraphs, positions: Sequence[int] | None) -> Any:
    positions = parsed.rows if positions is None else positions
    if parsed.names is None:
        return np.array(positions, np.int64)
    pairs = zip(parsed.names, positions, strict=True)
    return object_array([row if is_blank(name) else name for name, row in pairs])


def _selected(selector: Selector, choices: AttributeSelection) -> dict[str, Any]:
    """The fields of the set that have a row for each node, or for each edge."""
    kind, fields, stored = selector.kind, {}, dict(selector.columns)
    for option, choice in zip(choices._fields, choices, strict=True):
        field, owner = FIELDS[option]
        if owner == kind and (value := selector.select(option, choice)) is not None:
            fields[field] = value
            # The set finds a default attribute in its field, unless all weights are 1, which it does not store.
            if stored and recorded_choice(option, choice) is AUTO and (option != "weight" or (value != 1).any()):
                stored.pop(USUAL_NAMES[option], None)
    # Arbitrary Python objects would make the set impossible to save.
    plain: Columns = {n: c for n, c in stored.items() if (is_plain(c) and is_plain(n)) or n in choices.names}
    return {**fields, f"{kind}_columns": plain}


def _candidates(parsed: ParsedGraphs, selector: Selector, choices: AttributeSelection) -> list[Hashable]:
    """The attributes that have no other use. Ids are not labels, and neither is a `name` that no two nodes share."""
    vectors = [("attrs" if name is AUTO else name) for name in as_list(getattr(choices, f"{selector.kind}_attrs"))]
    taken = ["id", "key", *parsed.incidental, *vectors]
    if selector.kind == "edge":
        taken += ["weight", choices.weight]
    if "name" in selector.columns and not _share_names(parsed):
        taken.append("name")
    return [name for name in selector.columns if name not in taken]


def _share_names(parsed: ParsedGraphs) -> bool:
    names, graphs = parsed.node_data.get("name"), segments.owners(parsed.node_start)
    if names is None:
        return False
    if isinstance(names, Partial):
        graphs = graphs[names.known]
        names = names.values[names.known]
    return len(set(zip(graphs.tolist(), map(str, names.tolist()), strict=True))) < len(graphs)


def _settle(parsed: ParsedGraphs, by_edge: dict[str, Any], directed: bool | None) -> tuple[Flags, Offsets, bool]:
    """Whether each graph is directed, the edges that need a reverse, and whether any of those might have been arcs."""
    direction, tails, heads = parsed.directions, parsed.tails, parsed.heads
    kinds = set(direction.tolist())
    if kinds <= {Direction.DIRECTED, Direction.BOTH_WAYS} and directed is None:
        return direction == Direction.DIRECTED.value, _NO_EDGES, False
    if kinds == {Direction.UNDIRECTED}:
        return np.zeros(len(parsed), bool), np.flatnonzero(tails != heads), False
    graph_of_node = segments.owners(parsed.node_start)
    if kinds == {Direction.ARCS} and directed is None:
        values = [by_edge["edge_labels"], by_edge.get("weights")]
        return _asymmetric(len(parsed), graph_of_node, tails, heads, *values), _NO_EDGES, False

    def edges_of(graphs: Flags) -> Any:
        return slice(None) if graphs.all() else np.flatnonzero(graphs[graph_of_node][tails])

    def values_of(rows: Any, *names: str) -> list[Any]:
        return [by_edge[name][rows] if name in by_edge else None for name in names]

    listed_once = direction == Direction.UNDIRECTED
    is_directed = ~listed_once & (direction != Direction.BOTH_WAYS)
    guessed = _NO_EDGES
    if directed is None:
        # An edge list in which no pair comes both ways is settled by one sort.
        unstated = direction == Direction.UNSTATED
        rows = edges_of(unstated)
        lower, higher = mutual_pairs(tails[rows], heads[rows])
        one_way = unstated.copy()
        one_way[graph_of_node[lower]] = False
        undecided = (unstated & ~one_way) | (direction == Direction.ARCS)
        rows = edges_of(undecided)
        is_directed &= ~(undecided | one_way)
        values = values_of(rows, "edge_labels", "weights")
        is_directed |= _asymmetric(len(parsed), graph_of_node, tails[rows], heads[rows], *values)
        if (unclear := is_directed[graph_of_node[lower]]).any():
            raise _unclear_direction(parsed, lower[unclear][0], higher[unclear][0])
        guessed = np.flatnonzero(one_way[graph_of_node][tails] & (tails != heads))
    elif not directed:
        rows = edges_of(is_directed)
        lacking = lacking_reverse(tails[rows], heads[rows], *values_of(rows, "edge_labels", "weights", "edge_attrs"))
        guessed, is_directed = np.arange(len(tails))[rows][lacking], np.zeros(len(parsed), bool)
    stated = np.flatnonzero(listed_once[graph_of_node][tails] & (tails != heads)) if listed_once.any() else _NO_EDGES
    return is_directed, np.concatenate([stated, guessed]), len(guessed) > 0


def _asymmetric(count: int, graph_of_node: Offsets, tails: Offsets, heads: Offsets, *values: Any) -> Flags:
    """Which of `count` graphs have an arc without a reverse of the same label and weight, which are the `values`."""
    flags, faults = np.zeros(count, bool), asymmetric_arcs(tails, heads, *values)
    if faults.any():
        flags[graph_of_node[np.sort(tails)[faults]]] = True
    return flags


def _unclear_direction(parsed: ParsedGraphs, node: int, other: int) -> ValueError:
    ids = parsed.ids
    return ValueError(
        f"In {parsed.describe(segments.owner(parsed.node_start, node))}: {ids.item(node)!r} and {ids.item(other)!r} "
        "are joined in both directions, but not every edge has an equal reverse, so the graph may be directed. "
        "Say which with directed=True or directed=False in gk.read or gk.graphs.from_tables "
        "(--directed or --undirected on the command line)."
    )
