"""The kernels that suit a network, and their shares, from the labelled nodes alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gk.learn.calibration import ClassScores
from gk.learn.graph_process import even_sample
from gk.learn.likelihood import learn_mixture
from gk.networks.base import NodeKernel
from gk.networks.features import kind_of
from gk.networks.hops import Hops
from gk.networks.kernels import CoCitation, Diffusion, HubAuthority, Smoothed, Text
from gk.networks.network import Network
from gk.nodes.process import Mix, NodeProcess
from gk_core.common.arrays import Floats, Offsets

MOST_WEIGHED = 1200  # The labelled nodes on which kernels are weighed by likelihood.
_LEAST_SAMPLE = 500  # A smaller sample of the labels holds too few neighbours to judge the kernels on links.
_RIDGES = 0.03, 0.1, 0.3, 1, 3
_LEAST_SHARE = 0.02  # A kernel that explains less than this share of what all explain together is dropped.
_MOST_HUB_LINKS = 2e6  # With more, trying HubAuthority would take longer than all the rest.
# With fewer labels, a mix may lower the squared error and yet classify worse. So it must also miss fewer.
_LEAST_TO_TRUST_ERRORS = 300
_FALLBACK = 0.001  # The share that features get in a mix that chose only links.
_MOST_TOPIC_PAIRS = 5e7  # With more pairs of a node and a label, radial kernels on topics are not tried.
_TRIAL_STEPS = 3  # The steps of conjugate gradients in the rough fit of a series.
_LEAST_GAIN = 0.02  # A series is dropped if the squared error then grows by less than this share.


class Choice(NamedTuple):
    mix: Mix
    ridge: float
    method: str


class _Trial(NamedTuple):
    """The squared error of each labelled node when it is left out, and 1 where its class is then missed."""

    mix: Mix
    ridge: float
    errors: Floats
    misses: Floats


def candidates(network: Network, count: int) -> tuple[list[NodeKernel], list[NodeKernel]]:
    """The kernels that may stand alone, and the others. `count` is the number of labels."""
    kind = kind_of(network)
    own: list[NodeKernel] = []
    if kind == "words":
        own = [Text(tfidf=True, normalize=True), Text(normalize=True)]
    if kind not in ("words", None) or network.numbers is not None:
        own += [Hops(0, "linear"), Hops(0)]
    if own and not network.adjacency.nnz:
        return own, []
    links: list[NodeKernel] = [CoCitation(normalize=True), Hops(features=False, degrees=True)]
    links += [HubAuthority()] if network.adjacency.nnz <= _MOST_HUB_LINKS else []
    if not own:
        return [Diffusion()], links
    sides = ["out", "in"] if network.is_directed else ["both"]
    hops = [*(Hops(1, "linear", links=side) for side in sides), Hops(2, "linear")]
    # Radial kernels on topics add little, and on a large network would take most of the time.
    on_topics = kind == "words" and network.numbers is None
    if not on_topics or count * len(network) <= _MOST_TOPIC_PAIRS:
        hops += [Hops(1), Hops(degrees=True)]
    return [*own, Smoothed(own[0], 0.85, normalize=True), Diffusion()], [*links, *hops]


def choose(process: NodeProcess, kernel: NodeKernel | None, ridge: float | None) -> Choice:
    """Chooses whichever of `kernel` and `ridge` is None."""
    count, ridges = len(process.known.labelled), _RIDGES if ridge is None else (ridge,)
    if kernel is not None:
        if ridge is None and count <= MOST_WEIGHED and process.is_exact([(1, kernel)]):
            return Choice([(1, kernel)], _leave_one_out(process, [(1, kernel)], ridges).ridge, "leave-one-out")
        return Choice([(1, kernel)], ridge or 1, "")
    plain, others = candidates(process.network, count)
    choice = _learn(process, plain, others, ridges)
    if kind_of(process.network) and not any(_reads_features(kernel) for _, kernel in choice.mix):
        # Features then still classify a node that no chain of links joins to a label.
        mix = [*((share * (1 - _FALLBACK), kernel) for share, kernel in choice.mix), (_FALLBACK, plain[0])]
        choice = choice._replace(mix=mix)
    return choice._replace(ridge=ridge or choice.ridge)


def _reads_features(kernel: NodeKernel) -> bool:
    return isinstance(kernel, Text | Smoothed) or (isinstance(kernel, Hops) and kernel.features)


def _learn(process: NodeProcess, plain: list[NodeKernel], others: list[NodeKernel], ridges: Sequence[float]) -> Choice:
    count = len(process.known.labelled)
    size = int(min(count, MOST_WEIGHED, process.affordable(plain + others, 8)))
    if size < min(count, _LEAST_SAMPLE):
        return _by_held_out(process, plain + others)
    sample = even_sample(process.known.codes, size)
    mix, noise, freedom = _by_likelihood(process, plain + others, sample)
    if size < count:
        return Choice(mix, noise, "marginal likelihood")
    # With few labels a mix fits some of their accidents. So it must clearly beat the best kernel alone.
    leaders = np.argsort(-freedom[: len(plain)])[:3]
    singles = [_leave_one_out(process, [(1, plain[index])], ridges) for index in leaders]
    single, mixed = min(singles, key=lambda trial: trial.errors.sum()), _leave_one_out(process, mix, ridges)
    wins = clearly_better(mixed.errors, single.errors)
    if count < _LEAST_TO_TRUST_ERRORS:
        guessing = np.full(count, 1 - 1 / len(process.known.classes))
        wins = wins and clearly_better(mixed.misses, single.misses, margin=1) and clearly_better(mixed.misses, guessing)
    best = mixed if wins else single
    return Choice(best.mix, best.ridge, "marginal likelihood and leave-one-out")


def clearly_better(losses: Floats, others: Floats, margin: float = 2) -> bool:
    """By some standard errors, and by the loss of one wrong node besides, since few nodes may agree by chance."""
    gains = others - losses
    return bool(gains.sum() > margin * gains.std() * len(gains) ** 0.5 + 2)


def _leave_one_out(process: NodeProcess, mix: Mix, ridges: Sequence[float]) -> _Trial:
    """With the best of the `ridges`."""
    blocks, targets = [(share, process.block(kernel)) for share, kernel in mix], process.known.one_hot
    trials = [(ridge, process.solve(blocks, targets, ridge)[1].means) for ridge in ridges]
    ridge, scores = min(trials, key=lambda trial: ((trial[1] - targets) ** 2).sum())
    misses = 1.0 * (scores.argmax(axis=1) != process.known.codes)
    # Only the differences between a node's scores count, and not their size, which is small for a kernel on links.
    leads, truth = scores - scores.mean(axis=1, keepdims=True), targets - 1 / targets.shape[1]
    leads *= max((leads * truth).sum(), 0) / ((leads**2).sum() or 1)
    return _Trial(mix, ridge, ((leads - truth) ** 2).sum(axis=1), misses)


def _by_likelihood(process: NodeProcess, kernels: list[NodeKernel], sample: Offsets) -> tuple[Mix, float, Floats]:
    """The mix, its ridge, and how much each of the kernels explains."""
    stack = np.empty((len(kernels), len(sample), len(sample)), np.float32)
    with process.workers.bar("Kernels", len(kernels)) as advance:
        for index, kernel in enumerate(kernels):
            stack[index] = process.block(kernel, sample)
            advance()
    codes = process.known.codes[sample]
    targets = ClassScores(codes, len(process.known.classes)).targets(codes)
    weights, noise, freedom = learn_mixture(stack, targets, process.workers)
    mix, total = _mix(kernels, weights * (freedom >= min(_LEAST_SHARE * freedom.sum(), freedom.max())))
    return mix, _rounded(max(noise / total, _RIDGES[0])), freedom


def _by_held_out(process: NodeProcess, kernels: list[NodeKernel]) -> Choice:
    """For a network on which no useful block of a series can be formed.

    The other kernels are weighed by likelihood. Their mix and each series then get a rough fit, and a share for what
    that adds to the scores of held-out nodes.
    """
    from scipy.optimize import nnls

    known, held = process.known, process.held_out()
    series = [kernel for kernel in kernels if process.operator(kernel).cost]
    rest = np.flatnonzero(~held)
    sample = rest[even_sample(known.codes[rest], min(MOST_WEIGHED, _LEAST_SAMPLE + 40 * len(known.classes)))]
    direct, noise, _ = _by_likelihood(process, [kernel for kernel in kernels if kernel not in series], sample)
    process.keep_only([*direct, *((1, kernel) for kernel in series)])
    trials = [(direct, noise, 20), *(([(1.0, kernel)], 1.0, _TRIAL_STEPS) for kernel in series)]
    # Centred targets spare the few steps the work of finding the sizes of the classes.
    targets, used_rows = known.one_hot - known.one_hot.mean(axis=0), ~held[:, np.newaxis]
    scores = [
        process.iterate(mix, known.labelled, targets, used_rows / ridge, steps)[1][held] for mix, ridge, steps in trials
    ]
    columns, truth = np.column_stack([each.ravel() for each in scores]), targets[held].ravel()
    used = np.ones(len(trials), bool)
    # A series takes most of the time of a fit. So the dearest go first, unless the error then grows noticeably.
    for index in np.argsort([0, *(-process.operator(kernel).cost for kernel in series)]):
        without = used & (np.arange(len(trials)) != index)
        if (
            without.any()
            and nnls(columns * without, truth)[1] ** 2 < (1 + _LEAST_GAIN) * nnls(columns * used, truth)[1] ** 2
        ):
            used = without
    shares = nnls(columns * used, truth)[0]
    shares = shares if shares.any() else 1.0 * used
    weights = np.append([shares[0] * share for share, _ in direct], shares[1:])
    mix, total = _mix([*(kernel for _, kernel in direct), *series], weights)
    ridge = _rounded((shares[0] * noise + shares[1:].sum()) / total)
    return Choice(mix, ridge, "marginal likelihood and held-out labels")


def _mix(kernels: list[NodeKernel], weights: Floats) -> tuple[Mix, float]:
    """The kernels that have weight, the heaviest first; and the sum of the weights."""
    total = float(weights.sum())
    return [(float(weights[i] / total), kernels[i]) for i in np.argsort(-weights) if weights[i] > 0], total


def _rounded(ridge: float) -> float:
    return float(f"{ridge:.2g}")
