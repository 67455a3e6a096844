"""Greedy elimination: next goes the variable whose neighbours lack the fewest edges."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from beliefnet._arrays import Floats, Integers
from beliefnet._compile import kernel, subkernel
from beliefnet.inference.ordering.buckets import WIDEST

_Heuristic: TypeAlias = tuple[Floats, Floats]
_Scratch: TypeAlias = tuple[Integers, Integers, Integers, Floats]


class Hypergraph(NamedTuple):
    """Scopes laid end to end. The variables below `n_early` must go before the others."""

    scope_starts: Integers
    members: Integers
    sizes: Floats  # of each variable
    n_early: int


def min_fill(
    graph: Hypergraph, stages: Integers, weights: Floats, noise: Floats, limit: float
) -> tuple[Integers, float]:
    """An order that takes the lowest of `stages` first, and its tree's size: infinite past `limit`.

    A missing edge counts as the product of its ends' `weights`, and `noise` multiplies each score.
    """
    n = len(stages)
    order, links = stages.argsort(kind="stable"), np.empty((2 * n * min(n, WIDEST), 2), np.int64)
    scratch = order, links, np.empty((4, n), np.int64), np.empty((3, n))
    return order, _eliminate(graph, stages, (weights, noise), float(limit), scratch)


@kernel
def _eliminate(
    graph: Hypergraph, stages: Integers, heuristic: _Heuristic, limit: float, scratch: _Scratch
) -> float:
    """Rearranges `order`, which is sorted by stage, and returns the tree's size.

    A variable's neighbours are a linked list: `heads` points into `links`, whose rows hold a
    neighbour and the next link. `fill` is the weight of the edges missing between them, `around`
    their total weight and `volume` the log of their joint size. All are kept up to date.
    """
    (scope_starts, members, sizes, _), (weights, noise) = graph, heuristic
    order, links, numbers, scores = scratch
    heads, marks, clique, gone = numbers[0], numbers[1], numbers[2], numbers[3]
    fill, around, volume = scores[0], scores[1], scores[2]
    n, n_scopes = len(sizes), len(scope_starts) - 1
    for v in range(n):
        heads[v], marks[v], gone[v] = -1, -1, 0
        fill[v], around[v], volume[v] = 0.0, 0.0, math.log(sizes[v])
    total, n_links, stop = 0.0, 0, 0
    # The scopes are joined into cliques first, and then the neighbours of each variable in turn.
    for turn in range(-n_scopes, n):
        v, width = -1, 0
        if turn < 0:
            for k in range(scope_starts[turn + n_scopes], scope_starts[turn + n_scopes + 1]):
                clique[width] = members[k]
                width += 1
        else:
            while stop < n and stages[order[stop]] == stages[order[turn]]:
                stop += 1
            v = _choose(order, turn, stop, fill, volume, noise)
            size, link = sizes[v], heads[v]
            while link >= 0:
                if not gone[links[link, 0]]:
                    clique[width] = links[link, 0]
                    size *= sizes[clique[width]]
                    width += 1
                link = links[link, 1]
            total += size
            if total > limit or width > WIDEST:
                return math.inf
        for i in range(width - 1 if turn < 0 or fill[v] > 0 else 0):
            a, link = clique[i], heads[clique[i]]
            while link >= 0:
                marks[links[link, 0]] = a
                link = links[link, 1]
            for j in range(i + 1, width):
                b = clique[j]
                if marks[b] == a:
                    continue
                if n_links == len(links):
                    return math.inf
                shared, link = 0.0, heads[b]
                while link >= 0:
                    c, link = links[link, 0], links[link, 1]
                    if marks[c] == a and not gone[c]:
                        shared += weights[c]
                        fill[c] -= weights[a] * weights[b]
                marks[b] = a
                for _ in range(2):
                    fill[a] += weights[b] * (around[a] - shared)
                    around[a] += weights[b]
                    volume[a] += math.log(sizes[b])
                    links[n_links, 0], links[n_links, 1], heads[a] = b, heads[a], n_links
                    n_links += 1
                    a, b = b, a
        if turn >= 0:
            gone[v] = 1
            for i in range(width):
                a = clique[i]
                around[a] -= weights[v]
                fill[a] -= weights[v] * (around[a] - around[v] + weights[a])
                volume[a] -= math.log(sizes[v])
    return total


@subkernel
def _choose(
    order: Integers, turn: int, stop: int, fill: Floats, volume: Floats, noise: Floats
) -> int:
    """Move to `order[turn]` the variable before `stop` of least fill, then smallest clique."""
    best, lowest = turn, math.inf
    for i in range(turn, stop):
        v = order[i]
        score = (fill[v] + 0.01 * volume[v]) * noise[v]
        if score < lowest:
            best, lowest = i, score
            if fill[v] == 0:  # eliminating it at once is never a mistake
                break
    order[turn], order[best] = order[best], order[turn]
    return int(order[turn])
