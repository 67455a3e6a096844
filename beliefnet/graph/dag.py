"""The checks and walks that every function on a DAG starts from."""

import os
from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import chain

import networkx as nx

from beliefnet._labels import Label, canonical, listing
from beliefnet.errors import InvalidNetworkError


def has_factors(g: object) -> bool:
    """Whether it is meant for a Markov network."""
    return isinstance(g, nx.Graph) and not g.is_directed() and "factors" in g.graph


def check_directed(g: nx.DiGraph) -> None:
    if has_factors(g):
        raise InvalidNetworkError(
            "this needs the arcs of a Bayesian network, and a Markov network has none",
            remedy="use query, gibbs or log_likelihood on it, rebuild it with from_factors, or "
            "learn a DiGraph from its sample",
        )
    if not isinstance(g, nx.DiGraph) or g.is_multigraph():
        raise InvalidNetworkError(
            f"expected a networkx.DiGraph; got {type(g).__name__}", remedy=way_to_a_graph(g)
        )


def way_to_a_graph(given: object) -> str:
    """The remedy for what was passed in place of a network."""
    if isinstance(given, nx.Graph):
        if given.is_multigraph():
            return "merge its parallel arcs with networkx.DiGraph(g)"
        return "direct its edges, or make it a Markov network with fit(g, data)"
    if isinstance(given, str | os.PathLike):
        return "load reads a model file, and from_model_string a text such as [A][B|A]"
    if hasattr(given, "columns"):
        return "check the order of the arguments, or learn a network from this table"
    if isinstance(given, list | tuple | set | dict):
        return "networkx.DiGraph makes one of arcs, and from_cpts of tables"
    return "pass the network itself"


def check_dag(g: nx.DiGraph) -> None:
    check_directed(g)
    _parents_first(g, list(g))


def check_same_nodes(g: nx.DiGraph, other: nx.DiGraph) -> None:
    if unshared := canonical(set(g) ^ set(other)):
        raise InvalidNetworkError(f"only one of the graphs has the nodes {listing(unshared)}")


def describe_cycle(g: nx.DiGraph) -> str:
    arcs = nx.find_cycle(g)
    return " -> ".join(repr(node) for node in [arcs[0][0], *(head for _, head in arcs)])


def topological_order(g: nx.DiGraph) -> list[Label]:
    """Parents before children, with ties broken by label and not by how the graph was built."""
    return _parents_first(g, canonical(g))


def _parents_first(g: nx.DiGraph, nodes: list[Label]) -> list[Label]:
    """Kahn's algorithm, with ties as in `nodes`. It runs on every use, and networkx's is slow."""
    rank, children = {node: i for i, node in enumerate(nodes)}, dict(g.adjacency())
    n_waited_for = dict.fromkeys(nodes, 0)
    for child in chain.from_iterable(children.values()):
        n_waited_for[child] += 1
    order, ready = [], [i for i, count in enumerate(n_waited_for.values()) if not count]
    while ready:
        order.append(node := nodes[heappop(ready)])
        for child in children[node]:
            n_waited_for[child] -= 1
            if not n_waited_for[child]:
                heappush(ready, rank[child])
    if len(order) < len(nodes):
        is_pattern = any(a != b and g.has_edge(b, a) for a, b in g.edges)
        remedy = "remove one arc" + ", or for a pattern take its dag_extension" * is_pattern
        raise InvalidNetworkError(f"the graph has a cycle, {describe_cycle(g)}; {remedy}")
    return order


def ancestral_set(g: nx.DiGraph, nodes: Iterable[Label]) -> set[Label]:
    """The nodes together with all their ancestors."""
    found = set(nodes)
    pending = list(found)
    while pending:
        for parent in g.pred[pending.pop()]:
            if parent not in found:
                found.add(parent)
                pending.append(parent)
    return found
