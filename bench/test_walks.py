"""The walk kernels have no cliffs, and each of their methods earns its place."""

import time

import numpy as np
import pytest

import gk
from bench import data
from bench.measure import best_time, in_new_process
from gk.kernels.walks import plan
from gk.kernels.walks.plan import Method
from gk_core.common import dispatch


def directed(graphs, two_way):
    """Keeps both arcs of a share of the edges, and one at random of the rest."""
    tails, heads = graphs.arc_ends()
    _, edge = np.unique(np.minimum(tails, heads) * len(tails) + np.maximum(tails, heads), return_inverse=True)
    both, upward = np.random.default_rng(0).random((2, len(tails)))[:, edge]
    kept = (both < two_way) | ((upward < 0.5) == (tails < heads))
    return gk.GraphSet.from_arcs(graphs.node_start, tails[kept], heads[kept], True, node_labels=graphs.node_labels)


def cpu_time(function, graphs, methods=Method):
    with plan.using(*methods):
        start = time.process_time()
        function(graphs)
        return time.process_time() - start


CASES = {
    "one-way": (2, {}, 0),
    "half two-way": (2, {}, 0.5),
    "no tottering": (6, {"tottering": False}, None),
}


@pytest.mark.parametrize("dataset", ["MUTAG", "PTC_MR", "NCI1"])
@pytest.mark.parametrize("case", CASES)
def test_marginalized_costs_little_more_than_the_plain_case(report, dataset, case):
    most, params, two_way = CASES[case]
    graphs, kernel = data.sample(dataset, 300), gk.MarginalizedWalk(edge_labels=False, n_jobs=1)
    variant = graphs if two_way is None else directed(graphs, two_way)
    plain, _ = best_time(lambda: kernel(graphs))
    other, _ = best_time(lambda: kernel.set_params(**params)(variant))
    report(f"{other / plain:.2f}x the plain {2e6 * plain / len(graphs) / (len(graphs) + 1):.1f} µs a pair")
    assert other < most * plain


PLAIN = {"edge_labels": False, "n_jobs": 1}
# An input that each method is there for. The series is not here, since nothing else sums finite walks on vectors.
# None stands for synthetic molecules of 1,000 atoms, which are too large for the grid.
EARNS_ITS_PLACE = {
    Method.SEQUENCES: (gk.RandomWalk(0.01, node_labels=False, **PLAIN), "NCI1", 300),
    Method.ELIMINATION: (gk.MarginalizedWalk(0.01, **PLAIN), "NCI1", 300),
    Method.GRID_CG: (gk.MarginalizedWalk(0.01, node_kernel=gk.Dirac(0.5), edge_kernel=gk.Dirac(0.9)), "NCI1", 60),
    Method.QUADRATIC_CG: (gk.RandomWalk(0.01, node_kernel=gk.Dirac(0.5), **PLAIN), None, 2),
    Method.MIXED_CG: (gk.MarginalizedWalk(0.01, node_kernel=gk.Dirac(0.5), **PLAIN), None, 2),
    Method.GAUSS_SEIDEL: (gk.MarginalizedWalk(0.01, tottering=False, n_jobs=1), "PTC_MR", 200),
    Method.BICGSTAB: (gk.MarginalizedWalk(0.01, tottering=False, node_labels=False, **PLAIN), "ENZYMES", 12),
}


@pytest.mark.parametrize("method", EARNS_ITS_PLACE)
def test_a_method_earns_its_place(report, monkeypatch, method):
    if method == Method.ELIMINATION:  # It is there for processors without AVX-512.
        monkeypatch.setattr(dispatch, "grid", dispatch.load("grid", dispatch.USABLE[:2][-1]))
    kernel, dataset, count = EARNS_ITS_PLACE[method]
    graphs = data.sample(dataset, count) if dataset else gk.synthetic_molecules(count, 1000)
    plans = Method, set(Method) - {method}
    present, absent = np.min([[cpu_time(kernel, graphs, methods) for methods in plans] for _ in range(3)], axis=0)
    report(f"{absent / present:.2f}x slower without it than {2e6 * present / count / (count + 1):.2f} µs a pair")
    assert absent > 1.5 * present


@pytest.mark.parametrize("dataset", ["PROTEINS", "IMDB-BINARY"])
@pytest.mark.parametrize("kernel", [gk.VertexWalk, gk.MarginalizedWalk, gk.RandomWalk])
def test_whole_sets_run_with_defaults(report, dataset, kernel):
    graphs = data.sample(dataset)
    seconds, matrix = best_time(lambda: kernel(normalize=True).fit_transform(graphs), runs=1)
    report(f"{seconds:.2f} s on every core")
    assert ((matrix >= 0) & (matrix <= 1)).all()


@pytest.mark.parametrize("kernel", ["MarginalizedWalk()", "RandomWalk()", "VertexWalk(node_kernel=gk.Dirac(0.5))"])
def test_the_largest_graph_of_dd_against_itself(report, kernel):
    setup = f"graphs = gk.read({str(data.find('tu/DD.zip'))!r}); g = graphs[graphs.sizes.argmax()]"
    seconds, _, peak = in_new_process(setup, f"assert gk.{kernel}(g, g) > 0")
    report(f"{seconds:.1f} s, {peak / 1e9:.2f} GB")
    assert peak < 3e9


# The most that `gradient` has been seen to cost in calls of the kernel, the kernel, and the number of molecules.
GRADIENTS = {
    "never-zero": (2.5, gk.molecular_kernel(), 200),
    "default": (2.5, gk.MarginalizedWalk(), 200),
    "no tottering": (4, gk.molecular_kernel(tottering=False), 20),
    "max_length": (5, gk.molecular_kernel(max_length=5), 50),
    "exponential": (9, gk.RandomWalk(0.1, "exponential", node_kernel=gk.Dirac(0.5)), 50),
}


@pytest.mark.parametrize("case", GRADIENTS)
def test_a_gradient_costs_a_few_values(report, known_shortfall, case):
    most, kernel, count = GRADIENTS[case]
    graphs = gk.read(data.find("molecules/lipophilicity.csv"))[:count]
    kernel.set_params(n_jobs=1)
    values, slopes = np.min([(cpu_time(kernel, graphs), cpu_time(kernel.gradient, graphs)) for _ in range(3)], axis=0)
    report(f"{slopes / values:.2f}x the values' {2e6 * values / count / (count + 1):.2f} µs a pair")
    assert slopes < most * values
    known_shortfall(slopes < 2.5 * values, "2.5x")
