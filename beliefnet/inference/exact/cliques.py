"""The junction tree of an elimination order, as the arrays that the kernels walk.

It has a clique for each step of the elimination. A step multiplies its operands, the factors and
earlier messages that mention its variable, and sums the variable out. That leaves its message, a
new factor over the separator. The root multiplies what is left into a table over those kept. A
large clique may have gathering steps before it, whose variable is -1, like the root's.

No clique's table is ever stored. A separator's entries are cut into blocks, and an operand's entry
lies at `base + state * stride + outer map[block] + inner map[place in the block]`.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Integers, integers, starts
from beliefnet._compile import kernel
from beliefnet.inference.exact.gathering import Group, groups_at, with_gathering
from beliefnet.inference.factor_graph import Layout, Scopes
from beliefnet.inference.ordering.buckets import Buckets, fill_buckets

# A step's operands are those from `first` up to `stop`. `size` counts its clique's entries.
_STEP = "variable n_states message first stop n_blocks width n_outer size"
# `outer` and `inner` are where an operand's two maps start in `maps`.
_OPERAND = "factor stride outer inner kind run"
STEP, OPERAND = (
    np.dtype((np.record, [(name, "i8") for name in own.split()])) for own in (_STEP, _OPERAND)
)
Record: TypeAlias = Any
Records: TypeAlias = NDArray[Record]
# The kinds of operand, by how it is read along each `run` of a block.
CONSTANT, CONTIGUOUS, SCATTERED = range(3)

_WIDE_ENOUGH, _TOO_WIDE = 200, 2048  # entries of a block
_WORTH_GATHERING = 2**19  # entries of a clique, times its operands
#: From these lengths on, it pays to sum a run apart, and to give it a vectorised loop.
_SHORT_RUN, LONG_RUN = 3, 16


class CliqueTree(NamedTuple):
    layout: Layout  # of the factors given, and then of each step's message
    cliques: Records
    operands: Records
    maps: Integers


def build_clique_tree(
    scopes: Scopes, n_states: Sequence[int], order: Sequence[int], kept: Sequence[int] = ()
) -> CliqueTree:
    """The tree that eliminates `order` and ends with a table over `kept`.

    Between them, the two must hold every variable of `scopes`.
    """
    sizes, given = integers(n_states), integers(chain.from_iterable(scopes))
    buckets = fill_buckets(starts(map(len, scopes)), given, sizes, order, kept)
    variables = integers([*order, -1])
    tree = _unmapped(buckets, sizes, variables, len(scopes) + np.arange(len(variables)))
    if groups := list(_groups(tree, n_states)):
        buckets, variables, messages = with_gathering(buckets, variables, groups)
        tree = _unmapped(buckets, sizes, variables, messages)
    _fill_maps(*tree, np.zeros(len(sizes) + 1, dtype=np.int64))
    return tree


def _unmapped(
    buckets: Buckets, n_states: Integers, variables: Integers, messages: Integers
) -> CliqueTree:
    scope_starts, members, receivers = buckets
    layout = Layout(n_states, scope_starts, members, np.empty_like(members), scope_starts.copy())
    steps, operands = np.empty(len(variables), STEP), np.empty(len(receivers), OPERAND)
    operands["factor"] = receivers.argsort(kind="stable")
    steps["variable"], steps["message"] = variables, messages
    steps["stop"] = np.bincount(receivers, minlength=len(steps)).cumsum()
    maps = np.empty(_measure(layout, steps, _WIDE_ENOUGH), dtype=np.int64)
    return CliqueTree(layout, steps, operands, maps)


def _groups(tree: CliqueTree, n_states: Sequence[int]) -> Iterator[Group]:
    """The operands that are worth gathering, at each step but the root."""
    steps, (_, bounds, members, _, _) = tree.cliques[:-1], tree.layout
    works = steps["size"] * (steps["stop"] - steps["first"])
    for number in (works >= _WORTH_GATHERING).nonzero()[0].tolist():
        variable, _, message, first, stop, _, _, n_outer, _ = steps[number].tolist()
        factors = tree.operands["factor"][first:stop].tolist()
        scopes = {f: set(members[bounds[f] : bounds[f + 1]].tolist()) for f in factors}
        clique = [variable, *members[bounds[message] : bounds[message + 1]].tolist()]
        yield from groups_at(number, clique, n_outer, scopes, n_states)


@kernel
def _measure(layout: Layout, steps: Records, wide_enough: int) -> int:
    """Complete `layout` and `steps`, and return the length of the maps."""
    n_states, scope_starts, members, strides, table_starts = layout
    for factor in range(len(scope_starts) - 1):
        size = 1
        for k in range(scope_starts[factor + 1] - 1, scope_starts[factor] - 1, -1):
            strides[k] = size
            size *= n_states[members[k]]
        table_starts[factor + 1] = table_starts[factor] + size
    first, length = 0, 0
    for step in steps:
        n_blocks, width, n_outer = 1, 1, 0
        for k in range(scope_starts[step.message + 1] - 1, scope_starts[step.message] - 1, -1):
            size = n_states[members[k]]
            if n_outer or width >= wide_enough or (width > 1 and width * size > _TOO_WIDE):
                n_blocks, n_outer = n_blocks * size, n_outer + 1
            else:
                width *= size
        step.n_states = n_states[step.variable] if step.variable >= 0 else 1
        step.n_blocks, step.width, step.n_outer = n_blocks, width, n_outer
        step.size = step.n_states * n_blocks * width
        length += (step.stop - first) * (n_blocks + width)
        step.first, first = first, step.stop
    return length


@kernel
def _fill_maps(
    layout: Layout, steps: Records, operands: Records, maps: Integers, stride_of: Integers
) -> None:
    """Complete `operands` and `maps`. `stride_of` is zeros, one for each variable and a spare."""
    (n_states, scope_starts, members, strides, _), start = layout, 0
    for step in steps:
        for operand in operands[step.first : step.stop]:
            for k in range(scope_starts[operand.factor], scope_starts[operand.factor + 1]):
                stride_of[members[k]] = strides[k]
            operand.stride, operand.inner = stride_of[step.variable], start
            low, high = scope_starts[step.message], scope_starts[step.message] + step.n_outer
            for _ in range(2):  # the inner map comes last, and decides the kind
                operand.outer, operand.inner, maps[start] = operand.inner, start, 0
                length, constant, contiguous = 1, 1, 1  # the last two are lengths of runs
                for k in range(high - 1, low - 1, -1):
                    stride, longer = stride_of[members[k]], length * n_states[members[k]]
                    constant = longer if constant == length and stride == 0 else constant
                    contiguous = longer if contiguous == length == stride else contiguous
                    for i in range(start + length, start + longer):
                        maps[i] = maps[i - length] + stride
                    length = longer
                if constant == length or constant >= _SHORT_RUN:
                    operand.kind, operand.run = CONSTANT, constant
                elif contiguous == length or contiguous >= LONG_RUN:
                    operand.kind, operand.run = CONTIGUOUS, contiguous
                else:
                    operand.kind, operand.run = SCATTERED, 1
                start, low, high = start + length, high, scope_starts[step.message + 1]
            for k in range(scope_starts[operand.factor], scope_starts[operand.factor + 1]):
                stride_of[members[k]] = 0
