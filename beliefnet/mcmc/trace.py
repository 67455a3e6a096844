"""The draws of a run, and what can be said from them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from beliefnet._arguments import check_number
from beliefnet._arrays import Floats
from beliefnet._labels import Label, as_nodes, check_known, label_index, listing
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.errors import DataError
from beliefnet.mcmc.bounds import crowded_bounds
from beliefnet.mcmc.density import check_function
from beliefnet.mcmc.diagnostics import (
    MAX_RHAT,
    MIN_DRAWS,
    MIN_ESS_PER_CHAIN,
    has_converged,
    mcse,
    rhat_and_ess,
)
from beliefnet.mcmc.layout import Layout, describe
from beliefnet.mcmc.plots import plot_draws
from beliefnet.mcmc.smoothing import is_whole, mode

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PLOTTED = 12


class Estimate(NamedTuple):
    """A Monte Carlo average and its standard error: two numbers, or two arrays of one shape.

    >>> value, error = Estimate(3.14, 0.01)
    """

    value: Any
    mcse: Any


class Trace:
    """What a sampler returns.

    `draws` has the shape (chain, draw, dimension), and `names` labels its last axis.
    `acceptance_rate`, `divergences` and `max_depth_hits` cover every move after warmup, kept or
    thinned away.

    >>> from beliefnet.mcmc import metropolis_hastings
    >>> def log_density(p):
    ...     return -((p["mu"] - 3) ** 2 + p["w"] @ p["w"]) / 2
    >>> trace = metropolis_hastings(log_density, {"mu": 0, "w": [0, 0]}, draws=4000, seed=0)
    >>> trace
    <Trace of 'mu', 'w': 4 chains of 4,000 draws, converged>
    >>> trace.names, trace.draws.shape, trace["w"].shape
    (['mu', 'w[0]', 'w[1]'], (4, 4000, 3), (4, 4000, 2))
    >>> trace.summary().loc["mu", ["mean", "sd"]].round().tolist()
    [3.0, 1.0]
    >>> round(trace.expectation(lambda p: p["mu"] > 3).value, 1)
    0.5
    >>> trace.to_frame().shape, list(trace.to_dict())
    ((16000, 3), ['mu', 'w'])
    """

    # Traces pickled by earlier releases lack these.
    max_depth_hits: int = 0
    _limits: Floats | None = None

    def __init__(
        self,
        draws: Floats,
        layout: Layout,
        acceptance_rate: float,
        divergences: int = 0,
        *,
        max_depth_hits: int = 0,
        limits: Floats | None = None,
    ) -> None:
        self.draws, self.names = draws, layout.labels()
        self.acceptance_rate, self.divergences = acceptance_rate, divergences
        self.max_depth_hits = max_depth_hits
        self._layout, self._limits = layout, limits

    @property
    def converged(self) -> bool:
        """Whether each R-hat is at most 1.01, and each bulk and tail ESS at least 100 a chain.

        It is false too if the density has mass so near a bound that no chain can reach it.
        """
        return not self._unconverged() and not self._crowded

    @long_call
    def summary(self, level: float = 0.95, *, progress: bool = True) -> pd.DataFrame:
        """A row for each coordinate. `lower` and `upper` enclose the central `level` of its draws.

        `mode` is the peak of that coordinate's own density, and `mcse` is the error of `mean`.
        """
        tail = (1 - check_number("level", level, 0, 1, exclusive=True)) / 2
        self._check_not_empty()
        rows = []
        for chains, size in zip(self._coordinates(), self._diagnostics["ess_bulk"], strict=True):
            lower, median, upper = np.quantile(chains, [tail, 0.5, 1 - tail])
            sd = chains.std(ddof=1) if chains.size > 1 else np.nan
            rows.append((chains.mean(), median, mode(chains, size), sd, lower, upper, mcse(chains)))
        columns = ["mean", "median", "mode", "sd", "lower", "upper", "mcse"]
        return pd.DataFrame(rows, self._diagnostics.index, columns).assign(**self._diagnostics)

    def expectation(self, f: Callable[[Any], Any], *, vectorized: bool = False) -> Estimate:
        """The mean of `f(point)` over the draws, with its standard error.

        `f` gives a number, a truth value or an array. With `vectorized` it receives all the draws
        at once, along a new first axis. The error is NaN if `f` never varied.
        """
        check_function("f", f)
        self._check_not_empty()
        parts = {name: part.reshape(-1, *part.shape[2:]) for name, part in self.to_dict().items()}
        if vectorized:
            results = f(self._layout.whole(parts))
        else:
            results = [f(point) for point in self._layout.unstack(parts)]
        values = self._checked_values(results)
        series = values.reshape(*self.draws.shape[:2], -1)
        errors = np.reshape([mcse(one) for one in np.moveaxis(series, 2, 0)], values.shape[1:])
        if values.ndim == 1:
            return Estimate(float(values.mean()), float(errors))
        return Estimate(values.mean(axis=0), errors)

    def to_frame(self) -> pd.DataFrame:
        """A column for each coordinate, and a row for each (chain, draw)."""
        chains, draws, dimension = self.draws.shape
        index = pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])
        rows = self.draws.reshape(-1, dimension)
        return pd.DataFrame(rows, index, label_index(self.names), copy=True)

    def to_dict(self) -> dict[Label, NDArray[Any]]:
        """Each parameter's draws, as `arviz.from_dict(posterior=trace.to_dict())` takes them."""
        return {name: self[name] for name in self._layout.shapes}

    def plot(self, parameters: Any = None) -> "Figure":
        """The path, density and autocorrelation of each chain, in a row for each coordinate.

        `parameters` picks parameters or coordinates by name. The default is the first twelve.
        """
        self._check_not_empty()
        known = {name: slice(row, row + 1) for row, name in enumerate(self.names)}
        known |= self._layout.slices
        check_known(asked := as_nodes(parameters), known, "parameter")
        every = range(len(self.names))
        rows = [row for name in asked for row in every[known[name]]] or list(every[:_MOST_PLOTTED])
        return plot_draws(self.draws[:, :, rows], self._diagnostics.iloc[rows])

    def doubts(self) -> list[str]:
        """The reasons not to trust this run, as its warning gave them. A good run has none."""
        doubts = [self._why_unconverged()] if self._unconverged() else []
        if self.divergences:
            doubts.append(
                f"There were {self.divergences:,} divergences after warmup, so part of the density "
                "may have been missed. Raise target_acceptance, declare any limits as bounds, or "
                "reparametrise the model."
            )
        if self.max_depth_hits:
            doubts.append(
                f"After warmup, max_depth cut {self.max_depth_hits:,} of the trajectories short, "
                "so the chains explore slowly. Raise max_depth, or reparametrise the model."
            )
        if self._crowded:
            places = [f"the bound {bound:.15g} of {self.names[i]!r}" for i, bound in self._crowded]
            more = f" and {len(places) - 4:,} more" if len(places) > 4 else ""
            doubts.append(
                f"The density has mass closer to {', '.join(places[:4])}{more} than floats can "
                "tell apart. The chains miss it, so every estimate may be biased. Write the "
                "density for the log of the distance to the bound (for two bounds, the logit), "
                "and sample that."
            )
        return doubts

    def __getitem__(self, name: Label) -> NDArray[Any]:
        """A copy of one parameter's draws, of shape (chain, draw, ...). Whole numbers are ints."""
        check_known([name], self._layout.shapes, "parameter")
        values = self._layout.split(self.draws)[name]
        return values.astype(np.int64 if values.size and is_whole(values) else np.float64)

    def __repr__(self) -> str:
        chains, draws, _ = self.draws.shape
        return (
            f"<Trace of {listing(self._layout.shapes)}: {chains} chain{'s' * (chains != 1)} of "
            f"{draws:,} draws, {'converged' if self.converged else 'not converged'}"
            + (f", {self.divergences:,} divergences>" if self.divergences else ">")
        )

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        rows = [rhat_and_ess(chains) for chains in self._coordinates()]
        table = pd.DataFrame(rows, label_index(self.names), ["rhat", "ess_bulk", "ess_tail"])
        return table[["ess_bulk", "ess_tail", "rhat"]]

    @cached_property
    def _crowded(self) -> Sequence[tuple[int, float]]:
        return [] if self._limits is None else crowded_bounds(self.draws, self._limits)

    def _coordinates(self) -> Any:
        return map(np.ascontiguousarray, counted(np.moveaxis(self.draws, 2, 0)))

    def _unconverged(self) -> list[Label]:
        bulk, tail, rhats = self._diagnostics.to_numpy().T
        passed = has_converged(rhats, np.minimum(bulk, tail), len(self.draws))
        return [name for name, good in zip(self.names, passed, strict=True) if not good]

    def _why_unconverged(self) -> str:
        start = f"The chains have not converged for {listing(self._unconverged())}: "
        bulk, tail, rhats = self._diagnostics.to_numpy().T
        if self.draws.shape[1] < MIN_DRAWS:
            return start + "there are too few draws to tell."
        if stuck := [name for name, size in zip(self.names, bulk, strict=True) if size == 0]:
            return start + f"{listing(stuck)} never moved. Check the proposal and the start."
        return start + (
            f"R-hat is up to {rhats.max():.3f} (at most {MAX_RHAT} is needed) and the effective "
            f"sample size down to {min(bulk.min(), tail.min()):,.0f} (at least "
            f"{MIN_ESS_PER_CHAIN * len(self.draws):,}). Raise draws and warmup, or see in plot() "
            "whether the chains sit in different modes."
        )

    def _check_not_empty(self) -> None:
        if not self.draws.size:
            raise DataError("this trace has no draws, since its run was stopped before the first")

    def _checked_values(self, results: Any) -> Floats:
        rows = self.draws.reshape(-1, len(self.names))
        try:
            values = np.asarray(results, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise DataError(f"f must return numbers, always in one shape: {error}") from None
        if values.shape[:1] != (len(rows),):
            raise DataError(
                f"with vectorized=True, f must return a value for each of the {len(rows):,} "
                f"draws; it returned shape {values.shape}"
            )
        for row, *_ in np.argwhere(~np.isfinite(values))[:1]:
            point = describe(self._layout.points(rows[[row]])[0])
            raise DataError(f"f must return finite numbers; got {values[row]} at {point}")
        return values
