"""Makes labels, weights and vectors of named attributes, and says what is wrong with those that cannot be."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from gk._utils import segments
from gk.graphs.attributes import AUTO, USUAL_NAMES, WhereKnown, as_list, is_missing, spell_choices
from gk.graphs.columns import Column, Columns, Partial, column_of, known_values, real_array
from gk.graphs.direction import asymmetric_arcs
from gk.graphs.labels import Labels
from gk.graphs.reading import recorded_choice
from gk_core.common.arrays import Array, Floats

if TYPE_CHECKING:
    from gk.graphs.graphset import GraphSet

# The field of a set that each option fills, and whether it has a row for each node or for each edge.
FIELDS = {
    "node_label": ("node_labels", "node"),
    "edge_label": ("edge_labels", "edge"),
    "weight": ("weights", "edge"),
    "node_attrs": ("node_attrs", "node"),
    "edge_attrs": ("edge_attrs", "edge"),
}


@dataclass
class Selector:
    """The attributes of all nodes, or of all edges, with words for the place of each row."""

    kind: str
    columns: Columns
    count: int
    describe: Callable[[int], str]
    degrees: Array | None = None

    def select(self, option: str, choice: Any) -> Any:
        """The field of a set that an option of `as_graphs` fills."""
        if choice is AUTO:
            usual = USUAL_NAMES[option]
            if option.endswith("label") and self._has(usual):
                return self._checked(self._labels(usual, option, by_default=True), option)
            choice = usual if self._has(usual) else None
        if choice is None or choice == [] or not self.count:
            return Labels.blank(self.count) if option.endswith("label") else None
        if option == "weight":
            return self._weights(choice)
        if option.endswith("attrs"):
            return np.hstack([self._numbers(self._complete(name, option), name) for name in as_list(choice)])
        if isinstance(choice, list):
            return self._checked(Labels.zipped([self._labels(name, option) for name in choice]), option)
        return self._checked(self._labels(choice, option), option)

    def ask_for_label(self, names: list[Hashable]) -> None:
        """Stops if there is no `label`, but one of these attributes could be meant as one."""
        if self._has("label") or not (names := [name for name in names if is_discrete(self.columns[name])]):
            return
        choices = [(f"{self.kind}_label", name) for name in names]
        if self.kind == "edge":
            firsts = {name: known_values(self.columns[name])[:1].tolist()[0] for name in names}
            choices += [("weight", name) for name in names if isinstance(firsts[name], Real)]
        column = self.columns[names[0]]
        raise ValueError(
            f"In {self.describe(int(column.known.argmax()) if isinstance(column, Partial) else 0)}: "
            f"the {self.kind}s have no 'label' but have {', '.join(map(repr, names))}. "
            f"Choose {spell_choices([*choices, (f'{self.kind}_label', None)])}."
        )

    def _has(self, name: Hashable) -> bool:
        column = self.columns.get(name)
        return bool(self.count and column is not None and (not isinstance(column, Partial) or column.known.any()))

    def _complete(self, name: Hashable, option: str) -> Array | Labels:
        """The column of an attribute that every row must have."""
        column = self.columns.get(name)
        if name == "degree" and self.degrees is not None and not self._has(name):
            return self.degrees
        if column is None or (isinstance(column, Partial) and not column.known.all()):
            others = [other for other in self.columns if other != name]
            raise ValueError(
                f"In {self.describe(0 if column is None else int(column.known.argmin()))}: there is no attribute "
                f"{name!r}. Give it to every {self.kind}, "
                f"or choose {spell_choices([(option, other) for other in (*others, None)])}."
            )
        return column.values if isinstance(column, Partial) else column

    def _labels(self, name: Any, option: str, by_default: bool = False) -> Labels:
        if isinstance(name, WhereKnown):
            partial = self.columns.get(name.name)
            if isinstance(partial, Partial) and partial.known.any():
                rows = zip(partial.values.tolist(), partial.known.tolist(), strict=True)
                return Labels.of([value if known else None for value, known in rows])
            name = name.name
        column = self._complete(name, option)
        if isinstance(column, Labels):
            return column
        # Real vectors that happen to be called "label" are more likely a mistake than a discrete label.
        if column.ndim == 2 and not (by_default and column.dtype.kind == "f"):
            return _row_labels(column)
        try:
            return Labels.of_array(column) if column.ndim == 1 else Labels.of(column.tolist())
        except TypeError:
            row, value = next(item for item in enumerate(column.tolist()) if not _is_hashable(item[1]))
            raise TypeError(
                f"In {self.describe(row)}: the label {value!r} is not hashable. "
                f"Use a tuple, or pass real vectors as {self.kind}_attrs={name!r} with {option}=None."
            ) from None

    def _checked(self, labels: Labels, option: str) -> Labels:
        for code, value in enumerate(labels.values):
            if type(value) not in (str, int) and is_missing(value) and (rows := labels.codes == code).any():
                raise ValueError(
                    f"In {self.describe(int(rows.argmax()))}: the label is {value!r}, "
                    f"which equals nothing. Fill it in, or choose {spell_choices([(option, None)])}."
                )
        return labels

    def _weights(self, name: Hashable) -> Floats:
        column = self.columns[name] if self._has(name) else self._complete(name, "weight")
        rows = np.flatnonzero(column.known) if isinstance(column, Partial) else None
        numbers = self._numbers(known_values(column), name, rows)
        if numbers.shape[1] != 1:
            raise ValueError(f"In {self.describe(0)}: {name!r} is a vector. Pass it as edge_attrs={name!r}.")
        weights = np.ones(self.count)
        weights[slice(None) if rows is None else rows] = numbers[:, 0]
        return weights

    def _numbers(self, column: Array | Labels, name: Hashable, rows: Array | None = None) -> Floats:
        """A row for each value, which may be a number or a sequence of them. `rows` are the values' places."""
        if isinstance(column, Labels):
            if (table := real_array(column.values)) is not None:
                return table.reshape(len(table), -1)[column.codes]
        elif (table := real_array(column)) is not None:
            return table.reshape(len(table), -1)
        vectors = []
        for index, value in enumerate(column.tolist()):
            vector, row = real_array(value), index if rows is None else rows[index]
            if vector is None:
                raise ValueError(f"In {self.describe(row)}: {name!r} is {value!r}. Use real numbers.")
            vectors.append(vector.ravel())
            if vector.size != vectors[0].size:
                raise ValueError(
                    f"In {self.describe(row)}: {name!r} has {vector.size} numbers, but {vectors[0].size} "
                    f"in {self.describe(0 if rows is None else rows[0])}. Give them all one length."
                )
        return np.array(vectors)


def has_values(graphs: "GraphSet", option: str) -> bool:
    """Whether the field that an option fills holds anything."""
    value = getattr(graphs, FIELDS[option][0])
    return value.present if isinstance(value, Labels) else value is not None


def named_columns(graphs: "GraphSet", kind: str) -> Columns:
    """The attributes of the nodes or edges. A `label`, `weight` or `attrs` in use is stored only in its field."""
    in_use: Columns = {}
    for option, (field, owner) in FIELDS.items():
        if owner == kind and getattr(graphs.reading.choices, option) in (AUTO, None) and has_values(graphs, option):
            in_use[USUAL_NAMES[option]] = getattr(graphs, field)
    columns: Columns = in_use | getattr(graphs, f"{kind}_columns")
    return columns


def node_ids(node_start: Array, names: Array | None) -> Column:
    """The attribute `id`: each node's name, or else its number within its graph."""
    return segments.ranks(node_start) if names is None else column_of(names.tolist())


def reselected(graphs: "GraphSet", choices: dict[str, Any]) -> dict[str, Any]:
    """The fields that change when some options get other values. AUTO is the default attribute, if there is one."""
    changes: dict[str, Any] = {}
    reading = graphs.reading
    for option, choice in choices.items():
        (field, kind), recorded = FIELDS[option], recorded_choice(option, choice)
        is_in_place = not has_values(graphs, option) if choice is None else reading.source_of(option) == (recorded,)
        if is_in_place:
            continue
        columns = changes[f"{kind}_columns"] = named_columns(graphs, kind)
        if kind == "node":
            if "id" in as_list(choice) and "id" not in columns:
                columns["id"] = node_ids(graphs.node_start, graphs.node_names)
            selector = Selector(kind, columns, int(graphs.node_start[-1]), graphs.describe_node, graphs.degrees)
        else:
            selector = Selector(kind, columns, len(graphs.heads), graphs.describe_arc)
        changes[field] = selector.select(option, choice)
        transforms = tuple(step for step in reading.transforms if step[0] != option)
        reading = reading._replace(choices=reading.choices._replace(**{option: recorded}), transforms=transforms)
    if not changes:
        return changes
    changes["reading"] = reading
    if any(choices[option] is not None and FIELDS[option][0] in changes for option in choices.keys() - {"node_label"}):
        changes["weights"] = unless_ones(changes.get("weights", graphs.weights))
        result = graphs.changed(**changes)
        check_finite(result)
        if "edge_columns" in changes and not graphs.is_molecules:
            # The two arcs of an edge may have come from two rows, which agreed only in what was chosen then.
            faults = asymmetric_arcs(*result.arc_ends(), result.edge_labels, result.weights)
            changes["directed"] = graphs.directed | segments.reduce(np.logical_or, faults, graphs.first_arcs)
    return changes


def unless_ones(weights: Floats | None) -> Floats | None:
    """Kernels take quicker paths for a set without weights. Adding 0 gives -0.0 the bits of 0."""
    return weights + 0.0 if weights is not None and (weights != 1).any() else None


def check_finite(graphs: "GraphSet") -> None:
    for values, describe, what in (
        (graphs.weights, graphs.describe_arc, "weight"),
        (graphs.node_attrs, graphs.describe_node, "vector"),
        (graphs.edge_attrs, graphs.describe_arc, "vector"),
    ):
        if values is not None and not np.isfinite(values).all():
            item = np.argwhere(~np.isfinite(values))[0, 0]
            raise ValueError(f"In {describe(item)}: the {what} is {values[item]}. Use finite numbers.")


def is_discrete(column: Column) -> bool:
    """Whether an attribute could be a label: it has values, and none is a real number or a list."""
    values = known_values(column)
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.dtype.kind in "biuU" and values.size > 0
    distinct = values.compacted().values if isinstance(values, Labels) else values
    known = (value for value in distinct if value is not None and not is_missing(value))
    return _is_discrete(next(known, 0.0)) and all(map(_is_discrete, known))


def _row_labels(table: Array) -> Labels:
    """Each row as a tuple. A one-hot row stands for the position of its 1."""

    def decode(row: Any) -> Any:
        one_hot = isinstance(row, tuple) and row.count(1) == 1 and row.count(0) == len(row) - 1
        return row.index(1) if one_hot else row

    rows = Labels.of_table(table)
    return Labels.of([decode(row) for row in rows.values])[rows.codes]


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _is_discrete(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_discrete, value))
    return isinstance(value, Integral) or (_is_hashable(value) and not isinstance(value, Real))
