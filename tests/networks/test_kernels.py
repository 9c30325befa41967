import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer

from gk import nodes


def roots(degrees):
    return np.diag([degree and degree**-0.5 for degree in degrees])


def unit(matrix):
    return roots(matrix.diagonal()) @ matrix @ roots(matrix.diagonal())


def definitions(links, terms):
    eye, both = np.eye(len(links)), np.maximum(links, links.T)
    laplacian = roots(both.sum(1)) @ (np.diag(both.sum(1)) - both) @ roots(both.sum(1))
    walk = roots(links.sum(1)) @ links @ roots(links.sum(0))
    looped = np.maximum(both, eye)
    smooth = 0.2 * np.linalg.inv(eye - 0.8 * roots(looped.sum(1)) @ looped @ roots(looped.sum(1)))
    weighted = TfidfTransformer(norm=None).fit_transform(terms).toarray()
    text, cited = terms @ terms.T, links.T @ links
    return [
        (nodes.Text(), text),
        (nodes.Text(tfidf=True), weighted @ weighted.T),
        (nodes.CoCitation(), cited),
        (nodes.Coupling(), links @ links.T),
        (nodes.HubAuthority(0.99, 0.3), 0.01 * np.linalg.inv(eye - 0.99 * (0.3 * walk.T @ walk + 0.7 * walk @ walk.T))),
        (nodes.Diffusion(0), eye),
        (nodes.Diffusion(40), expm(-40 * laplacian)),
        (nodes.RegularizedLaplacian(3), np.linalg.inv(eye + 3 * laplacian)),
        (nodes.Smoothed(nodes.Text(), 0.8), smooth @ text @ smooth),
        (0.3 * nodes.Text(normalize=True) + np.float64(2) * nodes.CoCitation(), 0.3 * unit(text) + 2 * cited),
        (nodes.Text() * nodes.CoCitation(), text * cited),
    ]


@pytest.mark.usefixtures("instruction_set")
@given(st.integers(1, 12), st.sampled_from([0.05, 0.3]), st.integers(0, 100))
def test_matrices_blocks_and_operators_match_the_definitions(size, density, seed):
    random = np.random.default_rng(seed)
    links, terms = 1.0 * (random.random((size, size)) < density), 1.0 * random.poisson(0.5, (size, 4))
    network, vector = nodes.Network(sp.coo_array(3 * links), features=terms), random.normal(size=size)
    for kernel, want in definitions(links, terms):
        np.testing.assert_allclose(kernel(network), want, atol=1e-9)
        np.testing.assert_allclose(kernel(network, [0], np.arange(size) % 2 == 0), want[:1, ::2], atol=1e-9)
        np.testing.assert_allclose(kernel.operator(network) @ vector, want @ vector, atol=1e-9)
        if not isinstance(kernel, nodes.Smoothed):
            np.testing.assert_allclose(clone(kernel).set_params(normalize=True)(network), unit(want), atol=1e-8)


def test_a_networkx_graph_gives_names_texts_and_targets():
    graph = nx.DiGraph([("a", "b"), ("c", "b")])
    nx.set_node_attributes(graph, {"a": "red fish", "b": "Red red"}, "body")
    nx.set_node_attributes(graph, {"a": "x"}, "topic")
    network = nodes.Network(graph, texts="body", targets="topic")
    assert (network.names.tolist(), network.targets.tolist()) == (["a", "b", "c"], ["x", None, None])
    assert nodes.Text()(network)[0].tolist() == [2, 2, 0]
    assert nodes.Coupling()(graph)[0].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"adjacency": sp.eye_array(2, 3)}, "a row and a column"),
        ({"adjacency": -sp.eye_array(2)}, r"link \(0, 0\)"),
        ({"adjacency": np.eye(2), "targets": [1]}, "2 documents, but targets"),
        ({"adjacency": np.eye(2), "features": [[1], [np.nan]]}, "document 1"),
        ({"adjacency": np.eye(2), "features": [[1], [None]]}, "document 1"),
        ({"adjacency": np.eye(2), "features": [["a"], ["b"]]}, "table of numbers"),
        ({"adjacency": np.eye(2), "features": [[1], [1, 2]]}, "a full row"),
        ({"adjacency": np.eye(2), "names": ["a", "a"]}, "'a' is used twice"),
        ({"adjacency": np.eye(2)}, "no text"),
    ],
)
def test_bad_networks_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        nodes.Text()(nodes.Network(**arguments))


def scaled_network(scale):
    random = np.random.default_rng(0)
    links, terms = random.random((6, 6)) * (random.random((6, 6)) < 0.5), random.normal(size=(6, 3))
    return nodes.Network(sp.csr_array(scale * links), scale * terms, weighted=True)


def test_a_missing_text_has_no_words_and_a_tuple_is_rows():
    network = nodes.Network(np.eye(2), ((1, 2), (3, 4)), texts=pd.array(["red fish", None], "string"))
    assert network.features.toarray().tolist() == [[1, 1], [0, 0]]
    assert network.numbers.toarray().tolist() == [[1, 2], [3, 4]]


def test_a_block_is_not_chosen_by_ids():
    with pytest.raises(IndexError, match="For ids"):
        nodes.Diffusion()(nx.path_graph("ab"), rows=["a"])


@pytest.mark.parametrize("scale", [1e-200, 1e-20, 1e200])
def test_normalised_and_spectral_kernels_ignore_the_scale(scale):
    cosines = [kind(normalize=True) for kind in (nodes.Text, nodes.CoCitation, nodes.Coupling)]
    for kernel in (*cosines, nodes.Diffusion(), nodes.RegularizedLaplacian(), nodes.HubAuthority()):
        np.testing.assert_allclose(kernel(scaled_network(scale)), kernel(scaled_network(1)), atol=1e-12)


@pytest.mark.parametrize("kernel", [nodes.Text(), nodes.CoCitation(), nodes.Coupling()], ids=repr)
def test_dot_products_are_right_or_refused(kernel):
    np.testing.assert_allclose(1e40 * kernel(scaled_network(1e-20)), kernel(scaled_network(1)), atol=1e-12)
    for scale, fault in ((1e200, "large"), (1e-200, "small")):
        for refused, size in ((kernel, scale), (nodes.Smoothed(kernel), scale), (kernel * kernel, scale**0.5)):
            with pytest.raises(ValueError, match=f"document 0.*too {fault}.*Scale the features"):
                refused(scaled_network(size))


def test_degrees_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        nodes.Diffusion()(nodes.Network(sp.csr_array(np.full((3, 3), 1e308)), weighted=True))
