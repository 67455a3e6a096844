"""`hmm`: a hidden Markov model, fitted from several starts so that no seed matters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from numbers import Integral
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import Seed, check_choice, check_integer, generator
from beliefnet._arrays import Floats, check_size
from beliefnet._labels import Label, Labels, canonical, listing
from beliefnet._progress import long_call, progress_bar
from beliefnet.errors import ArgumentError, DataError, warns_once
from beliefnet.graph.slices import Slices, name_of
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.learning.preparation import prepare
from beliefnet.network.conditional import Conditional, checked_states
from beliefnet.network.cpt import CPT, MAX_TABLE_SIZE
from beliefnet.parameters.gaussian_em import clusters, features_of, first_component, standardised
from beliefnet.parameters.options import EM_ITERATIONS, EM_TOLERANCE, FitOptions
from beliefnet.parameters.priors import Prior
from beliefnet.parameters.regression import gaussian_from_rows
from beliefnet.tables.columns import Table, check_not_empty
from beliefnet.tables.dataset import Dataset
from beliefnet.tables.discretization import DEFAULT_BINS, Bins
from beliefnet.temporal.estimation.em import TiedEM
from beliefnet.temporal.estimation.fitting import Estimator
from beliefnet.temporal.panel import Panel
from beliefnet.temporal.steps import Steps

STATE = "state"
_ROUGH_ROUNDS, _ROUGH_TOLERANCE, _FINE_TOLERANCE = 30, 1e-5, 1e-7
_FINALISTS = 3
_STRETCHES, _STRETCH = 20, 1_000  # of a long table, on which the starts are compared
_WINDOWS = (5, 20, 2, 60)  # steps, over which features are averaged
_MOST_LAGS = 1_000


class _Run(NamedTuple):
    objective: float
    cpts: list[Any]


@warns_once
@long_call
def hmm(
    data: Table,
    states: int | Sequence[Label],
    *,
    continuous: Any = None,
    sequence: Label = None,
    covariance: str = "diagonal",
    lags: int = 0,
    starts: int = 10,
    prior: Prior = None,
    bins: Bins = DEFAULT_BINS,
    keep: Any = None,
    seed: Seed = 0,
    max_iterations: int = EM_ITERATIONS,
    tolerance: float = EM_TOLERANCE,
    progress: bool = True,
) -> nx.DiGraph:
    """A fitted dynamic network in which a hidden chain, "state", is a parent of every column.

    `states` is their number or their labels. They are put in order of the first column's mean.
    Continuous columns are independent given the state, unless `covariance` is "full". With `lags`,
    each is also a regression on so many of its own past values.

    EM runs from so many different `starts`. The best wins, and no state can collapse onto tied
    values. The other options are those of `fit` and `beliefnet.learn`.

    >>> rng = np.random.default_rng(0)
    >>> noisy = pd.DataFrame({"y": np.repeat([0, 5, 0, 5], 50) + rng.normal(size=200)})
    >>> [round(mean) for mean in hmm(noisy, 2, continuous=True).nodes["y", 1]["cpt"].intercept]
    [0, 5]
    """
    options = FitOptions(
        prior, MAX_TABLE_SIZE, MAX_TREE_SIZE, seed, progress, max_iterations, tolerance
    )
    check_choice("covariance", covariance, ("diagonal", "full"))
    check_size("the model would have", check_integer("lags", lags), _MOST_LAGS, "use fewer", "lags")
    check_integer("starts", starts, 1)
    panel = Panel(data, sequence)
    dataset = panel.without_sequence(continuous)
    check_not_empty(*dataset.frame.shape)
    if dataset.nonlinear:
        raise ArgumentError(
            f"a hidden Markov model cannot have the nonlinear {listing(dataset.nonlinear)}",
            remedy="make it only continuous, or use temporal.learn",
        )
    if STATE in dataset.columns or sequence == STATE:
        raise DataError(
            f"the hidden chain is named {STATE!r}, and so is a column; rename or drop that"
        )
    labels = _labels(states, len(dataset))
    dataset, binned, left_out = prepare(dataset, bins=bins, keep=keep)
    g = _graph(dataset, covariance == "full", lags)
    g.graph.update(binned=binned, left_out=left_out)
    estimator = Estimator(Slices(g), panel, dataset, {STATE: labels}, None, options)
    best = _Starts(estimator, options).best(starts)
    return estimator.after_em(_in_order(best, dataset.columns[0]))


class _Starts:
    def __init__(self, estimator: Estimator, options: FitOptions) -> None:
        self._estimator, self._options = estimator, options
        self._state = estimator.slices.numbers[STATE]
        self._steps, self._completed = map(_stretches, (estimator.steps, estimator.completed()))

    def best(self, n_starts: int) -> list[Any]:
        """Each start gets a few rounds, and the best few get all they need."""
        guesses = [self._guess(path) for path in islice(self._paths(), n_starts)]
        em, runs = self._estimator.em(guesses[0], self._steps), []
        with progress_bar("Starts", n_starts, self._options.progress) as bar:
            for guess in guesses:
                runs.append(self._run(em, guess, _ROUGH_ROUNDS, _ROUGH_TOLERANCE))
                bar.update()
        finalists = sorted(runs, key=lambda own: -own.objective)[:_FINALISTS]
        runs = [self._run(em, own.cpts, EM_ITERATIONS, _FINE_TOLERANCE) for own in finalists]
        return max(runs, key=lambda own: own.objective).cpts

    def _run(self, em: TiedEM, cpts: list[Any], rounds: int, tolerance: float) -> _Run:
        rounds = min(rounds, self._options.max_iterations)
        options = replace(self._options, max_iterations=rounds, tolerance=tolerance, progress=False)
        cpts, history = em.run(cpts, options)
        return _Run(history.objectives[-1], cpts)

    def _guess(self, path: Floats) -> list[Conditional]:
        self._completed.values[:, self._state] = path
        return self._estimator.first_guess(self._completed)

    def _paths(self) -> Iterator[Floats]:
        """States may differ in level, in spread or in what follows, and last long or not."""
        states, rng = self._estimator.states, generator(self._options.seed)
        columns = enumerate(zip(self._completed.values.T, states, strict=True))
        level = np.hstack([features_of(*own) for i, own in columns if i != self._state])
        spread, n = np.abs(level - np.median(level, axis=0)), len(states[self._state])
        yield clusters(level, n, rng)
        yield _by_rank(first_component(level), n)
        yield _by_rank(first_component(_averaged(spread, _WINDOWS[0])), n)
        yield clusters(np.hstack([level, np.roll(level, 1, axis=0)]), n, rng)
        for k in count():
            features = _averaged(np.hstack([level, spread]), _WINDOWS[k // 2 % len(_WINDOWS)])
            features = level if k % 2 else np.column_stack(list(map(standardised, features.T)))
            centres = features[rng.choice(len(features), n, replace=False)]
            distances = (centres**2).sum(axis=1) - 2 * features @ centres.T
            yield (distances + rng.gumbel(0, 0.1, distances.shape)).argmin(axis=1)


def _by_rank(numbers: Floats, n_states: int) -> Floats:
    return numbers.round(9).argsort(kind="stable").argsort() * n_states // len(numbers)  # type: ignore[return-value]


def _averaged(features: Floats, window: int) -> Floats:
    return pd.DataFrame(features).rolling(window, min_periods=1, center=True).mean().to_numpy()


def _stretches(steps: Steps) -> Steps:
    """All the steps, or evenly spaced stretches of them as sequences of their own."""
    if len(steps) <= _STRETCHES * _STRETCH:
        return steps
    offsets = np.tile(np.arange(_STRETCH), _STRETCHES)
    rows = np.linspace(0, len(steps) - _STRETCH, _STRETCHES, dtype=int).repeat(_STRETCH) + offsets
    return Steps(steps.values[rows], np.minimum(steps.times[rows], offsets), None)


def _labels(states: Any, n_rows: int) -> Labels:
    if isinstance(states, Integral):
        states = range(min(check_integer("states", states, 1), n_rows + 1))
    if len(labels := checked_states(STATE, states)) > n_rows:
        raise ArgumentError(f"there are more states than the {n_rows:,} rows")
    return labels


def _graph(dataset: Dataset, is_full: bool, lags: int) -> nx.DiGraph:
    g, numeric = nx.DiGraph(), canonical(dataset.continuous)
    for t in range(max(lags, 1) + 1):
        g.add_nodes_from((name, t) for name in (STATE, *dataset.columns))
        g.add_edges_from([((STATE, t - 1), (STATE, t))] * bool(t))
        g.add_edges_from(((STATE, t), (name, t)) for name in dataset.columns)
        for i, name in enumerate(numeric):
            g.add_edges_from(((other, t), (name, t)) for other in numeric[: i * is_full])
            g.add_edges_from(((name, before), (name, t)) for before in range(max(0, t - lags), t))
    return g


def _in_order(cpts: list[Any], column: Label) -> list[Conditional]:
    """With the states sorted by the mean of a column, or of the positions of its states."""
    own = [cpt for cpt in cpts if name_of(cpt.node) == column][-1]
    means = own.table @ np.arange(len(own.states)) if own.states else own.moments.means[:, -1]
    order = means.argsort(kind="stable")
    return [
        gaussian_from_rows(cpt.node, cpt.parents, cpt._rows[order], None)
        if cpt.states is None
        else CPT(cpt.node, cpt.states, _permuted(cpt, order), cpt.parents)
        for cpt in cpts
    ]


def _permuted(cpt: CPT, order: Any) -> Floats:
    table = cpt.table[order] if cpt.parents else cpt.table
    return table[..., order] if name_of(cpt.node) == STATE else table
