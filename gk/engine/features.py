"""The Gram matrix of any kernel with a feature map.

Few features are frequent. Those go through BLAS as a dense block, and the rest through an inverted index.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gk._utils import segments
from gk._utils.resources import require_memory
from gk.engine.scheduler import Prepared, Tile
from gk.graphs import GraphSet
from gk_core.common import dispatch
from gk_core.common.arrays import Array, Codes, Floats, Offsets, Reals
from gk_core.gram import sparse

if TYPE_CHECKING:
    from gk_core.gram.bitsets import BitIndex

Csr: TypeAlias = tuple[Offsets, Codes, Floats]

DENSE_SHARE = 0.12  # a feature in more than this share of the graphs is cheaper in BLAS
_DENSE_SHARE_IN_FLOAT64 = 0.18  # BLAS is half as fast there, and the index costs the square of the share.
TILE_SHAPE = (256, 8192)
_FEWEST_FOR_BLAS = 12
_CHEAP_FEATURES = 500  # a graph
_EXACT_IN_FLOAT32 = 2**24


class Features(Prepared):
    """Graphs as vectors, whose dot products are a kernel's values. Most kernels' `prepare` returns this.

    Parameters
    ----------
    matrix : (starts, columns, values)
        A CSR matrix of int64, int32 and float64, with a row for each graph and no column twice in a row.
    width : int
        The number of features.
    vocabulary : object, optional
        The kernel's own record of what each feature means, which it gets back as `reference.vocabulary`.
    namer : function, optional
        Gives a name for every feature, from the vocabulary and the graphs. By default the names are numbers.
    divisors : array, optional
        A number for each graph, by which its vector is divided. Counts stay whole that way, and so exact and fast.

    Examples
    --------
    >>> gk.Features.of_table([[1, 0], [2, 3]]).self_values.tolist()
    [1.0, 13.0]
    """

    def __init__(
        self,
        matrix: Csr,
        width: int,
        vocabulary: Any = None,
        namer: Callable[[Any, GraphSet], Sequence[str]] | None = None,
        divisors: Floats | None = None,
    ) -> None:
        self.matrix, self.width, self.vocabulary, self.namer, self.divisors = matrix, width, vocabulary, namer, divisors
        self.self_values, whole = sparse.squared_norms(matrix[0], matrix[2])
        # No sum of products of whole numbers exceeds the largest squared norm.
        largest = np.maximum.reduce(self.self_values, initial=0) if whole else np.inf
        exact = largest < 2**53
        self.slack = 1e-15 if exact else 1e-12
        self.cheap = bool(exact and len(matrix[1]) < _CHEAP_FEATURES * len(self.self_values))
        self._dtype = np.float32 if largest < _EXACT_IN_FLOAT32 else np.float64

    @classmethod
    def of_table(cls, table: ArrayLike, names: Sequence[str] | None = None) -> Self:
        """The features in a dense table.

        Parameters
        ----------
        table : array of shape (graphs, features)
            A column must mean the same in every call.
        names : list of str, optional
            A name for each column.

        Returns
        -------
        Features
        """
        table = np.asarray(table, np.float64)
        if table.ndim != 2:
            raise ValueError(f"The table has shape {table.shape}. Give a row for each graph, and a column a feature.")
        if not (finite := np.isfinite(table).all(axis=1)).all():
            raise ValueError(f"In graph {finite.argmin()}: a feature is not finite. Give finite numbers.")
        rows, columns = table.nonzero()
        starts = segments.starts_of(np.bincount(rows, minlength=len(table)))
        matrix = starts, columns.astype(np.int32), table[rows, columns]
        return cls(matrix, table.shape[1], namer=None if names is None else lambda *_: names)

    @classmethod
    def of_counts(cls, counts: Iterable[Mapping[Hashable, float]], reference: Self | None) -> Self:
        """The features in a mapping for each graph, such as a `Counter`.

        Parameters
        ----------
        counts : list of mappings
            From any hashable key, whose text is the feature's name, to a number.
        reference : Features or None
            As `prepare` got it.

        Returns
        -------
        Features
        """
        column_of: dict[Hashable, int] = dict(reference.vocabulary) if reference else {}
        rows = list(counts)
        columns = np.array([column_of.setdefault(key, len(column_of)) for row in rows for key in row], np.int32)
        values = np.array([value for row in rows for value in row.values()], np.float64)
        matrix = segments.starts_of([len(row) for row in rows]), columns, values
        return cls(matrix, len(column_of), column_of, lambda keys, _: list(map(str, keys)))

    def evidence(self) -> Iterator[Array]:
        """Also each feature's sum, weighted by graph. They are sorted, since the numbering of features may vary."""
        yield from super().evidence()
        starts, features, values = self.matrix
        yield np.sort(np.bincount(features, values * np.sqrt(segments.owners(starts) + 1)))

    def feature_map(self) -> "Features":
        return self

    def names(self, graphs: GraphSet) -> list[str]:
        """A name for each feature in `used`, in the words of the labels of `graphs`."""
        names = self.namer(self.vocabulary, graphs) if self.namer else range(self.width)
        return [str(names[feature]) for feature in self.used.tolist()]

    @cached_property
    def used(self) -> Offsets:
        """The features that some graph has."""
        return np.flatnonzero(sparse.frequencies(self.matrix[1], self.width))

    def transposed(self) -> Csr:
        """A new matrix with a row for each feature."""
        self._require_room_for_index()
        return sparse.transpose(self.matrix, self.width)

    @cached_property
    def is_binary(self) -> bool:
        """Whether the kernel's values count the features that two graphs share."""
        return self.divisors is None and bool((self.matrix[2] == 1).all())

    @property
    def is_short_binary(self) -> bool:
        """Whether these graphs can be the queries of a `bit_index`."""
        return self.is_binary and np.maximum.reduce(self.self_values, initial=0) <= dispatch.bitsets.MOST_FEATURES

    @cached_property
    def bit_index(self) -> "BitIndex":
        """For search, if the features are binary."""
        self._require_room_for_index()
        return dispatch.bitsets.BitIndex(self.matrix, sparse.frequencies(self.matrix[1], self.width))

    def to_sparse(self, columns: Offsets, divisors: Floats | None) -> Any:
        """A SciPy matrix of the features in `columns`, each graph's over its entry of `divisors`."""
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

    def _require_room_for_index(self) -> None:
        size = 20.0 * self.width + 12.0 * len(self.matrix[1])
        require_memory(size, "The index of the features", "Use fewer or smaller graphs, or a coarser kernel.")

    def _index(self, least_graphs: int) -> tuple[Codes, Reals, Csr]:
        self._require_room_for_index()
        frequencies = sparse.frequencies(self.matrix[1], self.width)
        share = DENSE_SHARE if self._dtype is np.float32 else _DENSE_SHARE_IN_FLOAT64
        frequent = np.flatnonzero(frequencies > max(int(share * len(self.self_values)), _FEWEST_FOR_BLAS))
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
        # For a single feature, `matmul` does not call BLAS and takes eight times as long.
        multiply: Any = np.dot if self.dense_rows.shape[1] == 1 else np.matmul
        values: Reals = multiply(self.dense_rows[tile.rows], self.dense_columns[tile.columns].T)
        sparse.add_products(values, self.sparse_rows, tile.rows.start, self.postings, tile.columns.start, tile.lower)
        if self.self_values is not None:
            tile._replace(lower=True).set_diagonal(values, self.self_values)
        return values
