"""How many causal effects a learned graph would get wrong (Peters and Bühlmann, 2015)."""

from collections.abc import Collection
from enum import Enum, auto

import networkx as nx

from beliefnet._labels import Label
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.graph.dag import check_dag, check_same_nodes


class _Walk(Enum):
    """What a walk from the cause has been so far."""

    CAUSAL = auto()
    BLOCKED = auto()  # causal, but through a node that is adjusted for
    DOWN = auto()  # not causal and open, having come from a parent
    UP = auto()  # or from a child


@long_call
def intervention_distance(learned: nx.DiGraph, truth: nx.DiGraph, *, progress: bool = True) -> int:
    """The structural intervention distance between two DAGs. It is not symmetric.

    It counts the pairs (cause, effect) for which adjusting for the cause's parents in `learned`
    does not give P(effect | do(cause)) in `truth`. An arc too many may cost nothing.

    >>> truth = nx.DiGraph([("a", "b"), ("b", "c")])
    >>> intervention_distance(truth.reverse(), truth)
    6
    >>> intervention_distance(nx.DiGraph([*truth.edges, ("a", "c")]), truth)
    0
    """
    check_dag(learned)
    check_dag(truth)
    check_same_nodes(learned, truth)
    return sum(len(_misjudged(truth, cause, learned.pred[cause])) for cause in counted(truth))


def _misjudged(truth: nx.DiGraph, cause: Label, adjusted: Collection[Label]) -> set[Label]:
    """One pass finds every effect that `adjusted` fails (Henckel, Würtzen and Weichwald, 2024)."""
    reached = {(child, _Walk.CAUSAL) for child in truth.succ[cause]}
    reached |= {(parent, _Walk.UP) for parent in truth.pred[cause]}
    pending = list(reached)
    while pending:
        node, walk = pending.pop()
        downward, goes_up = _onward(walk, node in adjusted)
        steps = [(child, downward) for child in truth.succ[node]] if downward else []
        steps += [(parent, _Walk.UP) for parent in truth.pred[node]] if goes_up else []
        new = [step for step in steps if step[0] != cause and step not in reached]
        reached.update(new)
        pending += new
    # The learned graph says that a cause has no effect on its parents.
    wrong = {True: (_Walk.CAUSAL, _Walk.BLOCKED), False: (_Walk.BLOCKED, _Walk.DOWN, _Walk.UP)}
    return {node for node, walk in reached if walk in wrong[node in adjusted]}


def _onward(walk: _Walk, is_adjusted: bool) -> tuple[_Walk | None, bool]:
    """What the walk becomes on its way to the children, and whether it goes on to the parents."""
    if walk is _Walk.BLOCKED:
        return walk, False
    if walk is _Walk.CAUSAL:
        return (_Walk.BLOCKED if is_adjusted else walk), is_adjusted
    return (None if is_adjusted else _Walk.DOWN), is_adjusted == (walk is _Walk.DOWN)
