"""The main job, run by check_wheel.py inside the locked-down install."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import beliefnet as bn

PACKAGE = Path(bn.__file__).parent


def check_that_nothing_is_writable():
    assert PACKAGE.is_relative_to(sys.prefix), f"beliefnet came from {PACKAGE}"
    for folder in (PACKAGE, PACKAGE / "data", Path.home()):
        try:
            (folder / "probe").touch()
        except PermissionError:
            continue
        raise AssertionError(f"{folder} can be written to")


def check_contents():
    assert version("beliefnet") == bn.__version__
    for name in ("py.typed", "__init__.pyi", "mcmc/__init__.pyi", "datasets/files/README.md"):
        assert (PACKAGE / name).is_file(), f"{name} is not in the wheel"
    for module in (bn, bn.mcmc, bn.classifiers, bn.datasets):
        for name in module.__all__:
            getattr(module, name)  # none may need an extra just to load


def check_bundled_data():
    for edition in ("2.0", "2.0α", "3.0"):
        for language in ("en", "zh"):
            assert len(bn.datasets.load_watermelon(edition, language)) == 17
    assert abs(bn.query(bn.datasets.load_asia(), "lung")["yes"] - 0.055) < 1e-12


def check_main_job():
    bn.save(bn.learn(bn.datasets.load_watermelon()), "melons.json")
    net = bn.load("melons.json")
    assert bn.query(net, "good", {"texture": "clear"}).idxmax() == "yes"
    for suffix, mark in {"svg": b"texture", "png": b"PNG", "pdf": b"%PDF"}.items():
        bn.draw(net).save(f"melons.{suffix}")
        assert mark in Path(f"melons.{suffix}").read_bytes()
    command = [Path(sys.prefix, "bin", "beliefnet"), "info", "melons.json"]
    assert "7 nodes" in subprocess.check_output(command, text=True)
    bn.explore(net, evidence={"texture": "clear"}).save("melons.html")
    page = Path("melons.html").read_text(encoding="utf-8")
    for mark in ("see.texture=clear", "class Tree", "#drawing"):  # data, script and style
        assert mark in page, f"the page lacks {mark}"


check_that_nothing_is_writable()
check_contents()
check_bundled_data()
check_main_job()
