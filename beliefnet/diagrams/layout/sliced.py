"""A canvas for a dynamic network, on which we place everything and Graphviz only paints.

Graphviz's own layouts can neither keep a name level across clusters nor route arcs well there.
"""

from numbers import Integral
from typing import Unpack

import networkx as nx
import pydot

from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.diagram import MAX_FIGURE_SIZE
from beliefnet.diagrams.layout import room
from beliefnet.diagrams.layout.fixed import (
    MOST_OBSTACLES,
    FixedCanvas,
    as_dot,
    frame,
    number_in,
    page,
)
from beliefnet.diagrams.layout.routes import Outline, Route, Router
from beliefnet.diagrams.layout.timeline import CAPTION_HEIGHT, Spacing, Timeline
from beliefnet.diagrams.layout.tracks import as_place
from beliefnet.diagrams.options import Annotations, Styling, engine_of
from beliefnet.diagrams.positions import POINTS, Positions
from beliefnet.errors import InvalidNetworkError
from beliefnet.graph.slices import Slices, name_of, slice_of

_FRAME_ROOM = 36  # points that a frame and the arcs into it add to the width of a column


def slices_to_draw(g: nx.Graph, wanted: bool | None, look: Styling) -> Slices | None:
    """Unless they are `wanted`, a grid of numbers has none. Another layout engine never has."""
    if wanted is False or engine_of(look):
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


def is_in_columns(g: nx.Graph, points: Positions) -> bool:
    """Whether these give each node a place of its own, and each slice a column of its own."""
    if not all(node in points for node in g) or len({points[node] for node in g}) < len(g):
        return False
    columns = {(slice_of(node), points[node][0]) for node in g if slice_of(node) is not None}
    return 0 < len(columns) == len(dict(columns)) == len({x for _, x in columns})


class SlicedCanvas(FixedCanvas):
    """Slices count back from t, unless they are `numbered` or more than the arcs span."""

    def __init__(
        self,
        slices: Slices,
        continuous: set[Label],
        said: Annotations,
        numbered: bool,
        earlier: Positions | None,
        **look: Unpack[Styling],
    ) -> None:
        said.do_without_boxes("across the frames of slices")
        self._slices, self._direction = slices, look.get("direction", "TB")
        self._numbered, self._earlier = numbered or slices.is_unrolled, earlier
        super().__init__(slices.graph, continuous, said, **look)

    def name(self, node: Label) -> Label:
        return self._said.captions.get(node, name_of(node))

    def full_name(self, node: Label) -> Label:
        name = self.name(node)
        return name if slice_of(node) is None else f"{name} ({self._time(node[1])})"

    def _time(self, number: int) -> str:
        if self._numbered:
            return f"t = {number}"
        lag = self._slices.order - number
        return f"t \N{MINUS SIGN} {lag}" if lag else "t"

    def _arrange(self) -> list[pydot.Subgraph]:
        sizes = self._sizes()
        pages: list[pydot.Subgraph] = []
        if self._earlier:
            sizes, pages = self._following(self._earlier, sizes)
        timeline = Timeline(self._slices, sizes, self._spacing(), are_placed=bool(self._earlier))
        self._graph["layout"] = "nop2"  # which keeps the places of nodes and edges
        for node, own in timeline.outlines.items():
            self._nodes[node]["pos"] = as_dot(own.centre)
        for (tail, head), route in timeline.routes.items():
            edge = self._edges[self._position[tail], self._position[head]]
            if slice_of(tail) is None and self._edge["color"] == style.LINE:
                edge.setdefault("color", style.RULE)  # these recur, and would drown the others
            if (route.is_blocked or self._has_own_arrows()) and len(self._nodes) <= MOST_OBSTACLES:
                self._graph["splines"] = "true"  # Graphviz routes what has no position
            else:
                edge |= self._placed(route, (self._edge | edge).get("label"), timeline.router)
        return [*pages, *self._clusters(timeline.frames)]

    def _following(
        self, earlier: Positions, sizes: dict[Label, Outline]
    ) -> tuple[dict[Label, Outline], list[pydot.Subgraph]]:
        """The nodes at an earlier figure's places, and its page unless they had to be spread."""
        placed = {node: own._replace(centre=as_place(earlier[node])) for node, own in sizes.items()}
        widths: dict[int | None, float] = {}
        for node, own in sizes.items():
            widths[slice_of(node)] = max(widths.get(slice_of(node), 0), own.width + _FRAME_ROOM)
        framed = {
            node: own if slice_of(node) is None else own._replace(width=widths[slice_of(node)])
            for node, own in placed.items()
        }
        if room.fits(framed, self._slices.graph.edges):
            return placed, [page(earlier.drawing.size)]
        return room.stretched(placed, *room.stretch(framed.values(), evenly=False)), []

    def _placed(self, route: Route, label: object, router: Router) -> style.Attributes:
        if not label:
            return {"pos": _spline(route)}
        size = number_in(self._edge["fontsize"], 9)
        width = 0.55 * size * len(str(label).strip('" ')) + 4
        return {"pos": _spline(route), "lp": as_dot(router.place_label(route, width, size + 2))}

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
        label = f"<{self._time(number).replace('t', '<i>t</i>')}>"
        spot = as_dot(complex((low + high).real / 2, y))
        return frame(str(number), low, high, label=label, lp=spot, **style.FRAME)

    def _spacing(self) -> Spacing:
        """Arcs that are steep, long or labelled need wider gaps."""
        g, last = self._slices.graph, self._slices.order
        arcs = [(u, v) for u, v in g.edges if slice_of(v) == last != slice_of(u)]
        passing = [u for u, _ in arcs if slice_of(u) != last - 1]
        steep = [u for u, v in arcs if slice_of(u) == last - 1 and u[0] != v[0]]
        labelled = any("label" in edge for edge in self._edges.values())
        rows = number_in(self._graph["ranksep"], 0) + 0.12 * (
            labelled or (last > 1 and bool(passing))
        )
        frames = 0.45 + 0.09 * min(len(steep) + len(passing), 10) + 0.4 * labelled
        return Spacing(
            number_in(self._own_graph.get("ranksep"), rows) * POINTS,
            number_in(self._own_graph.get("nodesep"), frames) * POINTS,
            self._arrow_length(),
            self._direction,
        )


def _spline(route: Route) -> str:
    return '"e,' + as_dot(route.tip, *route.curve.points)[1:]
