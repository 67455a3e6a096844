"""Each long call shows a bar on a terminal unless told not to, and stops on Ctrl-C."""

import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.long_calls import LONG_CALLS

termios = pytest.importorskip("termios", reason="needs a POSIX terminal and signals")

ROOT = Path(__file__).parents[1]
PATIENCE = 240  # seconds, with room to compile on a busy machine
DRAWING = re.compile(r"\[\d\d:\d\d")


class Caller:
    """One process for all the calls, which shows too that it works on after an interrupt."""

    def __init__(self, process, terminal):
        self.process, self.terminal = process, terminal

    def tell(self, line):
        print(line, file=self.process.stdin)

    def answer(self):
        self._wait_for(self.process.stdout)
        return self.process.stdout.readline().strip()

    def screen(self, drawings=0):
        """What has been written since the last look, once it holds so many drawings of a bar."""
        text = ""
        while len(DRAWING.findall(text)) < drawings or select.select([self.terminal], [], [], 0)[0]:
            self._wait_for(self.terminal)
            text += os.read(self.terminal, 4096).decode(errors="replace")
        return re.sub("beliefnet: compiling.*\n", "", text)

    def work_done(self):
        """Processor seconds, which a busy machine does not stretch as it does a wait."""
        return sum(self.process.cpu_times()[:2])

    def _wait_for(self, source):
        if not select.select([source], [], [], PATIENCE)[0]:
            self.process.kill()
            pytest.fail("the call has been silent too long")


@pytest.fixture(scope="module")
def caller(tmp_path_factory):
    terminal, stderr = os.openpty()
    termios.tcsetwinsize(stderr, (24, 100))
    command = [sys.executable, "-u", "-m", "tests.support.caller"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    own = os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("caller"))}
    with psutil.Popen(command, cwd=ROOT, env=own, text=True, bufsize=1, **pipes) as process:
        os.close(stderr)
        yield Caller(process, terminal)
        process.kill()
    os.close(terminal)


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_long_call_shows_a_bar_and_stops_on_ctrl_c(caller, name):
    caller.tell(name)
    assert caller.answer() == "started", caller.screen()
    unwanted = caller.screen()
    caller.tell("go on")
    shown = caller.screen(drawings=3)
    before = caller.work_done()
    caller.process.send_signal(signal.SIGINT)
    assert caller.answer() == "idle"
    shown += caller.screen()

    assert caller.work_done() - before < 1.5, "some piece of work is too long, or has no checkpoint"
    assert unwanted == ""
    assert "\n" not in shown, "there is more than one bar"
    assert not caller.process.children()


def test_every_call_that_takes_progress_is_in_the_table():
    api = (ROOT / "tests" / "public_api.txt").read_text(encoding="utf-8")
    # A tree's methods are the functions of the same names. tests/warming/ has warm_up.
    names = set(re.findall(r"(?m)^(?!JunctionTree\.|warm_up)([\w.]+)\(.*\bprogress=", api))
    assert names == {name.partition(",")[0] for name in LONG_CALLS}
