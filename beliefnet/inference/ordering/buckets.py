"""The tree that an elimination order makes of some factors (Dechter's bucket tree).

Each factor goes to the step of its first variable. The other variables of a step's factors are the
scope of its message, which is one more factor. A root takes whatever has no step left to go to.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import Integers
from beliefnet._compile import kernel

#: No tree that could be computed has a message over more variables with several states.
WIDEST = 100


class Buckets(NamedTuple):
    """The factors given, and then the message of each step and of the root."""

    scope_starts: Integers
    members: Integers  # of a message, in the order of their elimination
    receivers: Integers  # the step that takes each factor; the root's message has none


def fill_buckets(
    scope_starts: Integers,
    members: Integers,
    n_states: Integers,
    order: Sequence[int],
    kept: Sequence[int] = (),
) -> Buckets:
    """Between them, `order` and `kept` must hold all of `members`. The root is over `kept`."""
    sequence = np.array([*order, *kept], dtype=np.int64)
    turn_of = np.empty_like(n_states)
    turn_of[sequence] = np.arange(len(sequence))
    n_given, n_steps = len(scope_starts) - 1, len(order) + 1
    widest = min(len(sequence), WIDEST + int(np.count_nonzero(n_states[sequence] == 1)))
    bounds = np.empty(n_given + n_steps + 1, dtype=np.int64)
    turns = np.empty(len(members) + n_steps * widest, dtype=np.int64)
    bounds[: n_given + 1], turns[: len(members)] = scope_starts, turn_of[members]
    receivers, links = (
        np.empty(len(bounds) - 2, np.int64),
        np.full((3, len(bounds) + len(kept)), -1),
    )
    _pass_scopes(bounds, turns, receivers, links, n_given)
    scopes = np.concatenate([sequence[turns[: bounds[-2]]], sequence[len(order) :]])
    bounds[-1] = len(scopes)
    return Buckets(bounds, scopes, receivers)


@kernel
def _pass_scopes(
    bounds: Integers, turns: Integers, receivers: Integers, links: Integers, n_given: int
) -> None:
    """A bucket is a linked list, from `latest` along `earlier`. Variables are numbered by turn."""
    latest, earlier, seen_at = links[0], links[1], links[2]
    root = len(receivers) - n_given
    for factor in range(len(receivers)):
        start, step = bounds[factor], factor - n_given
        if step >= 0:
            stop, operand = start, latest[step]
            while operand >= 0:
                for k in range(bounds[operand], bounds[operand + 1]):
                    turn = turns[k]
                    if turn != step and seen_at[turn] != step:
                        seen_at[turn], place = step, stop
                        while place > start and turns[place - 1] > turn:
                            turns[place] = turns[place - 1]
                            place -= 1
                        turns[place] = turn
                        stop += 1
                operand = earlier[operand]
            bounds[factor + 1] = stop
        receiver = root
        for k in range(start, bounds[factor + 1]):
            if turns[k] < receiver:
                receiver = turns[k]
        receivers[factor], earlier[factor], latest[receiver] = receiver, latest[receiver], factor
