"""What a release stored opens now, and gives the values that it gave."""

import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import gk
from tests.stored.cases import cases

CASES = cases()
RELEASE = {
    name: case
    for path in sorted(Path(__file__).parent.glob("0.1.0*.pickle"))
    for name, case in pickle.loads(path.read_bytes()).items()
}
SECOND_RELEASE = pickle.loads(lzma.decompress(Path(__file__).with_name("0.2.0.pickle.xz").read_bytes()))


def assert_same(found, expected):
    if isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-8 * np.abs(expected).max())
    else:
        assert np.array_equal(found, expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", RELEASE)
def test_pickles_of_the_first_release(name):
    pickled, expected = RELEASE[name]
    _, ask = CASES[name]
    assert_same(ask(pickle.loads(pickled)), expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", SECOND_RELEASE)
def test_pickles_and_files_of_the_second_release(name, tmp_path):
    pickled, expected, saved = SECOND_RELEASE[name]
    _, ask = CASES[name]
    assert_same(ask(pickle.loads(pickled)), expected)
    if saved:
        (path := tmp_path / "thing.gk").write_bytes(saved)
        assert_same(ask(gk.load(path)), expected)


def test_what_format_version_1_stored_still_opens():
    stored = pickle.loads((Path(__file__).parent / "version-1.pickle").read_bytes())
    for model, want in stored["transformers"]:
        np.testing.assert_allclose(
            sp.csr_array(model.transform(stored["graphs"])).toarray(), want, rtol=1e-7, atol=1e-9
        )
    assert stored["classifier"].predict(stored["graphs"]).tolist() == stored["graphs"].targets.tolist()
    assert (gk.nodes.NodeClassifier().fit(stored["network"]).predict() == stored["node classifier"].predict()).all()
