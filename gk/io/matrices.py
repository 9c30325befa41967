"""Adjacency matrices: as text, in NumPy's files and in Matrix Market's."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gk.graphs.columns import Columns, column_of
from gk.graphs.convert import from_matrices
from gk.graphs.convert.from_frames import find_ends
from gk.graphs.parsed import ParsedGraphs
from gk.io.archives import Entry, read_bytes, read_text, require_nodes, require_room
from gk.io.cells import NOT_KNOWN, id_of, is_number, value_of
from gk.io.request import Request
from gk.io.tables import INDEX_HEADINGS, Sheet, Table, are_row_numbers
from gk_core.common.arrays import Array

# An edge list without a header has at most two ends, a weight and a time.
_WIDEST_EDGE_LIST = 4
_BYTES_PER_ENTRY = 32
# The Network Repository puts a comment sign before the sizes.
_COMMENTED_SIZES = re.compile(r"%+ *(\d+\s+\d+\s+(\d+))")


def graph_of_matrix(matrix: Any, origin: str, ids: Sequence[Any] | None = None) -> ParsedGraphs:
    require_nodes(max(matrix.shape, default=0), origin)
    return from_matrices.parse(matrix, origin, ids)


def read_matrix_market(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    from scipy.io import mminfo, mmread

    # SciPy's parser wants no indentation, and an end to the last line.
    lines = list(map(str.strip, read_text(file).strip().split("\n")))
    lines[0] = re.sub(r"^%MatrixMarket", "%%MatrixMarket", lines[0])
    start = next((number for number, line in enumerate(lines) if line and line[0] != "%"), len(lines))
    if (sizes := _COMMENTED_SIZES.fullmatch(lines[start - 1])) and int(sizes[2]) == sum(map(bool, lines[start:])):
        lines[start - 1] = sizes[1]
    content = "\n".join([*lines, ""]).encode()
    rows, columns, entries, layout, field, symmetry = mminfo(io.BytesIO(content))
    require_nodes(max(rows, columns), file)
    require_room(entries * _BYTES_PER_ENTRY, file)
    # SciPy stops reading a value at the first character that does not belong, so 1,5 would be 1.
    allowed = "0-9-" if field == "integer" else "0-9.eE+-"
    if fault := re.search(f"[^\\s{allowed}]", body := "\n".join(lines[start:])):
        line = start + body.count("\n", 0, fault.start())
        raise ValueError(f"In {file}, line {line + 1}: {lines[line][:60]!r} is not plain {field} numbers. Correct it.")
    # SciPy would also drop the values of a pattern, and add up the two triangles of a symmetric matrix.
    if field == "pattern" and len(lines[-1].split()) > 2 and entries:
        raise ValueError(f"In {file}, line {len(lines)}: there is a value. Change pattern to real in the first line.")
    matrix: Any = mmread(io.BytesIO(content))
    if layout == "coordinate" and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise ValueError(
            f"In {file}: an entry comes twice, or in both triangles. "
            f"List each once, or change {symmetry} to general in the first line."
        )
    yield replace(graph_of_matrix(matrix, str(file)), node_ids=np.arange(1, rows + 1))


def read_numpy(file: Entry, request: Request) -> Iterator[ParsedGraphs]:
    """An .npy file, an .npz file of several arrays, or one that SciPy's `save_npz` wrote."""
    stream = io.BytesIO(read_bytes(file, expansion=3))
    if not stream.getvalue().startswith(b"PK"):
        yield graphs_of_arrays({"": np.lib.format.read_array(stream, allow_pickle=False)}, file)
        return
    require_room(3 * sum(member.file_size for member in zipfile.ZipFile(stream).infolist()), file)
    stream.seek(0)
    arrays = np.load(stream, allow_pickle=False)
    if {"format", "shape", "data"} <= set(arrays):
        from scipy.sparse import load_npz

        require_nodes(int(arrays["shape"].max()), file)
        stream.seek(0)
        arrays = {"": load_npz(stream)}
    yield graphs_of_arrays(dict(arrays), file)


def graphs_of_arrays(arrays: Mapping[str, Any], file: Entry) -> ParsedGraphs:
    """Square matrices and stacks of them are graphs, and a vector with a value for each graph is an attribute."""
    stacks = {key: stack for key, array in arrays.items() if (stack := _as_stack(array)) is not None}
    if not stacks:
        shapes = ", ".join(f"{key} {array.shape}".strip() for key, array in arrays.items())
        raise ValueError(f"{file} holds no square matrix and no stack of them, but {shapes}. Save adjacency matrices.")
    parts = []
    for key, stack in stacks.items():
        for index, matrix in enumerate(stack):
            name = ":".join([key] * (len(stacks) > 1) + [str(index)] * (len(stack) > 1))
            origin = f"{file}, matrix {name}" if name else str(file)
            parts.append(replace(graph_of_matrix(matrix, origin), names=[name if len(stacks) > 1 else None]))
    return with_vectors(ParsedGraphs.join(parts), {key: arrays[key] for key in arrays if key not in stacks}, file)


def with_vectors(graphs: ParsedGraphs, arrays: Mapping[str, Any], file: Entry) -> ParsedGraphs:
    """Arrays with one value for each graph become its attributes, and `labels` its class."""
    data: Columns = {
        key: column_of(array.ravel().tolist())
        for key, array in arrays.items()
        if isinstance(array, np.ndarray) and array.dtype.kind in "biufU" and array.size == len(graphs)
    }
    if rest := [key for key in arrays if key not in data]:
        warnings.warn(f"In {file}: these arrays were not read: {', '.join(rest)}", stacklevel=2)
    renamed = {"class" if key in ("label", "labels") and "class" not in data else key: data[key] for key in data}
    return replace(graphs, graph_data=renamed)


def _as_stack(array: Any) -> Sequence[Any] | None:
    """NumPy's users stack along the first axis, and MATLAB's along the last."""
    shape = array.shape
    if array.dtype.kind not in "biuf" or len(shape) not in (2, 3) or shape == (1, 1):
        return None
    if shape[-1] == shape[-2]:
        if len(shape) == 3 and shape[0] == shape[1] and _is_symmetric(array.T) and not _is_symmetric(array):
            return list(np.moveaxis(array, 2, 0))
        return [array] if len(shape) == 2 else list(array)
    return list(np.moveaxis(array, 2, 0)) if len(shape) == 3 and shape[0] == shape[1] else None


def _is_symmetric(matrices: Array) -> bool:
    return bool(np.allclose(matrices, matrices.swapaxes(-1, -2)))


def read_text_matrix(sheet: Sheet, header: bool | None) -> ParsedGraphs:
    """A matrix with or without names for its rows and columns, or several without, one under another."""
    ids, rows = _names_and_cells(_trimmed(sheet.table()), header)
    if _has_no_diagonal(rows):
        places = np.arange(len(rows))
        rows = replace(
            rows, columns=[np.where(places == index, "0", cells) for index, cells in enumerate(rows.columns)]
        )
    matrix, size = _numbers(rows), len(rows.columns)
    if len(matrix) == size or ids is not None or len(matrix) % size:
        return graph_of_matrix(matrix, sheet.source, ids)
    stack = enumerate(matrix.reshape(-1, size, size))
    return ParsedGraphs.join([graph_of_matrix(part, f"{sheet.source}, matrix {index}") for index, part in stack])


def _has_no_diagonal(rows: Table) -> bool:
    if len(rows) != len(rows.columns) or any(column.dtype != object for column in rows.columns):
        return False
    cells = [column[index] for index, column in enumerate(rows.columns)]
    values = [np.nan if cell.casefold() in (*NOT_KNOWN, "inf") else value_of(cell) for cell in cells]
    return not any(isinstance(value, str) for value in values) and from_matrices.has_no_diagonal(
        np.array(values, float)
    )


def holds_matrix(sheet: Sheet, header: bool | None) -> bool:
    """Whether a table is plainly an adjacency matrix. It raises if a small one might as well be an edge list."""
    width = max((len(cells) for _, cells in sheet.top), default=0)
    if width < 2 or sheet.find_header(find_ends) is not None or sheet.text.count("\n") > 3 * width + 1000:
        return False
    table = _trimmed(sheet.table())
    if abs(len(table) + 0.5 - len(table.header)) > 2 or len(table.header) < 2:
        return False
    ids, rows = _names_and_cells(table, header)
    size = len(rows.columns)
    outer = rows.column(0) + rows.column(-1) if size else []
    if len(rows) != size or 2 * sum(map(is_number, outer)) <= len(outer):
        return False
    if size > _WIDEST_EDGE_LIST or (size < len(table.header) and ids == _ids(table.column(0))):
        return True
    if not all(is_number(cell) for index in range(size) for cell in rows.column(index)):
        return False
    matrix = _numbers(rows)
    hollow, symmetric = not matrix.diagonal().any(), _is_symmetric(matrix)
    if symmetric and ((matrix[:, :2] % 1).any() or (size > 2 and hollow)):
        return True
    if size > 2 and (hollow or symmetric or np.isin(matrix, (0, 1)).all() or (matrix[:, :2] % 1).any()):
        raise ValueError(
            f"In {table.describe(-1)}: cannot tell whether this is an adjacency matrix or a list of {size} edges. "
            "Say which with format='matrix' or format='edgelist' (--format)."
        )
    return False


def _trimmed(table: Table) -> Table:
    """Spreadsheets save empty columns around a table."""
    filled = [index for index, heading in enumerate(table.header) if heading or table.filled(index).any()]
    return table.with_columns(range(filled[0], filled[-1] + 1))


def _names_and_cells(table: Table, header: bool | None) -> tuple[list[int | str] | None, Table]:
    """The nodes' ids, if a header or the first column gives them, and the other cells."""
    width, first = len(table.header), table.column(0)
    # The first cell of such a diagonal looks like the corner between the names.
    if not header and any(isinstance(value_of(cell), float) for cell in first) and _has_no_diagonal(table.headless()):
        return None, table.headless()
    # R writes no heading above the names of the rows.
    above = table.header[: width - 1] if table.headings == width - 1 else table.header[1:]
    is_corner = table.headings == width - 1 or header or not is_number(table.header[0])
    if header is not False and is_corner and sorted(above) == sorted(first) and len(set(first)) == len(first):
        place = {name: index for index, name in enumerate(above, 1)}
        return _ids(first), table.with_columns([place[name] for name in first])
    # R and pandas number the rows of a matrix that has names only for its columns.
    has_corner = table.headings == width - 1 or table.header[0] in INDEX_HEADINGS
    if header is not False and has_corner and len(first) == len(above) and are_row_numbers(first):
        return _ids(above), table.with_columns(range(1, width))
    if header is None:
        numbered = are_row_numbers(table.header) and len(table) == width
        header = numbered or not any(map(is_number, table.header))
    if header:
        return _ids(table.header), table
    rows = table.headless()
    if not any(map(is_number, rows.column(0))):
        return _ids(rows.column(0)), rows.with_columns(range(1, width))
    return None, rows


def _ids(names: Sequence[str]) -> list[int | str]:
    return list(map(id_of, names))


def _numbers(rows: Table) -> Array:
    return rows.numbers("Give each cell of the matrix a number, with 0 for no edge")
