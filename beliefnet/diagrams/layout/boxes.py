"""Boxes round groups of nodes whose places are fixed."""

from collections.abc import Mapping
from itertools import combinations, product
from typing import NamedTuple

from beliefnet._labels import Label
from beliefnet.diagrams.layout.routes import Outline, corners, extent
from beliefnet.diagrams.layout.tracks import as_place
from beliefnet.diagrams.positions import Frame

_PADDING = 7.5  # points: just under Graphviz's own, so that its boxes can be used again


class Box(NamedTuple):
    outline: Outline
    label: Outline


def boxes_round(
    groups: list[list[Label]],
    labels: list[Outline],
    outlines: Mapping[Label, Outline],
    earlier: list[Frame],
) -> list[Box] | None:
    """None if one would cover another, or other nodes. `earlier` frames serve where they suit."""
    boxes = []
    for nodes, label in zip(groups, labels, strict=True):
        members = [outlines[node] for node in nodes]
        strangers = [outlines[node] for node in outlines.keys() - nodes]
        again = (_box(as_place(a), as_place(b), label, as_place(at).imag) for a, b, at in earlier)
        suiting = (
            own for own in (*again, _snug(members, label)) if _suits(own, members, strangers)
        )
        if not (box := next(suiting, None)):
            return None
        boxes.append(box)
    return None if any(_meet(a.outline, b.outline) for a, b in combinations(boxes, 2)) else boxes


def _snug(members: list[Outline], label: Outline) -> Box:
    low, high = extent([corner for own in members for corner in corners(own, _PADDING)])
    wider = max(0, label.width + 2 * _PADDING - (high - low).real) / 2
    top = high + complex(wider, label.height + _PADDING)
    return _box(low - wider, top, label, high.imag + (label.height + _PADDING) / 2)


def _box(corner: complex, opposite: complex, label: Outline, label_y: float) -> Box:
    low, high = extent([corner, opposite])
    spot = complex(low.real + _PADDING + label.width / 2, label_y)
    outline = Outline((low + high) / 2, (high - low).real, (high - low).imag, False)
    return Box(outline, label._replace(centre=spot))


def _suits(box: Box, members: list[Outline], strangers: list[Outline]) -> bool:
    in_the_way = (*product([box.outline], strangers), *product([box.label], members))
    holds_all = all(_holds(box.outline, own) for own in (box.label, *members))
    return holds_all and not any(_meet(*pair) for pair in in_the_way)


def _holds(outer: Outline, inner: Outline) -> bool:
    apart = 2 * (outer.centre - inner.centre)
    across, down = outer.width - inner.width, outer.height - inner.height
    return abs(apart.real) + _PADDING / 2 < across and abs(apart.imag) + _PADDING / 2 < down


def _meet(one: Outline, other: Outline) -> bool:
    """By more than a rounding error, since Graphviz's boxes may touch."""
    apart = 2 * (one.centre - other.centre)
    across, down = one.width + other.width, one.height + other.height
    return min(across - abs(apart.real), down - abs(apart.imag)) > 0.1
