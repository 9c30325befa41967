"""Classes or values that are kept apart from the graphs or nodes that they are about."""

import os
from collections import defaultdict
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from gk.graphs.attributes import blanked, missing, simplified
from gk.graphs.columns import Columns
from gk.graphs.labels import Labels
from gk.io.archives import Entry, suffix_of
from gk.io.cells import look_up, targets_in, value_of
from gk.io.formats import naming_faults
from gk.io.markup import root_of
from gk.io.tables import Sheet, Table
from gk.io.targets import USUAL_COLUMNS, targets_of, with_values
from gk_core.common.arrays import Array

_IDS = ("id", "name", "graph", "graph id", "node", "node id", "participant id")


def read_labels(
    path: str | os.PathLike[str], names: Array, what: str, target: Any, encoding: str | None = None
) -> tuple[Array | None, Columns]:
    """The target of each graph or node, or None where the file has none; and all columns of the file, by them.

    The file is a table of ids and targets, a list with a line for each graph or node in order, or an IAM class list.
    `target` is as in `gk.read`.
    """
    file, column = Entry.of(path, encoding), target if isinstance(target, str) else None
    place = {str(name): index for index, name in enumerate(names.tolist())}
    if suffix_of(file) == ".cxl":
        listed = class_list(file)
        by_name = {str(PurePosixPath(name).with_suffix("")): label for name, label in listed.items()}
        if unknown := [name for name in by_name if name not in place]:
            raise ValueError(f"In {file}: there is no {what} {unknown[0]!r}. Give the list of these {what}s.")
        targets = targets_in([by_name.get(str(name)) for name in names.tolist()], lambda _: str(file))
        return blanked(targets, missing(targets)), {}
    with naming_faults(file, "a table"):
        sheet = Sheet.read(file)
    # Classes such as "not active" do not make two columns of a list that has a line for each graph.
    if all(len(cells) == 1 for _, cells in sheet.top) or (sheet.delimiter == " " and _names_none(sheet, place)):
        return _in_order(sheet, len(names), what, column), {}
    table = _with_header(sheet.table().without_index(), place)
    if len(place) < len(names):
        raise ValueError(f"Some {what}s share an id, so {file} cannot say which it means. Make the ids differ.")
    several = isinstance(target, list) or bool(column and {",", "*"} & set(column) and table.find([column]) is None)
    ids, classes = (table.find(_IDS) or 0, None) if target is None or several else _columns(table, column)
    labels = None if classes is None else targets_in(table.column(classes), table.describe)
    rows = _rows_of(table, ids, labels, place, what)
    cells: Columns = {
        heading: Labels.of([*table.column(index), ""])[rows] for index, heading in enumerate(table.header) if heading
    }
    if labels is None:
        found = targets_of(cells, target, lambda index: table.describe(rows[index]))
    else:
        found = np.append(blanked(labels, missing(labels)), np.array([None]))[rows]
    return found, {heading: with_values(values) for heading, values in cells.items()}


def _rows_of(table: Table, ids: int, labels: Array | None, place: dict[str, int], what: str) -> Array:
    """The row that is about each graph or node, or -1. Of two rows, one whose class is blank gives way."""
    rows, strangers, by_part = np.full(len(place), -1), [], cache(partial(_by_part, place))
    blanks = np.zeros(len(table), bool) if labels is None else missing(labels)
    for row, name in enumerate(table.column(ids)):
        found = by_part().get(name, []) if (own := look_up(name, place)) is None else [own]
        strangers += [] if found else [row]
        for index in found:
            if (earlier := rows[index]) < 0 or blanks[earlier]:
                rows[index] = row
            elif not blanks[row] and (labels is None or labels[row] != labels[earlier]):
                other = "row" if labels is None else "class"
                raise ValueError(f"In {table.describe(row)}: {name!r} already has another {other}. Keep one.")
    # A table may list more than the data has. But while some have no row, an unknown id may be theirs, misspelt.
    if strangers and (rows < 0).any():
        raise ValueError(
            f"In {table.describe(strangers[0])}: there is no {what} {table.column(ids)[strangers[0]]!r}. "
            f"Use the data's own ids, such as {list(place)[(rows < 0).argmax()]!r}, which has no row."
        )
    return rows


def _by_part(place: dict[str, int]) -> dict[str, list[int]]:
    """A path such as sub-01/func/sub-01_task-rest also goes by its folders, its file, and that up to an underscore."""
    found = defaultdict(list)
    for name, index in place.items():
        *folders, file = name.split("/")
        for part in {*folders, file, file.partition("_")[0]}:
            found[part].append(index)
    return found


def class_list(file: Entry) -> dict[str, str]:
    """The class of each file that an IAM .cxl file names."""
    try:
        return {item.attrib["file"]: item.get("class", "") for item in root_of(file).iterfind(".//*[@file]")}
    except SyntaxError as error:
        raise ValueError(f"Cannot read {file} as a class list: {error}. Correct the file.") from None


def _names_none(sheet: Sheet, place: dict[str, int]) -> bool:
    return not any(look_up(cell, place) is not None or cell.isdigit() for _, cells in sheet.top for cell in cells)


def _in_order(sheet: Sheet, count: int, what: str, column: str | None) -> Array:
    """One class a line, perhaps under a usual heading. A blank line is a class that is not known."""
    lines = [line.strip().strip('"') for line in sheet.text.removesuffix("\n").split("\n")]
    start = int(simplified(lines[0]) in (*USUAL_COLUMNS, "labels", "classes", simplified(column or "class")))
    if len(lines) - start < count or any(lines[start + count :]):
        raise ValueError(
            f"{sheet.source} has one column of {len(lines) - start} lines, but there are {count} {what}s. "
            f"Give a line for each, under the heading class or none; or two columns: the {what}'s id, then its class."
        )
    targets = targets_in(lines[start : start + count], lambda row: f"{sheet.source}, line {start + row + 1}")
    return blanked(targets, missing(targets))


def _with_header(table: Table, place: dict[str, int]) -> Table:
    """The first row is data if it starts with an id, or if its second cell is like those below."""
    first, second = table.header[:2]
    like_the_rest = second in table.without_rows_like(table.header).column(1) or not isinstance(value_of(second), str)
    if look_up(first, place) is not None or (first and like_the_rest and table.find(_IDS) is None):
        return table.headless()
    return table.headed()


def _columns(table: Table, column: str | None) -> tuple[int, int]:
    if (status := table.find(["status"])) is not None and "predicted" in table.column(status):
        raise ValueError(
            f"{table.source} holds predicted classes. Remove those rows; or, to take them as known, the column status."
        )
    classes = table.find([column] if column and table.find([column]) is not None else USUAL_COLUMNS)
    ids = table.find(_IDS) or int(classes == 0)
    others = [index for index in range(len(table.header)) if index != ids and any(table.column(index))]
    if classes is None and len(others) > 1:
        raise ValueError(
            f"In {table.source}: cannot tell which column holds the classes. Give it the heading class, "
            "or name its heading with --target."
        )
    return ids, (others or [int(not ids)])[0] if classes is None else classes
