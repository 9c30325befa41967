"""Text with an edge on each line: its comments, and what its first row and its columns are."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gk.graphs.attributes import simplified
from gk.graphs.columns import columns_of, object_array
from gk.graphs.convert.from_frames import find_ends
from gk.graphs.direction import Direction
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, is_spreadsheet, suffix_of
from gk.io.cells import id_of, value_of, values_of
from gk.io.edge_tables import graphs_of_tables
from gk.io.request import Request
from gk.io.tables import Sheet, Table, are_row_numbers
from gk.io.targets import USUAL_COLUMNS
from gk_core.common.arrays import Array

_COMMENT = re.compile(r"(?m)^[ \t]*[#%].*")
# A spreadsheet's cell may start with the sign, as #python or #N/A do.
_SPACED_COMMENT = re.compile(r"(?m)^[#%]+( .*)?$")
_HASHTAG_LINE = re.compile(r"(?m)^#\w.*")
# SNAP and KONECT describe the graph in a comment.
_SAYS_DIRECTED = re.compile(r"(?im)^(#\s*directed\b(?![ \t:=?]*(false|no|0)\b)|%\s*asym\b)")
_KONECT = re.compile(r"\s*%\s*(sym|asym|bip)\b")
_WITH_DICTIONARY = re.compile(r"\s*(\S+)\s+(\S+)\s+(\{.*\})\s*")
_DELIMITED_WITH_DICTIONARY = re.compile(r"([^,;\t|]+)[,;\t|]([^,;\t|]+)[,;\t|](\{.*\})\s*")
# NetworkX writes the repr of each value, which for NumPy 2 is np.float64(1.5).
_NUMPY_SCALAR = re.compile(r"(?<=: )np\.\w+\(([^()]*)\)")
_NO_SPACES = "Ids must hold no spaces, or the file must separate them by tabs"
_EARLIEST_TIME, _LATEST_TIME = 3e8, 4e9
# The programs that write these put no header in them.
_HEADERLESS_SUFFIXES = (".edgelist", ".ncol", ".el")


def edge_sheet(text: str, file: Entry, request: Request) -> Sheet:
    """The text without its comments, whose lines stay, empty."""
    end = _end_of_comments(text)
    sheet_of = partial(Sheet.of_file, file=file, delimiter=request.delimiter)

    def without_comments(kept: set[str]) -> Sheet:
        pattern = _SPACED_COMMENT if is_spreadsheet(file) else _COMMENT
        return sheet_of(
            pattern.sub(lambda line: line[0] if line[0] in kept else _header_in(line[0]), text[:end]) + text[end:]
        )

    sheet = without_comments(set())
    marked = [] if is_spreadsheet(file) else _HASHTAG_LINE.findall(text, 0, end)
    if not marked or (
        sheet.top and all(isinstance(id_of(cells[0]), int) for _, cells in sheet.top[-10:][1:] or sheet.top)
    ):
        return sheet
    # Among ids that are words, #cats may be a hashtag, or the start of a comment.
    delimiter, width = (sheet.delimiter, len(sheet.top[-1][1])) if sheet.top else (sheet_of(text).delimiter, 2)
    rows = {line: line.split(None if delimiter == " " else delimiter) for line in marked}
    rows = {line: cells for line, cells in rows.items() if len(cells) == width > 1}
    seconds = [cells[1] for cells in (*rows.values(), *(cells for _, cells in sheet.top)) if len(cells) > 1]
    unclear = [line for line, cells in rows.items() if not find_ends(cells)]
    if unclear and request.header is None and not any(cell.startswith("#") for cell in seconds):
        line = text.count("\n", 0, text.index(unclear[0])) + 1
        raise ValueError(
            f"In {file}, line {line}: {unclear[0][:60]!r} may be a comment or a row. For a comment, put a space after "
            "the #. For a row, say whether the file has a header with header=True or False (--header, --no-header)."
        )
    return without_comments(set(rows))


def read_edge_list(
    file: Entry, text: str, sheet: Sheet, request: Request, nodes: Table | None, stated: bool
) -> ParsedGraphs:
    """`sheet` is from `edge_sheet`. Unless the format is `stated`, rows that look like something else are refused."""
    if sheet.top and sheet.top[0][1][-1].endswith("}"):
        if nodes is not None:
            raise ValueError(f"{file} has dictionaries, so {nodes.source} cannot go with it. Save it as a table.")
        graphs = _networkx_edges(sheet, text)
    else:
        if request.delimiter is None and not is_spreadsheet(file):
            _require_clear_delimiter(sheet)
        table = _edge_table(sheet, file, request.header, stated)
        if konect := _KONECT.match(text):
            table = _as_konect(table, bipartite=konect[1] == "bip")
        graphs = replace(graphs_of_tables(table, nodes, request), incidental=["time"] if konect else [])
    return (
        replace(graphs, direction=Direction.ARCS) if _SAYS_DIRECTED.search(text, 0, _end_of_comments(text)) else graphs
    )


def _edge_table(sheet: Sheet, file: Entry, header: bool | None, stated: bool) -> Table:
    """The table with a heading for each column, whether the file has them or not."""
    if not sheet.top:
        raise ValueError(f"{file} holds no edges.")
    if header is not False and (table := _with_named_ends(sheet, header)) is not None:
        return table
    # A title is a word or phrase alone, above numbers.
    start = 0
    while not any(sheet.top[start][1][1:]) and _heads_numbers(sheet.top[start][1][:1], sheet, start):
        start += 1
    table = sheet.table(sheet.count_titles() if header else start)
    while len(table.header) > 2 and not table.header[-1] and not table.filled(-1).any():
        table = table.with_columns(range(len(table.header) - 1))
    indexed = table.without_index()
    if indexed is not table and (header or (header is None and are_row_numbers(table.column(0)))):
        table, header = indexed, True
    first = table.header[: table.headings]
    if len(first) < 2:
        raise _unclear(table, "Name what separates its cells with delimiter (--delimiter)")
    if header is None:
        header = _heads_numbers(first, sheet, start)
        _require_clear_header(table, file, header)
        _refuse_counts(table)
    if header and not stated and {simplified(cell) for cell in first[:2]} & set(USUAL_COLUMNS):
        raise ValueError(f"{file} is a table of classes, not of edges. Move it out of the folder of the graphs.")
    if header and "weight" in map(simplified, first[:2]):
        raise _unclear(table, "Put the ends in the first two columns")
    rows = table.headed() if header else table.headless()
    if not stated:
        _refuse_other_tables(table, rows, header)
    if header:
        return rows
    if first[0].count("(") != first[0].count(")") or (len(first) == 4 and _is_text(first[2:3]) and _is_text(first[3:])):
        raise ValueError(f"In {table.describe(-1)}: cannot tell where the ids end. {_NO_SPACES}.")
    third = "label" if _is_text(first[2:3]) and _is_text(list(set(rows.column(2)))) else "weight"
    third = "time" if len(rows.header) > 2 and _are_times(rows.columns[2]) else third
    headings = ["source", "target", third, *(f"column{number}" for number in range(4, len(rows.header) + 1))]
    return replace(rows, header=headings[: len(rows.header)])


def _end_of_comments(text: str) -> int:
    """Comments are usually few and at the top, so the rest of a large file need not be searched for them."""
    last = max(text.rfind("#"), text.rfind("%"))
    return 0 if last < 0 else text.find("\n", last) + 1 or len(text)


def _header_in(comment: str) -> str:
    """NumPy's savetxt writes the header as a comment."""
    content = comment.lstrip("#% \t")
    return content if "," in content and find_ends(content.split(",")[:2]) else ""


def _networkx_edges(sheet: Sheet, text: str) -> ParsedGraphs:
    """Lines such as 0 1 {'weight': 2}. NetworkX's own parser would skip a broken line in silence."""
    tails, heads, records = [], [], []
    known: dict[str, object] = {}
    for number, (line, uncommented) in enumerate(zip(text.split("\n"), sheet.text.split("\n"), strict=True), 1):
        if not uncommented.strip():
            continue
        parts = _WITH_DICTIONARY.fullmatch(line) or _DELIMITED_WITH_DICTIONARY.fullmatch(line)
        try:
            if parts and parts[3] not in known:
                known[parts[3]] = ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", parts[3]))
        except (ValueError, SyntaxError):
            parts = None
        if parts is None or not isinstance(record := known[parts[3]], dict):
            raise ValueError(
                f"In {sheet.source}, line {number}: cannot read {line[:60]!r}. "
                f"Write it as 0 1 {{'weight': 2}}. {_NO_SPACES}."
            )
        tails.append(id_of(parts[1]))
        heads.append(id_of(parts[2]))
        records.append(record)
    return ParsedGraphs.of_edges(tails, heads, Direction.UNSTATED, edge_data=columns_of(records), origin=sheet.source)


def _as_konect(table: Table, bipartite: bool) -> Table:
    """KONECT's fourth column is a time, and it numbers the two sides of a bipartite graph separately."""
    columns = list(table.columns)
    for index, side in enumerate(["left", "right"] if bipartite else []):
        columns[index] = object_array([f"{side} {node}" for node in table.column(index)])
    return replace(table, header=["time" if name == "column4" else name for name in table.header], columns=columns)


def _with_named_ends(sheet: Sheet, header: bool | None) -> Table | None:
    """Words such as u and v may also be nodes. Then edges stand above them, or they come again below."""
    start = sheet.find_header(find_ends)
    if start is None or 0 < start == len(sheet.top) - 1:
        return None
    table = sheet.table(start)
    ends = [str(end) for end in find_ends(table.header) or []]
    if not simplified(ends[0]).startswith("source"):
        filled = sum(map(bool, table.header))
        if any(sum(map(bool, cells)) == filled for _, cells in sheet.top[:start]):
            return None
        if not header and simplified(ends[0]) != "from" and _has_end(table.without_rows_like(table.header), ends):
            return None
    return table.headed()


def _has_end(table: Table, words: Sequence[str]) -> bool:
    return any(column.dtype == object and not set(words).isdisjoint(column) for column in table.columns[:2])


def _heads_numbers(first: Sequence[str], sheet: Sheet, start: int) -> bool:
    """Whether a row is all text, above a column whose first cells are all numbers."""
    below = [cells for _, cells in sheet.top[start + 1 :] if cells != sheet.top[start][1]]
    return (
        bool(below)
        and all(map(_is_word, first))
        and any(
            all(index < len(cells) and cells[index] and not _is_text(cells[index : index + 1]) for cells in below)
            for index in range(len(first))
        )
    )


def _require_clear_delimiter(sheet: Sheet) -> None:
    """If one end holds a space in every row and the other in none, the cells may be cut wrongly, as in 1 2 0,5."""
    spaced = {tuple(" " in cell for cell in cells[:2]) for _, cells in sheet.top}
    # A tab, or a mark with a space after it, is no part of an id or a number.
    if (
        spaced in ({(True, False)}, {(False, True)})
        and sheet.delimiter != "\t"
        and f"{sheet.delimiter} " not in sheet.text
    ):
        raise ValueError(
            f"In {sheet.source}, line {sheet.top[0][0]}: the cells may be separated by {sheet.delimiter!r} or by "
            "spaces. Say which with delimiter (--delimiter), such as space."
        )


def _require_clear_header(table: Table, file: Entry, heads_numbers: bool) -> None:
    """Words that no other edge has as an end may as well be headings."""
    if heads_numbers and (len(table.header) == 2 or not is_spreadsheet(file)):
        return
    if not is_spreadsheet(file) and (suffix_of(file) in _HEADERLESS_SUFFIXES or not len(table)):
        return
    first = table.header[: table.headings]
    above_numbers = (
        len(table) > 1 and any(map(_is_word, first[:2])) and set(map(_kind, table.columns[:2])) == {"numbers"}
    )
    if (above_numbers or all(not cell or _is_word(cell) for cell in first)) and not _has_end(
        table.without_rows_like(first), first[:2]
    ):
        raise _unclear(table, "Say whether it is a header with header=True or False (--header, --no-header)")


def _refuse_counts(table: Table) -> None:
    """Some files start with their numbers of nodes and edges. A path that counts down starts alike, but goes on."""
    if len(table) > 2 and table.header[0].isdecimal() and table.header[1] == str(len(table)) != table.column(0)[0]:
        ends = table.columns[:2]
        if all(column.dtype != object and column.max() <= int(table.header[0]) for column in ends):
            raise _unclear(
                table, "If it counts the nodes and edges, give header=True (--header), and otherwise header=False"
            )


def _are_times(column: Array) -> bool:
    """Whether all are seconds since 1970, as in SNAP's temporal networks. They would make meaningless weights."""
    return column.dtype != object and bool(((column > _EARLIEST_TIME) & (column < _LATEST_TIME)).all())


def _refuse_other_tables(table: Table, rows: Table, has_header: bool) -> None:
    """Stops at rows that are likelier to be something else. `table` has the first row as its header."""
    way_out = "Name the format with format (--format): {}, or edgelist if the first two columns are the ends"
    width = len(rows.header)
    if not has_header and width > 2 and not rows.filled(-1).all() and rows.filled(0).all() and rows.filled(1).any():
        raise _unclear(table, "The rows differ in length. " + way_out.format("adjlist for a node and its neighbours"))
    if width > 4:
        raise _unclear(table, way_out.format("matrix or adjlist"))
    kinds = {_kind(column) for column in rows.columns[:2]}
    unconnected = kinds == {"words"} and len(rows) > 2 and len({*rows.columns[0], *rows.columns[1]}) == 2 * len(rows)
    if kinds == {"words", "numbers"} or unconnected:
        raise _unclear(table, way_out.format("sif for rows such as 1 binds 2" if width == 3 else "smiles"))
    if width == 3 and _kind(rows.columns[1]) == _kind(rows.columns[2]) == "words":
        tails, middle, last = (set(rows.column(index)) for index in range(3))
        if tails.isdisjoint(middle) and (not tails.isdisjoint(last) or len(middle) < len(last)):
            raise _unclear(table, way_out.format("sif if the relation stands between the ends"))


def _unclear(table: Table, advice: str) -> ValueError:
    return ValueError(
        f"In {table.describe(-1)}: cannot tell what {' '.join(table.header).strip()[:60]!r} is. {advice}. "
        "An edge list may also start with the headings source and target. For documents, use gk nodes. "
        "For molecules: give their column the heading smiles, or name it with smiles_column (--smiles-column)."
    )


def _kind(column: Array) -> str:
    if column.dtype != object:
        return "numbers"
    words = np.array([cell[:1].isalpha() or isinstance(value_of(cell), str) for cell in set(column)], bool)
    return "words" if words.all() else "mixed" if words.any() else "numbers"


def _is_word(cell: str) -> bool:
    return bool(cell) and isinstance(value_of(cell), str) and not (cell.isascii() and cell.isdigit())


def _is_text(cells: Sequence[str]) -> bool:
    return any(isinstance(value, str) for value in values_of([cell.replace(",", ".") for cell in cells], str))
