"""Turns whatever users have into a `GraphSet`.

Each kind of object has a module here, whose `accepts` recognises one and whose `convert` packs several.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from gk.graphs import molecules
from gk.graphs.alike import EVERYTHING, made_like
from gk.graphs.attributes import AUTO, AttributeSelection
from gk.graphs.convert import from_frames, from_igraph, from_lists, from_matrices, from_networkx, from_pyg, from_rdkit
from gk.graphs.graphset import Graph, GraphSet
from gk.graphs.joining import join
from gk.graphs.reading import Reading

# It takes the objects, their positions in the input, and how to read them.
Converter: TypeAlias = Callable[[Sequence[Any], Sequence[int], Reading], GraphSet]


def as_graphs(
    objects: Any,
    node_label: Any = AUTO,
    edge_label: Any = AUTO,
    weight: Any = AUTO,
    node_attrs: Any = None,
    edge_attrs: Any = None,
) -> GraphSet:
    """Packs one graph, or an iterable of graphs, into a `GraphSet`. The input is not changed.

    Parameters
    ----------
    objects : graphs
        Graphs of NetworkX, igraph, PyTorch Geometric, GraKeL or gk; NumPy or SciPy adjacency matrices;
        RDKit molecules or SMILES; pandas edge tables, or pairs (edge table, node table). A `GraphSet` is relabelled.
    node_label, edge_label : name, list of names or None
        The attribute that holds the discrete label; several make a tuple. By default `label`.
        Every node has a `degree` and an `id`, unless an attribute has that name.
    weight : name or None
        The attribute that holds the weight. By default `weight`; an edge without it weighs 1.
    node_attrs, edge_attrs : name or list of names
        The attributes that hold numbers or vectors, joined into one vector.

    Returns
    -------
    GraphSet
        It keeps the other attributes too, and remembers these choices.

    Raises
    ------
    ValueError
        If the choice of labels is unclear or a value is unusable. It names the graph and the node or edge.

    Examples
    --------
    >>> gk.as_graphs(networkx.karate_club_graph(), node_label="club")
    <GraphSet: 1 graphs, 34 nodes, 156 arcs>
    """
    return convert_like(objects, None, AttributeSelection(node_label, edge_label, weight, node_attrs, edge_attrs))


def convert_like(
    objects: Any, like: GraphSet | None, selection: AttributeSelection = EVERYTHING, attributes: Sequence[Any] = ()
) -> GraphSet:
    """Converts graphs with the choices with which a set was read.

    Parameters
    ----------
    objects : graphs
        Anything that `as_graphs` takes. A set that was read otherwise is relabelled, if it holds what that needs.
    like : GraphSet or None
        Usually the training graphs. Its empty part `like[:0]` serves as well.
    selection : AttributeSelection
        Choices that overrule those of `like` unless they are AUTO, such as None for what a kernel does not read.
    attributes : list of names
        Attributes that will be read by name. Molecules that are parsed now keep the optional ones among them.

    Returns
    -------
    GraphSet

    Raises
    ------
    ValueError
        If the graphs cannot be made to match.

    Examples
    --------
    >>> train = gk.from_smiles(["CO"], node_label=["element", "charge"])
    >>> gk.graphs.convert_like("[Na+]", train).node_labels.tolist()
    [('Na', 1)]
    """
    if isinstance(objects, GraphSet):
        return _from_sets([objects], like, selection)
    if from_frames.holds_several(objects):
        return _matched(from_frames.convert_several(objects, _reading(like, selection)), like, selection)
    items = _items(objects)
    groups: dict[Converter | None, list[int]] = {}
    for position, item in enumerate(items):
        converter = _converter(item)
        if converter is None and not (isinstance(item, Graph | GraphSet) and _is_member(item, len(items))):
            raise TypeError(f"Graph {position} is a {type(item).__name__}. {_advice(item)}")
        groups.setdefault(converter, []).append(position)
    parts, order = [], groups.pop(None, [])
    if order:
        # Graphs that come from a set decide how those beside them are read.
        parts.append(_from_sets(_sets_of([items[i] for i in order]), like, selection))
        like = parts[0] if like is None else like
    for convert, positions in groups.items() if items else [(from_networkx.convert, [])]:
        assert convert is not None
        reading = _reading(like, selection)
        if attributes and convert is from_rdkit.convert:
            reading = reading._replace(molecules=molecules.also_keeping(attributes, reading.molecules))
        graphs = convert([items[i] for i in positions], positions, reading)
        parts.append(_matched(graphs, like, selection))
        order += positions
    return join(parts)[np.argsort(order)] if len(parts) > 1 else parts[0]


def concatenate(sets: Iterable[Any]) -> GraphSet:
    """Joins sets into one.

    Parameters
    ----------
    sets : iterable of GraphSet
        Or of anything that `as_graphs` takes. The later ones are converted or relabelled as the first was read.

    Returns
    -------
    GraphSet
        An attribute that only some sets have gets gaps. Node names are kept if every set has them, and targets
        if every set has equally many for each graph.

    Examples
    --------
    >>> gk.concatenate([gk.from_smiles(["CCO"]), gk.from_smiles(["C", "CC"])])
    <GraphSet: 3 graphs, 6 nodes, 6 arcs>
    """
    parts: list[GraphSet] = []
    for objects in sets:
        parts.append(convert_like(objects, parts[0]) if parts else as_graphs(objects))
    return join(parts) if parts else as_graphs([])


def is_single_graph(item: Any) -> bool:
    return isinstance(item, Graph) or (_stands_alone(item) and not from_frames.holds_several(item))


def is_packed(objects: Any) -> bool:
    """Whether these are a set or its members, and so were read with choices of their own."""
    first = objects[0] if isinstance(objects, list | tuple) and objects else objects
    return isinstance(first, Graph | GraphSet)


def _reading(like: GraphSet | None, selection: AttributeSelection) -> Reading:
    if like is None:
        return Reading(selection)
    choices = (theirs if ours is AUTO else ours for ours, theirs in zip(selection, like.reading.choices, strict=True))
    reading = Reading(AttributeSelection(*choices), like.reading.directed, like.reading.molecules)
    # Where `like` has vectors that no choice names, as a TUDataset set does, they are the default ones.
    unnamed = [o for o in ("node_attrs", "edge_attrs") if getattr(like.reading.choices, o) is None]
    return reading._replace(choices=reading.choices._replace(**{o: getattr(selection, o) for o in unnamed}))


def _matched(graphs: GraphSet, like: GraphSet | None, selection: AttributeSelection) -> GraphSet:
    """Converting alike leaves what only transforms can do, and what a set from release 0.1.0 needs."""
    if like is None or (like.reading.recorded and not like.reading.transforms):
        return graphs
    return made_like(graphs, like, selection)


def _from_sets(sets: Sequence[GraphSet], like: GraphSet | None, selection: AttributeSelection) -> GraphSet:
    first = sets[0].chosen(selection) if like is None else made_like(sets[0], like, selection)
    return join([first, *(made_like(other, first if like is None else like, selection) for other in sets[1:])])


def _sets_of(items: Sequence[Graph | GraphSet]) -> list[GraphSet]:
    """Neighbours that are members of one set are taken from it together."""
    sets: list[GraphSet] = []
    for source, run in groupby(items, lambda item: item.source if isinstance(item, Graph) else None):
        members: list[Any] = list(run)
        sets += members if source is None else [source[[graph.index for graph in members]]]
    return sets


def _is_member(item: Graph | GraphSet, among: int) -> bool:
    return isinstance(item, Graph) or len(item) == 1 or among == 1


def _stands_alone(item: Any) -> bool:
    """[matrix] could be a graph in GraKeL's form, but is taken for a list of one graph."""
    converter = _converter(item)
    return converter is not None and not (
        converter is from_lists.convert and isinstance(item, Sized) and len(item) == 1
    )


def _items(objects: Any) -> list[Any]:
    if isinstance(objects, os.PathLike) or (isinstance(objects, str) and not molecules.is_smiles(objects)):
        raise TypeError(
            f"Expected graphs but got the text {str(objects)!r}. "
            "Read a file with gk.read(path), or SMILES with gk.from_smiles."
        )
    if isinstance(objects, Graph) or _stands_alone(objects):
        return [objects]
    if from_pyg.is_batch(objects):
        return list(objects.to_data_list())
    if hasattr(objects, "to_homogeneous"):
        raise TypeError("A graph with several types of node must be made one first, with its to_homogeneous().")
    if isinstance(objects, Mapping) or not isinstance(objects, Iterable):
        raise TypeError(f"Expected a graph or a list of graphs but got a {type(objects).__name__}.")
    return list(objects)


def _advice(item: Any) -> str:
    if item is None:
        return "If RDKit could not parse it, gk.from_smiles(molecules, skip_invalid=True) leaves it out."
    if isinstance(item, float) and item != item:
        return "It is NaN, as pandas reads a blank cell. Leave out such rows, as with table.dropna(subset='smiles')."
    if isinstance(item, GraphSet):
        return "Join sets with gk.concatenate."
    return (
        "Each graph must be a NetworkX, igraph, PyTorch Geometric or gk graph, a square NumPy or SciPy matrix, "
        "an RDKit molecule, a SMILES string, a pandas edge table, or [matrix or edges, {node: label}]."
    )


def _converter(item: Any) -> Converter | None:
    """None for gk's own graphs, and for what is no graph."""
    if not isinstance(item, Graph | GraphSet):
        for module in (from_networkx, from_frames, from_matrices, from_rdkit, from_igraph, from_lists, from_pyg):
            if module.accepts(item):
                converter: Converter = module.convert
                return converter
    return None
