import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

import gk
from gk.cli import main
from gk.kernels import BY_NAME
from tests.examples import path

GRAPHS = gk.synthetic_molecules(30)


@pytest.fixture(autouse=True)
def no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_the_gram_matrix_is_ordered_by_class_and_names_stay_text():
    figure = gk.plot.gram(np.diag([1.0, 2, 3]), [r"$\bad$", None, "#"])
    figure.canvas.draw()
    assert figure.axes[0].images[0].get_array().diagonal().tolist() == [3, 1, 2]
    assert [text.get_text() for text in figure.axes[0].get_yticklabels()] == ["#", r"$\bad$", "unknown"]


@pytest.mark.parametrize("classes", [None, [0, 1, 0], [0.5, 1.5, np.nan]])
def test_the_map_keeps_distances_in_a_plane(classes):
    points = np.array([[0, 0], [3, 0], [0, 4.0]])
    drawn = gk.plot.pca(points @ points.T, classes).axes[0].collections[0].get_offsets()
    assert sorted(np.linalg.norm(drawn - np.roll(drawn, 1, axis=0), axis=1)) == pytest.approx([3, 4, 5])


def test_nodes_are_coloured_by_their_share():
    figure = gk.plot.pair(gk.WeisfeilerLehman(0), path("CCN"), nx.disjoint_union(path("CO"), path("O")))
    assert [ax.collections[-1].get_array().tolist() for ax in figure.axes[:2]] == [[50, 50, 0], [100, 0, 0]]


def test_the_curve_of_a_network():
    network = gk.nodes.Network(nx.barbell_graph(10, 0), targets=[0] * 10 + [1] * 10)
    line = gk.plot.learning_curve(gk.nodes.NodeClassifier(), network, shares=[0.2, 0.5], repeats=2).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[4, 100], [10, 100]]


@pytest.mark.parametrize("kind", ["gram", "pca", "pair", "curve"])
def test_the_command_writes_a_picture(tmp_path, kind):
    GRAPHS.to_tu(tmp_path / "set")
    assert main(["plot", str(tmp_path / "set"), "--kind", kind, "-o", str(tmp_path / "a.png")]) == 0
    assert plt.imread(tmp_path / "a.png").std() > 0.01


def test_minus_one_is_a_gap_where_it_cannot_be_a_class():
    graphs = gk.synthetic_molecules(60, 8)
    y = np.where(np.arange(60) < 30, graphs.targets, -1)
    curve = gk.plot.learning_curve(gk.LabelCount(), graphs, y, shares=[0.5], repeats=1)
    assert curve.axes[0].lines[0].get_xdata()[0] in (14, 15, 16)
    legend = gk.plot.pca(np.eye(3), ["a", "b", -1]).axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["a", "b", "unknown"]


def test_an_assignment_shows_its_own_shares():
    figure = gk.plot.pair(gk.WLAssignment(0), path("CCCCO"), path("CO"))
    assert figure.axes[0].collections[-1].get_array().tolist() == [12.5, 12.5, 12.5, 12.5, 50]


# By default a wrapper has a kernel between nodes only if its inner kernel does.
@pytest.mark.parametrize(
    "kind",
    [
        kind
        for kind in BY_NAME.values()
        if gk.Kernel.node_values not in (kind.node_values, getattr(kind, "default_kernel", kind).node_values)
    ],
    ids=str,
)
def test_each_node_is_drawn_with_its_own_label_and_share(kind):
    left = gk.plot.pair(kind(), path("SCCO"), path("CCO")).axes[0]
    dots = left.collections[-1]
    label_at = {tuple(text.get_position()): text.get_text() for text in left.texts}
    assert [label_at[tuple(place)] for place in dots.get_offsets()] == list("SCCO")
    assert (dots.get_array() > 0).tolist() == [False, True, True, True]
    assert dots.get_array().sum() == pytest.approx(100)


def test_a_node_where_no_walk_starts_has_no_share():
    figure = gk.plot.pair(gk.MarginalizedWalk(start={"C": 1, "O": 0}), path("CO"), path("CO"))
    assert figure.axes[0].collections[-1].get_array().tolist() == [100, 0]


def test_the_curve_takes_a_node_kernel_and_names_mistakes():
    links, y = nx.to_scipy_sparse_array(nx.barbell_graph(10, 0)), [0] * 10 + [1] * 10
    line = gk.plot.learning_curve(gk.nodes.Diffusion(), links, y, shares=[0.5], repeats=1).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[10, 100]]
    with pytest.raises(ValueError, match="share must be a number in"):
        gk.plot.learning_curve(gk.nodes.Diffusion(), links, y, shares=[50])
    with pytest.raises(TypeError, match="SemiSupervisedClassifier"):
        gk.plot.learning_curve(gk.Classifier(), GRAPHS)


def test_a_masked_target_gets_no_colour():
    dots = gk.plot.pca(np.eye(4), np.ma.masked_equal([0.1, 0.2, 99, 0.4], 99)).axes[0].collections[0]
    assert dots.get_clim() == (0.1, 0.4)
