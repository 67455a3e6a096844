"""Networks to and from pgmpy, which is imported only here and only on use."""

import math
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._labels import Label, listing, repeated
from beliefnet.errors import FormatError, InvalidNetworkError
from beliefnet.formats.export.kinds import expanded, is_diffuse
from beliefnet.graph.dag import check_dag
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.factor import Factor
from beliefnet.network.linear_gaussian import LinearGaussian
from beliefnet.network.markov import factors_of, is_markov, markov_network
from beliefnet.network.validation import AS_BINS, conditionals_of, has_cpts, validate


def to_pgmpy(net: nx.DiGraph) -> Any:
    """A pgmpy `DiscreteBayesianNetwork` with the same labels, arcs and tables, if there are any.

    If every node is a `LinearGaussian`, it is a `LinearGaussianBayesianNetwork`. pgmpy has no model
    for a hybrid network, nor for a nonlinear node. A Markov network is a `DiscreteMarkovNetwork`.

    >>> import beliefnet as bn
    >>> model = bn.to_pgmpy(bn.datasets.load_asia())
    >>> float(model.get_cpds("lung").get_value(lung="yes", smoke="yes"))
    0.1
    """
    try:
        from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork
    except ImportError as error:
        raise ImportError("to_pgmpy needs pgmpy: pip install 'beliefnet[pgmpy]'") from error

    if is_markov(net):
        return _to_markov_network(net)
    check_dag(net)
    by_node = conditionals_of(net) if has_cpts(net) else {}
    by_node |= expanded(by_node, "pgmpy holds gates only as tables", ".json or .xdsl")
    conditionals: list[Any] = list(by_node.values())
    _check_kinds(conditionals)
    gaussian = any(own.states is None for own in conditionals)
    model = LinearGaussianBayesianNetwork() if gaussian else DiscreteBayesianNetwork()
    model.add_nodes_from(list(net))
    # pgmpy's own method would search for a cycle once for every arc.
    nx.DiGraph.add_edges_from(model, net.edges)
    model.cpds = [_gaussian_cpd(own) if gaussian else _tabular_cpd(own) for own in conditionals]
    return model


def from_pgmpy(model: Any) -> nx.DiGraph:
    """The network in a pgmpy `DiscreteBayesianNetwork` or `LinearGaussianBayesianNetwork`.

    A `DiscreteMarkovNetwork` gives a Markov network.

    A model without parameters gives the bare graph. Its latent variables, if any, are listed in
    ``net.graph["latents"]``.

    >>> import beliefnet as bn
    >>> asia = bn.datasets.load_asia()
    >>> bn.from_pgmpy(bn.to_pgmpy(asia)).nodes["dysp"]["cpt"] == asia.nodes["dysp"]["cpt"]
    True
    """
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if kinds & {"DiscreteMarkovNetwork", "MarkovNetwork"}:
        return _from_markov_network(model)
    if "DAG" not in kinds or "DynamicBayesianNetwork" in kinds:
        raise FormatError(
            "from_pgmpy takes a DiscreteBayesianNetwork, a LinearGaussianBayesianNetwork, a "
            f"DiscreteMarkovNetwork or a DAG; got {type(model).__name__}"
        )
    net = nx.DiGraph()
    net.add_nodes_from(list(model.nodes))
    net.add_edges_from(model.edges())
    if model.latents:
        net.graph["latents"] = [node for node in net if node in model.latents]
    cpds = {cpd.variable: cpd for cpd in getattr(model, "cpds", ())}
    nx.set_node_attributes(net, _conditionals(cpds), "cpt")
    if cpds:
        validate(net)
    return net


def _to_markov_network(net: nx.Graph) -> Any:
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteMarkovNetwork

    factors, model = factors_of(net), DiscreteMarkovNetwork()
    model.add_nodes_from(list(net))
    model.add_edges_from(list(net.edges))
    # pgmpy has no factor without variables, so their weight goes into the first of the others.
    constant = math.prod(float(own.table) for own in factors if not own.variables)
    for own in (own for own in factors if own.variables):
        states = {node: list(labels) for node, labels in own.variables.items()}
        table, constant = own.table * constant, 1.0
        model.factors.append(DiscreteFactor(list(states), table.shape, table, states))
    return model


def _from_markov_network(model: Any) -> nx.Graph:
    """Tables are matched by label. An edge that no factor covers gets a factor of ones."""
    if not model.factors:
        bare = nx.empty_graph(list(model.nodes))
        bare.add_edges_from(model.edges())
        return bare
    states: dict[Label, list[Label]] = {}
    factors = []
    for own in model.factors:
        table = np.asarray(own.values)
        for axis, node in enumerate(own.variables):
            listed = list(own.state_names[node])
            if set(states.setdefault(node, listed)) == set(listed):
                table, listed = (
                    table.take(list(map(listed.index, states[node])), axis),
                    states[node],
                )
            states[node] = listed
        factors.append(Factor({node: states[node] for node in own.variables}, table))
    net = markov_network(list(model.nodes), factors)
    for edge in model.edges():
        if not net.has_edge(*edge) and states.keys() >= set(edge):
            axes = {node: states[node] for node in edge}
            factors.append(Factor(axes, np.ones(list(map(len, axes.values())))))
    validate(net := markov_network(net, factors))
    return net


def _check_kinds(conditionals: list[Conditional]) -> None:
    for own in conditionals:
        if not isinstance(own, CPT | LinearGaussian):
            raise FormatError(
                f"{own.node!r} is a {type(own).__name__}, and to_pgmpy takes only tables or "
                "linear Gaussian nodes",
                remedy=AS_BINS,
            )
        if is_diffuse(own):
            raise FormatError(f"pgmpy cannot compute with the infinite variance of {own.node!r}")
    discrete = [own.node for own in conditionals if own.states is not None]
    continuous = [own.node for own in conditionals if own.states is None]
    if discrete and continuous:
        raise FormatError(
            f"pgmpy has no conditional Gaussian model, and this network is hybrid: {discrete[0]!r} "
            f"is discrete and {continuous[0]!r} continuous",
            remedy=AS_BINS,
        )


def _tabular_cpd(cpt: CPT) -> Any:
    from pgmpy.factors.discrete import TabularCPD

    return TabularCPD(
        cpt.node,
        len(cpt.states),
        cpt.table.reshape(-1, len(cpt.states)).T.copy(),
        list(cpt.parents),
        list(cpt.table.shape[:-1]),
        {name: list(states) for name, states in [(cpt.node, cpt.states), *cpt.parents.items()]},
    )


def _gaussian_cpd(own: LinearGaussian) -> Any:
    from pgmpy.factors.continuous import LinearGaussianCPD

    beta = [own.intercept, *own.slopes.values()]
    return LinearGaussianCPD(own.node, beta, math.sqrt(own.variance), list(own.slopes))


def _conditionals(cpds: dict[Label, Any]) -> dict[Label, Conditional]:
    if all(hasattr(cpd, "beta") for cpd in cpds.values()):
        return {node: _linear_gaussian(cpd) for node, cpd in cpds.items()}
    if others := [cpd for cpd in cpds.values() if not hasattr(cpd, "state_names")]:
        odd = min(others, key=lambda cpd: hasattr(cpd, "beta"))
        raise FormatError(
            f"{odd.variable!r} has a {type(odd).__name__}; from_pgmpy takes discrete tables "
            "throughout, or a LinearGaussianCPD on every node"
        )
    return {node: _cpt(cpd, cpds) for node, cpd in cpds.items()}


def _linear_gaussian(cpd: Any) -> LinearGaussian:
    """pgmpy checks none of this when it makes one."""
    node, beta = cpd.variable, np.ravel(cpd.beta).tolist()
    if len(beta) != 1 + len(cpd.evidence) or repeated(cpd.evidence):
        raise InvalidNetworkError(
            f"the beta of {node!r} must be an intercept and a slope for each distinct parent; got "
            f"{len(beta)} numbers for [{listing(cpd.evidence)}]"
        )
    if not (isinstance(std := np.squeeze(cpd.std)[()], Real) and float(std) >= 0):
        raise InvalidNetworkError(
            f"the std of {node!r} must be a number, and not negative; got {cpd.std!r}"
        )
    slopes = dict(zip(cpd.evidence, beta[1:], strict=True))
    return LinearGaussian(node, beta[0], float(std) * float(std), slopes)


def _cpt(cpd: Any, cpds: dict[Label, Any]) -> CPT:
    """Rows are matched by label, as a table may list a parent's states in an order of its own."""
    node, *names = cpd.variables
    table, parents = np.moveaxis(np.asarray(cpd.values), 0, -1), {}
    for axis, name in enumerate(names):
        listed = {state: position for position, state in enumerate(cpd.state_names[name])}
        parents[name] = cpds.get(name, cpd).state_names[name]
        if listed.keys() != set(parents[name]):
            raise InvalidNetworkError(
                f"the table of {node!r} gives {name!r} the states {listing(listed)}, but its own "
                f"table has {listing(parents[name])}; give every TabularCPD the same state_names"
            )
        table = table.take([listed[state] for state in parents[name]], axis)
    return CPT(node, cpd.state_names[node], table, parents)
