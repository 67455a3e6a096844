"""Cells of docs/kinds.md whose right answers take more than a line to work out."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from tests.kinds import specimens as kinds


@pytest.mark.parametrize("seed", range(5))
def test_separation_in_a_markov_network_is_that_of_its_graph(seed):
    g = nx.gnm_random_graph(7, 8, seed=seed)
    scopes = [*g.edges, *((node,) for node in g)]
    model = bn.from_factors(
        bn.Factor(dict.fromkeys(s, (0, 1)), np.ones([2] * len(s))) for s in scopes
    )

    def are_cut(x, y, given):
        return not nx.has_path(g.subgraph(set(g) - set(given)), x, y)

    for x, y in combinations(g, 2):
        for given in map(list, combinations(set(g) - {x, y}, 2)):
            path = bn.active_path(model, x, y, given)
            assert bn.d_separated(model, x, y, given) == are_cut(x, y, given) == (path is None)
            assert path is None or (nx.is_path(g, path) and set(path).isdisjoint(given))
        if (cut := bn.minimal_separator(model, x, y)) is None:
            assert g.has_edge(x, y)
        else:
            assert are_cut(x, y, cut)
            assert not any(are_cut(x, y, cut - {node}) for node in cut)


def test_information_in_a_markov_network_is_that_of_the_same_distribution():
    net, model, seen = kinds.tables().net, kinds.markov().net, {"c": "yes"}
    for verb in (bn.information_gain, bn.explain):
        assert (
            pd.DataFrame(verb(model, "a", seen))
            .round(9)
            .equals(pd.DataFrame(verb(net, "a", seen)).round(9))
        )


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_a_gaussian_channel_gives_half_the_log_of_one_plus_its_signal_to_noise(unit):
    net = bn.from_cpts(
        [
            bn.LinearGaussian("signal", 0, 3 * unit**2),
            bn.LinearGaussian("noisy", 0, unit**2, {"signal": 1}),
            bn.LinearGaussian("again", 0, unit**2, {"signal": 1}),
            bn.LinearGaussian("copy", 0, 0, {"signal": 2}),
            bn.LinearGaussian("fixed", 1, 0),
        ]
    )
    expected = {"copy": np.inf, "noisy": np.log(4) / 2, "again": np.log(4) / 2, "fixed": 0}
    assert bn.information_gain(net, "signal").to_dict() == pytest.approx(expected)
    later = bn.information_gain(net, "signal", {"noisy": 0}, variables=["again", "noisy"])
    assert later.to_dict() == pytest.approx({"again": np.log(1.75) / 2, "noisy": 0})


@pytest.mark.parametrize("case", [kinds.tables, kinds.gaussian])
@pytest.mark.filterwarnings("ignore:binned")
def test_rows_of_no_weight_are_as_if_absent_when_a_search_is_validated(case):
    rows, weights = case().rows, kinds.WEIGHTS
    folds, kept = np.arange(len(rows)) % 3, weights > 0
    found = bn.cross_validate(rows, "hill_climb", folds=folds, weights=weights)
    expected = bn.cross_validate(rows[kept], "hill_climb", folds=folds[kept], weights=weights[kept])
    pd.testing.assert_series_equal(found.losses, expected.losses)


def test_a_static_column_does_not_let_a_series_pass_for_cases():
    nodes = [kinds.table("site", 0.5), *(kinds.table(("a", t), [0.2, 0.7], "site") for t in (0, 1))]
    series = pd.DataFrame({"site": ["yes", "yes"], "a": ["no", "yes"]})
    with pytest.raises(bn.DataError, match=r"beliefnet\.temporal"):
        bn.log_likelihood(bn.from_cpts(nodes), series)
    with pytest.raises(bn.DataError, match=r"with its slice, as in \('a', 0\)"):
        bn.query(bn.from_cpts(nodes), "a")


@pytest.mark.parametrize("case", [kinds.dynamic_tables, kinds.dynamic_gaussian])
def test_sequences_are_apart_even_if_their_rows_alternate(case):
    net, rows = case().net, case().rows[:40]
    mixed = rows.assign(unit=np.arange(40) % 2)
    apart = [rows[start::2].reset_index(drop=True) for start in (0, 1)]
    for verb in (bn.temporal.filter, bn.temporal.smooth):
        expected = sum(verb(net, own).log_likelihood for own in apart)
        assert verb(net, mixed, sequence="unit").log_likelihood == pytest.approx(expected)


def test_a_junction_tree_can_stand_for_its_network_in_another():
    tree = bn.JunctionTree(kinds.tables().net)
    assert repr(bn.JunctionTree(tree)) == repr(tree)


def test_a_model_of_pgmpy_is_pointed_to_its_converter():
    pytest.importorskip("pgmpy")
    with pytest.raises(bn.InvalidNetworkError, match="from_pgmpy"):
        bn.query(bn.to_pgmpy(kinds.tables().net), "a")
