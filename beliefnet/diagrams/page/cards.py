"""What a page writes in each node, and the room that this takes. Lengths are in points."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from beliefnet._labels import Label
from beliefnet.diagrams.escaping import _UNPRINTABLE
from beliefnet.diagrams.wording import state_labels, statement
from beliefnet.network.conditional import Conditional
from beliefnet.network.gate import Gate
from beliefnet.network.noisy_or import NoisyOr

Record: TypeAlias = dict[str, Any]  # on its way to JSON


class Measures(NamedTuple):
    """The parts of a card, which the script draws."""

    padding: int = 9
    line: int = 15  # of the heading
    badge: int = 24  # beside the heading
    row: int = 18  # of a state
    bar: int = 68
    number: int = 39
    curve: int = 46


MEASURES = Measures()
_HEADING_SIZE, _STATE_SIZE = 13, 11  # the first allows for bold
_WIDEST_HEADING, _WIDEST_STATE, _CURVE_WIDTH = 240, 150, 140
_LINE_LENGTH, _MOST_LINES = 28, 3


def printable(label: Label) -> str:
    """As the figures show it, with an escape for each character that XML has no place for."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(label).replace("\r\n", "\n"))


def keys_of(labels: Iterable[Label]) -> list[str]:
    """A distinct text for each label.

    >>> keys_of([1, "1", "rain"])
    ['1', "'1'", 'rain']
    """
    labels = list(labels)
    counts, keys = Counter(map(printable, labels)), dict[str, None]()
    for label in labels:
        key = printable(label if counts[printable(label)] == 1 else repr(label))
        while key in keys:
            key += "′"
        keys[key] = None
    return list(keys)


def card_of(own: Conditional, name: str, numbers: Mapping[Label, int]) -> Record:
    lines, states = _heading(name), _states(own, name)
    heading = min(_widest(lines) * _HEADING_SIZE, _WIDEST_HEADING) + MEASURES.badge
    if states:
        labels = min(_widest(state["name"] for state in states) * _STATE_SIZE, _WIDEST_STATE)
        width, height = labels + 7 + MEASURES.bar + MEASURES.number, MEASURES.row * len(states)
    else:
        width, height = _CURVE_WIDTH, MEASURES.curve + MEASURES.row
    top = MEASURES.line * len(lines) + 8
    return {
        "name": name,
        "lines": lines,
        "states": states,
        "parents": [numbers[parent] for parent in own.parents],
        "gate": _gate(own, numbers) if isinstance(own, Gate) else None,
        "width": round(max(width, heading)) + 2 * MEASURES.padding,
        "height": top + height + 5,
        "top": top,
    }


def _heading(name: str) -> list[str]:
    length = round(_LINE_LENGTH * min(1, 0.6 * len(name) / (_widest([name]) or 1)))
    lines = [line for part in name.split("\n") for line in textwrap.wrap(part, max(length, 1))]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [lines[_MOST_LINES - 1] + "…"]
    return lines or [""]


def _states(own: Conditional, name: str) -> list[Record] | None:
    if own.states is None:
        return None
    found = []
    for state, key, label in zip(
        own.states, keys_of(own.states), state_labels(own.states), strict=True
    ):
        is_bin = label != str(state)
        words = statement(name, state, own.states) if is_bin else statement(name, key)
        found.append({"key": key, "name": label if is_bin else key, "statement": words})
    return found


def _gate(own: Gate, numbers: Mapping[Label, int]) -> Record:
    effects = [
        {"parent": numbers[parent], "state": state, "shares": own._by_state(row).tolist()}
        for parent, link in zip(own.parents, own._links, strict=True)
        for state, row in enumerate(link)
        if row[1:].any()
    ]
    kind = "Noisy-OR" if isinstance(own, NoisyOr) else "Noisy-MAX"
    return {"kind": kind, "leak": own._by_state(own._leak).tolist(), "effects": effects}


def _widest(texts: Iterable[str]) -> float:
    """In ems. The reader's fonts are unknown, so this is a little over Helvetica's width."""
    return max(sum(map(_ems, text)) for text in texts)


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MW@%mw":
        return 1.0
    if character in "fijlrtI .,:;'()-/":
        return 0.35
    return 0.74 if character.isupper() else 0.59
