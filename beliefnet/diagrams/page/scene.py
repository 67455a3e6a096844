"""Graphviz's layout of a page's cards, read back from its picture of them as empty boxes."""

import math
from collections.abc import Mapping
from xml.etree.ElementTree import Element, fromstring

import networkx as nx
import numpy as np

from beliefnet._labels import Label, canonical
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.layout.choice import canvas_for
from beliefnet.diagrams.layout.fixed import FixedCanvas
from beliefnet.diagrams.options import Look, annotations_of
from beliefnet.diagrams.page.cards import Record, printable
from beliefnet.diagrams.positions import POINTS
from beliefnet.diagrams.style import Mark

_WINDOW = {"width": 1000, "height": 700}
_READABLE, _WORTH_TURNING = 0.8, 1.3  # a scale, and how many times larger it must become
_LONGEST_ROW = 7  # leaves
_EMPTY_BOX = {"label": '""', "style": "filled", "fixedsize": "true"}


class Scene:
    def __init__(self, net: nx.DiGraph, look: Look) -> None:
        self._net, self._said = net, annotations_of(net, look)
        self._spans = {} if self._said.tiers else _staggered(net)
        spacing = {"ranksep": _rank_separation(net, len(self._spans))}
        self._look: Look = look | {"legend": False, "graph_attr": spacing}
        is_placed = self._said.tiers or look.get("positions") or "direction" in look
        slices = False if is_placed else None
        self._canvas = canvas_for(net, set(), self._look, slices=slices, numbered=True)

    def name(self, node: Label, key: str) -> str:
        name = self._canvas.full_name(node)
        return key if name is node else str(name)

    def arranged(self, cards: Mapping[Label, Record]) -> tuple[dict[Label, Record], Record]:
        """Where each card goes; and the arcs, frames and bounds."""
        parts = self._drawn(self._canvas, cards)
        may_turn = "direction" not in self._look and not isinstance(self._canvas, FixedCanvas)
        if may_turn and _fit(parts) < _READABLE:
            sideways = canvas_for(self._net, set(), self._look | {"direction": "LR"})
            if _fit(turned := self._drawn(sideways, cards)) > _WORTH_TURNING * _fit(parts):
                parts = turned
        places = {node: _place(parts[f"card{i}"]) for i, node in enumerate(cards)}
        numbers = {node: number for number, node in enumerate(cards)}
        pairs = sorted((numbers[tail], numbers[head]) for tail, head in self._net.edges)
        fills = {label: places[nodes[0]]["fill"] for label, nodes in self._said.groups.items()}
        return places, {
            "arcs": [{"child": head, **_arc(parts[f"arc{tail}_{head}"])} for tail, head in pairs],
            "frames": [_frame(own) for own in parts.values() if own.get("class") == "cluster"],
            "colours": [(printable(label), own) for label, own in fills.items() if own != "white"],
            "bounds": _bounds(parts["graph0"]),
        }

    def _drawn(self, canvas: Canvas, cards: Mapping[Label, Record]) -> dict[str, Element]:
        """The parts of Graphviz's SVG, by their ids."""
        numbers = {node: number for number, node in enumerate(cards)}
        for node, card in cards.items():
            size = {side: f"{card[side] / POINTS:.4f}" for side in ("width", "height")}
            canvas.mark([node], Mark(None, {"id": f"card{numbers[node]}", **size, **_EMPTY_BOX}))
        for tail, head in self._net.edges:
            name, span = f"arc{numbers[tail]}_{numbers[head]}", self._spans.get((tail, head), 1)
            canvas.edge(tail, head, style.PLAIN, directed=True, id=name, minlen=span)
        picture = fromstring(canvas.diagram().render("svg"))
        return {own.attrib["id"]: own for own in picture.iterfind(".//{*}g[@id]")}


def _fit(parts: Mapping[str, Element]) -> float:
    """The scale at which the whole drawing fits a laptop's window."""
    bounds = _bounds(parts["graph0"])
    return float(min(length / bounds[side] for side, length in _WINDOW.items()))


def _staggered(net: nx.DiGraph) -> dict[tuple[Label, Label], int]:
    """Ranks for arcs to span, so that a fan of leaves, as in naive Bayes, is not one long row."""
    spans: dict[tuple[Label, Label], int] = {}
    for hub in net:
        above = [(own, hub) for own in canonical(net.pred[hub]) if net.degree(own) == 1]
        below = [(hub, own) for own in canonical(net.succ[hub]) if net.degree(own) == 1]
        for fan in (own for own in (above, below) if len(own) > _LONGEST_ROW):
            n_rows = min(math.ceil(len(fan) / _LONGEST_ROW), math.isqrt(len(fan)))
            spans |= {arc: 1 + i % n_rows for i, arc in enumerate(fan)}
    return spans


def _rank_separation(net: nx.DiGraph, n_staggered: int) -> float:
    """In inches. The arcs of a wide, shallow network need height, or they run together."""
    flatness = (len(net) - n_staggered) / (nx.dag_longest_path_length(net, weight=None) + 1) ** 2
    return round(float(np.clip(0.5 * flatness, 0.5, 3)), 2)


def _shape(part: Element, tag: str) -> dict[str, str]:
    found = part.find(f"{{*}}{tag}")
    return {} if found is None else found.attrib


def _bounds(part: Element) -> Record:
    points = _shape(part, "polygon")["points"]
    corners = np.array([own.split(",") for own in points.split()], float)
    sides = np.append(corners.min(axis=0), np.ptp(corners, axis=0)).round(2).tolist()
    return dict(zip(("x", "y", "width", "height"), sides, strict=True))


def _place(node: Element) -> Record:
    bounds = _bounds(node)
    return {"x": bounds["x"], "y": bounds["y"], "fill": _shape(node, "polygon")["fill"]}


def _arc(edge: Element) -> Record:
    return {"path": _shape(edge, "path").get("d", ""), "tip": _shape(edge, "polygon").get("points")}


def _frame(cluster: Element) -> Record:
    texts = [
        {
            "text": (own.text or "").replace(" ", "\N{NO-BREAK SPACE}"),
            "attributes": {key: own.get(key) for key in ("x", "y", "text-anchor")},
        }
        for own in cluster.iterfind("{*}text")
    ]
    return {"outline": _shape(cluster, "path"), "texts": texts}
