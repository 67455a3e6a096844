"""Reading a figure back: what Graphviz parses from its DOT, and the text in its SVG."""

import re
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

from pygraphviz import AGraph

SVG = "{http://www.w3.org/2000/svg}"


@cache  # nodes and edges point into their graph without keeping it alive
def parsed(diagram):
    return AGraph(string=diagram.to_dot())


def edges_where(diagram, **wanted):
    """Each edge with these attributes, as "a>b" or, if it has no arrow, "a-b" in sorted order."""
    return {
        "-".join(sorted(edge)) if edge.attr["dir"] == "none" else ">".join(edge)
        for edge in parsed(diagram).edges()
        if all(edge.attr[name] == value for name, value in wanted.items())
    }


def nodes_where(diagram, **wanted):
    nodes = parsed(diagram).nodes()
    return {str(n) for n in nodes if all(n.attr[k] == v for k, v in wanted.items())}


def drawn_texts(svg):
    """The pieces of text in each node, by the node's identifier, and under None all the others."""
    graph = ElementTree.fromstring(svg).find(f"{SVG}g")
    nodes = graph.findall(f"{SVG}g[@class='node']")
    texts = {node.find(f"{SVG}title").text: _texts(node) for node in nodes}
    for node in nodes:
        graph.remove(node)
    return texts | {None: _texts(graph)}


def _texts(element):
    return [(text.text or "").replace("\xa0", " ") for text in element.iter(f"{SVG}text")]


class Box(NamedTuple):
    """In points, with y downwards."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self):
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def distance(self, point):
        x, y = point.real, point.imag
        return max(self.left - x, x - self.right, self.top - y, y - self.bottom)

    def meets(self, other):
        across = min(self.right, other.right) - max(self.left, other.left)
        return min(across, min(self.bottom, other.bottom) - max(self.top, other.top)) > 0.5

    def holds(self, other):
        inside = self.left <= other.left and other.right <= self.right
        return inside and self.top <= other.top and other.bottom <= self.bottom


@cache
def _svg(diagram):
    return diagram.render()


def geometry(diagram):
    return geometry_in(_svg(diagram))


def geometry_in(content):
    """The box of each node, that of each frame by its label, and the width and height."""
    svg = ElementTree.fromstring(content)
    graph = svg.find(f"{SVG}g")
    shift = _shift(graph)
    nodes, frames = (graph.findall(f"{SVG}g[@class='{kind}']") for kind in ("node", "cluster"))
    return (
        {node.find(f"{SVG}title").text: _box(node, shift) for node in nodes},
        {"\n".join(_texts(own)): _box(own, shift) for own in frames if _texts(own)},
        [float(svg.get(side).removesuffix("pt")) for side in ("width", "height")],
    )


def arcs_drawn(diagram):
    """Each edge as (tail, head), where the head is the end that its arrow is nearer to."""
    nodes, graph = geometry(diagram)[0], ElementTree.fromstring(_svg(diagram)).find(f"{SVG}g")
    arcs = []
    for edge in graph.findall(f"{SVG}g[@class='edge']"):
        arrow = _box([edge.find(f"{SVG}polygon")], _shift(graph)).centre
        ends = edge.find(f"{SVG}title").text.split("->")
        arcs.append(tuple(sorted(ends, key=lambda node: -nodes[node].distance(arrow))))
    return sorted(arcs)


def _shift(graph):
    return complex(*map(float, re.search(r"translate\((.*?)\)", graph.get("transform"))[1].split()))


def _box(group, shift):
    shape = next(own for own in group if own.tag.endswith(("path", "polygon", "ellipse")))
    if shape.get("rx"):
        x, y, across, down = (float(shape.get(name)) for name in ("cx", "cy", "rx", "ry"))
        xs, ys = (x - across, x + across), (y - down, y + down)
    else:
        numbers = list(map(float, re.findall(r"-?[\d.]+", shape.get("d") or shape.get("points"))))
        xs, ys = numbers[::2], numbers[1::2]
    x, y = shift.real, shift.imag
    return Box(min(xs) + x, min(ys) + y, max(xs) + x, max(ys) + y)
