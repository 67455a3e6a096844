"""What every benchmark shares: the standard networks, timing, peers and the printed table."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import beliefnet as bn
from tests.support.networks import standard_network, standard_path  # noqa: F401 (for the others)

PEERS = Path(__file__).parents[1] / "build" / "peers"


def disguised_sample(name, n_rows, seed=0):
    """A standard network and rows from it, with columns renamed at random and shuffled.

    Ties that are broken in topological order would flatter greedy search.
    """
    rng = np.random.default_rng(seed)
    net = standard_network(name)
    numbers = rng.permutation(len(net))
    net = bn.relabel(net, {node: f"v{n:04d}" for node, n in zip(net, numbers, strict=True)})
    data = bn.sample(net, n_rows, seed=seed)
    return net, data[list(rng.permutation(list(data.columns)))]


def timed(call, repeats=5, budget=3.0):
    """The best time of up to `repeats` calls, stopping once `budget` seconds are spent."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def best_time(call):
    """Repeats for three seconds, since a shared host has slow spells about that long."""
    return timed(call, repeats=10_000, budget=3.0)


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(list(ratios)))))


def python_peer(module):
    """Install a peer from PyPI if it is absent, and say whether it can be used."""
    if find_spec(module) is None:
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", module], check=False)
    return _announce(module, find_spec(module) is not None, f"pip install {module}")


def program_peer(program, remedy):
    return _announce(program, shutil.which(program) is not None, remedy)


def bnlearn_peer():
    """Install R's bnlearn from conda-forge if it is absent, and say whether it can be used."""
    if not _has_bnlearn() and shutil.which("micromamba"):
        command = ["micromamba", "create", "-qy", "-p", PEERS, "-c", "conda-forge", "r-bnlearn"]
        subprocess.run(command, check=False)
    return _announce("bnlearn", _has_bnlearn(), "install micromamba, or R with bnlearn")


def run_r(script, data=None):
    """What an R script prints. It starts with bnlearn loaded and `data` as a frame of factors."""
    with tempfile.TemporaryDirectory() as folder:
        preamble = "suppressMessages(library(bnlearn))\n"
        if data is not None:
            codes = data.apply(lambda column: column.cat.codes).to_numpy(np.int8)
            codes.T.tofile(Path(folder, "codes"))
            names = ", ".join(f'"{name}"' for name in data)
            sizes = ", ".join(str(len(data[name].cat.categories)) for name in data)
            preamble += f"""
                codes <- matrix(readBin("codes", "integer", {codes.size}, size = 1), {len(data)})
                sizes <- c({sizes})
                data <- lapply(seq_along(sizes), function(j) factor(codes[, j], 1:sizes[j] - 1))
                data <- setNames(as.data.frame(data), c({names}))
                rm(codes)
            """
        Path(folder, "script.R").write_text(preamble + script)
        command = [rscript(), "script.R"]
        return subprocess.check_output(command, cwd=folder, text=True)


def print_table(title, header, rows):
    """A Markdown table, ready for docs/benchmarks.md."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "skipped" if value is None else str(value)


def rscript():
    return shutil.which("Rscript", path=f"{PEERS / 'bin'}{os.pathsep}{os.environ['PATH']}")


def _has_bnlearn():
    command = [rscript(), "-e", "library(bnlearn)"]
    return bool(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


def _announce(name, present, remedy):
    print(f"{name}: " + ("found" if present else f"skipped ({remedy})"), file=sys.stderr)
    return present
