"""Finding nodes by id or by index, so that neither is taken for the other in silence."""

import warnings
from collections import Counter
from typing import Any

import numpy as np

from gk_core.common.arrays import Array, Offsets


def locate(names: Array, nodes: Any, by: str | None = None) -> Offsets:
    """The indices of `nodes`, in their shape. `by` is "id", "index", or None to tell from the values."""
    if by not in (None, "id", "index"):
        raise ValueError(f"by must be 'id', 'index' or None, not {by!r}.")
    everyone = np.arange(len(names))
    if nodes is None or isinstance(nodes, slice):
        return everyone[nodes or slice(None)]
    given = _as_array(nodes, names)
    if given.dtype == bool:
        if given.shape != names.shape:
            raise ValueError(f"The mask has shape {given.shape}, for {len(names):,} nodes. Give one value each.")
        return everyone[given]
    whole = given.dtype.kind in "iu" or not given.size
    inside = whole and bool(((given >= -len(names)) & (given < len(names))).all())
    if by == "index" and not inside:
        raise ValueError(f"Indices must be whole numbers below {len(names):,}. For ids, pass by='id'.")
    if by == "index" or (inside and by is None and np.array_equal(names, everyone)):
        return np.asarray(everyone[given.astype(np.int64)])
    found = places_of(names, given)
    if inside and by is None:
        if (found >= 0).sum() > found.size / 2 and ((found >= 0) & (found != given)).any():
            message = "These numbers are read as indices, but are also ids of other nodes."
            warnings.warn(f"{message} Pass by='index' or by='id'.", stacklevel=4)
        return np.asarray(everyone[given.astype(np.int64)])
    if (found < 0).any():
        raise ValueError(
            f"No node has the id {given[found < 0].tolist()[0]!r:.60}. Give ids, a mask or indices. "
            "For new documents, pass network_.extended(...)."
        )
    return found


def places_of(names: Array, ids: Array) -> Offsets:
    """The place of each id among the names, or -1. Files give ids as text, so 35 also finds "35"."""
    places = {name: place for place, name in enumerate(names.tolist())}
    found = [places.get(name, places.get(str(name), -1)) for name in ids.ravel().tolist()]
    return np.array(found, np.int64).reshape(ids.shape)


def as_ids(ids: Any) -> Array:
    """Keeps ids that are tuples whole, and numbers among text as they are."""
    if hasattr(ids, "__array__") or isinstance(ids, str) or not np.iterable(ids):
        return np.asarray(ids)
    listed = list(ids)
    kinds = set(map(type, listed))
    whole = any(issubclass(kind, str | tuple) for kind in kinds) and not all(issubclass(kind, str) for kind in kinds)
    return np.fromiter(listed, object) if whole else np.asarray(listed)


def require_distinct(names: Array) -> None:
    listed = names.tolist()
    if len(set(listed)) < len(listed):
        twice = Counter(listed).most_common(1)[0][0]
        raise ValueError(f"The id {twice!r} is used twice. Give each document an id of its own.")


def _as_array(nodes: Any, names: Array) -> Array:
    """A tuple may be one id, or several."""
    if isinstance(nodes, tuple) and isinstance(names[0], tuple) and nodes in names.tolist():
        return np.fromiter([nodes], object).reshape(())
    if isinstance(nodes, tuple) and len(nodes) == 1 and isinstance(nodes[0], np.ndarray):
        return nodes[0]  # As np.nonzero gives indices.
    return as_ids(nodes)
