"""A chain that follows each sweep with Metropolis jumps to independent draws from a proposal."""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from beliefnet._arrays import Floats, Integers
from beliefnet._compile import inlined, kernel, subkernel
from beliefnet._random import new_stream, splitmix
from beliefnet.inference.sampling.gibbs.energy import Energy, weigh
from beliefnet.inference.sampling.gibbs.proposal import Proposal
from beliefnet.inference.sampling.gibbs.sampler import Keeping, Sweep, Walker, sweep_once
from beliefnet.inference.sampling.gibbs.updates import Indices, Memory, States

_MOST_TRIES = 32
_WORK_OF_A_MEMBER = 4  # of a scope, in entries that a sweep reads: large tables miss the cache


class Jumps(NamedTuple):
    """What the jumping chains share."""

    proposal: Proposal
    energy: Energy
    walking: Integers  # the variables that jump
    tries: int  # after each sweep

    @classmethod
    def beside(cls, sweep: Sweep, proposal: Proposal, energy: Energy) -> "Jumps":
        """As many tries as take about as long as the sweep."""
        members = proposal.layout.members
        tries = min(1 + sweep.work // (_WORK_OF_A_MEMBER * len(members)), _MOST_TRIES)
        return cls(proposal, energy, np.unique(members), tries)

    @property
    def work(self) -> int:
        return (self.tries + 1) * _WORK_OF_A_MEMBER * len(self.proposal.layout.members)


class JumpingWalker(Walker):
    def __init__(
        self, sweep: Sweep, start: list[int], rng: np.random.Generator, jumps: Jumps
    ) -> None:
        super().__init__(sweep, start, rng)
        self._jumps, self.n_jumps = jumps, 0
        self.work += jumps.work

    def _run(self, n_sweeps: int, memory: Memory, kept: Keeping) -> None:
        stream, other = new_stream(self._rng), self.state.copy()
        self.n_jumps += _sweep_and_jump(
            self._program, self._jumps, n_sweeps, stream, memory, other, kept
        )


@kernel
def _sweep_and_jump(
    program: Indices,
    jumps: Jumps,
    n_sweeps: int,
    stream: np.uint64,
    memory: Memory,
    other: States,
    kept: Keeping,
) -> int:
    """Returns the number of jumps that were accepted. `other` is room for a proposed state."""
    accepted, state = 0, memory.state
    for turn in range(n_sweeps):
        _, log_chance = _follow(jumps.proposal, state, memory.weights, stream, False)
        present = weigh(jumps.energy, state)[0] - log_chance
        for _ in range(jumps.tries):
            stream, log_chance = _follow(jumps.proposal, other, memory.weights, stream, True)
            if log_chance == -math.inf:
                continue
            log_weight, zeros = weigh(jumps.energy, other)
            stream, uniform = splitmix(stream)
            if not zeros and math.log(uniform) < log_weight - log_chance - present:
                present, accepted = log_weight - log_chance, accepted + 1
                for variable in jumps.walking:
                    state[variable] = other[variable]
        stream = sweep_once(program, stream, memory, kept, turn)
    return accepted


@subkernel
def _follow(
    proposal: Proposal, state: States, weights: Floats, stream: np.uint64, draws: bool
) -> tuple[np.uint64, float]:
    """The log of a state's chance under the proposal, which first `draws` it if asked to."""
    log_chance, chance = 0.0, 1.0
    for bucket in range(len(proposal.first_pieces) - 2, -1, -1):
        variable, total = _mix(proposal, bucket, state, weights)
        if total == 0:
            return stream, -math.inf
        if draws:
            stream, uniform = splitmix(stream)
            left = uniform * total
            for s in range(proposal.layout.n_states[variable]):
                if weights[s] > 0 and left >= 0:
                    state[variable], left = s, left - weights[s]
        chance *= weights[state[variable]] / total
        if chance < 1e-200:  # a log for each variable would take longer than the rest
            log_chance, chance = log_chance + math.log(chance), 1.0
    return stream, log_chance + math.log(chance)


@inlined
def _mix(proposal: Proposal, bucket: int, state: States, weights: Floats) -> tuple[int, float]:
    """Multiply the rows of a bucket's pieces in `weights`. Returns its variable, and the total."""
    n_states, scope_starts, members, strides, table_starts = proposal.layout
    first, total = proposal.first_pieces[bucket], 0.0
    variable = members[scope_starts[first]]
    for piece in range(first, proposal.first_pieces[bucket + 1]):
        row, own, total = table_starts[piece], scope_starts[piece], 0.0
        for i in range(uint64(own + 1), uint64(scope_starts[piece + 1])):
            row += strides[i] * state[uint64(members[i])]
        for s in range(n_states[variable]):
            entry = proposal.tables[row + s * strides[own]]
            weights[s] = entry * (weights[s] if piece > first else 1.0)
            total += weights[s]
    return variable, total
