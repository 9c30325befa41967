"""What must hold for every kernel."""

import pickle
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import gk
from bench import baselines
from gk.engine.scheduler import Comparison
from gk.kernels import BY_NAME
from gk.kernels.composite import Product
from tests.examples import graph_lists, path, renumbered


def alphabetical(a, b):
    return 0.8 ** abs(ord(a) - ord(b))


def near(a, b):
    return 1 / (1 + abs(a - b))


KERNELS = [
    gk.LabelCount(),
    gk.LabelCount(relative=False),
    gk.ShortestPath(),
    gk.ShortestPath(node_labels=False),
    gk.WeisfeilerLehman(2),
    gk.WeisfeilerLehman(4, edge_labels=False),
    gk.VertexWalk(0.3),
    gk.VertexWalk({"C": 0.2, "N": 1, "O": 0.5}, tottering=False, node_kernel=gk.Dirac(0.5)),
    gk.MarginalizedWalk(0.2),
    gk.MarginalizedWalk(0.3, tottering=False),
    gk.MarginalizedWalk({"C": 0.2, "N": 1, "O": 0.5}, start={"C": 1, "N": 0, "O": 3}, node_labels=False),
    gk.MarginalizedWalk(0.3, node_kernel=gk.Dirac() * gk.Gaussian(0.5), edge_kernel=gk.Gaussian(1)),
    gk.MarginalizedWalk(0.3, node_kernel=gk.Linear(), edge_kernel=gk.Dirac(0.4), tottering=False),
    gk.MarginalizedWalk(0.3, node_kernel=alphabetical, edge_kernel=alphabetical),
    gk.MarginalizedWalk(max_length=3),
    gk.RandomWalk(0.003),
    gk.RandomWalk(0.003, node_labels=False, edge_labels=False, tol=1e-12),
    gk.RandomWalk(0.2, "exponential"),
    gk.RandomWalk(1, max_length=4, tottering=False),
    gk.ShortestPath(length_kernel=gk.Gaussian(0.4)),
    gk.ShortestPath(length_kernel=gk.BrownianBridge(1.5)),
    gk.ShortestPath(length_kernel=gk.Linear() * gk.Dirac(0.2)),
    gk.ShortestPath(node_kernel=gk.Gaussian(0.5)),
    gk.ShortestPath(node_kernel=alphabetical, length_kernel=near),
    gk.ShortestPath(node_kernel=gk.Dirac(0.3), length_kernel=gk.Gaussian(1)),
    gk.ShortestPath(node_kernel=gk.Dirac() * gk.Linear(), length_kernel=gk.BrownianBridge(2)),
    gk.SubtreePattern(1, node_kernel=gk.Dirac(0.5)),
    gk.SubtreePattern(3),
    gk.SubtreePattern(4, {"C": 0.5, "N": 0, "O": 1.5}, tottering=False, max_branching=2),
    gk.SubtreePattern(3, exact_height=True, node_labels=False, max_branching=3),
    gk.SubtreePattern(3, node_kernel=gk.Gaussian(0.5), edge_kernel=gk.Dirac() * gk.Linear(), max_branching=3),
    0.7 * gk.WeisfeilerLehman(1, normalize=True) + 0.3 * gk.ShortestPath(node_labels=False),
    gk.LabelCount() * gk.SubtreePattern(2, normalize=True),
    gk.EdgeCount() + gk.WLFramework(gk.LabelCount(), 1) + 2 * gk.WeisfeilerLehman(1, normalize=True),
    gk.WLAssignment(2),
    gk.Radial(gk.WeisfeilerLehman(1), 4),
    gk.Radial(gk.LabelCount() + gk.ShortestPath(normalize="tanimoto"), 2, "gaussian"),
    gk.Radial(gk.EdgeCount(normalize=True), 0.5, "laplace") * gk.Radial(gk.WLAssignment(1), 3, normalize="tanimoto"),
    gk.EdgeCount(),
    gk.EdgeCount(relative=True, node_labels=False),
    gk.Graphlet(3),
    gk.Graphlet(4, relative=True),
    gk.Graphlet(5),
    gk.NSPDK(2, 2),
    gk.SimplePath(4),
    gk.SimplePath(2, "minimum"),
    gk.SimplePath(9, "presence", edge_labels=False),
    gk.Treelet(),
    gk.Treelet(4, node_labels=False),
    gk.OddSubtree(),
    gk.OddSubtree(2, 0.7, edge_labels=False),
    gk.SubgraphMatching(5),
    gk.SubgraphMatching(3, node_kernel=alphabetical),
    gk.SubgraphMatching(4, node_kernel=gk.Gaussian(0.5), edge_kernel=gk.Dirac(0.5) * gk.Linear()),
    gk.PyramidMatch(),
    gk.PyramidMatch(2, 3, node_labels=False),
    gk.GraphHopper(),
    gk.GraphHopper(gk.Gaussian(0.5)),
    gk.Propagation(2, width=0.3),
    gk.Propagation(2, vector_width=2, random_state=1),
    gk.MeanEmbedding(2, 0.7),
    gk.MeanEmbedding(0, 0.2, n_components=16),
    gk.MeanEmbedding(2, 0.5, n_components=7, random_state=1) + gk.LabelCount(),
    gk.SlicedWL(2, 5, 4, width=0.3),
    gk.SlicedWL(0, 3, 1, width=1, random_state=1),
    gk.WassersteinWL(2, 3),
    gk.WassersteinWL(0, node_labels=False),
    gk.WassersteinWL(2, 2, vectors=True),
    gk.WLFramework(iterations=2),
    gk.WLFramework(gk.VertexWalk(0.5), 1, edge_labels=False),
    gk.CoreFramework(),
    gk.CoreFramework(gk.WLFramework(gk.LabelCount() + gk.EdgeCount(), 1)),
    gk.CoreFramework(gk.ShortestPath(node_kernel=gk.Linear())),
]
# The values of `Standardized` depend on the graphs that it learns from, so it has tests of its own.
KERNELS += [kind() for kind in BY_NAME.values() if kind not in (gk.Standardized, *map(type, KERNELS))]
pytestmark = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: re.sub(" at 0x[0-9a-f]+", "", repr(kernel)))


def suited(kernel, objects):
    """The graphs, made undirected or simple for a kernel that has no meaning for others."""
    if isinstance(kernel, gk.Graphlet | gk.SubgraphMatching):
        return [nx.Graph(nx.restricted_view(nx.Graph(graph), [], [(v, v) for v in graph])) for graph in objects]
    undirected = isinstance(kernel, gk.NSPDK | gk.CoreFramework | gk.Treelet | gk.PyramidMatch)
    return [graph.to_undirected() for graph in objects] if undirected else objects


def has_feature_map(kernel):
    """As the manual says: every kernel but products, infinite sums, subtree patterns and those with base kernels."""
    params = kernel.get_params(deep=False)
    return (
        not isinstance(kernel, Product | gk.Radial | gk.SlicedWL | gk.WassersteinWL | gk.SubtreePattern)
        and params.get("max_length", 0) is not None
        and params.get("n_components", 0) is not None
        and not any(params.get(f"{part}_kernel") for part in ("node", "edge", "length"))
        and all(has_feature_map(part) for part in params.values() if isinstance(part, gk.Kernel))
    )


def pack(objects):
    return gk.as_graphs(objects, node_attrs="attrs", edge_attrs="attrs")


def scale_of(matrix):
    return np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))


def assert_close(kernel, got, want, scale):
    """Infinite sums are met to `tol`, and everything else to rounding."""
    tol = max((value for name, value in kernel.get_params().items() if name.endswith("tol")), default=1e-12)
    assert got.shape == want.shape
    assert (abs(got - want) <= tol * scale + 1e-14).all(), (got, want)


@pytest.mark.usefixtures("instruction_set")
@given(graph_lists)
def test_matches_the_definition(kernel, objects):
    objects = suited(kernel, objects)
    want = baselines.gram(kernel, objects)
    assert_close(kernel, kernel(pack(objects)), want, scale_of(want))


@given(graph_lists)
def test_is_symmetric_positive_semi_definite_and_blind_to_node_order(kernel, objects):
    objects = suited(kernel, objects)
    matrix = kernel(pack(objects))
    assert (matrix == matrix.T).all()
    if not (isinstance(kernel, gk.WassersteinWL) and kernel.vectors):
        assert np.linalg.eigvalsh(matrix).min() >= -1e-7 * matrix.trace()
    assert_close(kernel, kernel(pack(map(renumbered, objects))), matrix, scale_of(matrix))
    assert_close(kernel, kernel.diag(pack(objects)), matrix.diagonal(), matrix.diagonal())


@given(graph_lists, st.sampled_from([False, True, "tanimoto"]))
def test_transform_gives_the_block_of_the_joint_matrix(kernel, objects, normalize):
    objects = suited(kernel, objects)
    joint = kernel(pack(objects))
    scale = scale_of(joint)
    if normalize:
        below = np.add.outer(joint.diagonal(), joint.diagonal()) - joint if normalize == "tanimoto" else scale
        joint, scale = np.divide(joint, below, out=np.zeros_like(joint), where=below > 0), np.ones_like(joint)
    half = len(objects) // 2
    fitted = clone(kernel).set_params(normalize=normalize).fit(pack(objects[:half]))
    for model in (fitted, fitted, pickle.loads(pickle.dumps(fitted))):
        assert_close(kernel, model.transform(pack(objects)), joint[:, :half], scale[:, :half])
    assert_close(kernel, fitted(pack(objects[half:]), pack(objects)), joint[half:], scale[half:])


@given(graph_lists, st.integers(1, 5), st.integers(1, 5), st.integers(1, 3))
def test_tiles_and_threads_change_nothing(kernel, objects, height, width, threads):
    objects = suited(kernel, objects)
    graphs, tiles = pack(objects * 3), Comparison.tiles
    want = kernel(graphs), kernel(graphs[1:], graphs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Comparison, "tiles", lambda self, within=None: tiles(self, (height, width), within))
        threaded = clone(kernel).set_params(n_jobs=threads)
        np.testing.assert_allclose(threaded(graphs), want[0], rtol=1e-13, atol=1e-15)
        np.testing.assert_allclose(threaded(graphs[1:], graphs), want[1], rtol=1e-13, atol=1e-15)


@given(graph_lists, st.sampled_from([True, "tanimoto"]))
def test_a_renumbered_copy_scores_exactly_one(kernel, objects, normalize):
    objects = suited(kernel, objects)
    unit = clone(kernel).set_params(normalize=normalize)
    scores = unit(pack(objects), pack(map(renumbered, objects))).diagonal()
    assert scores.tolist() == (kernel.diag(pack(objects)) > 0).tolist()


def test_takes_no_graphs(kernel):
    graph = path("CCO", bonds="sd")
    for item in (*graph.nodes.values(), *graph.edges.values()):
        item["attrs"] = [0.1, 0.2]
    assert kernel([]).shape == (0, 0)
    assert kernel([], pack(graph)).shape == (0, 1)
    assert kernel(pack(graph), []).shape == (1, 0)


@given(graph_lists, st.booleans())
def test_features_multiply_to_the_gram_matrix(kernel, objects, normalize):
    objects = suited(kernel, objects)
    kernel, train, test = clone(kernel).set_params(normalize=normalize), pack(objects[1:]), pack(objects)
    if not has_feature_map(kernel):
        with pytest.raises(ValueError, match="no finite feature map"):
            kernel.features(train)
        return
    matrix, names = kernel.features(train)
    assert len(set(names)) == len(names) == matrix.shape[1]
    new, same_names = kernel.fit(train).features(test)
    assert same_names == names
    np.testing.assert_allclose((new @ matrix.T).toarray(), kernel.transform(test), rtol=1e-12, atol=1e-14)
