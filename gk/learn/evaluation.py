"""Nested cross-validation of kernels, models and pipelines."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from gk._utils.stored import Stored
from gk._utils.validation import check_int
from gk.graphs import GraphSet, as_graphs
from gk.graphs.attributes import blanked
from gk.kernels import Kernel
from gk.learn.cross_validation.folds import Fold, make_folds
from gk.learn.cross_validation.kernels import judge_kernel
from gk.learn.cross_validation.metrics import Metric, choose_metrics
from gk.learn.cross_validation.problem import Answers, Target, options_of, read_targets, strata_of
from gk.learn.cross_validation.report import report
from gk_core.common.arrays import Array, Floats, Offsets


@dataclass(frozen=True, eq=False)
class Evaluation(Stored):
    """The result of `gk.evaluate`. `mean` and `std` are those of `scores`, and `trivial` is the mean to beat.

    Attributes
    ----------
    metric : str
        The first that `scoring` names. By default "accuracy" or "R²".
    scores : array
        The score of each outer fold, repeat after repeat. A fold in which it has no meaning is left out.
    chosen : list of dict
        The parameters that each outer fold chose.
    predictions : array of shape (repeats, graphs)
        Each graph's prediction by the model that did not see it. It is NaN or None for a graph that was not tested.
    deviations : array of that shape, or None
        The standard deviation about each predicted quantity, if the model gives one.
    probabilities, decisions : arrays of shape (repeats, graphs, classes), or None
        The probabilities and the decision function, if the model has them.
    fold_numbers : array of shape (repeats, graphs)
        The fold that tested each graph, or -1.
    targets, classes : arrays
        The true targets, and their sorted classes or None.
    fold_scores, trivial_scores : dict
        Under the name of each metric, its value in every fold: for the model, and for predicting the mean or the
        commonest class. NaN marks a fold in which it has no meaning. `means` and `trivial_means` average them.
    by_target : dict
        With several targets, the `Evaluation` of each. This one then has their mean scores, and their `predictions`
        and `targets` along a last axis.
    """

    metric: str
    scores: Floats
    chosen: list[dict[str, Any]]
    predictions: Array
    deviations: Floats | None = None
    probabilities: Floats | None = None
    decisions: Floats | None = None
    fold_numbers: Offsets | None = None
    targets: Array | None = None
    classes: Array | None = None
    fold_scores: dict[str, Floats] = field(default_factory=dict)
    trivial_scores: dict[str, Floats] = field(default_factory=dict)
    by_target: dict[Any, "Evaluation"] = field(default_factory=dict)

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def std(self) -> float:
        return float(self.scores.std())

    @property
    def trivial(self) -> float | None:
        return self.trivial_means.get(self.metric)

    @property
    def means(self) -> dict[str, float]:
        return {name: float(np.nanmean(scores)) for name, scores in self.fold_scores.items()}

    @property
    def trivial_means(self) -> dict[str, float]:
        return {name: float(np.nanmean(scores)) for name, scores in self.trivial_scores.items()}

    @property
    def best_params(self) -> dict[str, Any]:
        """The setting that was chosen most often."""
        commonest = Counter(map(repr, self.chosen)).most_common(1)[0][0]
        return next(params for params in self.chosen if repr(params) == commonest)

    @property
    def class_shares(self) -> Floats:
        assert self.classes is not None
        counts = np.array([np.sum(self.targets == label) for label in self.classes])
        return np.asarray(counts / counts.sum())

    def held_out(self, name: str) -> Array:
        """The attribute `name` of one target for the tested graphs, with a row for each, repeat after repeat."""
        assert self.fold_numbers is not None
        values, (repeats, graphs) = getattr(self, name), (self.fold_numbers >= 0).nonzero()
        return np.asarray(values[graphs] if name == "targets" else values[repeats, graphs])

    def __repr__(self) -> str:
        return report(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 0.1.0 kept only the first four fields."""
        vars(self).update(vars(Evaluation(**state)))


def evaluate(
    kernel: Any,
    graphs: Any,
    y: Any = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    scoring: Any = None,
    folds: Any = 10,
    groups: Any = None,
    repeats: int | None = None,
    inner_folds: int = 3,
    task: str | None = None,
    random_state: int | None = 0,
    progress: bool | None = None,
) -> Evaluation:
    """Estimates how well a kernel, a model or a pipeline predicts graphs that it has not seen.

    Parameters
    ----------
    kernel : gk kernel, model or scikit-learn pipeline
        What to judge. It is not changed. A kernel is judged by an SVM, or by kernel ridge regression.
    graphs : graphs
        A `GraphSet`, or anything that `gk.as_graphs` or the pipeline takes.
    y : array of shape (graphs,) or (graphs, targets), optional
        By default the graphs' targets. -1 is a class like any other. In a table, NaN or None marks a blank.
    grid : mapping, optional
        Values to try for the parameters, among which each fold chooses from its training graphs. For a kernel, `C`
        (1e-3 to 1e3) or `ridge` (1e-5 to 10) is always searched, and may be given. Both refer to a Gram matrix
        scaled to a mean diagonal of 1.
    scoring : name, scikit-learn scorer, or a list of them, optional
        "rmse", "mae", "accuracy", "roc_auc", "pr_auc", or any name that scikit-learn knows. The first gives `scores`
        and chooses the parameters, except that ridge regression goes by squared error. By default accuracy or R².
    folds : int, "scaffold", a scikit-learn splitter or a fixed split
        A number makes stratified folds at random, and "scaffold" five that share no Bemis-Murcko scaffold. A fixed
        split is `(train, test)` as indices or masks, a list of such pairs, or a value for each graph: "train", "valid"
        or "test", or the number of its fold. Other text names a column of `graph_data` with such values.
    groups : array, "scaffold" or the name of a column, optional
        Graphs of one group stay in one fold. A splitter is given them as its `groups`.
    repeats : int, optional
        How often the graphs are split into folds anew. By default three times for a kernel without groups, else once.
    inner_folds : int
        The number of folds that choose the parameters. Ridge regression uses leave-one-out.
    task : "classification" or "regression", optional
        By default the model's. For a kernel, regression if some target is not a whole number, or if most are distinct.
    random_state : int or None
        The seed of the splits.
    progress : bool, optional
        Whether to show a progress bar. By default only on long runs in a terminal.

    Returns
    -------
    Evaluation
        It has the `mean` and `std` of the folds' `scores`, the `trivial` predictor's mean, the `means` of all usual
        metrics, the `chosen` parameters, and the held-out `predictions` with their `deviations` or `probabilities`.

    Raises
    ------
    MemoryError
        Before any work, if a kernel's Gram matrix and one fold's copies do not fit. If only a few folds fit at once,
        fewer threads are used.

    Examples
    --------
    >>> graphs = [make(size) for make in (networkx.cycle_graph, networkx.star_graph) for size in range(5, 14)]
    >>> result = gk.evaluate(gk.WeisfeilerLehman(normalize=True), graphs, [0] * 9 + [1] * 9, folds=3)
    >>> result.mean, result.trivial
    (1.0, 0.5)
    """
    given, options = list(graphs) if hasattr(graphs, "__next__") else graphs, options_of(grid)
    if isinstance(kernel, Kernel):
        graphs = kernel.convert(given, anew=True)
    else:
        from gk.learn.cross_validation import estimators

        task, graphs = estimators.task_of(kernel, task), estimators.converted(kernel, given)
    count = graphs.shape[0] if hasattr(graphs, "shape") else len(graphs)
    targets, several = read_targets(y, graphs, count, task)
    metrics = choose_metrics(scoring, targets[0].classes is not None, graphs)
    splits = _split(kernel, given, graphs, targets, folds, groups, repeats, inner_folds, random_state)

    with warnings.catch_warnings():
        # scikit-learn warns of scores without a meaning and of small classes, which folds often have.
        warnings.filterwarnings("ignore", module="sklearn.metrics")
        warnings.filterwarnings("ignore", "The number of unique classes")
        # This comes first, so that a score that cannot be used is refused before the work.
        trivial = [_trivial_scores(target, metrics, len(splits)) for target in targets]
        if isinstance(kernel, Kernel):
            judge_kernel(kernel, given, graphs, targets, options, metrics[0], progress)
        else:
            estimators.judge_model(kernel, given if options else graphs, targets, options, metrics[0], progress)
        results = [_result(target, metrics, splits, scores) for target, scores in zip(targets, trivial, strict=True)]
    return _joined(results, [target.name for target in targets]) if several else results[0]


def _split(
    model: Any,
    given: Any,
    graphs: Any,
    targets: list[Target],
    folds: Any,
    groups: Any,
    repeats: int | None,
    inner_folds: int,
    seed: Any,
) -> list[Fold]:
    """Also gives each target its part of the folds."""
    dealt = isinstance(folds, Integral) or (isinstance(folds, str) and folds == "scaffold")
    if repeats is None:
        repeats = 3 if isinstance(model, Kernel) and isinstance(folds, Integral) and groups is None else 1
    if check_int("repeats", repeats, 1) > 1 and not dealt:
        raise ValueError("Only folds that are drawn at random can be repeated. Leave out repeats.")
    if isinstance(folds, str) or isinstance(groups, str):
        # A scaffold has all labels, also those that the model does not read.
        whole = isinstance(graphs, GraphSet) and graphs.is_molecules
        graphs = given if isinstance(given, GraphSet) else graphs if whole else as_graphs(given)
    strata = strata_of(targets)
    y = targets[0].truth(slice(None)) if len(targets) == 1 else strata
    splits = make_folds(folds, groups, repeats, inner_folds, graphs, y, strata, seed)
    for target in targets:
        target.take_folds(splits)
    return splits


def _scores(target: Target, metrics: list[Metric], count: int, ask: Callable[[Fold], Answers]) -> dict[str, Floats]:
    """Each metric in each of `count` folds. A metric that has no meaning in any of them is left out."""
    table = np.full((len(metrics), count), np.nan)
    for fold in target.folds:
        answers = ask(fold)
        table[:, fold.number] = [metric.score(target, fold.test, answers) for metric in metrics]
    return {metric.name: row for metric, row in zip(metrics, table, strict=True) if not np.isnan(row).all()}


def _trivial_scores(target: Target, metrics: list[Metric], count: int) -> dict[str, Floats]:
    return _scores(target, metrics, count, lambda fold: target.trivial_answers(fold.train, len(fold.test)))


def _result(target: Target, metrics: list[Metric], folds: list[Fold], trivial: dict[str, Floats]) -> Evaluation:
    scores, metric = _scores(target, metrics, len(folds), lambda f: target.outcomes[f.number].answers), metrics[0].name
    if metric not in scores:
        raise ValueError(
            f"{metric} has no meaning in any fold for {target.title}. It may need each class among the test graphs, "
            "or a model with probabilities. Use fewer folds, or another score."
        )
    numbers = np.full((folds[-1].repeat + 1, len(target.known)), -1)
    repeats = np.concatenate([np.full(len(fold.test), fold.repeat) for fold in target.folds])
    places = repeats, np.concatenate([fold.test for fold in target.folds])
    numbers[places] = np.concatenate([np.full(len(fold.test), fold.number) for fold in target.folds])

    def placed(parts: Any, are_classes: bool) -> Any:
        if any(part is None for part in parts):
            return None
        values = np.concatenate(parts)
        table = np.zeros((*numbers.shape, *values.shape[1:]), values.dtype)
        table[places] = values
        return _with_blanks(table, numbers < 0, are_classes)

    classify = target.classes is not None
    answers = (target.outcomes[fold.number].answers for fold in target.folds)
    predictions, deviations, probabilities, decisions = zip(*answers, strict=True)
    return Evaluation(
        metric,
        scores[metric][~np.isnan(scores[metric])],
        [target.outcomes[fold.number].params if fold.number in target.outcomes else {} for fold in folds],
        placed(predictions, classify),
        placed(deviations, False),
        placed(probabilities, False),
        placed(decisions, False),
        fold_numbers=numbers,
        targets=_with_blanks(target.truth(slice(None)).copy(), ~target.known, classify),
        classes=target.classes,
        fold_scores=scores,
        trivial_scores={name: values for name, values in trivial.items() if name in scores},
    )


def _with_blanks(values: Array, gaps: Array, are_classes: bool) -> Array:
    if are_classes:
        return blanked(values, gaps) if gaps.any() else values
    values[gaps] = np.nan
    return values


def _joined(results: list[Evaluation], names: list[Any]) -> Evaluation:
    """A fold's score is the mean over the targets that have one in it."""

    def means(tables: list[dict[str, Floats]]) -> dict[str, Floats]:
        shared = [name for name in tables[0] if all(name in table for table in tables)]
        stacks = {name: np.ma.masked_invalid([table[name] for table in tables]) for name in shared}
        return {name: stack.mean(axis=0).filled(np.nan) for name, stack in stacks.items()}

    def stacked(arrays: list[Any]) -> Array:
        return np.stack(arrays, axis=-1, dtype=object if len({array.dtype.kind for array in arrays}) > 1 else None)

    scores, metric = means([result.fold_scores for result in results]), results[0].metric
    return Evaluation(
        metric,
        scores[metric][~np.isnan(scores[metric])],
        [dict(zip(names, some, strict=True)) for some in zip(*(result.chosen for result in results), strict=True)],
        stacked([result.predictions for result in results]),
        fold_numbers=stacked([result.fold_numbers for result in results]).max(axis=-1),
        targets=stacked([result.targets for result in results]),
        fold_scores=scores,
        trivial_scores=means([result.trivial_scores for result in results]),
        by_target=dict(zip(names, results, strict=True)),
    )
