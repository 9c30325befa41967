"""Classes of which only some are known."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gk.graphs.attributes import blanked, missing
from gk.io.targets import columns_of_targets
from gk_core.common.arrays import Array, Flags, Floats, Offsets

_MOST_CLASSES = 2000  # Each is a target of its own. More are nearly always ids or quantities.


def as_targets(y: Any, count: int, what: str, several: bool = False) -> Array:
    """With `several`, y may also be a table with a column for each target."""
    if y is None:
        raise ValueError(
            f"The {what}s have no targets. Name their column with target= (--target), or pass y (--labels)."
        )
    targets = np.asarray(y)
    if targets.dtype.kind == "U" and isinstance(y, list | tuple):
        # NumPy would turn the numbers in a mixed list into text.
        given = np.asarray(y, object)
        targets = targets if all(isinstance(value, str) for value in given.flat) else given
    if targets.shape != (count,) and not (several and targets.ndim == 2 and len(targets) == count and targets.size):
        raise ValueError(f"There are {count:,} {what}s, but y has shape {targets.shape}. Give one value for each.")
    if np.ma.is_masked(y) or targets.dtype == object:
        # Every kind of missing value is replaced by the same one, since pandas.NA cannot even be compared.
        targets = blanked(targets, missing(targets) | np.ma.getmask(y))
    return targets


def is_minus_one(targets: Array) -> Flags:
    """Where a target is -1. Writing -1 into an array of text gives "-1", so that counts too."""
    return np.asarray(targets == -1 if targets.dtype.kind in "biuf" else np.isin(targets.astype(str), ["-1", "-1.0"]))


def unknown(targets: Array, own_targets: Array | None = None) -> Flags:
    """Where a target is missing, or is a -1 that cannot be a class: among text, or where the data has another."""
    marked = is_minus_one(targets)
    if own_targets is not None and own_targets.shape == targets.shape:
        is_class = bool(is_minus_one(own_targets)[marked].all())
    else:
        is_class = not any(isinstance(value, str) for value in targets[~marked].tolist())
    return missing(targets) | (marked & (not is_class))


def is_real(targets: Array) -> bool:
    """Whether known targets are quantities and not classes: some number is not whole, or most are distinct."""
    numbers = np.array(targets.tolist())
    if numbers.dtype.kind not in "iuf":
        return False
    return bool((numbers != numbers.round()).any() or len(np.unique(numbers)) > max(len(numbers) / 2, 2))


def is_classification(table: Array, task: str | None) -> bool:
    """`table` has the targets of each graph, and may have blanks."""
    if task not in (None, "classification", "regression"):
        raise ValueError(f"task must be 'classification' or 'regression', not {task!r}.")
    columns = [np.array(column[~missing(column)].tolist()) for column in table.reshape(len(table), -1).T]
    regression = any(map(is_real, columns)) if task is None else task == "regression"
    if regression and any(column.dtype.kind not in "biuf" for column in columns):
        raise ValueError("Regression needs numbers as targets. Correct the text among them, or choose other targets.")
    return not regression


def target_names(y: Any, graphs: Any) -> list[Any]:
    """The headings of a table of targets, or the columns of the set from which it was read, or else its numbers."""
    if len(shape := np.shape(y)) == 1:
        return [getattr(y, "name", None)]
    is_own = y is getattr(graphs, "targets", None)
    names = columns_of_targets(graphs.graph_columns, y) if is_own else list(getattr(y, "columns", ()))
    return names if len(set(names)) == shape[1] else list(range(shape[1]))


def stratified_share(targets: Array, share: float, random: np.random.Generator, least: int = 1) -> Flags:
    """A random share of the members of each class."""
    chosen = np.zeros(len(targets), bool)
    for label in dict.fromkeys(targets[~missing(targets)].tolist()):
        members = np.flatnonzero(targets == label)
        chosen[random.permutation(members)[: max(least, round(share * len(members)))]] = True
    return chosen


def encode(targets: Array) -> tuple[Array, Offsets]:
    """The sorted classes, and the place of each target among them."""
    try:
        return np.unique(targets, return_inverse=True)
    except TypeError:
        raise ValueError("The classes mix text and numbers. Use one kind.") from None


def encode_classes(targets: Array, what: str, title: str = "the labels", advice: str = "") -> tuple[Array, Offsets]:
    """As `encode`, for known classes to learn from. `what` is the kind of item, and `title` names the targets."""
    classes, codes = encode(targets)
    if len(classes) < 2:
        found = f"only one class, {classes[0]}," if len(classes) else "no class"
        raise ValueError(f"There is {found} in {title}. Label {what}s of at least two classes. {advice}".strip())
    classes = np.array(classes.tolist()) if classes.dtype == object else classes
    if classes.dtype.kind == "f" and (classes != classes.round()).any():
        raise ValueError(f"There are real numbers in {title}, not classes. Round or bin them, or use gk.Regressor.")
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} classes in {title}, and the limit is {_MOST_CLASSES:,}. Merge some."
        )
    return classes, codes


@dataclass(frozen=True)
class PartialLabels:
    """The items that are `labelled`, and the `codes` of their classes."""

    count: int
    labelled: Offsets
    classes: Array
    codes: Offsets

    @classmethod
    def of(cls, y: Any, mask: Any, count: int, what: str, own_targets: Array | None = None) -> Self:
        """Without a mask, -1 means "not labelled". `own_targets` are those of the data, where -1 may be a class."""
        targets = as_targets(y, count, what)
        chosen, advice = ~missing(targets), "If -1 is a real class, mark the labelled ones with labelled=mask."
        if mask is not None:
            mask = np.asarray(mask)
            if mask.dtype != bool or mask.shape != (count,):
                raise ValueError(f"labelled must be {count:,} booleans, not {mask.dtype} of shape {mask.shape}.")
            chosen, advice = chosen & mask, ""
        elif (marked := is_minus_one(targets)).any():
            chosen &= ~marked
            if own_targets is not None and own_targets.shape == targets.shape:
                real = is_minus_one(own_targets)
                if real.any() and marked[real].all() and (own_targets[chosen] == targets[chosen]).all():
                    raise ValueError(f"These {what}s have a class -1, which y would leave unlabelled. {advice}")
        else:
            advice = ""
        classes, codes = encode_classes(targets[chosen], what, advice=advice)
        return cls(count, np.flatnonzero(chosen), classes, codes)

    @property
    def one_hot(self) -> Floats:
        return np.asarray(self.codes[:, np.newaxis] == np.arange(len(self.classes)), np.float64)

    def decode(self, codes: Offsets) -> Array:
        """The class of each code. The code -1 means unknown, and gives -1, or None where -1 is a class."""
        classes = self.classes
        if (codes >= 0).all():
            return classes[codes]
        if is_minus_one(classes).any():
            return np.append(classes.astype(object), np.array([None]))[codes]
        return np.append(classes if classes.dtype.kind in "if" else classes.astype(object), -1)[codes]

    def transduce(self, scores: Floats) -> Offsets:
        """The best class of each item, or -1 if all its scores are 0. Labelled items keep their own."""
        codes: Offsets = np.where(scores.any(axis=1), scores.argmax(axis=1), -1)
        codes[self.labelled] = self.codes
        return codes
