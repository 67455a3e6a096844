"""How long each long call can keep Ctrl-C waiting, or its bar still; and what a bar costs.

A timer asks the main thread every 20 ms to handle a signal, as Ctrl-C would. Each call is stopped
after a while, and the time until all its threads are idle counts as a wait too.
"""

import signal
import sys
import time
import timeit
import warnings
from contextlib import suppress
from unittest.mock import patch

import numpy as np

from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call
from benchmarks.harness import print_table
from tests.support.caller import wait_until_idle
from tests.support.long_calls import LONG_CALLS

SIZE, MOST_SECONDS = 10, 10.0


def waits(call):
    heard, drawn = [time.monotonic()], [time.monotonic()]

    def hear(*_):
        heard.append(time.monotonic())
        if heard[-1] - heard[0] > MOST_SECONDS:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, hear)
    redraw = patch("beliefnet._progress._Line.redraw", lambda _: drawn.append(time.monotonic()))
    with redraw, suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    drawn.append(time.monotonic())
    wait_until_idle()
    return drawn[-1] - drawn[0], np.diff([*heard, time.monotonic()]).max(), np.diff(drawn).max()


def call_rows(names):
    for name in names:
        LONG_CALLS[name](0)()
        yield name, *waits(LONG_CALLS[name](SIZE))


def cost_rows():
    for name, function in (("a long call", long_call(lambda: None)), ("a checkpoint", checkpoint)):
        yield name, 1e4 * min(timeit.repeat(function, number=100, repeat=1_000))


def main(names=LONG_CALLS):
    warnings.simplefilter("ignore")
    print_table("What a quick call pays", ["for", "microseconds"], cost_rows())
    columns = ["call", "seconds run", "longest wait for Ctrl-C", "longest pause of the bar"]
    print_table("Long calls", columns, call_rows(names))


if __name__ == "__main__":
    main(sys.argv[1:] or LONG_CALLS)
