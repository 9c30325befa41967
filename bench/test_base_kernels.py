"""Subtree patterns and shortest paths with base kernels, on the inputs that are hard for them."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import grakel
import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone

import gk
from bench import baselines, data
from bench.measure import best_time, in_new_process


def assert_right(kernel, graphs, matrix):
    """The matrix is positive semi-definite, and has the baseline's values for graphs that the baseline can do."""
    assert np.linalg.eigvalsh(matrix).min() > -1e-9 * len(matrix)
    chosen = np.diff(graphs.first_arcs).argsort(kind="stable")[:3]
    raw = clone(kernel).set_params(normalize=False)
    want = baselines.gram(raw, [graph.to_networkx() for graph in graphs[chosen]])
    np.testing.assert_allclose(raw.diag(graphs[chosen]), want.diagonal(), rtol=1e-8)
    cosines = want / np.sqrt(np.outer(want.diagonal(), want.diagonal()))
    np.testing.assert_allclose(matrix[np.ix_(chosen, chosen)], cosines, rtol=1e-8, atol=1e-12)


def test_shortest_paths_on_vectors_beside_grakel(report):
    graphs = gk.VectorScaler().fit_transform(data.sample("ENZYMES"))
    kernel = gk.ShortestPath(node_kernel=gk.Linear(), n_jobs=1)
    objects = [graph.to_networkx() for graph in graphs if graph.alone.sizes[0] == 32]
    objects = [graph for graph in objects if nx.is_connected(graph)][:3]
    inputs = [[nx.to_numpy_array(graph), dict(graph.nodes(data="attrs"))] for graph in objects]
    theirs, matrix = best_time(lambda: grakel.ShortestPathAttr().fit_transform(inputs), runs=1)
    np.testing.assert_allclose(kernel(objects), matrix, rtol=1e-9)
    seconds, _ = best_time(lambda: kernel.set_params(node_kernel=gk.Gaussian(2))(graphs), runs=1)
    ours, theirs = seconds / (600 * 601 / 2), theirs / 6
    report(f"{seconds:.1f} s, {ours * 1e6:.0f} µs a pair; GraKeL {theirs * 1e3:.0f} ms, {theirs / ours:,.0f}x")
    assert theirs > 5000 * ours


@pytest.mark.parametrize("length_kernel", [None, gk.Gaussian(0.5), gk.BrownianBridge(1)], ids=repr)
@pytest.mark.parametrize(("node_kernel", "count"), [(None, 600), (gk.Gaussian(2), 60)], ids=["labels", "vectors"])
def test_real_weights(report, length_kernel, node_kernel, count):
    graphs = gk.VectorScaler().fit_transform(data.sample("ENZYMES", count))
    tails, heads = graphs.arc_ends()
    graphs = replace(graphs, weights=1 + np.sin(tails * heads + tails + heads) / 2)
    kernel = gk.ShortestPath(node_kernel=node_kernel, length_kernel=length_kernel, normalize=True, n_jobs=1)
    seconds, matrix = best_time(lambda: kernel(graphs), runs=1)
    each = 2 * seconds / count / (count + 1)
    report(f"{each * 1e6:,.1f} µs a pair")
    assert_right(kernel, graphs, matrix)
    assert each < (1e-3 if length_kernel else 1e-4)


@pytest.mark.parametrize(("dataset", "params"), [("PROTEINS", {}), ("IMDB-BINARY", {"max_branching": 2})])
def test_subtree_patterns_at_high_degree(report, dataset, params):
    graphs = data.sample(dataset)
    kernel = gk.SubtreePattern(normalize=True, **params)
    seconds, matrix = best_time(lambda: kernel(graphs), runs=1)
    report(f"{params} {seconds:.2f} s on every core")
    assert_right(kernel, graphs, matrix)


def test_subtree_patterns_of_height_two_at_any_degree(report):
    """The baseline cannot list these matchings, but without labels they have a closed form in the degrees."""
    graphs = data.sample("IMDB-BINARY")
    seconds, matrix = best_time(lambda: gk.SubtreePattern(2, normalize=True)(graphs), runs=1)
    report(f"{seconds:.2f} s on every core")

    def matchings(g, h):
        left, right = (Counter(graphs[[i]].degrees.tolist()).items() for i in (g, h))
        return sum(m * n * math.comb(a, k) * math.perm(b, k) for a, m in left for b, n in right for k in range(a + 1))

    g = graphs.sizes.argmax()
    for h in (*graphs.sizes.argsort()[-4:-1], 0):
        want = math.sqrt(Fraction(matchings(g, h) ** 2, matchings(g, g) * matchings(h, h)))
        assert matrix[g, h] == pytest.approx(want, rel=1e-9, abs=0)


@pytest.mark.parametrize("height", [5, 10])
def test_subtree_patterns_need_little_memory_at_any_height(report, height):
    setup = f"graphs = gk.read({str(data.find('tu/NCI1'))!r})"
    seconds, _, peak = in_new_process(setup, f"gk.SubtreePattern({height}, normalize=True)(graphs)")
    report(f"{seconds:.0f} s on every core, {peak / 1e9:.2f} GB")
    assert peak < 8 * 4110**2 + 1e9
