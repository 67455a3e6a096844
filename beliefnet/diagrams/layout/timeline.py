"""Where the parts of a dynamic network go: a column for each slice, and a row for each name."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np

from beliefnet._labels import Label, canonical, canonical_key
from beliefnet.diagrams.layout.routes import Outline, Route, Router, corners, extent
from beliefnet.graph.slices import Slices, name_of, slice_of

_PADDING, CAPTION_HEIGHT = 11, 18  # points, as is every length here
_MOST_ROWS_TO_SORT = 40


class Spacing(NamedTuple):
    """Between rows and between frames; an arrow's length; and which way things run."""

    rows: float
    frames: float
    arrow: float
    direction: str


class Timeline:
    """`sizes` has each node's outline, whose centre counts only if they `are_placed`."""

    def __init__(
        self, slices: Slices, sizes: Mapping[Label, Outline], spacing: Spacing, *, are_placed: bool
    ) -> None:
        self._are_placed = are_placed
        self._slices, self._sizes, self._spacing = slices, sizes, spacing
        self._rows = _row_order(slices)[:: -1 if spacing.direction == "BT" else 1]
        self._columns = [[(name, t) for name in self._rows] for t in range(slices.order + 1)]
        arcs = sorted(slices.graph.edges, key=self._precedence)
        inner = [(u, v) for u, v in arcs if slice_of(u) == slice_of(v) is not None]
        # A first pass, with the columns far apart, finds how much room arcs within them take.
        self._models: dict[tuple[Label, ...], Route] = {}
        self._arrange([(-1000.0, 1000.0)] * len(self._columns), inner)
        reaches = self._reaches(inner)
        self._arrange(reaches, arcs)
        #: The lower left and upper right corners of each slice's frame.
        self.frames = self._frames(reaches)

    def _precedence(self, arc: tuple[Label, Label]) -> tuple[object, ...]:
        """Short arcs get the best paths. Static nodes' arcs have the most freedom, so go last."""
        tail, head = arc
        if slice_of(tail) is None:
            return (np.inf, 0, canonical_key(arc))
        drop = abs(self._rows.index(head[0]) - self._rows.index(tail[0]))
        return (head[1] - tail[1], drop, canonical_key(arc))

    def _arrange(self, reaches: list[tuple[float, float]], arcs: list[tuple[Label, Label]]) -> None:
        if self._are_placed:
            self.outlines = dict(self._sizes)
            self._xs = [self._sizes[column[0]].centre.real for column in self._columns]
        else:
            self._place(reaches)
        self.router = Router(self.outlines, self._spacing.arrow)
        self.routes = {arc: self._route(*arc) for arc in arcs}

    def _place(self, reaches: list[tuple[float, float]]) -> None:
        heights = [
            max(self._sizes[node].height for node in row)
            for row in zip(*self._columns, strict=True)
        ]
        ys = _centres([(-own / 2, own / 2) for own in heights], self._spacing.rows)
        way = -1 if self._spacing.direction == "RL" else 1
        self._xs = _centres(reaches[::way], self._spacing.frames)[::way]
        self.outlines = {
            node: self._sizes[node]._replace(centre=complex(x, -y))
            for x, column in zip(self._xs, self._columns, strict=True)
            for y, node in zip(ys, column, strict=True)
        }
        self._place_static_nodes()

    def _route(self, tail: Label, head: Label) -> Route:
        """An arc that recurs keeps its shape from slice to slice."""
        if slice_of(tail) is None:
            return self.router.route(tail, head)
        kind = tail[0], head[0], head[1] - tail[1]
        self._models[kind] = self.router.route(tail, head, self._models.get(kind))
        return self._models[kind]

    def _place_static_nodes(self) -> None:
        """In rows above the frames, or below them if arcs point up."""
        g, way = self._slices.graph, -1 if self._spacing.direction == "BT" else 1
        low, high = extent([point for own in self.outlines.values() for point in corners(own)])
        room = _PADDING + min(0.06 * (high - low).real, 60)  # for arcs to fan out
        edge = high.imag + room if way > 0 else low.imag - room
        static = g.subgraph(node for node in g if slice_of(node) is None)
        for layer in reversed([*map(canonical, nx.topological_generations(static))]):
            sizes = [self._sizes[node] for node in layer]
            xs = _centres([(-own.width / 2, own.width / 2) for own in sizes], self._spacing.rows)
            height, shift = max(own.height for own in sizes), ((low + high).real - xs[-1]) / 2
            edge += way * (self._spacing.rows + height)
            for node, own, x in zip(layer, sizes, xs, strict=True):
                self.outlines[node] = own._replace(
                    centre=complex(x + shift, edge - way * height / 2)
                )

    def _reaches(self, inner: list[tuple[Label, Label]]) -> list[tuple[float, float]]:
        """How far each frame extends to the left and right of its column's middle."""
        points = [
            [p for node in own for p in corners(self.outlines[node])] for own in self._columns
        ]
        for arc in inner:
            points[arc[0][1]] += self.routes[arc].curve.at(np.linspace(0, 1, 21)).tolist()
        return [
            (min(low.real - x, -14) - _PADDING, max(high.real - x, 14) + _PADDING)
            for x, (low, high) in zip(self._xs, map(extent, points), strict=True)
        ]

    def _frames(self, reaches: list[tuple[float, float]]) -> list[tuple[complex, complex]]:
        nodes = (self.outlines[node] for column in self._columns for node in column)
        points = [point for own in nodes for point in corners(own, _PADDING)]
        # The captions stay clear of arcs that bow past the outer rows.
        bows = (own.curve for (u, _), own in self.routes.items() if slice_of(u) is not None)
        along = [point for own in bows for point in own.at(np.linspace(0, 1, 21))]
        low, high = extent(
            points + [point + way * _PADDING for point in along for way in (1j, -1j)]
        )
        above = CAPTION_HEIGHT * (self._spacing.direction == "BT")
        bottom, top = low.imag - CAPTION_HEIGHT + above, high.imag + above
        return [
            (complex(x + left, bottom), complex(x + right, top))
            for x, (left, right) in zip(self._xs, reaches, strict=True)
        ]


def _centres(reaches: Iterable[tuple[float, float]], gap: float) -> list[float]:
    """Of things in a line, from 0."""
    return [0, *accumulate(a[1] + gap - b[0] for a, b in pairwise(reaches))]


def _row_order(slices: Slices) -> list[Label]:
    """Arcs within the last slice point down. Rows move one at a time while arcs get shorter."""
    g = slices.graph
    last = g.subgraph(node for node in g if slice_of(node) == slices.order)
    rows = [name_of(node) for node in nx.lexicographical_topological_sort(last, canonical_key)]
    if len(rows) > _MOST_ROWS_TO_SORT:
        return rows
    arcs = [(u, v) for u, v in g.in_edges(last) if slice_of(u) is not None]
    tails, heads = ([rows.index(arc[end][0]) for arc in arcs] for end in (0, 1))
    inner = np.array([u[1] == v[1] for u, v in arcs], dtype=bool)
    fed = [rows.index(v[0]) for u, v in g.in_edges(last) if slice_of(u) is None]

    def cost(order: list[int]) -> float:
        places = np.argsort(order)
        drops = places[heads] - places[tails]
        if (drops[inner] < 0).any():
            return np.inf
        return float((abs(drops) * (1 + inner)).sum() + places[fed].sum() / 2)

    order = [*range(len(rows))]
    while cost(better := min(_moves(order), key=cost)) < cost(order):
        order = better
    return [rows[i] for i in order]


def _moves(order: list[int]) -> Iterable[list[int]]:
    for moved in order:
        rest = [own for own in order if own != moved]
        yield from ([*rest[:place], moved, *rest[place:]] for place in range(len(order)))
