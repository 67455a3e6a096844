"""The best of all DAGs, by dynamic programming over subsets (Silander and Myllymäki, 2006).

The best graph on a set of variables ends in some sink, which takes its best parents from the rest.
"""

import math
from collections import Counter
from itertools import pairwise
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_integer
from beliefnet._arrays import Floats, Integers, Positions, check_size
from beliefnet._compile import kernel
from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call, progress_bar
from beliefnet.data.statistics import Request, Statistics
from beliefnet.errors import ArgumentError
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.family import Scorer
from beliefnet.scores.subsets import SubsetScores
from beliefnet.search.constraints import Constraints
from beliefnet.search.masks import members, permitted_sets
from beliefnet.search.problem import Problem, Structure
from beliefnet.tables.columns import Table

MAX_EXACT_SIZE = 2**25
_SUBSETS_PER_CALL = 2**15
_REQUESTS_PER_BATCH = 2**12
_BY_SUBSETS = range(11, 23)  # columns; fewer are quick anyway, and more would take much memory
_ROWS_FOR_A_SET, _ROWS_FOR_A_FAMILY = 10, 1_000
_Sets: TypeAlias = tuple[Integers, Integers, Floats]  # where each child's start; masks; scores


@long_call
def exact_search(
    data: Table,
    *,
    scorer: str | Scorer = "bic",
    constraints: Constraints | None = None,
    max_size: int = MAX_EXACT_SIZE,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """A DAG with the highest score of all. Nothing is random, so `seed` has no effect.

    Time and memory double with each column. `max_size` limits the number of subsets of the columns
    (by default, to 25 columns) and the number of families to score. The MDL scorers rule out most
    families unseen, and they and BDeu score all at once up to 22 columns; otherwise, set
    `max_parents` in the constraints.

    >>> import beliefnet as bn
    >>> round(exact_search(bn.datasets.load_watermelon()).graph["score"], 4)
    -119.36
    """
    check_integer("max_size", max_size, 1)
    problem = Problem.of(data, scorer, constraints, n_jobs)
    n = problem.n_columns
    remedy = "use order_search, fewer columns or max_parents"
    work = f"exact_search would go through 2^{n} subsets of the {n} columns, which is"
    check_size(work, 2**n, min(max_size, 2**40), remedy, "in all")
    n_families = sum(_family_count(problem, child) for child in range(n))
    check_size("exact_search would score up to", n_families, max_size, remedy, "families")
    by_subsets = subset_work(problem.scores) < n_families * _family_work(problem.statistics)
    with progress_bar("exact search", 2 * n, progress) as bar:
        useful, subsets = [], SubsetScores(problem.scores, n_jobs) if by_subsets else None
        for child in range(n):
            useful.append(
                _useful_among_all(problem, subsets, child)
                if subsets
                else _useful_parent_sets(problem, child)
            )
            bar.update()
        return problem.result(_best_structure(problem, useful, bar), "exact_search")


def subset_work(scores: FamilyScores) -> float:
    """The time to score all families from the subsets of the columns, in that of counting a row."""
    statistics, n = scores.statistics, scores.n_columns
    is_plain = not (len(statistics.continuous) or statistics.forced_groups)
    if n not in _BY_SUBSETS or not is_plain or not SubsetScores.can_score(scores):
        return math.inf
    return SubsetScores.rows_read(statistics) + _ROWS_FOR_A_SET * n * 2.0**n


def _family_work(statistics: Statistics) -> float:
    return _ROWS_FOR_A_FAMILY + statistics.n_stored / 4


def _useful_among_all(
    problem: Problem, subsets: SubsetScores, child: int
) -> tuple[Integers, Floats]:
    """`_useful_parent_sets`, where every set can be scored at once."""
    checkpoint()
    masks, (own, to_beat) = (
        permitted_sets(problem.rules, child),
        np.full((2, 2**problem.n_columns), -np.inf),
    )
    own[masks] = subsets.families(child, masks)
    for parent in np.flatnonzero(problem.rules.optional[child]):
        scores, best = (array.reshape(-1, 2, 1 << parent) for array in (own, to_beat))
        np.maximum(best[:, 1], np.maximum(best[:, 0], scores[:, 0]), out=best[:, 1])
    useful = np.flatnonzero(own > to_beat + problem.scores.tolerance)
    best_first = useful[np.argsort(-own[useful], kind="stable")]
    return best_first, own[best_first]


def _optional_parents(problem: Problem, child: int) -> Integers:
    optional = problem.rules.optional[child]
    if problem.scores.is_compiled:  # a constant column adds nothing, and no penalty rules it out
        optional = optional & ((problem.statistics.sizes > 1) | problem.statistics.is_continuous)
    return np.flatnonzero(optional)


def _family_count(problem: Problem, child: int) -> int:
    """How many of its parent sets have a penalty that leaves them a chance against the smallest."""
    scores, required = problem.scores, problem.rules.required[child]
    ceiling = -scores.families([(child, required)])[0] if scores.has_bounds(child) else np.inf
    sets = Counter({(len(required), scores.penalty(child, required)): 1})  # by size and penalty
    for n_states in problem.statistics.sizes[_optional_parents(problem, child)].tolist():
        for (size, penalty), count in list(sets.items()):
            if size < problem.rules.max_parents and penalty * n_states < ceiling:
                sets[size + 1, penalty * n_states] += count
    return sets.total()


def _useful_parent_sets(problem: Problem, child: int) -> tuple[Integers, Floats]:
    """The parent sets that beat all their subsets, as bit masks with their scores, best first.

    Sets grow one level at a time. A set is dropped, and with it every superset, once its penalty
    alone leaves it below one of its subsets (de Campos and Ji, 2011).
    """
    scores, required = problem.scores, problem.rules.required[child]
    optional = _optional_parents(problem, child)
    level = np.array([sum(1 << parent for parent in required)])
    best_within = np.array(scores.families([(child, required)]))  # among a set and its subsets
    penalties = np.array([scores.penalty(child, required)])
    useful, useful_scores = [level], [best_within]
    for _ in range(len(required), problem.rules.max_parents):
        # Each larger set comes from the one without its highest optional member.
        smaller, added = np.nonzero((level ^ useful[0])[:, None] >> optional == 0)
        added = optional[added]
        larger = level[smaller] | 1 << added
        to_beat = _best_of_subsets(larger, optional, level, best_within)
        penalties = penalties[smaller] * problem.statistics.sizes[added]
        alive = to_beat < (-penalties if scores.has_bounds(child) else np.inf)
        if not alive.any():
            break
        larger, to_beat, penalties = larger[alive], to_beat[alive], penalties[alive]
        own = _score_additions(problem, child, level[smaller[alive]], added[alive])
        better = own > to_beat + scores.tolerance
        useful.append(larger[better])
        useful_scores.append(own[better])
        by_mask = np.argsort(larger)
        level, penalties = larger[by_mask], penalties[by_mask]
        best_within = np.maximum(own, to_beat)[by_mask]
    best_first = np.argsort(-np.concatenate(useful_scores), kind="stable")
    return np.concatenate(useful)[best_first], np.concatenate(useful_scores)[best_first]


def _best_of_subsets(masks: Integers, optional: Integers, level: Integers, best: Floats) -> Floats:
    """The highest `best` among the sets with one member fewer; infinity if one was dropped."""
    highest = np.full(len(masks), -np.inf)
    for member in optional:
        checkpoint()
        holders = np.flatnonzero(masks >> member & 1)
        subsets = masks[holders] ^ 1 << member
        found = np.searchsorted(level, subsets).clip(max=len(level) - 1)
        own = np.where(level[found] == subsets, best[found], np.inf)
        highest[holders] = np.maximum(highest[holders], own)
    return highest


def _score_additions(problem: Problem, child: int, masks: Integers, added: Integers) -> Floats:
    """The score of each set in the sorted `masks` with the matching column of `added`."""
    distinct, starts = np.unique(masks, return_index=True)
    groups = list(zip(distinct.tolist(), pairwise([*starts.tolist(), len(added)]), strict=True))
    scores = []
    for first in range(0, len(groups), _REQUESTS_PER_BATCH):
        batch = groups[first : first + _REQUESTS_PER_BATCH]
        requests = [Request(child, members(mask), added[a:b]) for mask, (a, b) in batch]
        found = problem.scores.neighbourhoods(requests)
        scores += [own[request.candidates] for request, own in zip(requests, found, strict=True)]
    return np.concatenate(scores)


def _best_structure(problem: Problem, useful: list[tuple[Integers, Floats]], bar: Any) -> Structure:
    n = problem.n_columns
    masks, scores = (np.concatenate(arrays) for arrays in zip(*useful, strict=True))
    first = np.cumsum([0, *(len(own) for own, _ in useful)])
    best, last_choice = np.zeros(2**n), np.zeros(2**n, dtype=np.int32)
    for start in range(1, 2**n, _SUBSETS_PER_CALL):
        checkpoint()
        stop = min(start + _SUBSETS_PER_CALL, 2**n)
        _fill(start, stop, (first, masks, scores), problem.scores.tolerance, best, last_choice)
        bar.update(n * stop // 2**n - n * start // 2**n)
    if best[-1] == -np.inf:
        raise ArgumentError(f"the scorer {problem.scores.name} gives -inf to every graph")
    parents: Structure = [()] * n
    left = 2**n - 1
    while left:
        sink = int(np.searchsorted(first, last_choice[left], side="right")) - 1
        parents[sink] = members(int(masks[last_choice[left]]))
        left ^= 1 << sink
    return parents


@kernel
def _fill(
    start: int, stop: int, sets: _Sets, tolerance: float, best: Floats, last_choice: Positions
) -> None:
    """For each subset, the best score of a graph on it, and the parent set of that graph's sink."""
    first, masks, scores = sets
    for subset in range(start, stop):
        top = -np.inf
        for sink in range(len(first) - 2, -1, -1):
            if subset >> sink & 1:
                rest = subset ^ 1 << sink
                for choice in range(first[sink], first[sink + 1]):
                    if best[rest] + scores[choice] <= top + tolerance:
                        break
                    if not masks[choice] & ~rest:
                        top, last_choice[subset] = best[rest] + scores[choice], choice
        best[subset] = top
