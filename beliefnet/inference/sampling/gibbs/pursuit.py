"""Chains that run until a goal is met: plain ones or, if those do not mix, jumping or tempered.

Every choice goes by the count of sweeps. The clock only cuts stages short, so a run that is well
within its time limit depends on nothing but its seed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import methodcaller
from typing import Any, NamedTuple, TypeAlias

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
from beliefnet.inference.sampling.gibbs.tally import Tally
from beliefnet.inference.sampling.gibbs.tempering import Start, TemperedWalker
from beliefnet.inference.sampling.posterior import Labelled
from beliefnet.mcmc.diagnostics import MAX_RHAT
from beliefnet.mcmc.running import Schedule

_WORK_TO_A_LOOK, _FEWEST_SWEEPS, _MOST_SWEEPS = 2**28, 250, 2_000
_LEAST_WORK = 2**24  # of a chain whose draws depend on each other
_GROWTH = 1.5  # of the sweeps, from one verdict to the next
_SLOW, _STUCK = 1.05, 1.2  # the R-hats at which jumps, and tempering, should repay their cost
_SLUGGISH = 20  # sweeps that are worth one independent draw
_WORK_OF_AN_ENTRY = 64  # of a proposal
_WARM_JUMPS = 2  # that each chain must make in its warm-up
_WORK_IN_A_STEP = 2**25  # entries that a chain reads between two looks at the clock
_TUNING = (16, 16, 32, 64, 128)  # sweeps after which the rungs are spaced again
_WARM_TRIPS = 3  # from the hottest rung, that end a tempered chain's warm-up
_FEWEST_TRIPS = 5  # of each replica, in a run that has converged
_WARM_SHARE = 0.25  # of the time left, which is the most that a warm-up may take
_LONGER = "raise time_limit"

_Scouts: TypeAlias = Callable[[], Iterable[Walker]]  # like the chains, but each started at a mode
_Check: TypeAlias = Callable[[], list[Doubt]]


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


def _is_sluggish(outcome: Outcome, tallies: Sequence[Tally], budget: int) -> bool:
    """Whether the chains have cost as much as a proposal would, and are worth few draws."""
    n_sweeps = sum(tally.n_sweeps for tally in tallies)
    worth = 0.25 / max(outcome.columns["mcse"].max(initial=0) ** 2, 1e-300)
    work = n_sweeps * tallies[0].work
    return bool(work > _WORK_OF_AN_ENTRY * budget and n_sweeps > _SLUGGISH * worth)


class _Pursuit:
    def __init__(
        self, goal: Goal, setup: Setup, crew: Crew, report: Callable[[int], object]
    ) -> None:
        self._goal, self._setup, self._crew, self._report = goal, setup, crew, report
        self._rngs = setup.rng.spawn(setup.schedule.chains)
        self._modes: list[list[int]] = []

    def run(self, budget: int) -> Outcome:
        setup, sweep = self._setup, self._setup.sweep
        walkers = [Walker(sweep, *own) for own in zip(setup.starts, self._rngs, strict=True)]
        self._advance(walkers, setup.schedule.warmup, self._after_a_warm_up())
        may_jump = True
        for outcome, tallies in self._verdicts(walkers, setup.blocking, self._plain_scouts):
            if self._is_over(outcome, tallies):
                break
            most_rhat = 0 if _is_sluggish(outcome, tallies, budget) else _SLOW
            if may_jump and self._needs_help(outcome, most_rhat):
                if jumped := self._jump(walkers, budget):
                    return jumped
                may_jump = False
            if self._needs_help(outcome, _STUCK):
                return self._temper(walkers)
        return self._final(outcome, tallies)

    def _plain_scouts(self) -> Iterator[Walker]:
        return (Walker(self._setup.sweep, start, self._setup.rng) for start in self._scouted())

    def _jump(self, plain: Sequence[Walker], budget: int) -> Outcome | None:
        """Nothing, if no proposal fits the budget or too few of its draws are accepted."""
        sweep, n_states = self._setup.sweep, self._setup.posterior.n_states
        factors = self._setup.blocking.walking_factors()
        if (proposal := propose(factors, n_states, budget)) is None:
            return None
        jumps = Jumps.beside(sweep, proposal, Energy.of(factors, n_states))
        walkers = [
            JumpingWalker(sweep, own.state[: sweep.n_variables].tolist(), rng, jumps)
            for own, rng in zip(plain, self._rngs, strict=True)
        ]
        self._advance(walkers, _first_look(walkers[0].work), self._after_a_warm_up())
        if min(own.n_jumps for own in walkers) < _WARM_JUMPS:
            return None

        def scouts() -> Iterator[Walker]:
            return (JumpingWalker(sweep, own, self._setup.rng, jumps) for own in self._scouted())

        outcome = self._finish(walkers, scouts)
        return outcome._replace(jumps=sum(own.n_jumps for own in walkers))

    def _temper(self, plain: Sequence[Walker]) -> Outcome:
        ladder = Ladder(self._setup.posterior, self._setup.blocking, self._setup.sweep)
        walkers = self._warmed_up(ladder, plain)

        def scouts() -> Iterator[Walker]:
            # A narrow mode melts if it starts on a hot rung, and may never be found again.
            starts: list[Start] = [*(own.state for own in plain), *self._scouted()]
            hotter = walkers[0].replicas.states[1:]
            return (TemperedWalker(ladder, [own, *hotter], self._setup.rng) for own in starts)

        outcome = self._finish(walkers, scouts, lambda: self._stranded(walkers))
        return outcome._replace(powers=tuple(ladder.rungs.powers.tolist()))

    def _finish(self, walkers: Sequence[Walker], scouts: _Scouts, check: _Check = list) -> Outcome:
        """Run chains that can reach every possible state, whichever tables the blocks cut."""
        blocking = self._setup.blocking._replace(cut=[], split=[])
        verdicts = self._verdicts(walkers, blocking, scouts, check)
        return next(self._final(*verdict) for verdict in verdicts if self._is_over(*verdict))

    def _warmed_up(self, ladder: Ladder, plain: Sequence[Walker]) -> list[TemperedWalker]:
        """Tempered chains that start from the plain ones, and each from its share of the modes."""
        reserve, modes, powers = self._after_a_warm_up(), self._scouted(), ladder.first_powers()
        starts: list[Any] = [[own.state, *modes[i :: len(plain)]] for i, own in enumerate(plain)]
        for n_sweeps in _TUNING:
            ladder.space(powers)
            walkers = [TemperedWalker(ladder, *own) for own in zip(starts, self._rngs, strict=True)]
            self._advance(walkers, n_sweeps, reserve)
            if self._goal.left() < reserve or n_sweeps == _TUNING[-1]:
                break
            rates = [own.replicas.rejections / own.n_sweeps for own in walkers]
            powers = ladder.better_powers(np.mean(rates, axis=0))
            starts = [own.replicas.states for own in walkers]
        while self._goal.left() > reserve and any(
            own.replicas.trips.sum() < _WARM_TRIPS for own in walkers
        ):
            self._advance(walkers, _TUNING[-1], reserve)
        return walkers

    def _verdicts(
        self, walkers: Sequence[Walker], blocking: Blocking, scouts: _Scouts, check: _Check = list
    ) -> Iterator[tuple[Outcome, list[Tally]]]:
        """On ever more sweeps. Scouts go out when no other doubt is left, until they find none."""
        tallies = [Tally(own, self._setup.sweep, self._setup.schedule.draws) for own in walkers]
        wanted, is_cleared = _first_look(walkers[0].work), False
        while True:
            self._advance(tallies, wanted - tallies[0].n_sweeps, 0)
            outcome = self._judge(tallies, blocking)
            doubts = [*outcome.doubts, *check()]
            if not (doubts or is_cleared):
                doubts = self._strays(tallies, scouts())
                is_cleared = not doubts
            yield outcome._replace(doubts=doubts), tallies
            wanted = int(wanted * _GROWTH)

    def _advance(self, chains: Sequence[Walker | Tally], n_sweeps: int, reserve: float) -> None:
        """Make sweeps in step, until only `reserve` seconds are left. One step is always made."""
        step = max(1, _WORK_IN_A_STEP // chains[0].work)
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

    def _is_over(self, outcome: Outcome, tallies: Sequence[Tally]) -> bool:
        is_done = self._goal.tolerance is not None and not self._final(outcome, tallies).doubts
        return is_done or self._goal.left() <= 0

    def _final(self, outcome: Outcome, tallies: Sequence[Tally]) -> Outcome:
        """Chains that are stopped early can all agree only because none has yet left its mode."""
        walking, n_sweeps = self._setup.blocking.walking, tallies[0].n_sweeps
        fewest = max(self._setup.schedule.draws, _LEAST_WORK // tallies[0].work)
        if outcome.doubts or not walking or n_sweeps >= fewest:
            return outcome
        sentence = (
            f"Time ran out after {n_sweeps:,} sweeps, and chains need {fewest:,} to show that they "
            f"do not agree by chance; {_LONGER}."
        )
        return outcome._replace(doubts=[Doubt(walking, sentence)])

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
        """The modes, which are looked for only once, and only if they are needed."""
        self._modes += self._setup.modes
        return self._modes

    def _strays(self, tallies: Sequence[Tally], scouts: Iterable[Walker]) -> list[Doubt]:
        """Look for a mode that these chains have missed."""
        # The last batch may be short.
        chains = [Chain(draws, sums[:BATCHES]) for draws, sums in map(Tally.chain, tallies)]
        for scout in scouts:
            if self._goal.left() <= 0:
                sentence = f"No time was left to look for other modes; {_LONGER}."
                return [Doubt(self._setup.blocking.walking, sentence)]
            sums = scout.advance(tallies[0].batch_length)
            if doubts := other_modes(self._setup.posterior, chains, [sums], self._setup.remedy):
                return doubts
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
