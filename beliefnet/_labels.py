"""Nodes and states are any hashable labels. This module orders, finds and lists them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from difflib import get_close_matches
from itertools import islice
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from beliefnet.errors import ArgumentError, BeliefNetError, DataError

# `Any`, because a dict keyed by strings is no `Mapping[Hashable, ...]` to a type checker.
Label: TypeAlias = Any
Labels: TypeAlias = tuple[Label, ...]
_NUMPY_SCALARS = (np.number, np.bool_, np.str_)

SERIES_REMEDY = "for a dynamic network and a series, use the functions of beliefnet.temporal"


class NamedBin(str):
    """A state that is its name, and that a number in its `interval` selects too.

    It equals the plain text, but not a bin of the same name with other edges.

    >>> child = NamedBin("child", pd.Interval(0, 18))
    >>> child == "child", 7 in child.interval
    (True, True)
    """

    _interval: "pd.Interval[Any]"

    def __new__(cls, name: str, interval: "pd.Interval[Any]") -> "NamedBin":
        if not isinstance(name, str) or _spells_a_value(name):
            raise ArgumentError(
                "the name of a bin must be text that no file would read as a number, a truth value "
                f"or a blank, since a number selects the bin that it lies in; got {name!r}"
            )
        if not (isinstance(interval, pd.Interval) and is_bin(interval)):
            raise ArgumentError(f"{name!r} needs a pandas Interval of numbers; got {interval!r}")
        named = super().__new__(cls, name)
        named._interval = interval
        return named

    @property
    def interval(self) -> "pd.Interval[Any]":
        return self._interval

    def __eq__(self, other: object) -> bool:
        if isinstance(other, NamedBin) and other.interval != self.interval:
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return NamedBin, (str(self), self.interval)


def _spells_a_value(text: str) -> bool:
    with suppress(ValueError):
        float(text)
        return True
    return text.strip().lower() in ("", "true", "false")


def is_single(nodes: object) -> bool:
    """A string, a tuple or a non-iterable is one node; any other iterable is several."""
    return isinstance(nodes, str | bytes | tuple) or not isinstance(nodes, Iterable)


def as_nodes(nodes: Any) -> list[Label]:
    """One node or several as a list, and None as an empty one. A set is put in canonical order."""
    if nodes is None:
        return []
    if is_single(nodes):
        return [nodes]
    return canonical(nodes) if isinstance(nodes, set | frozenset) else list(nodes)


def plain(label: Label) -> Label:
    """A NumPy scalar as the Python value that it stands for."""
    return label.item() if isinstance(label, _NUMPY_SCALARS) else label


def canonical(labels: Iterable[Label]) -> list[Label]:
    """Sort labels of any mix of types, the same way in every process."""
    return sorted(labels, key=canonical_key)


def canonical_key(label: Label) -> tuple[Any, ...]:
    if isinstance(label, str):
        return (1, label)
    if isinstance(label, Real | Decimal | np.bool_):
        return (0, label)
    if isinstance(label, pd.Interval):
        return (2, canonical_key(label.left), canonical_key(label.right), label.closed)
    if isinstance(label, tuple):
        return (3, [canonical_key(part) for part in label])
    if isinstance(label, frozenset):
        return (4, sorted(canonical_key(part) for part in label))
    if isinstance(label, timedelta):
        return (5, label)
    text = label.isoformat() if isinstance(label, date) else repr(label)
    return (6, type(label).__name__, text)


def label_index(labels: Iterable[Label], name: Label = None) -> pd.Index:
    """A flat pandas Index that keeps each label as it is, tuples included."""
    values = list(labels)
    types = set(map(type, values))
    as_objects = len(types) > 1 or NamedBin in types  # pandas would keep only the text
    return pd.Index(values, name=name, dtype=object if as_objects else None, tupleize_cols=False)


def listing(labels: Collection[Label], most: int = 12) -> str:
    """Labels for a message, cut short when there are many."""
    shown = ", ".join(map(_shown, islice(labels, most)))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def _shown(label: Label) -> str:
    if isinstance(label, NamedBin):
        return f"{label!r} {label.interval}"
    return str(label) if isinstance(label, pd.Interval) else repr(plain(label))


def check_known(
    labels: Iterable[Label],
    known: Collection[Label],
    kind: str = "node",
    error: type[BeliefNetError] = DataError,
) -> None:
    """Refuse the first of `labels` that is not in `known`, suggesting what was meant."""
    for label in labels:
        if not is_hashable(label) or label not in known:
            hint = _hint(label, known)
            raise error(f"there is no {kind} {label!r}{hint}; the {kind}s are {listing(known)}")


def find_state(states: Sequence[Label], value: Label) -> int | None:
    """The position of the state that `value` names. A number selects the interval it lies in."""
    if not is_hashable(value) or value is pd.NA:
        return None
    value = plain(value)
    if value in states:
        return states.index(value)
    alike = [i for i, state in enumerate(states) if meaning(state) == meaning(value)]
    if len(alike) == 1:
        return alike[0]
    if isinstance(value, Real):
        for position, state in enumerate(states):
            if is_bin(state) and lies_in(state, value):
                return position
    return None


def meaning(label: Label) -> tuple[str, Label]:
    """What a label keeps through a file or a narrower type: True and "TRUE"; 0.1 as a float32."""
    if isinstance(label, bool | str) and str(label).lower() in ("true", "false"):
        return "truth", str(label).lower() == "true"
    if isinstance(label, float) and not label.is_integer() and 1e-37 < abs(label) < 1e37:
        return "fraction", float(np.float32(label))
    return "other", label


def narrowed(number: float) -> float:
    """What a number turns into as a float32, if that is too long for anyone to have meant it."""
    image = float(np.float32(number)) if 1e-37 < abs(number) < 1e37 else number
    return image if image != float(f"{image:.10g}") and not image.is_integer() else number


def is_bin(state: Label) -> bool:
    """Whether a state is an interval of numbers, with a name or without."""
    return isinstance(state := unnamed(state), pd.Interval) and isinstance(state.left, Real)


def unnamed(state: Label) -> Label:
    return state.interval if isinstance(state, NamedBin) else state


def lies_in(state: Label, numbers: Any) -> Any:
    """Whether a number, or each of an array, is in a bin. A bin from -inf includes that end.

    An edge is the same edge after a trip through float32.
    """
    state = unnamed(state)
    at_left, at_right = ((numbers == end) | (numbers == narrowed(end)) for end in ends_of(state))
    inside = (numbers > state.left) & (numbers < state.right) & ~np.logical_or(at_left, at_right)
    has_left = state.closed_left or state.left == -np.inf
    return inside | (at_left & has_left) | (at_right & state.closed_right)


def ends_of(state: Label) -> tuple[float, float]:
    return float(unnamed(state).left), float(unnamed(state).right)


def state_position(node: Label, states: Sequence[Label], value: Label) -> int:
    position = find_state(states, value)
    if position is None:
        message = f"{node!r} has no state {_shown(value)}; its states are {listing(states)}"
        if isinstance(value, Real) and all(
            isinstance(own, str) and own.endswith(("]", ")")) and own[0] in "([" for own in states
        ):
            message += ". They are text, not bins: give one as it is, or keep the model as JSON"
        raise DataError(message)
    return position


def _hint(label: Label, known: Collection[Label]) -> str:
    parts = label if isinstance(label, tuple) else ()
    if parts and all(is_hashable(part) and part in known for part in parts):
        return " (a tuple is one name; give several as a list)"
    if (
        len(parts) == 2
        and isinstance(parts[1], int)
        and is_hashable(parts[0])
        and parts[0] in known
    ):
        return f" ({SERIES_REMEDY})"
    if is_hashable(label) and (label, 0) in set(known):
        return f" (in a dynamic network, give a name with its slice, as in {(label, 0)!r})"
    by_text = {str(other): other for other in known}
    close = get_close_matches(str(label), by_text, n=1)
    return f" (did you mean {by_text[close[0]]!r}?)" if close else ""


def repeated(labels: Collection[Label]) -> list[Label]:
    """Those that come more than once."""
    if len(set(labels)) == len(labels):
        return []
    return [label for label, times in Counter(labels).items() if times > 1]
