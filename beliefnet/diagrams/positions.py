"""Where a finished figure has its nodes and arcs, for another figure to follow.

All lengths are in points, from the top left corner of the drawing.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from beliefnet._labels import Label
from beliefnet.graph.positions import Point

POINTS = 72  # to an inch


class Track(NamedTuple):
    """An arc: the control points of its Bézier curves, up to any arrow's tip, and its label."""

    points: list[Point]
    label: Point | None


class Frame(NamedTuple):
    """A box, by its top left and bottom right corners, and the centre of its label."""

    first: Point
    last: Point
    label: Point


class Drawing(NamedTuple):
    size: Point
    #: The centre of each node, and its width and height.
    nodes: dict[Label, tuple[Point, Point]]
    arcs: dict[tuple[Label, Label], Track]
    frames: list[Frame]


class Positions(dict[Label, Point]):
    """Each node's centre, which may be edited, and the `drawing` that they came from."""

    def __init__(self, points: Mapping[Label, Point], drawing: Drawing) -> None:
        super().__init__(points)
        self.drawing = drawing

    def copy(self) -> "Positions":
        return Positions(self, self.drawing)

    def __or__(self, moved: Any) -> "Positions":  # type: ignore[override]
        return Positions({**self, **moved}, self.drawing)


def positions_in(layout: dict[str, Any], labels: Mapping[str, Label]) -> Positions:
    """From Graphviz's JSON. `labels` has the node that each of its names stands for."""
    left, bottom, right, top = map(float, layout["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[:2])
        return round(x - left, 2), round(top - y, 2)

    def track(edge: dict[str, Any]) -> Track:
        parts = edge["pos"].split()
        tips = {own[0]: point(own[2:]) for own in parts if own[0] in "se"}
        first, *inner, last = map(point, parts[len(tips) :])
        label = edge.get("lp") or edge.get("xlp")
        return Track([tips.get("s", first), *inner, tips.get("e", last)], label and point(label))

    def frame(cluster: dict[str, Any]) -> Frame:
        x0, y0, x1, y1 = cluster["bb"].split(",")
        return Frame(point(f"{x0},{y1}"), point(f"{x1},{y0}"), point(cluster["lp"]))

    objects, n_subgraphs = layout.get("objects", []), layout["_subgraph_cnt"]
    found = objects[n_subgraphs:]
    frames = [frame(own) for own in objects[:n_subgraphs] if own.get("bb") and own.get("lp")]
    names = {own["_gvid"]: labels.get(own["name"], own["name"]) for own in found}
    nodes = {
        node: (point(own["pos"]), (POINTS * float(own["width"]), POINTS * float(own["height"])))
        for node, own in zip(names.values(), found, strict=True)
    }
    arcs = {
        (names[own["tail"]], names[own["head"]]): track(own)
        for own in layout.get("edges", [])
        # Edges that Graphviz has merged come in several pieces.
        if own.get("pos") and ";" not in own["pos"] and own.get("style") != "invis"
    }
    drawing = Drawing((round(right - left, 2), round(top - bottom, 2)), nodes, arcs, frames)
    return Positions({node: centre for node, (centre, _) in nodes.items()}, drawing)
