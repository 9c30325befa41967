"""How users name the attributes that become labels, weights and vectors, and what counts as a missing value."""

import re
import shlex
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, Self

import numpy as np

from gk_core.common.arrays import Array, Flags


class Default(Enum):
    AUTO = "auto"

    def __repr__(self) -> str:
        return self.value


AUTO = Default.AUTO


@dataclass(frozen=True)
class WhereKnown:
    """Chooses an attribute that only some nodes need have, such as their class. The others get None."""

    name: Hashable


class AttributeSelection(NamedTuple):
    """The arguments of `as_graphs`: each is an attribute's name, a list of names, None or AUTO."""

    node_label: Any = AUTO
    edge_label: Any = AUTO
    weight: Any = AUTO
    node_attrs: Any = None
    edge_attrs: Any = None

    @property
    def names(self) -> list[Any]:
        """The attributes that were asked for by name."""
        names = (name for choice in self if choice is not AUTO for name in as_list(choice))
        return [name.name if isinstance(name, WhereKnown) else name for name in names]

    def keeping_vectors(self) -> Self:
        """For sources in which it is plain what the vectors are."""
        return self._replace(node_attrs=self.node_attrs or AUTO, edge_attrs=self.edge_attrs or AUTO)


# The attribute that each option reads by default.
USUAL_NAMES = AttributeSelection("label", "label", "weight", "attrs", "attrs")._asdict()


def spell_choices(choices: Sequence[tuple[str, Any]]) -> str:
    """Options and their values, as written in Python and on the command line."""
    calls = " or ".join(f"{option}={value!r}" for option, value in choices)
    flags = " or ".join(
        f"--{option.replace('_', '-')} {'none' if value is None else shlex.quote(str(value))}"
        for option, value in choices
    )
    return f"{calls} in gk.as_graphs or gk.read ({flags} on the command line)"


def simplified(name: Hashable) -> str:
    """What two spellings of one heading or name have in common."""
    return re.sub(r"[\s_.#-]+", "", str(name)).casefold()


def as_list(choice: Any) -> list[Any]:
    return choice if isinstance(choice, list) else [] if choice is None else [choice]


def is_blank(name: Any) -> bool:
    return name is None or (isinstance(name, str) and not name)


def is_missing(value: Any) -> bool:
    """True for NaN and pandas.NA, whose comparison with themselves gives no True."""
    if isinstance(value, tuple):
        return any(map(is_missing, value))
    if isinstance(value, np.ndarray):
        return False
    same = value == value
    return same is not True and same is not np.True_


def blanked(targets: Array, gaps: Flags) -> Array:
    """A copy with None in the gaps."""
    copy = targets.astype(object)
    copy[gaps] = None
    return copy


def missing(targets: Array) -> Flags:
    """Where a target is None, NaN or blank."""
    if targets.dtype.kind in "biuf":
        return np.asarray(targets != targets)
    blank = [value is None or str(value) in ("", "nan", "<NA>") for value in targets.ravel().tolist()]
    return np.array(blank, bool).reshape(targets.shape)
