"""Hartemink's discretisation: cut finely, then merge the bins that tell least about other columns.

Hartemink (2001), "Principled computational methods for the validation and discovery of genetic
regulatory networks".
"""

from collections.abc import Mapping, Sequence

import numpy as np

from beliefnet._arrays import BLANK, Floats, Integers, Positions, starts
from beliefnet._labels import Label, canonical, listing
from beliefnet._parallel import checkpoint, counted
from beliefnet.errors import ArgumentError, DataError, TooLargeError
from beliefnet.tables.columns import (
    MAX_NUMERIC_STATES,
    Column,
    distinct_values,
    is_continuous,
    numbers_of,
)
from beliefnet.tables.cuts import bin_codes, interpolated_cuts, quantile_cuts

#: The limit on the cells of the two-way tables, together, at four bytes each.
MAX_CELLS = 2**27
_INITIAL_BINS = {500: 50, 100: 20, 50: 10, 10: 5}  # for more rows than these, as in bnlearn


def hartemink_cuts(
    columns: Mapping[Label, Column],
    plan: Mapping[Label, int | list[float]],
    initial_bins: int | None = None,
    rows: Positions | slice = slice(None),
) -> dict[Label, list[float]]:
    """The cuts of each column in `plan`, which gives its number of bins or else its cuts."""
    numbers = {name: numbers_of(name, columns[name])[rows] for name in canonical(plan)}
    cuts = {
        name: _initial_cuts(numbers[name], plan[name], initial_bins) for name in counted(numbers)
    }
    surplus = {name: len(cuts[name]) + 1 - n for name, n in plan.items() if isinstance(n, int)}
    if max(surplus.values(), default=0) <= 0:
        return cuts
    codes = [bin_codes(own, cuts[name]) for name, own in numbers.items()]
    others = _discrete({name: own for name, own in columns.items() if name not in plan}, rows)
    if len(codes) + len(others) < 2:
        raise DataError(
            f"Hartemink's method keeps what columns tell about each other, and {listing(plan)} has "
            "no other to tell about; bin it by quantiles"
        )
    tables = _TwoWayTables(codes, [len(own) + 1 for own in cuts.values()], others)
    for done in counted(range(max(surplus.values()))):
        for column, name in enumerate(cuts):
            if done < surplus.get(name, 0):
                del cuts[name][tables.merge_cheapest(column)]
    return cuts


class _TwoWayTables:
    """A row for each bin of each binned column, against every bin and state of all the others."""

    def __init__(
        self, binned: Sequence[Positions], n_bins: Sequence[int], others: Sequence[Positions]
    ) -> None:
        sizes = [*n_bins, *(int(own.max()) + 1 for own in others)]
        first, codes = starts(sizes), [*binned, *others]
        if (n_cells := sum(n_bins) * sum(sizes)) > MAX_CELLS:
            raise TooLargeError(
                f"Hartemink's method would count in {n_cells:,} cells, and the limit is "
                f"{MAX_CELLS:,}; lower `initial_bins`, or bin fewer columns"
            )
        self._owner = np.repeat(np.arange(len(sizes)), sizes)
        self._is_left = np.ones(sum(sizes), np.bool_)  # has not been merged into its neighbour
        self._counts = np.zeros((sum(n_bins), sum(sizes)), np.int32)
        for i, own in enumerate(binned):
            for j in range(i + 1, len(codes)):
                checkpoint()
                here, there = slice(first[i], first[i + 1]), slice(first[j], first[j + 1])
                self._counts[here, there] = table = _crosstab(own, codes[j], sizes[i], sizes[j])
                if j < len(binned):
                    self._counts[there, here] = table.T
        n = np.arange(len(codes[0]) + 1)
        self._n_log_n, self._rounding = n * np.log(n.clip(1)), 1e-11 * len(n) * len(codes)

    def merge_cheapest(self, column: int) -> int:
        """Join the two neighbours whose loss is least, and give the number of the lower one."""
        checkpoint()
        left = np.flatnonzero(self._is_left)
        bins = left[self._owner[left] == column]
        losses = self._losses(self._counts[bins][:, left], self._owner[left])
        cheapest = int(np.argmax(losses <= losses.min() + self._rounding))
        lower, upper = bins[cheapest : cheapest + 2]
        self._counts[lower] += self._counts[upper]
        self._counts[:, lower] += self._counts[:, upper]
        self._is_left[upper] = False
        return cheapest

    def _losses(self, cells: Positions, owners: Integers) -> Floats:
        """For each two neighbours, the mutual information that they would lose, times the rows."""

        def gained(counts: Positions) -> Floats:
            apart = self._n_log_n[counts].sum(axis=1)
            together = self._n_log_n[counts[:-1] + counts[1:]].sum(axis=1)
            return np.asarray(together - apart[:-1] - apart[1:])

        # With blanks, a bin has another total beside each column.
        totals = np.add.reduceat(cells, np.flatnonzero(np.diff(owners, prepend=-1)), axis=1)
        return gained(totals) - gained(cells)


def _crosstab(x: Positions, y: Positions, n_x: int, n_y: int) -> Integers:
    """Of the rows in which neither is blank."""
    cells = (x - BLANK) * (n_y + 1) + (y - BLANK)
    return np.bincount(cells, minlength=(n_x + 1) * (n_y + 1)).reshape(n_x + 1, -1)[1:, 1:]


def _initial_cuts(numbers: Floats, bins: int | list[float], initial: int | None) -> list[float]:
    if not isinstance(bins, int):
        return bins
    finite = numbers[np.isfinite(numbers)]
    if initial is None:
        usual = (n for fewest, n in _INITIAL_BINS.items() if len(finite) > fewest)
        initial = max(next(usual, len(finite)), bins)
    elif initial < bins:
        raise ArgumentError(f"`initial_bins` must be at least the {bins} bins; got {initial}")
    cuts = interpolated_cuts(finite, min(initial, len(finite)))
    # One common value, such as a zero, can leave the quantiles with nothing to merge.
    is_stuck = len(cuts) < bins and len(cuts) + 1 < initial
    return quantile_cuts(finite, initial) if is_stuck else cuts


def _discrete(columns: Mapping[Label, Column], rows: Positions | slice) -> list[Positions]:
    """The codes of those that have states, and are neither empty nor identifiers."""
    found: list[Positions] = []
    for name in canonical(columns):
        if not is_continuous(column := columns[name], whole_too=True):
            codes = distinct_values(name, column)[0][rows].astype(np.int64)
            n_states = len(np.unique(filled := codes[codes != BLANK]))
            if 0 < n_states <= max(MAX_NUMERIC_STATES, len(filled) // 2):
                found.append(codes)
    return found
