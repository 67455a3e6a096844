import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import beliefnet as bn

PARENTS = {"b": [1, 0], "a": ["x", "y", "z"]}
ROWS = [[p, 1 - p] for p in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)]


def test_axes_follow_the_parents_and_entries_are_found_by_label():
    cpt = bn.CPT("c", [10, 20], ROWS, PARENTS)
    assert cpt == bn.CPT("c", [10, 20], np.reshape(ROWS, (2, 3, 2)), PARENTS)
    assert cpt.probability(10, {"a": "y", "b": 0, "other": 5}) == 0.5
    assert cpt.to_frame().loc[(1, "z"), 10] == 0.3
    with pytest.raises(bn.DataError, match="no state 1; its states are 10, 20"):
        cpt.probability(1, {"a": "y", "b": 0})
    with pytest.raises(bn.DataError, match="needs a state for 'b'"):
        cpt.probability(10, {"a": "y"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1.2, -0.2], "'c' for a=y holds -0.2"),
        ([0.5, 0.4], "'c' for a=y sums to 0.9"),
        ([0.5, 0.511], "sums to 1.011"),
        ([np.nan, 1], "holds nan"),
        ([1], "array of numbers"),
    ],
)
def test_a_bad_row_is_refused_by_name(row, message):
    with pytest.raises(bn.InvalidNetworkError, match=message):
        bn.CPT("c", [0, 1], [[0.5, 0.5], row], {"a": ["x", "y"]})


def test_rounding_is_rescaled_and_an_exact_row_is_left_alone():
    assert bn.CPT("c", [0, 1, 2], [0.3333] * 3).table == pytest.approx([1 / 3] * 3, abs=1e-15)
    with pytest.warns(bn.DataWarning, match="sums to 0.99;") as caught:
        assert bn.CPT("c", [0, 1, 2], [0.33] * 3).table.sum() == pytest.approx(1, abs=1e-15)
    assert caught[0].filename == __file__
    assert bn.CPT("c", [0, 1], [0.5, 0.5 + 5e-13]).table.tolist() == [0.5, 0.5 + 5e-13]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("c", "ab", [0.5, 0.5]), "must be a list, in order"),
        (("c", {1, 2}, [0.5, 0.5]), "must be a list, in order"),
        (("c", [], []), "no states"),
        (("c", [1, 1], [0.5, 0.5]), "state 1 more than once"),
        (("c", [[1], [2]], [0.5, 0.5]), "hashable"),
        (("c", [1, np.nan], [0.5, 0.5]), "NaN"),
        ((None, [1], [1]), "cannot be None"),
        ((["c"], [1], [1]), "hashable"),
        (("c", [1], [[1]], ["a"]), "dict of each parent's states"),
        (("c", [1], [[1]], {"c": [1]}), "its own parent"),
        (("c", [0, 1], np.transpose(ROWS), PARENTS), r"need \(2, 3, 2\)"),
    ],
)
def test_bad_labels_and_shapes_are_refused(arguments, message):
    with pytest.raises(bn.InvalidNetworkError, match=message):
        bn.CPT(*arguments)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda cpt: pickle.loads(pickle.dumps(cpt))])
def test_a_table_and_its_copies_are_immutable(clone):
    rows = np.array(ROWS)
    original = bn.CPT("c", [0, 1], rows, PARENTS, counts=10 * rows, prior=0.5)
    rows[:] = 0
    for cpt in (original, clone(original)):
        assert (cpt, hash(cpt), cpt.prior) == (original, hash(original), 0.5)
        assert (cpt.table[0, 0, 0], cpt.counts[0, 0, 0]) == (0.1, 1)
        for array in (cpt.table, cpt.counts):
            with pytest.raises(ValueError, match="WRITEABLE"):
                array.flags.writeable = True
        with pytest.raises(AttributeError, match="immutable"):
            cpt.states = (1, 0)
        with pytest.raises(TypeError):
            cpt.parents["d"] = (0, 1)


@pytest.mark.parametrize(("number", "expected"), [(-np.inf, 0.2), (0, 0.2), (0.1, 0.3), (1e9, 0.5)])
def test_a_number_selects_its_interval(number, expected):
    bins = pd.IntervalIndex.from_breaks([-np.inf, 0, 1, np.inf])
    assert bn.CPT("c", bins, [0.2, 0.3, 0.5]).probability(number) == expected


def test_a_number_is_in_no_interval_of_dates():
    years = pd.interval_range(pd.Timestamp("2020"), periods=2, freq="YS")
    with pytest.raises(bn.DataError, match="no state 2020"):
        bn.CPT("c", years, [0.5, 0.5]).probability(2020)


def test_a_number_among_bins_that_became_text_is_told_why():
    age = bn.CPT("age", ["(-inf, 36.5]", "(36.5, inf]"], [0.4, 0.6])
    with pytest.raises(bn.DataError, match="text, not bins"):
        age.probability(60)
