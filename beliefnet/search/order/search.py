"""Search over orders of the variables, in which each takes its best parents among earlier ones.

Moving one variable can reverse, add and delete many arcs at once, which gets past the optima that
stop a hill climb. As in BOSS (Andrews et al., 2023) and FLOP, a variable
moves to its best place, and its parents grow and shrink from the sets that it has had. Moves are
tried by the thousand on sets that are already scored, and between rounds the sets that were chosen
most often are grown and shrunk, in one batch.

A search that goes on past the usual rounds works on a bounded number of sets, in shorter steps, and
anneals: it accepts some losses, and fewer as each cycle of rounds goes on.
"""

import math
import time
from itertools import filterfalse, islice

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_integer, check_number, generator
from beliefnet._arrays import Floats
from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call, progress_bar
from beliefnet.graph.equivalence import order_of
from beliefnet.scores.family import Scorer
from beliefnet.search.constraints import Constraints
from beliefnet.search.hill_climbing import Climb
from beliefnet.search.order.gaussian.search import GaussianOrderSearch
from beliefnet.search.order.moves import Order, improve
from beliefnet.search.order.parent_sets import ParentSets, SetTable
from beliefnet.search.problem import Problem, Structure
from beliefnet.tables.columns import LINEAR, Table

DEFAULT_ROUNDS = 16
_KICKS_PER_NODE = 3  # in a round
_STEPS, _SETS_PER_NODE = 8, 200  # in a later round
_CYCLE, _HOTTEST = 8, 48  # rounds; and the temperature, in what BIC charges for a parameter
_KICKS_PER_CALL, _EXPLORED_PER_CALL = 1_000, 256  # so that Ctrl-C and the time limit are noticed


@long_call
def order_search(
    data: Table,
    *,
    start: nx.DiGraph | None = None,
    rounds: int | None = DEFAULT_ROUNDS,
    time_limit: float | None = None,
    scorer: str | Scorer = "bic",
    constraints: Constraints | None = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """Climb from `start`, or the empty graph, and improve the result by reordering variables.

    Effort is a count of `rounds`, so the result repeats. With a `time_limit` in seconds, the best
    graph so far is returned when it passes, and `graph["rounds"]` tells how many were done.
    `rounds=None` goes on until then.

    >>> import beliefnet as bn
    >>> round(order_search(bn.datasets.load_watermelon(), scorer="aic").graph["score"], 4)
    -105.4503
    """
    if rounds is not None or time_limit is None:
        check_integer("rounds", rounds)
    deadline = time.monotonic() + (
        math.inf if time_limit is None else check_number("time_limit", time_limit)
    )
    problem = Problem.of(data, scorer, constraints, n_jobs)
    search = _search_for(problem, problem.start_from(start), generator(seed), deadline)
    done = 0
    with progress_bar("order search", rounds, progress) as bar:
        while done != rounds and search.has_time():
            search.run_round()
            done += 1
            bar.update()
    return problem.result(search.parents, "order_search", rounds=done)


def improved_by_reordering(
    problem: Problem, start: Structure, rng: np.random.Generator
) -> Structure:
    search = _search_for(problem, start, rng, math.inf)
    for _ in range(DEFAULT_ROUNDS):
        search.run_round()
    return search.parents


def _search_for(
    problem: Problem, start: Structure, rng: np.random.Generator, deadline: float
) -> "_OrderSearch | GaussianOrderSearch":
    statistics = problem.statistics  # the Gaussian search reads one scatter matrix for all children
    is_gaussian = set(statistics.states) == {LINEAR} and not statistics.forced_groups
    return (GaussianOrderSearch if is_gaussian else _OrderSearch)(problem, start, rng, deadline)


class _OrderSearch:
    def __init__(
        self, problem: Problem, start: Structure, rng: np.random.Generator, deadline: float
    ) -> None:
        self._rng, self._deadline = rng, deadline
        self._climb = Climb(problem, start)
        self.parents = self._climb.run(keep_going=self.has_time)
        self._pool, self._current, self._done = ParentSets(problem), self.parents, 0
        self._wanted = self._least = list(enumerate(problem.rules.required))
        self._problem = problem

    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def run_round(self) -> None:
        n, late = len(self.parents), self._done - DEFAULT_ROUNDS
        self._done += 1
        if late < 0:
            self._step(_KICKS_PER_NODE * n, 0.0, None)
            return
        hottest = _HOTTEST * math.log(max(self._problem.statistics.n_rows, 2)) / 2
        for step in range(_STEPS):
            left = 1 - (late % _CYCLE + (step + 1) / _STEPS) / _CYCLE
            self._step(1 + _KICKS_PER_NODE * n // _STEPS, hottest * left**2, _SETS_PER_NODE * n)

    def _step(self, n_kicks: int, temperature: float, most_sets: int | None) -> None:
        """Score more parent sets, reorder on those that are known, and climb by single arcs."""
        families = [*enumerate(self._current), *self._wanted]
        for start in range(0, len(families), _EXPLORED_PER_CALL):
            if not self.has_time():
                return
            self._pool.explore(families[start : start + _EXPLORED_PER_CALL])
        sets = self._pool.table(most_sets, [*enumerate(self._current), *self._least])
        order = self._reorder(sets, n_kicks, temperature)
        self._pool.warm(order.visits)
        most_visited = np.argsort(-order.visits, kind="stable")[: np.count_nonzero(order.visits)]
        new = filterfalse(self._pool.is_explored, map(sets.family, most_visited.tolist()))
        self._wanted = list(islice(new, len(self.parents)))
        self._climb.jump_to([sets.family(row)[1] for row in order.choices])
        self._current = self._climb.run(keep_going=self.has_time)
        total = self._problem.scores.total
        if most_sets is None or total(self._current) > total(self.parents) + self._climb.tolerance:
            self.parents = self._current

    def _reorder(self, sets: SetTable, n_kicks: int, temperature: float) -> Order:
        order = Order.of(self._random_places(), len(sets.scores), self._rng)
        saved = np.empty_like(order.places), np.empty_like(order.choices)
        for left in range(n_kicks, 0, -_KICKS_PER_CALL):
            checkpoint()
            improve(
                sets, order, saved, min(left, _KICKS_PER_CALL), temperature, self._climb.tolerance
            )
            if not self.has_time():
                break
        return order

    def _random_places(self) -> Floats:
        """One of the orders that the graph allows. Each opens other moves."""
        nodes = self._rng.permutation(len(self.parents))
        rank = np.argsort(nodes).tolist()
        order = nodes[order_of([[rank[p] for p in self._current[node]] for node in nodes])]
        return np.argsort(order).astype(np.float64)
