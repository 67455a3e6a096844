import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import beliefnet as bn
from beliefnet.tables.writing import csv_text, write_table

LABELS = ["=1+1", "+a", "-a", "@a", "'=1", "'tis", "?", "a;=b", 'say "a"', "a\nb", "晴", "007", "-"]
SUFFIXES = ["csv", "tsv", "csv.gz", "xlsx", "parquet"]


def test_a_long_table_is_written_and_read_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("beliefnet.tables.writing._ROWS_AT_ONCE", 4)
    monkeypatch.setattr("beliefnet.tables.delimited._CELLS_AT_ONCE", 5)
    table = pd.DataFrame({"label": LABELS, "real": np.arange(len(LABELS)) + 0.125})
    write_table(table, tmp_path / "rows.csv")
    assert bn.read_table(tmp_path / "rows.csv").to_dict() == table.to_dict()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_reads_back_as_itself(tmp_path, suffix):
    n = len(LABELS)
    table = pd.DataFrame(
        {
            "=name": [*LABELS, None],
            "whole": pd.array([*range(-3, n - 3), None], dtype="Int64"),
            "real": [*np.linspace(-1, 1, n).round(5), np.nan],
            "size": [*range(n), np.nan],
        }
    )
    table = bn.discretize(table, columns="size")
    write_table(table, tmp_path / f"t.{suffix}")
    assert_frame_equal(bn.read_table(tmp_path / f"t.{suffix}"), table)


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_of_a_csv_starts_a_formula(separator):
    text = csv_text(pd.DataFrame({"=name": [*LABELS, "\t=1", " =1"]}))
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.strip()[0] in "=+-@"] == ["-"]


def test_no_cell_of_a_workbook_is_a_formula(tmp_path):
    write_table(pd.DataFrame({"=name": ["=1+1", "#N/A"]}), tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=name", "=1+1", "#N/A"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_negative_numbers_stay_numbers():
    assert csv_text(pd.DataFrame({"a": pd.Categorical([-1]), "b": [-0.5]})) == "a,b\n-1,-0.5\n"


def test_sampled_intervals_are_evidence_when_read_back(tmp_path):
    melons = bn.discretize(bn.datasets.load_watermelon("3.0")[["density", "good"]])
    net = bn.learn(melons, constraints=bn.Constraints(required=[("good", "density")]))
    rows = bn.sample(net, 30, seed=0)
    write_table(rows, tmp_path / "rows.csv")
    again = bn.read_table(tmp_path / "rows.csv")
    assert_frame_equal(bn.predict_proba(net, again, "good"), bn.predict_proba(net, rows, "good"))


@pytest.mark.parametrize(("name", "label"), [("t.xlsx", "a\x01"), ("t.xls", "a")])
def test_a_refusal_leaves_the_old_file(tmp_path, name, label):
    (tmp_path / name).write_text("old")
    with pytest.raises(bn.DataError, match=r"\.csv"):
        write_table(pd.DataFrame({"a": [label]}), tmp_path / name)
    assert (tmp_path / name).read_text() == "old"


@pytest.fixture(params=["csv", "xlsx", "parquet"])
def written_and_read(request, tmp_path):
    def written_and_read(table):
        write_table(table, tmp_path / f"t.{request.param}")
        return bn.read_table(tmp_path / f"t.{request.param}")

    return written_and_read


@pytest.mark.parametrize(
    ("index", "columns"),
    [
        (pd.Index([7, 3]), {}),
        (pd.Index([7, 3], name="id"), {"id": [7, 3]}),
        (pd.Index(["a", "b"]), {"index": ["a", "b"]}),
        (pd.Index(["a", "b"], name="p"), {"p_": ["a", "b"]}),
        (pd.Index([0.25, 0.75], name="p"), {}),
        (
            pd.MultiIndex.from_arrays([[1, 1], ["a", "b"]], names=[None, "x"]),
            {"level_0": [1, 1], "x": ["a", "b"]},
        ),
    ],
)
def test_a_labelled_index_is_written_as_columns(written_and_read, index, columns):
    table = pd.DataFrame({"p": [0.25, 0.75]}, index)
    assert_frame_equal(written_and_read(table), pd.DataFrame(columns | {"p": [0.25, 0.75]}))


@pytest.mark.parametrize("n_rows", [20, 400])
def test_floats_come_back_exactly(written_and_read, n_rows):
    rng = np.random.default_rng(0)
    values = rng.normal(size=n_rows) * 10.0 ** rng.integers(-20, 20, n_rows)
    table = pd.DataFrame({"wide": np.append(np.nan, values[1:]), "narrow": values.astype("f4")})
    assert_frame_equal(written_and_read(table).astype(float), table.astype(float), check_exact=True)


@pytest.mark.parametrize("dtype", [object, "boolean", "category"])
def test_booleans_come_back_as_themselves_or_their_names(written_and_read, dtype):
    table = pd.DataFrame({"a": pd.Series([True, None, False], dtype=dtype), "b": [False] * 3})
    again = written_and_read(table)
    assert again["a"].isna().tolist() == [False, True, False]
    assert list(map(str, [*again["a"].dropna(), again["b"][0]])) == ["True", "False", "False"]


@pytest.mark.parametrize("labels", [["1", "2", "*"], ["1", "'NA", "."], ["a b", "c d", "e f"]])
@pytest.mark.filterwarnings("ignore:column .* is read as text")
def test_labels_that_reading_could_mistake_come_back(written_and_read, labels):
    assert written_and_read(pd.DataFrame({"x y": labels})).to_dict("list") == {"x y": labels}


def test_bins_with_a_closed_end_come_back(written_and_read):
    bins = pd.Series([pd.Interval(0, 1.5, "both"), pd.Interval(1.5, 3)], dtype=object)
    table = pd.DataFrame({"x": pd.Categorical.from_codes([0, 1], bins), "y": ["a", "b"]})
    assert written_and_read(table)["x"].tolist() == bins.tolist()
