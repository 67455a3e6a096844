"""What scores, tests and fits ask of data. They ask in batches, and never see rows."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from beliefnet._arrays import Codes, Floats, Integers
from beliefnet._labels import Label, Labels, listing
from beliefnet._parallel import checkpoint
from beliefnet.data.encoding import CodedTable
from beliefnet.data.moments import Cube, table_moments
from beliefnet.errors import DataError
from beliefnet.tables.columns import NONLINEAR, is_measured
from beliefnet.tables.moments import Moments

Result = TypeVar("Result")

#: A table with more cells than this is counted over its observed configurations only.
MAX_DENSE_CELLS = 2**18
NO_COLUMNS: Integers = np.empty(0, dtype=np.int64)
_ROWS_AT_ONCE = 2**13
_ROWS_FOR_A_CELL, _LARGEST_CUBE = 8, 2**22
_LEAST_SIZE = 1e-140  # of a column's numbers, below which its variance underflows


class Request(NamedTuple):
    """This child, these parents, and each of these candidates, all as column positions.

    Its counts have a column for each joint state of the parents and the child, the child varying
    fastest. Row 0 is over all the data. Then comes a row for each state of each candidate.
    """

    child: int
    parents: tuple[int, ...]
    candidates: Integers = NO_COLUMNS


class Observed(NamedTuple):
    """The joint states of some columns that occur, in lexicographic order, and their counts."""

    configurations: Codes  # (column, configuration)
    counts: Integers


class Statistics(ABC):
    """Complete data, wherever it lives."""

    #: What one count stands for. It is below 1 where weights have fractions, and where each real
    #: row has several completions.
    row_weight = 1.0
    _completion_weight = 1.0
    #: The columns that experiments set, together if that was in just the same rows.
    forced_groups: Sequence[Sequence[int]] = ()

    def __init__(self, columns: Labels, states: tuple[Labels, ...], n_rows: float) -> None:
        self.columns, self.states, self.n_rows = columns, states, n_rows
        self.sizes = np.array([len(own) for own in states], dtype=np.int64)
        self.is_continuous = np.array([is_measured(own) for own in states], dtype=np.bool_)
        self.continuous = np.flatnonzero(self.is_continuous)
        #: How many rows are read for an answer, whatever they weigh.
        self.n_stored = n_rows

    def unforced(self, child: int) -> "Statistics | None":
        """Of the rows in which `child` was not set, which alone count in its family; if any."""
        return self

    @property
    def interventions(self) -> dict[str, list[list[Label]]]:
        """What a graph that is learned from these rows records of them, for `cpdag`."""
        groups = [[self.columns[i] for i in group] for group in self.forced_groups]
        return {"interventions": groups} if groups else {}

    def n_cells(self, columns: Sequence[int]) -> int:
        n_cells = 1
        for column in columns:
            n_cells *= len(self.states[column])
        return n_cells

    def by_kind(self, columns: Iterable[int]) -> tuple[list[int], list[int]]:
        """The discrete ones, and the continuous ones."""
        kinds: tuple[list[int], list[int]] = [], []
        for column in columns:
            kinds[bool(self.is_continuous[column])].append(column)
        return kinds

    @property
    def has_nonlinear(self) -> bool:
        return NONLINEAR in self.states

    @abstractmethod
    def map(
        self, function: Callable[[Request, Integers], Result], requests: Sequence[Request]
    ) -> list[Result]:
        """`function(request, its counts)` for each request, so that counts need not pile up."""

    @abstractmethod
    def observed(self, columns: Sequence[int]) -> Observed:
        """Counts that take room in proportion to the rows, however large the full table is."""

    def totals(self) -> Sequence[Any]:
        """How many rows are in each state of each column."""
        return self.tables([[column] for column in range(len(self.sizes))])

    def shares(self, request: Request) -> int:
        """Into how many requests it pays to cut this one when it comes alone."""
        return 1

    def tables(self, families: Sequence[Sequence[int]]) -> list[Floats]:
        """The counts of each family, with an axis for each of its columns."""
        requests = [Request(child, tuple(parents)) for *parents, child in families]
        flat = self.map(lambda _, counts: counts[0] * self.row_weight, requests)
        return [own.reshape(self.sizes[[*at]]) for own, at in zip(flat, families, strict=True)]

    def moments(
        self, given: Sequence[int], columns: Sequence[int], candidates: Integers = NO_COLUMNS
    ) -> Moments:
        """Of continuous `columns`, for each configuration of the discrete ones `given`.

        With discrete `candidates`, those configurations come once for each state of each.
        """
        if self._cube is None:
            return self._read_moments(given, columns, candidates)
        return self._cube.pooled(given, columns, candidates)

    @cached_property
    def _cube(self) -> Cube | None:
        """Where the discrete columns have few joint states, the rows are read only once."""
        discrete = np.flatnonzero(~self.is_continuous).tolist()
        n_cells = self.n_cells(discrete)
        size = n_cells * len(self.continuous) ** 2
        if not discrete or n_cells * _ROWS_FOR_A_CELL > self.n_stored or size > _LARGEST_CUBE:
            return None
        moments = self._read_moments(discrete, self.continuous.tolist(), NO_COLUMNS)
        return Cube.of(self.sizes, self.is_continuous, moments)

    def _read_moments(
        self, given: Sequence[int], columns: Sequence[int], candidates: Integers
    ) -> Moments:
        found = self._added(partial(table_moments, given, columns, candidates), Moments.plus)
        sizes = (abs(found.scatter.diagonal(0, 1, 2)) ** 0.5 + abs(found.means)).max(axis=0)
        if not (fits := (sizes < np.inf) & ((sizes == 0) | (sizes > _LEAST_SIZE))).all():
            extreme = [self.columns[i] for i in np.compress(~fits, columns)]
            raise DataError(
                f"the squares of {listing(extreme)} do not fit a float; change the unit"
            )
        return found.times(self._completion_weight) if self._completion_weight != 1 else found

    @cached_property
    def overall(self) -> Moments:
        """Of all the continuous columns, over all the rows."""
        return self.moments((), self.continuous.tolist())

    @cached_property
    def ranges(self) -> dict[int, tuple[float, float]]:
        """The least and the greatest number in each continuous column."""
        lows, highs = self._added(_negated_lows_and_highs, _greater).T.tolist()
        return {
            i: (-low, high)
            for i, low, high in zip(self.continuous.tolist(), lows, highs, strict=True)
        }

    def products(self, features: Callable[[CodedTable], Floats]) -> Floats:
        """The sums of products of some functions of a row, which `features` gives as columns."""
        total: Floats = self._added(partial(_products, features), operator.add)
        return total * self._completion_weight

    @abstractmethod
    def _added(
        self, function: Callable[[CodedTable], Result], add: Callable[[Result, Result], Result]
    ) -> Result:
        """`function` of each piece of the table, added up."""


def _negated_lows_and_highs(table: CodedTable) -> Floats:
    return np.array([(-own.min(), own.max()) for _, own in sorted(table.numbers.items())])


def _greater(one: Floats, other: Floats) -> Floats:
    return np.maximum(one, other)


def _products(features: Callable[[CodedTable], Floats], table: CodedTable) -> Floats:
    total: Any = 0.0
    for rows in np.array_split(np.arange(table.n_rows), 1 + table.n_rows // _ROWS_AT_ONCE):
        checkpoint()
        piece = table.take(rows)
        columns = features(piece)
        if piece.weights is not None:
            columns *= np.sqrt(piece.weights)[:, None]
        total += columns.T @ columns
    return np.asarray(total)
