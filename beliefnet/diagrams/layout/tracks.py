"""Arcs that run as they did in an earlier figure, wherever that still suits the nodes."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from beliefnet._labels import Label
from beliefnet.diagrams.layout.fixed import as_dot
from beliefnet.diagrams.layout.routes import Curve, Outline
from beliefnet.diagrams.positions import Drawing
from beliefnet.diagrams.style import Attributes
from beliefnet.graph.positions import Point

_STEPS = np.linspace(0, 1, 41)
# Graphviz makes room for control points, which lie close to a curve only if it is short.
_CUTS = np.linspace(0, 1, 9)


class Tracks:
    def __init__(self, earlier: Drawing, outlines: Mapping[Label, Outline]) -> None:
        self._arcs = earlier.arcs
        self._changed = {
            node: own
            for node, own in outlines.items()
            if node not in earlier.nodes or not _is_same(own, *earlier.nodes[node])
        }

    def follow(self, tail: Label, head: Label, arrow: float) -> Attributes:
        """An arc's place, with an `arrow` so long at its head. Nothing if it needs a new one."""
        way = 1 if (tail, head) in self._arcs else -1
        track = self._arcs.get((tail, head)) or self._arcs.get((head, tail))
        if not track or tail in self._changed or head in self._changed:
            return {}
        points = np.array([*map(as_place, track.points)])[::way]
        whole = (Curve(points[i : i + 4]) for i in range(0, len(points) - 1, 3))
        curves = [own.between(*ends) for own in whole for ends in pairwise(_CUTS)]
        points = np.concatenate([points[:1], *(own.points[1:] for own in curves)])
        along = np.array([curve.at(_STEPS) for curve in curves])
        if any(own.holds(along, 2).any() for own in self._changed.values()):
            return {}
        label: Attributes = {"lp": as_dot(as_place(track.label))} if track.label else {}
        if not arrow:
            return {"pos": as_dot(*points)} | label
        if not len(far := np.argwhere(abs(along - points[-1]) >= arrow)):
            return {}
        last, step = far[-1]
        kept = [*points[: 3 * last], *curves[last].between(0, _STEPS[step]).points]
        return {"pos": '"e,' + as_dot(points[-1], *kept)[1:]} | label


def as_place(point: Point) -> complex:
    """Graphviz's y runs upwards."""
    return complex(point[0], -point[1])


def _is_same(own: Outline, centre: Point, size: Point) -> bool:
    return (
        abs(own.centre - as_place(centre)) + abs(complex(own.width, own.height) - complex(*size))
        < 1
    )
