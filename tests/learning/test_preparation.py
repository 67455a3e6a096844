import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import beliefnet as bn
from beliefnet.learning.preparation import prepare
from tests.support.outside import OUTSIDE, needs_outside_files

quietly = pytest.mark.filterwarnings("ignore::beliefnet.errors.DataWarning")


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    age = rng.integers(1, 80, 200)
    return pd.DataFrame(
        {
            "row": rng.permutation(200) + 1.0,
            "name": [f"n{i}" for i in range(200)],
            "note": ["late"] * 20 + [None] * 180,
            "nothing": np.nan,
            "age": age,
            "height": rng.normal(size=200),
            "children": rng.integers(0, 8, 200),
            "dose": rng.choice([0.5, 1.5], 200),
            "adult": age >= 18,
        }
    )


def test_one_warning_says_what_was_done(people):
    before = people.copy()
    with pytest.warns(bn.DataWarning, match=r"'note' .90% blank.*`keep`.*'age', 'height'") as said:
        prepared = prepare(people)
    assert len(said) == 1
    assert prepared.binned == ["age", "height"]
    assert list(prepared.left_out) == ["name", "note", "nothing", "row"]
    assert list(prepared.data) == ["age", "height", "children", "dose", "adult"]
    assert_frame_equal(prepared.data.iloc[:, 2:], people.iloc[:, 6:])
    assert_frame_equal(people, before)


def test_categoricals_are_never_touched(people):
    table = people.drop(columns="nothing").astype("category")
    assert prepare(table).data is table


@quietly
@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        ("x", np.arange(1, 18), True),
        ("x", np.arange(1000, 2000, 10.0), True),
        ("x", np.random.default_rng(0).permutation(900)[:600], True),
        ("x", [*range(300), 5, 9], True),
        ("patient_id", np.arange(30) ** 3, True),
        ("CustomerId", np.arange(30) ** 3, True),
        ("paid", np.arange(30) ** 3, False),
        ("id", np.arange(30) + 0.5, False),
        ("site_id", [1, 2, 3] * 10, False),
        ("x", [1, 2, 3], False),
    ],
)
def test_identifiers_are_told_from_measurements(name, values, is_identifier):
    assert (name in prepare(pd.DataFrame({name: values, "y": "a"})).left_out) == is_identifier


@quietly
def test_thresholds_can_be_overridden(people):
    assert "name" in prepare(people, keep="name").data
    assert list(prepare(people, max_distinct_share=1, max_blank_share=1).left_out) == ["nothing"]
    assert "children" in prepare(people, max_numeric_states=5).binned
    assert prepare(people, bins=5).data["age"].nunique() == 5
    assert prepare(people, bins={"row": [100], "children": 2}).data["row"].nunique() == 2
    assert prepare(people, max_numeric_states=200).data["height"].cat.categories.size == 200


@quietly
def test_a_target_guides_the_cuts_and_keeps_its_classes(people):
    prepared = prepare(people, target="adult").data
    assert prepared["age"].cat.codes.tolist() == people["adult"].tolist()
    assert prepared["height"].nunique() == 3
    assert prepare(people, target="adult", bins=4).data["age"].nunique() == 4
    for target in ["age", "row", "name", "note"]:
        assert prepare(people, target=target).data[target].equals(people[target])
    assert "height" in prepare(people, target="height").binned


@quietly
@pytest.mark.parametrize("target", [None, "adult", "height"])
def test_the_order_of_rows_and_columns_does_not_matter(people, target):
    first = prepare(people, target=target)
    second = prepare(people.sample(frac=1, random_state=0).iloc[:, ::-1], target=target)
    assert_frame_equal(second.data.sort_index().iloc[:, ::-1], first.data)
    assert (second.binned, [*second.left_out.items()]) == (first.binned, [*first.left_out.items()])


def test_refusals(people):
    with pytest.raises(bn.DataError, match=r"no column is left.*'name'"):
        prepare(people[["name", "row"]])
    with pytest.raises(bn.DataError, match="did you mean 'name'"):
        prepare(people, keep=["nam"])
    with pytest.raises(bn.ArgumentError, match="needs target"):
        prepare(people, binning="mdl")


@quietly
def test_a_saved_network_takes_raw_numbers(tmp_path):
    melons = bn.datasets.load_watermelon("3.0")
    required = bn.Constraints(required=[("density", "good")])
    bn.save(bn.learn(melons, constraints=required), tmp_path / "melons.json")
    net = bn.load(tmp_path / "melons.json")
    highest = bn.query(net, "good", {"density": net.nodes["density"]["cpt"].states[-1]})
    for density in [0.697, 1e9]:
        assert bn.query(net, "good", {"density": density}).equals(highest)


@needs_outside_files
@pytest.mark.parametrize("target", [None, "Survived"])
def test_titanic_needs_no_option(target):
    passengers = bn.read_table(OUTSIDE / "tables" / "titanic.csv")
    fold, right = np.random.default_rng(0).permutation(len(passengers)) % 5, 0
    for k in range(5):
        with warnings.catch_warnings(action="ignore", category=bn.DataWarning):
            net = bn.learn(passengers[fold != k], target=target)
        assert set(passengers) - set(net) == {"PassengerId", "Name", "Ticket", "Cabin"}
        held_out = passengers[fold == k]
        predicted = bn.predict(net, held_out, "Survived", on_unknown="ignore")
        right += (predicted == held_out["Survived"]).sum()
    assert right / len(passengers) >= 0.77
    assert bn.query(net, "Survived", {"Age": 29.5, "Sex": "female"})[1] > 0.5


def test_the_warning_does_not_ask_for_bins_that_were_given():
    rows = bn.datasets.load_watermelon("3.0")[["density", "sugar"]]
    with pytest.warns(bn.DataWarning, match="set `bins` to choose"):
        prepare(rows, bins={"sugar": [0.2]})
    with pytest.warns(bn.DataWarning, match="as `bins` asks$"):
        prepare(rows, bins={"sugar": [0.2], "density": 2})
