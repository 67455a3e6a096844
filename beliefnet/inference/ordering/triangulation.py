"""The search for an elimination order, with effort in proportion to the work that it can save.

Eliminating a variable joins its neighbours into a clique. The cliques' entries add up to the size
of the junction tree, which is the work of one pass. Finding the best order is NP-hard, and no one
method suits every graph, so three take turns: greedy min-fill with random restarts, sweeps from one
end of the graph to the other, and annealing of the best tree so far.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import Floats, Integers, integers, starts
from beliefnet._parallel import checkpoint
from beliefnet.inference.factor_graph import Scope
from beliefnet.inference.ordering.annealing import anneal
from beliefnet.inference.ordering.min_fill import Hypergraph, min_fill

#: The search gives up on a tree with more entries than this, and calls its size infinite.
HOPELESS = 1e30
# Effort is counted in moves of the annealing, about eight million to a second.
_ENTRIES_FOR_A_MOVE = 300  # of one pass
_MOST_MOVES = 6_000_000
_TRIAL_MOVES = 10  # for each variable
_SETUP_MOVES = 1_000  # for any attempt
_USUAL_SCOPES = 8  # that mention a variable; with more, a move takes longer
_NOISES = (0.1, 0.3, 0.6)
_HOT, _MILD = 0.5, 0.1  # temperatures: one rebuilds a tree, the other polishes it
_FEWEST_SWEEPS, _MOST_SWEEPS = 20, 640  # of one annealing
_MOST_RESTARTS = 40  # in a round


class Elimination(NamedTuple):
    order: list[int]  # empty if the size is infinite
    size: float


def elimination_order(
    scopes: Sequence[Scope],
    n_states: Sequence[int],
    *,
    last: Sequence[int] = (),
    passes: float = 1.0,
    limit: float = HOPELESS,
    known: Sequence[int] = (),
) -> Elimination:
    """A good order for the variables in `scopes`, in which those of `last` come after the others.

    The search lasts in proportion to the cost of `passes` passes over the best tree so far, so 0
    makes one greedy trial. Trees with more than `limit` entries count as infinite. An order that
    is `known` for these variables, or for more, is tried too. The same input gives the same result.
    """
    present = set(chain.from_iterable(scopes))
    late = present.intersection(last)
    variables = integers(dict.fromkeys([*filter(present.__contains__, known), *sorted(present)]))
    if late:
        variables = variables[np.isin(variables, last).argsort(kind="stable")]
    numbers = np.empty(len(n_states), dtype=np.int64)
    numbers[variables] = np.arange(len(variables))
    members = numbers[integers(chain.from_iterable(scopes))]
    sizes = np.array(n_states, dtype=np.float64)[variables]
    search = _Search(Hypergraph(starts(map(len, scopes)), members, sizes, len(sizes) - len(late)))
    search.run(passes, limit, as_numbered=bool(known))
    return Elimination(variables[search.order].tolist(), search.size)


def pays_to_search(size: float, n_variables: int, passes: float) -> bool:
    """Whether `passes` passes over a tree of this size are worth more than one greedy trial."""
    return _budget(size, passes) > 2 * _cost(_TRIAL_MOVES, n_variables)


def _budget(size: float, passes: float) -> float:
    return min(passes * size / _ENTRIES_FOR_A_MOVE, _MOST_MOVES)


def _cost(moves_each: int, n_variables: int) -> int:
    return moves_each * n_variables + _SETUP_MOVES


class _Search:
    """Keeps the best `order` of its attempts, and that one's `size`."""

    def __init__(self, graph: Hypergraph) -> None:
        self.graph, self.order, self.size, self._limit = graph, integers([]), math.inf, HOPELESS
        self._n = len(graph.sizes)
        self._ones, self._one_stage = np.ones(self._n), np.zeros(self._n, dtype=np.int64)

    def run(self, passes: float, limit: float, as_numbered: bool) -> None:
        self._limit = limit
        if as_numbered:
            self._try(np.arange(self._n))
        self._try(self._one_stage)
        spent, crowding = 0.0, max(1, len(self.graph.members) / max(1, _USUAL_SCOPES * self._n))
        for moves_each in self._attempts():
            spent += crowding * _cost(moves_each, self._n)
            if spent > _budget(min(self.size, limit), passes) or not self._n:
                return
            checkpoint()

    def _attempts(self) -> Iterator[int]:
        """Rounds of growing length. Before each attempt it yields the moves for each variable."""
        yield _TRIAL_MOVES
        self._try(self._one_stage, self._ones)
        rng = np.random.default_rng(0)
        for doublings in count():
            n_sweeps = min(_FEWEST_SWEEPS << doublings, _MOST_SWEEPS)
            if doublings:
                yield 4 * _TRIAL_MOVES
                self._sweep_across(int(rng.integers(self._n)))
            for trial in range(min(n_sweeps // 4, _MOST_RESTARTS)):
                yield _TRIAL_MOVES
                noise = rng.lognormal(0, _NOISES[(trial + doublings) % len(_NOISES)], self._n)
                self._try(self._one_stage, self._ones if trial % 2 else None, noise)
            yield from self._annealing(n_sweeps // 4, _MILD, rng)
            yield from self._annealing(n_sweeps, _HOT, rng)

    def _try(
        self, stages: Integers, weights: Floats | None = None, noise: Floats | None = None
    ) -> None:
        """One greedy trial, by stages. An edge weighs its ends' states, unless told otherwise."""
        stages = stages.copy()
        stages[self.graph.n_early :] += self._n + 1
        order, size = min_fill(
            self.graph,
            stages,
            self.graph.sizes if weights is None else weights,
            self._ones if noise is None else noise,
            min(self._limit, self.size),
        )
        if size < self.size:
            self.order, self.size = order, size

    def _annealing(self, n_sweeps: int, heat: float, rng: np.random.Generator) -> Iterator[int]:
        if self.size < math.inf:
            yield n_sweeps + _TRIAL_MOVES
            self._try(anneal(self.graph, self.order, n_sweeps, heat, rng).argsort())

    def _sweep_across(self, start: int) -> None:
        """Go from end to end, each way. Min-fill lets the fronts of a lattice collide."""
        end = self._layers(start)[-1][0]
        for _ in range(2):
            layers, stages = self._layers(end), self._one_stage.copy()
            for stage, layer in enumerate(reversed(layers), start=1):
                stages[layer] = stage
            self._try(stages)
            end = layers[-1][0]

    def _layers(self, start: int) -> list[list[int]]:
        """The variables at each distance from `start`, those with fewest neighbours first."""
        neighbours, layers, layer, seen = self._neighbours, [], {start}, {start}
        while layer:
            layers.append(sorted(layer, key=lambda v: (len(neighbours[v]), v)))
            layer = set().union(*[neighbours[v] for v in layer]) - seen
            seen |= layer
        return layers

    @cached_property
    def _neighbours(self) -> list[set[int]]:
        members = self.graph.members.tolist()
        neighbours: list[set[int]] = [set() for _ in range(self._n)]
        for start, stop in pairwise(self.graph.scope_starts.tolist()):
            for variable in (scope := members[start:stop]):
                neighbours[variable].update(scope)
        return neighbours
