"""Making room: spreading places until their nodes fit, and finding some for nodes that have none.

Places are complex numbers, in points, with y rising.
"""

from collections.abc import Iterable, Mapping
from itertools import count

import networkx as nx
import numpy as np

from beliefnet._arrays import Floats
from beliefnet._labels import Label, canonical
from beliefnet.diagrams.layout.routes import Outline

SPACING = 70  # between a typical node and its nearest, before any overlap widens it
_GAP, _ARROW = 22, 12  # that is made between nodes; that two which are joined cannot do without
_CLEARANCES = (4, 2, 1)
_OCTAGON = 1.083  # Graphviz routes round an octagon, whose corners reach this far past an ellipse
_TOO_NEAR = 0.1  # of the typical distance
_RINGS = np.outer([0.7, 1, 1.4, 2], np.exp(2j * np.pi * (np.arange(16) / 16 - 0.25))).ravel()


def distinct(places: Mapping[Label, complex], *, rescale: bool) -> dict[Label, complex]:
    """Of nodes on much the same spot only one stays, or parting them would blow the figure up."""
    from scipy.spatial import KDTree

    owners = {places[node]: node for node in canonical(places)[::-1]}
    xy = np.array([(own.real, own.imag) for own in owners])
    if rescale:
        xy = (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0).max() or 1)
        if len(xy) > 1:
            xy *= SPACING / np.median(np.asarray(KDTree(xy).query(xy, 2)[0])[:, 1])
    crowded = {later for _, later in KDTree(xy).query_pairs(_TOO_NEAR * SPACING)}
    return {node: complex(*xy[i]) for i, node in enumerate(owners.values()) if i not in crowded}


def fits(outlines: Mapping[Label, Outline], arcs: Iterable[tuple[Label, Label]]) -> bool:
    """Whether no nodes overlap, and those that are joined have room for an arrow."""
    joined = ([outlines[u], outlines[v]] for u, v in arcs if u in outlines and v in outlines)
    return not len(_needs(_obstacles(outlines.values()), 0)) and not any(
        len(_needs(pair, _ARROW)) for pair in joined if pair[0] != pair[1]
    )


def clearance(outlines: Iterable[Outline]) -> float:
    """How far Graphviz may keep arcs from nodes. If two such margins touch, it routes no arc."""
    every = _obstacles(outlines)
    return next((own for own in _CLEARANCES if not len(_needs(every, 2 * own + 1))), 0)


def stretch(outlines: Iterable[Outline], *, evenly: bool) -> tuple[float, float]:
    """By how much to multiply x and y so that all nodes stand clear, on the least paper."""
    across, down = _needs([*outlines], _GAP).T
    even = float(np.minimum(across, down).max(initial=1))
    if evenly:
        return even, even
    tried = [(x, down[across > x].max(initial=1)) for x in np.geomspace(1, 2 * even, 40)]
    x, y = min([(even, even), *tried], key=lambda own: own[0] ** 2 + own[1] ** 2)
    return float(x), float(y)


def stretched(outlines: Mapping[Label, Outline], x: float, y: float) -> dict[Label, Outline]:
    return {
        node: own._replace(centre=complex(x * own.centre.real, y * own.centre.imag))
        for node, own in outlines.items()
    }


def completed(
    g: nx.Graph, placed: Mapping[Label, Outline], sizes: Mapping[Label, Outline]
) -> dict[Label, Outline]:
    """Each node that has no place gets one near its neighbours, and clear of nodes and edges."""
    outlines = dict(placed)
    for node in canonical(node for node in g if node not in placed):
        at = {other: own.centre for other, own in outlines.items()}
        near = [at[other] for other in canonical(nx.all_neighbors(g, node)) if other in at]
        lines = [(at[u], at[v]) for u, v in g.edges if u in at and v in at]
        centres, widths, heights, _ = map(np.array, zip(*outlines.values(), strict=True))
        own = sizes[node]
        for widening in count():
            tried = np.mean(near or centres) + SPACING * 1.5**widening * _RINGS
            apart = tried[:, None] - centres
            across = abs(apart.real) - (widths + own.width) / 2
            gaps = np.maximum(across, abs(apart.imag) - (heights + own.height) / 2).min(axis=1)
            if (gaps >= _GAP).any():
                break
        clear = np.minimum(_distances(tried, lines), max(own.width, own.height) / 2 + _ARROW)
        best = np.where(gaps >= _GAP, clear.round(3), -1).argmax()
        outlines[node] = own._replace(centre=complex(tried[best]))
    return outlines


def _obstacles(outlines: Iterable[Outline]) -> list[Outline]:
    return [
        own._replace(width=_OCTAGON * own.width, height=_OCTAGON * own.height)
        if own.is_round
        else own
        for own in outlines
    ]


def _needs(outlines: list[Outline], gap: float) -> Floats:
    """For each two nodes within `gap`, the stretch of x that would part them, and that of y."""
    centres = np.array([(own.centre.real, own.centre.imag) for own in outlines])
    halves = np.array([(own.width, own.height) for own in outlines]) / 2
    found = [np.empty((0, 2))]
    for i in range(1, len(outlines)):
        needs = (halves[:i] + halves[i] + gap) / np.maximum(abs(centres[:i] - centres[i]), 1e-9)
        found.append(needs[needs.min(axis=1) > 1])
    return np.concatenate(found)


def _distances(points: Floats, lines: list[tuple[complex, complex]]) -> Floats:
    """From each point to the nearest of these segments."""
    tails, heads = np.array([(a, b) for a, b in lines if a != b], complex).reshape(-1, 2).T
    along = ((points[:, None] - tails) / (heads - tails)).real.clip(0, 1)
    gaps = np.abs(points[:, None] - tails - along * (heads - tails))
    return np.asarray(gaps.min(axis=1, initial=np.inf))
