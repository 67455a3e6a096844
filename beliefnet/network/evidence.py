"""Which states one piece of evidence allows: a single state, a set of them, or a range."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from beliefnet._labels import (
    Label,
    ends_of,
    find_state,
    is_bin,
    listing,
    state_position,
    unnamed,
)
from beliefnet.errors import DataError, ImpossibleEvidenceError, warn

_SETS = (set, frozenset, list, range, np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)
_MOST_SHOWN = 6


def is_several(states: Sequence[Label], value: Any) -> bool:
    """Whether `value` is a set or a range. What names a state is always that state."""
    is_set = isinstance(value, _SETS) and getattr(value, "ndim", 1) == 1
    return (is_set or isinstance(value, slice | pd.Interval)) and find_state(states, value) is None


def allowed_states(node: Label, states: Sequence[Label], value: Any) -> list[int]:
    """Their positions, in order. There is at least one."""
    if isinstance(value, Mapping | pd.Series) and find_state(states, value) is None:
        raise DataError(
            f"the evidence on {node!r} must be a state, a set of states or a range; weights on "
            "its states go in the likelihoods of a query"
        )
    if not is_several(states, value):
        return [state_position(node, states, value)]
    if isinstance(value, slice):
        allowed = _in_slice(node, states, value)
    elif isinstance(value, pd.Interval):
        allowed = _in_interval(node, states, value)
    else:
        allowed = _in_set(node, states, value)
    if not allowed:
        raise ImpossibleEvidenceError(
            f"the evidence {value!r} allows no state of {node!r}; its states are {listing(states)}"
        )
    return allowed


def as_set(states: Iterable[Label]) -> str:
    """In braces, and cut short when there are many."""
    texts = list(map(str, states))
    shown = texts if len(texts) <= _MOST_SHOWN else [*texts[: _MOST_SHOWN - 2], "...", texts[-1]]
    return "{" + ", ".join(shown) + "}"


def _in_set(node: Label, states: Sequence[Label], members: Any) -> list[int]:
    is_pair = isinstance(members, list) and len(members) == 2 and _are_numbers(members)
    if (is_pair or isinstance(members, range)) and all(map(is_bin, states)):
        raise DataError(
            f"{members!r} could mean the bins of {node!r} that hold these numbers, or the range "
            "between them; give a set for the first, or a slice for the second"
        )
    return sorted({state_position(node, states, value) for value in members})


def _in_slice(node: Label, states: Sequence[Label], span: slice) -> list[int]:
    """From one state to another, both included, or from one number to another."""
    ends = [end for end in (span.start, span.stop) if end is not None]
    if span.step is not None:
        raise DataError(f"a range of the states of {node!r} takes no step; got {span!r}")
    if _are_numbers(ends) and (_are_numbers(states) or all(map(is_bin, states))):
        low = -math.inf if span.start is None else span.start
        high = math.inf if span.stop is None else span.stop
        if not low <= high:
            raise DataError(f"a range of {node!r} must go from low to high; got {low} to {high}")
        if _are_numbers(states):
            return [i for i, state in enumerate(states) if low <= state <= high]
        return _between_edges(node, states, low, high)
    first = 0 if span.start is None else state_position(node, states, span.start)
    last = len(states) - 1 if span.stop is None else state_position(node, states, span.stop)
    if first > last:
        raise DataError(
            f"{span.start!r} comes after {span.stop!r} among the states of {node!r}, which are "
            f"{listing(states)}"
        )
    words = all(type(state) is str and state[1:].replace(" ", "").isalpha() for state in states)
    if words and len(states) > 2 and list(states) == sorted(states):
        warn(
            f"the states of {node!r} are in alphabetical order, so the range is "
            f"{as_set(states[first : last + 1])}; give a set if that is not what you meant"
        )
    return list(range(first, last + 1))


def _in_interval(node: Label, states: Sequence[Label], span: "pd.Interval[Any]") -> list[int]:
    if is_bin(span) and _are_numbers(states):
        return [i for i, state in enumerate(states) if state in span]
    if not all(map(is_bin, (span, *states))):
        return [state_position(node, states, span)]
    allowed = _between_edges(node, states, *ends_of(span))
    for end in filter(math.isfinite, ends_of(span)):
        if (end in span) != any(end in unnamed(states[i]) for i in allowed):
            raise DataError(
                f"{span} and the bins of {node!r} differ on {end:g} itself: they are "
                f"{listing(states)}; close it as they are, or give a slice"
            )
    return allowed


def _between_edges(node: Label, bins: Sequence[Label], low: float, high: float) -> list[int]:
    """How a bin's probability is spread within it is not known, so none may be split."""
    edges = list(map(ends_of, bins))
    for own, (left, right) in zip(bins, edges, strict=True):
        if left < low < right or left < high < right:
            raise DataError(
                f"the range from {low:g} to {high:g} splits the bin {listing([own])} of {node!r}; "
                f"end it on the edges of the bins, which are {listing(bins)}"
            )
    return [i for i, (left, right) in enumerate(edges) if low <= left and right <= high]


def _are_numbers(values: Iterable[Label]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
