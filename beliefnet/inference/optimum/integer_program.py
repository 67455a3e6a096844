"""The maximum of a sum of terms as an integer program, which SciPy's HiGHS solves.

There is a 0-1 unknown for each state of each variable, and one for each possible entry of each
term. A variable has one state, and a term's entries must add up to that of each of its variables.

HiGHS cannot be interrupted, so it runs in a process of its own, which can be ended at any time.
"""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from beliefnet._arrays import starts
from beliefnet.inference.factor_graph import Factor
from beliefnet.inference.optimum.terms import TIE, Found, union

#: The most entries, over all the terms, for which a program is worth its memory.
MAX_ENTRIES = 2**20
_SCRIPT = Path(__file__).with_name("solve_program.py")
_OPTIMAL, _INFEASIBLE = 0, 2
_SCALE = 1e-6 / TIE  # of the costs: HiGHS takes totals within 1e-6 of each other for a tie
_SHARE_OF_TIME = 0.85  # HiGHS overruns its limit, and must still be in time to report


class IntegerProgram(ExitStack):
    """A context in which the solver works on a maximum for up to `seconds`."""

    def __init__(self, terms: Sequence[Factor], n_states: Sequence[int], seconds: float) -> None:
        super().__init__()
        self._terms, self._end = terms, time.time() + _SHARE_OF_TIME * seconds
        self._sizes = {variable: n_states[variable] for variable in union(terms)}
        self._first = dict(zip(self._sizes, starts(self._sizes.values()).tolist(), strict=False))
        self._process: Popen[bytes] | None = None

    def start(self) -> None:
        """Where no file can be written or no process started, it never runs."""
        if sum(table.size for _, table in self._terms) > MAX_ENTRIES or hasattr(sys, "frozen"):
            return
        with suppress(OSError):
            self._folder = Path(self.enter_context(TemporaryDirectory(prefix="beliefnet")))
            np.savez(self._folder / "program.npz", end=self._end, **self._arrays())
            command = [sys.executable or "", "-P", str(_SCRIPT), str(self._folder)]
            self._process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
            self.callback(self._process.wait)
            self.callback(self._process.kill)

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def is_out_of_time(self) -> bool:
        return self._process is not None and time.time() >= self._end

    def has_proof(self) -> bool:
        return not self.is_running and self.found().bound == -math.inf

    def found(self) -> Found:
        """What the solver has left, which is nothing until it has finished."""
        if self._process is None or self._process.poll() != 0:
            return Found(None, math.inf)
        with np.load(self._folder / "answer.npz") as answer:
            chosen, is_proof = answer["chosen"], answer["status"] in (_OPTIMAL, _INFEASIBLE)
            bound = -math.inf if is_proof else -float(answer["lowest"]) / _SCALE
        if not len(chosen):
            return Found(None, bound)
        states = {v: int(chosen[self._first[v] :][:n].argmax()) for v, n in self._sizes.items()}
        return Found(states, bound)

    def _arrays(self) -> dict[str, Any]:
        n_rows, n_whole = len(self._sizes), sum(self._sizes.values())
        costs, n_columns = [np.zeros(n_whole)], n_whole
        blocks = [(np.repeat(range(n_rows), list(self._sizes.values())), np.arange(n_whole), 1.0)]
        for scope, table in self._terms:
            entries = np.nonzero(table > -np.inf)
            costs.append(-table[entries])
            for variable, states in zip(scope, entries, strict=True):
                own = np.arange(self._sizes[variable])
                blocks.append((n_rows + states, n_columns + np.arange(len(states)), 1.0))
                blocks.append((n_rows + own, self._first[variable] + own, -1.0))
                n_rows += len(own)
            n_columns += len(costs[-1])
        rows, columns, signs = zip(*blocks, strict=True)
        return {
            "costs": _SCALE * np.concatenate(costs),
            "rows": np.concatenate(rows),
            "columns": np.concatenate(columns),
            "values": np.repeat(signs, list(map(len, rows))),
            "sums": 1.0 * (np.arange(n_rows) < len(self._sizes)),
            "n_whole": n_whole,
        }
