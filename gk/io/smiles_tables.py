"""Tables with a column of SMILES. Their other columns become attributes of the molecules."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from gk.graphs.attributes import AUTO, as_list, simplified
from gk.graphs.columns import Columns
from gk.graphs.labels import Labels
from gk.graphs.molecules import is_smiles, parse_molecules
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, is_spreadsheet
from gk.io.cells import NOT_KNOWN
from gk.io.chemistry import NAME_HEADING, SMILES_HEADING, name_heading, parse_smiles_lines
from gk.io.request import Request
from gk.io.tables import INDEX_HEADINGS, Sheet, Table
from gk.io.targets import USUAL_COLUMNS

# This is only a quick test, which spares edge lists the import of RDKit.
_SMILES_CHARACTERS = re.compile(r"(?=[^-.\d])(\[[^]]+\]|Br|Cl|[BCNOPSFIbcnops*=#$:/\\().%\d-])+")
# In a table this short, each class may well come once.
_MOST_CLASSES_SEEN_ONCE = 3


def holds_smiles(sheet: Sheet, request: Request) -> bool:
    has_heading = request.header is not False and _find_header(sheet, request) is not None
    return bool(request.smiles_column) or has_heading or _unheaded_column(sheet, request) is not None


def read_smiles(file: Entry, sheet: Sheet, request: Request, stated: bool) -> ParsedGraphs:
    """`stated` says that the format or the file's name, and not its content, shows that it holds molecules."""
    if _is_list(file, sheet, request, stated):
        return parse_smiles_lines(file, request)
    table = _table(sheet, request)
    headings = _smiles_headings(table.header, request)
    column = table.find(["smiles", *headings] if len(headings) > 1 else headings)
    if column is None or (len(headings) > 1 and simplified(table.header[column]) != "smiles"):
        raise ValueError(
            f"In {file}: cannot tell which column holds the SMILES. "
            f"Choose smiles_column (--smiles-column) from {headings or table.header}."
        )
    # This refuses a target whose heading comes twice.
    for spellings in [USUAL_COLUMNS] if request.target is AUTO else [[str(name)] for name in as_list(request.target)]:
        table.find(spellings)
    fields: dict[str, list[str]] = {}
    for index, heading in enumerate(table.header):
        if heading not in (*INDEX_HEADINGS, table.header[column]):
            cells = table.column(index)
            fields[heading if fields.get(heading, cells) == cells else f"{heading}.{index + 1}"] = cells
    by_smiles = request.name_column is not None and simplified(request.name_column) == simplified(table.header[column])
    name = None if by_smiles else _name_column(fields, request, table.source)
    names = None if name is None else fields[name] if name in as_list(request.target) else fields.pop(name)
    data: Columns = {heading: Labels.of(cells) for heading, cells in fields.items()}
    return parse_molecules(table.column(column), table.describe, request.molecules, names, data, n_jobs=request.n_jobs)


def _name_column(fields: Mapping[str, Sequence[str]], request: Request, source: str) -> str | None:
    """A column such as assay_id names the molecules only if it never repeats. Such text is no class either."""
    distinct = [heading for heading, cells in fields.items() if len(set(cells)) == len(cells)]
    usual = [
        name for name in fields if request.name_column or name in distinct or NAME_HEADING.fullmatch(simplified(name))
    ]
    if (name := name_heading(usual, request, source)) or len(fields) != 1 or not distinct:
        return name
    ((heading, cells),) = fields.items()
    is_long = len(cells) > _MOST_CLASSES_SEEN_ONCE
    return heading if is_long and _are_names(cells) and simplified(heading) not in USUAL_COLUMNS else None


def _are_names(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(
        cell[:1].isalpha() and cell.casefold() not in NOT_KNOWN for cell in cells
    )


def _is_list(file: Entry, sheet: Sheet, request: Request, stated: bool) -> bool:
    """Whether each line is a SMILES and then a name that may hold spaces, as in a .smi file without a header."""
    if is_spreadsheet(file) or request.header or request.smiles_column or request.delimiter:
        return False
    if request.header is None and _find_header(sheet, request) is not None:
        return False
    column = _unheaded_column(sheet, request)
    is_ragged = len({len(cells) for _, cells in sheet.top}) > 1
    return column is None or (column == 0 and sheet.delimiter not in ",;" and (stated or is_ragged))


def _table(sheet: Sheet, request: Request) -> Table:
    """Without a header, the columns are called column1 and so on, except for molecules and their names."""
    if request.header is not False and (start := _find_header(sheet, request)) is not None:
        return sheet.table(start).headed()
    column = _unheaded_column(sheet, request)
    if request.header or (request.header is None and column is None):
        return sheet.table().headed()
    table = sheet.table(_count_titles(sheet)).headless()
    header = [f"column{index + 1}" if table.filled(index).any() else "" for index in range(len(table.header))]
    if not request.smiles_column:
        header[column or 0] = "smiles"
    others = [index for index, heading in enumerate(header) if heading.startswith("column") and index != column]
    if len(others) > 1 and not request.smiles_column and not request.name_column:
        for index in [index for index in others if _are_names(table.column(index))][:1]:
            header[index] = "name"
    return replace(table, header=header)


def _count_titles(sheet: Sheet) -> int:
    """In a table without a header, a molecule whose other cells are blank is no title."""
    titles = [cells[0] for _, cells in sheet.top[: sheet.count_titles()]]
    return next((row for row, cell in enumerate(titles) if _SMILES_CHARACTERS.fullmatch(cell)), len(titles))


def _find_header(sheet: Sheet, request: Request) -> int | None:
    return sheet.find_header(lambda cells: _smiles_headings(cells, request))


def _smiles_headings(cells: Sequence[str], request: Request) -> list[str]:
    if request.smiles_column is not None:
        return [cell for cell in cells if simplified(cell) == simplified(request.smiles_column)]
    return [cell for cell in cells if SMILES_HEADING.fullmatch(cell.lstrip("# "))]


def _unheaded_column(sheet: Sheet, request: Request) -> int | None:
    """The only column that holds molecules from its first row on. Lone letters such as B and C may be any ids."""
    rows = [cells for _, cells in sheet.top[_count_titles(sheet) :]]
    if request.header or not rows:
        return None

    def passes(index: int, test: Callable[[str], object]) -> bool:
        passed = [index < len(cells) and bool(test(cells[index])) for cells in rows]
        return passed[0] and 2 * sum(passed) > len(passed)

    found = [index for index in range(len(rows[0])) if passes(index, _SMILES_CHARACTERS.fullmatch)]
    if len(found) != 1:
        return None
    own = {cell for cells in rows for cell in cells[found[0] : found[0] + 1]} - {""}
    others = {cell for cells in rows for index, cell in enumerate(cells) if index != found[0]}
    return found[0] if max(map(len, own)) > 1 and own.isdisjoint(others) and passes(found[0], is_smiles) else None
