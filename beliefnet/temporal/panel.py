"""A user's table as sequences of steps, and the way from answers back to its rows."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from beliefnet._arrays import Floats, Integers
from beliefnet._labels import Label, check_known, plain
from beliefnet.errors import ArgumentError, DataError, warn
from beliefnet.graph.slices import Slices
from beliefnet.inference.cases import read_cases
from beliefnet.tables.columns import Table, columns_of
from beliefnet.tables.dataset import Dataset, as_dataset
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Template


class Panel:
    """The rows of each sequence are in order, but may lie among those of the others."""

    def __init__(self, data: Table, sequence: Label) -> None:
        self.dataset = as_dataset(data)
        if self.dataset.weights is not None:
            raise ArgumentError(
                "rows that are steps in time cannot have weights",
                remedy="leave them out; a sequence counts twice if it is there under two labels",
            )
        self.frame: pd.DataFrame = self.dataset._counted().frame
        self.sequence, self.index = sequence, self.frame.index
        codes, self.labels = _sequences(self.frame, sequence)
        is_sorted = codes is None or (np.diff(codes) >= 0).all()
        #: The rows, sequence by sequence.
        self.order: Integers | slice = slice(None) if is_sorted else codes.argsort(kind="stable")
        self.lengths = np.array([len(self.index)]) if codes is None else np.bincount(codes)
        self.starts = self.lengths.cumsum() - self.lengths
        self.times = np.arange(len(self.index))
        if codes is not None:
            self.times -= self.starts.repeat(self.lengths)
        self._clock = _plain(_clock(self.index, sequence))[self.order]
        self._check_clock()

    def steps(self, template: Template, looks_ahead: bool = True) -> Steps:
        """A static value fills its whole sequence, or else only the rows from its own on."""
        self.check_apart_from(template.slices)
        frame = self.frame.loc[:, [name != self.sequence for name in self.frame]]
        return self.steps_of(
            read_cases(template.names, frame, "raise"), template.slices, looks_ahead
        )

    def check_apart_from(self, slices: Slices) -> None:
        if self.sequence is not None and self.sequence in slices.numbers:
            raise ArgumentError(f"the sequence {self.sequence!r} is a name in the network too")

    def without_sequence(self, continuous: Any, nonlinear: Any = None) -> Dataset:
        """The other columns, of which these are continuous too."""
        frame = self.frame.loc[:, [name != self.sequence for name in self.frame]]
        return Dataset(self.dataset._with_frame(frame), continuous=continuous, nonlinear=nonlinear)

    def steps_of(
        self, values: Floats, slices: Slices | None = None, looks_ahead: bool = True
    ) -> Steps:
        """`values` has the table's rows, and may be changed."""
        steps = Steps(values[self.order], self.times, self.index[self.order])
        if slices is None:
            return steps
        for name in slices.static if len(steps) else ():
            column = steps.values[:, name]
            known = np.fmax.reduceat(column, self.starts).repeat(self.lengths)
            for row in np.flatnonzero(column < known)[:1]:
                raise DataError(
                    f"{slices.names[name]!r} is static, but {steps.describe(row)} differs in it "
                    "from another of its sequence; give it a node in each slice, or pass sequence"
                )
            last_given = np.maximum.accumulate(
                np.where(np.isnan(column), -1, np.arange(len(steps)))
            )
            column[:] = np.where(
                looks_ahead | (last_given >= self.starts.repeat(self.lengths)), known, np.nan
            )
        return steps

    def restored(self, by_step: Any) -> Any:
        """An array over the steps, in the order of the table's rows."""
        return by_step if isinstance(self.order, slice) else by_step[self.order.argsort()]

    def continued(self, n_steps: int) -> pd.Index:
        """The index of so many more rows of each sequence."""
        each = [_continuation(own, n_steps) for own in self._clocks()]
        if not each or any(own is None for own in each):
            each = [pd.RangeIndex(1, n_steps + 1, name="ahead")] * max(1, len(each))
        clock: pd.Index = each[0].append(each[1:]) if each[1:] else each[0]
        if self.labels is None:
            return clock
        labels = self.labels.repeat(n_steps)
        return pd.MultiIndex.from_arrays(
            [labels, clock[: len(labels)]], names=[self.sequence, clock.name]
        )

    def _clocks(self) -> Iterator[pd.Index]:
        """Where the index only numbers the table's rows, each sequence counts its own from 0."""
        counts = self.labels is not None and self._numbers_rows() and 0 in self._clock
        for first, stop in pairwise([*self.starts.tolist(), len(self.times)]):
            yield pd.RangeIndex(stop - first) if counts else self._clock[first:stop]

    def _numbers_rows(self) -> bool:
        clock = self._clock
        return clock.name is None and clock.dtype.kind == "i" and clock.is_unique

    def _check_clock(self) -> None:
        if (ticks := _ticks(self._clock)) is None:
            return
        gaps, follows = np.diff(ticks), self.times[1:] > 0
        for row in np.flatnonzero(follows & ~(gaps > 0))[:1].tolist():
            raise DataError(
                f"the index is out of order: {self._clock[row + 1]} follows {self._clock[row]}; "
                "each row is a step in time, so sort the rows, pass sequence if they are several "
                "series, or use reset_index(drop=True) if the index is not time"
            )
        if self._clock.nlevels > 1:
            if self.labels is None and self._clock.get_level_values(0).nunique() > 1:
                warn(
                    "the index has several levels, but the rows are taken as one series; name in "
                    "sequence the level that tells series apart, or use reset_index(drop=True)"
                )
        elif follows.any() and not (self.labels is not None and self._numbers_rows()):
            self._warn_of_holes(gaps, follows)

    def _warn_of_holes(self, gaps: Floats, follows: Any) -> None:
        """In an index that is otherwise regular."""
        usual = np.median(gaps[follows])
        if np.mean(np.abs(gaps[follows] - usual) < 0.15 * usual) < 0.5:
            return
        for row in np.flatnonzero(follows & (gaps > 1.5 * usual))[:1].tolist():
            own = self._clock[row - self.times[row] : row + 10][: self.times[row] + 10]
            own = own[: self.lengths[self.starts.searchsorted(row, "right") - 1]]
            if _continuation(own, 1) is None:  # working days have gaps, and are regular
                warn(
                    f"the index jumps from {self._clock[row]} to {self._clock[row + 1]}, but each "
                    "row counts as one step; add blank rows with reindex or asfreq, or use "
                    "reset_index(drop=True) if that is meant"
                )


def _sequences(frame: pd.DataFrame, sequence: Label) -> tuple[Any, pd.Index | None]:
    """The number of each row's sequence, in the order of their first rows, and their labels."""
    columns: dict[Label, Any] = columns_of(frame)
    if sequence is None:
        return None, None
    levels = [name for name in frame.index.names if name is not None]
    check_known([sequence], [*columns, *levels], "column")
    column = columns[sequence] if sequence in columns else frame.index.get_level_values(sequence)
    codes, labels = pd.factorize(column)
    for row in np.flatnonzero(codes < 0)[:1].tolist():
        raise DataError(
            f"the sequence {sequence!r} is blank at index {plain(frame.index[row])!r}; every row "
            "must belong to one"
        )
    return codes, pd.Index(labels)


def _clock(index: pd.Index, sequence: Label) -> pd.Index:
    """What is left of the index without the sequence."""
    if sequence is None or sequence not in index.names:
        return index
    return index.droplevel(sequence) if index.nlevels > 1 else pd.RangeIndex(len(index))


def _plain(clock: pd.Index) -> pd.Index:
    """Dates and whole numbers in pandas' usual types, however they are held."""
    if isinstance(clock, pd.RangeIndex | pd.MultiIndex | pd.DatetimeIndex) or not len(clock):
        return clock
    clock = clock.infer_objects()
    if clock.dtype.kind in "iu" and not clock.hasnans:
        return clock.astype(np.int64)
    is_iso = clock.inferred_type == "string" and clock.str.match(r"\d{4}-\d\d").all()
    if is_iso or clock.dtype.kind == "M" or clock.inferred_type in ("date", "datetime"):
        with suppress(ValueError):
            return pd.to_datetime(clock.astype(object), format="ISO8601" if is_iso else None)
    return clock


def _ticks(clock: pd.Index) -> Any:
    """Numbers that must rise, or None where there is nothing to check."""
    if isinstance(clock, pd.RangeIndex) and clock.step > 0:
        return None
    if isinstance(clock, pd.MultiIndex):
        levels = [_ticks(_plain(clock.get_level_values(i))) for i in range(clock.nlevels)]
        if any(own is None for own in levels):
            return np.arange(len(clock))
        return np.unique(np.column_stack(levels), axis=0, return_inverse=True)[1].ravel()
    if isinstance(clock, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        return clock.astype(np.int64).to_numpy()
    if clock.dtype.kind in "iuf":
        return clock.to_numpy(np.float64 if clock.dtype.kind == "f" or clock.hasnans else np.int64)
    return None


def _frequency(clock: pd.DatetimeIndex) -> Any:
    if freq := clock.freq or pd.DatetimeIndex(clock, freq="infer").freq:
        return freq
    months = np.diff(12 * clock.year + clock.month)
    if not len(months) or np.ptp(months) or months[0] < 1:
        return None
    if clock.is_month_end.all():
        return pd.offsets.MonthEnd(months[0])
    return pd.DateOffset(months=int(months[0])) if clock.day.nunique() == 1 else None


def _continuation(clock: Any, n_steps: int) -> Any:
    """None if the index is not regular."""
    if isinstance(clock, pd.RangeIndex):
        first = clock.start + len(clock) * clock.step
        return pd.RangeIndex(first, first + n_steps * clock.step, clock.step, name=clock.name)
    if not len(clock):
        return None
    if isinstance(clock, pd.DatetimeIndex) and (freq := _frequency(clock)):
        return pd.date_range(clock[-1], periods=n_steps + 1, freq=freq, name=clock.name)[1:]
    if clock.nlevels > 1 or (ticks := _ticks(clock)) is None:
        return None
    gaps = np.diff(ticks)
    if len(gaps) and np.allclose(gaps, gaps[0], rtol=1e-9, atol=0) and gaps[0] > 0:
        gap = clock[-1] - clock[-2]
        return pd.Index([clock[-1] + gap * k for k in range(1, n_steps + 1)], name=clock.name)
    return None
