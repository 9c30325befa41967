"""Named attributes as columns, with a row for each node, edge or graph.

A column is a NumPy array (with a second axis for vectors), `Labels`, or either of them inside a `Partial`.
"""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from operator import contains, itemgetter
from typing import Any, TypeAlias

import numpy as np

from gk.graphs.labels import Labels
from gk_core.common.arrays import Array, Flags, Floats

# A column that most rows lack still takes a full column's memory, so a bag of words must not become thousands.
_MOST_PARTIAL = 100
_PLAIN = (str, int, float, type(None), np.integer, np.floating, np.bool_)


@dataclass(frozen=True, eq=False)
class Partial:
    """A column that only some rows have. `values` has every row, and holds anything where `known` is false."""

    values: Array | Labels
    known: Flags

    def __getitem__(self, index: Any) -> "Partial":
        return Partial(self.values[index], self.known[index])


Column: TypeAlias = Array | Labels | Partial
Columns: TypeAlias = dict[Any, Column]


class NamedData(Mapping[Any, Array]):
    """Columns as read-only arrays. A gap is NaN among real numbers, and None among other values."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def __getitem__(self, name: Hashable) -> Array:
        if name not in self.columns:
            raise KeyError(f"There is no attribute {name!r}. Choose from {list(self.columns)}.")
        array = as_array(self.columns[name]).view()
        array.setflags(write=False)
        return array

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[Any]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        return f"<attributes {list(self.columns)}>"


def column_of(values: Sequence[Any]) -> Array | Labels:
    """The column of some Python values."""
    if len(values) and isinstance(values[0], float) and set(map(type, values)) <= {float, np.float64}:
        return np.array(values)
    try:
        return Labels.of(values)
    except TypeError:
        table = real_array(values)
        return object_array(values) if table is None else table.reshape(len(values), -1)


def with_gaps(values: Sequence[Any]) -> Column:
    """As `column_of`, where None stands for a row that lacks the attribute."""
    known = [value is not None for value in values]
    return spread(column_of([value for value in values if value is not None]), np.array(known, bool))


def spread(values: Array | Labels, known: Flags) -> Column:
    """The column that has `values`, one after another, in the rows that are `known`."""
    if known.all():
        return values
    if not known.any():
        return Partial(Labels.blank(len(known)), known)
    return Partial(values[np.maximum(known.cumsum() - 1, 0)], known)


def columns_of(records: Sequence[Mapping[Any, Any]], wanted: Collection[Hashable] = ()) -> Columns:
    """The columns of a dictionary for each row. Those that are `wanted` are kept however many have gaps."""
    columns: Columns = {}
    partial = 0
    for name in dict.fromkeys(chain.from_iterable(records)):
        try:
            columns[name] = column_of(list(map(itemgetter(name), records)))
        except KeyError:
            partial += 1
            if keeps_partial(name, partial, wanted):
                known = np.fromiter(map(contains, records, repeat(name)), bool, len(records))
                columns[name] = spread(column_of([record[name] for record in records if name in record]), known)
    return columns


def keeps_partial(name: Hashable, rank: int, wanted: Collection[Hashable]) -> bool:
    """Whether to keep a column that is the `rank`th with gaps in its table."""
    return rank <= _MOST_PARTIAL or name in wanted or name in ("label", "weight", "attrs")


def join_columns(tables: Sequence[Columns], counts: Sequence[int]) -> Columns:
    """The rows of several tables, which have `counts` rows. A table that lacks a column leaves a gap in it."""
    joined: Columns = {}
    filled = [(table, count) for table, count in zip(tables, counts, strict=True) if count]
    for name in dict.fromkeys(chain.from_iterable(tables)):
        parts: list[Any] = [table.get(name) for table, _ in filled]
        if any(part is None or isinstance(part, Partial) for part in parts):
            known = [
                part.known if isinstance(part, Partial) else np.full(count, part is not None)
                for part, (_, count) in zip(parts, filled, strict=True)
            ]
            joined[name] = spread(_join([known_values(p) for p in parts if p is not None]), np.concatenate(known))
        else:
            joined[name] = _join(parts)
    return joined


def _join(parts: Sequence[Any]) -> Array | Labels:
    if parts and all(isinstance(part, Labels) for part in parts):
        return Labels.concatenate(parts)
    if parts and all(isinstance(part, np.ndarray) for part in parts):
        kinds = {part.dtype.kind for part in parts}
        if len({part.shape[1:] for part in parts}) == 1 and (len(kinds) == 1 or kinds == {"i", "f"}):
            return np.concatenate(parts)
    return column_of([value for part in parts for value in part.tolist()])


def known_values(column: Column) -> Array | Labels:
    return column.values[column.known] if isinstance(column, Partial) else column


def as_array(column: Column) -> Array:
    if isinstance(column, Partial):
        values = as_array(known_values(column))
        real = values.dtype.kind == "f"
        array = np.full((len(column.known), *values.shape[1:]), np.nan if real else None)
        array[column.known] = values
        return array
    if isinstance(column, Labels):
        labels = column.compacted()
        numeric = all(isinstance(value, int | float | np.number | np.bool_) for value in labels.values)
        return (np.array(labels.values) if numeric else object_array(labels.values))[labels.codes]
    return column


def is_plain(value: Any) -> bool:
    """Whether a value, or all of a column, is text, numbers or tuples of them, and so can be stored anywhere."""
    if isinstance(value, Partial | Labels):
        return is_plain(value.values)
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufU" or (value.dtype == object and is_plain(tuple(value.flat)))
    if isinstance(value, tuple):
        return all(issubclass(kind, _PLAIN) for kind in set(map(type, value))) or all(map(is_plain, value))
    return isinstance(value, _PLAIN)


def column_state(column: Column) -> Any:
    """The column as plain arrays, tuples and dictionaries, which `restored_column` takes."""
    if isinstance(column, Partial):
        return {"values": column_state(column.values), "known": column.known}
    return (column.codes, column.values) if isinstance(column, Labels) else column


def restored_column(state: Any) -> Any:
    if isinstance(state, dict):
        return Partial(restored_column(state["values"]), state["known"])
    return Labels(*state) if isinstance(state, tuple) else state


def object_array(items: Sequence[Any]) -> Array:
    """One element for each item, even if the items are tuples."""
    return np.fromiter(items, object, len(items))


def real_array(values: Any) -> Floats | None:
    """None for text, which NumPy would otherwise parse, and for ragged or complex values."""
    try:
        array = np.asarray(values)
        real = array.dtype.kind in "biuf" or all(_is_real(value) for value in array.flat)
        return array.astype(np.float64) if real else None
    except (ValueError, TypeError, OverflowError, RuntimeError):
        return None


def _is_real(value: Any) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, str | bytes | complex | np.complexfloating)
