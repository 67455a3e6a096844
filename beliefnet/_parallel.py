"""Independent tasks on joblib or on threads, and the checkpoints at which they stop.

joblib is imported where it is used, since code that only reads a file has checkpoints too.
"""

import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, Generic, TypeVar

from beliefnet._progress import Audience, audience, progress_bar
from beliefnet.errors import ArgumentError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

# For the task that is running and each one around it, whether its caller has left.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def worker_count(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` means on this machine, by joblib's convention."""
    if n_jobs is None:
        import joblib

        return int(joblib.effective_n_jobs(None))  # 1, unless `parallel_config` sets another
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ArgumentError(f"n_jobs must be a whole number other than 0; got {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, _core_count() + 1 + n_jobs)


def parallel_map(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    n_jobs: int | None,
    on_result: Callable[[], object] = lambda: None,
) -> list[Result]:
    """`[function(shared, task) for task in tasks]`, on threads or on the joblib backend in force.

    On a cluster `shared` travels to each worker once, and a task sees copies: it must return what
    it makes. A long task calls `checkpoint` between bounded pieces of work.
    """
    import joblib

    n_workers, job = worker_count(n_jobs), _Job(function, shared)
    n_jobs = (n_jobs or n_workers) if len(tasks) > 1 else 1
    # Processes map large arrays, and kernels would be compiled anew for read-only ones.
    options = {"prefer": "threads", "mmap_mode": "c"}
    try:
        pool = joblib.Parallel(n_jobs, **options, return_as="generator")
    except ValueError:  # the "multiprocessing" backend gives its results all at once
        pool = joblib.Parallel(n_jobs, **options)
    results = []
    try:
        for result in pool(joblib.delayed(_Job.run)(job, task) for task in tasks):
            results.append(result)
            on_result()
    finally:
        job.abandoned.set()
    return results


def aside(function: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Result:
    """One task on another thread, while this one only waits, and so always gets a Ctrl-C."""
    job, thread = _Job(function, shared), ThreadPoolExecutor(1)
    try:
        done = thread.submit(job.run, task)
        thread.shutdown(wait=False)
        return done.result()
    finally:
        job.abandoned.set()


class Crew:
    """Threads that stay for the length of one call, for batches too short to start joblib for."""

    def __init__(self, n_jobs: int | None) -> None:
        self.size = worker_count(n_jobs)
        # It starts threads on first use, and they end when it is collected.
        self._pool = ThreadPoolExecutor(max(1, self.size - 1))

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        results: list[Any] = [None] * len(tasks)
        pending = deque(enumerate(tasks))

        def work() -> None:
            try:
                for position, task in _drain(pending):
                    checkpoint()
                    results[position] = function(task)
            finally:
                pending.clear()  # after an error or Ctrl-C, the others stop too

        others = [self._pool.submit(work) for _ in range(min(self.size, len(tasks)) - 1)]
        work()
        for other in others:
            if not other.cancel():
                other.result()
        return results

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (1,)  # on a cluster the other cores have tasks of their own


def checkpoint() -> None:
    """Stop a task whose caller has left, as Ctrl-C reaches only the main thread; redraw the bar."""
    for abandoned in _abandoned.get():
        if abandoned.is_set():
            raise KeyboardInterrupt
    if line := audience.get().line:
        line.redraw()


def counted(pieces: Collection[Task]) -> Iterator[Task]:
    """Pieces of work of about one size, each with a checkpoint and a share of the bar."""
    if len(pieces) < 2:  # a small call need not pay for a bar
        checkpoint()
        yield from pieces
        return
    with progress_bar(None, len(pieces), True) as bar:
        for piece in pieces:
            checkpoint()
            yield piece
            bar.update()


@cache
def _core_count() -> int:
    import joblib

    return int(joblib.cpu_count())  # it reads several files, which takes as long as a small search


def _drain(pending: deque[Task]) -> Iterator[Task]:
    while True:
        try:
            yield pending.popleft()
        except IndexError:  # testing first would race with the other threads
            return


class _Job(Generic[Shared, Task, Result]):
    def __init__(self, function: Callable[[Shared, Task], Result], shared: Shared) -> None:
        self.function, self.shared = function, shared
        self.abandoned = threading.Event()
        self._callers = (*_abandoned.get(), self.abandoned)
        self._audience = Audience(audience.get().line, muted=True)  # a task has no bar of its own

    def run(self, task: Task) -> Result:
        callers, before = _abandoned.set(self._callers), audience.set(self._audience)
        try:
            return self.function(self.shared, task)
        finally:
            _abandoned.reset(callers)
            audience.reset(before)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self.function, self.shared)

    def __sizeof__(self) -> int:
        # joblib's Dask backend sends an argument once, not with each task, if it looks large.
        return 1 << 20
