"""Parallel tempering: a chain is a replica on each rung of a ladder, and neighbours swap states.

Hot replicas cross between modes, and swaps bring what they find down to the posterior. Even and odd
pairs take turns, so that a replica keeps its direction until a swap is rejected: Syed,
Bouchard-Côté, Deligiannidis and Doucet (2022), "Non-reversible parallel tempering".
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from beliefnet._arrays import Floats, Integers
from beliefnet._compile import kernel, subkernel
from beliefnet._random import new_stream, splitmix
from beliefnet.inference.sampling.gibbs.energy import Energy, weigh
from beliefnet.inference.sampling.gibbs.ladder import Ladder, Rungs
from beliefnet.inference.sampling.gibbs.sampler import Keeping, Walker, sweep_once
from beliefnet.inference.sampling.gibbs.updates import Memory, States

Start: TypeAlias = Sequence[int] | States


class Replicas(NamedTuple):
    states: States  # (rung, place)
    energies: Floats  # of each rung's state: the log of its weight, with zeros softened
    zeros: Integers  # that each rung's state meets
    names: Integers  # of the replica on each rung
    was_hot: Integers  # for each replica: whether the hottest rung is the end that it last saw
    trips: Integers  # that each replica has made from the hottest rung to the posterior
    rejections: Floats  # the summed chances of rejecting a swap with the next rung


class TemperedWalker(Walker):
    """Its sweep goes over every rung, and then swaps. Only the posterior's own rung is counted."""

    def __init__(self, ladder: Ladder, starts: Sequence[Start], rng: np.random.Generator) -> None:
        """`starts` are spread over the rungs in order. The first must be a possible state."""
        super().__init__(ladder.cold, [], rng, values=np.concatenate(ladder.values))
        self._rungs, self._energy = ladder.rungs, ladder.energy
        self.work, self.n_sweeps = ladder.work, 0
        n, n_variables = len(ladder.values), ladder.cold.n_variables
        states: States = np.zeros((n, ladder.n_places), dtype=ladder.cold.state_type)
        for rung in range(n):
            states[rung, :n_variables] = starts[rung * len(starts) // n][:n_variables]
        zeros, was_hot, trips = np.zeros((3, n), dtype=np.int64)
        self.replicas = Replicas(
            states, np.zeros(n), zeros, np.arange(n), was_hot, trips, np.zeros(n - 1)
        )
        values, _, _, weights = self._memory
        self._memory = values, states[0], np.full(len(ladder.rungs.program), -1), weights

    def _run(self, n_sweeps: int, memory: Memory, kept: Keeping) -> None:
        unused, turns = np.zeros_like(memory.sums), (self.n_sweeps, n_sweeps)
        stream = new_stream(self._rng)
        _temper(self._rungs, self._energy, self.replicas, memory, unused, kept, turns, stream)
        self.n_sweeps += n_sweeps


@kernel
def _temper(
    rungs: Rungs,
    energy: Energy,
    replicas: Replicas,
    memory: Memory,
    unused: Floats,
    kept: Keeping,
    turns: tuple[int, int],
    stream: np.uint64,
) -> None:
    """`turns` has the number of sweeps made before, and the number to make."""
    for turn in range(turns[1]):
        for rung in range(len(rungs.powers)):
            first, stop = rungs.program_starts[rung], rungs.program_starts[rung + 1]
            values, state = memory.values[rungs.value_starts[rung] :], replicas.states[rung]
            sums = unused if rung else memory.sums
            own = Memory(values, state, memory.seen[first:stop], memory.weights, sums)
            keeping = Keeping(
                kept.free, kept.draws[: 0 if rung else len(kept.draws)], kept.wait, kept.thin
            )
            stream = sweep_once(rungs.program[first:stop], stream, own, keeping, turn)
            replicas.energies[rung], replicas.zeros[rung] = weigh(energy, state)
        for rung in range(len(rungs.powers) - 1):
            chance = _chance_of_swap(rungs, replicas, rung)  # of every pair, to space the rungs by
            replicas.rejections[rung] += 1 - chance
            stream, uniform = splitmix(stream)
            if (turns[0] + turn + rung) % 2 == 0 and uniform < chance:
                _swap(rungs.walking, replicas, rung)
        coldest, hottest = replicas.names[0], replicas.names[-1]
        replicas.trips[coldest] += replicas.was_hot[coldest]
        replicas.was_hot[coldest], replicas.was_hot[hottest] = 0, 1


@subkernel
def _chance_of_swap(rungs: Rungs, replicas: Replicas, cold: int) -> float:
    hot, energies, zeros = cold + 1, replicas.energies, replicas.zeros
    if cold == 0 and zeros[hot]:
        return 0.0
    gain = (rungs.powers[cold] - rungs.powers[hot]) * (energies[hot] - energies[cold])
    gain += (rungs.penalties[cold] - rungs.penalties[hot]) * (zeros[hot] - zeros[cold])
    return math.exp(min(gain, 0.0))


@subkernel
def _swap(variables: Integers, replicas: Replicas, cold: int) -> None:
    hot, states, names = cold + 1, replicas.states, replicas.names
    for v in variables:
        states[cold, v], states[hot, v] = states[hot, v], states[cold, v]
    names[cold], names[hot] = names[hot], names[cold]
