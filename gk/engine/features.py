"""The Gram matrix of any kernel with a feature map.

Few features are frequent. Those go through BLAS as a dense block, and the rest through an inverted index.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from gk import segments
from gk.engine.resources import require_memory
from gk.engine.scheduler import Prepared, Tile
from gk_core import sparse
from gk_core.arrays import Codes, Floats, Offsets, Reals

Csr: TypeAlias = tuple[Offsets, Codes, Floats]

DENSE_SHARE = 0.12  # a feature in more than this share of the graphs is cheaper in BLAS
TILE_SHAPE = (256, 8192)
_FEWEST_FOR_BLAS = 12
_CHEAP_FEATURES = 500  # a graph
_EXACT_IN_FLOAT32 = 2**24


class Features(Prepared):
    """Graphs as the rows of a sparse matrix of `width` features, no feature twice in a row.

    `vocabulary` is the kernel's own record of what each feature means. `counts` says that the values are whole.
    """

    def __init__(
        self, matrix: Csr, width: int, vocabulary: Any = None, divisors: Floats | None = None, counts: bool = True
    ) -> None:
        self.matrix, self.width, self.vocabulary, self.divisors = matrix, width, vocabulary, divisors
        self.self_values = sparse.squared_norms(matrix[0], matrix[2])
        # No sum of products of counts exceeds the largest squared norm.
        largest = np.maximum.reduce(self.self_values, initial=0) if counts else np.inf
        exact = largest < 2**53
        self.slack = 1e-15 if exact else 1e-12
        self.cheap = bool(exact and len(matrix[1]) < _CHEAP_FEATURES * len(self.self_values))
        self._dtype = np.float32 if largest < _EXACT_IN_FLOAT32 else np.float64

    @classmethod
    def of_table(cls, counts: Floats) -> Self:
        rows, columns = counts.nonzero()
        starts = segments.starts_of(np.bincount(rows, minlength=len(counts)))
        return cls((starts, columns.astype(np.int32), counts[rows, columns]), counts.shape[1])

    @cached_property
    def used(self) -> Offsets:
        """The features that some graph has."""
        return np.flatnonzero(sparse.frequencies(self.matrix[1], self.width))

    def to_sparse(self, columns: Offsets, divisors: Floats | None) -> Any:
        from scipy.sparse import csr_array

        starts, features, values = self.matrix
        if divisors is not None:
            values = values / divisors.repeat(np.diff(starts))
        # Most of scikit-learn takes only 32-bit indices.
        narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        matrix = csr_array((values, features, narrow), (len(starts) - 1, self.width))[:, columns]
        matrix.sort_indices()
        return matrix

    def index(self) -> None:
        _ = self._as_columns

    def against(self, columns: Self) -> "FeatureTiles":
        if self is columns and len(self.self_values) <= _FEWEST_FOR_BLAS:
            none = np.empty((len(self.self_values), 0))
            return FeatureTiles(none, self.matrix, none, sparse.transpose(self.matrix, self.width), self.self_values)
        if self is columns:
            # A feature of one graph alone adds only to the diagonal, which is known.
            place, dense, rest = self._index(least_graphs=2)
            return FeatureTiles(dense, rest, dense, sparse.transpose(rest, self.width), self.self_values)
        place, dense, postings = columns._as_columns
        rows = self._split(place, dense.shape[1], np.result_type(self._dtype, dense))
        return FeatureTiles(*rows, dense, postings, None)

    @cached_property
    def _as_columns(self) -> tuple[Codes, Reals, Csr]:
        place, dense, rest = self._index(least_graphs=1)
        return place, dense, sparse.transpose(rest, self.width)

    def _index(self, least_graphs: int) -> tuple[Codes, Reals, Csr]:
        size = 20.0 * self.width + 12.0 * len(self.matrix[1])
        require_memory(size, "The index of the features", "Use fewer or smaller graphs, or a coarser kernel.")
        frequencies = sparse.frequencies(self.matrix[1], self.width)
        frequent = np.flatnonzero(frequencies > max(int(DENSE_SHARE * len(self.self_values)), _FEWEST_FOR_BLAS))
        place = (frequencies >= least_graphs).astype(np.int32) - 2
        place[frequent] = np.arange(len(frequent))
        return place, *self._split(place, len(frequent), self._dtype)

    def _split(self, place: Codes, dense_width: int, dtype: Any) -> tuple[Reals, Csr]:
        dense = np.zeros((len(self.self_values), dense_width), dtype)
        return dense, sparse.split(self.matrix, place, dense)


@dataclass
class FeatureTiles:
    dense_rows: Reals
    sparse_rows: Csr
    dense_columns: Reals
    postings: Csr
    self_values: Floats | None  # if rows and columns are one set

    @property
    def tile_shape(self) -> tuple[int, int]:
        height, width = TILE_SHAPE
        return height, width * max(1, height // max(1, len(self.dense_rows)))

    def __call__(self, tile: Tile) -> Reals:
        values = self.dense_rows[tile.rows] @ self.dense_columns[tile.columns].T
        sparse.add_products(values, self.sparse_rows, tile.rows.start, self.postings, tile.columns.start, tile.lower)
        if self.self_values is not None:
            tile._replace(lower=True).set_diagonal(values, self.self_values)
        return values
