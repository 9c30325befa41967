import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sklearn.metrics import roc_auc_score

import gk
from gk.cli import main
from gk.plot.drawing import _rebuilt

GRAPHS = gk.synthetic_molecules(80)
SIZES = GRAPHS.sizes / 10 + np.random.default_rng(0).normal(0, 0.3, 80)
KERNEL = gk.WeisfeilerLehman(1)
SMILES = ["CC", "CCO", "CCCC", "OCCO", "CCCCO", "c1ccccc1", "Oc1ccccc1", "NCCO"]


@pytest.fixture(autouse=True)
def no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("smiles", ["C", "OCc1cc[nH]c1", "[Na+].CC(=O)[O-]", "[CH3]", "*C#N"])
@pytest.mark.parametrize("hydrogens", [False, True])
def test_the_molecule_that_is_drawn_is_the_one_that_was_read(smiles, hydrogens):
    molecule = _rebuilt(gk.from_smiles(smiles, hydrogens=hydrogens))
    assert Chem.MolToSmiles(Chem.RemoveHs(molecule)) == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize("smiles", ["C", "OCc1ccccc1", "N->[Pt](Cl)Cl", "C" * 60])
def test_each_atom_has_its_share_on_a_disc_under_it(smiles):
    model = gk.Regressor(KERNEL).fit(SMILES, np.arange(8) / 3)
    ax = gk.plot.explain(model, smiles).axes[0]
    discs, ink = ax.collections[0], ax.images[0].get_array()[..., 3]
    np.testing.assert_allclose(discs.get_array(), model.explain(smiles))
    reach = int(discs.get_widths()[0] / 3)
    for x, y in discs.get_offsets().astype(int):
        assert ink[y - reach : y + reach, x - reach : x + reach].any()


def test_a_class_is_explained_by_its_own_shares():
    table = np.column_stack([np.array(["$a^", "b"])[GRAPHS.targets], np.array(list("xyz"))[GRAPHS.sizes % 3]])
    model = gk.Classifier(KERNEL).fit(GRAPHS, table)
    shares, chances = model.explain(GRAPHS[0]), model.predict_proba(GRAPHS[:1])
    for target, label, want, chance in [
        (0, "$a^", -shares[0], chances[0][0, 0]),
        (1, "z", shares[1][:, 2], chances[1][0, 2]),
    ]:
        figure = gk.plot.explain(model, GRAPHS[0], target=target, label=label)
        figure.canvas.draw()
        np.testing.assert_allclose(figure.axes[0].collections[-1].get_array(), want)
        assert figure.axes[0].get_title().endswith(f"class {label}, with probability {chance:.2f}")


def test_predictions_are_drawn_with_their_error_bars():
    model = gk.Regressor(KERNEL).fit(GRAPHS[:60], SIZES[:60])
    mean, std = model.predict(GRAPHS[60:], return_std=True)
    bars, dots = gk.plot.predicted(model, GRAPHS[60:], SIZES[60:]).axes[0].collections
    np.testing.assert_allclose(dots.get_offsets(), np.column_stack([SIZES[60:], mean]))
    np.testing.assert_allclose(np.array(bars.get_segments())[:, :, 1], np.column_stack([mean - std, mean + std]))


def test_the_roc_curve_has_the_area_that_it_states():
    result = gk.evaluate(KERNEL, GRAPHS, folds=3)
    ax, want = gk.plot.roc(result).axes[0], roc_auc_score(GRAPHS.targets, result.probabilities[0, :, 1])
    x, y = ax.lines[-1].get_data()
    assert np.diff(x) @ (y[1:] + y[:-1]) / 2 == pytest.approx(want)
    assert ax.get_legend().get_texts()[0].get_text() == f"class 1: area {want:.3f}"


@pytest.mark.parametrize("task", ["classes", "quantities"])
def test_true_probabilities_lie_on_the_diagonal(task):
    random, count = np.random.default_rng(0), 20_000
    chances, zeros = random.random(count) ** 2, np.zeros((1, count), int)
    if task == "classes":
        fields = {"probabilities": np.dstack([1 - chances, chances]), "classes": np.array([False, True])}
        targets = random.random(count) < chances
    else:
        fields, targets = {"deviations": chances[np.newaxis]}, random.normal(0, chances)
    result = gk.learn.evaluation.Evaluation("", zeros, [], zeros, fold_numbers=zeros, targets=targets, **fields)
    expected, observed = gk.plot.calibration(result).axes[0].lines[0 if task == "classes" else -1].get_data()
    assert len(expected) > 5
    np.testing.assert_allclose(observed, expected, atol=0.03)


def test_the_wrong_kind_of_target_names_the_right_picture():
    with pytest.raises(ValueError, match="roc or calibration"):
        gk.plot.predicted(gk.evaluate(KERNEL, GRAPHS, folds=2, repeats=1))
    with pytest.raises(ValueError, match="predicted or calibration"):
        gk.plot.roc(gk.evaluate(KERNEL, GRAPHS, SIZES, folds=2))


@pytest.mark.parametrize(
    "options",
    [
        "CCO --model m.gk",
        "set.csv --model m.gk --graph NCCO --target b",
        "set.csv --model m.gk --kind predicted",
        "set.csv --model m.gk --kind calibration --target b",
        "set.csv --kind predicted --target a --folds 2 -k wl",
        "set.csv --kind roc --target kind --folds 2 -k wl",
    ],
)
def test_the_command_draws_models(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    rows = [f"{smiles},{row / 3},{-row / 7},{'xy'[row % 2]}" for row, smiles in enumerate(SMILES)]
    (tmp_path / "set.csv").write_text("\n".join(["smiles,a,b,kind", *rows]))
    assert main(["fit", "set.csv", "--target", "a,b", "-k", "wl", "-o", "m.gk"]) == 0
    assert main(["plot", *options.split(), "-o", "a.png"]) == 0
    assert plt.imread("a.png").std() > 0.01


def test_test_targets_are_matched_by_name_and_checked():
    table = pd.DataFrame({"up": SIZES, "down": -SIZES})
    model = gk.Regressor(KERNEL).fit(GRAPHS, table)
    for y in (table[["down", "up"]], table[["up"]], table.to_numpy()):
        drawn = gk.plot.predicted(model, GRAPHS, y, target="up").axes[0].collections[-1].get_offsets()
        np.testing.assert_allclose(drawn[:, 0], SIZES)
    with pytest.raises(ValueError, match="Give the same"):
        gk.plot.predicted(model, GRAPHS, table[["up"]], target="down")
    with pytest.raises(ValueError, match="inf is not a finite number"):
        gk.plot.predicted(model, GRAPHS[:2], [1, np.inf])
