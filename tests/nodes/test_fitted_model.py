"""Asking a fitted model about old and new nodes."""

import networkx as nx
import numpy as np
import pytest

import gk
from bench import networks
from gk import nodes
from gk._utils import workers
from gk.nodes import classifier


def on_path(names):
    return nodes.NodeClassifier().fit(nx.path_graph(names), [0, 0, -1, -1, 1, 1])


@pytest.mark.parametrize(
    ("names", "asked", "want"),
    [
        ("abcdef", ["f", "a"], [1, 0]),
        ("abcdef", "d", 1),
        ("abcdef", [5, -6], [1, 0]),
        ("abcdef", slice(2, 4), [0, 1]),
        ("abcdef", np.arange(6) > 3, [1, 1]),
        ("abcdef", [], []),
        (range(10, 16), [15, 10], [1, 0]),
        (range(10, 16), [5, 0], [1, 0]),
        (map(str, range(10, 16)), [15], [1]),
        ([(0, i) for i in range(6)], [(0, 5), (0, 1)], [1, 0]),
    ],
)
def test_ids_indices_and_masks(names, asked, want):
    assert on_path(list(names)).predict(asked).tolist() == want


def test_numbers_that_could_be_either_are_not_read_in_silence():
    model = on_path([5, 4, 3, 2, 1, 0])
    with pytest.warns(UserWarning, match="by='id'"):
        assert model.predict([0]) == 0
    assert (model.predict([0], by="index"), model.predict([0], by="id")) == (0, 1)


@pytest.mark.parametrize(
    ("asked", "by", "message"),
    [("some new text", None, "extended"), ([6], None, "the id 6"), ([True], None, "mask"), (["a"], "index", "whole")],
)
def test_unknown_nodes(asked, by, message):
    with pytest.raises(ValueError, match=message):
        on_path("abcdef").predict(asked, by=by)


def test_a_saved_model_classifies_new_texts_without_a_new_choice(tmp_path, monkeypatch):
    pages = nodes.Network(nx.DiGraph(["ab", "cd"]), texts=["red fish", "blue fish", "fast cars", "old cars"])
    gk.save(nodes.NodeClassifier().fit(pages, ["sea", "sea", "road", "road"]), tmp_path / "model.gk")
    model = gk.load(tmp_path / "model.gk")
    monkeypatch.delattr(classifier, "choose")
    more = model.network_.extended(["e", "f"], [("e", "c")], texts=["able cars", "fish and chips"])
    assert more.terms[more.features[[0]].indices].tolist() == ["fish", "red"]
    assert model.predict(more)[4:].tolist() == ["road", "sea"]


@pytest.mark.parametrize(("kind", "count"), [("numbers", 300), ("embeddings", 60)])
def test_new_nodes_with_features_are_classified_about_as_well_as_old_ones(tmp_path, kind, count):
    whole = networks.unlike(660, kind, directed=True)
    old = nodes.Network(whole.adjacency[:600, :600], whole.features[:600])
    model = nodes.NodeClassifier().fit(old, whole.targets[:600], labelled=np.arange(600) < count)
    gk.save(model, tmp_path / "model.gk")
    loaded = gk.load(tmp_path / "model.gk")
    np.testing.assert_allclose(loaded.predict_proba(old), model.predict_proba(), atol=1e-4)
    more = old.extended(range(600, 660), zip(*whole.adjacency.nonzero(), strict=True), features=whole.features[600:])
    assert (loaded.predict(more) == whole.targets)[600:].mean() > 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": ["a"]}, "used twice"),
        ({"names": ["c"], "links": ("c", "a")}, "'c' is not a link"),
        ({"names": ["c"], "links": [("c", "a", {})]}, "is not a link"),
        ({"names": ["c"], "features": [[None]]}, "In document c"),
        ({"names": ["c"], "links": [("c", "z")]}, "'z', which names no document"),
        ({"names": ["c"], "texts": ["words"]}, "links, features"),
        ({"names": ["c"], "features": [[1, 2]]}, "shape"),
    ],
)
def test_new_documents_must_match(arguments, message):
    with pytest.raises(ValueError, match=message):
        nodes.Network(nx.path_graph("ab"), [[1], [2]]).extended(**arguments)


@pytest.mark.parametrize(
    ("names", "new", "old"), [([(0, i) for i in range(6)], (1, 5), (0, 5)), (list("012345"), 6, 5), (range(6), "x", 5)]
)
def test_new_documents_link_to_any_kind_of_id(names, new, old):
    model = on_path(names)
    more = model.network_.extended([new], [(new, old)])
    assert (more.names[-1], model.predict(more)[-1]) == (new, 1)


def test_new_texts_by_name():
    more = nodes.Network(nx.path_graph("ab"), texts=["red", "fish"]).extended(["cc", "dd"], texts={"dd": "red red"})
    assert more.features.toarray().tolist() == [[0, 1], [1, 0], [0, 0], [0, 2]]


def test_a_network_with_the_same_ids_and_other_links_is_refused():
    with pytest.raises(ValueError, match="lacks some of its links"):
        on_path(6).predict(nodes.Network(nx.star_graph(5)))


def test_suggestions_cover_the_parts_that_have_no_label():
    model = nodes.NodeClassifier(nodes.Diffusion()).fit(nx.caveman_graph(5, 6), [0, *[-1] * 5, 1, *[-1] * 23])
    assert sorted(model.suggest(n=3) // 6) == [2, 3, 4]
    assert sorted(model.suggest(range(4), 3)) == [1, 2, 3]
    with pytest.raises(ValueError, match="n must"):
        model.suggest(n=29)


def test_a_fit_shows_progress_and_an_interrupted_one_changes_nothing(monkeypatch, capsys):
    monkeypatch.setattr(workers, "_QUIET_SECONDS", 0)
    model = on_path(6).set_params(verbose=True).fit(nx.path_graph(6), [0, 0, -1, -1, 1, 1])
    assert "Kernels" in capsys.readouterr().err

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(classifier.NodeRule, "apply", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(nx.path_graph(4), [1, 1, 0, 0])
    assert model.predict().tolist() == [0, 0, 0, 1, 1, 1]
