import numpy as np
import pytest

import gk
from gk.cli import main
from gk.cli.expressions import parse_kernel, parse_values
from gk.kernels import BY_NAME


@pytest.mark.parametrize(
    ("text", "kernel"),
    [
        ("Shortest_Path", gk.ShortestPath()),
        ("random-walk(1e-3, series=exponential)", gk.RandomWalk(1e-3, "exponential")),
        ("vertex-walk({'a-b': 0.5}, node_kernel=dirac(0.2))", gk.VertexWalk({"a-b": 0.5}, node_kernel=gk.Dirac(0.2))),
        ("0.7*wl(2) + sp*label-count", 0.7 * gk.WeisfeilerLehman(2) + gk.ShortestPath() * gk.LabelCount()),
        ("core-framework(sp(node_labels=false))", gk.CoreFramework(gk.ShortestPath(node_labels=False))),
    ],
)
def test_kernels_are_written_as_in_python(text, kernel):
    assert repr(parse_kernel(text, BY_NAME)) == repr(kernel)


@pytest.mark.parametrize("text", ["walks", "wl + walks", "wl +", "2*3", "gaussian", "print(1)", "wl(open('x'))", ""])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="There is no kernel"):
        parse_kernel(text, BY_NAME)


def test_an_unknown_argument_is_named():
    with pytest.raises(ValueError, match="no parameter 'depth'"):
        parse_kernel("wl(depth=2)", BY_NAME)


def test_values_for_a_grid():
    assert parse_values("geometric, none,1e-3") == ["geometric", None, 1e-3]


@pytest.mark.parametrize(
    ("text", "kernel"),
    [
        ("wl(normalize=true)", gk.WeisfeilerLehman(normalize=True)),
        ("wl-framework(sp, normalize=true)", gk.WLFramework(normalize=True)),
        ("2*wl(normalize=true) + sp", 2 * gk.WeisfeilerLehman(normalize=True) + gk.ShortestPath()),
    ],
)
def test_gram_takes_an_expression(write_tu, tmp_path, text, kernel):
    folder = write_tu()
    assert main(["gram", str(folder), "-k", text, "-o", str(tmp_path / "K.npy")]) == 0
    assert (np.load(tmp_path / "K.npy") == kernel(gk.read(folder))).all()


def test_a_query_may_be_one_smiles(tmp_path, capsys):
    (tmp_path / "library.csv").write_text("name,smiles\nbenzene,c1ccccc1\nethanol,OCC\n")
    assert main(["nearest", "CCO", str(tmp_path / "library.csv"), "--top", "1", "--hydrogens"]) == 0
    assert capsys.readouterr().out.splitlines()[1] == "CCO,1,ethanol,1.0"


def test_a_missing_target_lists_the_columns(tmp_path, capsys):
    (tmp_path / "set.csv").write_text("smiles,logp,weight\nCC,1.5,30\nCO,0.5,32\n")
    assert main(["evaluate", str(tmp_path / "set.csv")]) == 1
    assert "--target from ['logp', 'weight']" in capsys.readouterr().err
