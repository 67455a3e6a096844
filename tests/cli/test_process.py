"""What only a real process shows. test_commands.py has the details, which cost less there."""

import os
import subprocess
import sys

import pytest

import beliefnet as bn

COMMAND = [sys.executable, "-m", "beliefnet"]


def process(line, **environment):
    return subprocess.run(
        [*COMMAND, *line.split()],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
    )


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("learn melons.csv --draw m.svg", "-119.36"),
        ("fit asia.bif rows.csv", "Fitted to 1 row"),
        ("score asia.bif rows.csv --scorer k2", "-5.5452"),  # eight times log 1/2
        ("query asia.bif lung --given xray=yes --given dysp=yes", "0.6213"),
        ("predict asia.bif rows.csv either", "no,0.0,1.0"),
        ("sample asia.bif -n 1 --do asia=yes", "\nyes,"),
        ("dsep asia.bif tub lung", "d-separated"),
        ("compare asia.bif asia.bif", "SHD 0"),
        ("info asia.bif", "8 nodes"),
        ("draw asia.bif", "either -> xray"),
    ],
)
def test_results_go_to_stdout(folder, run, line, printed):
    (folder / "rows.csv").write_text(
        "asia,tub,smoke,lung,bronc,either,xray,dysp\n" + "no," * 7 + "no"
    )
    outcome = run(line)
    assert (outcome.code, outcome.err) == (0, "")
    assert printed in outcome.out


def test_the_main_job_needs_nothing_loaded_beforehand(folder):
    finished = process("learn melons.csv -o m.json --draw m.svg")
    assert finished.returncode == 0
    assert "-119.36" in finished.stdout
    assert "texture" in bn.load("m.json")
    assert "texture" in (folder / "m.svg").read_text(encoding="utf-8")
    assert finished.stderr == ""


def test_a_mistake_goes_to_stderr_with_no_traceback(folder):
    finished = process("convert absent.bif a.json")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert finished.stderr == "error: absent.bif: No such file or directory\n"


def test_output_is_utf8_in_any_locale_and_a_closed_pipe_is_quiet(folder):
    bn.save(bn.from_cpts([bn.CPT("瓜", range(20_000), [1 / 20_000] * 20_000)]), "m.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    with subprocess.Popen([*COMMAND, "info", "m.json", "瓜"], env=environment, **pipes) as running:
        assert running.stdout.readline().decode().strip() == "P(瓜)"
        running.stdout.close()
        assert running.stderr.read() == b""


def test_help_loads_no_heavy_library():
    finished = process("learn --help", PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "networkx", "numba"}


def test_ctrl_c_ends_a_command_quietly(run, monkeypatch):
    def load(path):
        raise KeyboardInterrupt

    monkeypatch.setattr(bn, "load", load)
    outcome = run("info asia.bif")
    assert (outcome.code, outcome.err) == (130, "")
