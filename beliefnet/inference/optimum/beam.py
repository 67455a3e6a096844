"""Breadth-first branch and bound on the estimates of mini-buckets, within a beam.

Variables are assigned down the elimination tree. Each partial assignment has an upper bound on its
completions, and is dropped when that cannot beat the best total known. Of those that agree on all
the variables that are still needed, only the highest is kept, as in Viterbi's algorithm. If no more
than the beam's width are ever left, the search is exhaustive and proves its answer.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Floats, Integers
from beliefnet.inference.optimum.mini_buckets import MiniBuckets
from beliefnet.inference.optimum.terms import TIE, Clock, Found, States, best_state, union

_Columns: TypeAlias = dict[int, NDArray[Any]]  # a variable's state in each partial assignment


def beam_search(estimates: MiniBuckets, width: int, floor: float, clock: Clock) -> Found:
    """The best joint state that it meets with a total above `floor`."""
    searched = _searched(estimates)
    last_use = {v: turn for turn in searched for v in union(estimates.buckets[turn])}
    totals, highest_dropped, trail = np.array([estimates.bound]), -math.inf, []
    columns: _Columns = {}
    for variable in searched:
        clock.check()
        n_states = estimates.n_states[variable]
        totals = _extended(estimates, variable, totals, columns).ravel()
        kept = np.flatnonzero(totals > floor + TIE)
        if not len(kept):
            return Found(None, highest_dropped)
        needed = {v: column for v, column in columns.items() if last_use[v] != variable}
        is_needed = last_use[variable] != variable
        if len(needed) < len(columns) or not is_needed:
            keys = _keys(needed, estimates.n_states, len(totals) // n_states)[kept // n_states]
            keys = keys * n_states + kept % n_states * is_needed
            kept = kept[_highest_of_each(keys, totals[kept])]
        if len(kept) > width:
            ranked = kept[np.argpartition(-totals[kept], width)]
            kept, highest_dropped = ranked[:width], max(highest_dropped, totals[ranked[width]])
        parents, states = np.divmod(kept, n_states)
        totals, columns = totals[kept], {v: column[parents] for v, column in needed.items()}
        if is_needed:
            columns[variable] = states.astype(np.min_scalar_type(n_states))
        trail.append(kept.astype(np.min_scalar_type(width * n_states)))
    return Found(_traced(estimates, searched, trail), highest_dropped)


def greedy_state(estimates: MiniBuckets) -> States:
    """Each variable in turn as the estimates advise, which may run into a zero."""
    return _traced(estimates, [], [])


def _searched(estimates: MiniBuckets) -> list[int]:
    """The variables at or above a split bucket. Below those, the estimates are exact.

    They come depth first with the small branches first, so that few are needed at any time.
    """
    turn = {variable: turn for turn, variable in enumerate(estimates.order)}
    above: dict[int | None, set[int]] = defaultdict(set)
    children: dict[int | None, list[int]] = defaultdict(list)
    weights = Counter[int | None]()
    for variable in estimates.order:
        context = above.pop(variable, set()).union(union(estimates.messages[variable])) - {variable}
        parent = min(context, key=turn.__getitem__, default=None)
        above[parent] |= context
        if children[variable] or len(estimates.messages[variable]) > 1:
            children[parent].append(variable)
            weights[parent] += weights[variable] + 1
    searched, pending = [], children[None]
    while pending:
        searched.append(pending.pop())
        pending += sorted(children[searched[-1]], key=lambda child: -weights[child])
    return searched


def _extended(estimates: MiniBuckets, variable: int, totals: Floats, columns: _Columns) -> Floats:
    """The bounds by (assignment, state): the bucket's own terms replace its messages."""
    for scope, table in estimates.messages[variable]:
        totals = totals - table[tuple(columns[v] for v in scope)]
    extended = totals[:, None]
    for scope, table in estimates.buckets[variable]:
        rows = np.moveaxis(table, scope.index(variable), -1)
        extended = extended + rows[tuple(columns[v] for v in scope if v != variable)]
    return extended


def _keys(columns: _Columns, n_states: Sequence[int], n_rows: int) -> Integers:
    """Numbers that are equal just where the rows are, with room left for one more column."""
    keys, span = np.zeros(n_rows, dtype=np.int64), 1
    for variable, column in columns.items():
        keys *= n_states[variable]
        keys += column
        if (span := span * n_states[variable]) > 2**39:
            keys, span = np.unique(keys, return_inverse=True)[1], n_rows
    return keys


def _highest_of_each(keys: Integers, totals: Floats) -> Integers:
    """For each distinct key, the first position at which it has its highest total."""
    order = np.argsort(keys, kind="stable")
    keys, totals = keys[order], totals[order]
    is_first = np.r_[True, keys[1:] != keys[:-1]]
    groups = is_first.cumsum() - 1
    best = np.flatnonzero(totals == np.maximum.reduceat(totals, np.flatnonzero(is_first))[groups])
    firsts: Integers = best[np.diff(groups[best], prepend=-1) > 0]
    return order[firsts]


def _traced(estimates: MiniBuckets, searched: list[int], trail: list[NDArray[Any]]) -> States:
    """The one assignment that is left at the end, with the variables below it filled in."""
    states, row = {}, 0
    for variable, kept in zip(reversed(searched), reversed(trail), strict=True):
        row, states[variable] = divmod(int(kept[row]), estimates.n_states[variable])
    for variable in reversed(estimates.order):
        if variable not in states:
            states[variable] = best_state(variable, estimates.buckets[variable], states)
    return states
