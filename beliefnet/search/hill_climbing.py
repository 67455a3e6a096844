"""Greedy search: keep making the best addition, deletion or reversal of one arc."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_integer, generator, streams
from beliefnet._arrays import Booleans, Floats, Integers
from beliefnet._compile import kernel, pasted
from beliefnet._parallel import parallel_map
from beliefnet._progress import long_call, progress_bar
from beliefnet.data.statistics import Request
from beliefnet.graph.equivalence import arcs_of
from beliefnet.scores.family import Scorer
from beliefnet.search.constraints import Constraints
from beliefnet.search.problem import Problem, Structure
from beliefnet.tables.columns import Table

_SHARE_DISTURBED = 0.3  # of the arcs, before a restart
_NO_NODE = -1


@long_call
def hill_climb(
    data: Table,
    *,
    start: nx.DiGraph | None = None,
    tabu: int = 0,
    restarts: int = 0,
    scorer: str | Scorer = "bic",
    constraints: Constraints | None = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """Climb from `start`, or the empty graph, until no change of one arc improves the score.

    With `tabu`, the climb goes on for that many moves past its best graph, by deleting or reversing
    arcs, and does not undo such a step for as many moves. Each of the `restarts` reverses or
    deletes some arcs of the first result at random, and climbs again.

    >>> import beliefnet as bn
    >>> g = hill_climb(bn.datasets.load_watermelon(), tabu=5)
    >>> round(g.graph["score"], 4)
    -119.36
    """
    tabu, restarts = check_integer("tabu", tabu), check_integer("restarts", restarts)
    rng = generator(seed)
    problem = Problem.of(data, scorer, constraints, n_jobs)
    with progress_bar("hill climbing", restarts or None, progress) as bar:
        first = Climb(problem, problem.start_from(start))

        def count_move() -> bool:
            bar.update(0 if restarts else 1)
            return True

        best = first.run(tabu, keep_going=count_move)
        if restarts:
            shared, seeds = (problem, best, tabu), streams(rng, restarts, "restarts")
            others = parallel_map(_restart, shared, seeds, n_jobs=n_jobs, on_result=bar.update)
            for other in others:
                if problem.scores.total(other) > problem.scores.total(best) + first.tolerance:
                    best = other
    return problem.result(best, "hill_climb", tabu=tabu, restarts=restarts)


class _Board(NamedTuple):
    gains: Floats  # [child, parent]; -inf where the rules forbid the toggle
    top_gains: Floats  # no less than any gain in the row, but for arcs from its own children
    arcs: Integers  # each child's parents, then _NO_NODE
    frozen_until: Integers
    scratch: Integers


class Climb:
    """A DAG and the gain of toggling each arc. A move rescores only the families it changes."""

    def __init__(self, problem: Problem, start: Structure) -> None:
        n = problem.n_columns
        self.problem, self.parents = problem, list(start)
        self.family_scores = [-math.inf] * n
        self.n_moves, (arcs, frozen_until) = 0, np.zeros((2, n, n), np.int64)
        arcs[:, 0] = _NO_NODE
        self.gains, scratch = np.empty((n, n)), np.zeros((2, n), np.int64)
        self._board = _Board(self.gains, np.empty(n), arcs, frozen_until, scratch)
        self._arrays = tuple(self._board)  # numba takes microseconds to recognise a named tuple
        self.tolerance = problem.scores.tolerance
        if problem.scores.is_symmetric and problem.rules.ignores_direction and not any(start):
            self._score_each_pair_once()
        else:
            self._rescore(range(n))
        problem.check_finite(start, self.family_scores)
        self.tolerance = max(self.tolerance, 1e-12 * max(map(abs, self.family_scores)))

    def run(self, tabu: int = 0, keep_going: Callable[[], bool] = lambda: True) -> Structure:
        best, behind, n_fruitless = list(self.parents), 0.0, 0
        while keep_going():
            parent, child, reverse, gain = _best_move(
                self._arrays, self.n_moves, behind, n_fruitless < tabu, self.tolerance
            )
            if child < 0:
                break
            self.move(parent, child, reverse)
            if gain <= self.tolerance:
                self._board.frozen_until[[child, parent], [parent, child]] = self.n_moves + tabu
            behind, n_fruitless = behind - gain, n_fruitless + 1
            if behind < -self.tolerance:
                best, behind, n_fruitless = list(self.parents), 0.0, 0
        return best

    def jump_to(self, parents: Structure) -> None:
        changed = [child for child, own in enumerate(parents) if own != self.parents[child]]
        self.parents = list(parents)
        for child in changed:
            self.family_scores[child] = -math.inf
        self._rescore(changed)

    def move(self, parent: int, child: int, reverse: bool) -> None:
        toggles = [(parent, child), (child, parent)] if reverse else [(parent, child)]
        for tail, head in toggles:
            self.parents[head] = tuple(sorted({*self.parents[head]} ^ {tail}))
            self.family_scores[head] += self.gains.item(head, tail)
        self.n_moves += 1
        self._rescore([head for _, head in toggles])

    def disturb(self, rng: np.random.Generator) -> None:
        arcs = arcs_of(self.parents)
        for i in rng.permutation(len(arcs))[: max(2, int(_SHARE_DISTURBED * len(arcs)))]:
            parent, child = arcs[i]
            if self.gains[child, parent] > -np.inf:
                may_reverse = self.gains[parent, child] > -np.inf and not _is_ancestor(
                    self._arrays, parent, child, parent
                )
                self.move(parent, child, may_reverse)

    def _score_each_pair_once(self) -> None:
        """With the wider column as the child, since its cells then meet only few states."""
        ranks = self.problem.statistics.sizes.argsort(kind="stable").argsort()
        requests = (self.problem.request(child, ()) for child in range(len(ranks)))
        self._ask([Request(c, (), own[ranks[own] < ranks[c]]) for c, _, own in requests])
        np.maximum(self.gains, self.gains.T, out=self.gains)
        self.gains.max(axis=1, out=self._board.top_gains)

    def _rescore(self, children: Iterable[int]) -> None:
        request = self.problem.request
        self._ask([request(c, self.parents[c], self.family_scores[c]) for c in children])

    def _ask(self, requests: list[Request]) -> None:
        problem = self.problem
        for request, scores in zip(requests, problem.scores.neighbourhoods(requests), strict=True):
            child, parents, candidates = request
            promised, self.family_scores[child] = self.family_scores[child], scores.item(child)
            if problem.scores.continuous and math.isfinite(promised):
                # Nearly collinear columns round far worse, and the climb could go in circles.
                self.tolerance = max(self.tolerance, 4 * abs(self.family_scores[child] - promised))
            family = np.array((*parents, child))
            _fill_gains(self._arrays, scores, family, candidates, problem.rules.optional)


def _restart(shared: tuple[Problem, Structure, int], rng: np.random.Generator) -> Structure:
    problem, parents, tabu = shared
    climb = Climb(problem, parents)
    climb.disturb(rng)
    return climb.run(tabu)


@kernel
def _fill_gains(
    arrays: Any, scores: Floats, family: Integers, candidates: Integers, optional: Booleans
) -> None:
    """Write the rows of one child, which is last in `family`."""
    board, child = _Board(*arrays), family[-1]
    gains, arcs, own, top = board.gains[child], board.arcs[child], scores[child], -np.inf
    for column in range(len(gains)):
        gains[column] = -np.inf
    for k in range(len(family) - 1 + len(candidates)):
        column = family[k] if k < len(family) - 1 else candidates[k - len(family) + 1]
        if optional[child, column]:
            gains[column] = scores[column] - own
            top = max(top, gains[column])
    for parent in arcs:  # which may be one no longer
        if parent < 0:
            break
        board.top_gains[parent] = max(board.top_gains[parent], board.gains[parent, child])
    for k in range(len(family)):
        arcs[k] = family[k] if k < len(family) - 1 else -1
    board.top_gains[child] = top


@kernel
def _best_move(
    arrays: Any, n_moves: int, behind: float, may_descend: bool, tolerance: float
) -> tuple[int, int, bool, float]:
    """The best legal move as (parent, child, reverse, gain); the child is -1 if there is none.

    A gain above `behind` gives the best graph yet, and is allowed even on a frozen pair.
    """
    (gains, top_gains, arcs, frozen_until, _), record = arrays, behind + tolerance
    # Only an arc that pays is added: going down by useless ones would fill the graph with them.
    move, bar = (-1, -1, False, 0.0), tolerance if may_descend else record
    # From the last child down, so that of two tied directions the arc follows the labels' order.
    for child in range(len(gains) - 1, -1, -1):
        if not top_gains[child] > bar:
            continue
        top = -np.inf
        for parent in range(len(gains)):
            gain = gains[child, parent]
            if not gain > min(top, bar) or _is_among(child, arcs[parent]):
                continue
            top = max(top, gain)
            if (
                gain > bar
                and (gain > record or frozen_until[child, parent] <= n_moves)
                and not _is_ancestor(arrays, child, parent, _NO_NODE)
            ):
                move, bar = (parent, child, False, gain), gain + tolerance
        top_gains[child] = top
    bar = -np.inf if may_descend and move[1] < 0 else bar
    for child in range(len(gains)):
        for parent in arcs[child]:
            if parent < 0:
                break
            for reverse in (False, True):
                gain = gains[child, parent] + (gains[parent, child] if reverse else 0.0)
                if (
                    gain > bar
                    and (gain > record or frozen_until[child, parent] <= n_moves)
                    and not (reverse and _is_ancestor(arrays, parent, child, parent))
                ):
                    move, bar = (parent, child, reverse, gain), gain + tolerance
    return move


@pasted
def _is_among(node: int, parents: Integers) -> bool:
    k = 0
    while parents[k] != node and parents[k] != _NO_NODE:
        k += 1
    return bool(parents[k] == node)


@kernel
def _is_ancestor(arrays: Any, sought: int, node: int, skipped: int) -> bool:
    """Walk up from `node`. Without its arc from `skipped`, that finds the cycle of a reversal."""
    board = _Board(*arrays)
    arcs, queue, seen = board.arcs, board.scratch[0], board.scratch[1]
    queue[0], n_queued, n_done, found = node, 1, 0, False
    while n_done < n_queued and not found:
        for parent in arcs[queue[n_done]]:
            if parent < 0:
                break
            if not seen[parent] and (n_done or parent != skipped):
                found |= parent == sought
                seen[parent], queue[n_queued] = 1, parent
                n_queued += 1
        n_done += 1
    for k in range(n_queued):
        seen[queue[k]] = 0
    return found
