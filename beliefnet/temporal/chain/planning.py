"""Each phase's factors as a tree of products, in an order that suits the table's blanks."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import Booleans, Floats, Integers, check_size, integers, starts
from beliefnet.graph.slices import Lagged
from beliefnet.inference.factor_graph import Scope
from beliefnet.inference.ordering.triangulation import elimination_order
from beliefnet.temporal.chain.passes import INCOMING, PRODUCT, UNIT, Plan, Work
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Template

_ROWS_AT_ONCE = 2**14
_MOST_TERMS = 2**31  # so that they can be indexed by 32 bits
_MOST_PASSES = 1_000  # that the search for an order is told of


class Leaf(NamedTuple):
    kind: int
    scope: Sequence[Lagged]
    first_entry: int
    first_column: int = 0


class _Node(NamedTuple):
    kind: int
    kept: Scope
    summed: Scope = ()
    left: int = 0
    right: int = 0


class Schedule:
    def __init__(
        self, template: Template, steps: Steps, leaves: Sequence[Sequence[Leaf]], max_size: int
    ) -> None:
        """`leaves` has each phase's factors."""
        slices = template.slices
        variables = [
            Lagged(i, lag) for i in template.discrete for lag in range(slices.depths[i] + 1)
        ]
        self._numbers = {variable: number for number, variable in enumerate(variables)}
        n_states = integers(template.names.n_states[name] for name, _ in variables)
        blank_shares = steps.n_blank[[name for name, _ in variables]] / max(1, len(steps))
        self._typical_sizes: list[float] = (n_states**blank_shares).tolist()
        self._nodes: list[_Node] = []
        phase_starts, before = [0], self._scope([])
        for phase, own in enumerate(leaves):
            after = slices.interface(phase)
            self._add_tree(before, own, self._scope(after), min(len(steps), _MOST_PASSES))
            phase_starts.append(len(self._nodes))
            before = self._scope([Lagged(name, lag + 1) for name, lag in after])

        blank = np.array([np.isnan(steps.lagged(own)) for own in variables]).T
        n_cells, n_terms = self._most_entries(blank, n_states)
        #: The products in one step, at most.
        self.size = float(n_terms.sum())
        remedy = "use particle_filter, or give fewer hidden nodes a child in a later slice"
        check_size("one step would need", self.size, min(max_size, _MOST_TERMS), remedy)
        interface = list(self._scope(slices.interface(slices.last_phase)))
        #: The entries in the belief about the interface, after each step.
        self.interface_sizes = np.where(blank[:, interface], n_states[interface], 1).prod(axis=1)
        scopes = [node.summed + node.kept for node in self._nodes]
        self.plan = Plan(
            integers(own.name for own in variables),
            integers(own.lag for own in variables),
            n_states,
            integers(phase_starts),
            integers(chain.from_iterable(scopes)),
            starts(map(len, scopes)),
            integers(node.kind for node in self._nodes),
            integers(len(node.summed) for node in self._nodes),
            integers(node.left for node in self._nodes),
            integers(node.right for node in self._nodes),
            starts(n_cells.astype(np.int64)),
            starts(n_terms.astype(np.int64)),
        )

    def new_work(self) -> Work:
        plan = self.plan
        sizes, codes, strides = np.zeros((3, len(plan.names)), np.int64)
        by_node = np.zeros((3, len(plan.kinds)), np.int64)
        indices = np.empty((2, plan.index_starts[-1]), np.uint32)
        cells, spare = np.empty((2, plan.places[-1])), np.empty((2, np.diff(plan.places).max()))
        changed, phase = np.zeros(len(plan.names), np.bool_), integers([-1])
        return Work._make(
            [sizes, codes, changed, strides, phase, *by_node, indices, *cells, *spare]
        )

    def _scope(self, variables: Sequence[Lagged]) -> Scope:
        return tuple(self._numbers[own] for own in variables if own in self._numbers)

    def _add_tree(self, before: Scope, leaves: Sequence[Leaf], after: Scope, passes: int) -> None:
        """By variable elimination, which multiplies the smallest tables of a bucket first."""
        first, sizes = len(self._nodes), self._typical_sizes
        self._nodes += [_Node(INCOMING, before), _Node(UNIT, ())]
        self._nodes += [_Node(kind, self._scope(scope), (), *at) for kind, scope, *at in leaves]
        self._unit, self._after = first + 1, tuple(v for v in after if sizes[v] > 1)
        self._pool = {
            i: tuple(v for v in self._nodes[i].kept if sizes[v] > 1)
            for i in range(first, len(self._nodes))
            if i != self._unit
        }
        scopes = [*self._pool.values(), self._after]
        order = elimination_order(scopes, sizes, last=self._after, passes=passes).order  # type: ignore[arg-type]
        for variable in order or range(len(sizes)):
            if variable not in self._after:
                self._combine([i for i, scope in self._pool.items() if variable in scope])
        self._combine(list(self._pool), is_last=True)

    def _combine(self, bucket: list[int], is_last: bool = False) -> None:
        pool = self._pool
        while bucket:
            bucket.sort(key=lambda i: math.prod(self._typical_sizes[v] for v in pool[i]))
            left, right = (*bucket, self._unit)[:2]
            members, bucket = sorted({*pool.pop(left), *pool.pop(right, ())}), bucket[2:]
            needed = set(self._after).union(*pool.values())
            kept = (
                self._after if is_last and not bucket else tuple(v for v in members if v in needed)
            )
            summed = tuple(v for v in members if v not in needed)
            pool[len(self._nodes)] = kept
            bucket += [len(self._nodes)] * bool(bucket)
            self._nodes.append(_Node(PRODUCT, kept, summed, left, right))

    def _most_entries(self, blank: Booleans, n_states: Integers) -> tuple[Floats, Floats]:
        """Each node's cells and terms, at the step where it has most."""
        scopes = [node.kept for node in self._nodes] + [n.summed + n.kept for n in self._nodes]
        logs, most = np.zeros((len(n_states), len(scopes))), np.zeros(len(scopes))
        for i, scope in enumerate(scopes):
            logs[list(scope), i] = np.log2(n_states[list(scope)])
        patterns = blank[np.append(True, (blank[1:] != blank[:-1]).any(axis=1))[: len(blank)]]
        for first in range(0, len(patterns), _ROWS_AT_ONCE):
            most = np.maximum(most, (patterns[first : first + _ROWS_AT_ONCE] @ logs).max(axis=0))
        n_cells, n_terms = np.rint(2 ** most.clip(max=900)).reshape(2, -1)
        return n_cells, n_terms
