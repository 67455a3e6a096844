"""Fitting and learning dynamic networks."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from beliefnet import temporal
from tests.support.dynamic import blanked, markov_model, random_dynamic

pytestmark = pytest.mark.filterwarnings("ignore:EM had not converged")
CHAIN = nx.DiGraph([(("x", 0), ("x", 1))])
UMBRELLA = bn.datasets.load_umbrella()


def cpt(dbn, name, t):
    return dbn.nodes[name, t]["cpt"]


def into(dbn, t):
    return {(u, v) for u, v in dbn.edges if v[1] == t}


def test_nothing_is_counted_across_sequences():
    rows = pd.DataFrame({"x": list("aabbbaac"), "word": [1, 1, 1, 2, 2, 2, 3, 3]})
    dbn = temporal.fit(CHAIN, rows, sequence="word")
    assert cpt(dbn, "x", 0).table == pytest.approx([2 / 3, 1 / 3, 0])
    assert cpt(dbn, "x", 1).table == pytest.approx(
        np.array([[1, 1, 1], [1.5, 1.5, 0], [1, 1, 1]]) / 3
    )
    with pytest.warns(bn.DataWarning, match=r"no data reached.*\('x', 1\)"):
        temporal.forecast(dbn, pd.DataFrame({"x": list("ac")}), 1)


def test_twins_share_their_parameters():
    days = temporal.sample(UMBRELLA, 50, seed=0)
    dbn = temporal.fit(nx.DiGraph(UMBRELLA.edges), days)
    crossed = pd.crosstab(days["rain"], days["umbrella"])
    for t in (0, 1):
        assert cpt(dbn, "umbrella", t).counts.tolist() == crossed.to_numpy().tolist()


@pytest.mark.parametrize(("n_sequences", "rows"), [(2, slice(None)), (40, slice(None, None, 5))])
def test_an_early_number_borrows_rows_only_if_it_must(n_sequences, rows):
    x = np.random.default_rng(0).normal(size=5 * n_sequences)
    data = pd.DataFrame({"x": x, "unit": np.arange(len(x)) // 5})
    first = cpt(temporal.fit(CHAIN, data, sequence="unit", continuous=True), "x", 0)
    assert (first.intercept, first.variance) == pytest.approx((x[rows].mean(), x[rows].var()))


@pytest.mark.parametrize(
    "held",
    [["intercept"], ["slopes"], ["variance"], ["intercept", "slopes"], ["slopes", "variance"]],
)
def test_parts_of_a_node_can_be_fixed(held):
    given = bn.from_cpts(
        [bn.LinearGaussian(("x", 0), 0, 1), bn.LinearGaussian(("x", 1), 1, 2, {("x", 0): 0.5})]
    )
    x = np.random.default_rng(0).normal(size=60).cumsum()
    found = cpt(temporal.fit(given, pd.DataFrame({"x": x}), fixed={("x", 1): held}), "x", 1)
    design, expected = np.column_stack([np.ones(59), x[:-1]]), np.array([1, 0.5])
    free = ~np.isin(["intercept", "slopes"], held)
    expected[free] = np.linalg.lstsq(design[:, free], x[1:] - design[:, ~free] @ expected[~free])[0]
    variance = 2 if "variance" in held else np.mean((x[1:] - design @ expected) ** 2)
    assert found.to_frame().iloc[0].tolist() == pytest.approx([*expected, variance])


def test_fixed_nodes_are_left_alone():
    days = temporal.sample(UMBRELLA, 300, seed=0)[["umbrella"]]
    dbn = temporal.fit(UMBRELLA, days, fixed=["umbrella", ("rain", 0)])
    same = [node for node in dbn if dbn.nodes[node]["cpt"] == UMBRELLA.nodes[node]["cpt"]]
    assert set(dbn) - set(same) == {("rain", 1)}


PROBLEMS = {
    "discrete": lambda seed: (random_dynamic(seed, 3, 0, 1 + seed, seed), ["v0"], 0.2),
    "children": lambda seed: (random_dynamic(seed, 2, 2, 1 + seed, lasting=False), ["v0"], 0.2),
    "Gaussian": lambda seed: (random_dynamic(seed, 0, 3, 1 + seed, density=0.6), ["x0"], 0.2),
    "autoregressive": lambda seed: (random_dynamic(seed, 1, 1, density=1), ["v0"], 0.03 * seed),
}


@pytest.mark.parametrize("kind", PROBLEMS)
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("start", ["tables", "data"])
@pytest.mark.filterwarnings("ignore:.*too few rows")
def test_each_round_of_em_gains(kind, seed, start):
    truth, hidden, share = PROBLEMS[kind](seed)
    rows = pd.concat([blanked(truth, 70, own, share, hidden).assign(unit=own) for own in range(3)])
    dbn = temporal.fit(truth, rows, sequence="unit", start=start, max_iterations=8)
    history = dbn.graph["em"]["log_likelihood"]
    assert (np.diff(history) > -1e-8).all()
    assert history[-1] > history[0]
    assert history[-1] == pytest.approx(temporal.smooth(dbn, rows, sequence="unit").log_likelihood)


@pytest.mark.parametrize("kind", PROBLEMS)
@pytest.mark.filterwarnings("ignore:.*too few rows")
def test_a_round_of_em_is_that_of_the_unrolled_network(kind):
    """Fisher's identity: the expected and the observed log-likelihood have the same gradient."""
    truth, hidden, share = PROBLEMS[kind](1)
    rows, node = blanked(truth, 60, 0, share, hidden), list(truth)[-1]
    others = [own for own in truth if own != node]
    old = truth.nodes[node]["cpt"]
    new = temporal.fit(truth, rows, fixed=others, max_iterations=1).nodes[node]["cpt"]

    def log_likelihood(nudge):
        nudged, bump = truth.copy(), np.eye(1, np.size(old.table if old.states else old.intercept))
        if old.states:
            table = old.table * np.exp(nudge * bump.reshape(old.table.shape))
            own = bn.CPT(node, old.states, table / table.sum(-1, keepdims=True), old.parents)
        else:
            intercept = old.intercept + nudge * bump.reshape(np.shape(old.intercept))
            own = bn.LinearGaussian(node, intercept, old.variance, old.slopes, old.parents)
        nudged.nodes[node]["cpt"] = own
        return temporal.filter(nudged, rows).log_likelihood

    if old.states:
        counts = new.counts.reshape(-1, len(old.states))[0]
        expected = counts[0] - counts.sum() * old.table.flat[0]
    else:
        (intercept, *slopes, variance), (counts, means, _) = old.to_frame().iloc[0], new.moments
        expected = counts[0] * (means[0, -1] - intercept - means[0, :-1] @ slopes) / variance
    assert (log_likelihood(1e-5) - log_likelihood(-1e-5)) / 2e-5 == pytest.approx(
        expected, abs=1e-5
    )


def test_a_hidden_chain_from_a_bare_graph():
    truth = markov_model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], means=[0, 3], variances=[1, 0.5])
    rows = temporal.sample(truth, 3000, seed=0)[["y"]]
    dbn = temporal.fit(nx.DiGraph(truth.edges), rows, hidden={"state": ["a", "b"]}, continuous=True)
    assert sorted(cpt(dbn, "y", 1).intercept) == pytest.approx([0, 3], abs=0.08)


@pytest.mark.parametrize(
    "emission",
    [
        {"means": [0, 0], "variances": [1, 6]},
        {"means": [0, 1], "variances": 1},
        {"symbols": [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]},
    ],
)
def test_hmm_does_as_well_as_em_from_the_truth(emission):
    truth = markov_model([0.5, 0.5], [[0.97, 0.03], [0.05, 0.95]], **emission)
    rows = blanked(truth, 1500, 0, 0.05, ["state"])
    found, best = temporal.hmm(rows, 2, continuous=True), temporal.fit(truth, rows)
    assert found.graph["em"]["log_likelihood"][-1] > best.graph["em"]["log_likelihood"][-1] - 1


def test_hmm_with_lags_and_a_full_covariance():
    rows = temporal.sample(random_dynamic(0, 1, 2, density=1), 600, seed=0)[["x0", "x1"]]
    dbn = temporal.hmm(rows, 2, continuous=True, covariance="full", lags=2, starts=2)
    assert set(dbn.pred["x1", 2]) == {("state", 2), ("x0", 2), ("x1", 1), ("x1", 0)}


def test_hmm_says_when_every_start_collapses():
    rain = np.random.default_rng(0).exponential(size=200).round(2) * np.resize([0, 0, 1], 200)
    with pytest.warns(bn.DataWarning, match="collapse onto tied values of .'rain'"):
        dbn = temporal.hmm(pd.DataFrame({"rain": rain}), 2, continuous=True, starts=3)
    assert np.isfinite(dbn.graph["em"]["log_likelihood"][-1])


@pytest.mark.parametrize(
    "search", ["auto", "hill_climb", "order_search", "ges", "exact_search", "pc"]
)
@pytest.mark.parametrize("kinds", [(3, 0), (0, 3), (1, 2)])
def test_every_search_finds_the_repeating_slice(search, kinds):
    truth = random_dynamic(5, *kinds)
    rows = temporal.sample(truth, 100, sequences=200, seed=0)
    dbn = temporal.learn(rows, sequence="sequence", continuous=True, search=search)
    assert set(map(frozenset, into(dbn, 1))) == set(map(frozenset, into(truth, 1)))
    assert all(u[1] <= v[1] for u, v in dbn.edges)


@pytest.mark.parametrize(
    "search", ["chow_liu", lambda data, **options: bn.hill_climb(data, **options)]
)
def test_trees_and_a_users_search_keep_to_time(search):
    days = temporal.sample(UMBRELLA, 2000, seed=0)
    dbn = temporal.learn(days, search=search)
    assert (("rain", 1), ("umbrella", 1)) in dbn.edges or (
        ("umbrella", 1),
        ("rain", 1),
    ) in dbn.edges
    assert any(u[1] < v[1] for u, v in dbn.edges)


def test_learning_finds_a_second_lag_and_a_static_node():
    rng, units = np.random.default_rng(0), []
    for unit in range(60):
        x = rng.normal(3 * (unit % 2), 1, 40)
        for t in range(2, 40):
            x[t] += 0.6 * x[t - 2]
        units.append(pd.DataFrame({"x": x, "group": "ab"[unit % 2], "unit": unit}))
    dbn = temporal.learn(pd.concat(units), order=2, sequence="unit", continuous="x")
    assert set(dbn.edges) == {(("x", 0), ("x", 2)), *(("group", ("x", t)) for t in range(3))}


def test_learning_with_blanks_and_constraints():
    days = blanked(UMBRELLA, 3000, 0, 0.15)
    assert set(temporal.learn(days).edges) == set(UMBRELLA.edges)
    arc = ("umbrella", 0), ("rain", 1)
    assert arc in temporal.learn(days, constraints=bn.Constraints(required=[arc])).edges
    with pytest.raises(bn.ConstraintError, match="must end in the last slice"):
        temporal.learn(days, constraints=bn.Constraints(required=[arc[::-1]]))


def test_a_nonlinear_series_is_learned_and_filtered():
    rng, x = np.random.default_rng(0), np.zeros(400)
    for t in range(1, 400):
        x[t] = 2 * np.cos(2 * x[t - 1]) + rng.normal(0, 0.3)
    dbn = temporal.learn(pd.DataFrame({"x": x}), nonlinear=True)
    found = temporal.particle_filter(dbn, pd.DataFrame({"x": [0.0, None]}), seed=0)
    assert found["x"].iloc[1].tolist() == pytest.approx([2, 0.3], abs=0.15)


def test_a_reading_in_each_sequence_is_not_static():
    steps, x = np.arange(600), np.random.default_rng(0).normal(size=(2, 600))
    lab = np.where(steps % 3 == steps // 3 % 3, x[0] + 0.5 * x[1], np.nan)
    rows = pd.DataFrame({"unit": steps // 3, "x": x[0], "lab": lab})
    assert "lab" not in temporal.learn(rows, order=0, sequence="unit", continuous=True)


def test_a_narrow_state_without_ties_keeps_its_variance():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(500) % 50 < 10, rng.normal(0, 0.01, 500), rng.normal(1000, 300, 500))
    found = cpt(temporal.hmm(pd.DataFrame({"y": y}), 2, continuous=True), "y", 1)
    assert found.variance[0] == pytest.approx(1e-4, rel=0.3)


@pytest.mark.parametrize("has_blanks", [False, True])
def test_learning_warns_of_unused_categories(has_blanks):
    days = blanked(UMBRELLA, 300, 0, 0.1 * has_blanks)
    days["sky"] = pd.Categorical(np.resize(list("aab"), 300), list("abcdefghijkl"))
    with pytest.warns(bn.DataWarning, match="categories of 'sky' never occur"):
        temporal.learn(days)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("first", "second"), ["xy", "yx"])
def test_a_bare_name_in_a_tier_is_of_the_last_slice(order, first, second):
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    series, known = pd.DataFrame({"x": x, "y": x + noise}), bn.Constraints(tiers=[first, second])
    dbn = temporal.learn(series, order=order, continuous=True, constraints=known)
    assert dbn.has_edge((first, order), (second, order))


def test_the_dates_under_a_forecast_stand_apart():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    seen = pd.DataFrame({"umbrella": ["yes"] * 3}, pd.period_range("2007Q1", periods=3, freq="Q"))
    figure = temporal.forecast(UMBRELLA, seen, 8).plot()
    figure.draw_without_rendering()
    boxes = [own.get_window_extent() for own in figure.axes[-1].get_xticklabels()]
    pyplot.close(figure)
    assert min(after.x0 - before.x1 for before, after in pairwise(boxes)) > 10
