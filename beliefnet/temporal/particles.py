"""The bootstrap particle filter (Gordon, Salmond and Smith 1993), for any conditionals."""

import math

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_integer, generator
from beliefnet._arrays import Floats, Integers, check_size
from beliefnet._compile import kernel
from beliefnet._labels import Label, listing
from beliefnet._progress import long_call, progress_bar
from beliefnet.errors import (
    BeliefNetError,
    ConvergenceWarning,
    InvalidNetworkError,
    warn,
    warns_once,
)
from beliefnet.graph.slices import Lagged
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.inference.gaussian.strong_tree import OUTRANKED
from beliefnet.network.conditional import Values
from beliefnet.tables.columns import Table
from beliefnet.temporal.beliefs import Beliefs, certainty
from beliefnet.temporal.inference import beliefs_of
from beliefnet.temporal.panel import Panel
from beliefnet.temporal.solver import Answer
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Family, Template

_RESAMPLE_BELOW = 0.5  # of the particles, as an effective sample size


@warns_once
@long_call
def particle_filter(
    dbn: nx.DiGraph,
    data: Table,
    *,
    particles: int = 10_000,
    sequence: Label = None,
    seed: Seed = None,
    max_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> Beliefs:
    """`filter` by sampling, for switching models and for nodes of any kind.

    Blank names are drawn forward, and those that were seen weigh the particles. They are resampled,
    systematically, when their effective number falls below half. That number is in the result's
    `ess`, and a `ConvergenceWarning` says if it ever collapsed. To forecast, add blank rows.

    >>> import beliefnet as bn, pandas as pd
    >>> days = pd.DataFrame({"umbrella": ["yes", "yes", "no"]})
    >>> particle_filter(bn.datasets.load_umbrella(), days, seed=0)["rain"]["yes"].round(1).tolist()
    [0.8, 0.9, 0.2]
    """
    template, panel = Template(dbn), Panel(data, sequence)
    template.check_finite()
    size = check_integer("particles", particles, 1) * (
        sum(template.slices.depths) + len(template.names)
    )
    check_size("the particles would hold", size, max_size, "use fewer", "values")
    steps, cloud = (
        panel.steps(template, looks_ahead=False),
        _Cloud(template, particles, generator(seed)),
    )
    blank = np.flatnonzero(steps.n_blank).tolist()
    beliefs = {name: certainty(template.names, name, steps.values[:, name]) for name in blank}
    terms, ess, worn = *np.empty((2, len(steps))), set()
    with progress_bar("Filtering", len(steps), progress) as bar:
        for t, row in enumerate(steps.values):
            terms[t], ess[t] = cloud.advance(int(steps.times[t]), row)
            if terms[t] == -math.inf:
                raise BeliefNetError(
                    f"none of {particles:,} particles agrees with {steps.describe(t)}, which is "
                    "very unlikely or impossible; check its values, or raise particles"
                )
            for name in blank:
                if math.isnan(row[name]):
                    beliefs[name][t] = cloud.belief(name)
            if not steps.times[t]:
                varied = {name for name, n in cloud.n_different(row).items() if n >= cloud.fewest}
            if steps.ends[t]:
                left = {name for name, n in cloud.n_different(row).items() if n < cloud.fewest}
                worn |= {template.slices.names[name] for name in left & varied}
            bar.update()
    _warn_of_collapse(steps, ess, cloud.fewest, worn)
    return beliefs_of(template, panel, steps, Answer(beliefs, terms), ess)


class _Cloud:
    def __init__(self, template: Template, n: int, rng: np.random.Generator) -> None:
        self._template, self._n, self._rng = template, n, rng
        self._phases = [list(template.in_phase(phase)) for phase in template.slices.phases]
        self._values: dict[Lagged, Values] = {}
        self._logs, self._weights = np.empty((2, n))  # the weights add up to 1
        self._ancestors, self._ess = np.empty(n, np.int64), float(n)
        #: Effective particles, below which the estimates rest on too few.
        self.fewest = min(max(n / 100, 2), 100)

    def advance(self, time: int, row: Floats) -> tuple[float, float]:
        """Returns the log probability of the row given those before it, and the effective size."""
        self._age(time)
        names, values, is_weighed = self._template.names, self._values, False
        for name, family in self._phases[min(time, len(self._phases) - 1)]:
            parents = [values[own] for own in family.parents]
            if math.isnan(row[name]):
                is_copy = self._template.is_copy(time, name)
                own = parents[0] if is_copy else family.cpt._draw(parents, self._n, self._rng)
            else:
                own, is_weighed = names.typed(name, np.full(self._n, row[name])), True
                self._logs += _log_weights(family, own, parents)
            values[Lagged(name, 0)] = own
        return (self._reweigh() if is_weighed else 0.0), self._ess

    def belief(self, name: int) -> Floats | tuple[float, float]:
        values, names = self._values[Lagged(name, 0)], self._template.names
        if not names.is_continuous[name]:
            return np.asarray(np.bincount(values, self._weights, names.n_states[name]))
        apart = values - (mean := float(self._weights @ values))
        return mean, math.sqrt((self._weights * apart) @ apart)

    def n_different(self, row: Floats) -> dict[int, int]:
        """The values of each blank number that lasts. Without noise, resampling thins them."""
        template = self._template
        return {
            name: len(np.unique(self._values[Lagged(name, 0)]))
            for name in template.continuous
            if template.slices.depths[name] and math.isnan(row[name])
        }

    def _age(self, time: int) -> None:
        depths = self._template.slices.depths
        kept = {(name, lag): own for (name, lag), own in self._values.items() if lag < depths[name]}
        self._values = {Lagged(name, lag + 1): own for (name, lag), own in kept.items() if time}
        if time and self._ess >= _RESAMPLE_BELOW * self._n:
            return
        if time:
            _resample(self._weights, self._rng.random(), self._ancestors)
            self._values = {key: own.take(self._ancestors) for key, own in self._values.items()}
        self._logs[:], self._weights[:], self._ess = -math.log(self._n), 1 / self._n, self._n

    def _reweigh(self) -> float:
        if (top := self._logs.max()) == -math.inf:
            return -math.inf
        np.exp(self._logs - top, out=self._weights)
        total = self._weights.sum()
        self._weights *= 1 / total
        self._logs -= (log_total := top + math.log(total))
        self._ess = float(1 / (self._weights @ self._weights))
        return float(log_total)


def _log_weights(family: Family, values: Values, parents: list[Values]) -> Floats:
    logs: Floats = family.cpt._log_density(values, parents)
    if not logs.max() < math.inf:
        raise InvalidNetworkError(
            f"{family.cpt.node!r} has no finite density for some values of it and its parents; "
            "check that its function gives parameters that the distribution takes"
        )
    if family.cpt._has_point_masses:  # which outrank any density, as in exact inference
        on_point = family.cpt._point_masses(parents) & (logs > -math.inf)
        return np.where(on_point, logs, logs - OUTRANKED) if on_point.any() else logs
    return logs


@kernel
def _resample(weights: Floats, offset: float, ancestors: Integers) -> None:
    """Systematically: a comb with evenly spaced teeth is laid over the cumulative weights."""
    n, total, last = len(weights), 0.0, 0
    for tooth in range(n):
        ancestors[tooth] = 0
    for i in range(n):
        tooth = math.ceil(total * n - offset)
        if tooth < n and weights[i] > 0:
            ancestors[tooth] = i  # its first tooth, unless a later particle has that too
        total += weights[i]
    for tooth in range(n):
        last = ancestors[tooth] = max(last, ancestors[tooth])


def _warn_of_collapse(steps: Steps, ess: Floats, fewest: float, worn: set[Label]) -> None:
    problems = []
    if (n_thin := np.count_nonzero(ess < fewest)) and steps.n_blank.any():
        problems.append(
            f"the particles collapsed at {n_thin:,} of the steps, to an effective sample size of "
            f"{ess.min():.3g} at {steps.describe(ess.argmin())}"
        )
    if worn:
        problems.append(f"resampling left too few different values of {listing(worn)}")
    if problems:
        warn(
            f"{', and '.join(problems)}, so the beliefs and the log-likelihood may be far off; "
            "raise particles, or give the network more noise",
            ConvergenceWarning,
        )
