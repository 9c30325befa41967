"""Judges a model or a pipeline, by fitting a copy of it in each fold."""

import inspect
from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from gk._utils.workers import Workers
from gk.graphs import GraphSet
from gk.kernels import Kernel
from gk.learn import graph_process
from gk.learn.cross_validation.folds import Fold
from gk.learn.cross_validation.metrics import Metric
from gk.learn.cross_validation.problem import Answers, Outcome, Target, settings_of
from gk.learn.cross_validation.shared_matrices import SharedMatrices
from gk.learn.model import GraphModel, SupervisedModel
from gk_core.common.arrays import Floats, Offsets


def task_of(model: Any, task: str | None) -> str | None:
    if isinstance(model, type):
        raise TypeError(f"kernel must be an instance, not a class. Add the brackets: {model.__name__}().")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise TypeError(
            "kernel must be a gk kernel such as gk.WeisfeilerLehman(), a model such as gk.Regressor() "
            f"or a pipeline that ends in one, not {model!r}."
        )
    own = "classification" if is_classifier(model) else "regression" if is_regressor(model) else task
    if task not in (None, own):
        raise ValueError(f"This model does {own}, not {task}. Leave out task, or choose another model.")
    return own


def converted(model: Any, graphs: Any) -> Any:
    """The graphs as the model's first step reads them, if that is gk's. Other steps get them as they were given."""
    first = _first_step(model)
    if isinstance(first, Kernel):
        return first.convert(graphs, anew=True)
    return first._convert(graphs, None) if isinstance(first, GraphModel) else graphs


def judge_model(
    model: Any,
    given: Any,
    targets: list[Target],
    options: dict[str, list[Any]],
    metric: Metric,
    progress: bool | None,
) -> None:
    """Fills in the targets' outcomes."""
    variants = [(params, clone(model).set_params(**params)) for params in settings_of(options)]
    jobs = [(target, fold) for target in targets for fold in target.folds]
    # Settings that differ only after the kernel run together, and share its matrix.
    steps = list(dict.fromkeys(repr(_first_step(variant)) for _, variant in variants))
    variants.sort(key=lambda pair: steps.index(repr(_first_step(pair[1]))))
    with Workers(1, progress).bar("Folds", len(variants) * len(jobs)) as advance:
        for _, run in groupby(variants, lambda pair: repr(_first_step(pair[1]))):
            alike = list(run)
            ask = _Asker(alike[0][1], given, shares=len(variants) * len(jobs) > 1)
            for params, variant in alike:
                for target, fold in jobs:
                    merit = _inner_merit(ask, variant, target, fold, metric) if len(variants) > 1 else 0
                    if target.would_improve(fold, merit):
                        answers = ask(variant, target, fold.train, fold.test)
                        target.outcomes[fold.number] = Outcome(merit, params, answers)
                    advance()
            del ask


def _inner_merit(ask: Callable[..., Answers], model: Any, target: Target, fold: Fold, metric: Metric) -> float:
    """The answers of all inner folds are scored together, since one alone may lack a rare class."""
    rows, parts = [], []
    for fitted, held in fold.inner_splits():
        if len(np.unique(target.values[fitted])) > 1:
            rows.append(fold.train[held])
            parts.append(ask(model, target, fitted, rows[-1]))
    if not parts:
        return -np.inf
    joined: Any = (None if some[0] is None else np.concatenate(some) for some in zip(*parts, strict=True))
    return metric.merit(target, np.concatenate(rows), Answers(*joined))


class _Asker:
    """Fits a copy of a model to some graphs, and gives its answers for others."""

    def __init__(self, model: Any, given: Any, shares: bool) -> None:
        self._graphs, self._matrices, first = converted(model, given), None, _first_step(model)
        # An approximate model never needs the whole matrix.
        exact = isinstance(first, SupervisedModel) and len(self._graphs) <= graph_process.MOST_EXACT
        if shares and isinstance(self._graphs, GraphSet) and (exact or isinstance(first, Kernel)):
            self._matrices = SharedMatrices(self._graphs, Workers(first.n_jobs, progress=False))
            self._graphs = self._matrices.graphs

    def __call__(self, model: Any, target: Target, train: Offsets, test: Offsets) -> Answers:
        model, X = self._copy(model), _safe_indexing(self._graphs, test)
        # A semi-supervised model would take the class -1 for a blank.
        extra = {"labelled": np.ones(len(train), bool)} if _takes(model.fit, "labelled") else {}
        model.fit(_safe_indexing(self._graphs, train), target.truth(train), **extra)
        last = model[-1] if isinstance(model, Pipeline) else model
        if target.classes is None:
            parts = model.predict(X, return_std=True) if _takes(last.predict, "return_std") else [model.predict(X)]
            return Answers(*(np.asarray(part, np.float64).reshape(len(test)) for part in parts))
        probabilities = decisions = None
        if hasattr(model, "predict_proba"):
            probabilities = _for_all_classes(model.predict_proba(X), model, target, 0)
        # With three classes, an SVM's values for the three duels would pass for a value of each class.
        duels = getattr(last, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2
        if hasattr(model, "decision_function") and not duels:
            values = np.asarray(model.decision_function(X))
            values = np.column_stack([-values, values]) if values.ndim == 1 else values
            if values.shape[1] == len(model.classes_):
                decisions = _for_all_classes(values, model, target, values.min())
        return Answers(np.asarray(model.predict(X)), None, probabilities, decisions)

    def _copy(self, model: Any) -> Any:
        model = clone(model)
        first = _first_step(model)
        if isinstance(first, GraphModel):
            first.verbose = False
        if self._matrices is not None and isinstance(first, Kernel):
            model.steps[0] = model.steps[0][0], self._matrices.stand_in(first)
        elif self._matrices is not None:
            first._stand_in = self._matrices.stand_in
        return model


def _first_step(model: Any) -> Any:
    return model.steps[0][1] if isinstance(model, Pipeline) else model


def _takes(function: Any, parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


def _for_all_classes(values: Any, model: Any, target: Target, unseen: float) -> Floats:
    """A fold's training graphs may lack some class."""
    assert target.classes is not None
    table = np.full((len(values), len(target.classes)), unseen, np.float64)
    table[:, target.classes.searchsorted(model.classes_)] = values
    return table
