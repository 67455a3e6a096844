"""What someone who waits for a call sees: one bar at a time, on a terminal or in a notebook.

The outermost `long_call` opens a line, which shows its name and the time so far. The outermost
`progress_bar` inside puts its count there. Each `checkpoint` redraws the line, so nothing is passed
down, and a call that ends within two seconds does no more than read the clock.
"""

import functools
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import Any, NamedTuple, cast

from beliefnet.errors import Function

_SECONDS_BEFORE_A_BAR, _SECONDS_BETWEEN_DRAWINGS = 2.0, 0.1
_TIME, _COUNT = "{desc} [{elapsed}]", "{desc}: {n:,} [{elapsed}]"
_SHARE = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
_screen = threading.Lock()  # held by the line that is showing, since threads each have their own


class Bar:
    """A count of work done, out of a `total` if that is known."""

    def __init__(self, description: str, total: int | None, line: "_Line | None") -> None:
        self.description, self.total, self._line = description, total, line
        self.done, self.started = 0, monotonic()

    def update(self, amount: int = 1) -> None:
        self.done += amount
        if self._line is not None:
            self._line.redraw()


class _Line:
    """Shows the `whole` of a call, or a `part` of it that keeps a count and has lasted a while."""

    def __init__(self, description: str) -> None:
        self.whole = Bar(description, None, None)
        self.part: Bar | None = None
        self._due = self.whole.started + _SECONDS_BEFORE_A_BAR
        self._shown: tuple[Bar, Any] | None = None
        self._lock = threading.RLock()  # a call's tasks redraw it too

    def redraw(self) -> None:
        if (now := monotonic()) < self._due:
            return
        with self._lock:
            if now < self._due:
                return
            self._due, bar = now + _SECONDS_BETWEEN_DRAWINGS, self.part
            if bar is None or now - bar.started < _SECONDS_BEFORE_A_BAR / 2:
                bar = self.whole
            if self._shown is None or self._shown[0] is not bar:
                self._show(bar)
            if self._shown is not None:
                self._shown[1].n = bar.done
                self._shown[1].refresh(nolock=True)  # a Ctrl-C here would leave tqdm's lock held

    def erase(self, only: Bar | None = None) -> None:
        with self._lock:
            if self._shown is not None and only in (None, self._shown[0]):
                (_, meter), self._shown = self._shown, None
                _screen.release()
                meter.close()

    def close(self) -> None:
        with self._lock:
            self._due = float("inf")
            self.erase()

    def _show(self, bar: Bar) -> None:
        self.erase()
        if not is_watched():
            self._due = float("inf")
        elif not _screen.locked():
            meter = _meter(bar, _TIME if bar is self.whole else _SHARE if bar.total else _COUNT)
            if _screen.acquire(blocking=False):
                self._shown = bar, meter


class Audience(NamedTuple):
    """The line of the call in progress, and whether the code now running may put a bar on it."""

    line: _Line | None = None
    muted: bool = False


_NOBODY = Audience()
audience: ContextVar[Audience] = ContextVar("audience", default=_NOBODY)


def long_call(function: Function) -> Function:
    """Honour a public function's `progress` option, for itself and for all that it calls."""
    name = function.__qualname__.removesuffix(".__init__")

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return _watching(name, options.get("progress", True), function, arguments, options)

    return cast(Function, call)


def long_method(method: Function) -> Function:
    """`long_call`, for an estimator, which keeps its options as attributes."""

    @functools.wraps(method)
    def call(self: Any, /, *arguments: Any, **options: Any) -> Any:
        return _watching(type(self).__name__, self.progress, method, (self, *arguments), options)

    return cast(Function, call)


def _watching(name: str, wanted: bool, function: Any, arguments: Any, options: Any) -> Any:
    line, muted = audience.get()
    if muted or (wanted and line):
        return function(*arguments, **options)
    own = _Line(name) if wanted else None
    token = audience.set(Audience(own or line, muted=not wanted))
    try:
        return function(*arguments, **options)
    finally:
        audience.reset(token)
        if own:
            own.close()


@contextmanager
def progress_bar(description: str | None, total: int | None, progress: bool) -> Iterator[Bar]:
    """A count, which shows unless one around it does. By default it has the long call's name."""
    line, muted = audience.get()
    if line is None or muted or not progress or line.part:
        yield Bar("", total, line)
        return
    line.part = bar = Bar(description or line.whole.description, total, line)
    try:
        yield bar
    finally:
        line.part = None
        line.erase(bar)


def is_watched() -> bool:
    """Whether stderr is a terminal or a notebook, and this is not one of many workers."""
    import multiprocessing

    if multiprocessing.parent_process() is not None:
        return False
    if type(sys.stderr).__module__.startswith("ipykernel"):
        return True
    # A program with no console has None there, and one that logs may have a bare `write`.
    return hasattr(sys.stderr, "isatty") and sys.stderr.isatty()


def say(message: str) -> None:
    """Tell whoever is watching, above the bar."""
    if line := audience.get().line:
        line.erase()
    if is_watched():
        print(message, file=sys.stderr, flush=True)


def _meter(bar: Bar, layout: str) -> Any:
    """A tqdm bar that is not drawn until it is refreshed."""
    with warnings.catch_warnings(action="ignore"):  # that a notebook has no widgets; text will do
        from tqdm.auto import tqdm

    layout += "\r"  # or a warning would follow on the bar's line, and an echoed ^C would wrap it
    meter = tqdm(
        desc=bar.description,
        total=bar.total,
        bar_format=layout,
        leave=False,
        position=0,
        delay=1e-6,
    )
    if not meter.disable:  # as TQDM_DISABLE makes it
        meter.start_t -= monotonic() - bar.started
    return meter
