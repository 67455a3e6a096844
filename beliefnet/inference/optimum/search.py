"""The search for the maximum of a sum of terms: what it tries, in what order, and what it knows.

The easy variables are eliminated, and the rest fall into independent parts. Each part then gets
rounds of mini-buckets and a beam, both larger every time, until one proves its best state. That is
quick on pedigrees and grids. Where the first rounds fail, an integer program runs beside the later
ones, since its cuts settle many networks of far greater width, such as those for diagnosis.
"""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

import networkx as nx

from beliefnet.inference.factor_graph import Factor, connected_factors
from beliefnet.inference.optimum.beam import beam_search, greedy_state
from beliefnet.inference.optimum.diffusion import diffused
from beliefnet.inference.optimum.integer_program import IntegerProgram
from beliefnet.inference.optimum.mini_buckets import MiniBuckets
from beliefnet.inference.optimum.simplification import Simplified
from beliefnet.inference.optimum.terms import TIE, Clock, Found, OutOfTimeError, States, total_at
from beliefnet.inference.ordering.triangulation import Elimination, elimination_order

#: The entries of a mini-bucket and the width of the beam, in each round.
QUICK_ROUNDS = ((2**10, 2**6), (2**14, 2**10), (2**17, 2**12))
LONG_ROUNDS = ((2**20, 2**15), (2**22, 2**17), (2**24, 2**19), (2**25, 2**21))
_MOST_MESSAGES = 2**27  # entries, at 8 bytes each
_MOST_TRAIL = 2**28  # the beam's width times the variables, at up to 4 bytes each
_MOST_EXTENSIONS = 2**23  # its width times one variable's states
_QUICK_PASSES, _LONG_PASSES = 0.1, 10  # over the tree, which a better order may be worth
_SOLVER_SLACK = 1e-6  # by which rounding may leave its optimum below a known total
_SECONDS_FOR_A_START = 1  # that the first beam gets, however short the limit
_SECONDS_FOR_AN_ORDER = 2  # that search cannot be cut short


class Part:
    """Connected terms, the best joint state of their variables so far, and a bound on any."""

    def __init__(self, terms: Sequence[Factor], n_states: Sequence[int]) -> None:
        self.terms, self._n_states = diffused(terms, n_states), n_states
        self.best: States | None = None
        self.total, self.bound = -math.inf, math.fsum(table.max() for _, table in self.terms)
        self.elimination = self._order(passes=0)
        self._most_limit = math.inf

    @property
    def is_settled(self) -> bool:
        return self.bound <= self.total + TIE

    def reorder(self, passes: float) -> None:
        if self.elimination.size < math.inf:
            self.elimination = min(self.elimination, self._order(passes), key=lambda own: own.size)

    def start(self, limit: int, width: int, clock: Clock) -> None:
        """Improve, and settle for a greedy state if time runs out."""
        estimates = self._estimates(limit, Clock(math.inf))
        try:
            self._search(estimates, width, clock)
        except OutOfTimeError:
            self.consider(Found(greedy_state(estimates), math.inf))

    def improve(self, limit: int, width: int, clock: Clock) -> None:
        self._search(self._estimates(limit, clock), width, clock)

    def consider(self, found: Found) -> None:
        if found.states and (total := total_at(self.terms, found.states)) > self.total + TIE:
            self.best, self.total = {v: found.states[v] for v in self.elimination.order}, total
        self.bound = min(self.bound, max(found.bound, self.total))

    def _estimates(self, limit: int, clock: Clock) -> MiniBuckets:
        limit = int(min(limit, self._most_limit))
        estimates = MiniBuckets(self.terms, self.elimination.order, self._n_states, limit, clock)
        self._most_limit = limit * _MOST_MESSAGES / estimates.size
        self.bound = min(self.bound, estimates.bound)
        return estimates

    def _search(self, estimates: MiniBuckets, width: int, clock: Clock) -> None:
        order = estimates.order
        most_states = max(self._n_states[variable] for variable in order)
        width = max(1, min(width, _MOST_TRAIL // len(order), _MOST_EXTENSIONS // most_states))
        if not self.is_settled:
            self.consider(beam_search(estimates, width, self.total, clock))

    def _order(self, passes: float) -> Elimination:
        scopes = [scope for scope, _ in self.terms]
        if (found := elimination_order(scopes, self._n_states, passes=passes)).order:
            return found
        # No tree is in reach, and the bounds need only neighbours that come close together.
        links = nx.Graph((scope[0], variable) for scope in scopes for variable in scope)
        return Elimination(list(nx.utils.reverse_cuthill_mckee_ordering(links)), math.inf)


class Search:
    def __init__(self, terms: Iterable[Factor], n_states: Sequence[int]) -> None:
        self._n_states, self._simplified = n_states, Simplified(terms, n_states)
        left = list(self._simplified.terms.values())
        groups = connected_factors(dict(enumerate(scope for scope, _ in left)))
        self._parts = [Part([left[i] for i in numbers], n_states) for _, numbers in groups]
        self._constant = sum(float(table) for scope, table in left if not scope)
        self._joint_bound = math.inf  # on all the parts together
        self.solver_ran_out_of_time = False  # which it does a little before the clock

    @property
    def best(self) -> States | None:
        if any(part.best is None for part in self._parts):
            return None
        states = {v: state for part in self._parts for v, state in (part.best or {}).items()}
        return self._simplified.completed(states)

    @property
    def is_impossible(self) -> bool:
        return self._constant + self._bound == -math.inf

    @property
    def is_settled(self) -> bool:
        return self.is_impossible or not self._open

    @property
    def gap(self) -> float:
        """How far the best state's total may be below the maximum."""
        return max(self._bound - math.fsum(part.total for part in self._parts), TIE)

    @property
    def tree_size(self) -> float:
        return sum(part.elimination.size for part in self._parts)

    def run_quickly(self, clock: Clock) -> None:
        """The first round may outlast the clock, so that there is something to return."""
        lenient = Clock(max(clock.left, _SECONDS_FOR_A_START))
        for part in [] if self.is_settled else self._open:
            part.start(*QUICK_ROUNDS[0], lenient)
        self._run(QUICK_ROUNDS[1:2], clock)
        self._reorder(_QUICK_PASSES, clock)
        if self.tree_size < math.inf:
            self._run(QUICK_ROUNDS[2:], clock)

    def run_at_length(self, clock: Clock) -> None:
        if self.is_settled or clock.left <= 0:
            return
        parts = self._open
        terms = [term for part in parts for term in part.terms]
        with IntegerProgram(terms, self._n_states, clock.left) as program:
            program.start()
            clock = Clock(clock.left, program.has_proof)
            self._reorder(_LONG_PASSES, clock)
            self._run(LONG_ROUNDS, clock)
            while program.is_running and not self.is_settled and clock.left > 0:
                time.sleep(0.02)
            found, self.solver_ran_out_of_time = program.found(), program.is_out_of_time
        if not self.is_settled:
            self._take(found, parts)

    def consider(self, states: States) -> None:
        for part in self._parts:
            part.consider(Found(states, math.inf))

    @property
    def _open(self) -> list[Part]:
        return [part for part in self._parts if not part.is_settled]

    @property
    def _bound(self) -> float:
        return min(self._joint_bound, math.fsum(part.bound for part in self._parts))

    def _reorder(self, passes: float, clock: Clock) -> None:
        for part in self._open:
            if clock.left > _SECONDS_FOR_AN_ORDER and not self.is_settled:
                part.reorder(passes)

    def _run(self, rounds: Iterable[tuple[int, int]], clock: Clock) -> None:
        with suppress(OutOfTimeError):
            for limit, width in rounds:
                for part in [] if self.is_settled else self._open:
                    part.improve(limit, width, clock)

    def _take(self, found: Found, parts: list[Part]) -> None:
        """What the integer program found about these parts, all together."""
        others = math.fsum(part.bound for part in self._parts if part not in parts)
        for part in parts:
            part.consider(Found(found.states, math.inf))
        if found.bound > -math.inf:
            self._joint_bound = others + found.bound
        elif _is_credible(found.states, parts):
            for part in parts:
                part.bound = part.total


def _is_credible(optimum: States | None, parts: Sequence[Part]) -> bool:
    """Whether what is known agrees with the solver's proof, of an optimum or that there is none."""
    known = math.fsum(part.total for part in parts)
    if optimum is None:
        return known == -math.inf
    total = math.fsum(total_at(part.terms, optimum) for part in parts)
    return total > -math.inf and total >= known - _SOLVER_SLACK
