"""Semi-supervised learning, each case with the default settings."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.svm import SVC

import gk
from bench import data, networks
from bench.measure import best_time, in_new_process
from gk import nodes

MILLION = 1_000_000, 10_000_000, 5


def test_cora(report):
    split = networks.planetoid()
    seconds, accuracy = best_time(lambda: networks.accuracy(*split))
    few = networks.mean_accuracy(nodes.read(data.find("linked/cora")), 0.05)
    report(f"Planetoid split {accuracy:.1%} in {seconds:.2f} s; from a random 5% {few:.1%}")
    assert accuracy >= 0.83


@pytest.mark.parametrize(("count", "least"), [(5, 0.755), (20, 0.812)])
def test_cora_from_a_few_labels_a_class(report, count, least):
    cora, rows = nodes.read(data.find("linked/cora")), []
    for seed in range(200, 210):
        given = networks.by_class(cora.targets, count, seed)
        model = nodes.NodeClassifier().fit(cora, labelled=given)
        rows.append([(model.transduction_ == cora.targets)[~given].mean(), model.predict_proba(~given).max(1).mean()])
    accuracy, confidence = np.mean(rows, axis=0)
    report(f"{accuracy:.1%} right, with a mean probability of {confidence:.1%}")
    assert accuracy >= least


def test_suggestions_beside_random_picks(report):
    cora, rows = nodes.read(data.find("linked/cora")), []
    for seed in range(200, 210):
        given = networks.by_class(cora.targets, 5, seed)
        suggested = nodes.NodeClassifier().fit(cora, labelled=given).suggest(n=35)
        at_random = np.random.default_rng(seed).permutation(np.flatnonzero(~given))[:35]
        trains = [np.append(np.flatnonzero(given), picks) for picks in (suggested, at_random)]
        test = np.setdiff1d(np.arange(len(cora)), trains)
        rows.append([networks.accuracy(cora, train, test) for train in trains])
    ours, chance = np.mean(rows, axis=0)
    report(f"35 suggested labels {ours:.1%}, 35 random ones {chance:.1%}")
    assert ours > chance


@pytest.mark.parametrize(("name", "least"), [("minesweeper", 0.93), ("squirrel_filtered", 0.39)])
def test_links_between_unlike_nodes(report, name, least):
    network, trains, tests = networks.published(name)
    y, scores = network.targets, []
    for train, test in zip(trains, tests, strict=True):
        chances = nodes.NodeClassifier().fit(network, labelled=train).predict_proba(test)
        scores.append(roc_auc_score(y[test], chances[:, 1]) if y.max() == 1 else np.mean(chances.argmax(1) == y[test]))
    report(f"{np.mean(scores):.1%}")
    assert np.mean(scores) >= least


@pytest.mark.parametrize(
    ("small", "large", "most"),
    [((20_000, 5, 5000), (200_000, 5, 50_000), 15), ((6000, 100, 600), (6000, 100, 601), 1.5)],
    ids=["labels", "classes"],
)
def test_no_cliff_in_the_time_to_label_nodes(report, small, large, most):
    def seconds(size, classes, labels):
        network = networks.planted(size, 4 * size, classes, signal=0.1 if classes < 60 else None)
        return best_time(lambda: nodes.NodeClassifier().fit(network, labelled=np.arange(size) < labels), runs=1)[0]

    before, after = seconds(*small), seconds(*large)
    report(f"{before:.1f} s, then {after:.1f} s")
    assert after <= most * before


@pytest.mark.parametrize("site", ["cornell", "texas", "washington", "wisconsin"])
def test_webkb(report, site):
    network = nodes.read(data.find(f"linked/webkb/{site}.content"))
    text = max(networks.mean_accuracy(network, 0.6, nodes.Text(tfidf, normalize=True)) for tfidf in (False, True))
    links = max(networks.mean_accuracy(network, 0.6, kernel) for kernel in (nodes.HubAuthority(), nodes.CoCitation()))
    default = networks.mean_accuracy(network, 0.6)
    report(f"default {default:.1%}, text {text:.1%}, links {links:.1%}")
    assert default >= max(text, links) - 0.01


def test_polblogs(report):
    blogs = nodes.read(data.find("formats/polblogs.gml"), target="value")
    _, component = connected_components(blogs.adjacency, connection="weak")
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    accuracy = networks.mean_accuracy(nodes.Network(blogs.adjacency[kept][:, kept], targets=blogs.targets[kept]), 0.05)
    report(f"{accuracy:.1%}")
    assert accuracy >= 0.94


def test_a_million_nodes_beside_scikit_network(report, known_shortfall):
    from sknetwork.classification import DiffusionClassifier

    network = networks.planted(*MILLION)
    y, links = np.where(np.arange(len(network)) < 10_000, network.targets, -1), network.adjacency
    theirs, peer = best_time(lambda: DiffusionClassifier().fit_predict(sp.csr_matrix(links + links.T), y), runs=1)
    ours, model = best_time(lambda: nodes.NodeClassifier(nodes.Diffusion()).fit(nodes.Network(links), y), runs=1)
    right = [(found == network.targets).mean() for found in (model.transduction_, peer)]
    report(f"{ours:.1f} s and {right[0]:.1%} right; DiffusionClassifier {theirs:.1f} s and {right[1]:.1%}")
    # A quarter of gk's time goes to bounding each score's error, which the peer does not do.
    assert ours < 1.5 * theirs
    known_shortfall(ours <= theirs, "the peer's time")


def test_a_million_nodes_with_defaults(report):
    setup = f"import numpy as np; from bench import networks; network = networks.planted(*{MILLION})"
    seconds, _, peak = in_new_process(
        setup, "gk.nodes.NodeClassifier().fit(network, labelled=np.arange(10**6) < 10**4)"
    )
    report(f"{seconds:.0f} s, {peak / 1e9:.2f} GB")
    assert peak < 4e9


@pytest.mark.parametrize("dataset", ["MUTAG", "PTC_MR", "ENZYMES", "PROTEINS", "IMDB-BINARY", "NCI1"])
def test_graphs_from_a_tenth_of_the_labels(report, dataset):
    graphs = data.sample(dataset)
    y, matrix, scores = graphs.targets, gk.WeisfeilerLehman(normalize=True)(graphs), []
    for train, test in StratifiedShuffleSplit(5, train_size=0.1, random_state=0).split(y, y):
        labelled = np.isin(np.arange(len(y)), train)
        models = (gk.SemiSupervisedClassifier(spreading=share).fit(graphs, y, labelled) for share in (None, 0, 1))
        svm = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.1, 1, 10, 100]}, cv=3)
        by_svm = svm.fit(matrix[np.ix_(train, train)], y[train]).predict(matrix[np.ix_(test, train)])
        scores.append(
            [(found == y[test]).mean() for found in (*(model.transduction_[test] for model in models), by_svm)]
        )
    default, twin, spreading, svm = np.mean(scores, axis=0)
    report(f"default {default:.1%}, supervised twin {twin:.1%}, spreading alone {spreading:.1%}, SVM {svm:.1%}")
    assert default >= twin - 0.005
