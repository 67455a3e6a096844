"""Hamiltonian Monte Carlo, and the tuning of its step size and mass matrix."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from beliefnet._arguments import Seed, check_integer, check_number, generator
from beliefnet._arrays import Floats
from beliefnet._progress import long_call
from beliefnet.mcmc.bounds import Bounds
from beliefnet.mcmc.density import Density, LogDensity, check_possible, check_still_near
from beliefnet.mcmc.gradient import Surface
from beliefnet.mcmc.layout import Point, read_starts
from beliefnet.mcmc.running import MAX_SIZE, Run, Schedule, Segment, check_trace_size
from beliefnet.mcmc.trace import Trace
from beliefnet.mcmc.trajectories import State, Trajectory


@long_call
def hamiltonian(
    log_density: LogDensity,
    gradient: Callable[[Any], Any],
    initial: Point = None,
    *,
    initials: Any = None,
    bounds: Any = None,
    draws: int = 1_000,
    warmup: int = 1_000,
    chains: int = 4,
    thin: int = 1,
    steps: int | None = None,
    max_depth: int = 10,
    target_acceptance: float = 0.8,
    check_gradient: bool = True,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
    max_size: int = MAX_SIZE,
) -> Trace:
    """Sample from a smooth density by following its gradient.

    `gradient` gives the gradient of `log_density` in the form of the point, and is checked against
    finite differences first. Trajectories end by the No-U-Turn rule, within 2**`max_depth` leapfrog
    steps, or after exactly `steps`. Warmup learns a diagonal mass matrix, and a step size that
    gives `target_acceptance`. Divergences, and trajectories that `max_depth` cut short, are counted
    in the trace, and warn. The other options are those of `metropolis_hastings`.

    >>> trace = hamiltonian(lambda x: -x * x / 2, lambda x: -x, 1.0, warmup=200, seed=0)
    >>> trace.converged, trace.divergences, round(trace.draws.std())
    (True, 0, 1)
    """
    check_trace_size(chains, draws, 1, max_size)
    layout, starts, vectors = read_starts(initial, initials, chains)
    check_trace_size(chains, draws, layout.size, max_size)
    schedule = Schedule(chains, draws, warmup, thin)
    settings = _Settings(
        schedule.warmup,
        None if steps is None else check_integer("steps", steps, 1),
        check_integer("max_depth", max_depth, 1),
        check_number("target_acceptance", target_acceptance, 0, 1, exclusive=True),
    )
    density = Density(log_density, Bounds(bounds, layout))
    surface = Surface(density, gradient)
    density.bounds.check_starts(vectors, strictly=True)
    free = density.bounds.to_free(vectors)
    check_possible(starts, density.at_free(free))
    if check_gradient:
        surface.check_gradient(free[0])
    groups = [
        _Chain(State(position, *surface.at(position)), settings, rng)
        for position, rng in zip(free, generator(seed).spawn(chains), strict=True)
    ]
    run = Run(surface, groups, schedule, n_jobs, density.bounds.limits)
    return run.complete(Run.discard_warmup, progress)


class _Settings(NamedTuple):
    warmup: int
    steps: int | None
    max_depth: int
    target_acceptance: float


class _DualAveraging:
    """Hoffman and Gelman's search for the step size that gives a mean acceptance."""

    def __init__(self, step: float) -> None:
        self.count, self.shortfall = 0, 0.0
        self.centre, self.log_average = math.log(10 * step), math.log(step)

    def next_step(self, shortfall: float) -> float:
        self.count += 1
        self.shortfall += (shortfall - self.shortfall) / (self.count + 10)
        log_step = max(self.centre - math.sqrt(self.count) / 0.05 * self.shortfall, -300)
        self.log_average += (log_step - self.log_average) * self.count**-0.75
        return math.exp(min(log_step, 300))


class _Chain:
    def __init__(self, state: State, settings: _Settings, rng: np.random.Generator) -> None:
        self.state, self.settings, self.rng = state, settings, rng
        self.variances = np.ones(len(state.position))
        self.iteration, self.step = 0, 1.0
        self.window: list[Floats] = []
        self.window_edges = _window_edges(settings.warmup)

    def advance(self, surface: Surface, iterations: int) -> Segment:
        path = np.empty((iterations, 1, len(self.variances)))
        accepted, divergences, hits = 0.0, 0, 0
        with np.errstate(all="ignore"):  # a step that overflows is reported as a divergence
            if not self.iteration:
                self._restart_step(surface)
            for row in path:
                trajectory = self._move(surface)
                acceptance = sum(trajectory.acceptances) / len(trajectory.acceptances)
                self.iteration += 1
                if self.iteration <= self.settings.warmup:
                    self._adapt(surface, acceptance)
                row[0] = self.state.position
                accepted, divergences = accepted + acceptance, divergences + trajectory.diverged
                hits += trajectory.cut_short
        return Segment(surface.density.bounds.from_free(path)[0], accepted, divergences, hits)

    def _move(self, surface: Surface) -> Trajectory:
        trajectory = Trajectory(surface, self.state, self.variances, self.rng)
        if self.settings.steps is None:
            self.state = trajectory.no_u_turn(self.step, self.settings.max_depth)
        else:  # a path of constant length could come back to its start every time
            step = self.step * self.rng.uniform(0.5, 1.2)
            self.state = trajectory.fixed(step, self.settings.steps)
        return trajectory

    def _adapt(self, surface: Surface, acceptance: float) -> None:
        check_still_near(self.state.position)
        self.step = self.search.next_step(self.settings.target_acceptance - acceptance)
        self.window.append(self.state.position)
        if self.iteration in self.window_edges[1:]:
            variances = np.var(self.window, axis=0)
            moved = np.ptp(self.window, axis=0) > 0
            self.variances = np.where(moved, variances, self.variances)
            self._restart_step(surface)
        if self.iteration in self.window_edges:
            self.window = []
        if self.iteration == self.settings.warmup:
            self.step, self.window = math.exp(self.search.log_average), []

    def _restart_step(self, surface: Surface) -> None:
        """Double or halve the step until one leapfrog step is accepted about half the time."""
        growing = self._step_is_safe(surface)
        for _ in range(100):
            self.step *= 2 if growing else 0.5
            if self._step_is_safe(surface) != growing:
                break
        self.step /= 2 if growing else 1
        self.search = _DualAveraging(self.step)

    def _step_is_safe(self, surface: Surface) -> bool:
        trial = Trajectory(surface, self.state, self.variances, self.rng)
        trial.fixed(self.step, 1)
        return trial.acceptances[0] > 0.5


def _window_edges(warmup: int) -> list[int]:
    """Doubling windows for the variances, between two stretches that tune only the step."""
    if warmup < 40:
        return []
    edges, end, length = [min(75, warmup // 6)], warmup - max(20, warmup // 10), 25
    while edges[-1] + 3 * length <= end:
        edges.append(edges[-1] + length)
        length *= 2
    return [*edges, end]
