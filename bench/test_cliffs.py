"""Inputs on which a plain method is far slower than on molecules: hubs, long paths, rare labels and long vectors."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import gk
from bench import data
from bench.measure import best_time, in_new_process
from gk._utils.resources import usable_cores
from gk._utils.workers import Workers


def forum(size: int) -> nx.Graph:
    """Half of the nodes answer the first, and the others any earlier one."""
    rng = np.random.default_rng(0)
    return nx.Graph((node, int(rng.integers(node)) * (rng.random() < 0.5)) for node in range(1, size))


@pytest.mark.parametrize("graph", [nx.star_graph(800), forum(1000)], ids=["star", "forum"])
def test_nspdk_on_a_hub(report, graph):
    seconds, _ = best_time(lambda: gk.NSPDK(n_jobs=1)([graph]))
    report(f"{seconds:.3f} s")
    assert seconds < 0.25


def test_nspdk_refuses_quickly(report):
    graphs = gk.as_graphs([forum(100_000)])

    def refused():
        with pytest.raises(ValueError, match="smaller radius"):
            gk.NSPDK()(graphs)

    seconds, _ = best_time(refused)
    report(f"{seconds:.2f} s")
    assert seconds < 1


def test_graph_hopper_on_a_long_path(report):
    seconds, before, after = in_new_process(
        "import networkx; graphs = gk.as_graphs([networkx.path_graph(1000)])", "gk.GraphHopper()(graphs)"
    )
    report(f"{seconds:.2f} s and {(after - before) / 1e6:.0f} MB")
    assert after - before < 2e8


@pytest.mark.parametrize("kernel", [gk.GraphHopper(), gk.MarginalizedWalk(), gk.RandomWalk()], ids=repr)
def test_one_query_against_a_million_tiny_graphs(report, kernel):
    graphs = gk.synthetic_molecules(1_000_000, mean_size=4)
    seconds, _ = best_time(lambda: kernel(graphs[:1], graphs))
    report(f"{seconds:.2f} s on every core")
    assert seconds < 5


def test_one_marginalized_query_against_22_000_molecules(report):
    setup = f"graphs = gk.read({str(data.find('molecules/hiv.csv'))!r}, target=None, skip_invalid=True)[:22_000]"
    seconds, before, after = in_new_process(setup, "gk.nearest(gk.MarginalizedWalk(), graphs[7], graphs)")
    report(f"{seconds:.2f} s on every core, and {(after - before) / 1e6:.0f} MB more than reading them")
    assert seconds < 1.2


def test_predicting_one_molecule_as_a_whole_process(report, tmp_path):
    gk.save(gk.Regressor().fit(gk.read(data.find("molecules/lipophilicity.csv"), target="exp")), tmp_path / "model.gk")
    command = [sys.executable, "-m", "gk", "predict", tmp_path / "model.gk", "CC(=O)Oc1ccccc1C(=O)O"]
    seconds, _ = best_time(lambda: subprocess.run(command, check=True, capture_output=True), seconds=10)
    report(f"{seconds:.2f} s")
    assert seconds < 1.5


def test_wl_framework_on_dd(report):
    seconds, _, peak = in_new_process(f"graphs = gk.read({str(data.find('tu/DD.zip'))!r})", "gk.WLFramework()(graphs)")
    report(f"{seconds:.1f} s and {peak / 1e9:.1f} GB")
    assert peak < 8e9


def test_subtree_patterns_on_long_vectors(report):
    graphs, gaussian = data.with_vectors(data.sample("synthetic", 60), 1000), gk.Gaussian(30)
    ours, _ = best_time(lambda: gk.SubtreePattern(3, 0.5, node_kernel=gaussian)(graphs))
    walks, _ = best_time(lambda: gk.MarginalizedWalk(0.3, node_kernel=gaussian)(graphs))
    report(f"{ours:.2f} s; the marginalized kernel {walks:.2f} s")
    assert ours < 3 * walks


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
@pytest.mark.parametrize("kernel", [gk.WeisfeilerLehman(5), gk.NSPDK(), gk.Graphlet(), gk.ShortestPath()], ids=repr)
def test_preparation_gains_from_a_second_thread(report, known_shortfall, kernel):
    graphs = kernel.convert(data.sample("synthetic", 10_000 if isinstance(kernel, gk.NSPDK) else 50_000))
    jobs = [lambda threads=threads: kernel.prepare(graphs, None, Workers(threads)) for threads in (1, 2)]
    # They take turns, so that both meet the same load.
    one, two = np.min([[best_time(job, runs=1)[0] for job in jobs] for _ in range(7)], axis=0)
    report(f"{one:.3f} s, and {one / two:.2f}x on two threads")
    assert one / two >= 1.4
    known_shortfall(one / two >= 1.7, "1.7x")
