"""A canvas whose nodes go where the user or a file put them, and Graphviz routes the edges."""

from collections.abc import Mapping
from typing import Any, Unpack

import networkx as nx
import numpy as np
import pydot
from numpy.typing import NDArray

from beliefnet._labels import Label, canonical, check_known
from beliefnet.diagrams.canvas import Canvas, Look
from beliefnet.errors import ArgumentError
from beliefnet.graph.positions import Point, as_point, positions_of

_SPACING = 70  # points between a typical node and its nearest, before any overlap widens it
_TOO_NEAR = 0.1  # spacings
_MOST_OBSTACLES = 150  # for Graphviz's routing, which takes cubic time
#: Where a node without a position may go, round the middle of its neighbours, in spacings.
_TRIED = np.outer([0.7, 1, 1.4, 2], np.exp(2j * np.pi * (np.arange(16) / 16 - 0.25))).ravel()


def positions_to_draw(g: nx.Graph, wanted: Any, look: Look) -> dict[Label, Point]:
    """The graph's own give way to a direction or a layout engine that was asked for."""
    if isinstance(wanted, Mapping):
        check_known(wanted, g)
        return {node: _checked_point(node, own) for node, own in wanted.items()}
    if wanted is not None and not isinstance(wanted, bool):
        raise ArgumentError(f"positions must be a dict of node: (x, y), or a bool; got {wanted!r}")
    if wanted and not positions_of(g):
        raise ArgumentError("this graph has no positions of its own")
    has_engine = isinstance(own := look.get("graph_attr"), Mapping) and "layout" in own
    if wanted is None:
        wanted = not has_engine and "direction" not in look and not _is_from_an_editor(g)
    return positions_of(g) if wanted else {}


def _is_from_an_editor(g: nx.Graph) -> bool:
    """Such a layout was made for icons of another size, or is only the grid of an export."""
    every = (own for _, own in g.nodes(data="properties") if isinstance(own, Mapping))
    return any("position" in own for own in every)


class PlacedCanvas(Canvas):
    """Positions have any unit. The figure keeps its proportions, scaled to fit its nodes."""

    def __init__(
        self, g: nx.Graph, continuous: set[Label], points: dict[Label, Point], **look: Unpack[Look]
    ) -> None:
        super().__init__(g, continuous, **look)
        self._places = _completed(g, _in_spacings(points))

    def _arrange(self) -> list[pydot.Subgraph]:
        routed = len(self._nodes) <= _MOST_OBSTACLES
        self._graph |= {"layout": "nop", "overlap": "scale", "sep": '"+11"', "esep": '"+4"'}
        self._graph["splines"] = "true" if routed else "line"
        for node, place in self._places.items():
            point = _SPACING * place.conjugate()  # Graphviz's y runs upwards
            self._nodes[node]["pos"] = f'"{point.real + 0:.2f},{point.imag + 0:.2f}"'
        return []


def _checked_point(node: Label, value: Any) -> Point:
    if point := as_point(value):
        return point
    raise ArgumentError(f"the position of {node!r} must be two finite numbers; got {value!r}")


def _in_spacings(points: dict[Label, Point]) -> dict[Label, complex]:
    """Of nodes on much the same spot only one stays, or parting them would blow the figure up."""
    from scipy.spatial import KDTree

    owners = {points[node]: node for node in canonical(points)[::-1]}
    xy = np.array(list(owners))
    xy = (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0).max() or 1)
    if len(xy) > 1:
        xy /= np.median(np.asarray(KDTree(xy).query(xy, 2)[0])[:, 1])
    crowded = {later for _, later in KDTree(xy).query_pairs(_TOO_NEAR)}
    return {node: complex(*xy[i]) for i, node in enumerate(owners.values()) if i not in crowded}


def _completed(g: nx.Graph, places: dict[Label, complex]) -> dict[Label, complex]:
    """Each node that has no place gets one near its neighbours, and clear of nodes and edges."""
    for node in canonical(node for node in g if node not in places):
        near = [places[other] for other in nx.all_neighbors(g, node) if other in places]
        tried = np.mean(near or list(places.values())) + _TRIED
        lines = [(places[u], places[v]) for u, v in g.edges if u in places and v in places]
        spots = np.array(list(places.values()))
        room = np.abs(tried[:, None] - spots).min(axis=1)
        room = np.minimum(room, 2 * _distances(tried, lines)).clip(max=1)
        places[node] = complex(tried[np.argmax(room.round(6))])
    return places


def _distances(points: NDArray[Any], lines: list[tuple[complex, complex]]) -> NDArray[Any]:
    """From each point to the nearest of these segments."""
    tails, heads = np.array([(a, b) for a, b in lines if a != b], complex).reshape(-1, 2).T
    along = ((points[:, None] - tails) / (heads - tails)).real.clip(0, 1)
    gaps = np.abs(points[:, None] - tails - along * (heads - tails))
    return np.asarray(gaps.min(axis=1, initial=np.inf))
