"""A process that makes long calls, to be watched and interrupted.

It reads a name from each line of its input, and makes that call at size 0 with `progress=False`.
It prints "started" and repeats the call at size 1. After Ctrl-C it prints "idle", once no thread is
left working.
"""

import math
import signal
import sys
import time
import warnings

from beliefnet import _progress
from tests.support.long_calls import LONG_CALLS


def wait_until_idle():
    while True:
        before = time.process_time()
        time.sleep(0.05)
        if time.process_time() - before < 0.002:
            return


def main():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        _progress._SECONDS_BEFORE_A_BAR = math.inf
        short, long = map(LONG_CALLS[line.strip()], (0, 1))
        _progress._SECONDS_BEFORE_A_BAR = 0
        short(progress=False)
        try:
            print("started")
            sys.stdin.readline()  # while the test looks at the screen
            _progress._SECONDS_BEFORE_A_BAR = 0.01
            while True:
                long()
        except KeyboardInterrupt:
            wait_until_idle()
            print("idle")


if __name__ == "__main__":
    main()
