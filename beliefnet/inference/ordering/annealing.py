"""Simulated annealing on the tree of an elimination order.

A move exchanges the variables of a step and of the step that receives its message. Whatever is
eliminated below the upper one stays the same, so only those two cliques change, and a move costs
no more than reading their operands' scopes. Such rotations lead from any tree to any other.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from beliefnet._arrays import Floats, Integers
from beliefnet._compile import inlined, kernel
from beliefnet._parallel import checkpoint
from beliefnet._random import new_stream, next_uniform
from beliefnet.inference.ordering.buckets import fill_buckets
from beliefnet.inference.ordering.min_fill import Hypergraph

_MOVES_IN_A_CALL = 2**19  # Ctrl-C lands between calls
_ROOM_TO_GROW = 4  # variables, in the widest message
_NEGLIGIBLE = 0.01  # of the mean clique: smaller ones move freely

# A node is a step, the root or a factor. Its scope is `members[start:stop]`; a step's is that of
# its message. Its operands are a linked list, from `child` along `sibling`, which 0 ends.
_LINKS = "variable parent child sibling start stop"
_NODE = np.dtype((np.record, [*((name, "u4") for name in _LINKS.split()), ("size", "f8")]))


class _Tree(NamedTuple):
    nodes: NDArray[Any]  # the root, the steps, and the factors
    members: NDArray[np.uint32]
    sizes: Floats  # of the variables
    n_early: int  # the variables below this number stay before the others
    widest: int
    seen_at: Integers  # the last move that met each variable
    union: NDArray[np.uint32]


def anneal(
    graph: Hypergraph, order: Integers, n_sweeps: int, heat: float, rng: np.random.Generator
) -> Integers:
    """Another order, often better, after `n_sweeps` moves for each variable.

    At a temperature of `heat`, a move that makes its two cliques r times as large is taken with
    probability r ** (-1 / heat). Most of the run cools to 0.3 of that, and the rest to zero.
    """
    tree, stream = _tree_of(graph, order), np.array([new_stream(rng)])
    temperatures = heat * np.interp(np.linspace(0, 1, n_sweeps), [0, 0.7, 0.95], [1, 0.3, 0])
    for some in np.array_split(temperatures, 1 + n_sweeps * len(order) // _MOVES_IN_A_CALL):
        checkpoint()
        _sweep(tree, some, stream)
    return _order_of(tree)


def _tree_of(graph: Hypergraph, order: Integers) -> _Tree:
    """Its messages all have room for the `widest` scope that a move may give them."""
    scope_starts, members, sizes, n_early = graph
    n, n_given = len(order), len(scope_starts) - 1
    bounds, scopes, receivers = fill_buckets(
        scope_starts, members, sizes.astype(np.int64), order.tolist()
    )
    lengths = np.diff(bounds)[:-1]
    widest = int(lengths[n_given:].max()) + _ROOM_TO_GROW
    starts = np.concatenate([scope_starts[:-1], len(members) + widest * np.arange(n)])
    roomy = np.empty(len(members) + widest * n, dtype=np.uint32)
    roomy[np.arange(len(scopes)) + np.repeat(starts - bounds[:-2], lengths)] = scopes
    nodes = np.zeros(1 + n + n_given, _NODE)
    steps, numbers = nodes[1 : n + 1], np.roll(np.arange(1, len(nodes)), n_given)
    nodes["start"][numbers], nodes["stop"][numbers] = starts, starts + lengths
    nodes["parent"][numbers] = (receivers + 1) % (n + 1)
    _link_children(nodes)
    logs = np.concatenate([[0], np.log(sizes)[scopes].cumsum()])[bounds[n_given:-1]]
    steps["variable"], steps["size"] = order, sizes[order] * np.exp(np.diff(logs))
    return _Tree(nodes, roomy, sizes, n_early, widest, np.full(n, -1), np.empty(n + 1, np.uint32))


def _link_children(nodes: NDArray[Any]) -> None:
    children = 1 + np.argsort(nodes["parent"][1:], kind="stable")
    parents = nodes["parent"][children]
    nodes["sibling"][children[:-1]] = children[1:] * (parents[1:] == parents[:-1])
    distinct, firsts = np.unique(parents, return_index=True)
    nodes["child"][distinct] = children[firsts]


def _order_of(tree: _Tree) -> Integers:
    """Depth first, so that each message is used soon after it is made."""
    steps = tree.nodes[: len(tree.sizes) + 1]
    children: list[list[int]] = [[] for _ in range(len(steps))]
    for step, parent in enumerate(steps["parent"][1:].tolist(), start=1):
        children[parent].append(step)
    downwards, pending = [], children[0]
    while pending:
        downwards.append(pending.pop())
        pending += children[downwards[-1]]
    order = steps["variable"][downwards[::-1]].astype(np.int64)
    return order[np.argsort(order >= tree.n_early, kind="stable")]


@kernel
def _sweep(tree: _Tree, temperatures: Floats, stream: NDArray[np.uint64]) -> None:
    """At each temperature, offer every step a rotation."""
    nodes, members, sizes, n_early, widest, seen_at, union = tree
    n, move = len(sizes), 0
    for variable in range(n):
        seen_at[variable] = -1
    for temperature in temperatures:
        floor = 0.0
        for step in range(1, n + 1):
            floor += nodes[step].size * (_NEGLIGIBLE / n)
        for step in range(1, n + 1):
            lower = nodes[step]
            upper = nodes[lower.parent]
            if lower.parent == 0 or (lower.variable < n_early) != (upper.variable < n_early):
                continue
            move += 1
            width, size = _lowered(tree, step, move)
            raised = upper.size * sizes[lower.variable] / sizes[upper.variable]
            growth = (size + raised + floor) / (lower.size + upper.size + floor)
            accepted = growth <= 1 or growth * next_uniform(stream) ** temperature < 1
            if accepted and width <= widest:
                _rotate(tree, step)
                lower.size, upper.size, lower.stop = size, raised, lower.start + width
                for k in range(width):
                    members[lower.start + k] = union[k]


@inlined
def _lowered(tree: _Tree, step: int, move: int) -> tuple[int, float]:
    """The width and clique size of a step if it took its parent's variable. Fills `union`."""
    nodes, members, sizes, _, _, seen_at, union = tree
    parent = nodes[step].parent
    variable = nodes[parent].variable
    seen_at[variable], width = move, 0
    for owner in (np.uint32(step), parent):
        child = nodes[owner].child
        while child:
            if child != step and (owner == parent or _mentions(tree, child, variable)):
                for k in range(uint64(nodes[child].start), uint64(nodes[child].stop)):
                    union[uint64(width)] = member = members[k]
                    width += seen_at[member] != move
                    seen_at[member] = move
            child = nodes[child].sibling
    size = sizes[variable]
    for k in range(uint64(width)):
        size *= sizes[union[k]]
    return width, size


@inlined
def _rotate(tree: _Tree, step: int) -> None:
    """Exchange the variables. The lower step gets every operand that mentions its new one."""
    nodes = tree.nodes
    parent = nodes[step].parent
    lower, upper = nodes[step], nodes[parent]
    lower.variable, upper.variable = upper.variable, lower.variable
    lists = lower.child, upper.child
    lower.child = upper.child = 0
    for child in lists:
        while child:
            node = nodes[child]
            sinks = child != step and _mentions(tree, child, lower.variable)
            node.parent = step if sinks else parent
            following, node.sibling = node.sibling, nodes[node.parent].child
            nodes[node.parent].child, child = child, following


@inlined
def _mentions(tree: _Tree, node: int, variable: int) -> bool:
    for k in range(uint64(tree.nodes[node].start), uint64(tree.nodes[node].stop)):
        if tree.members[k] == variable:
            return True
    return False
