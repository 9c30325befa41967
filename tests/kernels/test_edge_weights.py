import numpy as np
import pytest

import gk

MATRICES = np.random.default_rng(0).normal(size=(6, 5, 5)).round() * 1.5


def test_it_compares_matrices_entry_by_entry():
    kernel, flat = gk.EdgeWeights().fit(gk.as_graphs(MATRICES[:2], node_label="id")), MATRICES.reshape(6, -1)
    np.testing.assert_allclose(kernel.transform(MATRICES), flat @ flat[:2].T)


def test_arcs_between_equal_labels_are_summed():
    sums = MATRICES.sum(axis=(1, 2))
    np.testing.assert_allclose(gk.EdgeWeights()(MATRICES), np.outer(sums, sums))
    assert gk.EdgeWeights()(np.zeros((2, 2)), np.zeros((3, 3))) == 0


def test_features_are_named_by_their_ends():
    matrix, names = gk.EdgeWeights().features(["CCO"])
    assert dict(zip(names, matrix.toarray()[0], strict=True)) == {"C - C": 2, "C - O": 1, "O - C": 1}


def test_weights_whose_squares_overflow_are_refused():
    with pytest.raises(OverflowError, match="graph 1"):
        gk.EdgeWeights(normalize=True)([np.ones((2, 2)), np.full((2, 2), 1e200)])
