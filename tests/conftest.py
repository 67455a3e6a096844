"""Settings for the whole suite, made before any test imports a library that reads them."""

import os
import signal

import pytest

os.environ["MPLBACKEND"] = "agg"  # no window opens on a desktop
os.environ.setdefault("OMP_NUM_THREADS", "1")  # its idle threads spin, and starve the other worker

# A background job inherits "ignore", under which a test of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def brute():
    from tests.support.brute import Brute

    return Brute


@pytest.fixture(scope="session")
def melons():
    import beliefnet as bn

    return bn.datasets.load_watermelon()
