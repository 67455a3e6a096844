"""A canvas whose nodes go where the user, a file or another figure put them."""

from collections.abc import Mapping
from typing import Any, Unpack

import networkx as nx
import pydot

from beliefnet._labels import Label, check_known, listing
from beliefnet.diagrams import style
from beliefnet.diagrams.diagram import Diagram
from beliefnet.diagrams.escaping import quoted
from beliefnet.diagrams.layout import room
from beliefnet.diagrams.layout.boxes import Box, boxes_round
from beliefnet.diagrams.layout.fixed import MOST_OBSTACLES, FixedCanvas, as_dot, frame, page
from beliefnet.diagrams.layout.routes import Outline, corners
from beliefnet.diagrams.layout.tracks import Tracks, as_place
from beliefnet.diagrams.options import Annotations, Styling
from beliefnet.diagrams.positions import Drawing, Positions
from beliefnet.errors import ArgumentError
from beliefnet.graph.positions import Point, as_point, positions_of

_GROWTH = (1, 1.1, 1.2, 1.35, 1.5, 1.75, 2)  # that is tried, to make room for boxes


def positions_to_draw(g: nx.Graph, wanted: Any) -> dict[Label, Point]:
    """With None, the graph's own, unless they came from another tool's editor."""
    if isinstance(wanted, Diagram):
        wanted = wanted.positions()
    if isinstance(wanted, Positions):
        check_known((node for node in wanted if node not in wanted.drawing.nodes), g)
        if len(g) and not any(node in g for node in wanted):
            raise ArgumentError(
                f"positions is of a figure with none of these nodes; it has {listing(wanted)}"
            )
        return Positions({node: _checked(node, wanted[node]) for node in wanted}, wanted.drawing)
    if isinstance(wanted, Mapping):
        check_known(wanted, g)
        return {node: _checked(node, own) for node, own in wanted.items()}
    if wanted is not None and not isinstance(wanted, bool):
        raise ArgumentError(
            f"positions must be a dict of node: (x, y), another figure or a bool; got {wanted!r}"
        )
    if wanted and not positions_of(g):
        raise ArgumentError("this graph has no positions of its own")
    return positions_of(g) if wanted or (wanted is None and not _is_from_an_editor(g)) else {}


def _is_from_an_editor(g: nx.Graph) -> bool:
    """Such a layout was made for icons of another size, or is only the grid of an export."""
    every = (own for _, own in g.nodes(data="properties") if isinstance(own, Mapping))
    return any("position" in own for own in every)


def _checked(node: Label, value: Any) -> Point:
    if point := as_point(value):
        return point
    raise ArgumentError(f"the position of {node!r} must be two finite numbers; got {value!r}")


class PlacedCanvas(FixedCanvas):
    """A figure's `Positions` are kept if the nodes fit. Others, in any unit, keep a shape."""

    def __init__(
        self,
        g: nx.Graph,
        continuous: set[Label],
        said: Annotations,
        points: dict[Label, Point],
        **styling: Unpack[Styling],
    ) -> None:
        super().__init__(g, continuous, said, **styling)
        self._earlier = points.drawing if isinstance(points, Positions) else None
        places = {node: as_place(own) for node, own in points.items() if node in g}
        self._places = room.distinct(places, rescale=not self._earlier) if places else {}

    def _arrange(self) -> list[pydot.Subgraph]:
        if not self._places:
            return []
        nodes, sizes = list(self._nodes), self._sizes()
        drawn = nx.empty_graph(nodes)
        drawn.add_edges_from((nodes[tail], nodes[head]) for tail, head in sorted(self._edges))
        placed = {node: sizes[node]._replace(centre=own) for node, own in self._places.items()}
        kept = self._earlier if self._earlier and room.fits(placed, drawn.edges) else None
        if not kept:
            placed = room.stretched(
                placed, *room.stretch(placed.values(), evenly=not self._earlier)
            )
        outlines = room.completed(drawn, placed, sizes)
        growth, boxes = self._boxes(outlines, kept)
        self._graph["layout"] = "nop2"  # it routes the arcs that have no place
        self._graph["esep"] = f'"+{room.clearance(outlines.values())}"'
        self._graph["splines"] = "true" if len(nodes) <= MOST_OBSTACLES else "line"
        for node, own in outlines.items():
            self._nodes[node]["pos"] = as_dot(growth * own.centre)
        if not kept or growth > 1:
            return boxes
        if "splines" not in self._own_graph:
            self._follow(Tracks(kept, outlines))
        return [page(kept.size), *boxes]

    def _follow(self, tracks: Tracks) -> None:
        nodes = list(self._nodes)
        for (tail, head), edge in self._edges.items():
            if not (self._has_own_arrows() or "arrowhead" in edge):
                arrow = 0 if edge.get("dir") == "none" else self._arrow_length()
                edge |= tracks.follow(nodes[tail], nodes[head], arrow)

    def _boxes(
        self, outlines: dict[Label, Outline], kept: Drawing | None
    ) -> tuple[float, list[pydot.Subgraph]]:
        """The least growth at which each group's box holds just its nodes, and those boxes."""
        if not self._said.wants_boxes:
            return 1, []
        groups = self._said.groups
        bare = {"shape": "plain", "fontsize": style.GROUP_FONT_SIZE}
        labels = self._measured(
            {f"_{i}": bare | {"label": quoted(label)} for i, label in enumerate(groups)}
        )
        for growth in _GROWTH if self._said.boxes or not kept else (1,):
            grown = room.stretched(outlines, growth, growth)
            frames = kept.frames if kept and growth == 1 else []
            if boxes := boxes_round(list(groups.values()), labels, grown, frames):
                self._has_boxes = True
                return growth, list(map(_cluster, range(len(boxes)), groups, boxes))
        self._said.do_without_boxes("at these positions, where one would cover other nodes")
        return 1, []


def _cluster(number: int, label: Label, box: Box) -> pydot.Subgraph:
    look = style.group_box(number) | {"label": quoted(label), "lp": as_dot(box.label.centre)}
    return frame(str(number), *corners(box.outline), **look)
