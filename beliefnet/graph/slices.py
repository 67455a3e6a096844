"""The shape of a dynamic network: nodes (name, 0) ... (name, k), of which slice k repeats."""

from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple

import networkx as nx

from beliefnet._arrays import Integers
from beliefnet._labels import Label, Labels, canonical, listing
from beliefnet.errors import InvalidNetworkError
from beliefnet.graph.dag import check_dag


class Lagged(NamedTuple):
    """A name, by its number, so many steps ago."""

    name: int
    lag: int


def slice_of(node: Label) -> int | None:
    """None for a static node."""
    if isinstance(node, tuple) and len(node) == 2 and isinstance(node[1], Integral):
        return None if isinstance(node[1], bool) else int(node[1])
    return None


def name_of(node: Label) -> Label:
    return node if slice_of(node) is None else node[0]


def shifted(node: Label, shift: int) -> Label:
    return node if slice_of(node) is None else (node[0], node[1] + shift)


class Slices:
    """A graph that has been found to be a dynamic network, with its names numbered.

    Step t of a sequence is in *phase* min(t, `last_phase`), and its nodes are those of that slice.
    There are always two phases or more, since a static node is drawn only in the first.
    """

    def __init__(self, g: nx.DiGraph) -> None:
        check_dag(g)
        self.graph, self.order = g, _checked_order(g)
        self.last_phase = max(self.order, 1)
        self.graph_order: Labels = tuple(dict.fromkeys(map(name_of, g)))
        self.names: Labels = tuple(canonical(self.graph_order))
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.static = sorted(self.numbers[node] for node in g if slice_of(node) is None)
        #: How many steps later each name is still needed.
        self.depths = [int(name in self.static) for name in range(len(self.names))]
        for parent, child in g.edges:
            name, lag = self.lagged(parent, child)
            self.depths[name] = max(self.depths[name], lag)

    @property
    def phases(self) -> range:
        return range(self.last_phase + 1)

    @property
    def is_unrolled(self) -> bool:
        """Whether it has more slices than its longest arc needs."""
        return self.order > max(1, *self.depths)

    def phases_at(self, times: Integers) -> Integers:
        return times.clip(max=self.last_phase)

    def node(self, name: int, phase: int) -> Label:
        label = self.names[name]
        return label if name in self.static else (label, min(phase, self.order))

    def parents(self, name: int, phase: int) -> set[Lagged]:
        node = self.node(name, phase)
        return {self.lagged(parent, node) for parent in self.graph.pred[node]}

    def nodes_of(self, variables: Iterable[Lagged], phase: int) -> list[Label]:
        """The nodes that they are to a node of this phase."""
        return [self.node(name, min(phase, self.order) - lag) for name, lag in variables]

    def lagged(self, parent: Label, child: Label) -> Lagged:
        """A parent as its child sees it."""
        lag = 0 if slice_of(parent) is None else child[1] - parent[1]
        return Lagged(self.numbers[name_of(parent)], int(lag))

    def interface(self, phase: int) -> list[Lagged]:
        """What later steps need to know, after a step of this phase."""
        return [
            Lagged(name, lag)
            for name, depth in enumerate(self.depths)
            for lag in range(min(depth, phase + 1))
        ]


def _checked_order(g: nx.DiGraph) -> int:
    slices: dict[Label, set[int]] = {}
    for node in g:
        if (number := slice_of(node)) is not None:
            slices.setdefault(node[0], set()).add(number)
    if not slices:
        raise InvalidNetworkError(
            "a dynamic network has nodes (name, 0) ... (name, k), and this graph has none",
            remedy="make one with temporal.learn, or use the functions outside beliefnet.temporal",
        )
    if both := [name for name in slices if name in g]:
        raise InvalidNetworkError(f"{listing(both)} is a static node, and a name in the slices too")
    order = max(map(max, slices.values()))
    for name, own in slices.items():
        if min(own) < 0:
            raise InvalidNetworkError(f"slices are numbered from 0, unlike {(name, min(own))!r}")
        if (absent := next((t for t in range(order + 1) if t not in own), None)) is not None:
            raise InvalidNetworkError(
                f"the slices do not match: there is no node {(name, absent)!r}; every name needs "
                f"one in each slice from 0 to {order}"
            )
    for parent, child in g.edges:
        _check_direction(parent, child)
    return order


def _check_direction(parent: Label, child: Label) -> None:
    start, end = slice_of(parent), slice_of(child)
    if start is not None and end is None:
        raise InvalidNetworkError(
            f"the static node {child!r} cannot have the parent {parent!r}, which changes with "
            "time; reverse that arc, or give it a node in each slice"
        )
    if start is not None and end is not None and start > end:
        raise InvalidNetworkError(
            f"the arc {parent!r} -> {child!r} points into the past; reverse or remove it"
        )
