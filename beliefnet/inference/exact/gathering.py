"""Steps that multiply a large clique's small operands together before the clique reads them.

An operand that lacks some of a block's variables is read through a map, which is slow, and is read
so again in every block. A gathering step reads several such operands once, into a table that the
clique then reads straight along. It eliminates nothing, so its one state is that of no variable.
"""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from beliefnet._arrays import Integers, integers
from beliefnet.inference.ordering.buckets import Buckets

_LEAST_REUSE = 8  # times that the clique reads each entry of a gathered table
_MOST_ENTRIES = 2**19  # of such a table, which is to stay in the cache

#: A step, the scope of a table for it, and the factors whose product that is.
Group: TypeAlias = tuple[int, list[int], list[int]]


def groups_at(
    step: int,
    clique: list[int],
    n_outer: int,
    operands: dict[int, set[int]],
    n_states: Sequence[int],
) -> Iterator[Group]:
    """`clique` is a step's variable, the `n_outer` that tell its blocks apart, and the others."""
    inner, outer = set(clique[1 + n_outer :]), set(clique[1 : 1 + n_outer])
    size = math.prod([n_states[v] for v in clique])
    n_blocks = math.prod([n_states[v] for v in outer])
    most_blocks = n_blocks * min(1 / _LEAST_REUSE, _MOST_ENTRIES / size)

    def fits(spanned: set[int]) -> bool:
        return math.prod([n_states[v] for v in spanned & outer]) <= most_blocks

    groups: list[tuple[set[int], list[int]]] = []
    for factor, scope in operands.items():
        if inner.isdisjoint(scope) or inner <= scope or not fits(scope):
            continue
        for spanned, factors in groups:
            if fits(spanned | scope):
                spanned |= scope
                factors.append(factor)
                break
        else:
            groups.append((set(scope), [factor]))
    for spanned, factors in groups:
        yield step, [v for v in clique if v in spanned or v not in outer], factors


def with_gathering(
    buckets: Buckets, variables: Integers, groups: Sequence[Group]
) -> tuple[Buckets, Integers, Integers]:
    """The buckets with a step for each group, and every step's variable and message.

    A new step comes just before the one that it serves. Its message is numbered before all others.
    """
    scope_starts, members, receivers = buckets
    n_given, n_new = len(scope_starts) - 1 - len(variables), len(groups)
    served, scopes, gathered = zip(*groups, strict=True)
    sequence = np.concatenate([served, np.arange(len(variables))]).argsort(kind="stable")
    place = sequence.argsort()
    receivers = place[n_new + receivers]
    for new, factors in enumerate(gathered):
        receivers[factors] = place[new]
    lengths = np.insert(np.diff(scope_starts), n_given, [len(scope) for scope in scopes])
    buckets = Buckets(
        np.concatenate([[0], lengths.cumsum()]),
        np.insert(members, scope_starts[n_given], np.concatenate(scopes)),
        np.insert(receivers, n_given, place[n_new + integers(served)]),
    )
    return buckets, np.concatenate([np.full(n_new, -1), variables])[sequence], n_given + sequence
