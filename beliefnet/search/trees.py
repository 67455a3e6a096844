"""Tree-shaped structures, for which the best one can be found exactly and quickly."""

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed
from beliefnet._arrays import Floats
from beliefnet._labels import Label, check_known
from beliefnet._progress import long_call
from beliefnet.data.statistics import Request
from beliefnet.errors import ArgumentError, ConstraintError
from beliefnet.scores.family import Scorer
from beliefnet.scores.scorers import MDL
from beliefnet.search.constraints import Constraints
from beliefnet.search.problem import Problem, Structure
from beliefnet.search.spanning import best_branching, spanning_arcs
from beliefnet.tables.columns import Table


@long_call
def chow_liu(
    data: Table,
    *,
    root: Label = None,
    scorer: str | Scorer = "loglik",
    constraints: Constraints | None = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """The best graph in which no node has more than one parent (Chow and Liu, 1968).

    By likelihood that is a spanning tree. A penalised scorer leaves out the arcs that do not pay,
    which gives a forest. `root` gets no parent. Nothing is random, so `seed` has no effect.

    >>> import beliefnet as bn
    >>> tree = chow_liu(bn.datasets.load_watermelon(), root="good")
    >>> nx.is_arborescence(tree), round(tree.graph["score"], 4)
    (True, -75.8101)
    """
    problem = Problem.of(data, scorer, constraints, n_jobs)
    shared: Structure = [()] * problem.n_columns
    return problem.result(_add_tree(problem, shared, _position(problem, root), None), "chow_liu")


@long_call
def tan(
    data: Table,
    target: Label,
    *,
    root: Label = None,
    scorer: str | Scorer = "loglik",
    constraints: Constraints | None = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997).

    `target` is a parent of every other column, and those form the best tree given it.

    >>> import beliefnet as bn
    >>> g = tan(bn.datasets.load_watermelon(), "good")
    >>> g.out_degree("good"), round(g.graph["score"], 4)
    (6, -62.7473)
    """
    problem = Problem.of(data, scorer, constraints, n_jobs)
    columns = problem.statistics.columns
    check_known([target], columns, "column")
    hub = columns.index(target)
    if _position(problem, root) == hub:
        raise ArgumentError(f"root must be an attribute; got the target, {target!r}")
    shared: Structure = [() if child == hub else (hub,) for child in range(len(columns))]
    for child, column in enumerate(columns):
        if child != hub and not (problem.rules.permits(hub, child) and problem.rules.max_parents):
            raise ConstraintError(f"tan needs {target!r} -> {column!r}, which is ruled out")
    parents = _add_tree(problem, shared, _position(problem, root), hub)
    return problem.result(parents, "tan", target=target)


def _position(problem: Problem, column: Label) -> int | None:
    if column is None:
        return None
    check_known([column], problem.statistics.columns, "column")
    return problem.statistics.columns.index(column)


def _add_tree(problem: Problem, shared: Structure, root: int | None, hub: int | None) -> Structure:
    """Give each column at most one parent besides those in `shared`."""
    gains = _arc_gains(problem, shared, hub)
    tolerance = problem.scores.tolerance
    # Under plain likelihood even an arc that adds nothing belongs to the tree.
    least = -tolerance if problem.scores.scorer == MDL(0.0) else tolerance
    alone = np.full(len(gains), least)
    for child, required in enumerate(problem.rules.required):
        if extra := [parent for parent in required if parent != hub]:
            is_full = len(shared[child]) >= problem.rules.max_parents
            if is_full or len(extra) > 1 or child in (root, hub):
                raise ConstraintError(
                    f"this tree has no room for the required parents of "
                    f"{problem.statistics.columns[child]!r}; use hill_climb or learn"
                )
            gains[child], alone[child] = -np.inf, -np.inf
            gains[child, extra] = 0.0

    if not any(problem.rules.required) and np.allclose(gains, gains.T, rtol=0, atol=tolerance):
        arcs = spanning_arcs(np.maximum(gains, gains.T), root or 0, least, tolerance)
    else:
        if root is not None:
            gains[root] = -np.inf
        arcs = best_branching(gains, alone)
    parents = list(shared)
    for parent, child in arcs:
        parents[child] = tuple(sorted((*shared[child], parent)))
    return parents


def _arc_gains(problem: Problem, shared: Structure, hub: int | None) -> Floats:
    """[child, parent]: what one more arc adds to the score, or -inf where it is ruled out."""
    requests = [
        Request(child, own) if child == hub else problem.request(child, own)
        for child, own in enumerate(shared)
    ]
    found = problem.scores.neighbourhoods(requests)
    problem.check_finite(shared, [scores[child] for child, scores in enumerate(found)])
    gains = np.full((len(shared), len(shared)), -np.inf)
    for (child, _, candidates), scores in zip(requests, found, strict=True):
        gains[child, candidates] = scores[candidates] - scores[child]
    return gains
