"""What is shown, where and when. test_long_calls.py goes through the calls."""

import io
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import beliefnet as bn
from beliefnet import _compile, _progress
from beliefnet._compile import kernel
from beliefnet._parallel import checkpoint, counted, parallel_map
from beliefnet._progress import long_call


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.fixture
def stderr(monkeypatch, tmp_path):
    """Makes a stream of some kind stderr, for a user who has heard nothing and will not wait."""
    monkeypatch.setattr(_progress, "_SECONDS_BEFORE_A_BAR", 0)
    monkeypatch.setattr(_progress, "_SECONDS_BETWEEN_DRAWINGS", 0)
    # pytest's own handlers would be taken to show the notice.
    monkeypatch.setattr(logging.getLogger("beliefnet"), "propagate", False)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    _compile._explain_the_wait.cache_clear()

    def use(kind=Terminal):
        monkeypatch.setattr(sys, "stderr", kind())
        return sys.stderr

    return use


def drawings(stream):
    return [line for line in stream.getvalue().split("\r") if line.strip()]


@long_call
def inner(*, progress=True):
    for _ in counted(range(7)):
        pass


@long_call
def outer(*, n_jobs=1, progress=True):
    for _ in counted(range(3)):
        inner()
        parallel_map(lambda *_: inner(), None, [0, 1], n_jobs=n_jobs)


@pytest.mark.parametrize("kind", [Terminal, Notebook])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_outermost_count_has_the_bar_and_leaves_no_trace(stderr, kind, n_jobs):
    stream = stderr(kind)
    outer(n_jobs=n_jobs)
    assert all(line.startswith("outer") and "/3 " in line for line in drawings(stream))
    assert "3/3" in drawings(stream)[-1]
    assert not stream.getvalue().rstrip("\r").rpartition("\r")[2].strip()


def test_a_pipe_gets_no_bar_even_where_ipykernel_is_imported(stderr, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", io)
    stream = stderr(io.StringIO)
    outer()
    assert stream.getvalue() == ""


def test_there_need_be_no_stderr(stderr):
    stderr(lambda: None)
    assert outer() is None


def test_progress_false_holds_for_all_that_is_called(stderr):
    stream = stderr()
    outer(progress=False)
    assert stream.getvalue() == ""


def test_calls_on_two_threads_have_one_bar_between_them(stderr):
    stream, meeting = stderr(), threading.Barrier(2, timeout=60)

    def wait(name):
        def call():
            for _ in range(3):
                checkpoint()
                meeting.wait()

        call.__qualname__ = name
        long_call(call)()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(wait, ["one", "other"]))
    assert len({line.split()[0] for line in drawings(stream)}) == 1


def test_ctrl_c_in_the_midst_of_a_drawing_leaves_the_bar_to_other_threads(stderr):
    class Interrupted(Terminal):
        def write(self, text):
            if "outer" in text:
                raise KeyboardInterrupt
            return super().write(text)

    stream = stderr(Interrupted)
    with pytest.raises(KeyboardInterrupt):
        outer()
    (other := threading.Thread(target=inner, daemon=True)).start()
    other.join(60)
    assert "7/7" in stream.getvalue()


def test_a_bar_changes_no_result(stderr):
    def results(**options):
        rows = bn.sample(bn.datasets.load_asia(), 500, seed=0, **options)
        return bn.bootstrap(rows, replicates=4, **options).to_frame()

    stream = stderr()
    assert results().equals(results(progress=False))
    assert "4/4" in stream.getvalue()


def test_a_quick_call_does_not_import_tqdm():
    script = """
import sys, beliefnet as bn
sys.stderr.isatty = lambda: True
bn.intervention_distance(*[bn.random_dag(5, seed=0)] * 2)
assert "tqdm" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def compile_two():
    assert (kernel(lambda x: x + 1)(1), kernel(lambda x: x * 3)(1.0)) == (2, 3)


@pytest.mark.parametrize(("kind", "times"), [(Terminal, 1), (Notebook, 1), (io.StringIO, 0)])
def test_compiling_is_announced_once_to_whoever_watches(stderr, kind, times):
    stream = stderr(kind)
    compile_two()
    assert stream.getvalue() == times * f"beliefnet: {_compile._ONCE}\n"


def test_loading_from_the_cache_is_not_announced(stderr):
    compile_two()
    _compile._explain_the_wait.cache_clear()
    stream = stderr()
    compile_two()
    assert stream.getvalue() == ""


def test_a_users_own_numba_code_is_not_announced(stderr):
    import numba

    stream = stderr()
    assert numba.njit(lambda x: x - 1)(1) == 0
    assert stream.getvalue() == ""


def test_the_notice_is_logged_and_not_shown_twice(stderr, monkeypatch, caplog):
    stream, logger = stderr(), logging.getLogger("beliefnet")
    monkeypatch.setattr(logger, "handlers", [logging.StreamHandler(stream)])
    with caplog.at_level(logging.INFO, "beliefnet"):
        compile_two()
    assert stream.getvalue() == f"{_compile._ONCE}\n"


def test_the_notice_is_truthful_where_nothing_can_be_stored(stderr, monkeypatch):
    def read_only(*arguments):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", read_only)
    stream = stderr()
    compile_two()
    (notice,) = stream.getvalue().splitlines()
    assert "as every run will" in notice
    assert "NUMBA_CACHE_DIR" in notice
