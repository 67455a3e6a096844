import math
import re
from itertools import combinations

import networkx as nx
import numpy as np
import psutil
import pytest

import beliefnet as bn
from beliefnet.inference.optimum import best_state, integer_program, search
from beliefnet.inference.optimum.terms import Found
from tests.support import competitions
from tests.support.markov import coupled, log_weight, random_markov, spin_glass
from tests.support.networks import random_network
from tests.support.outside import needs_outside_files

CRUDE = ((4, 1),)


@pytest.fixture
def no_tree(monkeypatch):
    """Small networks get the search, with mini-buckets so small that the beam has work to do."""
    monkeypatch.setattr(best_state, "_QUICK_TREE", 0)
    monkeypatch.setattr(best_state, "_NEAR", 0)
    monkeypatch.setattr(search, "QUICK_ROUNDS", ((4, 1), (8, 3), (16, 10), (16, 10**5)))


@pytest.fixture
def crude(no_tree, monkeypatch):
    monkeypatch.setattr(search, "QUICK_ROUNDS", CRUDE)
    monkeypatch.setattr(search, "LONG_ROUNDS", CRUDE)


def optimum(model, evidence=None):
    return log_weight(model, (evidence or {}) | bn.most_probable(model, evidence, max_size=10**8))


def gap_in(caught):
    return float(re.search(r"at most ([\d.e+-]+)", str(caught[0].message))[1])


@pytest.mark.parametrize("seed", range(40))
def test_the_search_finds_what_the_tree_does(no_tree, seed):
    model = random_markov(seed, 22, 45, zeros=0.06 * (seed % 3))
    if bn.log_partition(model, seen := {"v0": "s0"}) == -math.inf:
        with pytest.raises(bn.ImpossibleEvidenceError, match="v0=s0"):
            bn.most_probable(model, seen)
    else:
        best = bn.most_probable(model, seen)
        assert log_weight(model, seen | best) == pytest.approx(optimum(model, seen), abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_with_interventions_sets_and_soft_evidence(no_tree, seed):
    net = random_network(seed, 25, max_parents=4)
    soft = {"v7": np.arange(len(net.nodes["v7"]["cpt"].states)) + 0.0}
    options = {"evidence": {"v20": {"s0", "s1"}}, "likelihoods": soft, "do": {"v12": "s0"}}
    assert bn.most_probable(net, **options) == bn.most_probable(net, **options, max_size=10**8)


def test_small_gates_are_searched_as_tables():
    g, rng = nx.random_regular_graph(8, 120, 0), np.random.default_rng(0)
    causes = [bn.CPT(node, [False, True], [0.1, 0.9]) for node in g]
    gates = [bn.NoisyOr(edge, dict.fromkeys(edge, rng.uniform(0.5, 0.9))) for edge in g.edges]
    best = bn.most_probable(bn.from_cpts(causes + gates), dict.fromkeys(g.edges, True))
    assert best == dict.fromkeys(g, True)


def test_independent_parts_are_each_solved(no_tree):
    model = coupled(nx.disjoint_union_all([nx.random_regular_graph(5, 14, i) for i in range(4)]))
    assert log_weight(model, bn.most_probable(model)) == pytest.approx(optimum(model))


def test_the_integer_program_proves_the_optimum_beside_a_large_constant(crude):
    """Within HiGHS's default gap, which is relative, any state here would do."""
    factors = spin_glass(20, 5).graph["factors"]
    model = bn.from_factors(bn.Factor(f.variables, 1e200 * f.table**0.01) for f in factors)
    assert log_weight(model, bn.most_probable(model)) == pytest.approx(optimum(model), abs=1e-9)


def test_the_integer_program_tells_nearly_equal_states_apart(crude):
    """They are all within HiGHS's own tolerance of each other."""
    factors = spin_glass(16, 5).graph["factors"]
    model = bn.from_factors(bn.Factor(f.variables, f.table**1e-8) for f in factors)
    assert log_weight(model, bn.most_probable(model)) == pytest.approx(optimum(model), abs=2e-9)


@pytest.mark.parametrize("claimed", [None, dict.fromkeys(range(24), 0)])
def test_a_proof_that_a_known_state_refutes_is_not_believed(crude, monkeypatch, claimed):
    """SciPy gives a program that HiGHS could not read the status of one with no solution."""
    monkeypatch.setattr(search.IntegerProgram, "start", lambda self: None)
    monkeypatch.setattr(search.IntegerProgram, "found", lambda self: Found(claimed, -math.inf))
    with pytest.raises(bn.TooLargeError, match="proved no state"):
        bn.most_probable(spin_glass(24, 6))


def test_a_solver_that_stops_before_the_limit_is_out_of_time_and_not_of_memory(crude, monkeypatch):
    monkeypatch.setattr(integer_program, "_SHARE_OF_TIME", 0)
    with pytest.warns(bn.ConvergenceWarning, match="in 60 seconds.*raise time_limit"):
        bn.most_probable(spin_glass(60, 6), time_limit=60)


def test_the_gap_is_rounded_up():
    assert best_state._rounded_up(12.341) == "12.35"


def test_the_integer_program_proves_that_five_nodes_need_five_colours(crude):
    pairs = combinations(range(5), 2)
    model = bn.from_factors(bn.Factor(dict.fromkeys(p, range(4)), 1 - np.eye(4)) for p in pairs)
    with pytest.raises(bn.ImpossibleEvidenceError):
        bn.most_probable(model)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("seconds_for_a_start", [0, 60])
def test_the_gap_of_an_unproved_state_holds_the_optimum(
    crude, monkeypatch, seed, seconds_for_a_start
):
    monkeypatch.setattr(search, "_SECONDS_FOR_A_START", seconds_for_a_start)
    model = spin_glass(24, 6, seed)
    with pytest.warns(bn.ConvergenceWarning, match="gap") as caught:
        best = bn.most_probable(model, time_limit=1e-6)
    assert 0 <= optimum(model) - log_weight(model, best) + 1e-9 <= gap_in(caught)


def test_without_a_limit_an_unproved_state_is_refused_and_no_process_stays(monkeypatch):
    monkeypatch.setattr(best_state, "DEFAULT_SECONDS", 1.0)
    monkeypatch.setattr(search, "QUICK_ROUNDS", CRUDE)
    before = set(psutil.Process().children())
    with pytest.raises(bn.TooLargeError, match=r"in 1 seconds.*give a time_limit"):
        bn.most_probable(spin_glass(300, 6))
    assert set(psutil.Process().children()) <= before


def test_where_no_process_can_start_the_search_goes_on_alone(no_tree, monkeypatch):
    monkeypatch.setattr(search, "QUICK_ROUNDS", CRUDE)
    monkeypatch.setattr(integer_program.sys, "executable", "")
    model = spin_glass(24, 6)
    assert log_weight(model, bn.most_probable(model)) == pytest.approx(optimum(model))


@pytest.mark.parametrize("options", [{"max_size": 10**6}, {"variables": [0, 1]}])
def test_a_size_limit_or_variables_refuse_a_large_tree(options):
    with pytest.raises(bn.TooLargeError, match="needs a junction tree"):
        bn.most_probable(spin_glass(300, 6), **options, time_limit=5)


def test_a_tree_far_too_large_with_a_planted_optimum():
    g, rng = nx.random_regular_graph(6, 200, 0), np.random.default_rng(0)
    planted = dict(enumerate(rng.integers(3, size=200).tolist()))
    factors = []
    for a, b in g.edges:
        table = rng.uniform(0, 1, (3, 3))
        table[planted[a], planted[b]] = 1.01
        factors.append(bn.Factor({a: range(3), b: range(3)}, table))
    assert bn.most_probable(bn.from_factors(factors)) == planted


@pytest.mark.parametrize("limit", [0, -1, math.nan, "soon"])
def test_a_bad_time_limit(limit):
    with pytest.raises(bn.ArgumentError, match="time_limit"):
        bn.most_probable(bn.datasets.load_asia(), time_limit=limit)


@needs_outside_files
@pytest.mark.parametrize("name", ["linkage_14", "ObjectDetection_53", "Promedas_40"])
def test_proved_optima(name):
    model, evidence = competitions.instance(name)
    found = log_weight(model, evidence | bn.most_probable(model, evidence)) / math.log(10)
    assert found == pytest.approx(competitions.proved_log10_optima()[name], abs=1e-8)
