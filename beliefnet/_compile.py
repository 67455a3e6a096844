"""The decorators that turn a hot loop into machine code. docs/architecture.md has the rules.

tests/test_compile.py checks each thing that is assumed of numba here.
"""

import functools
import inspect
import logging
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from beliefnet._parallel import aside, checkpoint
from beliefnet._progress import say
from beliefnet.errors import Function

_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)  # a full disk, or a file cut short
# Without its runtime numba cannot allocate, but neither does it count references to each array
# that is sliced or passed on, which can cost several times as much as a short loop.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ONCE = "compiling for this machine; later runs reuse the result and start quickly"
_EVERY_TIME = (
    "compiling for this machine, as every run will, because the result cannot be stored; "
    "set NUMBA_CACHE_DIR to a folder that can be written and has room"
)

#: numba's dispatcher for each kernel that Python has called, by the kernel's own function.
dispatchers: dict[Callable[..., Any], Any] = {}
_notice: ContextVar[str | None] = ContextVar("notice", default=None)  # set where ours compile


def kernel(function: Function) -> Function:
    """A loop that Python calls too: compiled on first use, kept on disk, free of the GIL.

    Each call from Python is a `checkpoint`.
    """
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # machine code overflows in silence
    # numba names a cache file after the function. It notices neither a change to another file
    # than the function's own, nor that indices are now to be checked.
    checked = "_checked" if numba.config.BOUNDSCHECK else ""
    function.__qualname__ += f"_{_checksum_with_imports(function.__module__):08x}{checked}"

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        checkpoint()
        try:
            return (dispatchers.get(function) or _dispatcher(function, cache=True))(*arguments)
        except _CACHE_ERRORS:
            return _dispatcher(function, cache=False)(*arguments)

    overload(call, jit_options=_OPTIONS, strict=False)(lambda *arguments: function)
    return cast(Function, call)


def subkernel(function: Function) -> Function:
    """A function that kernels call. Called from Python, it is not compiled."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A subkernel so short that calling it would take longer than running it."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


def reassociated(function: Function) -> Function:
    """An inlined subkernel whose sums may be added in any order, which lets them vectorise."""
    options = {**_OPTIONS, "fastmath": {"reassoc"}}
    return cast(Function, register_jitable(**options, forceinline=True)(function))


def pasted(function: Function) -> Function:
    """A subkernel put into its caller's text: it is optimised only once, and may return a view."""
    return cast(Function, numba.njit(inline="always")(function))


def cache_folder() -> Path | None:
    """Where numba keeps the code of this folder's files, or None if it can write nowhere."""
    try:
        return Path(numba.njit(cache_folder, cache=True).stats.cache_path)
    except RuntimeError:
        return None


def _dispatcher(function: Callable[..., Any], cache: bool) -> Any:
    try:
        dispatcher = numba.njit(function, nogil=True, cache=cache, **_OPTIONS)
    except RuntimeError:  # no directory is writable
        dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
    # numba calls this for each new signature. LLVM's callbacks would swallow a Ctrl-C.
    dispatcher.compile = functools.partial(aside, _load_or_compile, dispatcher)
    dispatchers[function] = dispatcher
    return dispatcher


def _load_or_compile(dispatcher: Any, signature: Any) -> Any:
    folder = dispatcher.stats.cache_path
    _notice.set(_ONCE if folder else _EVERY_TIME)
    with suppress(EOFError, pickle.UnpicklingError):
        return type(dispatcher).compile(dispatcher, signature)
    for damaged in Path(folder).glob(f"*{dispatcher.py_func.__qualname__}-*"):
        damaged.unlink(missing_ok=True)
    return type(dispatcher).compile(dispatcher, signature)


class _Passes(event.Listener):  # type: ignore[misc]
    """Hears of each pass of the compiler. Loading from the cache has none."""

    def on_start(self, started: event.Event) -> None:
        if notice := _notice.get():
            _explain_the_wait(notice)
            checkpoint()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:run_pass", _Passes())


def _checksum_with_imports(module: str) -> int:
    """Of a module's source, and all that it imports from its package, however indirectly."""
    reached, pending = {}, [module]
    while pending:
        if (name := pending.pop()) not in reached and name in sys.modules:
            reached[name], imported = _survey(name)
            pending += imported
    return zlib.crc32(repr(sorted(reached.items())).encode())


@functools.cache
def _survey(module: str) -> tuple[int, list[str]]:
    """The checksum of a module's source, and the names that it imports from its package."""
    source, imported = Path(inspect.getfile(sys.modules[module])).read_bytes(), []
    statement = rf"(?m)^(?:from|import) ({module.split('.')[0]}[\w.]*)(?: import (\([^)]*|.*))?"
    for origin, names in re.findall(statement, source.decode()):
        imported += [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))]
    return zlib.crc32(source), imported


@functools.cache
def _explain_the_wait(notice: str) -> None:
    logger = logging.getLogger("beliefnet")
    logger.info(notice)
    if not (logger.isEnabledFor(logging.INFO) and _shows_notes(logger)):
        say(f"beliefnet: {notice}")


def _shows_notes(logger: logging.Logger) -> bool:
    """Whether the user's own logging puts the notice on the screen."""
    unseen = (logging.FileHandler, logging.NullHandler)
    if any(own.level <= logging.INFO and not isinstance(own, unseen) for own in logger.handlers):
        return True
    return logger.propagate and logger.parent is not None and _shows_notes(logger.parent)
