import numpy as np
import pytest

from gk.graphs.attributes import AUTO
from gk.io.target_tables import read_labels


@pytest.fixture
def targets(tmp_path):
    def save_and_read(text, column=None):
        (tmp_path / "known.csv").write_text(text)
        return read_labels(tmp_path / "known.csv", np.arange(1, 4), "graph", column or AUTO)[0].tolist()

    return save_and_read


@pytest.mark.parametrize(
    "text",
    [
        "3,0\n1,1\n",
        "id,class\n3.0,0\n1.0,1.0\n2,NA\n",
        ",id,class\n1,3,0\n2,1,1\n",
        ",0\n3,0\n1,1\n",
        "class,id\n0,3\n1,1\n",
        "molecule,active\n3,0\n1,1\n",
        "id,split,class\n3,train,0\n1,test,1\n",
    ],
)
def test_the_layouts_that_people_save(targets, text):
    assert targets(text) == [1, None, 0]


def test_real_values_under_a_chosen_heading(targets):
    assert targets("id;logS;mass\n1;0,5;16\n2;;30\n", "logS") == [0.5, None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,b\n1,0,1\n", "which column"),
        ("11,yes\n2,yes\n3,no\n", "line 1: there is no graph '11'"),
        ("id,class,status\n1,yes,given\n2,no,predicted\n", "predicted classes"),
        ("1,0\n1,1\n", "line 2: '1' already has another"),
    ],
)
def test_what_is_unclear_is_refused(targets, text, message):
    with pytest.raises(ValueError, match=message):
        targets(text)


@pytest.mark.parametrize("text", ["1\n\n0\n", "label\r\n1\r\nNA\r\n0", "node label\n3 0\n1 1\n"])
def test_one_class_a_line_and_columns_between_spaces(targets, text):
    assert targets(text) == [1, None, 0]


def test_a_list_must_have_a_line_for_each_graph(targets):
    assert targets("not active\nactive\nnot active\n") == ["not active", "active", "not active"]
    with pytest.raises(ValueError, match="2 lines, but there are 3 graphs"):
        targets("1\n0\n")


def test_a_broken_workbook_is_named(tmp_path):
    (tmp_path / "y.xlsx").write_text("id,class\n")
    with pytest.raises(ValueError, match=r"Cannot read .*y\.xlsx"):
        read_labels(tmp_path / "y.xlsx", np.arange(2), "graph", AUTO)
