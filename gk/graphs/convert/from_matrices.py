"""Adjacency matrices, dense or sparse."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gk._utils import segments
from gk.graphs.columns import object_array
from gk.graphs.direction import Direction
from gk.graphs.graphset import GraphSet
from gk.graphs.packing import pack
from gk.graphs.parsed import ParsedGraphs, repeated_id
from gk.graphs.reading import Reading
from gk_core.common.arrays import Array

# Rounding leaves some correlations just under 1, and their z finite.
_LEAST_Z_OF_ONE = 7


def accepts(item: Any) -> bool:
    return hasattr(item, "tocoo") or (isinstance(item, np.ndarray) and item.ndim == 2 and item.dtype != object)


def convert(matrices: Sequence[Any], positions: Sequence[int], reading: Reading) -> GraphSet:
    """Entry (u, v) is the weight of the arc from u to v, and 0 is no arc. A symmetric matrix is undirected."""
    entries = [_entries(matrix, f"graph {position}") for matrix, position in zip(matrices, positions, strict=True)]
    node_start = segments.starts_of([matrix.shape[0] for matrix in matrices])
    arc_start = segments.starts_of([len(rows) for rows, _, _ in entries])
    first_node = node_start[:-1].repeat(segments.sizes_of(arc_start))
    rows, columns, values = (np.concatenate(part) for part in zip(*entries, strict=True))
    parsed = ParsedGraphs(
        node_start,
        rows + first_node,
        columns + first_node,
        Direction.ARCS,
        edge_data={"weight": values.astype(np.float64)},
        origin=lambda index: f"graph {positions[index]}",
    )
    return pack(parsed, reading.choices, reading.directed, positions=positions)


def parse(matrix: Any, origin: str, ids: Sequence[Any] | None = None) -> ParsedGraphs:
    """One matrix, which may be a list of rows, and may come with `ids` for its nodes."""
    if isinstance(matrix, list):
        if len(set(map(np.shape, matrix))) > 1:
            raise ValueError(f"In {origin}: the matrix's rows differ in length. Give each a value for each node.")
        matrix = np.array(matrix)
    rows, columns, values = _entries(matrix, origin)
    if ids is not None and len(set(ids)) < len(ids):
        raise repeated_id(origin, Counter(ids).most_common(1)[0][0])
    return ParsedGraphs.single(
        matrix.shape[0],
        rows,
        columns,
        Direction.ARCS,
        node_ids=None if ids is None else object_array(ids),
        edge_data={"weight": values.astype(np.float64)},
        origin=origin,
    )


def _entries(matrix: Any, place: str) -> tuple[Array, Array, Array]:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"In {place}: the matrix has shape {matrix.shape}, but an adjacency matrix is square. "
            "Give it a row and a column for each node."
        )
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"In {place}: the matrix holds {matrix.dtype}. Use real numbers.")
    if isinstance(matrix, np.ndarray):
        matrix = np.asarray(np.ma.filled(matrix, 0) if hasattr(matrix, "mask") else matrix)
        if matrix.dtype.kind == "f" and has_no_diagonal(matrix.diagonal()):
            matrix = np.where(np.eye(len(matrix), dtype=bool), matrix.dtype.type(0), matrix)
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
        return rows, columns, _without_rounding(values, matrix[columns, rows]) if matrix.dtype.kind == "f" else values
    matrix = sound(matrix, place).tocsr()
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    values = matrix.data
    if values.dtype.kind == "f" and (values != values.round()).any():
        mirror = matrix.T.tocsr()
        if np.array_equal(mirror.indptr, matrix.indptr) and np.array_equal(mirror.indices, matrix.indices):
            values = _without_rounding(values, mirror.data)
    return segments.owners(matrix.indptr), matrix.indices, values


def has_no_diagonal(diagonal: Array) -> bool:
    """Whether it is blanked with NaN, or holds Fisher's z of a correlation of 1. It then stands for no self-loops."""
    return len(diagonal) > 1 and not np.isfinite(diagonal).all() and not (diagonal < _LEAST_Z_OF_ONE).any()


def _without_rounding(values: Array, opposite: Array) -> Array:
    """A computed matrix, such as that of `np.corrcoef`, is symmetric only up to its last bits. This makes it exact."""
    if (values == opposite).all():
        return values
    tolerance = max(1e-12, 4 * float(np.finfo(values.dtype).eps))
    with np.errstate(over="ignore"):
        return np.maximum(values, opposite) if np.allclose(values, opposite, rtol=tolerance, atol=0) else values


def sound(matrix: Any, place: str) -> Any:
    """SciPy does not check the indices that a sparse matrix is made from, and C would follow them anywhere."""
    if matrix.format in ("csr", "csc"):
        starts, indices, limit = matrix.indptr, matrix.indices, matrix.shape[matrix.format == "csr"]
        used = indices[: starts[-1]]
        if (
            starts[0]
            or starts[-1] > len(indices)
            or (starts[1:] < starts[:-1]).any()
            or ((used < 0) | (used >= limit)).any()
        ):
            raise ValueError(
                f"In {place}: the sparse matrix is corrupt, with indices outside its shape. Build it again."
            )
    return matrix
