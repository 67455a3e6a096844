"""Nodes and edges on their way into a Diagram, with the options that all figures share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pydot

from beliefnet._arguments import check_choice
from beliefnet._labels import Label, canonical
from beliefnet.diagrams import style
from beliefnet.diagrams.diagram import Diagram
from beliefnet.diagrams.escaping import identifier, markup, quoted
from beliefnet.diagrams.insides.mosaic import ellipse
from beliefnet.diagrams.options import Annotations
from beliefnet.diagrams.panels import cell, row, table
from beliefnet.diagrams.style import Attributes, Mark
from beliefnet.errors import ArgumentError
from beliefnet.graph.slices import name_of, slice_of
from beliefnet.network.conditional import Conditional

DIRECTIONS = ("TB", "LR", "BT", "RL")


@dataclass(frozen=True)
class _Alias:
    """Reads as `text`, but is as distinct as its node."""

    node: Label
    text: str

    def __str__(self) -> str:
        return self.text


class Canvas:
    """Lays nodes and edges down in canonical order, so that equal graphs give equal figures."""

    def __init__(
        self,
        nodes: Iterable[Label],
        continuous: Iterable[Label] = (),
        said: Annotations | None = None,
        /,
        *,
        direction: str = "TB",
        font: str | None = None,
        title: str | None = None,
        legend: bool = True,
        graph_attr: Mapping[str, object] | None = None,
        node_attr: Mapping[str, object] | None = None,
        edge_attr: Mapping[str, object] | None = None,
    ) -> None:
        check_choice("direction", direction, DIRECTIONS)
        text = {"fontname": quoted(font or style.FONT), "fontcolor": style.INK}
        self._graph = style.GRAPH | text | {"rankdir": direction}
        self._own_graph = _own("graph_attr", graph_attr)
        self._own_node = _own("node_attr", node_attr)
        self._node = style.NODE | text | self._own_node
        self._edge = style.EDGE | text | _own("edge_attr", edge_attr)
        self._title, self._wants_legend = title, legend
        self._said, self._has_boxes = said or Annotations(), False
        self._namesakes = Counter((name_of(n), text) for n, text in self._said.captions.items())
        self._position = {node: i for i, node in enumerate(canonical(nodes))}
        self._ids = [identifier(node, i) for node, i in self._position.items()]
        self._nodes: dict[Label, Attributes] = {
            node: {"label": quoted(self.name(node))} for node in self._position
        }
        self._edges: dict[tuple[int, int], Attributes] = {}
        self._legend: dict[str, str] = {}
        self._panels: set[Label] = set()
        self.continuous = set(continuous)

    def name(self, node: Label) -> Label:
        """What is written in a node. A caption that several slices share says which."""
        if (caption := self._said.captions.get(node)) is None:
            return node
        is_shared = slice_of(node) is not None and self._namesakes[name_of(node), caption] > 1
        return f"{caption} [{node[1]}]" if is_shared else caption

    def full_name(self, node: Label) -> Label:
        """What it is called anywhere else."""
        return self.name(node)

    def alias(self, node: Label, inside: Label = None) -> _Alias:
        """What a table `inside` another node calls it. From another slice, it says which."""
        is_near = slice_of(node) == slice_of(inside)
        return _Alias(node, str(self.name(node) if is_near else self.full_name(node)))

    def as_shown(self, own: Conditional) -> Conditional:
        """With the names that its table gives to its parents."""
        aliases = {node: self.alias(node, own.node) for node in (own.node, *own.parents)}
        is_plain = all(alias.text == str(node) for node, alias in aliases.items())
        return own if is_plain else own._renamed(aliases)

    def label(self, node: Label, label: str) -> None:
        """Replace a node's name by a label that is already DOT."""
        self._nodes[node]["label"] = label
        self._panels.discard(node)

    def panel(self, node: Label, label: str) -> None:
        """Replace it by a table, which needs a box around it whatever the node's kind."""
        self.label(node, label)
        self._panels.add(node)

    def spread_ranks(self) -> None:
        """Leave room for edges to get around large nodes."""
        self._graph["ranksep"] = style.WIDE_RANK_SEPARATION

    def mark(self, nodes: Iterable[Label], mark: Mark) -> None:
        for node in nodes:
            self._nodes[node] |= mark.attributes
            if mark.meaning:
                self._legend[mark.meaning] = _node_sample(self._node | mark.attributes)

    def edge(self, tail: Label, head: Label, mark: Mark, *, directed: bool, **own: object) -> None:
        ends = self._position[tail], self._position[head]
        self._edges[ends] = mark.attributes | own | ({} if directed else {"dir": "none"})
        self.explain(mark)

    def explain(self, mark: Mark) -> None:
        """Give a kind of edge its place in the legend."""
        if mark.meaning:
            self._legend[mark.meaning] = _edge_sample(
                {"color": self._edge["color"]} | mark.attributes
            )

    def diagram(self) -> Diagram:
        graph = pydot.Dot("network", graph_type="digraph")
        self._round_continuous_nodes()
        subgraphs = self._arrange()
        if not self._has_boxes:
            self._colour_groups()
        graph.set_graph_defaults(**self._graph | self._caption() | self._own_graph)
        graph.set_node_defaults(**self._node)
        graph.set_edge_defaults(**self._edge)
        for name, attributes in zip(self._ids, self._nodes.values(), strict=True):
            graph.add_node(pydot.Node(name, None, **attributes))
        for subgraph in subgraphs:
            graph.add_subgraph(subgraph)
        for (tail, head), attributes in sorted(self._edges.items()):
            graph.add_edge(pydot.Edge(self._ids[tail], self._ids[head], None, **attributes))
        diagram = Diagram(graph)
        diagram._nodes = dict(zip(self._ids, self._nodes, strict=True))
        return diagram

    def _arrange(self) -> list[pydot.Subgraph]:
        """Fix any places that are not left to Graphviz, and give the frames round them."""
        return []

    def _colour_groups(self) -> None:
        """A node that a mark has filled already shows both colours."""
        if len(groups := self._said.groups) > len(style.GROUP_COLOURS):
            raise ArgumentError(
                f"colours tell only {len(style.GROUP_COLOURS)} groups apart, and there are "
                f"{len(groups):,}; merge some, or let Graphviz place the nodes in boxes"
            )
        for (label, nodes), (fill, _, _) in zip(groups.items(), style.GROUP_COLOURS, strict=False):
            # The space keeps a group apart from a mark of the same name.
            self._legend[f"{label} "] = _node_sample(self._node | {"fillcolor": fill})
            for own in map(self._nodes.__getitem__, nodes):
                own["fillcolor"] = (
                    f'"{fill};0.3:{own["fillcolor"]}"' if "fillcolor" in own else fill
                )

    def _round_continuous_nodes(self) -> None:
        if "shape" in self._own_node:
            return
        shape = {key: own for key, own in style.CONTINUOUS.items() if key not in self._own_node}
        for node in (rounded := self.continuous - self._panels):
            self._nodes[node] |= shape
        if rounded and len(self.continuous) < len(self._nodes) and not self._panels:
            self._legend["continuous"] = ellipse(18, 11, str(self._node["color"]))

    def _caption(self) -> dict[str, Any]:
        """The title above the figure with the legend under it, or the legend alone below."""
        lines = []
        if self._title:
            lines.append(f'<font point-size="13"><b>{markup(self._title)}</b></font>')
        if self._wants_legend and self._legend:
            entries = [
                cell(sample, align="right") + cell(markup(f"{meaning}  "), align="left")
                for meaning, sample in self._legend.items()
            ]
            lines.append(table([row(entries)], cellpadding=2))
        if not lines:
            return {}
        caption = table([row([cell(line)]) for line in lines], cellpadding=4)
        return {"label": f"<{caption}>", "labelloc": "t" if self._title else "b"}


def _own(name: str, attributes: Mapping[str, object] | None) -> Attributes:
    if attributes is None:
        return {}
    if not isinstance(attributes, Mapping) or not all(
        isinstance(key, str) and key.isidentifier() for key in attributes
    ):
        raise ArgumentError(f"{name} must be a dict of Graphviz attributes; got {attributes!r}")
    return dict(attributes)


def _node_sample(node: Attributes) -> str:
    box = cell(
        "",
        width=16,
        height=10,
        fixedsize="true",
        border=1,
        bgcolor=node["fillcolor"],
        color=node["color"],
        style="dashed" if "dashed" in str(node["style"]) else None,
    )
    return table([row([box])], width=16, height=10, fixedsize="true")


def _edge_sample(edge: Attributes) -> str:
    """A short line, made of cells because a label can hold no edge."""
    pattern = {"dashed": [6, 3, 6, 3, 6], "dotted": [2, 3, 2, 3, 2, 3, 2, 3, 2]}
    widths = pattern.get(str(edge.get("style")), [24])
    height = round(float(str(edge.get("penwidth", 1))))
    strokes = [
        cell(
            "",
            width=width,
            height=height,
            fixedsize="true",
            bgcolor=None if i % 2 else edge["color"],
        )
        for i, width in enumerate(widths)
    ]
    return table([row(strokes)], width=sum(widths), height=height, fixedsize="true")
