"""Which variables Gibbs sampling draws together.

A part of the network that fits the budget is one block, and its draws are independent. In a larger
part, blocks start from the groups tied by zeros and near-zeros, and grow along the strongest
couplings. They are computed again in each sweep, so they grow only while that stays cheap.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from beliefnet.inference.factor_graph import Factor, FactorGraph, Scope, connected
from beliefnet.inference.ordering.triangulation import HOPELESS, elimination_order
from beliefnet.inference.sampling.gibbs.bucket_elimination import Block
from beliefnet.inference.sampling.gibbs.coupling import strength, zero_groups
from beliefnet.inference.sampling.posterior import Posterior

#: The default limit on the table entries of one block. An entry takes up to 12 bytes.
BLOCK_BUDGET = 2**27

_NEAR_ZERO, _STRONG = math.log(90), math.log(8)  # strengths of a coupling
_HUB = 10.0  # couplings that add up to this hold a variable as fast as one near-zero
# What a sweep may spend on blocks that no zero demands: entries for each variable, and in all.
_ALLOWANCE, _NEAR_ZERO_ALLOWANCE, _FREE_OF_CHARGE = 16, 128, 2**13
_PASSES = 10  # of exact inference cost as much as tabulating a block
_QUICK = 2**20  # entries of a block that is computed again in each sweep of a long run
_IMPROVABLE = 2**10  # the factor by which a search may well shrink the tree of a greedy order


class Blocking(NamedTuple):
    blocks: list[Block]  # in the order of a sweep
    together: list[Scope]  # the same, as the caller sees them
    walking: list[int]  # the variables whose draws depend on the sweep before
    cut: list[Factor]  # the tables whose variables no block holds at once
    split: list[Scope]  # the groups tied by zeros that no block holds

    def walking_blocks(self) -> list[Block]:
        moving = set(self.walking)
        return [block for block in self.blocks if block.order[0] in moving]

    def walking_factors(self) -> list[Factor]:
        return list({id(f): f for block in self.walking_blocks() for f in block.factors}.values())


def single_sites(posterior: Posterior[FactorGraph]) -> Blocking:
    """The textbook sampler: each free variable given its Markov blanket."""
    touching = _touching(posterior.factors)
    blocks = [Block((v,), [posterior.factors[i] for i in touching[v]]) for v in posterior.free]
    cut = [factor for factor in posterior.factors if len(factor.scope) > 1]
    return Blocking(blocks, [b.order for b in blocks], posterior.free, cut, zero_groups(cut))


def choose_blocks(posterior: Posterior[FactorGraph], budget: int, long: bool = False) -> Blocking:
    """Blocks over the ancestors of the evidence. The rest are summed out, then drawn forward.

    A `long` run looks harder for an order that fits a whole part, and else keeps its sweeps quick.
    """
    factors = posterior.relevant
    chooser = _Chooser(factors, posterior.n_states, min(budget, _QUICK) if long else budget)
    walking: list[int] = []
    for part in connected(factor.scope for factor in factors):
        if not chooser.add_whole(part, budget, _IMPROVABLE if long else 1):
            chooser.cover(part)
            walking += part
    blocks = [*chooser.blocks, *(Block(own.scope[-1:], [own]) for own in posterior.barren)]
    cut = [f for f in factors if len(f.scope) > 1 and not chooser.holds(f.scope)]
    split = [group for group in zero_groups(factors) if not chooser.holds(group)]
    return Blocking(blocks, _together(posterior, blocks, walking), sorted(walking), cut, split)


def smallest_blocks(
    factors: Sequence[Factor], blocking: Blocking, n_states: Sequence[int]
) -> list[Block]:
    """The walking variables one at a time, but for the groups tied by zeros that a block holds."""
    chooser, split = _Chooser(factors, n_states, BLOCK_BUDGET), set(blocking.split)
    for group in zero_groups(factors):
        if group not in split:
            chooser.add_whole(group, HOPELESS, 1)
    chooser.add_singly(blocking.walking)
    return chooser.blocks


def _together(
    posterior: Posterior[FactorGraph], blocks: Sequence[Block], walking: Iterable[int]
) -> list[Scope]:
    """Blocks that follow each other without looking back are one exact draw, and shown as one."""
    moving = set(walking)
    shown = [tuple(sorted(block.order)) for block in blocks if block.order[0] in moving]
    rest = [block.order for block in blocks if block.order[0] not in moving]
    rest += [scope for scope, _ in posterior.barren]
    return shown + connected(tuple(v for v in scope if v not in moving) for scope in rest)


class _Chooser:
    def __init__(self, factors: Sequence[Factor], n_states: Sequence[int], budget: int) -> None:
        self.factors, self.n_states, self.budget = factors, n_states, budget
        self.touching = _touching(factors)
        self.blocks: list[Block] = []
        self._homes: dict[int, list[set[int]]] = defaultdict(list)  # each variable's blocks
        self._strengths: dict[int, float] = {}  # of the tables that are worth keeping in one block

    def holds(self, variables: Scope) -> bool:
        return any(home.issuperset(variables) for home in self._homes[variables[0]])

    def add_whole(self, variables: Scope, limit: float, leeway: float) -> bool:
        """Orders of up to `leeway` times the limit are worth trying to improve."""
        order, size = self._order(variables, limit * leeway, _PASSES)
        if fits := bool(order) and (leeway == 1 or size <= limit):
            self._add(order)
        return fits

    def cover(self, part: Scope) -> None:
        """Put each variable in a block, and each group and strong coupling in one if it can be."""
        self._strengths = self._strong_couplings(part)
        spare = _FREE_OF_CHARGE / len(part)
        couplings = sorted(self._strengths, key=lambda i: -self._strengths[i])
        for group in self._groups(_NEAR_ZERO):
            self._grow_group(group, (_NEAR_ZERO_ALLOWANCE + spare) * len(group), spare)
        for group in self._groups(math.inf):
            self._grow_group(group, self.budget, spare)
        for coupling in couplings:
            scope = self.factors[coupling].scope
            if not self.holds(scope):
                self._grow(scope, scope[-1:], 0, spare)
        self.add_singly(part)

    def add_singly(self, variables: Iterable[int]) -> None:
        for variable in variables:
            if not self._homes[variable]:
                self._add((variable,))

    def _strong_couplings(self, part: Scope) -> dict[int, float]:
        strengths = {i: strength(self.factors[i]) for i in self._tables_of(part)}
        hubs = {v for v in part if _HUB < sum(strengths[i] for i in self.touching[v]) < math.inf}
        return {
            i: value
            for i, value in strengths.items()
            if value >= _STRONG or (value > 0 and hubs.intersection(self.factors[i].scope))
        }

    def _groups(self, threshold: float) -> list[Scope]:
        tight = (i for i, value in self._strengths.items() if value >= threshold)
        return connected(self.factors[i].scope for i in tight)

    def _grow_group(self, group: Scope, limit: float, spare: float) -> None:
        if not self.holds(group):
            order, size = self._order(group, min(limit, self.budget), _PASSES)
            if order:
                self._grow(group, order, 2 * size, spare)

    def _grow(self, seed: Scope, best: Scope, credit: float, spare: float) -> None:
        """Add the largest affordable block around `seed`, by doubling and then bisection.

        `best` is the order of a part of the seed that is known to be affordable.
        """
        source = self._spread(seed, best)
        found = list(islice(source, len(best)))
        step, too_long = max(1, len(seed) - len(best)), math.inf
        while len(best) + 1 < too_long:
            length = int(min(len(best) + step, (len(best) + too_long) / 2))
            found += islice(source, max(0, length - len(found)))
            if len(found) == len(best):
                break
            length = min(length, len(found))
            limit = min(self.budget, credit + (_ALLOWANCE + spare) * length)
            if order := self._order(found[:length], limit)[0]:
                best, step = order, 2 * step
            else:
                too_long = length
        if len(best) > 1 and not self.holds(best):
            self._add(best)

    def _spread(self, seed: Scope, first: Scope) -> Iterator[int]:
        """Variables as Prim's algorithm reaches them, by the couplings that are in no block yet."""
        reached: set[int] = set()
        frontier = [(-math.inf, 0 if v in first else 1, v) for v in seed]
        heapq.heapify(frontier)
        while frontier:
            variable = heapq.heappop(frontier)[-1]
            if variable in reached:
                continue
            reached.add(variable)
            yield variable
            for coupling in self.touching[variable]:
                if coupling in self._strengths and not self.holds(self.factors[coupling].scope):
                    for other in self.factors[coupling].scope:
                        heapq.heappush(
                            frontier, (-self._strengths[coupling], len(reached) + 1, other)
                        )

    def _order(
        self, variables: Sequence[int], limit: float, passes: float = 0
    ) -> tuple[Scope, float]:
        """An elimination order of `variables` given all others and its size; none past `limit`."""
        if len(variables) == 1:
            return tuple(variables), self.n_states[variables[0]]
        inside = set(variables)
        scopes = [self.factors[i].scope for i in self._tables_of(variables)]
        scopes = [tuple(v for v in scope if v in inside) for scope in scopes]
        order, size = elimination_order(scopes, self.n_states, passes=passes, limit=limit)
        return tuple(order), size

    def _add(self, order: Scope) -> None:
        self.blocks.append(Block(order, [self.factors[i] for i in self._tables_of(order)]))
        home = set(order)
        for variable in order:
            self._homes[variable].append(home)

    def _tables_of(self, variables: Iterable[int]) -> list[int]:
        return sorted({i for variable in variables for i in self.touching[variable]})


def _touching(factors: Sequence[Factor]) -> dict[int, list[int]]:
    """For each variable, the positions of the factors that mention it."""
    touching = defaultdict(list)
    for i, factor in enumerate(factors):
        for variable in factor.scope:
            touching[variable].append(i)
    return touching
