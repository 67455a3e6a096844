"""The compiled moves of the order search.

An order is a real-valued *place* for each node, so that moving one node leaves the others alone.
Each node holds its *choice*: the best of its parent sets whose members all have earlier places.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Floats, Integers
from beliefnet._compile import inlined, kernel, subkernel
from beliefnet._random import new_stream, next_uniform
from beliefnet.search.order.parent_sets import SetTable

_LONGEST_KICK = 4
_LEVEL_MOVES = 6  # moves that change the graph but not its score, and are followed up, per kick
_NO_NODE = -1
_PENDING, _CHANGED = 0, 1
Span: TypeAlias = tuple[float, float]
Saved: TypeAlias = tuple[Floats, Integers]  # room for the places and choices before a kick


class Order(NamedTuple):
    places: Floats
    choices: Integers
    visits: Integers  # how often each parent set has been chosen
    random: NDArray[np.uint64]  # the state of `splitmix`
    # Working space.
    steps: Floats  # (place, change of the score on passing it) for the node being moved
    options: Integers  # (another node, its choice with the moved node, its choice without)
    pending: Integers  # row 0 is a stack of nodes to look at again; row 1 marks those on it
    sizes: Integers  # of that stack, and of the list of changed nodes
    changed: Integers  # likewise, for the nodes whose place or choice differs from the saved one

    @classmethod
    def of(cls, places: Floats, n_sets: int, rng: np.random.Generator) -> "Order":
        n = len(places)
        return cls(
            places,
            np.zeros(n, np.int64),
            np.zeros(n_sets, np.int64),
            np.array([new_stream(rng)]),
            np.empty((2 * n, 2)),
            np.empty((n, 3), np.int64),
            np.zeros((2, n), np.int64),
            np.zeros(2, np.int64),
            np.zeros((2, n), np.int64),
        )


@kernel
def improve(
    sets: SetTable, order: Order, saved: Saved, n_kicks: int, temperature: float, tolerance: float
) -> None:
    """Move every node to its best place. Then kick, settle again, and keep what is no worse.

    Above a `temperature` of 0, what is worse may be kept too, by Metropolis's rule.
    """
    n, (saved_places, saved_choices) = len(order.places), saved
    for node in range(n):
        order.choices[node] = _first_usable(sets, order.places, sets.first[node], node)
        _push(order.pending, order.sizes, _PENDING, node)
    _settle(sets, order, tolerance)
    for node in range(n):
        saved_places[node], saved_choices[node] = order.places[node], order.choices[node]
    for _ in range(n_kicks):
        gain = _kick(sets, order, tolerance) + _settle(sets, order, tolerance)
        if temperature:
            gain -= temperature * math.log(1 - next_uniform(order.random))
        for node in order.changed[0, : order.sizes[_CHANGED]]:
            if gain < -tolerance:
                order.places[node], order.choices[node] = saved_places[node], saved_choices[node]
            saved_places[node], saved_choices[node] = order.places[node], order.choices[node]
            order.changed[1, node] = 0
        order.sizes[_CHANGED] = 0


@subkernel
def _kick(sets: SetTable, order: Order, tolerance: float) -> float:
    """Put a few related nodes in random places. Returns the gain."""
    gain, node = 0.0, int(next_uniform(order.random) * len(order.places))
    for _ in range(1 + int(next_uniform(order.random) * _LONGEST_KICK)):
        gain += _move(sets, order, node, True, tolerance)[0]
        if order.sizes[_PENDING]:
            node = order.pending[0, int(next_uniform(order.random) * order.sizes[_PENDING])]
    return gain


@subkernel
def _settle(sets: SetTable, order: Order, tolerance: float) -> float:
    """Move pending nodes, in random order, until none is left. Returns the gain."""
    total, level_moves = 0.0, 0
    while order.sizes[_PENDING]:
        order.sizes[_PENDING] -= 1
        size = order.sizes[_PENDING]
        slot = int(next_uniform(order.random) * (size + 1))
        node, order.pending[0, slot] = order.pending[0, slot], order.pending[0, size]
        order.pending[1, node] = 0
        gain, rewired = _move(sets, order, node, False, tolerance)
        total += gain
        level_moves += rewired and gain <= tolerance
        if gain <= tolerance and level_moves > _LEVEL_MOVES:
            while order.sizes[_PENDING] > size:  # wandering among equal graphs has to end
                order.sizes[_PENDING] -= 1
                order.pending[1, order.pending[0, order.sizes[_PENDING]]] = 0
    return total


@subkernel
def _move(
    sets: SetTable, order: Order, node: int, at_random: bool, tolerance: float
) -> tuple[float, bool]:
    """Put a node in its best place, or in a random one. Returns the gain, and if arcs changed.

    The total score is a step function of the node's place, so only the steps are looked at.
    """
    places, choices, options = order.places, order.choices, order.options
    n_steps, earliest = _steps_up(sets, order, node)
    n_options, latest = _steps_down(sets, order, node, n_steps)
    n_steps += n_options
    places[node] = _pick_place(order, node, n_steps, (earliest, latest), at_random, tolerance)
    _push(order.changed, order.sizes, _CHANGED, node)

    gain, rewired = 0.0, False
    for k in range(n_options + 1):
        if k < n_options:
            other = options[k, 0]
            row = options[k, 1] if places[node] < places[other] else options[k, 2]
        else:
            other, row = node, _first_usable(sets, places, sets.first[node], node)
        if row != choices[other]:
            gain, rewired = gain + sets.scores[row] - sets.scores[choices[other]], True
            _choose(sets, order, other, row)
    return gain, rewired


@inlined
def _steps_up(sets: SetTable, order: Order, node: int) -> tuple[int, float]:
    """Moving later, the node gains better parents. It must stay after its required ones."""
    n_steps, earliest, previous = 0, np.inf, 0.0
    for row in range(sets.first[node], sets.first[node + 1]):
        needed = _latest_member(sets, row, order.places, _NO_NODE, earliest)
        if needed < earliest:
            if earliest < np.inf:
                _insert(order.steps, n_steps, earliest, previous - sets.scores[row])
                n_steps += 1
            earliest, previous = needed, sets.scores[row]
            if needed == -np.inf:
                break
    return n_steps, earliest


@inlined
def _steps_down(sets: SetTable, order: Order, node: int, n_steps: int) -> tuple[int, float]:
    """Moving later, it is lost to others as a parent. It must stay before those that require it."""
    places, choices, options = order.places, order.choices, order.options
    n_options, latest, use = 0, np.inf, sets.first_use[node]
    own, places[node] = places[node], np.inf  # so that no set with it is usable
    while use < sets.first_use[node + 1]:
        other, stop = sets.children[sets.uses[use]], sets.next_child[use]
        row, use = _first_open(sets, order, node, other, use, stop), stop
        if row < 0:
            continue
        without = choices[other]
        if row == without:
            without = _first_usable(sets, places, row, other)
        if without < 0:
            latest = min(latest, places[other])
            continue
        loss = sets.scores[row] - sets.scores[without]
        _insert(order.steps, n_steps + n_options, places[other], -loss)
        option = options[n_options]
        option[0], option[1], option[2] = other, row, without
        n_options += 1
    places[node] = own
    return n_options, latest


@inlined
def _first_open(sets: SetTable, order: Order, node: int, child: int, start: int, stop: int) -> int:
    """Of some uses of `node`, the best that `child` would take if the node came first; or -1."""
    choice, place = order.choices[child], order.places[child]
    for use in range(np.uint64(start), np.uint64(stop)):
        row = sets.uses[use]
        if row > choice:
            break
        if _latest_member(sets, row, order.places, node, place) < place:
            return int(row)
    return -1


@inlined
def _pick_place(
    order: Order, node: int, n_steps: int, span: Span, at_random: bool, tolerance: float
) -> float:
    """A point in the highest gap between steps, or in any but the node's own. Ties go by chance."""
    steps, now, (earliest, latest) = order.steps, order.places[node], span
    place, height, best, n_tied = now, 0.0, -np.inf, 0
    for gap in range(n_steps + 1):
        low = max(earliest, steps[gap - 1, 0] if gap else -np.inf)
        high = min(latest, steps[gap, 0] if gap < n_steps else np.inf)
        height += steps[gap - 1, 1] if gap and not at_random else 0.0
        if low >= high or height <= best - tolerance or (at_random and low < now < high):
            continue
        if height > best + tolerance:
            best, n_tied = height, 0
        n_tied += 1
        if next_uniform(order.random) * n_tied < 1:
            start = max(low, min(high - 1, 0.0))  # the outer gaps are endless
            stop = min(high, max(low + 1, len(order.places)))
            trial = start + next_uniform(order.random) * (stop - start)
            place = trial if low < trial < high else place
    return float(place)


@inlined
def _choose(sets: SetTable, order: Order, node: int, row: int) -> None:
    """Change a node's parents, and mark it, the old ones and the new ones for another look."""
    for either in (order.choices[node], row):
        for member in sets.members[either]:
            _push(order.pending, order.sizes, _PENDING, node if member < 0 else member)
            if member < 0:
                break
    _push(order.changed, order.sizes, _CHANGED, node)
    order.choices[node] = row
    order.visits[row] += 1


@inlined
def _first_usable(sets: SetTable, places: Floats, start: int, node: int) -> int:
    """The node's best set from `start` on whose members come before it, or -1."""
    for row in range(start, sets.first[node + 1]):
        if _latest_member(sets, row, places, _NO_NODE, places[node]) < places[node]:
            return row
    return -1


@inlined
def _latest_member(sets: SetTable, row: int, places: Floats, ignored: int, enough: float) -> float:
    """The last place of a set's members, or any from `enough` on."""
    at, latest = np.uint64(row), -np.inf
    # What stopped a set before mostly still does, like a watched literal in a SAT solver.
    if sets.blockers[at] != ignored and places[np.uint32(sets.blockers[at])] >= enough:
        return enough
    for member in sets.members[at]:
        if member < 0:
            break
        if member != ignored:
            latest = max(latest, places[np.uint32(member)])
            if latest >= enough:
                sets.blockers[at] = member
                break
    return latest


@inlined
def _insert(steps: Floats, n_steps: int, place: float, change: float) -> None:
    slot = n_steps
    while slot and steps[slot - 1, 0] > place:
        steps[slot, 0], steps[slot, 1] = steps[slot - 1, 0], steps[slot - 1, 1]
        slot -= 1
    steps[slot, 0], steps[slot, 1] = place, change


@inlined
def _push(stack: Integers, sizes: Integers, which: int, node: int) -> None:
    if not stack[1, node]:
        stack[0, sizes[which]], stack[1, node] = node, 1
        sizes[which] += 1
