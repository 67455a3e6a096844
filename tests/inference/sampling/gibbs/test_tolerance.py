"""Runs to a tolerance or a time limit, against exact inference."""

import itertools
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import beliefnet as bn
from beliefnet.inference.sampling.gibbs import goal, pursuit
from beliefnet.inference.sampling.gibbs.tally import Tally
from tests.inference.sampling.test_honesty import needle, seen
from tests.support.hybrid import random_hybrid
from tests.support.markov import misconception, random_markov
from tests.support.sampling import quietly

SYMPTOMS = {"xray": "yes", "dysp": "yes"}


@pytest.fixture
def ticking(monkeypatch):
    """A second passes at each look at the clock, so a limit cuts every run at the same place."""
    monkeypatch.setattr(goal, "time", SimpleNamespace(monotonic=itertools.count().__next__))


def largest_error(result, model, evidence=None):
    truth = bn.marginals(model, evidence)
    return max((result.query(node) - truth[node]).abs().max() for node in truth)


def magnet(n_nodes, coupling=1.0):
    """Two modes of unequal weight, with a barrier that no small block crosses."""
    same = np.exp(coupling * np.array([[1, -1], [-1, 1]]))
    pairs = [bn.Factor(dict.fromkeys(e, (0, 1)), same) for e in nx.complete_graph(n_nodes).edges]
    return bn.from_factors([*pairs, bn.Factor({0: (0, 1)}, [1, 3])])


@pytest.mark.parametrize("tolerance", [0.03, 0.002])
def test_it_runs_as_long_as_the_tolerance_needs(tolerance):
    asia = bn.datasets.load_asia()
    result = bn.gibbs(asia, SYMPTOMS, tolerance=tolerance, seed=0)
    assert result.converged
    assert result.powers == (1.0,)
    assert not result.jumps
    assert tolerance / 10 < result.summary()["mcse"].max() <= tolerance / 3
    assert largest_error(result, asia, SYMPTOMS) < tolerance
    assert len(result.to_frame()) <= 40_000


def test_jumps_weigh_modes_that_blocks_cannot_cross():
    model = magnet(12)
    assert not quietly(bn.gibbs, model, block_budget=1024, draws=2000, seed=0).converged
    result = bn.gibbs(model, block_budget=1024, tolerance=0.01, draws=2000, seed=0)
    assert result.converged
    assert result.jumps
    assert largest_error(result, model) < 0.01
    assert np.allclose(result.query([0, 1]), bn.query(model, [0, 1]), atol=0.03)


def test_tempering_weighs_them_too():
    model = magnet(12)
    result = bn.gibbs(model, blocks=None, tolerance=0.01, seed=0)
    assert result.converged
    assert result.powers[0] == 1
    assert result.powers[-1] == 0
    assert largest_error(result, model) < 0.01
    assert np.allclose(result.query([0, 1]), bn.query(model, [0, 1]), atol=0.03)


def test_tempering_crosses_zeros_and_keeps_no_impossible_draw():
    asia = bn.datasets.load_asia()
    result = bn.gibbs(asia, SYMPTOMS, blocks=None, tolerance=0.01, seed=0)
    assert result.converged
    assert result.irreducible
    assert len(result.powers) > 1
    assert largest_error(result, asia, SYMPTOMS) < 0.01
    yes = result.to_frame() == "yes"
    assert yes["either"].equals(yes["lung"] | yes["tub"])


@pytest.mark.parametrize(("seed", "jumps"), [*itertools.product(range(1, 4), [True, False])])
def test_either_help_leaves_the_posterior_as_it_is(seed, jumps, monkeypatch):
    monkeypatch.setattr(pursuit, "_SLOW", 0 if jumps else np.inf)
    monkeypatch.setattr(pursuit, "_STUCK", 0)
    if not jumps:
        monkeypatch.setattr(pursuit, "propose", lambda *arguments: None)
    model = random_markov(seed, n_nodes=12, n_factors=24, zeros=0.04, spread=1.0)
    result = bn.gibbs(model, block_budget=150, tolerance=0.004, seed=seed)
    assert bool(result.jumps) == jumps
    assert (len(result.powers) > 1) != jumps
    assert result.converged
    assert largest_error(result, model) < 0.005


def test_the_draws_depend_only_on_the_seed():
    one, two = (
        bn.gibbs(magnet(12), blocks=None, tolerance=0.03, draws=1000, seed=1, n_jobs=n)
        for n in (1, 2)
    )
    assert one.to_frame().equals(two.to_frame())


@pytest.mark.parametrize(("seconds", "chains"), [(1e-9, 1), (0.2, 4)])
def test_a_run_that_is_cut_short_says_so(seconds, chains):
    with pytest.warns(bn.ConvergenceWarning, match="tolerance of 1e-07; raise time_limit"):
        result = bn.gibbs(misconception(), tolerance=1e-7, time_limit=seconds, chains=chains)
    assert not result.converged
    assert result.query("B")[1] == pytest.approx(0.736, abs=0.06)


def test_stuck_chains_are_not_converged_however_loose_the_tolerance(monkeypatch):
    monkeypatch.setattr(pursuit._Pursuit, "_needs_help", lambda *arguments: False)
    result = quietly(bn.gibbs, magnet(12), blocks=None, tolerance=0.9, time_limit=0.3, seed=0)
    assert not result.converged


def test_chains_that_agree_early_do_not_stop_in_one_mode():
    net, evidence = seen(needle(2, 0.001, 1e-7))
    result = bn.gibbs(net, evidence, blocks=None, tolerance=0.02, seed=0)
    assert largest_error(result, net, evidence) < 0.02


def test_nor_are_they_converged_if_time_ends_there(ticking):
    net, evidence = seen(needle(2, 0.001, 1e-7))
    options = {"blocks": None, "tolerance": 0.02, "seed": 0}
    runs = [quietly(bn.gibbs, net, evidence, time_limit=s, **options) for s in range(15, 22)]
    assert all(largest_error(run, net, evidence) < 0.05 for run in runs if run.converged)
    assert any("after 2,000 sweeps" in doubt for run in runs for doubt in run.doubts())


def test_tempering_does_not_lose_a_narrow_mode_in_silence(ticking):
    """All twelve nodes are 0 about half the time, but a hot replica seldom finds that state."""
    ones = np.full((5, 5), 0.1)
    ones[0, 0] *= np.exp(1.25)
    cpts = [bn.CPT(i, range(5), [0.001, *[0.24975] * 4]) for i in range(12)]
    cpts += [
        bn.CPT(pair, [0, 1], np.stack([1 - ones, ones], -1), dict.fromkeys(pair, range(5)))
        for pair in itertools.combinations(range(12), 2)
    ]
    options = {"blocks": None, "chains": 1, "draws": 2000, "tolerance": 0.02, "time_limit": 50}
    result = quietly(bn.gibbs, *seen(cpts), **options, seed=6)
    assert len(result.powers) > 1
    assert not result.converged or result.query(0)[0] == pytest.approx(0.539, abs=0.05)


@pytest.mark.parametrize(
    ("budget", "remedy"), [(8, "raise block_budget above 8"), (2**27, "allow the time for blocks")]
)
def test_the_remedy_names_what_limited_the_blocks(ticking, monkeypatch, budget, remedy):
    monkeypatch.setattr(goal, "_ENTRIES_A_SECOND", 16)
    with pytest.warns(bn.ConvergenceWarning, match=remedy):
        bn.gibbs(magnet(12), block_budget=budget, time_limit=1, seed=0)


def test_evidence_on_every_node():
    result = bn.gibbs(misconception(), dict.fromkeys("ABCD", 0), tolerance=0.01)
    assert result.converged
    assert result.query("A")[0] == 1


class Counter:
    """A walker whose state is the number of its sweeps."""

    n_cells, work, made = 1, 1, 0

    def room_for(self, n_draws):
        return np.zeros((n_draws, 1), int)

    def advance(self, n_sweeps, draws, thin):
        draws[: n_sweeps // thin, 0] = range(self.made + thin, self.made + n_sweeps + 1, thin)
        self.made += n_sweeps
        return n_sweeps


@pytest.mark.parametrize("room", [10, 11])
def test_a_tally_thins_evenly_and_loses_no_sweep(room):
    tally = Tally(walker := Counter(), walker, room)
    for n_sweeps in np.random.default_rng(0).integers(1, 200, 30).tolist():
        tally.advance(n_sweeps)
        draws, sums = tally.chain()
        assert draws[:, 0].tolist() == [*range(draws[0, 0], walker.made + 1, draws[0, 0])]
        assert len(draws) >= room // 2
        assert sums.sum() == walker.made
        assert np.ptp(sums[:-1]) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 0}, "tolerance must be a number above 0 and below 1"),
        ({"time_limit": "1"}, "time_limit must be a number above 0"),
        ({"tolerance": 0.1, "draws": 10}, "at least 1,000"),
        ({"time_limit": 1, "thin": 5}, "leave out thin"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bn.ArgumentError, match=message):
        bn.gibbs(misconception(), **options)


def test_continuous_nodes_are_refused():
    with pytest.raises(bn.ArgumentError, match="raise draws"):
        bn.gibbs(random_hybrid(0), tolerance=0.01)
