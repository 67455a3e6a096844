"""d-separation: the independences that can be read off a DAG.

A path is active given Z when each collider on it is in Z or has a descendant there, and none of
its other nodes is in Z. Everything here rests on one breadth-first walk along active paths, which
visits a node at most once from above and once from below (Shachter's Bayes ball, 1998).
"""

from collections import deque
from collections.abc import Callable, Container, Iterable
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import networkx as nx

from beliefnet._labels import Label, as_nodes, canonical, check_known, listing
from beliefnet.errors import ArgumentError
from beliefnet.graph.dag import ancestral_set, check_dag, has_factors

_Visit: TypeAlias = tuple[Label, bool]  # a node, and whether the walk came from one of its parents


class IndependenceStatement(NamedTuple):
    """`node` is independent of `others` given `given`."""

    node: Label
    others: frozenset[Label]
    given: frozenset[Label]

    def __str__(self) -> str:
        others, given = (", ".join(map(str, canonical(part))) for part in (self.others, self.given))
        return f"{self.node} ⊥ {others}" + (f" | {given}" if self.given else "")


def d_separated(g: nx.DiGraph, x: Any, y: Any, given: Any = None) -> bool:
    """Whether `given` blocks every path between `x` and `y`, each one node or several.

    In a Markov network, a path is blocked by any node of `given` that lies on it.

    >>> g = nx.DiGraph([("good", "color"), ("sweet", "color")])
    >>> d_separated(g, "good", "sweet"), d_separated(g, "good", "sweet", given="color")
    (True, False)
    """
    sources, targets, observed = _disjoint_nodes(g, x=x, y=y, given=given)
    visits = _walk(g, sources, set(observed), _opened_by(g, observed))
    return {node for node, _ in visits}.isdisjoint(targets)


def active_path(g: nx.DiGraph, x: Any, y: Any, given: Any = None) -> list[Label] | None:
    """A shortest path from `x` to `y` that `given` leaves open, or None if they are d-separated.

    >>> active_path(nx.DiGraph([("good", "color"), ("sweet", "color")]), "good", "sweet", "color")
    ['good', 'color', 'sweet']
    """
    sources, targets, observed = _disjoint_nodes(g, x=x, y=y, given=given)
    came_from = _walk(g, sources, set(observed), _opened_by(g, observed), in_order=canonical)
    ends = set(targets)
    visit = next((visit for visit in came_from if visit[0] in ends), None)
    path = []
    while visit is not None:
        path.append(visit[0])
        visit = came_from[visit]
    return path[::-1] or None


def minimal_separator(g: nx.DiGraph, x: Any, y: Any) -> set[Label] | None:
    """A set that d-separates `x` from `y` and has no node to spare, or None if an arc joins them.

    Among their ancestors, it keeps those next to `x` in the moral graph, and of those the ones
    that `y` reaches (van der Zander and Liśkiewicz, 2020).

    >>> minimal_separator(nx.DiGraph([("good", "sound"), ("good", "color")]), "sound", "color")
    {'good'}
    """
    sources, targets = _disjoint_nodes(g, x=x, y=y)
    ancestors = _opened_by(g, [*sources, *targets])
    relevant = g.subgraph(ancestors) if g.is_directed() else g
    separator = set(relevant).difference(sources, targets)
    for start, other_side in ((sources, targets), (targets, sources)):
        reached = {node for node, _ in _walk(relevant, start, separator, ancestors)}
        if not reached.isdisjoint(other_side):
            return None
        separator &= reached
    return separator


def independencies(g: nx.DiGraph) -> list[IndependenceStatement]:
    """The local Markov statements: a node is independent of its non-descendants given its parents.

    >>> for statement in independencies(nx.DiGraph([("a", "b"), ("b", "c")])):
    ...     print(statement)
    c ⊥ a | b
    """
    check_dag(g)
    nodes = frozenset(g)
    statements = []
    for node in canonical(g):
        parents = frozenset(g.pred[node])
        if others := nodes.difference(parents, nx.descendants(g, node), [node]):
            statements.append(IndependenceStatement(node, others, parents))
    return statements


def d_connected(g: nx.DiGraph, sources: Iterable[Label], given: Iterable[Label]) -> set[Label]:
    """Every node that an active path reaches, those in `given` too. Nothing is checked."""
    observed = set(given)
    return {node for node, _ in _walk(g, sources, observed, ancestral_set(g, observed))}


def _opened_by(g: nx.Graph, observed: Iterable[Label]) -> set[Label]:
    """The nodes at which a collider is open. A Markov network has no colliders."""
    return ancestral_set(g, observed) if g.is_directed() else set()


def _walk(
    g: nx.Graph,
    sources: Iterable[Label],
    observed: Container[Label],
    open_colliders: Container[Label],
    in_order: Callable[[Iterable[Label]], Iterable[Label]] = iter,
) -> dict[_Visit, _Visit | None]:
    """Every visit that an active path makes, nearest first, with the visit that led to it."""
    came_from: dict[_Visit, _Visit | None] = {(node, False): None for node in sources}
    pending, parents = deque(came_from), g.pred if g.is_directed() else g.adj
    while pending:
        node, from_parent = visit = pending.popleft()
        steps = []
        if node not in observed:
            steps += [(child, True) for child in in_order(g.adj[node])]
        if node in open_colliders if from_parent else node not in observed:
            steps += [(parent, False) for parent in in_order(parents[node])]
        for step in steps:
            if step not in came_from:  # marking on entry to the queue is what keeps this linear
                came_from[step] = visit
                pending.append(step)
    return came_from


def _disjoint_nodes(g: nx.DiGraph, **arguments: Any) -> list[list[Label]]:
    if not has_factors(g):
        check_dag(g)
    groups = {name: as_nodes(nodes) for name, nodes in arguments.items()}
    for name in ("x", "y"):
        if not groups[name]:
            raise ArgumentError(f"{name} must be one node or several; got {arguments[name]!r}")
    for nodes in groups.values():
        check_known(nodes, g)
    for one, other in combinations(groups, 2):
        if shared := canonical(set(groups[one]).intersection(groups[other])):
            raise ArgumentError(f"{listing(shared)} is in both {one} and {other}; keep it in one")
    return list(groups.values())
