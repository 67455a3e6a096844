import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import beliefnet as bn
from tests.support.networks import joint, random_network

BINS = list(pd.IntervalIndex.from_breaks([-np.inf, 18, 40, 65, np.inf]))
NAMES = ["child", "young", "middle", "old"]
QUICK = {"seed": 0, "progress": False}


def one_node(states):
    return bn.from_cpts([bn.CPT("x", states, np.full(len(states), 1 / len(states)))])


def allowed(states, value):
    return np.flatnonzero(bn.query(one_node(states), "x", {"x": value})).tolist()


def question(seed, zeros=0.0):
    """A network, sets for three of its nodes, and the joint with the other states struck out."""
    net, rng = random_network(seed, max_states=4, zeros=zeros), np.random.default_rng(seed)
    table, evidence = joint(net), {}
    for axis in rng.permutation(len(net))[:3]:
        states = net.nodes[node := list(net)[axis]]["cpt"].states
        out = rng.integers(len(states))
        evidence[node] = set(states) - {states[out]}
        np.moveaxis(table, axis, 0)[out] = 0
    return net, evidence, table


def margins(net, table):
    return {
        node: np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1).sum(1) / table.sum()
        for axis, node in enumerate(net)
    }


@pytest.mark.parametrize("seed", range(20))
def test_exact_answers_are_those_of_the_joint(seed):
    net, evidence, table = question(seed, zeros=0.3 * (seed % 2))
    source = bn.JunctionTree(net) if seed % 3 else net
    assert math.exp(bn.log_evidence(source, evidence)) == pytest.approx(table.sum())
    if not table.any():
        return
    found, rows = bn.marginals(source, evidence), bn.sample(source, 4000, evidence=evidence, seed=0)
    for node, expected in margins(net, table).items():
        assert found[node].tolist() == pytest.approx(expected)
        shares = rows[node].value_counts(sort=False, normalize=True)
        assert shares.tolist() == pytest.approx(expected, abs=0.04)
    assert bn.query(source, list(net), evidence).tolist() == pytest.approx(
        table.ravel() / table.sum()
    )
    best = {node: min(own) for node, own in evidence.items()} | bn.most_probable(source, evidence)
    cell = [cpt.states.index(best[node]) for node, cpt in net.nodes(data="cpt")]
    assert table[*cell] == pytest.approx(table.max())


@pytest.mark.parametrize("sampler", [bn.gibbs, bn.likelihood_weighting])
@pytest.mark.parametrize("seed", range(6))
def test_samplers_agree_with_the_joint(sampler, seed):
    net, evidence, table = question(seed, zeros=0.15 * (seed % 2))
    run = sampler(net, evidence, **QUICK)
    found, draws = run.marginals(), run.to_frame()
    assert list(found) == list(net) == [name for name in draws if name != "weight"]
    assert all(set(draws[node]) <= own for node, own in evidence.items())
    assert set(run.summary().index.get_level_values("node")) <= set(net)
    for node, expected in margins(net, table).items():
        assert found[node].tolist() == pytest.approx(expected, abs=0.02)


def test_a_rare_set_costs_likelihood_weighting_no_draws():
    cause = bn.CPT("c", ["a", "b"], [0.5, 0.5])
    rare = bn.CPT("x", [0, 1, 2], [[1, 1e-14, 2e-14], [1, 1e-14, 0]], {"c": cause.states})
    run = bn.likelihood_weighting(bn.from_cpts([cause, rare]), {"x": {1, 2}}, **QUICK)
    assert run.ess > 30_000
    assert run.query("c")["a"] == pytest.approx(0.75, abs=0.01)


def test_every_method_takes_a_set_in_a_hybrid_network():
    kind = bn.CPT("kind", list("abc"), [0.2, 0.3, 0.5])
    size = bn.LinearGaussian("size", [0, 1, 5], 1, parents={"kind": kind.states})
    net, evidence = bn.from_cpts([kind, size]), {"kind": {"a", "b"}}
    weights = np.r_[0.2, 0.3] * stats.norm.pdf(4, [0, 1])
    assert bn.query(net, "size", evidence).mean == pytest.approx(0.6)
    assert bn.log_evidence(net, evidence | {"size": 4}) == pytest.approx(math.log(weights.sum()))
    assert bn.most_probable(net, evidence | {"size": 4}) == {"kind": "b"}
    assert set(bn.sample(net, 99, evidence=evidence, seed=0)["kind"]) == {"a", "b"}
    for run in bn.likelihood_weighting(net, evidence, **QUICK), bn.gibbs(net, evidence, **QUICK):
        assert run.query("size").mean == pytest.approx(0.6, abs=0.03)
        assert list(run.marginals()) == ["kind", "size"]


def test_sets_in_a_nonlinear_network():
    dose = bn.CPT("dose", [0, 1, 2], [0.5, 0.3, 0.2])
    cured = bn.Distribution(
        "cured", lambda dose: stats.binom(2, special.expit(1.0 * dose)), ["dose"], list("abc")
    )
    net = bn.from_cpts([dose, cured])
    assert bn.log_evidence(net, {"dose": slice(1, None)}) == pytest.approx(math.log(0.5))
    rows = bn.sample(net, 2000, evidence={"dose": [1, 2]}, seed=0)
    assert list(rows) == ["dose", "cured"]
    assert (rows["dose"] == 1).mean() == pytest.approx(0.6, abs=0.04)
    weights = dose.table * (1 - special.expit(-np.arange(3)) ** 2)
    for sampler in bn.likelihood_weighting, bn.gibbs:
        found = sampler(net, {"cured": {"b", "c"}}, draws=4000, **QUICK).query("dose")
        assert found.tolist() == pytest.approx(weights / weights.sum(), abs=0.03)
    with pytest.raises(bn.InvalidNetworkError, match=r"no exact answer where 'cured' in \{b, c\}"):
        bn.sample(net, 1, evidence={"cured": {"b", "c"}})


@pytest.mark.parametrize(
    ("states", "value", "expected"),
    [
        (NAMES, ["old", "child"], [0, 3]),
        (NAMES, frozenset({"old", "young"}), [1, 3]),
        (NAMES, np.array(["old", "young"]), [1, 3]),
        (NAMES, slice("young", "middle"), [1, 2]),
        (NAMES, slice(None, "young"), [0, 1]),
        (BINS, slice(18, 65), [1, 2]),
        (BINS, slice(40, None), [2, 3]),
        (BINS, slice(BINS[1], BINS[2]), [1, 2]),
        (BINS, pd.Interval(18, np.inf), [1, 2, 3]),
        (BINS, {3, 70}, [0, 3]),
        (list(map(bn.NamedBin, NAMES, BINS)), pd.Interval(18, 65), [1, 2]),
        (list(map(bn.NamedBin, NAMES, BINS)), BINS[0], [0]),
        ([4, 1, 2, 3], slice(2, 10), [0, 2, 3]),
        ([1, 2, 3, 4], pd.Interval(1, 3), [1, 2]),
        ([1, 2, 3, 4], range(1, 3), [0, 1]),
        (["a", "b", ("a", "b")], ("a", "b"), [2]),
        (["a", "b", frozenset("ab")], frozenset("ab"), [2]),
        (["a", "b", frozenset("ab")], ["a", "b"], [0, 1]),
        (["a", "b", frozenset("ab")], {"a", frozenset("ab")}, [0, 2]),
        ([*BINS, pd.Interval(18, 65)], pd.Interval(18, 65), [4]),
    ],
)
def test_what_a_value_allows(states, value, expected):
    assert allowed(states, value) == expected


@pytest.mark.parametrize(
    ("states", "value", "message"),
    [
        (NAMES, {"old", "older"}, "no state 'older'"),
        (NAMES, ("old", "young"), "no state"),
        (NAMES, set(), "allows no state"),
        (NAMES, {"old": 0.5}, "go in the likelihoods"),
        (NAMES, slice("old", "young"), "'old' comes after 'young'"),
        (NAMES, slice("child", "old", 2), "no step"),
        (NAMES, pd.Interval(0, 1), "no state"),
        (BINS, slice(20, 65), r"splits the bin \(18.0, 40.0\]"),
        (BINS, slice(65, 18), "from low to high"),
        (BINS, pd.Interval(18, 65, "both"), "differ on 18 itself"),
        (BINS, [18, 40], "or the range between"),
        (BINS, range(18, 40), "or the range between"),
    ],
)
def test_what_is_unclear_is_refused(states, value, message):
    for ask in (bn.marginals, bn.likelihood_weighting):
        with pytest.raises(bn.BeliefNetError, match=message):
            ask(one_node(states), {"x": value})


def test_a_range_of_words_in_alphabetical_order_warns():
    with pytest.warns(bn.DataWarning, match=r"the range is \{low, mid\}"):
        assert allowed(["high", "low", "mid"], slice("low", None)) == [1, 2]


def test_a_tracker_refuses_a_set():
    dbn = bn.from_cpts(bn.CPT(("x", t), list("abc"), [0.2, 0.3, 0.5]) for t in (0, 1))
    with pytest.raises(bn.DataError, match="one state for 'x'"):
        bn.temporal.Tracker(dbn).step({"x": {"a", "b"}})


def test_a_set_and_a_likelihood_multiply():
    net, evidence = one_node(list("abc")), {"x": {"a", "b"}}
    assert bn.query(net, "x", evidence, likelihoods={"x": [1, 3, 9]}).tolist() == [0.25, 0.75, 0]
    assert bn.log_evidence(net, evidence, likelihoods={"x": [0, 0, 1]}) == -math.inf


@pytest.mark.parametrize("ask", [bn.marginals, bn.gibbs, bn.likelihood_weighting])
def test_an_impossible_set_is_named(ask):
    net = bn.from_cpts([bn.CPT("x", list("abc"), [0, 0, 1])])
    with pytest.raises(bn.ImpossibleEvidenceError, match=r"\(x=\{a, b\}\)"):
        ask(net, {"x": {"a", "b"}})


@pytest.mark.parametrize("ask", [bn.marginals, bn.gibbs, bn.likelihood_weighting])
def test_a_set_that_passes_through_unseen_rows_warns(ask):
    rows = pd.DataFrame({"c": pd.Categorical(["a"] * 3, ["a", "b"]), "x": [0, 1, 2]})
    net = bn.fit(nx.DiGraph([("c", "x")]), rows, prior="laplace")
    with pytest.warns(bn.DataWarning, match="rows that no data reached"):
        ask(net, {"x": {0, 1}})
