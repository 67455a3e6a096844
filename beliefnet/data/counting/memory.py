"""Counts of a table in memory."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from beliefnet._arrays import Codes, Floats, Integers
from beliefnet._parallel import Crew
from beliefnet.data.counting.histograms import histogram, weigh_with_candidates
from beliefnet.data.counting.index import Index
from beliefnet.data.counting.kernels import count_with_candidates
from beliefnet.data.encoding import CodedTable
from beliefnet.data.statistics import Observed, Request, Result, Statistics
from beliefnet.tables.columns import are_whole

# Work is in rows times candidates. Waking a thread takes about 0.1 ms, and the Python around each
# request runs on one thread at a time.
_WORTH_A_THREAD, _OUTWEIGHS_PYTHON = 16_000_000, 1_600_000
# Fewer cells are as quick row by row, which compiles in a tenth of the time.
_WORTH_AN_INDEX = 8_192


class RowCounter(Statistics):
    """Counts a table in memory, on threads when a batch is large enough.

    Counts are whole numbers, so weights are too: multiples of a unit that goes into `row_weight`.
    """

    def __init__(self, table: CodedTable, n_jobs: int | None = 1, row_weight: float = 1.0) -> None:
        total = table.n_rows if table.weights is None else float(table.weights.sum())
        super().__init__(table.columns, table.states, total * row_weight)
        self.table, self.n_stored, self._crew = table, table.n_rows, Crew(n_jobs)
        self.row_weight = self._completion_weight = row_weight
        self.forced_groups, self._n_jobs = table.forced_groups(), n_jobs
        self._units: Integers | None = None
        if table.weights is not None:
            unit = 2.0 ** (math.frexp(total)[1] - 52)
            unit = max(unit, 1.0) if are_whole(table.weights) else unit
            self._units = np.rint(table.weights / unit).astype(np.int64).clip(1)
            self.row_weight *= unit
        elif table.codes.size < _WORTH_AN_INDEX:
            self._units = np.ones(table.n_rows, np.int64)

    def unforced(self, child: int) -> Statistics | None:
        return self._unforced.get(child, self)

    @cached_property
    def _unforced(self) -> dict[int, Statistics | None]:
        found: dict[int, Statistics | None] = {}
        for group in self.forced_groups:
            rows = self.table.unforced(group[0])
            own = RowCounter(rows, self._n_jobs, self._completion_weight) if rows.n_rows else None
            found |= dict.fromkeys(group, own)
        return found

    def count(self, request: Request) -> Integers:
        family = np.array((*request.parents, request.child))
        if self._units is None:
            return count_with_candidates(self._index, family, request.candidates)
        return weigh_with_candidates(
            self.table.codes, self.sizes, self._units, family, request.candidates
        )

    def map(
        self, function: Callable[[Request, Integers], Result], requests: Sequence[Request]
    ) -> list[Result]:
        def answer(request: Request) -> Result:
            return function(request, self.count(request))

        if len(requests) > 1 and self._is_heavy(requests):
            self.count(Request(0, ()))  # build the index before threads race to
            return self._crew.map(answer, requests)
        return [answer(request) for request in requests]

    def observed(self, columns: Sequence[int]) -> Observed:
        configurations, which = distinct_configurations(self.table.codes[list(columns)])
        return Observed(
            configurations, np.bincount(which, self._units).astype(np.int64, copy=False)
        )

    def totals(self) -> Sequence[Any]:
        if self._units is None and self.row_weight == 1:
            stops = self.sizes.cumsum().tolist()
            return [self._index.totals[a:b] for a, b in pairwise([0, *stops])]
        return super().totals()

    def shares(self, request: Request) -> int:
        work = self.table.n_rows * len(request.candidates)
        return max(1, min(self._crew.size, work // _WORTH_A_THREAD))

    def _added(
        self, function: Callable[[CodedTable], Result], add: Callable[[Result, Result], Result]
    ) -> Result:
        return function(self.table)

    def _is_heavy(self, requests: Sequence[Request]) -> bool:
        work = self.table.n_rows * sum(len(request.candidates) + 1 for request in requests)
        return work >= max(2 * _WORTH_A_THREAD, _OUTWEIGHS_PYTHON * len(requests))

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.table.codes, self.sizes)


def count_table(table: CodedTable, columns: Sequence[int], weights: Floats | None = None) -> Floats:
    """Counts with an axis for each of `columns`, over the rows that have no blank in them."""
    counts = np.zeros([len(table.states[column]) for column in columns])
    strides = np.array(counts.strides, dtype=np.int64) // counts.itemsize
    weights = np.empty(0) if weights is None else np.array(weights, dtype=np.float64)
    positions = np.array(columns, dtype=np.int64)
    histogram(np.ascontiguousarray(table.codes), positions, strides, weights, counts.reshape(-1))
    return counts


def state_totals(table: CodedTable) -> list[Floats]:
    """How many rows are in each state of each column, which may have blanks."""
    return [
        np.ones(1) if i in table.numbers else count_table(table, [i], table.weights)
        for i in range(len(table.columns))
    ]


def distinct_configurations(codes: Codes) -> tuple[Codes, Integers]:
    """The distinct columns of `codes` in lexicographic order, and which of them each column is."""
    keys, span = np.zeros(codes.shape[1], dtype=np.int64), 1
    for values in codes:
        size = int(values.max()) + 1
        if span * size >= 2**62:  # renumber the keys before they overflow
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, span = keys * size + values, span * size
    distinct, which = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), dtype=np.int64)
    example[which] = np.arange(len(which))
    return codes[:, example], which
