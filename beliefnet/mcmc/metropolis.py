"""The Metropolis-Hastings sampler."""

from collections.abc import Sequence
from math import inf
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from beliefnet._arguments import Seed, generator
from beliefnet._arrays import Floats, check_size
from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call
from beliefnet.errors import DataError
from beliefnet.mcmc.adaptive_walk import Walkers, learn_steps
from beliefnet.mcmc.bounds import Bounds
from beliefnet.mcmc.density import Density, LogDensity, check_possible
from beliefnet.mcmc.layout import Layout, Point, copied, describe, read_starts
from beliefnet.mcmc.proposals import Proposal, check_proposal, is_discrete
from beliefnet.mcmc.running import MAX_SIZE, Run, Schedule, Segment, check_trace_size, uses_workers
from beliefnet.mcmc.trace import Trace

_LONGEST_DEFAULT_WARMUP = 100_000


@long_call
def metropolis_hastings(
    log_density: LogDensity,
    initial: Point = None,
    *,
    initials: Any = None,
    proposal: Proposal | None = None,
    bounds: Any = None,
    draws: int = 10_000,
    warmup: int | None = None,
    chains: int = 4,
    thin: int = 1,
    vectorized: bool = False,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
    max_size: int = MAX_SIZE,
) -> Trace:
    """Sample from a density that is known up to a constant, given its log.

    A candidate y replaces the current point x with probability p(y) q(x | y) / (p(x) q(y | x)),
    or 1 if that is more (Hastings 1970). The default q is a Gaussian random walk that learns its
    scale and covariance during warmup and is then frozen; `proposal` is any other.

    `initial` starts every chain, or `initials` gives one start a chain. A start is a number, an
    array or a dict of those, and `log_density` receives points of the same form. It returns -inf
    where the density is zero. With `vectorized` it receives all chains at once, along a new first
    axis, and returns one number for each. `bounds` is a pair (low, high) with None for no limit,
    a list of one pair a coordinate, or a dict of those by parameter.

    Each chain makes `warmup` moves (by default more in more dimensions), and then keeps one in
    every `thin` until it has `draws`. A run that has not converged warns. The chains share this
    thread unless `n_jobs` or `joblib.parallel_config` says otherwise; the draws are the same.

    >>> def coin(p):  # 7 heads and 3 tails, under a flat prior
    ...     return 7 * np.log(p) + 3 * np.log(1 - p)
    >>> trace = metropolis_hastings(coin, 0.5, bounds=(0, 1), seed=0)
    >>> trace.converged, round(float(trace.draws.mean()), 2)
    (True, 0.67)
    """
    check_trace_size(chains, draws, 1, max_size)
    layout, starts, vectors = read_starts(initial, initials, chains)
    check_trace_size(chains, draws, layout.size, max_size)
    schedule = Schedule(chains, draws, _default_warmup(layout) if warmup is None else warmup, thin)
    density = Density(log_density, Bounds(bounds, layout), vectorized)
    density.bounds.check_starts(vectors, strictly=proposal is None)
    rngs = generator(seed).spawn(chains)
    apart = uses_workers(n_jobs) and not vectorized
    shares = [slice(chain, chain + 1) for chain in range(chains)] if apart else [slice(None)]

    if proposal is None:
        remedy = "give a proposal, use hamiltonian"
        check_size("the chains' covariances would have", chains * layout.size**2, max_size, remedy)
        free = density.bounds.to_free(vectors)
        check_possible(starts, logs := density.at_free(free))
        walkers = [Walkers(free[share], logs[share], rngs[share]) for share in shares]
        run = Run(density, walkers, schedule, n_jobs, density.bounds.limits)
        return run.complete(learn_steps, progress)

    check_proposal(proposal)
    # In an integer array, `candidate[0] += 0.3` would be cut to a whole number without a word.
    points = [_as_given(start, is_discrete(proposal), layout) for start in starts]
    check_possible(starts, logs := density.at_points(points))
    groups = [_Chains(points[share], vectors[share], logs[share], rngs[share]) for share in shares]
    model = _Model(layout, density, proposal)
    return Run(model, groups, schedule, n_jobs).complete(Run.discard_warmup, progress)


class _Model(NamedTuple):
    layout: Layout
    density: Density
    proposal: Proposal


class _Move(NamedTuple):
    candidate: Point
    vector: Floats
    log_ratio: float


class _Chains:
    """Chains that follow a plugin. They stay in the user's coordinates, as the plugin expects."""

    def __init__(
        self,
        points: list[Point],
        vectors: Floats,
        logs: list[float],
        rngs: Sequence[np.random.Generator],
    ) -> None:
        self.points, self.vectors, self.logs, self.rngs = points, vectors.copy(), logs, rngs

    def advance(self, model: _Model, iterations: int) -> Segment:
        path, accepted = np.empty((iterations, *self.vectors.shape)), 0
        for iteration in range(iterations):
            checkpoint()
            moves = [self._propose(model, chain) for chain in range(len(self.points))]
            logs = model.density.at_points([move.candidate for move in moves])
            for chain, (move, log) in enumerate(zip(moves, logs, strict=True)):
                log_acceptance = log - self.logs[chain] + move.log_ratio
                if log_acceptance > -self.rngs[chain].standard_exponential():
                    self.points[chain], self.vectors[chain] = move.candidate, move.vector
                    self.logs[chain] = log
                    accepted += 1
            path[iteration] = self.vectors
        return Segment(path, accepted)

    def _propose(self, model: _Model, chain: int) -> _Move:
        current = self.points[chain]
        answer: Any = model.proposal(copied(current), self.rngs[chain])
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise DataError(f"a proposal must return (candidate, log ratio); got {answer!r}")
        candidate, log_ratio = answer
        vector = model.layout.flatten(candidate, "the candidate")
        if not np.isfinite(vector).all():
            raise DataError(f"the proposal went from {describe(current)} to {describe(candidate)}")
        if not model.density.bounds.contains(vector):
            return _Move(current, vector, -inf)  # the density never sees it
        if not (isinstance(log_ratio, float | Real) and log_ratio == log_ratio):
            raise DataError(
                f"the log ratio of a proposal must be one number; got {log_ratio!r} for the move "
                f"from {describe(current)} to {describe(candidate)}"
            )
        return _Move(copied(candidate), vector, float(log_ratio))


def _default_warmup(layout: Layout) -> int:
    # A covariance has d² entries to learn.
    return min(700 + 130 * layout.size + 10 * layout.size**2, _LONGEST_DEFAULT_WARMUP)


def _as_given(start: Point, discrete: bool, layout: Layout) -> Point:
    parts = layout.parts(copied(start))
    return layout.whole(
        {
            name: parts[name].astype(np.float64) if shape and not discrete else parts[name]
            for name, shape in layout.shapes.items()
        }
    )
