"""Gram matrices in memory, on disk and on a cluster."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gk._utils.atomic import check_target
from gk._utils.docstrings import with_parameters
from gk._utils.resources import allocate
from gk._utils.validation import check_int
from gk._utils.workers import Workers
from gk.engine.checkpoint import partial_matrix
from gk.engine.scheduler import Comparison, Prepared, Tile
from gk.graphs import GraphSet
from gk.io import output
from gk.kernels import Kernel
from gk.kernels.reference import Reference, convert_sides
from gk.pairwise.fingerprint import fingerprint
from gk_core.common.arrays import Reals

_TEXT_WRITERS = {".csv": output.write_csv, ".libsvm": output.write_libsvm, ".svm": output.write_libsvm}
_TEXT_BYTES = 24  # for each value, about

_with_gram_parameters = with_parameters("""
    kernel : Kernel
        Any kernel between graphs. It needs no fit.
    X : graphs
        Those of the rows: a `GraphSet`, or anything that `gk.as_graphs` takes.
    Y : graphs, optional
        Those of the columns. By default X.
    dtype : "float64" or "float32"
        The type of the result. Values that do not fit in it raise an error.
""")


@_with_gram_parameters
def gram(
    kernel: Kernel,
    X: Any,
    Y: Any = None,
    out: str | os.PathLike[str] | None = None,
    dtype: DTypeLike = "float64",
    *,
    client: Any = None,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Reals:
    """The matrix `kernel(X, Y)`.

    Parameters
    ----------
    out : path, optional
        A `.npy`, `.csv` or `.libsvm` file. The matrix is streamed to disk and comes back as a read-only memory map.
        The file appears only when it is whole, and the same call resumes an interrupted run.
    client : dask.distributed.Client, optional
        Computes on its cluster.
    overwrite : bool
        Allows replacing `out`, or an unfinished run of another job.
    progress : bool, optional
        By default a bar shows on long runs in a terminal.

    Returns
    -------
    array of shape (len(X), len(Y))

    Examples
    --------
    >>> gk.gram(gk.ShortestPath(), gk.synthetic_molecules(20), out="K.npy", dtype="float32").shape
    (20, 20)
    """
    dtype, (rows, columns) = _checked(dtype), convert_sides(kernel, X, Y)
    workers = Workers(kernel.n_jobs, progress, partners=len(rows))
    if out is not None:
        return _to_disk(kernel, rows, columns, Path(out).expanduser(), dtype, client, overwrite, workers)
    matrix = allocate((len(rows), len(columns)), dtype)
    comparison, _ = _compare(kernel, rows, columns, dtype, workers)
    if client is None:
        comparison.fill(matrix, workers)
        return matrix

    def place(block: Tile, values: Reals) -> None:
        matrix[block.rows, block.columns] = values
        if block.lower:
            matrix[block.columns, block.rows] = values.T

    _each_block(comparison, comparison.blocks(), dtype, client, workers, place, lambda: None)
    return matrix


@_with_gram_parameters
def lazy_gram(kernel: Kernel, X: Any, Y: Any = None, dtype: DTypeLike = "float64", chunks: int | None = None) -> Any:
    """The matrix `kernel(X, Y)` as a `dask.array` of square chunks. Only the graphs are prepared now.

    Parameters
    ----------
    chunks : int, optional
        The side of a chunk. By default it suits the cost of the kernel.

    Returns
    -------
    dask.array.Array of shape (len(X), len(Y))

    Examples
    --------
    >>> gk.lazy_gram(gk.ShortestPath(), gk.synthetic_molecules(20), chunks=8).mean(axis=1).compute().shape
    (20,)
    """
    from gk.engine.cluster import lazy_array

    comparison, _ = _compare(kernel, *convert_sides(kernel, X, Y), _checked(dtype), Workers(kernel.n_jobs))
    return lazy_array(comparison, _checked(dtype), None if chunks is None else check_int("chunks", chunks, 1))


def _checked(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float64 or float32, not {dtype}.")
    return np.dtype(dtype)


def _compare(
    kernel: Kernel, rows: GraphSet, columns: GraphSet, dtype: np.dtype[Any], workers: Workers
) -> tuple[Comparison, list[tuple[GraphSet, Prepared]]]:
    """The tiles, and the two sides that they are made from. Values that would underflow in `dtype` are refused."""
    reference = Reference(kernel.taught(rows, columns), columns)
    prepared = reference.prepare_rows(rows, workers), reference.prepared(workers)
    # A value is judged against the norms of its two graphs, so one that is merely small beside them may round to 0.
    diagonals = (side.diagonal(kernel.normalize) for side in prepared)
    least = math.prod(math.sqrt(own.min(initial=np.inf, where=own > 0)) for own in diagonals)
    if dtype == np.float32 and least < float(np.finfo(np.float32).tiny):
        raise ValueError(
            f"Some graphs have values of about {least:.0e}, too small for float32. Use float64 or normalize=True."
        )
    return Comparison.of(*prepared, kernel.normalize), list(zip((rows, columns), prepared, strict=True))


def _each_block(
    comparison: Comparison,
    blocks: Sequence[Tile],
    dtype: np.dtype[Any],
    client: Any,
    workers: Workers,
    write: Callable[[Tile, Reals], None],
    advance: Callable[[], None],
) -> None:
    """`write` may be called from any thread and in any order; `advance` follows it in the order of the blocks."""

    def compute(block: Tile) -> None:
        write(block, comparison.square_block(block, dtype))

    def receive(block: Tile, values: Reals) -> None:
        write(block, values)
        advance()

    if client is None:
        workers.each("Gram matrix", compute, blocks, lambda _: advance())
    else:
        from gk.engine.cluster import each_block

        each_block(client, comparison, blocks, dtype, receive, workers)


def _to_disk(
    kernel: Kernel,
    rows: GraphSet,
    columns: GraphSet,
    path: Path,
    dtype: np.dtype[Any],
    client: Any,
    overwrite: bool,
    workers: Workers,
) -> Reals:
    write_text = _TEXT_WRITERS.get(path.suffix.lower())
    if write_text is None and path.suffix.lower() != ".npy":
        raise ValueError(f"Cannot tell the format of {path}. End its name in .npy, .csv or .libsvm.")
    check_target(path, overwrite)
    with partial_matrix(path, (len(rows), len(columns)), dtype) as partial:
        partial.require_space(_TEXT_BYTES * len(rows) * len(columns) if write_text else 0)
        comparison, sides = _compare(kernel, rows, columns, dtype, workers)
        partial.begin(fingerprint(kernel, sides, comparison, dtype), discard_other=overwrite)
        blocks = comparison.blocks()[partial.done :]
        _each_block(comparison, blocks, dtype, client, workers, partial.write, partial.advance)
        partial.finish()
        if write_text:
            matrix = partial.nameless_map()
            with output.text_file(path, overwrite) as file:
                write_text(file, matrix, rows, columns)
        else:
            check_target(path, overwrite)
            partial.path.replace(path)
            matrix = np.load(path, mmap_mode="r" if len(rows) * len(columns) else None)
    return matrix
