"""Timing one call in a process of its own, to measure its memory or to stop it."""

import contextlib
import multiprocessing
import re
import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import timed

MOST_BYTES = 16 * 2**30


class Run(NamedTuple):
    seconds: float
    gigabytes: float | None  # None if it ran out of time or died

    def shown(self):
        return self.seconds if self.gigabytes else f"unfinished after {self.seconds:.3g}"

    def against(self, our_seconds):
        """This run's time, and how many times faster we were."""
        ratio = self.seconds / our_seconds
        return [self.shown(), ratio if self.gigabytes else f"over {int(ratio):,}"]


def run_apart(prepare, most_seconds):
    """Time the function that `prepare()` returns."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_report, args=(prepare, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        start = time.perf_counter()
        with contextlib.suppress(EOFError):
            if ours.poll(most_seconds):
                return ours.recv()
        return Run(time.perf_counter() - start, None)
    finally:
        process.kill()
        process.join()


def _report(prepare, pipe):
    call = prepare()
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    pipe.send("starting")
    seconds, _ = timed(call, repeats=1)
    pipe.send(Run(seconds, _peak_bytes() / 1e9))


def _peak_bytes():
    """Of this process alone. On Linux, `ru_maxrss` starts from the parent's peak."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
