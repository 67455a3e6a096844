"""The scored parent sets that a search over orders chooses from."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Floats, Integers, integers
from beliefnet.search.problem import Problem

Family = tuple[int, tuple[int, ...]]

_ADDITIONS_KEPT = 12  # of those that improve a set; the rest would be chosen too rarely to pay
_COOLING, _MOST_WARMING = 0.95, 10
_KEPT_FOR_EACH_USED = 12


class SetTable(NamedTuple):
    """Parent sets as arrays, grouped by child and with each child's best first."""

    first: Integers  # where each child's sets start
    children: Integers
    scores: Floats
    members: NDArray[np.int32]  # a row for each set, padded with -1
    first_use: Integers  # where each node's entries in `uses` start
    uses: Integers  # the sets that have the node as a member
    next_child: Integers  # for each of `uses`, where those of its node and its child end
    blockers: NDArray[np.int32]  # the member of each set that last came too late, or -1

    def family(self, row: int) -> Family:
        return int(self.children[row]), tuple(p for p in self.members[row].tolist() if p >= 0)


class ParentSets:
    """A pool that grows where the search goes: exploring a set adds its best neighbours.

    A set's *heat* rises when it is chosen or a neighbour is explored, and fades with each table. A
    long search works on the hottest sets, so that its rounds take the same time to the end.
    """

    _children: Integers
    _score_array: Floats
    _heat: Floats

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._clear()

    def explore(self, families: Sequence[Family]) -> None:
        """Add these sets, each less one parent, and each with one more."""
        problem, requests = self._problem, []
        for family in families:
            if family not in self._neighbours:
                row = self._rows.get(family)
                requests.append(
                    problem.request(*family, -np.inf if row is None else self._scores[row])
                )
        found = problem.scores.neighbourhoods(requests)
        for (child, parents, candidates), scores in zip(requests, found, strict=True):
            better = candidates[scores[candidates] > scores[child] + problem.scores.tolerance]
            if len(better) > _ADDITIONS_KEPT:
                better = better[np.argsort(-scores[better], kind="stable")[:_ADDITIONS_KEPT]]
            optional = [p for p in parents if p not in problem.rules.required[child]]
            toggled, own = [*optional, *better.tolist()], set(parents)
            sets = [parents, *(tuple(sorted(own ^ {column})) for column in toggled)]
            self._neighbours[child, parents] = [
                self._add((child, members), score)
                for members, score in zip(sets, scores[[child, *toggled]].tolist(), strict=True)
            ]
        self._touched += chain.from_iterable(self._neighbours[family] for family in families)

    def is_explored(self, family: Family) -> bool:
        return family in self._neighbours

    def table(self, most: int | None, needed: Sequence[Family]) -> SetTable:
        """The pool as arrays; or its `most` hottest sets, with the `needed` ones among them."""
        self._catch_up()
        rows = np.flatnonzero(self._score_array > -np.inf)
        if most is not None and len(rows) > most:
            heat = self._heat.copy()
            heat[[self._rows[family] for family in needed]] = np.inf
            if len(rows) > _KEPT_FOR_EACH_USED * most:
                self._keep_only(_highest(heat, rows, _KEPT_FOR_EACH_USED * most // 2))
                return self.table(most, needed)
            rows = _highest(heat, rows, most)
        self._shown = rows = rows[np.lexsort((-self._score_array[rows], self._children[rows]))]
        children, members = self._children[rows], self._members[rows]
        sets, slots = np.nonzero(members >= 0)
        users = members[sets, slots].astype(np.min_scalar_type(self._problem.n_columns))
        by_member = np.argsort(users, kind="stable")
        nodes = np.arange(self._problem.n_columns + 1)
        users, uses = users[by_member], sets[by_member]
        pairs = users * np.int64(len(nodes)) + children[uses]
        ends = 1 + np.flatnonzero(np.diff(pairs, append=-1))
        return SetTable(
            np.searchsorted(children, nodes),
            children,
            self._score_array[rows],
            members,
            np.searchsorted(users, nodes),
            uses,
            ends.repeat(np.diff(ends, prepend=0)),
            members[:, 0].copy(),
        )

    def warm(self, visits: Integers) -> None:
        """`visits` tells how often each set of the last table was chosen."""
        self._heat *= _COOLING
        self._heat[self._shown] += visits.clip(max=_MOST_WARMING)

    def _clear(self) -> None:
        self._rows: dict[Family, int] = {}
        self._families: list[Family] = []
        self._scores: list[float] = []
        self._neighbours: dict[Family, list[int]] = {}  # the rows around each explored set
        self._touched: list[int] = []
        self._members = np.empty((0, 1), dtype=np.int32)
        self._children = self._shown = np.empty(0, dtype=np.int64)
        self._score_array, self._heat = np.empty(0), np.empty(0)

    def _catch_up(self) -> None:
        """Put the sets that were added into the arrays."""
        n_old = len(self._children)
        new = self._families[n_old:]
        self._children = np.append(self._children, integers(child for child, _ in new))
        added = padded([parents for _, parents in new], self._members.shape[1])
        widening = ((0, 0), (0, added.shape[1] - self._members.shape[1]))
        self._members = np.vstack([np.pad(self._members, widening, constant_values=-1), added])
        self._score_array = np.append(self._score_array, self._scores[n_old:])
        self._heat = np.append(self._heat, np.zeros(len(new)))
        self._heat[self._touched] = self._heat[self._touched].clip(1)
        self._touched = []

    def _keep_only(self, rows: Integers) -> None:
        families, scores, heat = self._families, self._scores, self._heat[rows]
        self._clear()
        for row in rows.tolist():
            self._add(families[row], scores[row])
        self._catch_up()
        self._heat = heat

    def _add(self, family: Family, score: float) -> int:
        row = self._rows.setdefault(family, len(self._families))
        if row == len(self._families):
            self._families.append(family)
            self._scores.append(score)
        return row


def _highest(heat: Floats, rows: Integers, count: int) -> Integers:
    return np.sort(rows[np.argsort(-heat[rows], kind="stable")[:count]])


def padded(sets: Sequence[tuple[int, ...]], least_width: int) -> NDArray[np.int32]:
    """A row for each set, ended by at least one -1."""
    lengths = np.array([len(members) for members in sets], dtype=int)
    rows = np.full((len(sets), max(least_width, lengths.max(initial=0) + 1)), -1, dtype=np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = [p for members in sets for p in members]
    return rows
