"""A Markov network in a figure: laid out by springs, and with its factors as nodes of their own."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from statistics import fmean

import networkx as nx

from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.numerals import rounded
from beliefnet.diagrams.options import Styling
from beliefnet.diagrams.panels import ELLIPSIS, Panels
from beliefnet.diagrams.wording import statement
from beliefnet.graph.positions import Point
from beliefnet.network.factor import Factor
from beliefnet.network.markov import factors_of

_SPRINGS = {"layout": "neato", "mode": "sgd", "overlap": "scale", "sep": "+12"}
_SQUARE = style.Mark(None, {"style": "filled", "fillcolor": style.FRAME["fillcolor"]})


@dataclass(frozen=True)
class _FactorNode:
    number: int


def with_springs(look: Styling) -> Styling:
    """No edge has a direction, so ranks would mean nothing, unless a `direction` asks for them."""
    own = look.get("graph_attr") or {}
    if "direction" in look or not isinstance(own, Mapping) or "layout" in own:
        return look
    return {**look, "graph_attr": {**_SPRINGS, **own}}


def factor_graph(model: nx.Graph) -> nx.Graph:
    """Each variable joined to the factors that it is in."""
    g = nx.empty_graph(model.nodes)
    for number, factor in enumerate(factors_of(model)):
        g.add_node(node := _FactorNode(number), factor=factor)
        g.add_edges_from((node, variable) for variable in factor.variables)
    return g


def with_factors_placed(g: nx.Graph, points: dict[Label, Point]) -> dict[Label, Point]:
    """A factor that has no position goes in the middle of its variables, if several have one."""
    placed = copy(points)
    for node in g:
        if isinstance(node, _FactorNode) and node not in points:
            near = [points[variable] for variable in g[node] if variable in points]
            if len(near) > 1:
                placed[node] = fmean(x for x, _ in near), fmean(y for _, y in near)
    return placed


def put_factors(canvas: Canvas, panels: Panels, g: nx.Graph) -> None:
    for node in g:
        if isinstance(node, _FactorNode):
            canvas.panel(node, _table(g.nodes[node]["factor"], canvas, panels))
            canvas.mark([node], _SQUARE)


def _table(factor: Factor, canvas: Canvas, panels: Panels) -> str:
    axes = [(canvas.alias(node), states) for node, states in factor.variables.items()]
    last = [statement(name, own, states) for name, states in axes[-1:] for own in states]
    last = last or ["weight"]
    columns, more = panels.first_columns(last)
    rows = (
        [
            *(rounded(w, panels.digits) for w in own[: len(columns)].tolist()),
            *[ELLIPSIS] * len(more),
        ]
        for own in factor.table.reshape(-1, len(last))
    )
    heading = f"\N{GREEK SMALL LETTER PHI}({', '.join(str(name) for name, _ in axes)})"
    return panels.by_configuration(heading, dict(axes[:-1]), [*columns, *more], rows)
