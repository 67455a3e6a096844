"""What the canvases share on which we place the nodes: their sizes, and places as DOT."""

from collections.abc import Mapping
from typing import Any

import pydot

from beliefnet._labels import Label
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.diagram import laid_out
from beliefnet.diagrams.layout.routes import Outline
from beliefnet.diagrams.positions import POINTS
from beliefnet.graph.positions import Point

MOST_OBSTACLES = 150  # for Graphviz's own routing, which takes cubic time
_ROUND_SHAPES = ("ellipse", "oval", "circle", "doublecircle")


class FixedCanvas(Canvas):
    def _sizes(self) -> dict[Label, Outline]:
        named = dict(zip(self._ids, self._nodes.values(), strict=True))
        return dict(zip(self._nodes, self._measured(named), strict=True))

    def _arrow_length(self) -> float:
        return 10 * number_in(self._edge["arrowsize"], 1) + 1

    def _has_own_arrows(self) -> bool:
        """Our routes leave room for one arrow, at the head."""
        return "dir" in self._edge or self._edge.get("arrowhead") == "none"

    def _measured(self, nodes: Mapping[str, Any]) -> list[Outline]:
        """Only Graphviz knows how large its fonts and tables are."""
        graph = pydot.Dot(layout="nop")
        graph.set_node_defaults(**self._node | {"pos": as_dot(0j)})
        for name, attributes in nodes.items():
            graph.add_node(pydot.Node(name, None, **attributes))
        found = {own["name"]: own for own in laid_out(graph)["objects"]}
        return [
            Outline(
                0j,
                float(own["width"]) * POINTS,
                float(own["height"]) * POINTS,
                own.get("shape") in _ROUND_SHAPES,
            )
            for own in map(found.__getitem__, nodes)
        ]


def frame(name: str, low: complex, high: complex, /, **attributes: Any) -> pydot.Subgraph:
    bounds = as_dot(low, high).replace(" ", ",")
    return pydot.Subgraph(f"cluster_{name}", bb=bounds, **attributes)


def page(size: Point) -> pydot.Subgraph:
    """An unseen frame, which makes a figure as large as the one that it follows."""
    return frame("page", complex(0, -size[1]), complex(size[0], 0), style="invis", label='""')


def number_in(attribute: object, default: float) -> float:
    try:
        number = float(str(attribute).strip('"').removesuffix("equally"))
    except ValueError:
        return default
    return min(number, 100) if number > 0.02 else 0.02


def as_dot(*points: complex) -> str:
    return '"' + " ".join(f"{own.real:z.2f},{own.imag:z.2f}" for own in points) + '"'
