"""Gibbs sampling: each block of variables in turn is drawn given all the others.

Geman and Geman (1984) draw one variable at a time. Drawing blocks exactly is due to Jensen,
Kjærulff and Kong (1995), "Blocking Gibbs sampling in very large probabilistic expert systems".
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from beliefnet._arrays import Floats
from beliefnet._compile import kernel, subkernel
from beliefnet._parallel import checkpoint
from beliefnet._random import new_stream, splitmix
from beliefnet.inference.factor_graph import FactorGraph
from beliefnet.inference.sampling.gibbs import updates
from beliefnet.inference.sampling.gibbs.bucket_elimination import Assembler, Block, Program
from beliefnet.inference.sampling.gibbs.updates import (
    DRAW,
    END,
    KIND,
    VARIABLE,
    Indices,
    Memory,
    States,
)
from beliefnet.inference.sampling.posterior import Posterior

_WORK_AT_ONCE = 2**24  # entries read in one call of the kernel, between which Ctrl-C can land


@kernel
def sweep(
    program: Indices, n_sweeps: int, stream: np.uint64, memory: Memory, kept: "Keeping"
) -> None:
    """Draw each variable given the rest, after summing out those of its block that come later."""
    values, state, seen, _, _ = memory
    n_kept, wait = 0, kept.wait
    for _ in range(n_sweeps):
        at = uint64(0)
        while at < uint64(len(program)):
            if program[at + uint64(KIND)] == DRAW:
                stream, uniform = splitmix(stream)
                state[program[at + uint64(VARIABLE)]] = updates.draw(program, at, memory, uniform)
            elif updates.is_stale(program, at, state, seen):
                updates.eliminate(program, at, values, state)
            at += program[at + uint64(END)]
        wait -= 1
        if wait == 0 and n_kept < len(kept.draws):
            for i in range(len(kept.free)):
                kept.draws[n_kept, i] = state[kept.free[i]]
            n_kept, wait = n_kept + 1, kept.thin


@subkernel
def sweep_once(
    program: Indices, stream: np.uint64, memory: Memory, kept: "Keeping", turn: int
) -> np.uint64:
    """The sweep that `sweep` would make after `turn` others. Returns the stream's next state."""
    n_kept, since = divmod(turn + kept.thin - kept.wait, kept.thin)
    own = Keeping(kept.free, kept.draws[n_kept:], kept.thin - since, kept.thin)
    stream, uniform = splitmix(stream)
    sweep(program, 1, uint64(uniform * 2.0**63), memory, own)
    return stream


class Keeping(NamedTuple):
    """The `free` variables go into `draws` after `wait` sweeps, and then after every `thin`."""

    free: Indices
    draws: States
    wait: int
    thin: int


class Sweep:
    """The tables and the program that every chain shares."""

    def __init__(self, posterior: Posterior[FactorGraph], blocks: Iterable[Block]) -> None:
        assembler = Assembler(blocks, posterior.n_states)
        self.free = np.array(posterior.free, dtype=uint64)
        self.n_variables, self.n_places = len(posterior.n_states), assembler.n_places
        self.n_cells = len(posterior.cells)
        narrow = max(posterior.n_states, default=1) <= 256
        self.state_type: type[np.unsignedinteger[Any]] = np.uint8 if narrow else np.uint16
        self.values = np.empty(assembler.size)
        for start, table in assembler.given:
            self.values[start : start + table.size] = table.ravel()
        for program in _gathered(assembler.once):
            self._load(program)
            Walker(self, [], np.random.default_rng(0), values=self.values).advance(1)
        if any(self.values[start] == zero for start, zero in assembler.totals):
            raise posterior.graph.impossible(posterior.observed)
        self._load(assembler.sweep)

    def room_for(self, n_draws: int) -> States:
        return np.empty((n_draws, len(self.free)), dtype=self.state_type)

    def _load(self, program: Program) -> None:
        self.program = np.array(program.numbers, dtype=uint64)
        self.work = max(1, program.work)


class Walker:
    """The present state of one chain, and the tables that depend on it."""

    def __init__(
        self,
        sweep: Sweep,
        start: Sequence[int],
        rng: np.random.Generator,
        report: Callable[[int], object] = lambda sweeps: None,
        values: Floats | None = None,
    ) -> None:
        self._sweep, self._rng, self._report = sweep, rng, report
        self.work = sweep.work  # of each sweep
        # Arrays may reach a worker read-only, which to numba is another type to compile for.
        self._program, self._free = sweep.program.copy(), sweep.free.copy()
        if values is None:
            shared = sweep.n_places == sweep.n_variables and sweep.values.flags.writeable
            values = sweep.values if shared else sweep.values.copy()
        state: States = np.zeros(sweep.n_places, dtype=sweep.state_type)
        state[: len(start)] = start
        self._memory = values, state, np.full(len(sweep.program), -1), np.empty(sweep.n_cells)

    @property
    def state(self) -> States:
        return self._memory[1]

    def advance(self, n_sweeps: int, draws: States | None = None, thin: int = 1) -> Floats:
        """Make sweeps, and keep the last of every `thin` in `draws`.

        Returns, for each state, the sum of the conditional probabilities that it was drawn with.
        """
        sums, at_once = np.zeros(self._sweep.n_cells), max(1, _WORK_AT_ONCE // self.work)
        draws = self._sweep.room_for(0) if draws is None else draws
        memory = Memory(*self._memory, sums)
        for done in range(0, n_sweeps, at_once):
            checkpoint()
            count = min(at_once, n_sweeps - done)
            keeping = Keeping(self._free, draws[done // thin :], thin - done % thin, thin)
            self._run(count, memory, keeping)
            self._report(count)
        return sums

    def _run(self, n_sweeps: int, memory: Memory, kept: Keeping) -> None:
        sweep(self._program, n_sweeps, new_stream(self._rng), memory, kept)


def _gathered(programs: Iterable[Program]) -> list[Program]:
    """Programs joined into as few as Ctrl-C allows."""
    joined: list[Program] = []
    for program in programs:
        if not joined or joined[-1].work + program.work > _WORK_AT_ONCE:
            joined.append(Program())
        joined[-1].numbers += program.numbers
        joined[-1].work += program.work
    return joined
