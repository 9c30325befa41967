"""Tables of text, as columns. NumPy's parser reads regular ones, and the csv module's those with quotes or gaps."""

import importlib.util
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, zip_longest
from typing import Any, Self, TypeAlias

import numpy as np

from gk.graphs.attributes import simplified
from gk.graphs.columns import object_array
from gk.io import workbooks
from gk.io.archives import Entry, is_spreadsheet, read_text, require_room, suffix_of
from gk.io.cells import id_of, numbers_in, texts_of
from gk_core.common.arrays import Array, Flags

# The line in the file, and the cells.
Row: TypeAlias = tuple[int, list[str]]

# What stands above the row numbers that pandas and R write.
INDEX_HEADINGS = ("", "Unnamed: 0")
_SAMPLED_ROWS = 50
_SAMPLED_CHARACTERS = 1_000_000
# A row takes this much memory by the time that it is an edge, however short it is.
_BYTES_PER_ROW = 150
_DELIMITER_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
# Nothing but numbers, perhaps under headings without spaces.
_NUMBERS = re.compile(r"\s*+([^ \n]*+\n)?+[-+.eE0-9\s]*+")
_EMPTY_CELL = re.compile(r"[\t\n] *\t")
_LEADING_ZERO = re.compile(r"0[0-9](?<![0-9.]..)")


@dataclass(frozen=True)
class Table:
    """Cells are stripped of outer spaces, and empty rows are left out.

    A column is an array of text, or of integers that stand for their own text. `header` has a cell for each column.
    """

    source: str
    header: list[str]
    columns: list[Array]
    # The line of each row in the file. The header is row -1.
    line_of: Callable[[int], int]
    # How many cells the header has in the file.
    headings: int

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, names: Sequence[str]) -> int | None:
        """The first of some columns that the table has, whatever the case and spacing of its heading."""
        for name in names:
            found = [index for index, heading in enumerate(self.header) if heading == name] or [
                index for index, heading in enumerate(self.header) if simplified(heading) == simplified(name)
            ]
            if any(self.column(index) != self.column(found[0]) for index in found[1:]):
                raise ValueError(f"{self.source} has {len(found)} columns called {name!r}. Rename all but one.")
            if found:
                return found[0]
        return None

    def column(self, index: int) -> list[str]:
        return texts_of(self.columns[index])

    def numbers(self, advice: str) -> Array:
        """All cells as a matrix. Its columns share one decimal mark, so they are converted together."""
        if all(column.dtype != object for column in self.columns):
            return np.column_stack(self.columns)
        cells = object_array([cell for index in range(len(self.columns)) for cell in self.column(index)])
        return numbers_in(cells, lambda cell: self.describe(cell % len(self)), advice).reshape(len(self.columns), -1).T

    def filled(self, index: int) -> Flags:
        return ~self._equals(index, "")

    def describe(self, row: int) -> str:
        return f"{self.source}, line {self.line_of(row)}"

    def headed(self) -> Self:
        """For a first row that is the header. Copies of it are left out, as in files that were joined."""
        for index in range(self.headings, len(self.columns)):
            if (filled := self.filled(index)).any():
                raise ValueError(
                    f"In {self.describe(int(filled.argmax()))}: {index + 1} cells under {self.headings} headings. "
                    "Quote any cell that holds the separator, add the heading, or set delimiter (--delimiter)."
                )
        table = self.with_columns(range(self.headings))
        return table.without_rows_like(table.header)

    def headless(self) -> Self:
        """For a first row that is data. The headings become blank."""
        columns = [
            np.append(id_of(cell), column)
            if column.dtype != object and _is_integer(cell)
            else object_array([cell, *texts_of(column)])
            for cell, column in zip(self.header, self.columns, strict=True)
        ]
        return replace(self, header=[""] * len(columns), columns=columns, line_of=lambda row: self.line_of(row - 1))

    def with_columns(self, indices: Sequence[int]) -> Self:
        header, columns = [self.header[index] for index in indices], [self.columns[index] for index in indices]
        return replace(self, header=header, columns=columns, headings=sum(index < self.headings for index in indices))

    def without_index(self) -> Self:
        """Without the row numbers that pandas and R put before two or more columns."""
        if len(self.header) < 3 or self.header[0] not in INDEX_HEADINGS or not self.header[2]:
            return self
        return self.with_columns(range(1, len(self.header)))

    def without_rows_like(self, cells: Sequence[str]) -> Self:
        alike = np.ones(len(self), bool)
        for index, cell in enumerate(cells):
            alike &= self._equals(index, cell)
            if not alike.any():
                return self
        kept = np.flatnonzero(~alike)
        columns = [column[kept] for column in self.columns]
        return replace(self, columns=columns, line_of=lambda row: self.line_of(row if row < 0 else int(kept[row])))

    def _equals(self, index: int, cell: str) -> Flags:
        column = self.columns[index]
        if column.dtype == object:
            return np.asarray(column == cell)
        return np.asarray(column == int(cell)) if _is_integer(cell) else np.zeros(len(column), bool)


@dataclass(frozen=True)
class Sheet:
    """Delimited text whose header has not been found yet. The delimiter " " stands for any run of spaces and tabs."""

    source: str
    text: str
    delimiter: str

    @classmethod
    def read(cls, file: Entry, delimiter: str | None = None) -> Self:
        return cls.of_file(table_text(file), file, delimiter)

    @classmethod
    def of_file(cls, text: str, file: Entry, delimiter: str | None) -> Self:
        return cls.of(text, str(file), "," if suffix_of(file) in workbooks.AS_CSV else delimiter, is_spreadsheet(file))

    @classmethod
    def of(
        cls, text: str, source: str, delimiter: str | None = None, spreadsheet: bool = False, spaces: bool = True
    ) -> Self:
        """By default the delimiter is the one that cuts most of the first rows into equally many cells."""
        if stated := re.match(r'"?sep=(.)"?\n', text):
            text, delimiter = text[stated.end() - 1 :], delimiter or stated[1]
        if delimiter is None:
            start = text[:_SAMPLED_CHARACTERS]
            # In a tie the comma loses, since it is the likeliest to stand inside a cell.
            delimiter = max("\t;,|", key=lambda candidate: _fit(start, candidate))
            delimiter = delimiter if _fit(start, delimiter)[0] else ","
            # The cells of a spreadsheet with one column may hold spaces.
            least = len(_sample(start, ",")) // 2 if spreadsheet else 0
            if spaces and _fit(start, " ")[0] > max(_fit(start, delimiter)[0], least):
                delimiter = " "
            # Files of numbers mix tabs and spaces. Only an empty cell needs the two to be told apart.
            if (
                spaces
                and delimiter == "\t"
                and " " in text
                and _NUMBERS.fullmatch(text)
                and not _EMPTY_CELL.search(text)
            ):
                delimiter = " "
        delimiter = _DELIMITER_NAMES.get(delimiter, delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise ValueError(f"Cannot split {source} at {delimiter!r}. Give one character, tab or space as delimiter.")
        return cls(source, text.replace("\t", " ") if delimiter == " " else text, delimiter)

    @cached_property
    def top(self) -> list[Row]:
        """The first rows."""
        # A row can be longer than the sample.
        return _sample(self.text[: self.text.find("\n", _SAMPLED_CHARACTERS) + 1 or None], self.delimiter)

    def rows(self) -> list[Row]:
        """All rows that are not empty."""
        # A quote that is never closed would swallow the remaining rows into one cell, together with this mark.
        *rows, (line, last) = _split(f"{self.text}\n\0", self.delimiter)
        if last != ["\0"]:
            raise ValueError(f"In {self.source}, line {line}: a quotation mark is never closed. Close or remove it.")
        # A stray quote would swallow the rows up to the next one, which then stands in the middle of a cell.
        if '"' in self.text and any("\n" in cell for _, cells in rows for cell in cells):
            count = 0
            try:
                for _ in _split(self.text, self.delimiter, strict=True):
                    count += 1
            except _csv_parser().Error:
                raise ValueError(
                    f"In {self.source}, line {rows[count][0]}: a quotation mark is not closed at the end of its cell. "
                    "Close or remove it."
                ) from None
        return rows

    def find_header(self, is_header: Callable[[list[str]], object]) -> int | None:
        return next((index for index, (_, cells) in enumerate(self.top) if is_header(cells)), None)

    def count_titles(self) -> int:
        """A title or comment fills only its first cell, above a table that is wider in most of its rows."""
        start = self.find_header(lambda cells: any(cells[1:]) and not cells[0].startswith("# ")) or 0
        wide = sum(len(cells) > 1 for _, cells in self.top)
        return start if wide > 1 and 2 * wide >= len(self.top) else 0

    def table(self, start: int | None = None) -> Table:
        """The rows under row `start`, which by default is the first after any titles."""
        if not self.top:
            raise ValueError(f"{self.source} is empty.")
        start = self.count_titles() if start is None else start
        header = self.top[start][1]
        require_room(self.text.count("\n") * _BYTES_PER_ROW, self.source)
        columns = self._regular_columns(self.top[start + 1 :]) or self._any_columns(start + 1)
        count, width = len(columns[0]), max(len(header), len(columns))
        columns += [np.full(count, "", object)] * (width - len(columns))
        # Only a message needs the lines, so they are found when it asks.
        lines = cache(lambda: [line for line, _ in self.rows()])
        padded = header + [""] * (width - len(header))
        table = Table(self.source, padded, columns, lambda row: lines()[start + 1 + row], len(header))
        # NumPy keeps rows of empty cells, which `rows` does not count.
        return replace(table.without_rows_like([""] * width), line_of=table.line_of)

    def _regular_columns(self, sample: list[Row]) -> list[Array] | None:
        """None unless all rows have one width, and no quotes."""
        if not sample:
            return None
        body = self.text.split("\n", sample[0][0] - 1)[-1]
        # NumPy would also split at a no-break space.
        if '"' in body or (self.delimiter == " " and not body.isascii()):
            return None
        integers = [all(map(_is_integer, cells)) for cells in zip(*(cells for _, cells in sample), strict=False)]
        # The ids 7, 007 and +7 differ.
        if any(integers) and ("+" in body or _LEADING_ZERO.search(body)):
            integers = [False] * len(integers)
        types = [(str(index), np.int64 if is_integer else object) for index, is_integer in enumerate(integers)]
        try:
            records = load_text(io.StringIO(body), types, None if self.delimiter == " " else self.delimiter, ndmin=1)
        except ValueError:
            return None
        columns = [records[name] for name, _ in types]
        return [object_array(list(map(str.strip, cells))) if cells.dtype == object else cells for cells in columns]

    def _any_columns(self, start: int) -> list[Array]:
        rows = [cells for _, cells in self.rows()[start:]]
        require_room(16 * len(rows) * max(map(len, rows), default=0), self.source)
        return [object_array(cells) for cells in zip_longest(*rows, fillvalue="")] or [object_array([])]


def table_text(file: Entry) -> str:
    """The text of a file, or the cells of a workbook as text."""
    convert = workbooks.AS_CSV.get(suffix_of(file))
    return unicodedata.normalize("NFC", convert(file)) if convert else read_text(file)


def load_text(source: Any, dtype: Any, delimiter: str | None, ndmin: Any = 2) -> Array:
    """NumPy's parser, which raises ValueError for anything irregular."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "loadtxt: input contained no data")
        # Before 2.3, NumPy only warns when it cuts 1.5 down to an integer.
        warnings.filterwarnings("error", category=DeprecationWarning)
        return np.loadtxt(source, dtype, comments=None, delimiter=delimiter, ndmin=ndmin, encoding="utf-8-sig")


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whether the cells count up from 0 or from 1."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))


def _is_integer(cell: str) -> bool:
    return len(cell) < 19 and isinstance(id_of(cell), int)


@cache
def _csv_parser() -> Any:
    """A copy of the csv module's parser, whose limit on the length of a cell can be lifted without affecting others."""
    spec: Any = importlib.util.find_spec("_csv")
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)
    return parser


def _split(text: str, delimiter: str, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = _csv_parser().reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    for row in reader:
        if any(cells := list(map(str.strip, row))):
            yield line, list(filter(None, cells)) if delimiter == " " else cells
        line = reader.line_num + 1


def _sample(text: str, delimiter: str) -> list[Row]:
    return list(islice(_split(text, delimiter), _SAMPLED_ROWS))


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows the delimiter cuts into one number of cells, and that number."""
    if delimiter not in text:
        return 0, 1
    widths = Counter(len(cells) for _, cells in _sample(text, delimiter))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))
