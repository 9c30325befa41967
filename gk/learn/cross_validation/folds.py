"""Which graphs each fold learns from, and which it is tested on."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gk._utils.validation import check_int
from gk.graphs import GraphSet, Labels
from gk.graphs.attributes import missing
from gk.learn.cross_validation.scaffolds import scaffold_groups
from gk_core.common.arrays import Array, Flags, Offsets

# A few scaffolds hold much of a usual set, so more folds would be very unequal.
_SCAFFOLD_FOLDS = 5
_ROLES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_ROLES |= dict.fromkeys(("val", "valid", "validation", "dev"), "unused")


class Fold(NamedTuple):
    number: int
    repeat: int
    train: Offsets
    test: Offsets
    inner: Offsets  # This gives each training graph the number of its inner fold.

    def among(self, known: Flags) -> "Fold":
        if known.all():
            return self
        kept = known[self.train]
        return self._replace(train=self.train[kept], test=self.test[known[self.test]], inner=self.inner[kept])

    def inner_splits(self) -> Iterator[tuple[Offsets, Flags]]:
        """For each inner fold, the graphs to learn from, and which of the training graphs are held out."""
        for number in np.unique(self.inner):
            yield self.train[self.inner != number], self.inner == number


def make_folds(
    folds: Any, groups: Any, repeats: int, inner_folds: int, graphs: Any, y: Array, strata: Offsets, seed: Any
) -> list[Fold]:
    """`y` is for a splitter to read. Folds that are made here share out each of the `strata` evenly."""
    if isinstance(folds, str) and folds == "scaffold":
        if groups is not None:
            raise ValueError("folds='scaffold' makes its own groups. Leave out groups, or give a number of folds.")
        folds, groups = _SCAFFOLD_FOLDS, "scaffold"
    if isinstance(folds, type):
        raise TypeError(f"folds must be an instance, not a class. Add the brackets: {folds.__name__}().")
    codes = None if groups is None else _group_codes(groups, graphs, len(y))
    dealer, inner_folds = _Dealer(strata, codes, np.random.default_rng(seed)), check_int("inner_folds", inner_folds, 2)
    if is_splitter := hasattr(folds, "split") and not isinstance(folds, str):
        splits = folds.split(graphs, y, codes if isinstance(groups, str) else groups)
    elif isinstance(folds, str) or np.iterable(folds):
        splits = _fixed_splits(_column(folds, graphs, "folds") if isinstance(folds, str) else folds, len(y))
    else:
        splits = dealer.splits(check_int("folds", folds, 2), repeats)
    made, tested, repeat = [], np.zeros(len(y), bool), 0
    for number, split in enumerate(splits):
        train, test = _checked(split, len(y), number)
        # A splitter has its own use for the groups, but a fixed split would ignore them in silence.
        if codes is not None and not is_splitter and (shared := np.isin(codes[test], codes[train])).any():
            raise ValueError(
                f"Fold {number + 1} tests graph {test[shared][0]} and learns from others of its group. "
                "Keep each group on one side, or give a number of folds."
            )
        # A new repeat begins where a graph is tested again.
        if tested[test].any():
            tested[:], repeat = False, repeat + 1
        tested[test] = True
        made.append(Fold(number, repeat, train, test, dealer.deal(train, inner_folds)))
    if not made:
        raise ValueError("The split has no graph to test on. Mark some with 'test', or give a number of folds.")
    return made


class _Dealer(NamedTuple):
    """Deals graphs into folds at random, keeping each group whole."""

    strata: Offsets
    groups: Offsets | None
    random: np.random.Generator

    def splits(self, count: int, repeats: int) -> Iterator[tuple[Flags, Flags]]:
        if self.groups is not None:
            count = min(count, int(self.groups.max()) + 1)
            if count < 2:
                raise ValueError("All graphs are in one group, so none can be held out. Use other groups, or none.")
        elif (graphs := len(self.strata)) < count:
            raise ValueError(f"{graphs} graphs are too few for {count} folds. Label more graphs, or use fewer folds.")
        for _ in range(repeats):
            outer = self.deal(np.arange(len(self.strata)), count)
            yield from ((outer != fold, outer == fold) for fold in range(count))

    def deal(self, members: Offsets, count: int) -> Offsets:
        """The fold of each member. They are dealt class after class, so that even a small class is spread evenly."""
        if self.groups is not None:
            distinct, groups = np.unique(self.groups[members], return_inverse=True)
            if len(distinct) >= count:
                return self._deal_groups(groups, self.strata[members], count)[groups]
        order = self.random.permutation(len(members))
        return order[self.strata[members][order].argsort(kind="stable")].argsort() % count

    def _deal_groups(self, groups: Offsets, strata: Offsets, count: int) -> Offsets:
        """The largest group goes first, and each to the fold that has the least of the strata that it holds."""
        shares = np.zeros((groups.max() + 1, strata.max() + 1))
        np.add.at(shares, (groups, strata), 1 / np.bincount(strata)[strata])
        order = self.random.permutation(len(shares))
        order = order[(-shares[order].sum(axis=1)).argsort(kind="stable")]
        loads, folds = np.zeros((count, shares.shape[1])), np.empty(len(shares), np.int64)
        for group in order:
            # The small term settles a tie for the emptier fold.
            folds[group] = (loads @ (shares[group] + 1e-12)).argmin()
            loads[folds[group]] += shares[group]
        return folds


def _column(name: str, graphs: GraphSet, option: str) -> Array:
    if name not in graphs.graph_data:
        raise ValueError(
            f"The graphs have no column {name!r}. For {option}, choose from {['scaffold', *graphs.graph_data]}."
        )
    return graphs.graph_data[name]


def _group_codes(groups: Any, graphs: Any, count: int) -> Offsets:
    if isinstance(groups, str):
        by_scaffold = groups == "scaffold" and groups not in graphs.graph_data
        groups = scaffold_groups(graphs) if by_scaffold else _column(groups, graphs, "groups")
    return Labels.of_array(_one_for_each(groups, count, "group")).codes.astype(np.int64)


def _one_for_each(given: Any, count: int, what: str) -> Array:
    values = np.asarray(given)
    if values.shape != (count,):
        raise ValueError(f"There are {count:,} graphs, but {what}s of shape {values.shape}. Give one for each.")
    if (blank := missing(values)).any():
        raise ValueError(f"Graph {blank.argmax()} has no {what}. Give it one, or leave it out.")
    return values


def _fixed_splits(given: Any, count: int) -> list[Any]:
    """From a value for each graph, from one pair of training and test graphs, or from several pairs."""
    items = list(given)
    if items and np.iterable(items[0]) and not isinstance(items[0], str):
        return items if np.iterable(next(iter(items[0]), None)) else [items]
    values = np.array(_one_for_each(given if hasattr(given, "__len__") else items, count, "fold").tolist())
    if values.dtype == bool:
        return [(~values, values)]
    words = np.char.lower(np.char.strip(values.astype(str)))
    if np.isin(words, list(_ROLES)).any():
        if strange := sorted(set(words.tolist()) - set(_ROLES)):
            raise ValueError(f"The split holds {strange[0]!r}. Mark each graph 'train', 'valid' or 'test'.")
        roles = np.array([_ROLES[word] for word in words.tolist()])
        return [(roles == "train", roles == "test")]
    return [(values != fold, values == fold) for fold in np.unique(values).tolist() if fold != -1]


def _checked(split: Any, count: int, number: int) -> tuple[Offsets, Offsets]:
    try:
        train, test = (np.arange(count)[np.asarray(part) if len(part) else []] for part in split)
    except (IndexError, ValueError, TypeError):
        raise ValueError(
            f"Fold {number + 1} is not a pair of training and test graphs. Give indices below {count:,}, or masks."
        ) from None
    if not (len(train) and len(test)):
        raise ValueError(f"Fold {number + 1} has no graph to {'test' if len(train) else 'train'} on. Give it some.")
    if (both := np.isin(test, train)).any():
        raise ValueError(f"Fold {number + 1} would learn from graph {test[both][0]} and be tested on it. Choose one.")
    if len(np.unique(train)) < len(train):
        raise ValueError(f"Fold {number + 1} has a training graph twice. Give each once.")
    return train, test
