"""What a newcomer waits for: the import, the demo before and after compiling, and `warm_up`."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import print_table, timed

ROOT = Path(__file__).parents[1]
BASELINE = "import pandas, networkx"
IMPORTS = [
    "import beliefnet",
    "from beliefnet import CPT, d_separated, load",
    "from beliefnet import learn, query",
]


def seconds(*arguments, repeats=5, **environment):
    """The best wall-clock time of a fresh interpreter."""

    def run():
        command = [sys.executable, *arguments]
        subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)

    return timed(run, repeats, budget=15.0)[0]


def import_rows():
    """Timed inside the process: the difference of two whole runs would be mostly noise."""
    for statement in IMPORTS:
        script = f"{BASELINE}, timeit; print(timeit.timeit({statement!r}, number=1))"
        command = [sys.executable, "-c", script]
        yield (f"`{statement}`", min(float(subprocess.check_output(command)) for _ in range(3)))


def demo_rows():
    with tempfile.TemporaryDirectory() as folder:
        demo = ROOT / "examples" / "demo.py", ROOT / "datasets" / "watermelon-2.0-en.csv", folder
        yield "first, compiling", seconds(*demo, repeats=1, NUMBA_CACHE_DIR=folder)
        yield "later", seconds(*demo, repeats=3, NUMBA_CACHE_DIR=folder)


def warm_up_rows():
    command = "-m", "beliefnet", "warm-up"
    for jobs in (1, os.cpu_count()):
        with tempfile.TemporaryDirectory() as folder:
            run = partial(seconds, *command, f"--jobs={jobs}", repeats=1, NUMBA_CACHE_DIR=folder)
            first, again = run(), run()
            stored = sum(path.stat().st_size for path in Path(folder).rglob("*.nb?"))
            yield jobs, first, again, stored / 1e6


def main():
    print_table(f"After `{BASELINE}`", ["statement", "seconds"], import_rows())
    print_table("The demo: learn, save, query, draw", ["run", "seconds"], demo_rows())
    print_table("`warm_up`", ["processes", "seconds", "again", "MB stored"], warm_up_rows())


if __name__ == "__main__":
    main()
