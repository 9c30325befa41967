"""A study of connectivity matrices, with a table of participants, as neuroscientists keep it."""

from pathlib import Path

import numpy as np
import pytest

import gk
from gk.cli import main

LABELS = "--labels study/participants.tsv --target group"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """Twelve subjects with two scans each, and a thirteenth who was never scanned."""
    monkeypatch.chdir(tmp_path)
    random, rows = np.random.default_rng(0), ["participant_id\tage\tsite\tgroup"]
    for subject in range(13):
        rows.append(f"sub-{subject:02}\t{20 + subject}\t{'ABC'[subject // 2 % 3]}\t{('well', 'ill')[subject % 2]}")
        for run in range(2 * (subject < 12)):
            signals = random.normal(size=(12, 80))
            signals[4 * (subject % 2) :][:4] += random.normal(size=80)
            (folder := Path(f"study/sub-{subject:02}/func")).mkdir(parents=True, exist_ok=True)
            np.savetxt(folder / f"sub-{subject:02}_run-{run}.tsv", np.corrcoef(signals), delimiter="\t")
    Path("study/participants.tsv").write_text("\n".join(rows))


def run(command, capsys, status=0):
    assert main(command.split()) == status
    return capsys.readouterr()


def test_each_scan_gets_the_row_of_its_subject():
    scans = gk.read("study", labels="study/participants.tsv", target="group")
    assert scans.targets.tolist() == ["well", "well", "ill", "ill"] * 6
    assert scans.graph_data["age"].tolist() == np.arange(20, 32).repeat(2).tolist()
    both = gk.read("study", labels="study/participants.tsv", target="age,site")
    assert both.targets[5].tolist() == [22, "B"]


def test_a_misspelt_id_is_refused_with_one_that_has_no_row():
    table = Path("study/participants.tsv")
    table.write_text(table.read_text().replace("sub-03", "sub03"))
    with pytest.raises(ValueError, match=r"line 5: there is no graph 'sub03'.*'sub-03/func/sub-03_run-0'"):
        gk.read("study", labels=table, target="group")


def test_the_other_columns_serve_as_groups_and_inputs(capsys):
    printed = run(f"evaluate study {LABELS} --node-label id --groups participant_id --folds 3", capsys)
    assert "accuracy 1.000" in printed.out
    assert "Classifier of group" in run(f"fit study {LABELS} --node-label id --columns age -o m.gk", capsys).err
    assert len(run("predict m.gk study --labels study/participants.tsv", capsys).out.splitlines()) == 25


def test_rows_that_may_correspond_get_a_note(capsys):
    assert "--node-label id" in run(f"info study {LABELS}", capsys).err
    assert not run(f"info study {LABELS} --node-label id", capsys).err


def test_a_matrix_of_another_size_is_refused():
    model = gk.Classifier().fit(gk.read("study", labels="study/participants.tsv", target="group", node_label="id"))
    with pytest.raises(ValueError, match="there are 10 nodes, but the model knows the 12"):
        model.predict(np.full((10, 10), 0.5))


def test_the_picture_of_a_full_matrix_has_only_its_strongest_edges():
    scans = gk.read("study", labels="study/participants.tsv", target="group", node_label="id")
    figure = gk.plot.explain(gk.Classifier().fit(scans), scans[0])
    assert len(figure.axes[0].collections[0].get_segments()) == 24
