"""Variable elimination on pairs of probability and utility (Jensen, Jensen and Dittmer 1994).

The probabilities multiply and the utilities add. Summing a chance variable out averages each
utility over it. Maximising a decision out leaves its policy.
"""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from beliefnet._arrays import Floats, check_size
from beliefnet._parallel import checkpoint
from beliefnet.decisions.problem import Policy, Potential, Problem, best_choices
from beliefnet.inference.factor_graph import Scope
from beliefnet.inference.ordering.triangulation import elimination_order

#: The default limit on the entries of one table. A step holds about four of that size.
MAX_POTENTIAL_SIZE = 2**26


class Potentials:
    """What is left of a problem, cut down to some of its utilities and the `needed` variables.

    An open decision that is summed out is taken at random.
    """

    def __init__(
        self, problem: Problem, utilities: Sequence[Potential], needed: Iterable[int] = ()
    ) -> None:
        self._problem = problem
        self.variables = problem.ancestors([*needed, *scope_of(utilities)])
        own = [problem.chances[v] for v in sorted(self.variables) if v in problem.chances]
        self._probabilities, self._utilities = [*own, *problem.findings], list(utilities)

    def sum_out(self, variables: Collection[int]) -> None:
        for variable in self._order(variables):
            checkpoint()
            conditional = self._conditional(variable)
            averaged = [
                self._average(own, conditional, variable) for own in take(self._utilities, variable)
            ]
            for own in averaged:
                self._add_utility(own)

    def max_out(self, decision: int) -> Policy:
        """All that the decision does not see must have been eliminated."""
        # Their product no longer depends on the decision, so any of its states will do.
        for scope, table, _ in take(self._probabilities, decision):
            first = np.asarray(table.take(0, scope.index(decision)))
            self._probabilities.append(Potential(without(scope, decision), first))
        bucket = take(self._utilities, decision)
        seen = without(scope_of(bucket), decision)
        values = self._sum(bucket, (*seen, decision))
        self._add_utility(Potential(seen, values.max(axis=-1)))
        return Policy(seen, best_choices(values))

    def left(self, scope: Scope) -> tuple[Floats, Floats]:
        """The log probability and the expected utility of each state of the variables left."""
        return self._sum(self._probabilities, scope), self._sum(self._utilities, scope)

    def _conditional(self, variable: int) -> Potential:
        """Sum a variable out of the probabilities, and give its distribution given the others."""
        bucket = take(self._probabilities, variable)
        if len(bucket) == 1 and bucket[0].head == variable:
            return Potential(bucket[0].scope, np.exp(bucket[0].table))
        scope = scope_of(bucket) or (variable,)
        axis, table = scope.index(variable), self._sum(bucket, scope)
        top = table.max(axis, keepdims=True)
        table -= np.where(top > -np.inf, top, 0)
        np.exp(table, out=table)
        total = np.maximum(table.sum(axis, keepdims=True), 1)  # below 1 only where impossible
        marginal = (top + np.log(total)).squeeze(axis)
        self._probabilities.append(Potential(without(scope, variable), marginal))
        table /= total
        return Potential(scope, table)

    def _average(self, utility: Potential, conditional: Potential, variable: int) -> Potential:
        scope = scope_of([utility, conditional])
        self._check(scope)
        terms = spread(utility, scope) * spread(conditional, scope)
        return Potential(without(scope, variable), terms.sum(scope.index(variable)))

    def _add_utility(self, new: Potential) -> None:
        """Utilities are kept apart unless their sum is no larger than one of them."""
        members = set(new.scope)
        for place, old in enumerate(self._utilities):
            if members.issubset(old.scope) or members.issuperset(old.scope):
                scope = max(old.scope, new.scope, key=len)
                self._utilities[place] = Potential(scope, spread(old, scope) + spread(new, scope))
                return
        self._utilities.append(new)

    def _sum(self, potentials: Sequence[Potential], scope: Scope) -> Floats:
        """A new table, with its axes in the order of `scope`."""
        self._check(scope)
        ascending = tuple(sorted(scope))
        total = np.zeros(self._problem.shape(ascending))
        for own in potentials:
            total += spread(own, ascending)
        return total if scope == ascending else total.transpose([*map(ascending.index, scope)])

    def _order(self, variables: Collection[int]) -> list[int]:
        """By greedy min-fill. An order whose tables would be too large is refused at once."""
        wanted = self.variables.intersection(variables)
        if len(wanted) < 2:
            return list(wanted)
        every = (own.scope for own in (*self._probabilities, *self._utilities))
        scopes = [scope for scope in every if not wanted.isdisjoint(scope)]
        present = set().union(*scopes)
        found = elimination_order(scopes, self._problem.n_states, last=sorted(present - wanted))
        order = [v for v in found.order or sorted(present, reverse=True) if v in wanted]
        if found.size > self._problem.max_size:
            self._rehearse(order)
        return order

    def _rehearse(self, order: Sequence[int]) -> None:
        """`sum_out` on the scopes alone."""
        probabilities = [set(own.scope) for own in self._probabilities]
        utilities = [set(own.scope) for own in self._utilities]
        for variable in order:
            joined = set().union(*(own for own in probabilities if variable in own))
            probabilities = [own for own in probabilities if variable not in own] + [joined]
            grown = [own for own in utilities if variable in own]
            for own in (joined, *grown):
                own |= joined
                self._check(own)
            for own in (joined, *grown):
                own.discard(variable)

    def _check(self, scope: Iterable[int]) -> None:
        size, limit = math.prod(self._problem.shape(scope)), self._problem.max_size
        if size > limit:
            remedy = "let the decisions see less, as with memory=False"
            check_size("solving the diagram needs a table of", size, limit, remedy)


def expectation(
    problem: Problem, utilities: Sequence[Potential], kept: Scope = ()
) -> tuple[Floats, Floats]:
    """By the states of `kept`: log probabilities up to a constant, and the expected utility."""
    potentials = Potentials(problem, utilities, kept)
    potentials.sum_out(potentials.variables.difference(kept))
    return potentials.left(kept)


def scope_of(potentials: Iterable[Potential]) -> Scope:
    return tuple(sorted({variable for own in potentials for variable in own.scope}))


def without(scope: Scope, variable: int) -> Scope:
    return tuple([other for other in scope if other != variable])


def spread(potential: Potential, scope: Scope) -> Floats:
    """Its table, ready to broadcast over a wider scope."""
    if len(scope) == len(potential.scope):
        return potential.table
    sizes = dict(zip(potential.scope, potential.table.shape, strict=True))
    return potential.table.reshape([sizes.get(variable, 1) for variable in scope])


def take(potentials: list[Potential], variable: int) -> list[Potential]:
    """Remove those that mention a variable, and give them."""
    bucket = [own for own in potentials if variable in own.scope]
    if bucket:
        potentials[:] = [own for own in potentials if variable not in own.scope]
    return bucket
