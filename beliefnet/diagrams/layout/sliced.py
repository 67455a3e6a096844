"""A canvas for a dynamic network, on which we place everything and Graphviz only paints.

Graphviz's own layouts can neither keep a name level across clusters nor route arcs well there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Unpack

import networkx as nx
import pydot

from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas, Look
from beliefnet.diagrams.diagram import MAX_FIGURE_SIZE, laid_out
from beliefnet.diagrams.layout.routes import Outline, Route, Router
from beliefnet.diagrams.layout.timeline import CAPTION_HEIGHT, Spacing, Timeline
from beliefnet.errors import InvalidNetworkError
from beliefnet.graph.slices import Slices, name_of, slice_of
from beliefnet.network.conditional import Conditional

_POINTS = 72  # to an inch
_MOST_OBSTACLES = 150  # for Graphviz's own routing, which takes cubic time
_ROUND_SHAPES = ("ellipse", "oval", "circle", "doublecircle")


def slices_to_draw(g: nx.Graph, wanted: bool | None, look: Look) -> Slices | None:
    """Unless they are `wanted`, a grid of numbers has none. Another layout engine never has."""
    if wanted is False or (isinstance(own := look.get("graph_attr"), Mapping) and "layout" in own):
        return None
    if wanted:
        return Slices(g)
    is_grid = all(isinstance(name_of(node), Integral) for node in g if slice_of(node))
    if is_grid or len(g) + g.size() > MAX_FIGURE_SIZE:
        return None
    try:
        return Slices(g)
    except InvalidNetworkError:
        return None


@dataclass(frozen=True)
class _Alias:
    """Reads as `text`, but is as distinct as its node."""

    node: Label
    text: str

    def __str__(self) -> str:
        return self.text


class SlicedCanvas(Canvas):
    """Slices count back from t, unless they are `numbered` or more than the arcs span."""

    def __init__(
        self, slices: Slices, continuous: set[Label], numbered: bool, **look: Unpack[Look]
    ) -> None:
        self._slices, self._direction = slices, look.get("direction", "TB")
        self._numbered = numbered or slices.is_unrolled
        super().__init__(slices.graph, continuous, **look)

    def name(self, node: Label) -> Label:
        return name_of(node)

    def full_name(self, node: Label) -> Label:
        return node if slice_of(node) is None else f"{node[0]} ({self._time(node[1])})"

    def as_shown(self, own: Conditional) -> Conditional:
        """A parent in another slice says which."""
        texts = {
            node: self.name(node) if slice_of(node) == slice_of(own.node) else self.full_name(node)
            for node in (own.node, *own.parents)
        }
        return own._renamed({node: _Alias(node, str(text)) for node, text in texts.items()})

    def _time(self, number: int) -> str:
        if self._numbered:
            return f"t = {number}"
        lag = self._slices.order - number
        return f"t \N{MINUS SIGN} {lag}" if lag else "t"

    def _arrange(self) -> list[pydot.Subgraph]:
        timeline = Timeline(self._slices, self._sizes(), self._spacing())
        self._graph["layout"] = "nop2"  # which keeps the places of nodes and edges
        for node, own in timeline.outlines.items():
            self._nodes[node]["pos"] = _points(own.centre)
        # Our routes leave room for one arrow, at the head.
        own_arrows = "dir" in self._edge or self._edge.get("arrowhead") == "none"
        for (tail, head), route in timeline.routes.items():
            edge = self._edges[self._position[tail], self._position[head]]
            if slice_of(tail) is None and self._edge["color"] == style.LINE:
                edge.setdefault("color", style.RULE)  # these recur, and would drown the others
            if (route.is_blocked or own_arrows) and len(self._nodes) <= _MOST_OBSTACLES:
                self._graph["splines"] = "true"  # Graphviz routes what has no position
            else:
                edge |= self._placed(route, (self._edge | edge).get("label"), timeline.router)
        return self._clusters(timeline.frames)

    def _placed(self, route: Route, label: object, router: Router) -> style.Attributes:
        if not label:
            return {"pos": _spline(route)}
        size = _number(self._edge["fontsize"], 9)
        width = 0.55 * size * len(str(label).strip('" ')) + 4
        return {"pos": _spline(route), "lp": _points(router.place_label(route, width, size + 2))}

    def _clusters(self, frames: list[tuple[complex, complex]]) -> list[pydot.Subgraph]:
        clusters = [self._cluster(number, *own) for number, own in enumerate(frames)]
        for node, position in self._position.items():
            if (number := slice_of(node)) is not None:
                clusters[number].add_node(pydot.Node(self._ids[position]))
        return clusters

    def _cluster(self, number: int, low: complex, high: complex) -> pydot.Subgraph:
        """Its caption is on the side away from the static nodes, whose arcs would cross it."""
        inset = CAPTION_HEIGHT / 2 + 3
        y = high.imag - inset if self._direction == "BT" else low.imag + inset
        look: dict[str, Any] = style.FRAME
        return pydot.Subgraph(
            f"cluster_{number}",
            label=f"<{self._time(number).replace('t', '<i>t</i>')}>",
            bb=f'"{_point(low)},{_point(high)}"',
            lp=_points(complex((low + high).real / 2, y)),
            **look,
        )

    def _sizes(self) -> dict[Label, Outline]:
        """Only Graphviz knows how large its fonts and tables are."""
        graph = pydot.Dot(layout="nop")
        graph.set_node_defaults(**self._node | {"pos": _points(0j)})
        self._add_nodes(graph)
        found = {own["name"]: own for own in laid_out(graph)}
        return {
            node: Outline(
                0j,
                float(own["width"]) * _POINTS,
                float(own["height"]) * _POINTS,
                own.get("shape") in _ROUND_SHAPES,
            )
            for node, own in zip(self._nodes, map(found.__getitem__, self._ids), strict=True)
        }

    def _spacing(self) -> Spacing:
        """Arcs that are steep, long or labelled need wider gaps."""
        g, last = self._slices.graph, self._slices.order
        arcs = [(u, v) for u, v in g.edges if slice_of(v) == last != slice_of(u)]
        passing = [u for u, _ in arcs if slice_of(u) != last - 1]
        steep = [u for u, v in arcs if slice_of(u) == last - 1 and u[0] != v[0]]
        labelled = any("label" in edge for edge in self._edges.values())
        rows = _number(self._graph["ranksep"], 0) + 0.12 * (
            labelled or (last > 1 and bool(passing))
        )
        frames = 0.45 + 0.09 * min(len(steep) + len(passing), 10) + 0.4 * labelled
        return Spacing(
            _number(self._own_graph.get("ranksep"), rows) * _POINTS,
            _number(self._own_graph.get("nodesep"), frames) * _POINTS,
            10 * _number(self._edge["arrowsize"], 1) + 1,
            self._direction,
        )


def _number(attribute: object, default: float) -> float:
    try:
        number = float(str(attribute).strip('"').removesuffix("equally"))
    except ValueError:
        return default
    return min(number, 100) if number > 0.02 else 0.02


def _point(point: complex) -> str:
    return f"{point.real:.2f},{point.imag:.2f}"


def _points(*points: complex) -> str:
    return '"' + " ".join(map(_point, points)) + '"'


def _spline(route: Route) -> str:
    return '"e,' + _points(route.tip, *route.curve.points)[1:]
