"""Each thing that `_compile` assumes of numba. After a failure here, do not raise numba's bound."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numba.core import errors, event

from beliefnet._compile import kernel, subkernel

FILES = {
    "__init__": "",
    "units": "SCALE = 2\n",
    "parts": """
from beliefnet._compile import subkernel
from toy.units import SCALE

@subkernel
def scaled(x):
    return SCALE * x
""",
    "whole": """
from beliefnet._compile import kernel
from toy import (
    parts,
)

@kernel
def answer(x):
    return parts.scaled(x) + 1
""",
}
SCRIPT = """
from numba.core import event
from toy.whole import answer
with event.install_recorder("numba:compile") as recorder:
    print(answer(10), "compiled" if recorder.buffer else "loaded")
"""


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))


@pytest.fixture
def toy(tmp_path):
    """Runs a package of kernels in a new process, after changing some of its files."""
    (tmp_path / "toy").mkdir()

    def run(**files):
        for name, text in files.items():
            (tmp_path / "toy" / f"{name}.py").write_text(text)
        own = {"PYTHONPATH": str(Path(__file__).parents[1]), "NUMBA_CACHE_DIR": "cache"}
        command = [sys.executable, "-B", "-c", SCRIPT]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | own).decode().strip()

    return run


def test_compiled_code_is_kept_until_anything_that_it_rests_on_changes(toy):
    assert toy(**FILES) == "21 compiled"
    assert toy(unrelated="SCALE = 5\n") == "21 loaded"
    assert toy(units="SCALE = 3\n") == "31 compiled"
    assert toy(parts=FILES["parts"].replace("*", "+")) == "14 compiled"


def test_kernels_import_the_package_only_in_ways_that_the_checksum_follows():
    for path in (Path(__file__).parents[1] / "beliefnet").rglob("*.py"):
        assert "\nfrom ." not in path.read_text(encoding="utf-8"), path


def test_a_subkernel_is_not_compiled_again_for_each_constant():
    @subkernel
    def plus(x, y):
        return x + y

    @kernel
    def total(x):
        return plus(x, 1) + plus(x, 2) + plus(x, x)

    with event.install_recorder("numba:compile") as recorder:
        assert total(10) == 43
    compiled = [seen.data["dispatcher"].__name__ for _, seen in recorder.buffer if seen.is_start]
    assert compiled.count("plus") == 1


def test_kernels_run_without_the_runtime_that_counts_references():
    @kernel
    def allocating(n):
        return np.zeros(n).sum()

    with pytest.raises((errors.NumbaError, RuntimeError), match=r"NRT|Only accept returning"):
        allocating(3)


def test_indices_are_checked_only_on_request():
    @kernel
    def beyond(values):
        return values[len(values)]

    checked = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
    with pytest.raises(IndexError) if checked else contextlib.nullcontext():
        assert beyond(np.arange(3)[:2]) == 2


class Interrupting(event.Listener):
    """Stands for a callback from LLVM, out of which no exception gets."""

    sent = False

    def on_start(self, started):
        if not self.sent:
            self.sent = True
            with contextlib.suppress(KeyboardInterrupt):
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                threading.Event().wait(0.1)

    def on_end(self, ended):
        pass


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_is_not_lost_while_compiling():
    @kernel
    def double(x):
        return 2 * x

    with event.install_listener("numba:run_pass", Interrupting()), pytest.raises(KeyboardInterrupt):
        double(1)
    assert double(2) == 4


def test_an_emptied_cache_file_costs_only_time(toy, tmp_path):
    toy(**FILES)
    for pattern in ("*.nbi", "*.nbc"):
        for path in (tmp_path / "cache").rglob(pattern):
            path.write_bytes(b"")
        assert [toy(), toy()] == ["21 compiled", "21 loaded"]


def test_a_full_disk_costs_only_time(monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", full)
    assert kernel(lambda x: x + 1)(1) == 2


def test_results_are_the_same_without_the_compiler():
    script = """
import beliefnet as bn
asia, seen = bn.datasets.load_asia(), {"xray": "yes"}
rows = bn.sample(asia, 300, seed=0)
for search in (bn.order_search, bn.exact_search, bn.ges, bn.pc, bn.chow_liu):
    print(round(search(rows.iloc[:, 2:]).graph["score"], 6))
print(bn.learn(rows.iloc[:40, 2:5].shift(), search="hill_climb").edges)
print(bn.marginals(asia, seen)["lung"].round(9).tolist(), bn.most_probable(asia, seen))
for blocks in ("auto", None):
    print(bn.gibbs(asia, seen, draws=50, warmup=5, blocks=blocks, seed=0).query("lung").round(9))
"""
    command = [
        sys.executable,
        "-W",
        "ignore::UserWarning",
        "-W",
        "error::RuntimeWarning",
        "-c",
        script,
    ]
    compiled, plain = (
        subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": flag})
        for flag in "01"
    )
    assert compiled == plain
