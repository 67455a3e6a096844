"""`warm_up`, and the processes among which it shares the workloads.

numba compiles one function at a time in a process, so threads would not help. multiprocessing would
run the user's script again in each worker. So these are plain interpreters, which take their
workloads from a folder. It starts with an empty file for each, which a worker claims by renaming.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numba

from beliefnet._compile import cache_folder
from beliefnet._parallel import worker_count
from beliefnet._progress import long_call, progress_bar
from beliefnet.errors import BeliefNetError
from beliefnet.warming.worker import DONE, NO_ROOM, WAITING
from beliefnet.warming.workloads import WORKLOADS

_WORKER = "beliefnet.warming.worker"
_REMEDY = "set NUMBA_CACHE_DIR to a folder that can be written and has room"


@long_call
def warm_up(*, n_jobs: int | None = -1, progress: bool = True) -> None:
    """Compile every kernel and store the result, so that no later call or process has to wait.

    It is for building an image, or for running once before a cluster's jobs start. It uses `n_jobs`
    processes, and skips what is already stored. If nothing can be stored, it raises an error.

    >>> import beliefnet as bn
    >>> bn.warm_up()  # doctest: +SKIP
    """
    n_workers = min(worker_count(n_jobs), len(WORKLOADS))
    if numba.config.DISABLE_JIT:
        return
    _check_cache()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="beliefnet")))
        for workload in WORKLOADS:
            (folder / workload.__name__).with_suffix(WAITING).touch()
        logs = [folder / f"{number}.log" for number in range(n_workers)]
        running = {_start(folder, log, stack): log for log in logs}
        with progress_bar("warm-up", len(WORKLOADS), progress) as bar:
            while running:
                time.sleep(0.05)
                for ended in [worker for worker in running if worker.poll() is not None]:
                    _check_exit(ended.returncode, running.pop(ended))
                bar.update(len(list(folder.glob(f"*{DONE}"))) - bar.done)


def _check_cache() -> None:
    folder, asked = cache_folder(), numba.config.CACHE_DIR
    # numba would go on to another folder, which is not the one that the user will ship or share.
    if asked and not (folder and folder.is_relative_to(asked)):
        raise BeliefNetError(f"compiled code cannot be stored in {asked}", remedy=_REMEDY)
    if folder is None:
        places = "beside the package or in the user's cache folder"
        raise BeliefNetError(f"compiled code cannot be stored {places}", remedy=_REMEDY)


def _start(folder: Path, log: Path, stack: ExitStack) -> "subprocess.Popen[bytes]":
    """A worker with this process's packages and cache, which ends when `stack` does."""
    if not sys.executable or hasattr(sys, "frozen"):
        raise BeliefNetError("warm_up cannot start Python from a frozen or embedded program")
    own = {
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "NUMBA_CACHE_DIR": str(numba.config.CACHE_DIR),
    }
    with log.open("wb") as output:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", _WORKER, str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=os.environ | own,
        )
    stack.callback(worker.wait)
    stack.callback(worker.kill)  # numba writes whole files or none
    return worker


def _check_exit(status: int, log: Path) -> None:
    if status == NO_ROOM:
        raise BeliefNetError("not all of the compiled code could be stored", remedy=_REMEDY)
    if status < 0:
        problem = f"a process that was compiling was ended by signal {-status}"
        remedy = "if memory ran out, lower n_jobs"
        raise BeliefNetError(problem, remedy=remedy, options={"jobs": "n_jobs"})
    if status:
        said = log.read_text(encoding="utf-8", errors="replace").strip()
        raise BeliefNetError(f"a process that was compiling failed:\n{said}")
