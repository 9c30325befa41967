"""Search beside FPSim2, for the best 10 by Tanimoto on one thread, and the comparison of two large sets.

FPSim2 searches fingerprints of 2,048 bits, and gk the unhashed features of `WLAssignment`.
"""

import csv
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from FPSim2 import FPSim2Engine
from FPSim2.io import create_db_file
from rdkit import DataStructs

import gk
from bench import data
from bench.measure import best_time, in_new_process

K, BITS = 10, 2048


def fpsim2_on(smiles, folder):
    path = str(folder / "library.h5")
    create_db_file(
        [(text, row) for row, text in enumerate(smiles)], path, "smiles", "Morgan", {"radius": 2, "fpSize": BITS}
    )
    return FPSim2Engine(path)


def as_bit_vector(words):
    """`words` as FPSim2 keeps them, with the highest bit first."""
    return DataStructs.CreateFromBitString("".join(f"{word:064b}" for word in words.tolist()))


def race(ours, theirs, count):
    """Milliseconds a query for each side, at best. They take turns, so that both meet the same load."""
    times = [[best_time(job, runs=1)[0] for job in (ours, theirs)] for _ in range(5)]
    ours, theirs = np.min(times, axis=0) * 1e3 / count
    return theirs / ours, f"gk {ours:.3f} ms, FPSim2 {theirs:.3f} ms: {theirs / ours:.1f}x"


@pytest.fixture(scope="module")
def hiv(tmp_path_factory):
    with data.find("molecules/hiv.csv").open() as file, pytest.warns(UserWarning, match="invalid"):
        graphs = gk.from_smiles([row["smiles"] for row in csv.DictReader(file) if row], skip_invalid=True)
    smiles = graphs.names.tolist()
    engine, queries = fpsim2_on(smiles, tmp_path_factory.mktemp("hiv")), smiles[::40]
    return SimpleNamespace(
        kernel=gk.WLAssignment(normalize="tanimoto", n_jobs=1).fit(graphs),
        engine=engine,
        smiles=queries,
        graphs=graphs[::40],
        fingerprints=[as_bit_vector(engine.load_query(text)[1:-1]) for text in queries],
    )


@pytest.fixture(scope="module")
def million(tmp_path_factory):
    """These graphs are not molecules, so a fingerprint is their WL colours to radius 2, folded as Morgan's are."""
    graphs, count = gk.synthetic_molecules(1_000_100), 1_000_000
    colours = gk.WeisfeilerLehman(2).features(graphs)[0]
    rows = np.zeros((len(graphs), BITS // 64 + 2), np.uint64)
    places = np.random.default_rng(0).integers(BITS, size=colours.shape[1], dtype=np.uint16)[colours.indices]
    owners = np.arange(len(graphs), dtype=np.int32).repeat(np.diff(colours.indptr))
    np.bitwise_or.at(rows, (owners, 1 + places // 64), np.uint64(1) << places % 64)
    rows[:, -1], rows[:, 0] = np.bitwise_count(rows).sum(axis=1), np.arange(len(rows))
    del colours, places, owners
    engine = fpsim2_on(["C"], tmp_path_factory.mktemp("million"))
    engine.storage.fps = rows[rows[:count, -1].argsort(kind="stable")]
    engine.storage.popcnt_bins = engine.storage.calc_popcnt_bins(engine.storage.fps)
    assert engine.top_k(as_bit_vector(rows[7, 1:-1]), K, 0.0)[0]["coeff"] == 1
    return SimpleNamespace(
        kernel=gk.WLAssignment(normalize="tanimoto", n_jobs=1).fit(graphs[:count]),
        engine=engine,
        graphs=graphs[count:],
        fingerprints=[as_bit_vector(row[1:-1]) for row in rows[count:]],
    )


def test_one_query_from_its_smiles(report, hiv):
    ratio, text = race(
        lambda: [gk.nearest(hiv.kernel, smiles, k=K) for smiles in hiv.smiles],
        lambda: [hiv.engine.top_k(smiles, K, 0.0) for smiles in hiv.smiles],
        len(hiv.smiles),
    )
    report(text)
    assert ratio > 2


def test_a_batch_from_its_smiles(report, known_shortfall, hiv):
    ratio, text = race(
        lambda: gk.nearest(hiv.kernel, hiv.smiles, k=K),
        lambda: [hiv.engine.top_k(smiles, K, 0.0) for smiles in hiv.smiles],
        len(hiv.smiles),
    )
    report(text)
    assert ratio > 2
    known_shortfall(ratio > 10, "10x")


@pytest.mark.parametrize("library", ["hiv", "million"])
@pytest.mark.parametrize("batch", [False, True], ids=["singly", "batch"])
@pytest.mark.parametrize("threshold", [None, 0.7], ids=["best", "threshold"])
def test_parsed_queries(report, request, library, batch, threshold):
    case = request.getfixturevalue(library)
    calls = [case.graphs] if batch else [graph.alone for graph in case.graphs]

    def theirs(bits):
        return case.engine.similarity(bits, threshold) if threshold else case.engine.top_k(bits, K, 0.0)

    ratio, text = race(
        lambda: [gk.nearest(case.kernel, queries, threshold=threshold) for queries in calls],
        lambda: list(map(theirs, case.fingerprints)),
        len(case.graphs),
    )
    report(text)
    assert ratio > (10 if batch else 2)


@pytest.mark.parametrize("kind", [gk.WLAssignment, gk.WeisfeilerLehman])
def test_a_second_thread_never_slows_a_batch(report, hiv, kind):
    graphs, cells, ratios = hiv.kernel.graphs_, [], []
    kernel = kind(normalize="tanimoto").fit(graphs)
    for count in (10, 100, 1000, 10_000):
        queries = graphs[:count]
        # They take turns, so that both meet the same load.
        jobs = [lambda j=threads, q=queries: gk.nearest(kernel.set_params(n_jobs=j), q) for threads in (1, 2)]
        one, two = np.min([[best_time(job, 20, 0.3)[0] for job in jobs] for _ in range(5)], axis=0)
        cells.append(f"{count:,}: {count * len(graphs) / one / 1e6:,.0f} and {count * len(graphs) / two / 1e6:,.0f}")
        ratios.append(one / two)
    report("million comparisons a second on one and two threads, by queries: " + "; ".join(cells))
    # Small batches run the same code either way, so this allows for the noise of timing alone.
    assert min(ratios) > 0.95


@pytest.mark.parametrize(
    ("kernel", "permutations"),
    [
        ("WLAssignment(normalize=True)", 1000),
        ("NSPDK(normalize=True)", 1000),
        ("WLAssignment(normalize='tanimoto')", 99),
    ],
)
def test_mmd_of_50_000_against_50_000(report, kernel, permutations):
    setup = "A, B = gk.synthetic_molecules(50_000), gk.synthetic_molecules(50_000, seed=1)"
    seconds, _, peak = in_new_process(setup, f"gk.mmd(gk.{kernel}, A, B, {permutations})")
    report(f"{seconds:.1f} s in {peak / 1e9:.2f} GB")
    assert peak < 8e9, "a tenth of the Gram matrix"


def test_one_query_as_a_whole_process(report, hiv, tmp_path):
    gk.save(hiv.kernel.graphs_, tmp_path / "hiv.gk")
    command = [sys.executable, "-m", "gk", "nearest", "CC(=O)Oc1ccccc1C(=O)O", tmp_path / "hiv.gk"]
    seconds, _ = best_time(lambda: subprocess.run(command, check=True, capture_output=True), seconds=10)
    report(f"{seconds:.2f} s")
    assert seconds < 1.5
