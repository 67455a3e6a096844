"""What both samplers share: advancing all chains in rounds, thinning, progress and Ctrl-C."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import joblib
import numpy as np

from beliefnet._arguments import check_integer
from beliefnet._arrays import Floats, check_size
from beliefnet._parallel import parallel_map, worker_count
from beliefnet._progress import progress_bar
from beliefnet.errors import ConvergenceWarning, warn
from beliefnet.mcmc.layout import Layout
from beliefnet.mcmc.trace import Trace

#: The default limit on the numbers that a run keeps (1 GB).
MAX_SIZE = 2**27

# Ctrl-C loses the round under way, so rounds are short. On workers each has a fixed cost.
_SECONDS_A_ROUND, _SECONDS_A_ROUND_ON_WORKERS = 0.1, 5.0
_LONGEST_ROUND = 250
_VALUES_A_ROUND = 2**22


class SamplingInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a sampler. `trace` holds the draws so far, the same number for each chain.

    >>> from beliefnet.mcmc import metropolis_hastings
    >>> try:
    ...     trace = metropolis_hastings(lambda x: -x * x / 2, 0.0, seed=0)
    ... except SamplingInterrupted as stopped:
    ...     trace = stopped.trace
    """

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.trace = trace

    @property
    def draws(self) -> Floats:
        """The draws of `trace`, of shape (chain, draw, dimension)."""
        return self.trace.draws

    def __str__(self) -> str:
        return f"stopped after {self.draws.shape[1]:,} draws a chain, which are in .trace"


@dataclass(frozen=True)
class Schedule:
    """How long the chains run."""

    chains: int
    draws: int
    warmup: int
    thin: int

    def __post_init__(self) -> None:
        for name, minimum in (("draws", 1), ("warmup", 0), ("thin", 1)):
            object.__setattr__(self, name, check_integer(name, getattr(self, name), minimum))


class Segment(NamedTuple):
    """Consecutive iterations of some chains."""

    values: Floats  # (iteration, chain, dimension)
    accepted: float
    divergences: int = 0
    max_depth_hits: int = 0


class Group(Protocol):
    """One chain, or several that move in step. How iterations are cut into calls has no effect."""

    def advance(self, model: Any, iterations: int) -> Segment: ...


_Task: TypeAlias = tuple[Group, str, tuple[Any, ...]]
_CallEach: TypeAlias = Callable[[list[_Task]], list[tuple[Group, Any]]]


class Run:
    """Groups of chains on one `model`, which holds the user's functions and never changes.

    `limits` are the bounds, if the chains move in free coordinates.
    """

    def __init__(
        self,
        model: Any,
        groups: Sequence[Group],
        schedule: Schedule,
        n_jobs: int | None,
        limits: Floats | None = None,
    ) -> None:
        self.groups, self.schedule = list(groups), schedule
        self.layout: Layout = model.layout
        self._on_workers = len(groups) > 1 and uses_workers(n_jobs)
        self._call_each = _on_workers(model, n_jobs) if self._on_workers else _here(model)
        self._draws = np.empty((schedule.chains, schedule.draws, self.layout.size))
        self._iterations, self._accepted, self._divergences = 0, 0.0, 0
        self._max_depth_hits, self._limits = 0, limits
        self._round = 1

    def complete(self, warm_up: Callable[["Run"], None], progress: bool) -> Trace:
        """Warm up, sample, and warn of anything that is doubtful in the result."""
        iterations = self.schedule.draws * self.schedule.thin
        try:
            with progress_bar("Sampling", self.schedule.warmup + iterations, progress) as self._bar:
                warm_up(self)
                self._in_rounds(iterations, self._keep)
            trace = self._trace()
            doubts = trace.doubts()
        except KeyboardInterrupt:
            raise SamplingInterrupted(self._trace()) from None
        if doubts:
            warn(" ".join(doubts), ConvergenceWarning)
        return trace

    def discard_warmup(self) -> None:
        self._in_rounds(self.schedule.warmup, lambda segments: None)

    def each(self, method: str, iterations: int, *arguments: Any) -> list[Any]:
        """One round: what `group.method(model, iterations, *arguments)` gives for each group."""
        tasks = [(group, method, (iterations, *arguments)) for group in self.groups]
        answers = self._call_each(tasks)
        self.groups = [group for group, _ in answers]
        self._bar.update(iterations)
        return [result for _, result in answers]

    def _in_rounds(self, iterations: int, use: Callable[[list[Segment]], None]) -> None:
        longest = max(1, _VALUES_A_ROUND // (self.schedule.chains * self.layout.size))
        if self._on_workers:
            seconds, growth = _SECONDS_A_ROUND_ON_WORKERS, 20
        else:
            seconds, growth, longest = _SECONDS_A_ROUND, 2, min(longest, _LONGEST_ROUND)
        while iterations:
            length, started = min(self._round, iterations), time.perf_counter()
            use(self.each("advance", length))
            iterations -= length
            factor = min(growth, seconds / (time.perf_counter() - started + 1e-9))
            self._round = min(longest, max(1, int(length * factor)))

    def _keep(self, segments: list[Segment]) -> None:
        values = np.concatenate([segment.values for segment in segments], axis=1)
        done, past = divmod(self._iterations, self.schedule.thin)
        kept = values[self.schedule.thin - 1 - past :: self.schedule.thin]
        self._draws[:, done : done + len(kept)] = kept.swapaxes(0, 1)
        self._accepted += sum(segment.accepted for segment in segments)
        self._divergences += sum(segment.divergences for segment in segments)
        self._max_depth_hits += sum(segment.max_depth_hits for segment in segments)
        self._iterations += len(values)

    def _trace(self) -> Trace:
        moves = self._iterations * self.schedule.chains
        draws = self._draws[:, : self._iterations // self.schedule.thin]
        rate = self._accepted / moves if moves else np.nan
        return Trace(
            draws,
            self.layout,
            rate,
            self._divergences,
            max_depth_hits=self._max_depth_hits,
            limits=self._limits,
        )


def uses_workers(n_jobs: int | None) -> bool:
    """Whether chains leave this thread. For None, `joblib.parallel_config` decides."""
    worker_count(n_jobs)
    return bool(joblib.effective_n_jobs(n_jobs) > 1)


def check_trace_size(chains: int, draws: int, dimension: int, max_size: int) -> None:
    size = check_integer("chains", chains, 1) * check_integer("draws", draws, 1) * dimension
    check_size("the trace would hold", size, max_size, "keep fewer draws and raise thin", "numbers")


def _here(model: Any) -> _CallEach:
    return lambda tasks: [_call(model, task) for task in tasks]


def _on_workers(model: Any, n_jobs: int | None) -> _CallEach:
    backend, _ = joblib.parallel.get_active_backend()
    client = getattr(backend, "client", None)
    if client is None:
        return partial(parallel_map, _call, model, n_jobs=n_jobs)
    # joblib would send the model, and the data in it, to a Dask cluster anew for each round.
    [sent] = client.scatter([model], broadcast=True, hash=False)
    submit = partial(client.submit, pure=False, **backend.submit_kwargs)
    return lambda tasks: client.gather([submit(partial(_call, task=task), sent) for task in tasks])


def _call(model: Any, task: _Task) -> tuple[Group, Any]:
    # In another process the group is a copy, so it travels back with its result.
    group, method, arguments = task
    return group, getattr(group, method)(model, *arguments)
