"""Chains that run until a goal is met: plain ones or, if those do not mix, jumping or tempered.

Every choice goes by the count of sweeps. The clock only cuts stages short, so a run that is well
within its time limit depends on nothing but its seed.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from beliefnet._labels import listing
from beliefnet._parallel import Crew
from beliefnet._progress import progress_bar
from beliefnet.inference.sampling.estimates import Doubt
from beliefnet.inference.sampling.gibbs.blocks import Blocking
from beliefnet.inference.sampling.gibbs.convergence import (
    BATCHES,
    Chain,
    Outcome,
    estimate,
    find_doubts,
    other_modes,
)
from beliefnet.inference.sampling.gibbs.energy import Energy
from beliefnet.inference.sampling.gibbs.goal import Goal
from beliefnet.inference.sampling.gibbs.jumps import JumpingWalker, Jumps
from beliefnet.inference.sampling.gibbs.ladder import Ladder
from beliefnet.inference.sampling.gibbs.proposal import propose
from beliefnet.inference.sampling.gibbs.sampler import Sweep, Walker
from beliefnet.inference.sampling.gibbs.tally import Advancing, Tally
from beliefnet.inference.sampling.gibbs.tempering import TemperedWalker
from beliefnet.inference.sampling.posterior import Labelled
from beliefnet.mcmc.diagnostics import MAX_RHAT
from beliefnet.mcmc.running import Schedule

_WORK_TO_A_LOOK, _FEWEST_SWEEPS, _MOST_SWEEPS = 2**28, 250, 2_000
_LEAST_WORK = 2**24  # of a chain whose draws depend on each other
_GROWTH = 1.5  # of the sweeps, from one verdict to the next
_SLOW, _STUCK = (
    1.05,
    1.2,
)  # the R-hats at which jumps, and tempering, are likely to repay their cost
_SLUGGISH = 20  # sweeps that are worth one independent draw
_WORK_OF_AN_ENTRY = 64  # of a proposal
_WARM_JUMPS = 2  # that each chain must make in its warm-up
_WORK_IN_A_STEP = 2**25  # entries that a chain reads between two looks at the clock
_TUNING = (16, 16, 32, 64, 128)  # sweeps after which the rungs are spaced again
_WARM_TRIPS = 3  # from the hottest rung, that end a tempered chain's warm-up
_FEWEST_TRIPS = 5  # of each replica, in a run that has converged
_WARM_SHARE = 0.25  # of the time left, which is the most that a warm-up may take
_LONGER = "raise time_limit"


class Setup(NamedTuple):
    posterior: Labelled
    blocking: Blocking
    sweep: Sweep
    schedule: Schedule
    starts: list[list[int]]  # of the chains
    modes: Iterator[list[int]]  # other starts, which scouts find when asked
    rng: np.random.Generator
    remedy: str  # how to have more variables drawn together


def pursue(goal: Goal, setup: Setup, budget: int, n_jobs: int | None, progress: bool) -> Outcome:
    """`budget` limits the table entries of a proposal for jumps."""
    with progress_bar("Sampling", None, progress) as bar:
        return _Pursuit(goal, setup, Crew(n_jobs), bar.update).run(budget)


def _first_look(work: int) -> int:
    """The sweeps before the first verdict."""
    return min(max(_WORK_TO_A_LOOK // work, _FEWEST_SWEEPS), _MOST_SWEEPS)


def _is_sluggish(outcome: Outcome, tallies: Sequence[Tally], work: int, budget: int) -> bool:
    """Whether the chains have cost as much as a proposal would, and are worth few draws."""
    n_sweeps = sum(tally.n_sweeps for tally in tallies)
    worth = 0.25 / max(outcome.columns["mcse"].max(initial=0) ** 2, 1e-300)
    return bool(n_sweeps * work > _WORK_OF_AN_ENTRY * budget and n_sweeps > _SLUGGISH * worth)


class _Pursuit:
    def __init__(
        self, goal: Goal, setup: Setup, crew: Crew, report: Callable[[int], object]
    ) -> None:
        self._goal, self._setup, self._crew, self._report = goal, setup, crew, report
        self._rngs = setup.rng.spawn(setup.schedule.chains)
        self._modes: list[list[int]] = []
        self._cleared: object = None  # the kind of walker that the scouts found no fault with

    def run(self, budget: int) -> Outcome:
        setup, sweep = self._setup, self._setup.sweep
        walkers = [Walker(sweep, *own) for own in zip(setup.starts, self._rngs, strict=True)]
        self._advance(walkers, setup.schedule.warmup, sweep.work, self._after_a_warm_up())
        may_jump = True
        for tallies in self._stages(walkers, sweep.work):
            outcome = self._judge(tallies, setup.blocking)
            outcome = outcome._replace(doubts=outcome.doubts or self._strays(tallies, Walker))
            if self._is_over(outcome, tallies, sweep.work):
                break
            is_sluggish = _is_sluggish(outcome, tallies, sweep.work, budget)
            if may_jump and self._needs_help(outcome, 0 if is_sluggish else _SLOW):
                if jumped := self._jump(walkers, budget):
                    return jumped
                may_jump = False
            if self._needs_help(outcome, _STUCK):
                return self._temper(walkers)
        return outcome

    def _jump(self, plain: Sequence[Walker], budget: int) -> Outcome | None:
        """Nothing, if no proposal fits the budget or too few of its draws are accepted."""
        sweep, n_states = self._setup.sweep, self._setup.posterior.n_states
        factors = self._setup.blocking.walking_factors()
        if (proposal := propose(factors, n_states, budget)) is None:
            return None
        jumps = Jumps.beside(sweep, proposal, Energy.of(factors, n_states))
        walker, work = partial(JumpingWalker, jumps=jumps), sweep.work + jumps.work
        walkers = [
            walker(sweep, own.state[: sweep.n_variables].tolist(), rng)
            for own, rng in zip(plain, self._rngs, strict=True)
        ]
        self._advance(walkers, _first_look(work), work, self._after_a_warm_up())
        if min(own.n_jumps for own in walkers) < _WARM_JUMPS:
            return None
        # The proposal reaches every possible state, so no block need hold the zeros.
        blocking = self._setup.blocking._replace(cut=[], split=[])
        for tallies in self._stages(walkers, work):
            outcome = self._judge(tallies, blocking)
            outcome = outcome._replace(doubts=outcome.doubts or self._strays(tallies, walker))
            if self._is_over(outcome, tallies, work):
                break
        return outcome._replace(jumps=sum(own.n_jumps for own in walkers))

    def _temper(self, plain: Sequence[Walker]) -> Outcome:
        ladder = Ladder(self._setup.posterior, self._setup.blocking, self._setup.sweep)
        walkers = self._warmed_up(ladder, plain)
        # Hot rungs pass through every table, so the trips stand in for the checks on the blocks.
        blocking = self._setup.blocking._replace(cut=[], split=[])
        for tallies in self._stages(walkers, ladder.work):
            outcome = self._judge(tallies, blocking)
            outcome = outcome._replace(doubts=[*outcome.doubts, *self._stranded(walkers)])
            if self._is_over(outcome, tallies, ladder.work):
                break
        return outcome._replace(powers=tuple(ladder.rungs.powers.tolist()))

    def _warmed_up(self, ladder: Ladder, plain: Sequence[Walker]) -> list[TemperedWalker]:
        """Tempered chains that start from the plain ones, and each from its share of the modes."""
        reserve, modes, powers = self._after_a_warm_up(), self._scouted(), ladder.first_powers()
        starts: list[Any] = [[own.state, *modes[i :: len(plain)]] for i, own in enumerate(plain)]
        for n_sweeps in _TUNING:
            ladder.space(powers)
            walkers = [TemperedWalker(ladder, *own) for own in zip(starts, self._rngs, strict=True)]
            self._advance(walkers, n_sweeps, ladder.work, reserve)
            if self._goal.left() < reserve or n_sweeps == _TUNING[-1]:
                break
            rates = [own.replicas.rejections / own.n_sweeps for own in walkers]
            powers = ladder.better_powers(np.mean(rates, axis=0))
            starts = [own.replicas.states for own in walkers]
        while self._goal.left() > reserve and any(
            own.replicas.trips.sum() < _WARM_TRIPS for own in walkers
        ):
            self._advance(walkers, _TUNING[-1], ladder.work, reserve)
        return walkers

    def _stages(self, walkers: Sequence[Advancing], work: int) -> Iterator[list[Tally]]:
        """The chains' tallies, after ever more sweeps."""
        schedule, sweep = self._setup.schedule, self._setup.sweep
        tallies = [Tally(own, sweep, schedule.draws) for own in walkers]
        wanted = _first_look(work)
        while True:
            self._advance(tallies, wanted - tallies[0].n_sweeps, work, 0)
            yield tallies
            wanted = int(wanted * _GROWTH)

    def _advance(
        self, chains: Sequence[Advancing | Tally], n_sweeps: int, work: int, reserve: float
    ) -> None:
        """Make sweeps in step, until only `reserve` seconds are left. One step is always made."""
        step = max(1, _WORK_IN_A_STEP // work)
        for done in range(0, n_sweeps, step):
            count = min(step, n_sweeps - done)
            self._crew.map(methodcaller("advance", count), chains)
            self._report(count * len(chains))
            if self._goal.left() < reserve:
                return

    def _judge(self, tallies: Sequence[Tally], blocking: Blocking) -> Outcome:
        posterior, chains = self._setup.posterior, [tally.chain() for tally in tallies]
        columns = estimate(posterior, chains)
        doubts = find_doubts(posterior, blocking, columns, chains, self._setup.remedy, _LONGER)
        return Outcome(chains, columns, doubts + self._goal.shortfall(posterior, columns["mcse"]))

    def _is_over(self, outcome: Outcome, tallies: Sequence[Tally], work: int) -> bool:
        # Chains that are stopped early can all agree only because none has yet left its mode.
        fewest = max(self._setup.schedule.draws, _LEAST_WORK // work)
        is_early = bool(self._setup.blocking.walking) and tallies[0].n_sweeps < fewest
        is_done = self._goal.tolerance is not None and not outcome.doubts and not is_early
        return is_done or self._goal.left() <= 0

    def _needs_help(self, outcome: Outcome, most_rhat: float) -> bool:
        """Whether the chains disagree, or leave a doubt that more of the same would not lift."""
        blocking, rhat = self._setup.blocking, outcome.columns["rhat"]
        # Other chains start afresh, which must not waste most of the run.
        if not blocking.walking or self._goal.left() < self._goal.seconds / 3:
            return False
        is_settled = self._goal.is_met(outcome.columns["mcse"]) and not (rhat > MAX_RHAT).any()
        return bool(blocking.split or (is_settled and outcome.doubts) or (rhat > most_rhat).any())

    def _after_a_warm_up(self) -> float:
        return self._goal.left() * (1 - _WARM_SHARE)

    def _scouted(self) -> list[list[int]]:
        self._modes += self._setup.modes
        return self._modes

    def _strays(self, tallies: Sequence[Tally], walker: Callable[..., Walker]) -> list[Doubt]:
        """Look for a mode that these chains have missed, unless they have passed that test."""
        posterior, sweep, rng = self._setup.posterior, self._setup.sweep, self._setup.rng
        if walker is self._cleared:
            return []
        # The last batch may be short.
        chains = [Chain(draws, sums[:BATCHES]) for draws, sums in map(Tally.chain, tallies)]
        for start in self._scouted():
            if self._goal.left() <= 0:
                sentence = f"No time was left to look for other modes; {_LONGER}."
                return [Doubt(self._setup.blocking.walking, sentence)]
            sums = walker(sweep, start, rng).advance(tallies[0].batch_length)
            if doubts := other_modes(posterior, chains, [sums], self._setup.remedy):
                return doubts
        self._cleared = walker
        return []

    def _stranded(self, walkers: Sequence[TemperedWalker]) -> list[Doubt]:
        """A replica that has seldom come down from the hottest rung may remember its start."""
        trips = np.concatenate([own.replicas.trips for own in walkers])
        if not (n_stranded := np.sum(trips < _FEWEST_TRIPS)):
            return []
        numbers, nodes = self._setup.blocking.walking, self._setup.posterior.graph.nodes
        sentence = (
            f"Tempering may not have found every mode of {listing([nodes[i] for i in numbers], 6)}"
            f": {n_stranded:,} of {len(trips):,} replicas came down from the hottest rung "
            f"fewer than {_FEWEST_TRIPS} times; {_LONGER}, or {self._setup.remedy}."
        )
        return [Doubt(numbers, sentence)]
