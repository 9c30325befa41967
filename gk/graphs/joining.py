"""Joins sets into one."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from gk._utils import segments
from gk.graphs.columns import join_columns
from gk.graphs.labels import Labels
from gk.graphs.parsed import join_ids
from gk.graphs.reading import Reading
from gk.graphs.selection import named_columns
from gk_core.common.arrays import Array, Floats

if TYPE_CHECKING:
    from gk.graphs.graphset import GraphSet


def join(parts: Sequence["GraphSet"]) -> "GraphSet":
    """The graphs of sets that were read alike. Node names are kept if every set has them."""
    if len(parts) == 1:
        return parts[0]
    counts = {"node": [int(part.node_start[-1]) for part in parts], "edge": [len(part.heads) for part in parts]}
    fields: dict[str, Any] = {}
    for name in ("directed", "heads", "names", "node_names"):
        arrays = [getattr(part, name) for part in parts]
        if all(array is not None for array in arrays):
            fields[name] = join_ids(arrays) if name.endswith("names") else np.concatenate(arrays)
    if any(part.weights is not None for part in parts):
        fields["weights"] = np.concatenate([part.arc_weights for part in parts])
    for kind, rows in counts.items():
        fields[f"{kind}_labels"] = Labels.concatenate([getattr(part, f"{kind}_labels") for part in parts])
        fields[f"{kind}_attrs"] = _join_vectors(parts, f"{kind}_attrs", rows)
        if stored := {name for part in parts for name in getattr(part, f"{kind}_columns")}:
            tables = [{n: c for n, c in named_columns(part, kind).items() if n in stored} for part in parts]
            fields[f"{kind}_columns"] = join_columns(tables, rows)
    first_rows = accumulate((len(part) + len(part.skipped) for part in parts), initial=0)
    return type(parts[0])(
        segments.starts_of(np.concatenate([part.sizes for part in parts])),
        segments.starts_of(np.concatenate([part.degrees for part in parts])),
        targets=_join_targets([part.targets for part in parts]),
        graph_columns=join_columns([part.graph_columns for part in parts], list(map(len, parts))),
        reading=_common_reading([part.reading for part in parts if len(part)] or [parts[0].reading]),
        skipped=tuple(
            molecule._replace(row=first + molecule.row)
            for part, first in zip(parts, first_rows, strict=False)
            for molecule in part.skipped
        ),
        **fields,
    )


def _common_reading(readings: Sequence[Reading]) -> Reading:
    first = readings[0]
    options = [reading.molecules for reading in readings if reading.molecules]
    molecules = None
    if len(options) == len(readings):
        shared = tuple(name for name in options[0].attributes if all(name in other.attributes for other in options))
        molecules = options[0]._replace(attributes=shared)
    mirrored, recorded = any(r.mirrored for r in readings), all(r.recorded for r in readings)
    return first._replace(molecules=molecules, mirrored=mirrored, recorded=recorded)


def _join_targets(arrays: Sequence[Any]) -> Array | None:
    """None unless every set has equally many for each graph. Numbers stay numbers beside text."""
    if any(array is None or array.shape[1:] != arrays[0].shape[1:] for array in arrays):
        return None
    return np.concatenate(arrays) if all(array.dtype.kind in "biuf" for array in arrays) else join_ids(arrays)


def _join_vectors(parts: Sequence["GraphSet"], name: str, counts: Sequence[int]) -> Floats | None:
    if all(getattr(part, name) is None for part in parts):
        return None
    vectors = [getattr(part, name) for part, count in zip(parts, counts, strict=True) if count]
    widths = {0 if array is None else array.shape[1] for array in vectors}
    if len(widths) > 1:
        raise ValueError(f"The graphs' {name} have different lengths, {sorted(widths)}. Give them all one length.")
    return np.concatenate(vectors) if any(widths) else np.empty((0, 1))
