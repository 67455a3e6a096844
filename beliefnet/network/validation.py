"""The one gate that every function on a network passes. It never repairs."""

from collections.abc import Container, Mapping
from typing import Any

import networkx as nx

from beliefnet._labels import Label, Labels, is_bin, listing
from beliefnet.errors import DataError, InvalidNetworkError
from beliefnet.graph.dag import check_dag
from beliefnet.graph.roles import marked
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.gate import Gate
from beliefnet.network.gaussian_process import GaussianProcess
from beliefnet.network.influence import Utility, check_decided
from beliefnet.network.markov import factors_of, is_markov, is_undirected, states_in
from beliefnet.tables.columns import LINEAR, NONLINEAR

_READING, _KINDS = "read_as", {"linear": LINEAR, "nonlinear": NONLINEAR}
AS_BINS = "fit the bare graph, nx.DiGraph(net.edges), to rows that discretize has binned"


def validate(net: nx.Graph) -> None:
    """Raise `InvalidNetworkError` unless `net` is a DAG whose tables all match its arcs.

    networkx edits a graph without knowing of the tables, so this runs on every use. A Markov
    network's factors must match its edges in the same way.

    >>> import beliefnet as bn
    >>> net = bn.datasets.load_asia()
    >>> bn.validate(net)
    >>> net.add_edge("asia", "smoke")
    >>> bn.validate(net)
    Traceback (most recent call last):
    beliefnet.errors.InvalidNetworkError: the parents of 'smoke' are ['asia'] in the graph but ...
    """
    (factors_of if is_markov(net) else contents_of)(net)


def cpts_of(net: nx.DiGraph) -> dict[Label, CPT]:
    """`conditionals_of`, for work that only tables can do."""
    cpts: dict[Label, Any] = conditionals_of(net)
    for node, cpt in cpts.items():
        if not isinstance(cpt, CPT):
            raise InvalidNetworkError(
                f"this needs tables, but {node!r} is a {type(cpt).__name__}",
                remedy="replace it by its to_cpt()" if isinstance(cpt, Gate) else AS_BINS,
            )
    return cpts


def conditionals_of(net: nx.DiGraph) -> dict[Label, Conditional]:
    """The "cpt" of each node, in the graph's order, once the network has been found valid."""
    cpts = contents_of(net)
    check_decided(cpts.values())
    return cpts


def contents_of(net: nx.DiGraph) -> dict[Label, Conditional]:
    """`conditionals_of`, for work that also serves decisions and utilities."""
    check_dag(net)
    if type(net).__module__.startswith("pgmpy.") and not has_cpts(net):
        raise InvalidNetworkError("this is a model of pgmpy's", remedy="convert it with from_pgmpy")
    cpts = {node: _own_cpt(node, cpt) for node, cpt in net.nodes(data="cpt")}
    for node, cpt in cpts.items():
        if cpt.parents.keys() != set(net.predecessors(node)):
            fitted = any(
                getattr(own, kept, None) is not None
                for own in cpts.values()
                for kept in ("counts", "moments")
            )
            remedy = (
                "fit the tables again"
                if fitted
                else f"give {node!r} a new {type(cpt).__name__} that matches"
            )
            raise InvalidNetworkError(
                f"the parents of {node!r} are [{listing(net.pred[node])}] in the graph but "
                f"[{listing(cpt.parents)}] in its table; after changing arcs, {remedy}"
            )
        cpts[node] = cpt = cpt._among(cpts)
        for parent, states in cpt.parents.items():
            if states != cpts[parent].states or (not states and isinstance(cpts[parent], Utility)):
                raise InvalidNetworkError(_disagreement(cpt, cpts[parent]))
    return cpts


def _disagreement(child: Conditional, parent: Conditional) -> str:
    node, states = child.node, child.parents[parent.node]
    if isinstance(parent, Utility):
        return f"{parent.node!r} is a Utility, so it cannot be a parent of {node!r}; utilities add"
    if states is None:
        return f"{node!r} has a slope on {parent.node!r}, which has states; list it in `parents`"
    if parent.states is None:
        remedy = "give it a slope" if child.states is None else f"make {node!r} a Distribution"
        return f"{node!r} gives states to {parent.node!r}, which is continuous; {remedy}"
    if isinstance(child, Gate):
        return (
            f"the {type(child).__name__} {node!r} gives {parent.node!r} the states "
            f"{listing(states)}, but it has {listing(parent.states)}; {child._STATES_REMEDY}"
        )
    return (
        f"the table of {node!r} gives {parent.node!r} the states {listing(states)}, but its own "
        f"table has {listing(parent.states)}; they must agree, in order"
    )


def has_cpts(g: nx.DiGraph) -> bool:
    """Whether any node carries a table, as against a bare structure."""
    return any(cpt is not None for _, cpt in g.nodes(data="cpt"))


def known_states(g: nx.DiGraph) -> dict[Label, Labels]:
    """The states of each node that has a table or a factor, stale or not."""
    if is_markov(g):
        return {node: own for node, own in states_in(g.graph["factors"]).items() if node in g}
    return {node: cpt.states for node, cpt in g.nodes(data="cpt") if getattr(cpt, "states", None)}


def node_states(net: nx.Graph) -> dict[Label, Labels | None]:
    """The states of each node of a valid Bayesian or Markov network; None if it is continuous."""
    if is_undirected(net):
        states = states_in(factors_of(net))
        return {node: states[node] for node in net}
    return {node: own.states for node, own in conditionals_of(net).items()}


def unmeasured(g: nx.Graph, data: Any) -> list[Label]:
    """The latent nodes for which the table has no column."""
    return [node for node in marked(g, "latents") if node not in getattr(data, "columns", g)]


def check_measured(g: nx.Graph, data: Any, remedy: str) -> None:
    if latents := unmeasured(g, data):
        raise DataError(f"the latent {listing(latents)} has no column", remedy=remedy)


def numeric_states(g: nx.DiGraph) -> dict[Label, Labels]:
    """How to read raw numbers: the bins or fractions of each node that has them, or its kind."""
    check_decided(own for _, own in g.nodes(data="cpt"))  # a utility is no continuous column
    known = known_states(g)
    found = {node: own for node, own in known.items() if _stand_for_numbers(own)}
    for node, own in g.nodes(data=_READING):
        if node not in known and (isinstance(own, tuple) or own in tuple(_KINDS)):
            found[node] = _KINDS[own] if isinstance(own, str) else own
    for node, own in g.nodes(data="cpt"):
        if isinstance(own, Conditional) and own.states is None:
            found[node] = NONLINEAR if isinstance(own, GaussianProcess) else LINEAR
    return found


def record_readings(g: nx.DiGraph, readings: Mapping[Label, Labels]) -> None:
    """Give a graph its `numeric_states` before it has conditionals, in a form that files keep."""
    names = {states: name for name, states in _KINDS.items()}
    nx.set_node_attributes(g, {n: names.get(own, own) for n, own in readings.items()}, _READING)


def check_no_continuous_causes(g: nx.DiGraph, continuous: Container[Label]) -> None:
    for parent, child in g.edges:
        if parent in continuous and child not in continuous:
            raise InvalidNetworkError(
                f"{child!r} has states, so it cannot have the continuous parent {parent!r}; "
                f"reverse that arc, bin {parent!r}, or write {child!r} as a Distribution"
            )


def _stand_for_numbers(states: Labels) -> bool:
    if all(isinstance(state, float) for state in states):
        return not all(state.is_integer() for state in states)
    return all(map(is_bin, states))


def _own_cpt(node: Label, cpt: object) -> Conditional:
    if cpt is None:
        raise InvalidNetworkError(
            f"{node!r} has no table; estimate the tables with fit(g, data), or give it a CPT"
        )
    if not isinstance(cpt, Conditional):
        raise InvalidNetworkError(f"the 'cpt' of {node!r} must be a CPT; got {type(cpt).__name__}")
    if cpt.node != node:
        raise InvalidNetworkError(
            f"{node!r} carries the table of {cpt.node!r}; rename nodes with beliefnet.relabel"
        )
    return cpt
