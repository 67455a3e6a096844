import pickle

import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from tests.support.markov import misconception, weights_of

AXES = {"a": ["x", "y"], "b": [0, 1, 2]}
TABLE = [[1, 2, 3], [4, 5, 6]]


def test_a_factor_is_the_same_from_a_flat_table_a_shuffled_frame_or_a_pickle():
    factor = bn.Factor(AXES, TABLE)
    assert factor.weight({"a": "y", "b": 0, "other": 1}) == 4
    assert factor == bn.Factor(AXES, [1, 2, 3, 4, 5, 6]) == pickle.loads(pickle.dumps(factor))
    assert factor == bn.Factor(AXES, factor.to_frame().iloc[::-1, ::-1].T)
    assert factor != bn.Factor(dict(reversed(AXES.items())), np.transpose(TABLE))
    with pytest.raises(AttributeError, match="immutable"):
        factor.table = None
    assert not factor.table.flags.writeable


@pytest.mark.parametrize(
    ("variables", "table", "message"),
    [
        (["a"], [1, 2], "must be a dict"),
        (AXES, np.transpose(TABLE), r"shape \(3, 2\), but its states need \(2, 3\)"),
        ({"a": [0, 1]}, [1, -2], "exponential of log-potentials"),
        ({"a": [0, 1]}, [1, np.nan], "holds nan"),
        ({"a": [0, 1]}, [1, np.inf], "holds inf"),
        ({"a": [0, 1]}, ["one", 2], "array of numbers"),
        ({"a": [0, 0]}, [1, 2], "more than once"),
    ],
)
def test_a_bad_factor_is_refused(variables, table, message):
    with pytest.raises(bn.InvalidNetworkError, match=message):
        bn.Factor(variables, table)


def test_factors_must_agree_on_states():
    with pytest.raises(bn.InvalidNetworkError, match="must agree, in order"):
        bn.from_factors([bn.Factor(AXES, TABLE), bn.Factor({"a": ["y", "x"]}, [1, 2])])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda g: g.add_edge("A", "C"), "share an edge but no factor"),
        (lambda g: g.remove_edge("A", "B"), "share a factor but no edge"),
        (lambda g: g.add_node("E"), "no factor gives the states of 'E'"),
        (lambda g: g.remove_node("A"), "which the graph lacks"),
        (lambda g: g.graph["factors"].append(3), "made of Factor objects"),
        (lambda g: g.graph.clear(), "no list of factors"),
    ],
)
def test_an_edit_that_leaves_the_factors_stale_is_noticed(edit, message):
    edit(model := misconception())
    with pytest.raises(bn.InvalidNetworkError, match=message):
        bn.marginals(model)


def test_to_markov_keeps_the_distribution_on_the_moral_graph():
    asia = bn.datasets.load_asia()
    model, seen = bn.to_markov(asia), {"xray": "yes"}
    assert set(map(frozenset, model.edges)) == set(map(frozenset, bn.moral_graph(asia).edges))
    assert bn.log_partition(model) == pytest.approx(0, abs=1e-12)
    assert bn.log_partition(model, seen) == pytest.approx(bn.log_partition(asia, seen))
    pd.testing.assert_series_equal(bn.query(model, "tub", seen), bn.query(asia, "tub", seen))
    assert bn.markov_blanket(model, "lung") == bn.markov_blanket(asia, "lung")


def test_to_markov_writes_out_a_gate():
    net = bn.from_cpts([bn.CPT("c", [False, True], [0.5, 0.5]), bn.NoisyOr("e", {"c": 0.8})])
    np.testing.assert_allclose(weights_of(bn.to_markov(net)), [[0.5, 0], [0.1, 0.4]])


def test_relabel_renames_the_factors_of_a_copy():
    renamed = bn.relabel(model := misconception(), {"A": "B", "B": "A"})
    assert bn.query(renamed, "B").tolist() == pytest.approx(bn.query(model, "A").tolist())


@pytest.mark.parametrize(
    "call",
    [
        lambda m, rows: bn.intervene(m, {"A": 0}),
        lambda m, rows: bn.likelihood_weighting(m),
        lambda m, rows: bn.score(m, rows),
        lambda m, rows: bn.update(m, rows),
        lambda m, rows: bn.cross_validate(rows, m),
        lambda m, rows: bn.credible_interval(m, "A"),
        lambda m, rows: bn.kl_divergence(m, m),
        lambda m, rows: bn.arc_strength(m, rows),
        lambda m, rows: bn.cpdag(m),
        lambda m, rows: bn.add_arc(m, "A", "C"),
        lambda m, rows: bn.remove_node(m, "A"),
        lambda m, rows: bn.temporal.filter(m, rows),
        lambda m, rows: bn.causal.effect(m, rows, "A", "B"),
        lambda m, rows: bn.query(m, "B", do={"A": 0}),
        lambda m, rows: bn.JunctionTree(m).query("B", do={"A": 0}),
    ],
)
def test_what_needs_arcs_says_so(call):
    model = misconception()
    with pytest.raises(bn.BeliefNetError, match=r"Markov network has no.*; (use|give)"):
        call(model, bn.sample(model, 50, seed=0))
