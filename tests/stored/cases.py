"""An object of every public class, and what is asked of it once it has been stored.

With a release installed, `python tests/stored/cases.py NAME` writes that release's NAME.pickle.xz beside this file.
It holds each object pickled, the answers, and the object as `gk.save` writes it.
"""

import lzma
import pickle
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import scipy.sparse as sp
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import gk

SMILES = ["CCO", "CC(=O)[O-]", "c1ccc2[nH]ncc2c1", "C[NH3+]", "c1ccccc1O", "CCCCN", "OCCO", "CCCl"]


def graphs(count, seed):
    """Labelled, weighted, and with vectors. Nothing is random, since a library may change its random streams."""
    objects = []
    for index in range(seed, seed + count):
        graph = nx.cycle_graph(4 + index % 4) if index % 2 else nx.star_graph(2 + index % 5)
        graph.add_edge(1, "tail")
        for rank, node in enumerate(graph):
            graph.nodes[node].update(label="CCNO"[rank * index % 4], x=[np.sin(rank + index), rank / 3])
        for rank, edge in enumerate(graph.edges):
            graph.edges[edge].update(label=(rank + index) % 3 // 2, weight=1 + rank % 2, x=[np.cos(rank)])
        objects.append(graph)
    return gk.as_graphs(objects, node_attrs="x", edge_attrs="x")


def network():
    links = sp.csr_array(np.array([[(3 * i + j) % 7 == 0 or j == i + 1 for j in range(12)] for i in range(12)]))
    texts = [f"{'graph kernel' if i < 6 else 'text link'} word{i % 3}" for i in range(12)]
    return gk.nodes.Network(links, texts=texts, targets=["a"] * 6 + ["b"] * 6, names=[f"d{i}" for i in range(12)])


def contents(found):
    plain = found.names, found.sizes, found.heads, found.directed, found.node_labels, found.edge_labels
    optional = found.targets, found.weights, found.node_attrs, found.edge_attrs, found.node_names
    return [None if column is None else column.tolist() for column in (*plain, *optional)]


def graph_kernels():
    names = "LabelCount EdgeCount ShortestPath WeisfeilerLehman WLAssignment VertexWalk MarginalizedWalk RandomWalk"
    names += " SubtreePattern Graphlet NSPDK GraphHopper Propagation WLFramework CoreFramework"
    names += " EdgeWeights SimplePath Treelet OddSubtree SubgraphMatching PyramidMatch WassersteinWL SlicedWL"
    names += " MeanEmbedding Hellinger Radial Relabelled Standardized ArcStatistics PooledVectors"
    return {name: getattr(gk, name)() for name in names.split()} | {
        "Sum": 0.7 * gk.WeisfeilerLehman(2, normalize=True) + 0.3 * gk.RandomWalk() + gk.LabelCount(),
        "Product": gk.ShortestPath(normalize=True) * gk.RandomWalk(series="exponential"),
        "nested": gk.WLFramework(gk.RandomWalk(), iterations=1, normalize=True),
        "Dirac": gk.MarginalizedWalk(node_kernel=gk.Dirac(0.5) * gk.Gaussian(2), edge_kernel=gk.Dirac(0.9)),
        "Linear": gk.GraphHopper(gk.Linear()),
        "BrownianBridge": gk.ShortestPath(length_kernel=gk.BrownianBridge(2)),
        "by label": gk.VertexWalk(stop={"C": 0.1, "N": 0.2, "O": 0.5}),
        "defaultdict": gk.SubtreePattern(decay=defaultdict(float, C=0.5)),
    }


def kernels_with_features():
    """A pipeline's later steps know a feature only by its column, so the order of the columns must never change."""
    names = "LabelCount EdgeCount ShortestPath WeisfeilerLehman WLAssignment Graphlet NSPDK GraphHopper Propagation"
    names += " EdgeWeights SimplePath Treelet OddSubtree"
    walks = {name: getattr(gk, name)(max_length=2) for name in ("VertexWalk", "MarginalizedWalk", "RandomWalk")}
    frameworks = {"WLFramework": gk.WLFramework(iterations=1), "CoreFramework": gk.CoreFramework(gk.EdgeCount())}
    return {name: getattr(gk, name)() for name in names.split()} | walks | frameworks


def node_kernels():
    names = "Text CoCitation Coupling HubAuthority Diffusion RegularizedLaplacian Smoothed Hops"
    text, links = gk.nodes.Text(tfidf=True, normalize=True), gk.nodes.CoCitation(normalize=True)
    combined = {"Sum": 0.5 * text + 0.5 * links, "Product": text * links, "nested": gk.nodes.Smoothed(text, 0.5)}
    return {name: getattr(gk.nodes, name)() for name in names.split()} | combined


def cases():
    """By name: a function that makes the object, and one that asks it for plain values."""
    train, new, y = graphs(16, 0), graphs(3, 21), np.arange(16) % 2
    few, few_nodes = np.where(np.arange(16) < 8, y, -1), ["a", "a", "a", *[None] * 6, "b", "b", "b"]
    wl = gk.WeisfeilerLehman

    def transform(step):
        return step.transform(new)

    def dense(step):
        return step.transform(train[::5]).toarray()

    def molecules():
        return gk.from_smiles(SMILES, np.arange(8) / 2)

    def pipeline():
        steps = gk.VectorScaler(), gk.MorganLabels(), gk.GraphHopper(gk.Gaussian()), SVC(kernel="precomputed")
        return make_pipeline(*steps).fit(train, y)

    def semi_supervised(model):
        return [model.transduction_, model.scores_, model.predict(new), model.predict_scores(new), model.choice_]

    def node_classifier(model):
        return [model.transduction_, model.scores_, model.predict([1, 7]), model.kernel_(network()), model.choice_]

    def regressor(model):
        return [*model.predict(new, return_std=True), model.explain(new[0])]

    def documents(found):
        return [found.adjacency.toarray(), found.features.toarray(), found.names, found.targets, repr(found)]

    found = {
        "GraphSet": (lambda: train, contents),
        "Graph": (lambda: train[3], lambda graph: contents(gk.as_graphs(graph))),
        "molecules": (molecules, contents),
        "kernel on molecules": (lambda: wl().fit(molecules()), lambda kernel: kernel.transform(SMILES)),
        "VectorScaler": (lambda: gk.VectorScaler().fit(train), lambda step: contents(transform(step))),
        "MorganLabels": (lambda: gk.MorganLabels(2), lambda step: contents(transform(step))),
        "FeatureMap": (
            lambda: gk.FeatureMap(wl(1)).fit(train),
            lambda step: sorted(zip(step.get_feature_names_out(), transform(step).toarray().T.tolist(), strict=True)),
        ),
        "Nystroem": (lambda: gk.Nystroem(gk.RandomWalk(normalize=True), 3).fit(train), transform),
        "Pipeline": (pipeline, lambda model: model.decision_function(new)),
        "Evaluation": (
            lambda: gk.evaluate(wl(), train, y, {"iterations": [0, 1]}, folds=2, repeats=1),
            lambda result: [result.metric, result.scores, result.predictions, result.mean, repr(result.best_params)],
        ),
        "SemiSupervisedClassifier": (lambda: gk.SemiSupervisedClassifier(wl()).fit(train, few), semi_supervised),
        "spreading": (lambda: gk.SemiSupervisedClassifier(wl(), 0.5, 3).fit(train, few), semi_supervised),
        "Regressor": (lambda: gk.Regressor().fit(train, np.sin(train.sizes) + y), regressor),
        "Regressor on molecules": (
            lambda: gk.Regressor().fit(molecules()),
            lambda model: model.predict(["CCCO", "c1ccccc1N"], return_std=True),
        ),
        "Classifier": (
            lambda: gk.Classifier().fit(train, np.array(list("abc"))[np.arange(16) % 3]),
            lambda model: [model.predict(new), model.predict_proba(new)],
        ),
        "molecular_kernel": (lambda: gk.molecular_kernel().fit(molecules()), lambda kernel: kernel.transform(SMILES)),
        "Network": (network, documents),
        "NodeClassifier": (lambda: gk.nodes.NodeClassifier().fit(network(), few_nodes), node_classifier),
    }
    for name, kernel in graph_kernels().items():
        found[name] = lambda name=name: graph_kernels()[name].fit(train), transform
        found[f"unfitted {name}"] = lambda kernel=kernel: kernel, lambda kernel: kernel(new, train[:4])
    for name, kernel in kernels_with_features().items():
        found[f"columns of {name}"] = lambda kernel=kernel: gk.FeatureMap(kernel).fit(train), dense
    for name, kernel in node_kernels().items():
        found[f"nodes.{name}"] = lambda kernel=kernel: kernel, lambda kernel: kernel(network())
    return found


def saved(thing):
    with tempfile.TemporaryDirectory() as folder:
        gk.save(thing, path := Path(folder) / "thing.gk")
        return path.read_bytes()


if __name__ == "__main__":
    made = {name: (make(), ask) for name, (make, ask) in cases().items()}
    stored = {
        name: (pickle.dumps(thing, 4), ask(thing), None if name == "Pipeline" else saved(thing))
        for name, (thing, ask) in made.items()
    }
    Path(__file__).with_name(f"{sys.argv[1]}.pickle.xz").write_bytes(lzma.compress(pickle.dumps(stored, 4)))
