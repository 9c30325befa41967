"""How predictions compare with what was measured."""

from typing import Any, NamedTuple

import numpy as np

from gk._utils.docstrings import with_parameters
from gk._utils.optional import require
from gk.graphs.attributes import missing
from gk.learn.cross_validation.metrics import positive_class, ranked_counts, roc_area
from gk.learn.cross_validation.problem import Answers
from gk.learn.evaluation import Evaluation
from gk.learn.model import SupervisedModel
from gk.learn.targets import as_targets, target_names
from gk.plot.common import PLAIN_TEXT, axes_or_new, target_index, with_plot_parameters
from gk_core.common.arrays import Array, Flags, Floats

_SQUARE = (5.6, 5.4)
_MOST_ERROR_BARS = 300  # More would hide the points, so a seeded sample gets them.
_MOST_CURVES = 10  # As many as there are colours.
_MOST_BINS = 10

_with_source = with_parameters("""
    source : Evaluation, Regressor or Classifier
        The result of `gk.evaluate`, whose first repeat is drawn; or a fitted model.
    graphs : graphs, optional
        For a model, graphs that it has not learnt from.
    y : array, optional
        Their targets. By default their own.
    target : name or int, optional
        Which of several targets. By default the first.
""")


class _Tested(NamedTuple):
    truth: Array
    answers: Answers
    classes: Array | None


@with_plot_parameters
@_with_source
def predicted(source: Any, graphs: Any = None, y: Any = None, *, target: Any = None, ax: Any = None) -> Any:
    """Draws predicted quantities against the measured ones, with error bars of one standard deviation.

    Returns
    -------
    matplotlib figure

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(40)
    >>> figure = gk.plot.predicted(gk.evaluate(gk.WeisfeilerLehman(), graphs, graphs.sizes / 10, folds=3))
    """
    truth, (means, deviations, *_), classes = _tested(source, graphs, y, target)
    if classes is not None:
        raise ValueError("These targets are classes. Draw them with roc or calibration.")
    ax, errors = axes_or_new(ax, _SQUARE), means - truth
    low, high = min(truth.min(), means.min()), max(truth.max(), means.max())
    margin = 0.06 * ((high - low) or 1)
    _square(ax, low - margin, high + margin, "measured", "predicted")
    facts = [f"RMSE {np.sqrt(np.mean(errors**2)):.3g}", f"MAE {abs(errors).mean():.3g}"]
    facts += [f"R² {1 - np.mean(errors**2) / truth.var():.3f}"] if truth.var() else []
    caption = f"{len(truth):,} graphs"
    if deviations is not None:
        some = np.sort(np.random.default_rng(0).permutation(len(truth))[:_MOST_ERROR_BARS])
        ends = means[some] - deviations[some], means[some] + deviations[some]
        ax.vlines(truth[some], *ends, color="C0", alpha=0.3, linewidth=0.9)
        caption += "\nbars: ±1 standard deviation" + (f", on {len(some)} of them" if len(some) < len(truth) else "")
    size = float(np.clip(8000 / len(truth), 3, 26))
    ax.scatter(truth, means, s=size, color="C0", alpha=0.75, edgecolors="white", linewidths=size / 60, zorder=3)
    ax.text(0.04, 0.96, "\n".join(facts), transform=ax.transAxes, va="top", linespacing=1.5)
    ax.text(0.97, 0.03, caption, transform=ax.transAxes, ha="right", va="bottom", color="0.4", fontsize="small")
    return ax.figure


@with_plot_parameters
@_with_source
def roc(source: Any, graphs: Any = None, y: Any = None, *, target: Any = None, ax: Any = None) -> Any:
    """Draws the ROC curve of the class that is looked for, or with more than two classes of each against the rest.

    Returns
    -------
    matplotlib figure

    Examples
    --------
    >>> figure = gk.plot.roc(gk.evaluate(gk.WeisfeilerLehman(), gk.synthetic_molecules(40), folds=3))
    """
    tested = _tested(source, graphs, y, target)
    if tested.classes is None:
        raise ValueError("These targets are quantities. Draw them with predicted or calibration.")
    # Probabilities mean the same in every fold, which a decision function need not.
    rankings = tested.answers.decisions if tested.answers.probabilities is None else tested.answers.probabilities
    curves, ax = _by_class(tested, rankings, _MOST_CURVES), axes_or_new(ax, _SQUARE)
    _square(ax, -0.02, 1.02, "false positive rate", "true positive rate")
    for label, members, values in curves:
        found, mistaken = ranked_counts(members, values)
        points = np.append(0, mistaken / mistaken[-1]), np.append(0, found / found[-1])
        ax.plot(*points, linewidth=2, label=f"class {label}: area {roc_area(found, mistaken):.3f}")
        if len(curves) == 1:
            ax.fill_between(*points, alpha=0.08, linewidth=0)
    _legend(ax, "lower right")
    return ax.figure


@with_plot_parameters
@_with_source
def calibration(source: Any, graphs: Any = None, y: Any = None, *, target: Any = None, ax: Any = None) -> Any:
    """Draws how often a class, or a target within its interval, occurs against how often the model expects it.

    Returns
    -------
    matplotlib figure

    Examples
    --------
    >>> graphs = gk.synthetic_molecules(80)
    >>> figure = gk.plot.calibration(gk.Classifier().fit(graphs[:40]), graphs[40:])
    """
    tested = _tested(source, graphs, y, target)
    if tested.classes is None:
        return _intervals(tested, ax)
    labels, members, chances = zip(*_by_class(tested, tested.answers.probabilities), strict=True)
    expected, observed, counts = _binned(np.concatenate(members), np.concatenate(chances))
    # Wilson's interval of one standard error, which stays inside 0 to 1.
    middle = (observed * counts + 0.5) / (counts + 1)
    reach = np.sqrt(observed * (1 - observed) * counts + 0.25) / (counts + 1)
    ax, label = axes_or_new(ax, _SQUARE), f"class {labels[0]}" if len(labels) == 1 else "all classes"
    ax.plot(expected, observed, marker="o", markersize=5, label=f"{label}, ±1 standard error")
    ax.vlines(expected, middle - reach, middle + reach, alpha=0.45, linewidth=1.2)
    top = min(1, 1.15 * max(expected.max(), (middle + reach).max()))
    _square(ax, -0.02 * top, 1.02 * top, "predicted probability", "share that is in the class")
    _legend(ax, "upper left")
    return ax.figure


def _intervals(tested: _Tested, ax: Any) -> Any:
    from scipy.special import erf

    if tested.answers.deviations is None:
        raise ValueError("This model gives no standard deviations to check. Use gk.Regressor.")
    errors = abs(tested.answers.predictions - tested.truth)
    levels = np.sort(erf(errors / np.maximum(tested.answers.deviations, 1e-150) / np.sqrt(2)))
    ax = axes_or_new(ax, _SQUARE)
    _square(ax, -0.02, 1.02, "probability of the interval", "share of the targets inside it")
    shares = np.arange(len(levels) + 1) / len(levels)
    ax.step([0, *levels, 1], [*shares, 1], where="post", linewidth=2)
    for place, align, text in ((0.04, "left", "error bars too wide"), (0.96, "right", "error bars too narrow")):
        ax.text(place, 1 - place, text, transform=ax.transAxes, ha=align, va="center", color="0.4", fontsize="small")
    return ax.figure


def _binned(members: Flags, chances: Floats) -> tuple[Floats, Floats, Array]:
    """Each bin's mean probability, share of members and size.

    The bins are a compromise between equal sizes and equal widths, so that a rare class has some where it is likely.
    """
    bins = int(np.clip(np.sqrt(len(chances)) / 2, 2, _MOST_BINS))
    ranks = np.sort(chances).searchsorted(chances) / len(chances)
    codes = np.unique(((ranks + chances / (chances.max() or 1)) / 2 * bins).astype(int), return_inverse=True)[1]
    counts = np.bincount(codes)
    return np.bincount(codes, chances) / counts, np.bincount(codes, members) / counts, counts


def _by_class(tested: _Tested, table: Floats | None, most: int | None = None) -> list[tuple[Any, Flags, Floats]]:
    """The label, members and column of each class to draw. Of more than `most` classes, these are the commonest."""
    if table is None or tested.classes is None:
        raise ValueError("This model gives no probabilities. Use gk.Classifier, or another that has predict_proba.")
    members = np.array([tested.truth == label for label in tested.classes])
    counts = members.sum(axis=1)
    if np.count_nonzero(counts) < 2:
        raise ValueError(f"A curve needs graphs of two of the classes {tested.classes.tolist()}. Check the targets.")
    commonest = np.sort((-counts).argsort(kind="stable")[:most])
    codes = [positive_class(counts / counts.sum())] if len(counts) == 2 else commonest[counts[commonest] > 0]
    return [(tested.classes[code], members[code], table[:, code]) for code in codes]


def _tested(source: Any, graphs: Any, y: Any, target: Any) -> _Tested:
    if isinstance(source, Evaluation):
        parts = source.by_target or {None: source}
        part = list(parts.values())[target_index(list(parts), target)]
        if part.fold_numbers is None or part.targets is None:
            raise ValueError("gk 0.1.0 kept no targets in an evaluation. Run gk.evaluate again.")
        rows = part.fold_numbers[0] >= 0
        tables = (getattr(part, name) for name in Answers._fields)
        first: Any = (table if table is None else table[0, rows] for table in tables)
        return _Tested(part.targets[rows], Answers(*first), part.classes)
    if not isinstance(source, SupervisedModel) or graphs is None:
        raise TypeError("Give the result of gk.evaluate, or a fitted Regressor or Classifier and some test graphs.")
    model: Any = source
    is_classifier = hasattr(model, "predict_proba")
    found = model.predict_proba(graphs) if is_classifier else np.array(model.predict(graphs, return_std=True))
    index, several = target_index(model.target_names_, target), model.several_targets_
    if is_classifier:
        classes, chances = (model.classes_[index], found[index]) if several else (model.classes_, found)
        answers = Answers(classes[chances.argmax(axis=1)], probabilities=chances)
    else:
        classes, answers = None, Answers(*(found[..., index] if several else found))
    y = getattr(graphs, "targets", None) if y is None else y
    truth = as_targets(y, len(answers.predictions), "graph", several)
    if truth.ndim == 2:
        truth = truth[:, _column(target_names(y, graphs), model.target_names_, index)]
    if not (rows := ~missing(truth)).any():
        raise ValueError("None of the graphs has a target. Give some that were measured.")
    truth = truth[rows]
    if not is_classifier:
        if odd := [value for value in truth.tolist() if isinstance(value, str) or not np.isfinite(value)]:
            raise ValueError(f"The target {odd[0]!r} is not a finite number. Correct it, or leave it blank.")
        truth = truth.astype(np.float64)
    known: Any = (part if part is None else part[rows] for part in answers)
    return _Tested(truth, Answers(*known), classes)


def _column(given: list[Any], fitted: list[Any], index: int) -> int:
    """The column of the test targets that holds a fitted target: by name if both have names, and otherwise by place."""
    are_named = all(names != list(range(len(names))) for names in (given, fitted))
    if are_named and fitted[index] in given:
        return given.index(fitted[index])
    if are_named or len(given) != len(fitted):
        raise ValueError(f"The test graphs have the targets {given}, but the model has {fitted}. Give the same.")
    return index


def _square(ax: Any, low: float, high: float, xlabel: str, ylabel: str) -> None:
    """Equal axes with their diagonal."""
    ax.axline((low, low), (high, high), color="0.55", linewidth=1, linestyle=(0, (4, 3)), zorder=1)
    ax.set(xlim=(low, high), ylim=(low, high), xlabel=xlabel, ylabel=ylabel, aspect="equal", axisbelow=True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(require("matplotlib.ticker").MaxNLocator(8, steps=[1, 2, 5, 10]))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")


def _legend(ax: Any, place: str) -> None:
    for text in ax.legend(loc=place, frameon=False).get_texts():
        text.set(**PLAIN_TEXT)
