"""Greedy equivalence search (Chickering, 2002), on the schedule of XGES (Nazaret and Blei, 2024).

An operator on a pattern is valid just when some DAG of the class allows the plain change of one
arc. Its gain depends only on the surroundings of the nodes that it touches, so operators wait in a
heap until those change. The one condition that is not local, on paths, is checked on popping.
"""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn, TypeAlias

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed
from beliefnet._arrays import Floats
from beliefnet._progress import long_call, progress_bar
from beliefnet.data.sources import check_observational
from beliefnet.data.statistics import Request
from beliefnet.errors import ArgumentError, ConstraintError
from beliefnet.graph.equivalence import Pattern
from beliefnet.scores.family import Scorer
from beliefnet.search.constraints import Constraints, Rules
from beliefnet.search.problem import Problem
from beliefnet.tables.columns import Table

Parents: TypeAlias = tuple[int, ...]

DELETE, REVERSE, INSERT = range(3)  # in order of precedence

_MOST_CLIQUES = 64  # around one node; beyond this only the maximal ones are tried


class Operator(NamedTuple):
    """Delete x -> y, or make it by insertion or reversal, in a DAG where y has these `parents`."""

    kind: int
    loss: float  # the gain negated, since heaps pop their least
    x: int
    y: int
    parents: Parents
    version: int  # of y's surroundings, when the operator was found


@long_call
def ges(
    data: Table,
    *,
    scorer: str | Scorer = "bic",
    constraints: Constraints | None = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """Climb through equivalence classes: the best deletion, else reversal, else insertion.

    Returns one DAG of the class found. The scorer must give equivalent DAGs the same score, and
    constraints must not depend on an arc's direction. Nothing is random, so `seed` has no effect.

    >>> import beliefnet as bn
    >>> round(ges(bn.datasets.load_watermelon()).graph["score"], 4)
    -119.36
    """
    check_observational(data, "ges", "use order_search, or ")
    problem = Problem.of(data, scorer, constraints, n_jobs)
    if problem.statistics.has_nonlinear:
        raise ArgumentError(
            "ges cannot take nonlinear columns, whose scores tell equivalent DAGs apart; "
            "use order_search"
        )
    if not Rules.of(constraints, problem.statistics.columns).ignores_direction:
        raise ConstraintError(
            "ges cannot honour required arcs, tiers, or arcs that are ruled out one way only, "
            "because equivalent DAGs differ in direction; use order_search"
        )
    search = _Search(problem)
    with progress_bar("GES", None, progress) as bar:
        while search.step():
            bar.update()
    return problem.result(search.pattern.extension()[0], "ges")


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, n = problem, problem.n_columns
        if not getattr(problem.scores.scorer, "score_equivalent", True):
            self._refuse_scorer()
        self.pattern = Pattern.empty(n)
        self.versions = [0] * n
        self.heap: list[Operator] = []
        self.blocked: list[Operator] = []
        self._visited: set[int] = set()
        alone = problem.scores.families((node, ()) for node in range(n))
        problem.check_finite([()] * n, alone)
        self.score = sum(alone)
        self.tolerance = max(problem.scores.tolerance, 1e-12 * max(map(abs, alone)))
        self._find_operators(range(n))
        if not problem.scores.is_compiled:
            self._check_symmetry(given=())
            self._check_symmetry(given=(0,))

    def step(self) -> bool:
        """Apply the best valid operator, if there is one."""
        while self.heap:
            operator = heapq.heappop(self.heap)
            if operator.version != self.versions[operator.y]:
                continue
            if not self._is_valid(operator):
                self.blocked.append(operator)
            elif self._is_new(new := self._class_of(self._changed_dag(operator))):
                self._apply(operator, new)
                return True
        return False

    def _class_of(self, dag: list[set[int]]) -> Pattern:
        """Two phantom parents of every continuous node compel the arcs from discrete ones."""
        n, is_continuous = len(dag), self.problem.statistics.is_continuous
        if is_continuous.all() or not is_continuous.any():
            return Pattern.of_dag(dag)
        haunted = [own | {n, n + 1} if is_continuous[i] else own for i, own in enumerate(dag)]
        found = Pattern.of_dag([*haunted, set(), set()])
        return Pattern(
            [own - {n, n + 1} for own in found.parents[:n]],
            found.children[:n],
            found.neighbours[:n],
        )

    def _is_new(self, pattern: Pattern) -> bool:
        """Perfect fits make equivalent DAGs score a little apart, which could lead in a circle."""
        if not self.problem.scores.continuous:
            return True
        n_before = len(self._visited)
        self._visited.add(hash(frozenset(pattern.arcs())))
        return len(self._visited) > n_before

    def _apply(self, operator: Operator, new: Pattern) -> None:
        kind, loss, x, y, _, _ = operator
        old, self.pattern = self.pattern, new
        self.score -= loss
        if not self.problem.scores.is_compiled:
            self._check_score()

        changed = {
            node
            for node in range(self.problem.n_columns)
            if old.parents[node] != new.parents[node]
            or old.neighbours[node] != new.neighbours[node]
        }
        stale = changed.union([x, y], new.neighbours[x], new.neighbours[y])
        for node in changed:  # a reversal's gain depends on the parents of both ends
            stale |= new.parents[node]
        self._find_operators(sorted(stale))
        # An insertion that redirects nothing only adds paths, so it frees nothing.
        if kind != INSERT or changed - {x, y}:
            for waiting in self.blocked:
                heapq.heappush(self.heap, waiting)
            self.blocked = []

    def _changed_dag(self, operator: Operator) -> list[set[int]]:
        """Pick a DAG of the class that the operator applies to, and change its one arc."""
        kind, _, x, y, parents, _ = operator
        families = {y: parents}
        if kind == REVERSE:
            families[x] = self._parents_before_reversal(x, y, parents)
        narrowed = self.pattern.copy()
        for child, own in families.items():
            for other in self.pattern.neighbours[child]:
                narrowed.direct(*((other, child) if other in own else (child, other)))
        dag = narrowed.extension()[0]
        dag[y] ^= {x}
        dag[x].discard(y)
        return dag

    def _parents_before_reversal(self, x: int, y: int, parents: Parents) -> Parents:
        """Those of x, where y has these `parents` and y -> x is the only path between the two."""
        shared = self.pattern.neighbours[x].intersection(parents)
        return tuple(sorted({y, *self.pattern.parents[x], *shared}))

    def _is_valid(self, operator: Operator) -> bool:
        """Whether the class has a DAG that suits the operator and gets no cycle from it."""
        kind, _, x, y, parents, _ = operator
        if kind == DELETE:
            return True
        around_x = self.pattern.neighbours[x]
        if y in around_x:  # Hauser and Bühlmann's (2012) turning of an undirected edge
            return not self._leads(x, set(parents) - around_x, {y, *around_x.intersection(parents)})
        barrier = {*parents, *(around_x if kind == REVERSE else ())}
        return not self._leads(y, {x}, barrier)

    def _leads(self, start: int, goals: set[int], barrier: set[int]) -> bool:
        """Whether a semi-directed path of two or more edges gets past `barrier` to a goal."""
        pattern, seen, pending = self.pattern, barrier | {start}, [start]
        while pending:
            node = pending.pop()
            onward = (pattern.children[node] | pattern.neighbours[node]) - seen
            if node != start and not onward.isdisjoint(goals):
                return True
            onward -= goals
            seen |= onward
            pending += onward
        return False

    def _find_operators(self, nodes: Iterable[int]) -> None:
        """Replace the operators into each of these nodes."""
        problem = self.problem
        families = []
        for y in nodes:
            self.versions[y] += 1
            families += [(y, parents) for parents in _possible_parents(self.pattern, y)]
        own = problem.scores.families(families)
        if -np.inf in own:  # although another DAG of the class has a finite score
            self._refuse_scorer()
        requests = [
            problem.request(*family, score) for family, score in zip(families, own, strict=True)
        ]
        for request, scores in zip(requests, problem.scores.neighbourhoods(requests), strict=True):
            y, parents, _ = request
            for kind, x, gain in self._moves(request, scores - scores[y]):
                if gain > self.tolerance:
                    loss = -round(gain / self.tolerance) * self.tolerance  # so that ties are exact
                    heapq.heappush(self.heap, Operator(kind, loss, x, y, parents, self.versions[y]))

    def _moves(self, request: Request, gains: Floats) -> Iterator[tuple[int, int, float]]:
        """The kind, other end and gain of each change to this family that may be worth making."""
        pattern, (y, parents, candidates) = self.pattern, request
        yield from ((DELETE, x, gains[x]) for x in parents)
        unused = pattern.neighbours[y].difference(parents)
        # A reversal whose new arc gains nothing is no better than the deletion.
        for x in candidates[gains[candidates] > self.tolerance].tolist():
            if not pattern.are_adjacent(x, y):
                if not any(pattern.are_adjacent(x, other) for other in unused):  # a short cycle
                    yield INSERT, x, gains[x]
                continue
            before = self._parents_before_reversal(x, y, parents)
            if set(before) != {y, *parents}:  # reversing a covered arc stays within the class
                (scores,) = self.problem.scores.neighbourhoods([Request(x, before)])
                if scores[x] > -np.inf:
                    yield REVERSE, x, gains[x] + scores[y] - scores[x]

    def _check_symmetry(self, given: Parents) -> None:
        """A user's scorer has to score an arc alike each way, if both ends have these parents."""
        scores = self.problem.scores
        nodes = [node for node in range(self.problem.n_columns) if node not in given]
        found = scores.neighbourhoods([self.problem.request(y, given) for y in nodes])
        with_arc = np.array([own[nodes] for own in found]).reshape(len(nodes), len(nodes))
        totals = with_arc + with_arc.diagonal()  # NaN where the constraints rule the arc out
        alike = np.isclose(totals, totals.T, rtol=0, atol=1000 * self.tolerance)
        if not (alike | np.isnan(totals + totals.T)).all():
            self._refuse_scorer()

    def _check_score(self) -> None:
        """A user's scorer has to give the new class the score that the operator promised."""
        actual = self.problem.scores.total(self.pattern.extension()[0])
        if not abs(actual - self.score) <= 1000 * self.tolerance:
            self._refuse_scorer()
        self.score = actual

    def _refuse_scorer(self) -> NoReturn:
        raise ArgumentError(
            f"ges needs a score-equivalent scorer, such as 'bic' or 'bdeu', but "
            f"{self.problem.scores.name} scores equivalent DAGs differently; use order_search"
        )


def _possible_parents(pattern: Pattern, y: int) -> list[Parents]:
    """Its parents in the DAGs of the class: those of the pattern and a clique of neighbours."""
    around = pattern.neighbours[y]
    cliques: list[Parents] = [()]
    for neighbour in sorted(around):
        joined = pattern.neighbours[neighbour]
        cliques += [(*clique, neighbour) for clique in cliques if joined.issuperset(clique)]
        if len(cliques) > _MOST_CLIQUES:  # k copies of a column can make 2^k
            links = nx.Graph({node: pattern.neighbours[node] & around for node in around})
            cliques = [(), *map(tuple, nx.find_cliques(links))]
            break
    return [tuple(sorted((*pattern.parents[y], *clique))) for clique in cliques]
