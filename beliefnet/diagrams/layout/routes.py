"""Arcs between nodes whose places are fixed: each is the gentlest curve that hits no other node."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import Booleans, Floats, Integers
from beliefnet._labels import Label

_CLEARANCE, _CORNER = 6, 12  # points, as is every length here
_CELL, _MOST_CELLS, _BORDER = 2.5, 4_000_000, 150
# What a point of a curve's length costs inside a node, and beside another arc.
_IN_NODE, _BESIDE_ARC = 100.0, 1.6
_STEPS = np.array([0, 6, 12, 18, 25, 32, 40, 48, 57, 67, 78, 90, 105, 125, 150, 185, 230, 290])
#: How far each of a curve's two control points is pushed sideways.
_BENDS = np.array([*product([*_STEPS, *-_STEPS[1:]], repeat=2)], dtype=float)


class Outline(NamedTuple):
    """Points are complex numbers, with y rising."""

    centre: complex
    width: float
    height: float
    is_round: bool

    def holds(self, points: Floats, margin: float = 0) -> Booleans:
        x, y = abs((points - self.centre).real), abs((points - self.centre).imag)
        right, top = self.width / 2 + margin, self.height / 2 + margin
        if self.is_round:
            return np.asarray(np.hypot(x / right, y / top) <= 1)
        radius = min(_CORNER, self.width / 3, self.height / 3)
        beyond = np.maximum(x - right + radius, 0), np.maximum(y - top + radius, 0)
        return np.asarray(np.hypot(*beyond) <= radius)

    def facing(self, other: "Outline") -> complex:
        """Where an arc aims: near the side, or it would graze the nodes above and below."""
        reach = max(0, self.width / 2 - min(self.height / 2, 30))
        return self.centre + float(np.clip((other.centre - self.centre).real, -reach, reach))


class Curve(NamedTuple):
    """A cubic Bézier curve, by its four control points."""

    points: Floats

    def at(self, t: Floats) -> Floats:
        weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        return np.asarray(np.einsum("...k,kt->...t", self.points, weights))

    def between(self, start: float, end: float) -> "Curve":
        t = np.array([start, end])
        slope = np.diff(self.points) @ np.array([(1 - t) ** 2, 2 * t * (1 - t), t**2])
        (a, b), (da, db) = self.at(t), slope * (end - start)
        return Curve(np.array([a, a + da, b - db, b]))


class Route(NamedTuple):
    """`curve` leaves the tail's outline and stops where the arrow starts, short of its `tip`."""

    curve: Curve
    tip: complex
    bend: Floats
    is_blocked: bool = False  # no single curve gets past the nodes


class Router:
    """Keeps a raster of the nodes and of the arcs so far, by which each new one is judged."""

    def __init__(self, outlines: Mapping[Label, Outline], arrow: float) -> None:
        self._outlines, self._arrow = outlines, arrow
        low, high = extent([corner for own in outlines.values() for corner in corners(own)])
        self._origin, span = low - _BORDER * (1 + 1j), high - low + 2 * _BORDER * (1 + 1j)
        self._cell = max(_CELL, (span.real * span.imag / _MOST_CELLS) ** 0.5)
        shape = int(span.real / self._cell) + 1, int(span.imag / self._cell) + 1
        self._owners, self._traffic = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        self._numbers = {node: number for number, node in enumerate(outlines)}
        for node, own in outlines.items():
            self._owners[self._cells_in(own, _CLEARANCE)] = self._numbers[node]

    def route(self, tail: Label, head: Label, like: Route | None = None) -> Route:
        """It bends as `like` does, or else is straight, unless that would hit a node."""
        bend = np.zeros(2) if like is None else like.bend
        if self._trial(tail, head, bend[None])[0].any():
            bend = _BENDS[self._trial(tail, head, _BENDS)[1].argmin()]
        whole = Curve(self._curves(tail, head, bend[None]).points[0])
        route = self._clipped(whole, self._outlines[tail], self._outlines[head], bend)
        x, y = self._cells(np.append(route.curve.at(np.linspace(0, 1, 300)), route.tip))
        for dx, dy in product((-1, 0, 1), repeat=2):
            self._traffic[x + dx, y + dy] = 1
        return route._replace(is_blocked=bool(self._trial(tail, head, bend[None])[0].any()))

    def place_label(self, route: Route, width: float, height: float) -> complex:
        """Beside the arc, where there is least in the way."""
        t = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.88])
        on, ahead = route.curve.at(t), route.curve.at(t + 0.01)
        normal = 1j * (ahead - on) / np.maximum(abs(ahead - on), 1e-9)
        away = normal * (abs(normal.real) * width / 2 + abs(normal.imag) * height / 2 + 1)
        spots = np.column_stack([on + away, on - away]).ravel().tolist()
        areas = [self._cells_in(Outline(spot, width, height, False), 0) for spot in spots]
        costs = [(self._traffic[own] + 2 * (self._owners[own] >= 0)).mean() for own in areas]
        # Near a crossing, a label could be taken for the other arc's.
        near = [self._cells_in(Outline(spot, width, height, False), height) for spot in spots]
        crowds = np.array([np.minimum(self._traffic[own], 1).mean() for own in near])
        best = int(np.argmin(2 * np.array(costs) + crowds + 0.004 * np.arange(len(spots))))
        self._traffic[areas[best]] = 10
        return complex(spots[best])

    def _curves(self, tail: Label, head: Label, bends: Floats) -> Curve:
        ours, theirs = self._outlines[tail], self._outlines[head]
        a, b = ours.facing(theirs), theirs.facing(ours)
        points = np.tile(a + (b - a) * np.array([0, 0.25, 0.75, 1]), (len(bends), 1))
        points[:, 1:3] += bends * 1j * (b - a) / abs(b - a)
        return Curve(points)

    def _trial(self, tail: Label, head: Label, bends: Floats) -> tuple[Booleans, Floats]:
        """For each bend, whether it hits a node, and its cost."""
        length = abs(self._outlines[head].centre - self._outlines[tail].centre)
        t = np.linspace(0, 1, int(np.clip(length / 4, 20, 240)))
        points = self._curves(tail, head, bends).at(t)
        cells = self._cells(points[:, 1:])
        owners = self._owners[cells]
        hits = (owners >= 0) & (owners != self._numbers[tail]) & (owners != self._numbers[head])
        beside = _BESIDE_ARC * np.minimum(self._traffic[cells], 1)
        tolls = (1 + beside + _IN_NODE * hits) * abs(np.diff(points))
        return hits.any(axis=1), tolls.sum(axis=1) + _effort(bends)

    def _clipped(self, whole: Curve, tail: Outline, head: Outline, bend: Floats) -> Route:
        t = np.linspace(0, 1, int(np.clip(4 * abs(head.centre - tail.centre), 100, 20_000)))
        points = whole.at(t)
        start = int(tail.holds(points).argmin())
        tip = len(t) - 1 - int(head.holds(points, 0.5)[::-1].argmin())
        end = tip - int((abs(points[tip::-1] - points[tip]) >= self._arrow).argmax())
        return Route(whole.between(t[start], t[max(start + 1, end)]), points[tip], bend)

    def _cells(self, points: Floats) -> tuple[Integers, Integers]:
        scaled, (wide, high) = (points - self._origin) / self._cell, self._owners.shape
        return scaled.real.clip(1, wide - 2).astype(int), scaled.imag.clip(1, high - 2).astype(int)

    def _cells_in(self, own: Outline, margin: float) -> tuple[slice, slice]:
        x, y = self._cells(np.array(corners(own, margin)))
        return slice(x[0], x[1] + 1), slice(y[0], y[1] + 1)


def corners(own: Outline, margin: float = 0) -> tuple[complex, complex]:
    half = complex(own.width / 2 + margin, own.height / 2 + margin)
    return own.centre - half, own.centre + half


def extent(points: list[complex]) -> tuple[complex, complex]:
    x, y = np.real(points), np.imag(points)
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def _effort(bends: Floats) -> Floats:
    """An even bow looks best, and of two equal ones that to the left of the arrow."""
    first, second = bends.T
    return np.asarray(0.1 * abs(bends).sum(axis=1) + 0.25 * abs(first - second) + 4 * (first < 0))
