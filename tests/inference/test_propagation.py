import math

import numpy as np
import pytest

import beliefnet as bn
from tests.support.markov import marginal_of, misconception, spin_glass, weights_of
from tests.support.networks import random_network

BIT = (0, 1)


@pytest.mark.parametrize("damping", [0, 0.5, 0.8])
def test_on_one_loop_it_finds_the_leading_eigenvector(damping):
    model = misconception()
    ring = np.linalg.multi_dot([factor.table for factor in model.graph["factors"]])
    result = bn.belief_propagation(model, damping=damping, max_iterations=5000)
    assert result.converged
    assert not result.exact
    assert "approximate" in repr(result)
    assert result.log_partition == pytest.approx(math.log(np.linalg.eigvals(ring).max()), abs=1e-6)
    beliefs = [own[1] for own in result.marginals().values()]
    assert beliefs == pytest.approx([0.4344423, 0.5484596, 0.5541366, 0.4401648], abs=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_it_is_exact_on_a_tree_of_factors(seed):
    rng, factors = np.random.default_rng(seed), []
    for new in range(1, 9, 2):
        scope = rng.permutation([rng.integers(new), new, new + 1]).tolist()
        table = rng.lognormal(0, 3, (3, 3, 3)) * (rng.random((3, 3, 3)) < 0.6)
        factors.append(bn.Factor(dict.fromkeys(scope, range(3)), table))
    model, seen = bn.from_factors(factors[::-1]), {8: {0, 1}, 3: 1}
    result = bn.belief_propagation(model, seen)
    assert (result.exact, result.iterations) == (True, 2)
    assert result.log_partition == pytest.approx(math.log(weights_of(model, seen).sum()))
    for node in model:
        np.testing.assert_allclose(result.query(node), marginal_of(model, [node], seen), 1e-9)


def test_it_is_exact_on_a_bayesian_tree_with_soft_evidence():
    net = random_network(0, 30, max_parents=1)
    soft = {"v7": np.arange(len(net.nodes["v7"]["cpt"].states)) + 2.0}
    result = bn.belief_propagation(net, {"v3": "s0"}, likelihoods=soft)
    exact = bn.log_evidence(net, {"v3": "s0"}, likelihoods=soft)
    assert result.log_partition == pytest.approx(exact)
    for node, own in bn.marginals(net, {"v3": "s0"}, likelihoods=soft).items():
        np.testing.assert_allclose(result.query(node), own, atol=1e-12)


def test_a_large_gate_costs_only_its_links():
    causes = [bn.CPT(i, [False, True], [0.99, 0.01]) for i in range(40)]
    net = bn.from_cpts([*causes, bn.NoisyOr("e", dict.fromkeys(range(40), 0.5))])
    result = bn.belief_propagation(net, {"e": True})
    assert list(result.marginals()) == list(net)
    expected = 0.01 * (1 - 0.5 * 0.995**39) / (1 - 0.995**40)
    assert result.query(0)[True] == pytest.approx(expected)


def test_overwhelming_evidence_on_each_side_of_a_copy_still_cancels():
    factors = [bn.Factor({"a": BIT, "b": BIT}, np.eye(2)), bn.Factor({"a": BIT}, [3, 1])]
    factors += [bn.Factor({"a": BIT}, [1e-200, 1]), bn.Factor({"b": BIT}, [1, 1e-200])] * 3
    result = bn.belief_propagation(bn.from_factors(factors))
    assert result.query("b").tolist() == pytest.approx([0.75, 0.25])


def test_it_says_when_it_did_not_settle():
    with pytest.warns(bn.ConvergenceWarning, match="did not settle in 200 iterations"):
        result = bn.belief_propagation(spin_glass(30, 6), damping=0, max_iterations=200)
    assert not result.converged
    assert result.residual > 0.01


def test_heavy_damping_is_not_taken_for_settling():
    with pytest.warns(bn.ConvergenceWarning):
        bn.belief_propagation(misconception(), damping=1 - 1e-12, max_iterations=5)


def test_with_everything_observed():
    result = bn.belief_propagation(misconception(), {"A": 0, "B": 1, "C": 1, "D": 0})
    assert math.exp(result.log_partition) == pytest.approx(5_000_000)
    assert result.query("B").tolist() == [0, 1]


@pytest.mark.parametrize(
    "options", [{"damping": 1}, {"damping": -0.1}, {"tolerance": "low"}, {"max_iterations": 0}]
)
def test_bad_options(options):
    with pytest.raises(bn.ArgumentError, match=next(iter(options))):
        bn.belief_propagation(misconception(), **options)


def test_what_it_cannot_give():
    with pytest.raises(bn.ArgumentError, match="each node alone"):
        bn.belief_propagation(misconception()).query(["A", "B"])
    with pytest.raises(bn.InvalidNetworkError, match="use gibbs"):
        bn.belief_propagation(bn.from_cpts([bn.LinearGaussian("x", 0, 1)]))
