import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import beliefnet as bn
from beliefnet.cli import main
from tests.support.diagrams import oil

DATASETS = Path(__file__).parents[2] / "datasets"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def words(self):
        assert self.code == 0, self.err
        return [line.split() for line in self.out.splitlines()]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with asia.bif, oil.xdsl, the melons and a river in it."""
    names = {
        "asia.bif": "asia.bif",
        "melons.csv": "watermelon-2.0-en.csv",
        "chinese.csv": "watermelon-2.0-zh.csv",
        "blanks.csv": "watermelon-2.0alpha-en.csv",
        "numbers.csv": "watermelon-3.0-en.csv",
    }
    for name, source in names.items():
        shutil.copy(DATASETS / source, tmp_path / name)
    volumes = [112, 116, 109, 121, 114, 82, 87, 79, 84, 90, 118, 111, 115, 85, 81, 88]
    rows = (f"{year},{volume}\n" for year, volume in enumerate(volumes, 2001))
    (tmp_path / "river.csv").write_text("year,volume\n" + "".join(rows))
    bn.save(oil(), tmp_path / "oil.xdsl")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, capsys):
    """Run a command line in this process. An exception that escapes `main` fails the test."""

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        out, err = capsys.readouterr()
        return Outcome(stopped.value.code, out, "\n".join(err.splitlines()))

    return run
