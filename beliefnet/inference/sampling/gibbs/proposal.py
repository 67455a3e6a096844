"""A distribution near the posterior that can be drawn from exactly, by weighted mini-buckets.

It is variable elimination in which a bucket too large for its room is split, and the pieces are
made to agree on the variables that they share: Liu and Ihler (2011), "Bounding the partition
function using Hölder's inequality". A variable is drawn from the geometric mean of its pieces'
conditionals, which leaves out no possible state. Their plain mean would often break their zeros.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Floats, Integers, starts
from beliefnet._parallel import checkpoint
from beliefnet.inference.factor_graph import Factor, Layout, Scope, lay_out
from beliefnet.inference.ordering.triangulation import elimination_order

_PASSES = 10
_LARGEST_PIECE = 2**24  # entries, so that Ctrl-C need not wait long
_RAREST = 1e-30  # a conditional probability, which single precision must not round to 0


class Proposal(NamedTuple):
    """The conditionals of the pieces in the order of elimination, each with its child first."""

    layout: Layout
    tables: NDArray[np.float32]
    first_pieces: Integers  # of each bucket, and then the number of pieces


class _Piece(NamedTuple):
    variables: set[int]
    inputs: list[int]  # the factors are numbered first, and then each piece's message


def propose(factors: Sequence[Factor], n_states: Sequence[int], budget: int) -> Proposal | None:
    """The best proposal of at most `budget` entries, if there is one."""
    scopes = [factor.scope for factor in factors]
    order, _ = elimination_order(scopes, n_states, passes=_PASSES)
    room = min(budget, _LARGEST_PIECE)
    while order and room:
        buckets = _partition(scopes, n_states, order, room)
        if sum(_size(own, n_states) for pieces in buckets for own, _ in pieces) <= budget:
            with np.errstate(all="ignore"):
                return _eliminate(factors, n_states, order, buckets)
        room = room * 2 // 3
    return None


def _partition(
    scopes: Sequence[Scope], n_states: Sequence[int], order: Sequence[int], room: int
) -> list[list[_Piece]]:
    """Each variable's bucket in pieces. Large tables go first, each where it adds the least."""
    turn = {variable: i for i, variable in enumerate(order)}
    waiting: dict[int, list[tuple[set[int], int]]] = defaultdict(list)
    for number, scope in enumerate(scopes):
        waiting[min(map(turn.__getitem__, scope))].append((set(scope), number))
    buckets, n_tables = [], len(scopes)
    for i, variable in enumerate(order):
        pieces: list[_Piece] = []
        for own, number in sorted(waiting[i], key=lambda table: -_size(table[0], n_states)):
            fitting = [
                p
                for p in pieces
                if own <= p.variables or _size(own | p.variables, n_states) <= room
            ]
            if not fitting:
                pieces.append(_Piece(set(), []))
            home = min(fitting or pieces[-1:], key=lambda piece: len(own - piece.variables))
            home.variables.update(own)
            home.inputs.append(number)
        for piece in pieces:
            if rest := piece.variables - {variable}:
                waiting[min(map(turn.__getitem__, rest))].append((rest, n_tables))
            n_tables += 1
        buckets.append(pieces)
    return buckets


def _eliminate(
    factors: Sequence[Factor],
    n_states: Sequence[int],
    order: Sequence[int],
    buckets: Sequence[Sequence[_Piece]],
) -> Proposal:
    turn = {variable: i for i, variable in enumerate(order)}.__getitem__
    logs = {}
    for number, (scope, table) in enumerate(factors):
        axes = np.argsort([*map(turn, scope)])
        logs[number] = Factor(tuple(sorted(scope, key=turn)), np.log(table).transpose(axes))
    scopes = [tuple(sorted(own, key=turn)) for pieces in buckets for own, _ in pieces]
    layout, first_pieces = lay_out(scopes, n_states), starts(map(len, buckets))
    tables = np.empty(layout.table_starts[-1], dtype=np.float32)
    for first, pieces in zip(first_pieces[:-1].tolist(), buckets, strict=True):
        checkpoint()
        joints = [
            _joined(scopes[first + i], [*map(logs.pop, piece.inputs)], n_states, len(pieces))
            for i, piece in enumerate(pieces)
        ]
        if len(joints) > 1:
            _match(joints)
        for number, (scope, joint) in enumerate(joints, start=first):
            room = tables[layout.table_starts[number] : layout.table_starts[number + 1]]
            message = _condition(joint, room.reshape(joint.shape)) / len(pieces)
            logs[len(factors) + number] = Factor(scope[1:], message)
            room **= 1 / len(pieces)
    return Proposal(layout, tables, first_pieces)


def _joined(scope: Scope, logs: list[Factor], n_states: Sequence[int], power: int) -> Factor:
    total: Any = 0.0
    for own, table in sorted(logs, key=lambda factor: factor.table.size):
        total = total + table.reshape([n_states[v] if v in own else 1 for v in scope])
    total *= power
    return Factor(scope, total)


def _match(joints: Sequence[Factor]) -> None:
    """Shift weight between the pieces, keeping their product, until their marginals agree."""
    shared = set.intersection(*(set(scope) for scope, _ in joints))
    marginals = [
        _log_sum(table, tuple(axis for axis, v in enumerate(scope) if v not in shared))
        for scope, table in joints
    ]
    mean = np.mean([marginal.ravel() for marginal in marginals], axis=0)
    for (_, table), marginal in zip(joints, marginals, strict=True):
        table[...] += np.where(marginal > -np.inf, mean.reshape(marginal.shape) - marginal, 0)


def _log_sum(logs: Floats, axes: tuple[int, ...]) -> Floats:
    top = np.maximum(logs.max(axis=axes, keepdims=True), -1e300)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=axes, keepdims=True)))


def _condition(logs: Floats, conditional: NDArray[np.float32]) -> Floats:
    """Fill in the first variable's distribution given the rest, and return the logs of the sums."""
    top = np.maximum(logs.max(axis=0), -1e300)
    logs -= top
    np.exp(logs, out=conditional, dtype=np.float32)
    np.maximum(conditional, _RAREST, out=conditional, where=logs > -np.inf)
    total = conditional.sum(axis=0)
    conditional /= np.maximum(total, 1)
    return np.asarray(top + np.log(total))


def _size(variables: Collection[int], n_states: Sequence[int]) -> int:
    return math.prod([n_states[variable] for variable in variables])
