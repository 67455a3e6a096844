"""Every search on continuous and hybrid tables."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from beliefnet.search.order.gaussian import search as gaussian_search
from tests.support.hybrid import (
    graph_of,
    nonlinear_additive,
    published_table,
    random_gaussian,
    random_hybrid,
)
from tests.support.outside import needs_outside_files

SCORED = [bn.hill_climb, bn.order_search, bn.ges, bn.exact_search]
each_search = pytest.mark.parametrize("search", [*SCORED, bn.pc, bn.chow_liu])
GAUSSIAN, HYBRID = random_gaussian(8, 1), random_hybrid(4, 3, 4)
TABLES = {"gaussian": bn.sample(GAUSSIAN, 1500, seed=0), "hybrid": bn.sample(HYBRID, 1500, seed=0)}
each_table = pytest.mark.parametrize("rows", TABLES.values(), ids=TABLES)


def measured(rows, **options):
    return bn.Dataset(rows, continuous=True, **options)


def same_class(g, other):
    return set(bn.cpdag(g).edges) == set(bn.cpdag(other).edges)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("scorer", ["bic", "bge", "mdl"])
def test_the_order_search_reaches_the_optimum(seed, scorer):
    data = measured(bn.sample(random_gaussian(11, seed, 2), 300, seed=0))
    best, found = bn.exact_search(data, scorer=scorer), bn.order_search(data, scorer=scorer)
    assert found.graph["score"] == pytest.approx(best.graph["score"], abs=1e-6)
    assert found.graph["score"] == pytest.approx(bn.score(found, data, scorer))


def test_the_order_search_outlives_a_full_cache(monkeypatch):
    data = measured(bn.sample(random_gaussian(11, 0, 2), 300, seed=0))
    monkeypatch.setattr(gaussian_search, "_FAMILIES_PER_NODE", 40)
    assert same_class(bn.order_search(data), bn.exact_search(data))


@each_table
@pytest.mark.parametrize("search", [bn.hill_climb, bn.order_search, bn.exact_search])
def test_constraints_hold(rows, search):
    a, b, c, d = rows.columns[-4:]
    rules = bn.Constraints(
        required=[(d, a)], forbidden=[(b, c), (c, b)], tiers=[[c], [a]], max_parents=2
    )
    g = search(measured(rows), constraints=rules)
    assert g.has_edge(d, a)
    assert not any(g.has_edge(*arc) for arc in [(b, c), (c, b), (a, c)])
    assert max(degree for _, degree in g.in_degree) <= 2


@each_search
@each_table
@pytest.mark.filterwarnings("ignore:the pattern that pc found")
def test_units_weights_and_orders_do_not_matter(search, rows):
    weights, moved = np.resize([1, 3, 0, 2], len(rows)), rows.copy()
    for name, (scale, shift) in zip(
        rows.columns[-3:], [(1e-9, 0), (1e9, 0), (1, 1e6)], strict=True
    ):
        moved[name] = rows[name] * scale + shift
    expected = search(measured(rows.loc[rows.index.repeat(weights)]))
    found = search(measured(moved.iloc[:, ::-1], weights=weights))
    assert set(found.edges) == set(expected.edges) != set()
    assert not any(u.startswith("x") and v.startswith("v") for u, v in found.edges)


@each_search
@pytest.mark.parametrize("flaw", ["constant", "copy", "sum", "few rows"])
def test_flawed_columns_give_a_warning_and_a_finite_score(search, flaw):
    rows = TABLES["gaussian"].iloc[: 5 if flaw == "few rows" else 200, :5]
    extra = {
        "constant": 7.0,
        "copy": rows["x0000"],
        "sum": rows.sum(axis=1),
        "few rows": np.arange(len(rows)),
    }
    with pytest.warns(bn.DataWarning, match="'extra'"):
        net = bn.learn(rows.assign(extra=extra[flaw]), continuous=True, search=search)
    assert np.isfinite(net.graph.get("score", 0))
    assert np.isfinite(bn.log_likelihood(net, rows.assign(extra=extra[flaw]))).all()


@each_table
def test_the_bootstrap_finds_the_strong_arcs(rows):
    best = bn.exact_search(measured(rows))
    averaged = bn.bootstrap(
        measured(rows), search="order_search", replicates=10, seed=0, n_jobs=1
    ).averaged()
    assert len(set(map(frozenset, best.edges)) ^ set(map(frozenset, averaged.edges))) <= 2


@each_table
def test_dask_gives_the_same_network(rows):
    pieces = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=2)
    found, expected = (
        bn.learn(own, continuous=True, search="hill_climb") for own in (pieces, rows)
    )
    assert set(found.edges) == set(expected.edges)


@each_table
def test_blank_cells_cost_little(rows):
    blanked = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.15)
    complete, found = (bn.learn(own, continuous=True) for own in (rows, blanked))
    assert found.graph["structural_em"]["converged"]
    assert len(set(map(frozenset, complete.edges)) ^ set(map(frozenset, found.edges))) <= 2


def test_only_what_is_named_is_continuous():
    rows = TABLES["gaussian"].iloc[:, :3]
    with pytest.warns(bn.DataWarning, match="binned 'x0002'"):
        net = bn.learn(rows, continuous=["x0000", "x0001"])
    assert [own.states is None for _, own in net.nodes(data="cpt")] == [True, True, False]
    with pytest.raises(bn.DataError, match="'note' must hold numbers, but it holds 'n/a'"):
        bn.learn(pd.DataFrame({"note": ["1.5", "n/a", "2"]}), continuous="note")


def test_curves_tell_cause_from_effect():
    truth, rows = nonlinear_additive(0, 5, 400)
    net = bn.learn(rows, nonlinear=True)
    assert set(net.edges) == set(truth.edges)
    assert all(isinstance(net.nodes[child]["cpt"], bn.GaussianProcess) for _, child in net.edges)


@needs_outside_files
@pytest.mark.parametrize("search", ["auto", "hill_climb", "order_search", "ges"])
@pytest.mark.parametrize(
    ("table", "model"),
    [
        ("gaussian_test", "[A][B][E][G][C|A:B][D|B][F|A:D:E:G]"),
        ("clgaussian_test", "[A][B][C][H][D|A:H][F|B:C][E|B:D][G|A:D:E:F]"),
    ],
)
def test_the_true_class_of_bnlearns_tables(table, model, search):
    net = bn.learn(published_table(table), continuous=True, search=search)
    assert same_class(nx.DiGraph(net), graph_of(model))


@pytest.mark.parametrize(
    "verb", [bn.learn, bn.bootstrap, bn.structure_posterior, bn.hill_climb, bn.exact_search]
)
def test_tiers_that_leave_a_measurement_no_arc_to_a_later_state_are_reported(verb):
    rng = np.random.default_rng(0)
    age = rng.normal(size=200)
    rows = bn.Dataset(
        pd.DataFrame({"age": age, "died": age > rng.normal(size=200)}), continuous=True
    )
    with pytest.warns(bn.DataWarning, match="no arc can join 'age' to 'died', however strong"):
        verb(rows, constraints=bn.Constraints(tiers=["age", "died"]))
    verb(rows, constraints=bn.Constraints(tiers=["age", "died"], forbidden=[("age", "died")]))
    verb(rows, constraints=bn.Constraints(tiers=[["age", "died"]]))
