"""Graphviz's layout of a page's cards, read back from its picture of them as empty boxes."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, fromstring

import networkx as nx
import numpy as np

from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.layout.choice import canvas_for
from beliefnet.diagrams.layout.fixed import POINTS
from beliefnet.diagrams.options import Look, annotations_of
from beliefnet.diagrams.page.cards import Record, printable
from beliefnet.diagrams.style import Mark

_EMPTY_BOX = {"label": '""', "style": "filled", "fixedsize": "true"}


class Scene:
    def __init__(self, net: nx.DiGraph, look: Look) -> None:
        self._net, self._said = net, annotations_of(net, look)
        spacing = {"ranksep": _rank_separation(net)}
        self._canvas = canvas_for(net, set(), look | {"legend": False, "graph_attr": spacing})

    def name(self, node: Label, key: str) -> str:
        return str(self._canvas.name(node)) if node in self._said.captions else key

    def arranged(self, cards: Mapping[Label, Record]) -> tuple[dict[Label, Record], Record]:
        """Where each card goes; and the arcs, frames and bounds."""
        picture = fromstring(self._picture(cards))
        parts = {own.get("id"): own for own in picture.iterfind(".//{*}g")}
        places = {node: _place(parts[f"card{i}"]) for i, node in enumerate(cards)}
        numbers = {node: number for number, node in enumerate(cards)}
        pairs = sorted((numbers[tail], numbers[head]) for tail, head in self._net.edges)
        frames = [_frame(own) for own in parts.values() if own.get("class") == "cluster"]
        fills = {label: places[nodes[0]]["fill"] for label, nodes in self._said.groups.items()}
        return places, {
            "arcs": [{"child": head, **_arc(parts[f"arc{tail}_{head}"])} for tail, head in pairs],
            "frames": frames,
            "colours": [] if frames else [(printable(label), own) for label, own in fills.items()],
            "bounds": _bounds(_shape(parts["graph0"], "polygon")),
        }

    def _picture(self, cards: Mapping[Label, Record]) -> bytes:
        canvas, numbers = self._canvas, {node: number for number, node in enumerate(cards)}
        for node, card in cards.items():
            size = {side: f"{card[side] / POINTS:.4f}" for side in ("width", "height")}
            canvas.mark([node], Mark(None, {"id": f"card{numbers[node]}", **size, **_EMPTY_BOX}))
        for tail, head in self._net.edges:
            name = f"arc{numbers[tail]}_{numbers[head]}"
            canvas.edge(tail, head, style.PLAIN, directed=True, id=name)
        return canvas.diagram().render("svg")


def _rank_separation(net: nx.DiGraph) -> float:
    """In inches. The arcs of a wide, shallow network need height, or they run together."""
    flatness = len(net) / (nx.dag_longest_path_length(net, weight=None) + 1) ** 2
    return round(float(np.clip(0.5 * flatness, 0.5, 3)), 2)


def _shape(part: Element, tag: str) -> dict[str, str]:
    found = part.find(f"{{*}}{tag}")
    return {} if found is None else found.attrib


def _bounds(polygon: Mapping[str, str]) -> Record:
    corners = np.array([own.split(",") for own in polygon["points"].split()], float)
    sides = np.append(corners.min(axis=0), np.ptp(corners, axis=0)).round(2).tolist()
    return dict(zip(("x", "y", "width", "height"), sides, strict=True))


def _place(node: Element) -> Record:
    box = _shape(node, "polygon")
    bounds = _bounds(box)
    return {"x": bounds["x"], "y": bounds["y"], "fill": box["fill"]}


def _arc(edge: Element) -> Record:
    return {"path": _shape(edge, "path").get("d", ""), "tip": _shape(edge, "polygon").get("points")}


def _frame(cluster: Element) -> Record:
    texts = [
        {"text": own.text, "attributes": {key: own.get(key) for key in ("x", "y", "text-anchor")}}
        for own in cluster.iterfind("{*}text")
    ]
    return {"outline": _shape(cluster, "path"), "texts": texts}
