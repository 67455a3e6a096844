import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import beliefnet as bn
from beliefnet.temporal.chain.widths import MOST_CONSTANT

ROOT = Path(__file__).parents[2]
#: The kernels that have more than one signature: for each width, or for a state of one byte or two.
SEVERAL = {
    "beliefnet.temporal.chain.emissions": MOST_CONSTANT + 1,
    "beliefnet.temporal.chain.forward_backward": MOST_CONSTANT + 1,
    "beliefnet.inference.sampling.gibbs": 2,
}
# It has no `__main__` guard, and shares the suite's cache, so that nothing is compiled twice.
SCRIPT = """
import json
import beliefnet as bn
from beliefnet._compile import dispatchers
from beliefnet.warming.workloads import WORKLOADS
from tests.support.long_calls import LONG_CALLS

bn.warm_up()
for workload in WORKLOADS:
    workload()
kernels = {f"{own.__module__}.{own.__name__}": known for own, known in dispatchers.items()}
warmed = {name: len(known.signatures) for name, known in kernels.items()}
compiled = [name for name, known in kernels.items() if known.stats.cache_misses]
for prepare in LONG_CALLS.values():
    prepare(0)()
used = {name: len(known.signatures) for name, known in kernels.items()}
print(json.dumps({"warmed": warmed, "compiled": compiled, "used": used}))
"""


def declared_kernels():
    return {
        ".".join([*path.relative_to(ROOT).with_suffix("").parts, name])
        for path in (ROOT / "beliefnet").rglob("*.py")
        for name in re.findall(r"(?m)^@kernel\ndef (\w+)", path.read_text(encoding="utf-8"))
    }


@pytest.fixture(scope="module")
def afterwards(tmp_path_factory):
    script = tmp_path_factory.mktemp("warming") / "script.py"
    script.write_text(SCRIPT)
    command, own = [sys.executable, "-W", "ignore", script], {"PYTHONPATH": str(ROOT)}
    finished = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr) == (0, ""), finished.stderr
    return json.loads(finished.stdout)


def test_every_kernel_is_stored_with_all_its_signatures(afterwards):
    warmed = afterwards["warmed"]
    assert set(warmed) == declared_kernels(), "add a call to warming/workloads.py"
    assert afterwards["compiled"] == []
    assert warmed == {
        name: next((n for place, n in SEVERAL.items() if name.startswith(place)), 1)
        for name in warmed
    }
    assert afterwards["used"] == warmed, "an array's type or layout varies from call to call"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_leaves_no_process_and_no_folder(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    own = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "TMPDIR": str(scratch)}
    command = [sys.executable, "-m", "beliefnet", "warm-up", "--jobs", "2"]
    with psutil.Popen(command, env=os.environ | own, cwd=ROOT) as caller:
        while not list(scratch.glob("*/*.taken")):
            assert caller.poll() is None
            time.sleep(0.05)
        workers = caller.children()
        caller.send_signal(signal.SIGINT)  # to it alone, as a notebook may
        assert caller.wait() == 130
    assert len(workers) == 2
    assert not any(worker.is_running() for worker in workers)
    assert not list(scratch.iterdir())


def test_a_folder_that_cannot_be_written_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "file" / "cache"))
    with pytest.raises(
        bn.BeliefNetError, match=r"cannot be stored in .*cache; set NUMBA_CACHE_DIR"
    ):
        bn.warm_up()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("os.kill(os.getpid(), 9)", "ended by signal 9; if memory ran out, lower n_jobs"),
        ("raise MemoryError('no room')", "(?s)failed:.*MemoryError: no room"),
    ],
)
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_worker_that_dies_is_reported(tmp_path, monkeypatch, fault, message):
    (tmp_path / "dying.py").write_text(f"import os\n{fault}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("beliefnet.warming.processes._WORKER", "dying")
    with pytest.raises(bn.BeliefNetError, match=message):
        bn.warm_up()


def test_a_worker_notices_a_full_disk(tmp_path, monkeypatch):
    from beliefnet._compile import kernel
    from beliefnet.warming import worker

    def full(*arguments):
        raise OSError(28, "No space left on device")

    def workload():
        kernel(lambda x: x + 1)(1)

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", full)
    monkeypatch.setattr(worker, "WORKLOADS", [workload])
    (tmp_path / f"workload{worker.WAITING}").touch()
    with pytest.raises(SystemExit, match=str(worker.NO_ROOM)):
        worker.work(tmp_path)
