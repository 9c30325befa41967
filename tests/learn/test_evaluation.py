import csv
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import make_scorer, median_absolute_error, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, ShuffleSplit, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gk
from gk._utils import resources
from gk.learn import cholesky
from gk.learn.cross_validation import kernels, regression
from gk.learn.cross_validation.scaffolds import scaffold_groups
from tests.examples import path

MOLECULES = gk.synthetic_molecules(90, mean_size=40)
KERNEL = gk.WeisfeilerLehman(1, node_labels=False, edge_labels=False, normalize=True)


def test_evaluate_is_seeded_and_computes_each_matrix_once(monkeypatch):
    calls, prepare = [], gk.WeisfeilerLehman.prepare
    monkeypatch.setattr(gk.WeisfeilerLehman, "prepare", lambda *a: calls.append(1) or prepare(*a))
    y = np.where(MOLECULES.targets, 1, -1)
    first, again, other = (
        gk.evaluate(KERNEL, MOLECULES, y, {"iterations": np.arange(2)}, folds=3, repeats=2, random_state=seed)
        for seed in (0, 0, 1)
    )
    assert len(calls) == 6
    assert first.scores.tolist() == again.scores.tolist() != other.scores.tolist()
    assert (first.mean > 0.7, first.best_params["iterations"], len(first.chosen)) == (True, 1, 6)
    assert (first.predictions == y).mean() == pytest.approx(first.mean)


def test_evaluate_finds_nothing_in_random_classes():
    y = np.random.default_rng(0).permutation(MOLECULES.targets)
    assert (
        gk.evaluate(gk.WeisfeilerLehman(normalize=True), MOLECULES, y, {"iterations": range(4)}, repeats=1).mean < 0.62
    )


def test_evaluate_does_regression():
    result = gk.evaluate(gk.LabelCount(relative=False), MOLECULES, 0.5 * MOLECULES.sizes - 20, repeats=1)
    assert (result.metric, result.mean > 0.8) == ("R²", True)


@pytest.mark.parametrize(
    ("y", "message"), [([0] * 90, "only one class"), ([0, 1], "90 graphs, but y"), ([1] + [0] * 89, "too few labels")]
)
def test_evaluate_refuses_unusable_targets(y, message):
    with pytest.raises(ValueError, match=message):
        gk.evaluate(KERNEL, MOLECULES, y)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_evaluate_counts_the_copies_of_its_folds_first(monkeypatch, task):
    graphs = gk.as_graphs([path("C")])[np.zeros(22_000, int)]
    monkeypatch.setattr(resources, "free_memory", lambda: 6e9)
    monkeypatch.setattr(gk.LabelCount, "prepare", lambda *_: pytest.fail("The kernel was computed."))
    with pytest.raises(MemoryError, match=r"22,000 graphs, with one fold's copies.*sample"):
        gk.evaluate(gk.LabelCount(), graphs, np.arange(22_000) % 2, task=task)


def test_evaluate_runs_only_as_many_folds_at_once_as_fit(monkeypatch):
    monkeypatch.setattr(resources, "free_memory", lambda: 3e9)
    assert kernels.threads_that_fit(10_000, 0, 0.9e9, 8) == 2


QUANTITIES = MOLECULES.sizes / 10 + np.random.default_rng(0).normal(size=90)


def ridge_by_the_book(matrix, y, train, test, ridge):
    covariance, mean = matrix / matrix.diagonal().mean() + 1, y[train].mean()
    inverse = np.linalg.inv(covariance[np.ix_(train, train)] + ridge * np.eye(len(train)))
    coefficients, across = inverse @ (y[train] - mean), covariance[np.ix_(test, train)]
    errors = coefficients / inverse.diagonal()
    variances = covariance[test, test] + ridge - np.einsum("ij,jk,ik->i", across, inverse, across)
    return np.mean(errors**2), mean + across @ coefficients, np.sqrt(variances * np.mean(errors * coefficients))


@pytest.mark.parametrize("folds", [KFold(4), ShuffleSplit(3, test_size=20, train_size=40, random_state=0)])
def test_one_inverse_gives_what_each_fold_would_find_alone(monkeypatch, folds):
    monkeypatch.setattr(cholesky, "PANEL", 16)
    kernel = gk.WeisfeilerLehman(1)
    result = gk.evaluate(kernel, MOLECULES, QUANTITIES, folds=folds)
    for number, (train, test) in enumerate(folds.split(QUANTITIES)):
        trials = {
            r: ridge_by_the_book(kernel(MOLECULES), QUANTITIES, train, np.sort(test), r) for r in regression.RIDGES
        }
        ridge = min(trials, key=lambda ridge: trials[ridge][0])
        assert result.chosen[number] == {"ridge": ridge}
        np.testing.assert_allclose(result.predictions[result.fold_numbers == number], trials[ridge][1], rtol=1e-7)
        np.testing.assert_allclose(result.deviations[result.fold_numbers == number], trials[ridge][2], rtol=1e-7)


@pytest.mark.parametrize("model", [gk.WeisfeilerLehman(1), gk.Regressor(gk.WeisfeilerLehman(1))])
def test_the_test_targets_change_no_prediction(model):
    split, changed = (range(70), range(70, 90)), np.where(np.arange(90) < 70, QUANTITIES, -50 * QUANTITIES)
    first, second = (
        gk.evaluate(model, MOLECULES, y, folds=split).held_out("predictions") for y in (QUANTITIES, changed)
    )
    np.testing.assert_allclose(first, second, rtol=1e-8)


@pytest.mark.parametrize(
    ("model", "ours", "theirs"),
    [
        (gk.Regressor(), "rmse", "neg_root_mean_squared_error"),
        (gk.Regressor(gk.Radial() + gk.ShortestPath()), "mae", "neg_mean_absolute_error"),
        (gk.Regressor(KERNEL), "r2", "r2"),
        (gk.Classifier(KERNEL), "roc_auc", "roc_auc"),
        (gk.Classifier(KERNEL), "neg_log_loss", "neg_log_loss"),
        (gk.SemiSupervisedClassifier(KERNEL), None, "accuracy"),
        (make_pipeline(KERNEL, SVC(kernel="precomputed")), "pr_auc", "average_precision"),
        (make_pipeline(gk.Radial(), SVC(kernel="precomputed")), "f1", "f1"),
        (make_pipeline(gk.MorganLabels(), KERNEL, SVC(kernel="precomputed")), "balanced_accuracy", "balanced_accuracy"),
    ],
)
def test_models_score_as_in_scikit_learn(model, ours, theirs):
    y, folds = QUANTITIES if isinstance(model, gk.Regressor) else MOLECULES.targets, KFold(3)
    found = gk.evaluate(model, MOLECULES, y, scoring=ours, folds=folds).scores
    np.testing.assert_allclose(
        abs(found), abs(cross_val_score(model, MOLECULES, y, scoring=theirs, cv=folds)), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("model", "grid", "matrices"),
    [
        (gk.Classifier(KERNEL), None, 1),
        (
            make_pipeline(KERNEL, SVC(kernel="precomputed")),
            {"svc__C": [1, 9], "weisfeilerlehman__iterations": [0, 1]},
            2,
        ),
    ],
)
def test_folds_of_a_model_share_each_matrix(monkeypatch, model, grid, matrices):
    calls, prepare = [], gk.WeisfeilerLehman.prepare
    monkeypatch.setattr(gk.WeisfeilerLehman, "prepare", lambda *a: calls.append(1) or prepare(*a))
    result = gk.evaluate(model, MOLECULES, grid=grid, folds=3)
    assert (len(calls), result.mean > 0.7, list(result.best_params)) == (matrices, True, list(grid or ()))


def test_any_scorer_and_any_input():
    X, model = MOLECULES.sizes[:, np.newaxis], RandomForestRegressor(5, random_state=0)
    scorers = [make_scorer(median_absolute_error), lambda model, X, y: model.score(X, y), lambda model, X, y: len(y)]
    result = gk.evaluate(model, X, QUANTITIES, scoring=scorers, folds=KFold(3))
    for scorer, scores in zip(scorers, result.fold_scores.values(), strict=False):
        np.testing.assert_allclose(scores, cross_val_score(model, X, QUANTITIES, scoring=scorer, cv=KFold(3)))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_svm_gives_its_own_classes_with_probabilities(classes):
    y, folds = np.array(list("abc"))[MOLECULES.sizes.argsort().argsort() * classes // 90], StratifiedKFold(3)
    result = gk.evaluate(KERNEL, MOLECULES, y, {"C": 10}, folds=folds)
    want = cross_val_score(make_pipeline(KERNEL, SVC(C=10, kernel="precomputed")), MOLECULES, y, cv=folds)
    np.testing.assert_allclose(result.scores, want)
    np.testing.assert_allclose(result.probabilities.sum(axis=2), 1)
    tested = result.fold_numbers[0] == 0
    areas = [roc_auc_score(y[tested] == c, result.decisions[0, tested, i]) for i, c in enumerate(result.classes)]
    assert result.fold_scores["ROC-AUC"][0] == pytest.approx(np.mean(areas))


def test_a_rare_class_that_is_never_found_is_the_first_thing_said():
    y = np.where(np.arange(90) % 15, "inactive", "active")
    result = gk.evaluate(gk.LabelCount(node_labels=False), MOLECULES, y, repeats=2)
    lines = repr(result).splitlines()
    assert lines[0] == "Class active is rare: found 0 of 6, with 0 false alarms."
    assert lines[-2].startswith("accuracy 0.933") and "against 0.933 for the commonest class" in lines[-2]
    assert "in the 12 folds where it has a meaning" in lines[2]
    assert (result.mean, result.trivial_means["PR-AUC"]) == (result.trivial, pytest.approx(1 / 9))


@pytest.mark.parametrize("model", [gk.WeisfeilerLehman(1), gk.Regressor(KERNEL)])
def test_several_targets_with_blanks_score_as_each_would_alone(model):
    table, split = np.column_stack([QUANTITIES, -2 * QUANTITIES, QUANTITIES**2]), np.arange(90) % 3
    table[::4, 2] = np.nan
    result = gk.evaluate(model, MOLECULES, table, folds=split, scoring="rmse")
    alone = [
        gk.evaluate(model, MOLECULES[known], column[known], folds=split[known], scoring="rmse").scores
        for column, known in zip(table.T, ~np.isnan(table.T), strict=True)
    ]
    np.testing.assert_allclose([part.scores for part in result.by_target.values()], alone)
    np.testing.assert_allclose(result.scores, np.mean(alone, axis=0))
    assert np.array_equal(np.isnan(result.predictions[0]), np.isnan(table))
    assert "means of 3 targets" in repr(result)


def test_several_classes_survive_storage(tmp_path):
    table = np.column_stack([MOLECULES.targets, np.where(np.arange(90) % 9, "no", "yes").astype(object)])
    table[1::9, 1] = None
    result = gk.evaluate(KERNEL, MOLECULES, table, folds=3, repeats=1, scoring="roc_auc")
    gk.save(result, tmp_path / "result.gk")
    assert repr(gk.load(tmp_path / "result.gk")) == repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert "Class yes is rare" in repr(result)


def test_an_evaluation_of_the_first_release_still_prints():
    stored = pickle.loads((Path(__file__).parents[1] / "stored/0.1.0.pickle").read_bytes())["Evaluation"][0]
    assert "over 2 folds; most often iterations=" in repr(pickle.loads(stored))


@pytest.mark.parametrize("folds", [4, GroupKFold(4)])
def test_groups_stay_whole(folds):
    graphs = MOLECULES.changed(graph_columns={"batch": np.arange(90) // 7})
    numbers = gk.evaluate(KERNEL, graphs, folds=folds, groups="batch").fold_numbers[0]
    assert len(set(zip(numbers, graphs.graph_data["batch"], strict=True))) == 13
    assert np.bincount(numbers).min() >= 20


def test_every_spelling_of_a_fixed_split():
    test = np.arange(90) % 3 == 0
    words = np.where(test, "Test", "train")
    graphs = MOLECULES.changed(graph_columns={"split": words})
    spellings = [test, words, list(words), "split", test - 1, (~test, test), [(np.flatnonzero(~test), range(0, 90, 3))]]
    spellings.append((pd.Index(np.flatnonzero(~test)), pd.Series(test)[test].index.to_series()))
    results = [gk.evaluate(KERNEL, graphs, folds=folds) for folds in spellings]
    assert len(set(map(repr, results))) == 1
    assert [value is not None for value in results[0].predictions[0]] == test.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": (range(60), range(50, 90))}, "learn from graph 50 and be tested on it"),
        ({"folds": (range(60), [99])}, "indices below 90"),
        ({"folds": ["train"] * 90}, "no graph to test on"),
        ({"folds": ["train"] * 89 + ["tset"]}, "holds 'tset'"),
        ({"folds": "splot"}, "no column 'splot'"),
        ({"folds": KFold(3), "repeats": 2}, "Leave out repeats"),
        ({"folds": MOLECULES.targets}, "do not differ"),
        ({"groups": np.zeros(90)}, "All graphs are in one group"),
        ({"folds": (range(60), range(60, 90)), "groups": np.arange(90) // 7}, "graph 60 and learns from others"),
        ({"groups": [None] + [1] * 89}, "Graph 0 has no group"),
        ({"scoring": "rmse"}, "score for regression"),
        ({"scoring": "best"}, "no score 'best'"),
        ({"scoring": roc_auc_score}, "make_scorer"),
        ({"scoring": "roc_auc", "folds": LeaveOneOut(), "grid": {"C": 1}}, "no meaning in any fold"),
    ],
)
def test_mistakes_name_the_way_out(options, message):
    with pytest.raises(ValueError, match=message):
        gk.evaluate(KERNEL, MOLECULES, **options)


SMILES = [
    "CCO",
    "CC=O",
    "c1ccccc1",
    "Cc1ccccc1C=O",
    "C1CCCCC1",
    "O=C1CCCCC1",
    "CC=C1CCCCC1",
    "C=C1CCCCC1",
    "c1ccccc1C(=O)c1ccccc1",
    "Cn1cccc1",
    "c1ccccc1C(C)c1ccccc1",
    "c1ccccc1Cc1ccccc1",
    "c1cc[nH]c1",
    "C[n+]1ccccc1",
    "c1ccncc1",
    "C1CCC2CCCCC2C1",
    "C1CCC(C1)C1CCCC1",
    "[Na+].[O-]c1ccccc1",
    "Cn1cnc2cnccc21",
    "Cn1cnc2ccncc21",
    "c1nc2cnccc2[nH]1",
    "CN1CCCCC1",
    "N1CCCCC1",
    "O=S1(=O)CCCC1",
]


def assert_scaffolds_are_rdkits(smiles, **options):
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    ours, theirs = scaffold_groups(gk.from_smiles(smiles, **options)).tolist(), list(map(MurckoScaffoldSmiles, smiles))
    assert len(set(zip(ours, theirs, strict=True))) == len(set(theirs)) == len(set(ours))


@pytest.mark.parametrize("options", [{}, {"hydrogens": True}, {"node_label": None, "edge_label": None}])
def test_scaffolds_are_rdkits(options):
    assert_scaffolds_are_rdkits(SMILES, **options)


@pytest.mark.skipif("GK_DATA" not in os.environ, reason="needs real data")
def test_scaffolds_of_real_molecules_are_rdkits():
    with Path(os.environ["GK_DATA"], "formats/delaney-processed.csv").open() as file:
        assert_scaffolds_are_rdkits([row["smiles"].strip() for row in csv.DictReader(file)])


def test_no_scaffold_is_in_two_folds():
    numbers = gk.evaluate(KERNEL, SMILES, np.arange(len(SMILES)) / 2, folds="scaffold").fold_numbers[0]
    groups = scaffold_groups(gk.from_smiles(SMILES))
    assert (len(set(zip(numbers, groups, strict=True))), len(set(numbers))) == (len(set(groups)), 5)


def test_a_score_of_probabilities_needs_a_model_that_has_them():
    with pytest.raises(ValueError, match="neg_log_loss needs probabilities"):
        gk.evaluate(make_pipeline(KERNEL, SVC(kernel="precomputed")), MOLECULES, scoring="neg_log_loss", folds=2)


@pytest.mark.parametrize("sites", [2, 3])
def test_a_few_groups_are_left_out_one_at_a_time(sites):
    groups = np.arange(60) % sites
    result = gk.evaluate(gk.WeisfeilerLehman(), gk.synthetic_molecules(60), groups=groups)
    assert len(result.scores) == len(set(zip(result.fold_numbers[0], groups, strict=True))) == sites
