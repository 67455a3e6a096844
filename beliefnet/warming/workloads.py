"""Tiny uses of the public API that between them call every kernel, with each of its signatures.

tests/warming/ names any kernel that they miss. numba does not lock a kernel's index of
signatures, so a kernel that has several must be called by only one workload.
"""

from collections.abc import Callable
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

import beliefnet as bn
from beliefnet.temporal.chain.widths import MOST_CONSTANT


def hidden_markov_models() -> None:
    series = _measurements()[["a"]]
    for n_states in range(1, MOST_CONSTANT + 2):
        bn.temporal.hmm(series, n_states, continuous=True, starts=1, max_iterations=2)


def gibbs_sampling() -> None:
    for n_states in (2, 300):  # a state takes one byte, or two
        model = _magnet(12, bn.Factor({"wide": range(n_states)}, np.ones(n_states)))
        # Its chains stick, so the first run takes to jumping, and the second to tempering.
        bn.gibbs(model, block_budget=1024, tolerance=0.5, warmup=10, seed=0)
        bn.gibbs(model, blocks=None, tolerance=0.5, warmup=10, seed=0)


def discrete_learning() -> None:
    rows = _labels()
    bn.learn(rows)
    bn.learn(rows, weights=np.linspace(1, 2, len(rows)), search="hill_climb")
    bn.hill_climb(rows, restarts=1)
    bn.hill_climb(rows, scorer=lambda family: bn.BDeu()(family))
    bn.exact_search(rows)
    bn.pc(rows, dof="expected")
    bn.score(nx.DiGraph([("a", "b")]), rows)
    many = _labels(20_000)  # a large table is counted in other ways than a small one
    bn.learn(many)
    bn.order_search(many, rounds=1)
    bn.learn(many, weights=np.linspace(1, 2, len(many)), search="hill_climb")
    for method in ("exact", "mcmc"):
        bn.structure_posterior(rows, method=method, draws=10, tolerance=0.5)


def state_space_models() -> None:
    series = _measurements()[["a"]].rename(columns={"a": "y0"})
    for noise in (1.0, 0.0):  # without noise it takes square roots
        model = bn.temporal.state_space([[0.5]], [[1.0]], [[noise]], [[1.0]])
        bn.temporal.smooth(model, series)


def exact_inference() -> None:
    asia, seen = bn.datasets.load_asia(), {"xray": "yes"}
    bn.marginals(asia, seen)
    bn.most_probable(asia, seen)
    bn.sensitivity(asia, "lung", "yes", seen)
    bn.belief_propagation(asia, seen)
    rows = bn.sample(asia, 20, evidence=seen, seed=0)
    bn.predict(asia, rows.shift(), "lung")
    faint = bn.Factor({0: [0, 1], 1: [0, 1]}, [[1e-300, 1e-300], [1e-300, 1.0]])
    bn.marginals(_magnet(3, faint), likelihoods={0: [1, 1e-300], 1: [1, 1e-300]})  # needs logs
    bn.JunctionTree(_magnet(26))  # large enough to be worth annealing
    bn.most_probable(_magnet(26), time_limit=600)  # too large for a tree


def continuous_learning() -> None:
    numbers = bn.Dataset(_measurements(), continuous=True)
    bn.query(bn.learn(numbers), "a", {"b": 0.0})
    bn.order_search(numbers, rounds=1)
    bn.pc(numbers, test="fisher-z")
    bn.learn(_measurements().assign(e=_labels()["a"]), continuous=True)


def dynamic_networks() -> None:
    umbrella = bn.datasets.load_umbrella()
    days = bn.temporal.sample(umbrella, 5, seed=0)[["umbrella"]]
    bn.temporal.most_probable(umbrella, days)
    bn.temporal.particle_filter(umbrella, days, particles=10, seed=0)


#: The slowest to compile come first, so that the workers finish at about the same time.
WORKLOADS: tuple[Callable[[], None], ...] = (
    discrete_learning,
    gibbs_sampling,
    continuous_learning,
    hidden_markov_models,
    state_space_models,
    exact_inference,
    dynamic_networks,
)


def _measurements(n_rows: int = 200) -> pd.DataFrame:
    """Four columns, each of which adds noise to the one before."""
    noise = np.random.default_rng(0).normal(size=(n_rows, 4))
    return pd.DataFrame(noise.cumsum(axis=1), columns=list("abcd"))


def _labels(n_rows: int = 200) -> pd.DataFrame:
    return _measurements(n_rows) > 0


def _magnet(n_nodes: int, *others: bn.Factor) -> nx.Graph:
    """Every pair of nodes would much rather agree."""
    pairs = combinations(range(n_nodes), 2)
    alike = [bn.Factor({a: [0, 1], b: [0, 1]}, [[20, 1], [1, 20]]) for a, b in pairs]
    return bn.from_factors([*alike, *others])
