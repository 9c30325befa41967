"""Classes or real targets, from a column of a table or an attribute of each graph."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gk.graphs.attributes import AUTO, simplified
from gk.graphs.listed import Listed, object_array
from gk.io.cells import classes_of, values_of
from gk_core.arrays import Array

_USUAL = ("target", "class", "y")
# In a table of molecules these mean a target too. Elsewhere a graph's label is its caption.
USUAL_COLUMNS = (*_USUAL, "label", "activity")
# A measurement with something around it, such as <0.5, 12.5% or 1,234.5, and not a class such as 1.1.1.1.
_MARKED_NUMBER = re.compile(r"\W*\d[\d\s,']*[.,]\d+(\W*|\s+\w+)|\W*\d[\d.]*,\d+\W*")


class NoSuchTarget(ValueError):
    """No graph has the column or attribute that was named."""

    def __init__(self, message: str, choices: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.choices = list(choices)


def targets_of(graphs: Sequence[Listed], target: Any) -> Array | None:
    if target is None or not graphs:
        return None
    if isinstance(target, list):
        return np.column_stack([_column(graphs, name) for name in target])
    if target is AUTO:
        names = {simplified(name) for graph in graphs for name in graph.fields}
        target = next((name for name in _USUAL if name in names), None)
    return None if target is None else _column(graphs, target)


def _column(graphs: Sequence[Listed], target: str) -> Array:
    names = dict.fromkeys(name for graph in graphs for name in graph.fields)
    spellings = [target] if target in names else [name for name in names if simplified(name) == simplified(str(target))]
    if not spellings:
        raise NoSuchTarget(
            f"In {graphs[0].origin}: there is no column or graph attribute {target!r}. "
            + (f"Choose target (--target) from {list(names)}." if names else "Leave out target (--target)."),
            names,
        )
    found = (next((graph.fields[name] for name in spellings if name in graph.fields), None) for graph in graphs)
    cells = ["" if value is None else str(value) for value in found]
    values = values_of(cells, lambda row: graphs[row].origin)
    if texts := [row for row, value in enumerate(values) if isinstance(value, str)]:
        if any(map(_MARKED_NUMBER.fullmatch, cells)):
            raise ValueError(
                f"In {graphs[texts[0]].origin}: the target {cells[texts[0]]!r} is not a plain number. "
                "Write a number, or leave it blank if it is not known; or read none with target=None (--target none)."
            )
        return classes_of(cells, lambda row: graphs[row].origin)
    if any(value is not None and not (value % 1 == 0 and abs(value) < 2**53) for value in values):
        return np.array(values, np.float64)
    classes = [None if value is None else int(value) for value in values]
    return object_array(classes) if None in classes else np.array(classes)
