"""Makes a set comparable with another that may have been read with other choices."""

from typing import TYPE_CHECKING

from gk.graphs.attributes import AUTO, AttributeSelection
from gk.graphs.direction import undirected
from gk.graphs.labels import Labels
from gk.graphs.reading import Reading
from gk.graphs.selection import FIELDS, has_values, reselected

if TYPE_CHECKING:
    from gk.graphs.graphset import GraphSet

EVERYTHING = AttributeSelection(AUTO, AUTO, AUTO, AUTO, AUTO)


def made_like(graphs: "GraphSet", like: "GraphSet", selection: AttributeSelection = EVERYTHING) -> "GraphSet":
    """The graphs as if they had been read as `like` was, or an error.

    The options that are not AUTO in `selection` are set by it, and need not agree.
    """
    theirs, graphs = like.reading, graphs.chosen(selection)
    if graphs.reading is theirs or (graphs.reading == theirs and theirs.recorded) or not len(graphs):
        return graphs
    options = [option for option, choice in zip(selection._fields, selection, strict=True) if choice is AUTO]
    if not (graphs.reading.recorded and theirs.recorded):
        return _like_unrecorded(graphs, like, options)
    _check_atoms(graphs.reading, theirs)
    graphs = _directed_like(graphs, theirs)
    for option in options:
        if graphs.reading.source_of(option) != theirs.source_of(option):
            graphs = _chosen_like(graphs, like, option)
    return graphs


def _chosen_like(graphs: "GraphSet", like: "GraphSet", option: str) -> "GraphSet":
    (choice, *transforms), (own, *own_transforms) = like.reading.source_of(option), graphs.reading.source_of(option)
    if transforms:
        raise _refusal(
            f"the {option} of those went through {' and '.join(transforms)}",
            "Pass these through the same steps, as a Pipeline does.",
        )
    had_values = has_values(like, option)
    if option.endswith("attrs") and choice is None:
        return graphs
    if not had_values and choice in (AUTO, None):
        return graphs if own is AUTO and choice is AUTO and not own_transforms else graphs.relabelled(**{option: None})
    cause = f"those were read with {option}={choice!r}, and these with {option}={own!r}"
    try:
        changed = graphs.changed(**reselected(graphs, {option: choice}))
    except ValueError as error:
        raise _refusal(f"{cause}. {str(error).partition('. Give')[0]}", _way_out(like.reading)) from None
    rows = graphs.node_start[-1] if FIELDS[option][1] == "node" else len(graphs.heads)
    if rows and had_values and option.endswith("label") and not has_values(changed, option):
        raise _refusal(f"{cause}, and these have no 'label'", _way_out(like.reading))
    return changed


def _check_atoms(ours: Reading, theirs: Reading) -> None:
    if ours.molecules and theirs.molecules:
        for option in ("hydrogens", "largest_fragment"):
            own, other = getattr(ours.molecules, option), getattr(theirs.molecules, option)
            if own != other:
                raise _refusal(f"those were read with {option}={other}, and these with {own}", _way_out(theirs))


def _directed_like(graphs: "GraphSet", theirs: Reading) -> "GraphSet":
    ours = graphs.reading
    if theirs.directed is False or (theirs.directed is None and theirs.mirrored and ours.directed):
        return undirected(graphs)
    if theirs.directed and ours.mirrored:
        raise _refusal("those were read with directed=True, and these were made undirected", _way_out(theirs))
    return graphs


def _like_unrecorded(graphs: "GraphSet", like: "GraphSet", options: list[str]) -> "GraphSet":
    """One of the sets was pickled by release 0.1.0, which kept no record and labelled atoms by their bare element."""
    if "node_label" in options:
        if _has_marked_atoms(graphs):
            graphs = graphs.relabelled(node_label="element")
        elif _has_marked_atoms(like) and not graphs.reading.recorded:
            raise _refusal(
                "these were saved by gk 0.1.0, whose atom labels had no charges",
                "Read them again, or read the others with node_label='element'.",
            )
    for option in ("node_label", "edge_label"):
        own, other = (_kinds(getattr(side, FIELDS[option][0])) for side in (graphs, like))
        if option in options and own and other and not own & other:
            raise _refusal(
                f"the {option}s of those are {' or '.join(sorted(other))}, and of these {' or '.join(sorted(own))}",
                f"gk 0.1.0 kept no record of how a set was read, so give gk.as_graphs or gk.read the same {option}.",
            )
    return graphs


def _has_marked_atoms(graphs: "GraphSet") -> bool:
    return graphs.is_molecules and graphs.reading.source_of("node_label") == (AUTO,)


def _kinds(labels: Labels) -> set[str]:
    values = (value for value in labels.values if value is not None)
    return {f"tuples of {len(value)}" if isinstance(value, tuple) else "single values" for value in values}


def _way_out(reading: Reading) -> str:
    options = ", ".join(f"{option}={value!r}" for option, value in reading.options().items())
    return f"Read them again with {options or 'the default options'}, or pass them unconverted."


def _refusal(cause: str, way_out: str) -> ValueError:
    return ValueError(f"These graphs do not match those that they are used with: {cause}. {way_out}")
