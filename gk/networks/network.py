"""One linked collection of documents."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np
import scipy.sparse as sp

from gk._utils.stored import Stored
from gk.graphs import as_graphs
from gk.graphs.attributes import missing
from gk.graphs.convert.from_matrices import sound
from gk.networks.ids import as_ids, places_of, require_distinct
from gk_core.common.arrays import Array


class Network(Stored):
    """Documents, the links between them, and what is known of their words and classes.

    Parameters
    ----------
    adjacency : SciPy or NumPy matrix, NetworkX graph or gk.Graph
        A nonzero entry (i, j) is a link from document i to j. An undirected edge is a link each way.
    features : matrix with a row for each document, optional
        Term frequencies, or any real features.
    texts : list of str, or mapping by name, optional
        Raw text. The counts of its words become `features`, and any that were given become `numbers`.
    targets : array, or mapping by name, optional
        The classes. For a NetworkX graph, this, `features` and `texts` may also name a node attribute.
    names : array, optional
        The documents' distinct ids; by default the graph's nodes, or their positions.
    weighted : bool
        Keeps the weights of links. By default each link counts 1, however often it is listed.

    Attributes
    ----------
    notes : list of str
        How a file was read: the direction of its links, and the links that were left out.
    terms : array of str, or None
        The word that each column of `features` counts, if they were made from `texts`.
    numbers : sparse matrix, or None
        Numeric columns that were given beside `texts`.
    node_data : mapping
        The columns of a file that have no other use, each as an array with a value for each document.

    Examples
    --------
    >>> gk.nodes.Network(networkx.DiGraph([("a", "b")]), texts={"a": "red fish", "b": "blue fish"})
    <Network: 2 documents, 1 links, 3 terms>
    """

    from_file = False
    terms: Array | None = None
    numbers: Any = None
    node_data: Mapping[Any, Array] = MappingProxyType({})

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        texts: Sequence[str] | Mapping[Any, str] | str | None = None,
        targets: Any = None,
        names: Any = None,
        weighted: bool = False,
    ) -> None:
        if hasattr(adjacency, "is_multigraph"):
            features, texts, targets = (_attribute(adjacency, given) for given in (features, texts, targets))
        if any(isinstance(given, str) for given in (features, texts, targets)):
            raise TypeError("Only a NetworkX graph's attributes can be named. Give a list with a value for each node.")
        adjacency, own_names = (adjacency, None) if sp.issparse(adjacency) else _from_graph(adjacency, weighted)
        self.adjacency = _links(adjacency, weighted)
        self.names: Array = np.arange(len(self)) if own_names is None else own_names
        if names is not None:
            self.names = self._by_document("names", as_ids(names))
            require_distinct(self.names)
        self.targets: Array | None = None if targets is None else self._by_document("targets", targets)
        self.features: Any = None if features is None else self._features(features)
        if texts is not None:
            texts_by_place = self._by_document("texts", texts if isinstance(texts, Mapping) else list(texts), object)
            counts, self.terms = _count_words(texts_by_place)
            if counts is not None:
                self.features, self.numbers = self._features(counts), self.features
        self.notes: list[str] = []

    def check_loaded(self) -> None:
        """Raises `ValueError` unless the links are square and the features have a row for each document."""
        for name in ("adjacency", "reversed_links", "undirected", "features", "numbers"):
            if (matrix := vars(self).get(name)) is not None:
                width = matrix.shape[1] if name in ("features", "numbers") else len(self)
                if not isinstance(matrix, sp.csr_array) or matrix.shape != (len(self), width):
                    raise ValueError(f"the network's {name} do not fit its documents")

    def __len__(self) -> int:
        return int(self.adjacency.shape[0])

    def __repr__(self) -> str:
        words = "no text" if self.features is None else f"{self.features.shape[1]:,} terms"
        words += "" if self.numbers is None else f", {self.numbers.shape[1]:,} numeric columns"
        notes = "".join(f"; {note}" for note in self.notes)
        return f"<Network: {len(self):,} documents, {self.adjacency.nnz:,} links, {words}{notes}>"

    @cached_property
    def reversed_links(self) -> Any:
        """The transposed adjacency matrix, whose row i has the documents that link to i."""
        return self.adjacency.T.tocsr()

    @cached_property
    def undirected(self) -> Any:
        """Two documents are neighbours if either links to the other."""
        return self.adjacency.maximum(self.reversed_links)

    @cached_property
    def is_directed(self) -> bool:
        """Whether some link has no equal one back."""
        return bool(self.undirected.nnz != self.adjacency.nnz or (self.undirected != self.adjacency).nnz)

    def extended(self, names: Any, links: Any = (), texts: Any = None, features: Any = None) -> "Network":
        """This network with some new documents after its own. It has no targets.

        Parameters
        ----------
        names : array
            The ids of the new documents.
        links : pairs of ids, each with an optional weight
            The new links, between any old or new documents. In an undirected network they run both ways.
        texts : list of str, or mapping by name, optional
            The new documents' text, if this network was made from text.
        features : matrix with a row for each new document, optional
            Their features, in this network's columns.

        Returns
        -------
        Network

        Examples
        --------
        >>> network = gk.nodes.Network(networkx.DiGraph([("a", "b")]), texts=["red fish", "blue fish"])
        >>> network.extended(["c"], [("c", "a")], texts=["red wine"])
        <Network: 3 documents, 2 links, 4 terms>
        """
        new_ids = as_ids(names).reshape(-1).tolist()
        ids = as_ids([*self.names.tolist(), *new_ids])
        added, old = (
            _listed_links(links, ids),
            sp.block_diag([self.adjacency, sp.csr_array((len(new_ids),) * 2)], "csr"),
        )
        adjacency = old.maximum(added if self.is_directed else added.maximum(added.T))
        network = Network(adjacency, names=ids, weighted=True)
        numbers = self.features if self.terms is None else self.numbers
        if (texts is None) != (self.terms is None) or (features is None) != (numbers is None):
            wanted = ["links", *["texts"] * (self.terms is not None), *["features"] * (numbers is not None)]
            raise ValueError(f"To match the network, give these of the new documents and no more: {', '.join(wanted)}.")
        if numbers is not None:
            network.features = network._appended(numbers, _as_matrix(features), "features")
        if self.terms is not None:
            texts = _in_order("texts", texts, new_ids) if isinstance(texts, Mapping) else texts
            # The old terms join in as one more document, so that they all get a column.
            counts, network.terms = _count_words(np.append(np.asarray(texts, object), " ".join(self.terms.tolist())))
            columns, words = np.sort(counts[[-1]].indices), self.features
            words = sp.csr_array((words.data, columns[words.indices], words.indptr), (len(self), counts.shape[1]))
            network.features, network.numbers = network._appended(words, counts[:-1], "texts"), network.features
        return network

    def _appended(self, old: Any, new: Any, name: str) -> Any:
        if new.shape != (shape := (len(self) - old.shape[0], old.shape[1])):
            raise ValueError(f"The new {name} have shape {new.shape}, not {shape}. Give a row for each new document.")
        return self._features(sp.vstack([old, new], "csr"))

    def __getstate__(self) -> dict[str, Any]:
        derived = "reversed_links", "undirected", "is_directed"
        return {name: value for name, value in vars(self).items() if name not in derived}

    def _by_document(self, name: str, values: Any, dtype: Any = None) -> Array:
        if isinstance(values, Mapping):
            values = _in_order(name, values, self.names.tolist())
        array = np.asarray(values, dtype)
        if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
            # NumPy would turn the numbers in a mixed list into text.
            array = array if all(isinstance(value, str) for value in values) else np.asarray(values, object)
        if array.shape != (len(self),):
            raise ValueError(f"There are {len(self):,} documents, but {name} has shape {array.shape}. Give one each.")
        return array

    def _features(self, features: Any) -> Any:
        matrix = _as_matrix(features)
        if matrix.ndim != 2 or matrix.shape[0] != len(self):
            raise ValueError(
                f"There are {len(self):,} documents, but features has shape {matrix.shape}. Give a row each."
            )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if not np.isfinite(matrix.data).all():
            row = matrix.indptr.searchsorted(np.isfinite(matrix.data).argmin(), "right") - 1
            raise ValueError(f"In document {self.names[row]}: a feature is not finite. Fill it in.")
        return _compact(matrix)


def _in_order(name: str, values: Mapping[Any, Any], ids: list[Any]) -> list[Any]:
    if strangers := values.keys() - set(ids):
        raise ValueError(f"{name} has the key {strangers.pop()!r}, which names no document. Use their ids.")
    return [values.get(document) for document in ids]


def _as_matrix(features: Any) -> Any:
    """A CSR copy, in which a missing value is NaN and not 0."""
    if sp.issparse(features):
        return sp.csr_array(sound(features, "the features"), dtype=np.float64, copy=True)
    try:
        table = np.asarray(features)
        return sp.csr_array(table if table.dtype.kind in "biuf" else table.astype(np.float64), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"features must be a table of numbers, with a full row for each document ({error}). Give words as texts."
        ) from None


def _listed_links(links: Any, ids: Array) -> Any:
    """The adjacency matrix of pairs of ids, each with an optional weight. Of a repeated link, the last counts."""
    rows = []
    for link in links:
        row = tuple(link) if np.iterable(link) else ()
        if len(row) not in (2, 3) or not all(isinstance(weight, Real) for weight in row[2:]):
            raise ValueError(f"{link!r} is not a link. Give a list of (id, id) or (id, id, weight).")
        rows.append((*row, 1))
    ends = np.fromiter((end for row in rows for end in row[:2]), object)
    if ((places := places_of(ids, ends)) < 0).any():
        raise ValueError(f"A link has the end {ends[places.argmin()]!r}, which names no document. Use their ids.")
    weights = {(tail, head): row[2] for (tail, head), row in zip(places.reshape(-1, 2).tolist(), rows, strict=True)}
    pairs = np.array(list(weights), int).reshape(-1, 2)
    return _links(sp.coo_array((np.array(list(weights.values()), float), pairs.T), (len(ids), len(ids))), True)


def _attribute(graph: Any, given: Any) -> Any:
    if not isinstance(given, str):
        return given
    values = [value for _, value in graph.nodes(data=given)]
    if all(value is None for value in values):
        raise ValueError(f"No node has the attribute {given!r}.")
    return values


def _from_graph(graph: Any, weighted: bool) -> tuple[Any, Array | None]:
    graphs = as_graphs(graph, node_label=None, edge_label=None, **({} if weighted else {"weight": None}))
    if len(graphs) != 1:
        raise ValueError(f"A network is one graph, but these are {len(graphs)}. Choose one, as in graphs[0].")
    size = int(graphs.sizes[0])
    return sp.csr_array((graphs.arc_weights, graphs.heads, graphs.arc_start), (size, size)), graphs.node_names


def _links(adjacency: Any, weighted: bool) -> Any:
    if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1]:
        raise ValueError(
            f"The adjacency matrix has shape {adjacency.shape}. Give a row and a column for each document."
        )
    links = sp.csr_array(sound(adjacency, "the links"), dtype=np.float64, copy=True)
    links.sum_duplicates()
    links.eliminate_zeros()
    if not (usable := (links.data > 0) & (links.data < np.inf)).all():
        at = usable.argmin()
        ends = int(links.indptr.searchsorted(at, "right") - 1), int(links.indices[at])
        raise ValueError(f"The link {ends} has the weight {links.data[at]}. Use finite weights that are not negative.")
    if not weighted:
        links.data[:] = 1
    return _compact(links)


def _compact(matrix: Any) -> Any:
    """With 32-bit indices, which every matrix that is made from this one can share with the compiled product."""
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices, matrix.indptr = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))
    return matrix


def _count_words(texts: Array) -> tuple[Any, Any]:
    """The counts, and the sorted words."""
    from sklearn.feature_extraction.text import CountVectorizer

    documents = [
        "" if blank and not isinstance(text, str) else str(text)
        for text, blank in zip(texts, missing(texts), strict=True)
    ]
    try:
        counter = CountVectorizer()
        return sp.csr_array(counter.fit_transform(documents)), counter.get_feature_names_out()
    except ValueError:  # No document has a word.
        return None, None
