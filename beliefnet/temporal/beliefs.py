"""What is believed of each name at each step."""

from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from beliefnet._arguments import check_number
from beliefnet._arrays import Floats
from beliefnet._labels import Label, as_nodes, check_known, label_index, listing
from beliefnet.errors import ArgumentError
from beliefnet.inference.mixed import MixedNetwork
from beliefnet.mcmc.plots import subplots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 12


class Beliefs(Mapping[Label, pd.DataFrame]):
    """For each name, a DataFrame with a column for each state, or the columns "mean" and "sd".

    A cell that was observed is certain. A number of which nothing is known yet, after a diffuse
    start, has the mean NaN and an infinite sd.

    `log_likelihood` is that of all the observations. `ess`, from `particle_filter` only, is the
    effective number of particles at each step.
    """

    def __init__(
        self,
        names: MixedNetwork,
        found: Mapping[int, Floats],
        seen: Floats,
        index: pd.Index,
        log_likelihood: float,
        ess: Floats | None = None,
    ) -> None:
        """`found` has a row for each of `seen`. It may lack a name that was always seen."""
        self._names, self._found, self._seen, self.index = names, found, seen, index
        self.log_likelihood, self._frames = log_likelihood, dict[Label, pd.DataFrame]()
        self.ess = None if ess is None else pd.Series(ess, index, name="ess")

    def __getitem__(self, name: Label) -> pd.DataFrame:
        check_known([name], self._names.numbers, "name", _UnknownName)
        if name not in self._frames:
            self._frames[name] = self._frame(name)
        return self._frames[name].copy(deep=False)

    def _frame(self, name: Label) -> pd.DataFrame:
        number = self._names.numbers[name]
        is_continuous = self._names.is_continuous[number]
        columns = label_index(["mean", "sd"], name) if is_continuous else self._names.index(number)
        rows = self._found.get(number)
        rows = certainty(self._names, number, self._seen[:, number]) if rows is None else rows
        return pd.DataFrame(rows, self.index, columns, copy=False)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._names.graph_order)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names.numbers

    def __repr__(self) -> str:
        return (
            f"<Beliefs about {listing(list(self), 6)} at {len(self.index):,} steps; "
            f"log-likelihood {self.log_likelihood:.6g}>"
        )

    def to_frame(self) -> pd.DataFrame:
        """Every name's columns side by side, under its name."""
        frames = dict(self.items())
        pairs = [(name, column) for name, own in frames.items() for column in own]
        return pd.DataFrame(
            np.hstack([*frames.values()]), self.index, pd.MultiIndex.from_tuples(pairs)
        )

    def plot(self, names: Any = None, *, level: float = 0.95) -> "Figure":
        """A panel for each name: its states' probabilities, or its mean and the values seen.

        The band round a mean is that of a normal, and holds `level` of the probability.
        """
        names = list(self) if names is None else as_nodes(names)
        if not 0 < len(names) <= _MOST_PANELS:
            raise ArgumentError(f"a plot takes 1 to {_MOST_PANELS} names; choose among {len(self)}")
        reach = NormalDist().inv_cdf((1 + check_number("level", level, 0, 1, exclusive=True)) / 2)
        frames, x = [self[name] for name in names], _axis(self.index)
        figure, _ = subplots(len(names), 1, (8, 0.7 + 1.8 * len(names)), sharex=True)
        for axes, name, frame in zip(figure.axes, names, frames, strict=True):
            if self._names.is_continuous[number := self._names.numbers[name]]:
                _plot_numbers(axes, x, frame, ~np.isnan(self._seen[:, number]), reach)
            else:
                _plot_states(axes, x, frame)
            axes.set_ylabel(str(name), parse_math=False)
            axes.margins(x=0.01)
        if x.dtype.kind == "M":
            _shorten_dates(figure.axes[-1].xaxis)
        figure.axes[-1].set_xlabel(str(x.name or "step"), parse_math=False)
        return figure


class _UnknownName(ArgumentError, KeyError):
    __str__ = ArgumentError.__str__


def certainty(names: MixedNetwork, name: int, seen: Floats) -> Floats:
    """The beliefs that go with values that were seen."""
    if names.is_continuous[name]:
        return np.column_stack([seen, np.zeros(len(seen))])
    return np.equal.outer(seen, np.arange(names.n_states[name])).astype(np.float64)


def _axis(index: pd.Index) -> pd.Index:
    """The index if it runs along a line, and otherwise the rows' positions."""
    index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if index.dtype.kind in "iufM" and index.is_monotonic_increasing and index.is_unique:
        return index
    return pd.RangeIndex(len(index), name="row")


def _shorten_dates(axis: Any) -> None:
    from matplotlib.dates import ConciseDateFormatter

    locator = axis.get_major_locator()
    axis.set_major_formatter(ConciseDateFormatter(locator, locator.tz))  # type: ignore[no-untyped-call]


def _plot_numbers(axes: Any, x: pd.Index, frame: pd.DataFrame, seen: Any, reach: float) -> None:
    mean, sd = frame.to_numpy().T
    if not seen.all():
        axes.fill_between(x, mean - reach * sd, mean + reach * sd, alpha=0.25, linewidth=0)
        axes.plot(x, mean, linewidth=1.2)
    axes.plot(x[seen], mean[seen], ".", color="0.2", markersize=3)


def _plot_states(axes: Any, x: pd.Index, frame: pd.DataFrame) -> None:
    bands = axes.stackplot(x, frame.to_numpy().T, step="mid", alpha=0.8, linewidth=0)
    legend = axes.legend(
        bands, [""] * len(bands), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
    )
    for text, state in zip(legend.get_texts(), frame, strict=True):
        text.set(text=str(state), parse_math=False)
    axes.set_ylim(0, 1)
