import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import gk
from bench import baselines
from gk._utils.workers import Workers
from gk.kernels.common import refinement
from tests.examples import graphs, labelled, path, renumbered


def test_bond_types_count_by_default():
    single, double = path("CO", bonds=["single"]), path("CO", bonds=["double"])
    assert gk.WeisfeilerLehman(normalize=True)(single, double) < 1
    assert gk.WeisfeilerLehman(normalize=True, edge_labels=False)(single, double) == 1


def test_high_degrees_and_many_colours_match_the_definition():
    random = np.random.default_rng(0)
    objects = [labelled(nx.barabasi_albert_graph(700, 3, seed), random.integers(2, size=700)) for seed in (0, 0, 1)]
    kernel = gk.WeisfeilerLehman(3)
    assert (kernel(objects) == baselines.gram(kernel, objects)).all()


def test_dense_and_sparse_features_add_up():
    objects = [graph.to_networkx() for graph in gk.synthetic_molecules(40, mean_size=10)]
    kernel = gk.WeisfeilerLehman(2)
    want = baselines.gram(kernel, objects)
    assert (kernel.fit_transform(objects) == want).all()
    assert (kernel.transform(objects[::3]) == want[::3]).all()


def test_absurd_depth_is_refused():
    with pytest.raises(MemoryError, match="fewer iterations"):
        gk.WeisfeilerLehman(10**12)(path("CO"))


@pytest.mark.parametrize("kernel", [gk.WeisfeilerLehman(2), gk.WLAssignment(2)], ids=repr)
@given(graphs(), graphs())
def test_node_shares_sum_to_the_kernel_whatever_the_order(kernel, g, h):
    shares, shuffled = kernel.node_gram(g, h), renumbered(g)
    assert shares.sum() == pytest.approx(kernel(g, h))
    assert np.array_equal(kernel.node_gram(h, g), shares.T)
    assert np.array_equal(kernel.node_gram(shuffled, h), shares[list(shuffled)])


def test_like_nodes_share_an_assignment_evenly():
    assert gk.WLAssignment(1).node_gram(path("CCO"), path("CO")).tolist() == [[0.5, 0], [0.5, 0], [0, 2]]


@pytest.mark.parametrize("sizes", [[30] * 200, [0, 2500, 3, 0, 700] * 2, [5000]], ids=["small", "mixed", "one"])
@pytest.mark.parametrize("threads", [2, 5])
def test_threads_give_the_colours_of_one_thread(monkeypatch, sizes, threads):
    monkeypatch.setattr(refinement, "_FEWEST_NODES_A_RUN", 200)
    first, second = (
        gk.as_graphs([nx.gnm_random_graph(size, size, seed=start + seed) for seed, size in enumerate(sizes)])
        for start in (0, 1000)
    )

    def colours(workers):
        known, palette = refinement.refine(first, 4, None, workers)
        new, extended = refinement.refine(second, 4, palette, workers)
        return known.tolist(), new.tolist(), extended.end, refinement.name_colours(palette, first)

    assert colours(Workers(threads)) == colours(Workers(1))
