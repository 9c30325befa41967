"""The most similar graphs, without the whole matrix."""

import math
import threading
from itertools import pairwise
from typing import Any, overload

from gk._utils.resources import require_memory
from gk._utils.validation import check_float, check_int, check_normalize
from gk._utils.workers import Workers, single_threaded_blas
from gk.engine.features import Features
from gk.engine.scheduler import Comparison, Tile
from gk.graphs import GraphSet
from gk.graphs.one_molecule import labels_only
from gk.kernels import Kernel, WeisfeilerLehman, WLAssignment
from gk.kernels.reference import Reference, convert_sides
from gk_core.common import dispatch
from gk_core.common.arrays import Floats, Offsets
from gk_core.gram.hits import Hits

DEFAULT_HITS = 10
# A thread's share of a search in bit sets has this many pairs, which take some milliseconds. A smaller job is done
# sooner than threads are started.
_PAIRS_PER_TASK = 2**24
_LEAST_QUERIES_PER_TASK, _MOST_QUERIES_PER_TASK = 16, 2048
# Tiles of this many values stay in cache, and their memory is used again without asking the system.
_VALUES_PER_TILE = 2**19


@overload
def nearest(
    kernel: Kernel,
    queries: Any,
    database: Any = None,
    k: int | None = None,
    *,
    threshold: None = None,
    normalize: bool | str | None = None,
    progress: bool | None = None,
) -> tuple[Offsets, Floats]: ...
@overload
def nearest(
    kernel: Kernel,
    queries: Any,
    database: Any = None,
    k: int | None = None,
    *,
    threshold: float,
    normalize: bool | str | None = None,
    progress: bool | None = None,
) -> tuple[list[Offsets], list[Floats]]: ...
def nearest(
    kernel: Kernel,
    queries: Any,
    database: Any = None,
    k: int | None = None,
    *,
    threshold: float | None = None,
    normalize: bool | str | None = None,
    progress: bool | None = None,
) -> tuple[Any, Any]:
    """The graphs of a database that are most similar to each query: the best k, or all that reach a threshold.

    The search is exact for every kernel. Scores are those of the Gram matrix, and ties go to the lower index.

    Parameters
    ----------
    kernel : Kernel
        For molecules, `gk.WLAssignment(normalize="tanimoto")` is a good start, and the fastest.
    queries : graphs
        One graph, a `GraphSet`, or anything that `gk.as_graphs` takes.
    database : graphs, optional
        By default the graphs that the kernel was fitted to, which are not prepared again.
    k : int, optional
        The most hits for a query. By default 10, or no limit if there is a threshold.
    threshold : float, optional
        The least score of a hit.
    normalize : bool or "tanimoto", optional
        By default the kernel's own, or True if that is False.
    progress : bool, optional
        Whether a long run shows a progress bar. By default it does in a terminal.

    Returns
    -------
    indices, scores : arrays of shape (queries, k), or with a threshold, lists with an array for each query
        The hits' places in the database and their scores, best first. A database of fewer than k graphs is
        returned whole.

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(100)
    >>> kernel = gk.WLAssignment(normalize="tanimoto").fit(graphs)
    >>> indices, scores = gk.nearest(kernel, graphs[7], k=3)
    >>> print(indices.shape, indices[0, 0], scores[0, 0])
    (1, 3) 7 1.0
    >>> gk.nearest(kernel, graphs[[7, 9]], threshold=0.9)
    ([array([7]), array([9])], [array([1.]), array([1.])])
    """
    if not isinstance(kernel, Kernel):
        raise TypeError(f"nearest needs a gk kernel first, such as gk.WLAssignment(), not a {type(kernel).__name__}.")
    normalize = check_normalize((kernel.normalize or True) if normalize is None else normalize)
    limit = check_int("k", k, 1) if k is not None else DEFAULT_HITS if threshold is None else math.inf
    allowed = "[-1, 1]" if normalize else "(-inf, inf)"
    least = -math.inf if threshold is None else check_float("threshold", threshold, allowed)
    workers = Workers(kernel.n_jobs, progress)
    if database is None or (kernel.__sklearn_is_fitted__() and kernel.reference().holds(database)):
        reference = kernel.reference()
        graphs = _convert_queries(kernel, queries)
    else:
        graphs, known = convert_sides(kernel, queries, database)
        reference, workers.partners = Reference(kernel.taught(graphs, known), known), len(graphs)
    shape = len(graphs), int(min(limit, len(reference.graphs)))
    if threshold is None:
        require_memory(32.0 * shape[0] * shape[1], f"{shape[1]:,} hits for each of {shape[0]:,} queries", "Lower k.")

    hits = Hits(*shape, least, _require_room_for_hits)
    # A copy of the queries, since a set that is compared with itself gives only the lower triangle.
    rows, columns = reference.prepare_rows(graphs.changed(), workers), reference.prepared(workers)
    if type(rows) is Features and type(columns) is Features and rows.is_short_binary and columns.is_binary:
        _search_bit_sets(rows, columns, normalize, hits, workers)
    else:
        _search_tiles(Comparison.of(rows, columns, normalize), hits, workers)
    starts, indices, scores = hits.finish()
    if threshold is None:
        return indices.reshape(shape), scores.reshape(shape)
    spans = [slice(*span) for span in pairwise(starts.tolist())]
    return [indices[span] for span in spans], [scores[span] for span in spans]


def _convert_queries(kernel: Kernel, queries: Any) -> GraphSet:
    """For a fitted kernel. These two are known to read nothing but labels, and to be quicker than the conversion."""
    is_quick = isinstance(queries, str) and type(kernel) in (WLAssignment, WeisfeilerLehman)
    return (labels_only(queries, kernel.graphs_) if is_quick else None) or kernel.convert(queries)


def _require_room_for_hits(size: int) -> None:
    """They are held twice while they are sorted."""
    require_memory(size, "Keeping the hits found so far", "Raise the threshold, or limit the hits of a query with k.")


def _search_bit_sets(rows: Features, columns: Features, normalize: bool | str, hits: Hits, workers: Workers) -> None:
    index, count = columns.bit_index, len(rows.self_values)
    height = _PAIRS_PER_TASK // max(1, len(columns.self_values))
    height = min(max(height, _LEAST_QUERIES_PER_TASK), _MOST_QUERIES_PER_TASK)
    tasks = max(1, count // height)
    strips = list(pairwise(count * task // tasks for task in range(tasks + 1)))
    workers.each("Search", lambda strip: index.search(rows.matrix, strip[0], strip[1], normalize, hits), strips)


def _search_tiles(comparison: Comparison, hits: Hits, workers: Workers) -> None:
    height, width = comparison.tile_shape
    # Only cheap values are known to keep their bits in tiles of another shape.
    if comparison.cheap:
        width = min(width, _VALUES_PER_TILE // max(1, min(height, comparison.shape[0])))
    locks = {top: threading.Lock() for top in range(0, comparison.shape[0], height)}

    def search(tile: Tile) -> None:
        values = comparison.source(tile)
        with locks[tile.rows.start]:
            faults = dispatch.tiles.keep_best(values, hits, comparison.steps, (tile.rows.start, tile.columns.start))
        if faults:
            raise OverflowError("Some values of the kernel are too large for float64. Use normalize=True.")

    # Column by column, so that threads seldom want the same queries at once.
    tiles = sorted(comparison.tiles((height, width)), key=lambda tile: tile.columns.start)
    # For a single tile too, where waking the threads of BLAS can take longer than the product.
    with single_threaded_blas:
        workers.each("Search", search, tiles)
