import math
from itertools import chain, permutations

import networkx as nx
import numpy as np
import pytest

import beliefnet as bn
from beliefnet._arrays import integers, starts
from beliefnet.inference.exact import planner
from beliefnet.inference.exact.planner import Planner
from beliefnet.inference.factor_graph import FactorGraph
from beliefnet.inference.numbering import NumberedNetwork
from beliefnet.inference.ordering import triangulation
from beliefnet.inference.ordering.annealing import anneal
from beliefnet.inference.ordering.min_fill import Hypergraph
from beliefnet.inference.ordering.triangulation import elimination_order
from tests.support.markov import spin_glass
from tests.support.networks import random_network, standard_network


def cliques_of(scopes, order):
    """Each variable's clique as it is eliminated, and the scopes as they stand then."""
    scopes = [set(scope) for scope in scopes]
    for variable in order:
        clique = set().union(*(scope for scope in scopes if variable in scope))
        yield clique, scopes
        scopes = [scope for scope in scopes if variable not in scope] + [clique - {variable}]


def size_of(scopes, order, n_states):
    return sum(math.prod(n_states[v] for v in clique) for clique, _ in cliques_of(scopes, order))


def shuffled(scopes, seed):
    """The same scopes over other numbers, in another order."""
    rng = np.random.default_rng(seed)
    names = list(dict.fromkeys(chain.from_iterable(scopes)))
    number = dict(zip(names, rng.permutation(len(names)).tolist(), strict=True))
    return [tuple(number[name] for name in scopes[i]) for i in rng.permutation(len(scopes))]


def weighted_fill(scopes, variable, n_states):
    around = set().union(*(scope for scope in scopes if variable in scope)) - {variable}
    missing = [
        (a, b) for a in around for b in around if a < b and not any({a, b} <= s for s in scopes)
    ]
    return sum(n_states[a] * n_states[b] for a, b in missing)


@pytest.mark.parametrize("seed", range(8))
def test_the_first_trial_is_greedy_weighted_fill(seed):
    network = NumberedNetwork(random_network(seed, n_nodes=18, max_states=5))
    order, size = elimination_order(
        [scope for scope, _ in network.factors], network.n_states, passes=0
    )
    assert sorted(order) == list(range(18))
    steps = list(cliques_of([scope for scope, _ in network.factors], order))
    assert size == sum(math.prod(network.n_states[v] for v in clique) for clique, _ in steps)
    for turn, (_, scopes) in enumerate(steps):
        fills = [weighted_fill(scopes, variable, network.n_states) for variable in order[turn:]]
        assert fills[0] == min(fills)


def test_last_known_and_limit():
    loop, n_states = [(1, 3), (3, 5), (5, 7), (7, 1)], np.full(8, 2).tolist()
    assert set(elimination_order(loop, n_states, last=[1, 5]).order[2:]) == {1, 5}
    assert elimination_order(loop, n_states, known=[7, 6, 5, 3, 1]) == ([7, 5, 3, 1], 22)
    assert elimination_order(loop, n_states, limit=21) == ([], math.inf)
    assert sorted(elimination_order(loop, n_states, known=[5]).order) == [1, 3, 5, 7]
    assert elimination_order([()], n_states) == ([], 0)


@pytest.mark.parametrize("seed", range(6))
def test_annealing_takes_the_worst_order_to_the_best(seed):
    rng = np.random.default_rng(seed)
    scopes = [(v, *rng.choice(v, min(v, 2), replace=False).tolist()) for v in range(1, 6)] + [()]
    n_states, n_early = rng.integers(2, 6, 6).tolist(), 6 - seed % 3
    allowed = [order for order in permutations(range(6)) if max(order[:n_early]) < n_early]
    sizes = {order: size_of(scopes, order, n_states) for order in allowed}
    members = integers(chain.from_iterable(scopes))
    graph = Hypergraph(starts(map(len, scopes)), members, np.array(n_states, float), n_early)
    worst = integers(max(sizes, key=sizes.get))
    found = [sizes[tuple(anneal(graph, worst, 100, 0.5, rng))] for _ in range(5)]
    assert min(found) == min(sizes.values()) < max(sizes.values())


@pytest.mark.parametrize("seed", range(6))
def test_a_long_search_gives_a_true_size_and_keeps_last_last(seed):
    graph = nx.disjoint_union(nx.gnm_random_graph(40, 90, seed), nx.path_graph(5))
    scopes = [*graph.edges, *((v,) for v in graph), ()]
    n_states, last = np.random.default_rng(seed).integers(1, 4, 45).tolist(), [3, 17, 42]
    order, size = elimination_order(scopes, n_states, last=last, passes=1e4)
    assert sorted(order) == list(range(45))
    assert sorted(order[-3:]) == last
    assert size == size_of(scopes, order, n_states)
    assert size <= elimination_order(scopes, n_states, last=last, passes=0).size
    assert elimination_order(scopes, n_states, last=last, passes=1e4) == (order, size)


@pytest.mark.parametrize("seed", range(10))
def test_the_size_of_a_grid_however_it_is_numbered(seed):
    scopes = shuffled(list(nx.grid_2d_graph(20, 20).edges), seed)
    assert elimination_order(scopes, [2] * 400).size <= 150e6


def test_the_size_of_a_grid_of_arcs_with_a_sensor_on_each_cell():
    grid = nx.DiGraph(sorted(edge) for edge in nx.grid_2d_graph(20, 20).edges)
    families = [(*grid.pred[cell], cell) for cell in grid] + [(cell, (cell,)) for cell in grid]
    assert elimination_order(shuffled(families, 0), [2] * 800).size <= 200e6


def test_the_size_of_an_unrolled_network():
    rng = np.random.default_rng(0)
    parents = [{i, *rng.choice(14, 2).tolist()} for i in range(14)]
    families = [(*((t, j) for j in parents[i]), (t + 1, i)) for t in range(40) for i in range(14)]
    scopes, n_states = shuffled(families, 0), [2] * 574
    size = elimination_order(scopes, n_states, passes=3).size
    assert size < min(60e6, elimination_order(scopes, n_states, passes=0).size / 10)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("andes", 460e3),
        ("pigs", 880e3),
        ("barley", 18.1e6),
        ("mildew", 3.5e6),
        ("diabetes", 11.2e6),
        ("munin", 10.5e6),
        ("munin1", 83e6),
        ("link", 38e6),
    ],
)
def test_the_sizes_of_standard_networks(name, most):
    assert bn.JunctionTree(standard_network(name)).size <= most


def test_the_effort_follows_the_work_to_be_saved(monkeypatch):
    trials, min_fill = [], triangulation.min_fill
    monkeypatch.setattr(triangulation, "min_fill", lambda *a: trials.append(1) or min_fill(*a))
    counts = []
    for side, passes in [(6, 3), (14, 3), (14, 100)]:
        trials.clear()
        scopes = shuffled(list(nx.grid_2d_graph(side, side).edges), 0)
        elimination_order(scopes, [2] * side**2, passes=passes)
        counts.append(len(trials))
    assert 1 == counts[0] < counts[1] < counts[2] / 4


def test_a_tree_beyond_any_memory_is_refused_whatever_the_limit(monkeypatch):
    monkeypatch.setattr(triangulation, "_MOST_MOVES", 0)
    pairs = nx.complete_graph(70).edges
    model = bn.from_factors([bn.Factor(dict.fromkeys(e, (0, 1)), [[2, 1], [1, 2]]) for e in pairs])
    with pytest.raises(bn.TooLargeError, match="no machine has the memory"):
        bn.marginals(model, max_size=10**25)


def test_a_first_trial_far_over_the_limit_is_not_the_last_word(monkeypatch):
    monkeypatch.setattr(planner, "_WITHIN_REACH", 4)
    task = planner.Task(tuple(shuffled(list(nx.grid_2d_graph(20, 20).edges), 0)), (2,) * 400)
    own = planner.Planner(FactorGraph(task.n_states, []), max_size=150_000_000)
    assert own.estimate(task).size > 4 * own.max_size
    assert own.order(task).size <= own.max_size


def test_every_question_gets_the_same_search_before_it_is_refused(monkeypatch):
    efforts, search = [], Planner._search

    def watched(planner, task, passes, *more, **options):
        efforts.append(passes)
        return search(planner, task, passes, *more, **options)

    monkeypatch.setattr(Planner, "_search", watched)
    longest = []
    for ask in (bn.marginals, bn.log_partition):
        with pytest.raises(bn.TooLargeError):
            ask(spin_glass(30, 4), max_size=100)
        longest.append(max(efforts))
        efforts.clear()
    assert longest[0] == longest[1] > 0
