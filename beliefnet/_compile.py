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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable

from beliefnet.errors import Function

_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)  # a full disk, or a file cut short
# Without its runtime numba cannot allocate, but neither does it count references to each array
# that is sliced or passed on, which can cost several times as much as a short loop.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A loop that Python calls too: compiled on first use, kept on disk, free of the GIL."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # machine code overflows in silence
    # numba names a cache file after the function. It notices neither a change to another file
    # than the function's own, nor that indices are now to be checked.
    checked = "_checked" if numba.config.BOUNDSCHECK else ""
    function.__qualname__ += f"_{_checksum_with_imports(function.__module__):08x}{checked}"
    compiled = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            if compiled is None:
                compiled = _compile(function, arguments, cache=True)
            return compiled(*arguments)
        except _CACHE_ERRORS:
            compiled = _compile(function, arguments, cache=False)
            return compiled(*arguments)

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


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...], cache: bool) -> Any:
    try:
        compiled = numba.njit(function, nogil=True, cache=cache, **_OPTIONS)
    except RuntimeError:  # no directory is writable
        compiled = numba.njit(function, nogil=True, **_OPTIONS)
    folder = compiled.stats.cache_path
    kept = list(Path(folder).glob(f"*{function.__qualname__}-*")) if folder else []
    if not kept:
        _explain_the_wait()
    # LLVM's callbacks would swallow a Ctrl-C, so this thread only waits.
    compiler = ThreadPoolExecutor(1)
    done = compiler.submit(compiled.compile, tuple(map(numba.typeof, arguments)))
    compiler.shutdown(wait=False)
    if isinstance(done.exception(), _CACHE_ERRORS):
        for path in kept:  # so that the next run can keep its code again
            path.unlink(missing_ok=True)
    done.result()
    return compiled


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
def _explain_the_wait() -> None:
    logging.getLogger("beliefnet").info(
        "compiling for this machine; later runs reuse the result and start quickly"
    )
