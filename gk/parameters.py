"""scikit-learn's parameter protocol and checks of values. Importing its own base class takes a second."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

_DEFAULTS: dict[type, dict[str, Any]] = {}


class Parametrised:
    """Makes the arguments of `__init__`, stored under their own names, reachable by `clone` and grid search."""

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keeps the arguments of `__init__`, given its `locals()`."""
        vars(self).update({name: arguments[name] for name in defaults(type(self))})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in defaults(type(self))}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params.update({f"{name}__{key}": inner for key, inner in value.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        # Sorted, so that a part is replaced before its own parameters are set.
        for key in sorted(params):
            name, _, inner = key.partition("__")
            if name not in defaults(type(self)):
                known = ", ".join(defaults(type(self)))
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}. It has: {known}.")
            if not inner:
                setattr(self, name, params[key])
            elif hasattr(getattr(self, name), "set_params"):
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                raise ValueError(f"Cannot set {key!r}, since {name} is {getattr(self, name)!r}. Set {name} first.")
        return self

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [f"{name}={text}" for name, text in given.items() if text != repr(defaults(type(self))[name])]
        return f"{type(self).__name__}({', '.join(changed)})"


class Transformer(Parametrised, ABC):
    """A scikit-learn transformer of graphs."""

    @abstractmethod
    def fit(self, X: Any, y: Any = None) -> Self: ...

    @abstractmethod
    def transform(self, X: Any) -> Any: ...

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=InputTags(two_d_array=False))

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted. Call fit first.")


def defaults(cls: type) -> dict[str, Any]:
    if cls not in _DEFAULTS:
        _DEFAULTS[cls] = {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}
    return _DEFAULTS[cls]


# The checks try plain types first, since asking an abstract one is slow.
def whole(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def number(name: str, value: Any, interval: str = "(0, inf)") -> float:
    """A real number in an interval written as in "(0, 1]"."""
    low, high = map(float, interval[1:-1].split(","))
    if isinstance(value, (float, int, Real)) and not isinstance(value, bool):
        real = float(value)
        if low < real < high or (real == low and interval[0] == "[") or (real == high and interval[-1] == "]"):
            return real
    raise ValueError(f"{name} must be a number in {interval}, not {value!r}.")


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (int, np.bool_, Integral)) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
