"""What is drawn inside a node, as one of Graphviz's HTML-like labels: its table, or bars."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefnet._arguments import check_integer
from beliefnet._labels import Label, Labels
from beliefnet.diagrams import style
from beliefnet.diagrams.escaping import markup
from beliefnet.diagrams.wording import state_labels

_BAR_WIDTH, _BAR_HEIGHT, _WIDE_GAP = 60, 8, 10  # points
ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


@dataclass(frozen=True)
class Panels:
    """Draws the inside of nodes, shortening it to `max_rows` rows and `max_states` states."""

    digits: int
    max_rows: int
    max_states: int

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_integer(name, value, 1)

    def first_columns(self, columns: Sequence[Label]) -> tuple[Sequence[Label], list[str]]:
        """Those that fit, and a heading for the rest if there are any."""
        n = len(columns) - self.max_states
        return state_labels(columns)[: self.max_states], [f"{ELLIPSIS} {n:,} more"] * (n > 0)

    def by_configuration(
        self,
        heading: Label,
        parents: Mapping[Label, Labels],
        columns: Sequence[Label],
        rows: Iterable[Sequence[str]],
    ) -> str:
        """A table with one of `rows` for each configuration. Only those that fit are read."""
        configurations = islice(product(*map(state_labels, parents.values())), self.max_rows)
        # Headings with spaces in them, such as bins, would run into one another.
        gap = _WIDE_GAP if any(" " in str(own) for own in columns[:-1]) else None
        lines = [
            _line(parents, columns, style.BLUE, gap),
            "<hr/>",
            *map(_line, configurations, rows),
        ]
        width = 2 * (len(parents) + len(columns)) - 1
        if (n := math.prod(map(len, parents.values())) - self.max_rows) > 0:
            note = f"{ELLIPSIS} {n:,} more row{'s' * (n > 1)}"
            lines.append(row([text(note, "left", style.MUTED, colspan=width)]))
        return panel(heading, lines, width)

    def likeliest(
        self, states: Sequence[Label], probabilities: NDArray[Any]
    ) -> list[tuple[Label, float]]:
        """Each state with its probability. Of too many, the likeliest stay and the rest are one."""
        ranked = np.argsort(-probabilities, kind="stable")
        n_kept = len(states) if len(states) <= self.max_states else self.max_states - 1
        labels = state_labels(states)
        entries: list[tuple[Label, float]] = [
            (labels[i], probabilities[i]) for i in sorted(ranked[:n_kept])
        ]
        if len(rest := ranked[n_kept:]):
            entries.append((f"{ELLIPSIS} {len(rest):,} more", probabilities[rest].sum()))
        return entries

    def bars(
        self, node: Label, states: Sequence[Label], probabilities: NDArray[Any], colour: str
    ) -> str:
        lines = [
            row([text(state, "left"), cell(_bar(p, colour)), text(self.number(p), "right")])
            for state, p in self.likeliest(states, probabilities)
        ]
        return panel(node, lines, 3)

    def number(self, probability: float) -> str:
        """Rounded, but never to 0 or 1, which would claim that a state is impossible or certain."""
        step, digits = 10.0**-self.digits, self.digits
        if probability > 0 and round(probability, digits) == 0:
            return f"<{step:.{digits}f}"
        if probability < 1 - 1e-12 and round(probability, digits) == 1:
            return f">{1 - step:.{digits}f}"
        return f"{probability:.{digits}f}"


def table(rows: Iterable[str], **attributes: object) -> str:
    bare = {"border": 0, "cellspacing": 0, "cellpadding": 0}
    return _element("table", "".join(rows), bare | attributes)


def row(cells: Iterable[str]) -> str:
    return _element("tr", "".join(cells), {})


def cell(content: str, **attributes: object) -> str:
    return _element("td", content, attributes)


def _element(tag: str, content: str, attributes: dict[str, object]) -> str:
    given = (f' {k}="{html.escape(str(v))}"' for k, v in attributes.items() if v is not None)
    return f"<{tag}{''.join(given)}>{content}</{tag}>"


def panel(node: Label, lines: list[str], width: int) -> str:
    heading = row([cell(f"<b>{markup(node)}</b>", colspan=width, align="left")])
    return f"<{table([heading, *lines], cellpadding=2, color=style.RULE)}>"


def _line(
    conditions: Iterable[Label],
    entries: Iterable[Label],
    colour: str | None = None,
    gap: int | None = None,
) -> str:
    left = [text(condition, "left", style.MUTED) for condition in conditions]
    right = [text(entry, "right", colour) for entry in entries]
    return row(
        [cell("", width=gap).join([*left, *right])]
    )  # empty cells widen the gaps between columns


def text(
    label: Label, align: str, colour: str | None = None, size: int = 10, **attributes: object
) -> str:
    written = _element("font", markup(label), {"point-size": size, "color": colour})
    return cell(written, align=align, **attributes)


def _bar(probability: float, colour: str) -> str:
    filled = round(probability * _BAR_WIDTH)
    parts = [
        cell("", width=width, height=_BAR_HEIGHT, fixedsize="true", bgcolor=fill)
        for width, fill in [(filled, colour), (_BAR_WIDTH - filled, style.TRACK)]
        if width
    ]
    return table([row(parts)], width=_BAR_WIDTH, height=_BAR_HEIGHT, fixedsize="true")
