"""The scores of all discrete families at once, for BDeu and the penalised likelihoods.

Under these a family's score is f(parents and child) - f(parents), where f adds a term for each
joint state that occurs. So n 2^(n-1) families need f of only 2^n sets of columns.

Those are gone through depth first. Each column in turn is kept, which splits the cells, or dropped,
which merges the rows that no longer differ. So most sets are counted on few rows.
"""

import math
from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Codes, Floats, Integers
from beliefnet._compile import inlined, kernel, subkernel
from beliefnet._parallel import checkpoint, parallel_map
from beliefnet.data.statistics import Statistics
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.scorers import MDL, BDeu

_MOST_CELLS = 2**26
_TASKS, _ROWS_PER_CALL = 16, 2**26
_TALLIED = 32  # whole counts below this are common, so each one's term is worked out once
_Small = NDArray[np.int32]


class _Table(NamedTuple):
    codes: Codes  # of the distinct rows, sorted with the last column slowest
    sizes: Integers
    tails: _Small  # [column, row]: the same for rows that agree in all later columns
    counts: Floats
    sample_size: float  # BDeu's; 0 for a likelihood
    cost_per_parameter: float


class _Levels(NamedTuple):
    """The rows as they are before each column, and room to work in."""

    n_rows: Integers
    n_configurations: Floats
    rows: _Small  # one of the table's that each stands for
    cells: _Small
    counts: Floats
    slots: _Small  # -1 between uses
    tallies: Integers


class SubsetScores:
    def __init__(self, scores: FamilyScores, n_jobs: int | None) -> None:
        assert isinstance(scores.scorer, BDeu | MDL)
        self._statistics, self._scorer, self._n_jobs = scores.statistics, scores.scorer, n_jobs
        self._columns = np.flatnonzero(~scores.statistics.is_continuous)

    @staticmethod
    def can_score(scores: FamilyScores) -> bool:
        statistics = scores.statistics
        fits = statistics.n_stored * max(statistics.sizes.max(), scores.n_columns) <= _MOST_CELLS
        return type(scores.scorer) in (BDeu, MDL) and bool(fits)

    @staticmethod
    def rows_read(statistics: Statistics) -> float:
        """At most. A set of columns is counted on no more rows than it has joint states."""
        sets = Counter({1: 1})  # by their number of rows
        for size in statistics.sizes[~statistics.is_continuous].tolist():
            for n_rows, count in list(sets.items()):
                sets[min(n_rows * size, int(statistics.n_stored))] += count
        return float(sum(n_rows * count for n_rows, count in sets.items()))

    def families(self, child: int, parents: Integers) -> Floats:
        """`parents` are bit masks over all the columns, in which only discrete ones are set."""
        arc_cost = self._scorer._arc_cost(len(self._statistics.columns))
        own, given = (
            self._totals[self._places(masks)] for masks in (parents | 1 << child, parents)
        )
        return np.asarray(own - given - arc_cost * np.bitwise_count(parents))

    def _places(self, masks: Integers) -> Integers:
        places = np.zeros_like(masks)
        for column in self._columns:
            places = places << 1 | masks >> column & 1
        return places

    @cached_property
    def _totals(self) -> Floats:
        table = _table(self._statistics, self._columns.tolist(), self._scorer)
        n_sets = 2 ** len(self._columns)
        step = max(1, n_sets // _TASKS)
        tasks = [range(start, start + step) for start in range(0, n_sets, step)]
        return np.concatenate(parallel_map(_totals_of, table, tasks, n_jobs=self._n_jobs))


def _table(statistics: Statistics, columns: list[int], scorer: BDeu | MDL) -> _Table:
    configurations, counts = statistics.observed(columns[::-1])
    changes = np.logical_or.accumulate(np.diff(configurations, prepend=-1) != 0)
    tails = np.vstack([changes.cumsum(axis=1)[-2::-1], np.zeros(len(counts))])[-len(columns) :]
    strength = float(scorer._strength(statistics.n_rows))
    return _Table(
        np.ascontiguousarray(configurations[::-1]),
        statistics.sizes[columns],
        tails.astype(np.int32, order="C"),
        counts.astype(np.float64) * statistics.row_weight,
        *((strength, 0.0) if isinstance(scorer, BDeu) else (0.0, strength)),
    )


def _totals_of(table: _Table, sets: range) -> Floats:
    depth, n_rows = len(table.sizes) + 1, len(table.counts)
    rows, cells = np.zeros((2, depth, n_rows), np.int32)
    levels = _Levels(
        np.full(depth, n_rows),
        np.ones(depth),
        rows,
        cells,
        np.zeros((depth, n_rows)),
        np.full(n_rows * table.sizes.max(), -1, np.int32),
        np.zeros(_TALLIED, np.int64),
    )
    levels.rows[0], levels.counts[0] = np.arange(n_rows), table.counts
    found, step = np.empty(len(sets)), max(64, _ROWS_PER_CALL // n_rows)
    for start in range(0, len(sets), step):
        checkpoint()
        _fill_totals(table, levels, sets[start], found[start : start + step])
    return found


@kernel
def _fill_totals(table: _Table, levels: _Levels, first: int, found: Floats) -> None:
    """f of the sets from `first` on, in whose numbers the first column is the highest bit."""
    n = len(table.sizes)
    for i in range(len(found)):
        subset = first + i
        changed = subset ^ (subset - 1) if i else -1
        for column in range(n):
            bit = 1 << (n - 1 - column)
            if changed & bit:
                if subset & bit:
                    _keep(table, levels, column)
                else:
                    _drop(table, levels, column)
        found[i] = _total(table, levels, n)


@subkernel
def _keep(table: _Table, levels: _Levels, column: int) -> None:
    rows, cells, slots = levels.rows[column], levels.cells[column], levels.slots
    codes, size, n_cells = table.codes[column], table.sizes[column], 0
    for i in range(levels.n_rows[column]):
        slot = np.uint64(cells[i] * size + codes[rows[i]])
        if slots[slot] < 0:
            slots[slot] = n_cells
            n_cells += 1
        levels.rows[column + 1, i], levels.cells[column + 1, i] = rows[i], slots[slot]
        levels.counts[column + 1, i] = levels.counts[column, i]
    for i in range(levels.n_rows[column]):
        slots[np.uint64(cells[i] * size + codes[rows[i]])] = -1
    levels.n_rows[column + 1] = levels.n_rows[column]
    levels.n_configurations[column + 1] = levels.n_configurations[column] * size


@subkernel
def _drop(table: _Table, levels: _Levels, column: int) -> None:
    rows, cells, slots = levels.rows[column], levels.cells[column], levels.slots
    tails, n_merged, run, tail = table.tails[column], 0, 0, -1
    for i in range(levels.n_rows[column]):
        if tails[rows[i]] != tail:
            run, tail = n_merged, tails[rows[i]]
        cell = np.uint64(cells[i])
        if slots[cell] < run:
            levels.rows[column + 1, n_merged], levels.cells[column + 1, n_merged] = rows[i], cell
            levels.counts[column + 1, n_merged], slots[cell] = 0.0, n_merged
            n_merged += 1
        levels.counts[column + 1, slots[cell]] += levels.counts[column, i]
    for i in range(n_merged):
        slots[levels.cells[column + 1, i]] = -1
    levels.n_rows[column + 1] = n_merged
    levels.n_configurations[column + 1] = levels.n_configurations[column]


@subkernel
def _total(table: _Table, levels: _Levels, n: int) -> float:
    """Past the last column, each row is a cell."""
    prior, tallies = table.sample_size / levels.n_configurations[n], levels.tallies
    total, empty = -table.cost_per_parameter * levels.n_configurations[n], 0.0
    if prior:
        empty = math.lgamma(prior)
    for count in levels.counts[n, : levels.n_rows[n]]:
        if count < _TALLIED and count == int(count):
            tallies[int(count)] += 1
        else:
            total += _term(count, prior) - empty
    for whole in range(1, _TALLIED):
        if tallies[whole]:
            total += tallies[whole] * (_term(float(whole), prior) - empty)
            tallies[whole] = 0
    return float(total)


@inlined
def _term(count: float, prior: float) -> float:
    return math.lgamma(prior + count) if prior else count * math.log(count)
