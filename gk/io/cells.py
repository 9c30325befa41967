"""Values from the text of cells."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gk.graphs.columns import Column, object_array, with_gaps
from gk.graphs.labels import Labels
from gk_core.common.arrays import Array

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_REAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE][-+]))([eE][-+]?[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[-+−]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2},[0-9]{3}")
# A cell such as 1e5 or inf may be a code, so it is a number only among numbers.
_CODE_OR_NUMBER = re.compile(r"[-+]?([0-9]+e[0-9]+|inf|infinity)", re.IGNORECASE)
_BOUND = re.compile(r"[<>≤≥~]=?\s*-?[0-9]+")
# A measurement with something around it, such as <0.5, 12.5% or 1,234.5, and not a class such as 1.1.1.1.
_MARKED_NUMBER = re.compile(r"\W*\d[\d\s,']*[.,]\d+(\W*|\s+\w+)|\W*\d[\d.]*,\d+\W*")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_WITHOUT_NUMERALS = str.maketrans("", "", "0123456789.eE+-")
NOT_KNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
# Among text, "none" and "-" may be classes, so only what R, spreadsheets and databases write is a gap.
_NO_CLASS = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "?"}


def value_of(cell: str) -> int | float | str:
    """A number if it is plainly one. A code such as 007 stays text."""
    number = cell.replace("−", "-")
    return int(number) if _INTEGER.fullmatch(number) else float(number) if _REAL.fullmatch(number) else cell


def is_number(cell: str) -> bool:
    """Whether a cell is a number in some column, with a decimal point or a decimal comma."""
    return not isinstance(value_of(cell.replace(",", ".")), str)


def id_of(cell: str) -> int | str:
    """Ids that are spelt differently stay different."""
    return int(cell) if _INTEGER.fullmatch(cell) and str(int(cell)) == cell else cell


def number_or_id(cell: str) -> int | str:
    """NumPy and pandas write the id 2 as 2.0 or 2.0e+00 when a column of reals is beside it."""
    value = value_of(cell)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else id_of(cell)


def look_up(cell: str, place: Mapping[str, int]) -> int | None:
    """The place of an id as it is written, or else of the whole number that it stands for."""
    return place[cell] if cell in place else place.get(str(number_or_id(cell)))


def texts_of(cells: Array) -> list[str]:
    return list(cells.tolist() if cells.dtype == object else map(str, cells.tolist()))


def ids_in(cells: Array, heading: str, describe: Callable[[int], str]) -> Array:
    """The ids in a column of a table: integers if all are, and otherwise objects."""
    if cells.dtype != object or not len(cells):
        return cells
    distinct, describe = _distinct(cells.tolist(), describe)
    spellings: Any = distinct.values
    ids = [cell if cell[:1].isalpha() else number_or_id(cell) for cell in spellings]
    texts = [code for code, node in enumerate(ids) if isinstance(node, str)]
    among_numbers = len(texts) < len(ids) and all(spellings[code].casefold() in NOT_KNOWN for code in texts)
    for code in texts:
        if among_numbers or not spellings[code] or _SPREADSHEET_ERROR.fullmatch(spellings[code]):
            raise ValueError(
                f"In {describe(code)}: {heading!r} is {spellings[code] or 'empty'}. Fill in an id, or remove the line."
            )
    fits = not texts and all(abs(int(node)) < 2**63 for node in ids)
    return (np.array(ids, np.int64) if fits else object_array(ids))[distinct.codes]


def column_in(cells: Array, describe: Callable[[int], str], gap: float | None = None) -> Column:
    """The values in a column of a table. Rows without one get `gap`, or by default lack the attribute."""
    if cells.dtype != object or not len(cells):
        return cells
    texts = cells.tolist()
    if (reals := _plain_reals(texts)) is not None:
        return reals
    distinct, describe = _distinct(texts, describe)
    spellings = list(map(str, distinct.values))
    values = values_of(spellings, describe)
    if values.count(None) == len(values):
        # With no number beside them, Na and - are sodium and a sign.
        values = [None if cell in _NO_CLASS else cell for cell in spellings]
    return with_gaps([gap if value is None else value for value in values])[distinct.codes]


def numbers_in(cells: Array, describe: Callable[[int], str], advice: str) -> Array:
    """The numbers in a column that must hold nothing else."""
    column: Any = column_in(cells, describe, gap=np.nan)
    if isinstance(column, Labels):
        numbers = [value if isinstance(value, int | float) else np.nan for value in column.values]
        column = np.array(numbers)[column.codes]
    if column.dtype == object:
        column = column.astype(np.float64)
    if not (finite := np.isfinite(column)).all():
        row = int(finite.argmin())
        raise ValueError(f"In {describe(row)}: {cells[row][:60]!r} is not a finite number. {advice}.")
    return np.asarray(column)


def _plain_reals(cells: Sequence[str]) -> Array | None:
    """Real numbers seldom repeat, so a column of nothing else is converted whole, and not value by value."""
    characters = "".join(cells)
    if "." not in characters or characters.translate(_WITHOUT_NUMERALS):
        return None
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None


def _distinct(cells: Sequence[Any], describe: Callable[[int], str]) -> tuple[Labels, Callable[[int], str]]:
    """The distinct cells, and words for the first row that has each."""
    distinct = Labels.of(cells)
    return distinct, lambda code: describe(int((distinct.codes == code).argmax()))


def values_of(cells: Sequence[str], describe: Callable[[int], str]) -> list[Any]:
    """The values of a column's cells. Blanks are None, and so are NA and the like among numbers."""
    values = [None if cell.casefold() in NOT_KNOWN else value_of(cell) for cell in cells]
    texts = [row for row, value in enumerate(values) if isinstance(value, str)]
    if not texts:
        return values
    if len(texts) < len(values) - values.count(None) and all(_CODE_OR_NUMBER.fullmatch(cells[row]) for row in texts):
        return [float(value) if isinstance(value, str) else value for value in values]
    if not all(_DECIMAL_COMMA.fullmatch(cells[row]) for row in texts):
        return [value_of(cell) if cell else None for cell in cells]
    if all(_THOUSANDS.fullmatch(cells[row]) for row in texts) or any(isinstance(value, float) for value in values):
        raise ValueError(
            f"In {describe(texts[0])}: the comma in {cells[texts[0]]!r} may mark decimals or thousands. "
            "Write numbers with a decimal point and no other marks."
        )
    return [value_of(value.replace(",", ".")) if isinstance(value, str) else value for value in values]


def targets_in(column: Sequence[Any], describe: Callable[[int], str]) -> Array:
    """Whole numbers and text are classes, with None for a gap. Other numbers are real targets, with NaN."""
    distinct, describe = _distinct(["" if value is None else str(value) for value in column], describe)
    return _targets(list(map(str, distinct.values)) if len(column) else [], describe)[distinct.codes]


def _targets(cells: Sequence[str], describe: Callable[[int], str]) -> Array:
    values = values_of(cells, describe)
    if texts := [row for row, value in enumerate(values) if isinstance(value, str)]:
        among_numbers = any(isinstance(value, int | float) for value in values)
        if any(map(_MARKED_NUMBER.fullmatch, cells)) or (among_numbers and any(map(_BOUND.fullmatch, cells))):
            raise ValueError(
                f"In {describe(texts[0])}: the target {cells[texts[0]]!r} is not a plain number. "
                "Write a number, or leave it blank if it is not known; or read none with target=None (--target none)."
            )
        return _classes(cells, describe)
    if any(value is not None and not (value % 1 == 0 and abs(value) < 2**53) for value in values):
        return np.array(values, np.float64)
    return np.array([None if value is None else int(value) for value in values])


def _classes(cells: Sequence[str], describe: Callable[[int], str]) -> Array:
    """Classes that are text, with None where one is not known."""
    classes = [None if cell in _NO_CLASS else cell for cell in cells]
    first: dict[str, str] = {}
    for name in filter(None, dict.fromkeys(classes)):
        # Active and active would be two classes. Single letters may well be.
        other = first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name and len(name) > 1:
            raise ValueError(
                f"In {describe(classes.index(name))}: the class {name!r} is elsewhere spelt {other!r}. "
                "Spell them alike, or give them plainly different names."
            )
    return np.array(classes)
