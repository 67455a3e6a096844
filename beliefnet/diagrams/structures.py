"""Figures that judge a learned structure: against the truth, or by confidence in its arcs."""

from typing import TYPE_CHECKING, Unpack

import networkx as nx
import pandas as pd

from beliefnet._arguments import check_number
from beliefnet._labels import Label, canonical_key
from beliefnet.diagrams import style
from beliefnet.diagrams.diagram import Diagram
from beliefnet.diagrams.escaping import quoted
from beliefnet.diagrams.figures import each_edge
from beliefnet.diagrams.insides.contents import continuous_nodes
from beliefnet.diagrams.layout.choice import canvas_for
from beliefnet.diagrams.options import Look
from beliefnet.diagrams.style import Mark
from beliefnet.errors import ArgumentError
from beliefnet.graph.comparison import as_compared, compare

if TYPE_CHECKING:
    from beliefnet.search.confidence import ArcConfidence

#: An edge has an arrow when at least this share of the graphs that found it agree on one.
_CLEAR_DIRECTION = 0.6


def draw_difference(
    learned: nx.DiGraph, truth: nx.DiGraph, *, equivalence: bool = True, **look: Unpack[Look]
) -> Diagram:
    """Draw the edges that `compare` finds missing, extra and misoriented, among those that agree.

    As in `compare`, each graph stands for its CPDAG, so an arc that the data cannot direct has no
    arrow; with `equivalence=False` it stands for itself. A missing edge is drawn as `truth` has it,
    and any other as `learned` has it.

    >>> draw_difference(nx.DiGraph([("a", "b"), ("a", "c")]), nx.DiGraph([("a", "b"), ("b", "c")]))
    <Diagram of 3 nodes and 3 edges>
    """
    comparison = compare(learned, truth, equivalence=equivalence)
    ours, theirs = as_compared(learned, truth, equivalence)
    wrong = set(map(frozenset, [*comparison.extra, *comparison.misoriented]))
    shared = [(a, b) for a, b, _ in each_edge(learned) if frozenset((a, b)) not in wrong]
    continuous = continuous_nodes(learned) | continuous_nodes(truth)
    canvas = canvas_for(nx.compose(learned, truth), continuous, {"positions": False, **look})
    for mark, arcs, pattern in [
        (style.SHARED, shared, ours),
        (style.MISSING, comparison.missing, theirs),
        (style.EXTRA, comparison.extra, ours),
        (style.MISORIENTED, comparison.misoriented, ours),
    ]:
        counted = Mark(f"{mark.meaning} ({len(arcs):,})", mark.attributes)
        for tail, head in arcs:
            canvas.edge(tail, head, counted, directed=not pattern.has_edge(head, tail))
    return canvas.diagram()


def draw_confidence(
    confidence: "ArcConfidence",
    *,
    threshold: float | None = None,
    min_strength: float = 0.2,
    **look: Unpack[Look],
) -> Diagram:
    """Draw each edge of an `ArcConfidence`, as thick as it is strong and with its strength.

    Edges no stronger than `threshold`, by default the estimated one, are dashed; those of them
    below `min_strength` are left out. An edge has an arrow if 60% of its graphs agree on one.

    >>> import beliefnet as bn
    >>> confidence = bn.bootstrap(bn.datasets.load_watermelon(), replicates=10)
    >>> bn.draw_confidence(confidence, threshold=0.5)
    <Diagram of 7 nodes and ... edges>
    """
    if not hasattr(confidence, "averaged"):
        raise ArgumentError(
            "expected the result of bootstrap or structure_posterior; "
            f"got {type(confidence).__name__}"
        )
    cut = check_number("threshold", confidence.threshold if threshold is None else threshold, 0, 1)
    floor = check_number("min_strength", min_strength, 0, 1)
    strong = Mark(f"strength > {cut:.2f}", style.STRONG.attributes)
    canvas = canvas_for(nx.empty_graph(list(confidence.nodes)), set(), look)
    for tail, head, strength, direction in _likelier_directions(confidence.to_frame()):
        if strength > cut or strength >= floor:
            canvas.edge(
                tail,
                head,
                strong if strength > cut else style.WEAK,
                directed=direction >= _CLEAR_DIRECTION,
                label=quoted(f" {strength:.2f} "),
                penwidth=round(0.3 + 2.7 * strength, 2),
            )
    return canvas.diagram()


def _likelier_directions(arcs: pd.DataFrame) -> list[tuple[Label, Label, float, float]]:
    """One row for each edge, strongest first."""
    columns = (arcs[name].tolist() for name in ("source", "target", "strength", "direction"))
    ranked = sorted(zip(*columns, strict=True), key=lambda a: (-a[2], -a[3], canonical_key(a[:2])))
    edges: dict[frozenset[Label], tuple[Label, Label, float, float]] = {}
    for arc in ranked:
        edges.setdefault(frozenset(arc[:2]), arc)
    return list(edges.values())
