"""A canvas that Graphviz lays out, with a rank for each tier and a box round each group."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import networkx as nx
import pydot

from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.escaping import quoted

# Graphviz mirrors the place of a box's label along with the ranks.
_TOP_LEFT = {"BT": {"labelloc": "b"}, "RL": {"labeljust": "r"}}


class RankedCanvas(Canvas):
    def _arrange(self) -> list[pydot.Subgraph]:
        self._graph["newrank"] = "true"  # the older ranking takes a tier's nodes out of their boxes
        return [*self._boxes(), *self._ranks()]

    def _boxes(self) -> list[pydot.Subgraph]:
        if not self._said.wants_boxes:
            return []
        self._has_boxes = True
        corner = _TOP_LEFT.get(str(self._graph["rankdir"]), {})
        return [
            self._subgraph(
                f"cluster_{i}", nodes, label=quoted(label), **style.group_box(i) | corner
            )
            for i, (label, nodes) in enumerate(self._said.groups.items())
        ]

    def _ranks(self) -> list[pydot.Subgraph]:
        tiers = [[self._position[node] for node in tier] for tier in self._said.tiers]
        if not tiers:
            return []
        self.spread_ranks()
        leader = {i: i for i in self._position.values()} | {i: t[0] for t in tiers for i in t}
        steps = [*pairwise(tier[0] for tier in tiers)]
        arcs = {arc: (leader[arc[0]], leader[arc[1]]) for arc in sorted(self._edges)}
        # Arcs into tiers come last, so that a node in no tier stays after its parents.
        tiered = {tier[0] for tier in tiers}
        against = _closing_cycles(steps, sorted(arcs.values(), key=lambda arc: arc[1] in tiered))
        for arc, (tail, head) in arcs.items():
            if tail == head:
                self._lay_flat(arc)
            elif (tail, head) in against:
                self._turn(arc)
        # Unseen edges keep the tiers in order.
        order = pydot.Subgraph("tiers")
        for tail, head in steps:
            order.add_edge(pydot.Edge(self._ids[tail], self._ids[head], style="invis", weight=0))
        ranks = (
            self._subgraph(f"tier_{i}", own, rank="same") for i, own in enumerate(self._said.tiers)
        )
        return [*ranks, order]

    def _lay_flat(self, arc: tuple[int, int]) -> None:
        """Graphviz can fail to make room for a label within a rank, so it goes on last."""
        if label := (self._edge | self._edges[arc]).get("label"):
            self._edges[arc] |= {"label": '""', "xlabel": label, "minlen": 2}

    def _turn(self, arc: tuple[int, int]) -> None:
        """Write an arc from its head to its tail, and leave its arrow where it was."""
        own = self._edges.pop(arc)
        look = self._edge | own
        way = str(look.get("dir", "forward"))
        self._edges[arc[1], arc[0]] = own | {
            "dir": {"forward": "back", "back": "forward"}.get(way, way),
            "arrowhead": look.get("arrowtail", "normal"),
            "arrowtail": look.get("arrowhead", "normal"),
        }

    def _subgraph(self, name: str, nodes: Iterable[Label], **attributes: Any) -> pydot.Subgraph:
        subgraph = pydot.Subgraph(name, **attributes)
        for node in nodes:
            subgraph.add_node(pydot.Node(self._ids[self._position[node]]))
        return subgraph


def _closing_cycles(
    steps: list[tuple[int, int]], arcs: Iterable[tuple[int, int]]
) -> set[tuple[int, int]]:
    """The arcs to turn round, or Graphviz might break a cycle at one of `steps`."""
    kept, closing = nx.DiGraph(steps), set()
    for tail, head in arcs:
        if tail in kept and head in kept and nx.has_path(kept, head, tail):
            closing.add((tail, head))
        else:
            kept.add_edge(tail, head)
    return closing
