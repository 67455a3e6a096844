"""Sequences as the engines read them: rows of numbers, laid end to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from beliefnet._arrays import Booleans, Floats, Integers
from beliefnet._compile import inlined
from beliefnet._labels import plain
from beliefnet._parallel import counted
from beliefnet.errors import DataError, ImpossibleEvidenceError
from beliefnet.graph.slices import Lagged

_WORK_IN_A_CALL = 2**25  # products; Ctrl-C lands between calls


@dataclass(frozen=True)
class Steps:
    """The rows before `first` have been filtered already, and are here only as lagged parents."""

    values: Floats  # (step, name): a number, the position of a state, or NaN for a blank
    times: Integers  # each step's place in its sequence
    index: pd.Index | None  # for messages
    first: int = 0

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def n_blank(self) -> Integers:
        """For each name."""
        return np.array([np.count_nonzero(np.isnan(column)) for column in self.values.T])

    @cached_property
    def ends(self) -> Booleans:
        """Whether each step is the last of its sequence."""
        return np.append(self.times[1:] == 0, True)[: len(self)]

    def part(self, first: int, stop: int, history: int) -> "Steps":
        """Some steps, after as many as `history` of those before them."""
        rows = slice(first - min(history, int(self.times[first])), stop)
        index = None if self.index is None else self.index[rows]
        return Steps(self.values[rows], self.times[rows], index, first - rows.start)

    def in_phase(self, phase: int, last_phase: int) -> Booleans:
        rows = self.times >= phase if phase == last_phase else self.times == phase
        rows[: self.first] = False
        return rows

    def lagged(self, variable: Lagged, rows: Integers | None = None) -> Floats:
        """`value_at`, for many steps."""
        column, lag = self.values[:, variable.name], variable.lag
        if not lag:
            return column if rows is None else column[rows]
        rows = np.arange(len(self)) if rows is None else rows
        return np.where(self.times[rows] >= lag, column.take(rows - lag, mode="clip"), 0)

    def batches(self, work: float, backwards: bool = False) -> Iterator[tuple[int, int]]:
        """The first and the stop of each kernel call, if a step takes this much `work`."""
        size = 1 + int(_WORK_IN_A_CALL // (work + 50))
        for first in counted(range(self.first, len(self), size)[:: -1 if backwards else 1]):
            yield first, min(first + size, len(self))

    def check_possible(self, terms: Floats) -> None:
        """`terms` has the log probability of each step, given those before it."""
        for row in np.flatnonzero(~(terms > -np.inf))[:1]:
            if np.isnan(terms[row]):
                raise DataError(
                    f"the numbers overflow at step {self.times[row]:,}; take fewer steps"
                )
            raise ImpossibleEvidenceError(
                f"{self.describe(row)} has probability zero, given those before it; check its "
                "values against the network's zero probabilities and zero variances, or fit the "
                "tables with a prior"
            )

    def describe(self, row: int | np.integer) -> str:
        if self.index is None:
            return f"step {self.times[row]:,}"
        label = plain(self.index[int(row)])
        shown = repr(label) if isinstance(label, str | tuple) else label
        elsewhere = label != self.times[row] if isinstance(label, int) else True
        return f"the row at index {shown}" + f" (step {self.times[row]:,})" * bool(elsewhere)


@inlined
def value_at(values: Floats, times: Integers, step: int, name: int, lag: int) -> float:
    """What comes before the start of a sequence counts as having been seen to be 0."""
    return float(values[np.uint64(step - lag), np.uint64(name)]) if lag <= times[step] else 0.0
