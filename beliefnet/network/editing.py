"""Building a network, and the edits that have to change its graph and its tables together."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any

import networkx as nx
from pandas.api.types import is_hashable

from beliefnet._labels import Label, check_known, is_single, listing, repeated
from beliefnet.errors import ArgumentError, InvalidNetworkError
from beliefnet.graph.dag import check_directed, describe_cycle
from beliefnet.graph.roles import ROLES
from beliefnet.network.conditional import Conditional
from beliefnet.network.factor import Factor
from beliefnet.network.gate import Gate
from beliefnet.network.interventions import replacement
from beliefnet.network.markov import factors_of, is_markov, markov_network
from beliefnet.network.validation import contents_of, cpts_of, has_cpts, validate


def from_cpts(cpts: Iterable[Conditional | nx.DiGraph]) -> nx.DiGraph:
    """The network that these tables describe, with an arc from each parent that they name.

    A network in the list stands for all its tables, so nodes can be added to a learned one.

    >>> from beliefnet import CPT
    >>> rain = CPT("rain", ["no", "yes"], [0.8, 0.2])
    >>> wet = CPT("wet", ["no", "yes"], [[0.9, 0.1], [0.2, 0.8]], {"rain": rain.states})
    >>> list(from_cpts([rain, wet]).edges)
    [('rain', 'wet')]
    """
    if not isinstance(cpts, Iterable):
        raise InvalidNetworkError(f"from_cpts takes a list of CPT objects; got {cpts!r}")
    net = nx.DiGraph()
    parts = (contents_of(own).values() if isinstance(own, nx.DiGraph) else [own] for own in cpts)
    for cpt in chain.from_iterable(parts):
        if not isinstance(cpt, Conditional):
            raise InvalidNetworkError(f"from_cpts takes CPT objects; got {cpt!r}")
        if cpt.node in net:
            raise InvalidNetworkError(f"there are two tables for {cpt.node!r}")
        net.add_node(cpt.node, cpt=cpt)
    for node, cpt in list(net.nodes(data="cpt")):
        for parent in cpt.parents:
            if parent not in net:
                raise InvalidNetworkError(f"{parent!r}, a parent of {node!r}, has no table")
            net.add_edge(parent, node)
    for node, own in contents_of(net).items():
        if isinstance(own, Gate):  # which may have learnt a state that it left out
            net.nodes[node]["cpt"] = own
    return net


def to_markov(net: nx.DiGraph) -> nx.Graph:
    """The Markov network with a Bayesian network's distribution: a factor for each of its tables.

    Its graph is the moral graph, and its partition function is 1. A noisy gate is written out.

    >>> import beliefnet as bn
    >>> model = bn.to_markov(bn.datasets.load_asia())
    >>> model.has_edge("lung", "tub"), len(model.graph["factors"])
    (True, 8)
    """
    if is_markov(net):
        return markov_network(net, factors_of(net))
    validate(net)
    tabled = net.copy()
    for node, own in net.nodes(data="cpt"):
        if isinstance(own, Gate):
            tabled.nodes[node]["cpt"] = own.to_cpt()
    cpts = cpts_of(tabled).values()
    return markov_network(net, [Factor({**c.parents, c.node: c.states}, c.table) for c in cpts])


def relabel(net: nx.DiGraph, mapping: Mapping[Label, Label]) -> nx.DiGraph:
    """A copy with nodes renamed in the graph and in every table. Other nodes keep their names.

    >>> from beliefnet import CPT
    >>> coin = from_cpts([CPT("c", ["heads", "tails"], [0.5, 0.5])])
    >>> relabel(coin, {"c": "coin"}).nodes["coin"]["cpt"].node
    'coin'
    """
    if not is_markov(net):
        check_directed(net)
    if not isinstance(mapping, Mapping):
        raise ArgumentError(f"mapping must be a dict of old name: new name; got {mapping!r}")
    check_known(mapping, net)
    if wrong := [name for name in mapping.values() if name is None or not is_hashable(name)]:
        raise InvalidNetworkError(f"a node must be hashable, and not None; got {listing(wrong)}")
    names = {node: mapping.get(node, node) for node in net}
    if clashes := repeated(names.values()):
        raise InvalidNetworkError(f"the mapping gives several nodes the name {listing(clashes)}")
    renamed = nx.relabel_nodes(net, names)
    renamed.graph.update(_renamed_attributes(net.graph, names))
    for node, cpt in contents_of(net).items() if has_cpts(net) else ():
        renamed.nodes[names[node]]["cpt"] = cpt._renamed(names)
    if is_markov(net):
        renamed.graph["factors"] = [factor._renamed(names) for factor in factors_of(net)]
    return renamed


def intervene(net: nx.DiGraph, assignments: Mapping[Label, Label]) -> nx.DiGraph:
    """Pearl's do-operator: a copy in which each assigned node has no parents and a certain state.

    A soft intervention gives a distribution in place of a state: a dict of state: probability, or
    a conditional for that node. If the conditional has parents, the node gets arcs from them.

    >>> import beliefnet as bn
    >>> forced = bn.intervene(bn.datasets.load_asia(), {"lung": "yes"})
    >>> list(forced.predecessors("lung")), forced.nodes["lung"]["cpt"].probability("yes")
    ([], 1.0)
    >>> campaign = bn.intervene(bn.datasets.load_asia(), {"smoke": {"yes": 0.2, "no": 0.8}})
    >>> print(bn.query(campaign, "lung")["yes"].round(3))
    0.028
    """
    cpts = contents_of(net)
    if not isinstance(assignments, Mapping):
        raise ArgumentError(f"an intervention must be a dict of node: state; got {assignments!r}")
    check_known(assignments, net)
    mutilated = net.copy()
    for node, value in assignments.items():
        mutilated.nodes[node]["cpt"] = new = replacement(cpts[node], value)
        check_known(new.parents, net)
        mutilated.remove_edges_from((old, node) for old in net.pred[node] if old not in new.parents)
        mutilated.add_edges_from((parent, node) for parent in new.parents)
    if any(mutilated.pred[node] for node in assignments):
        if not nx.is_directed_acyclic_graph(mutilated):
            raise InvalidNetworkError(
                f"the intervention makes a cycle, {describe_cycle(mutilated)}"
            )
        validate(mutilated)
    return mutilated


def _renamed_attributes(graph: Mapping[str, Any], names: Mapping[Label, Label]) -> dict[str, Any]:
    """Those of the attributes that we set on a graph that name its nodes."""

    def new(node: Label) -> Label:
        return names.get(node, node)

    def each(nodes: Any) -> Any:
        return nodes if is_single(nodes) else list(map(new, nodes))

    rules: dict[str, Callable[[Any], Any]] = {
        "target": new,
        **dict.fromkeys(["binned", *ROLES], each),
        "positions": lambda own: {new(n): own[n] for n in own} if isinstance(own, Mapping) else own,
        "interventions": lambda own: list(map(each, own)) if isinstance(own, list) else own,
        "omitted": lambda arcs: [tuple(map(new, arc)) for arc in arcs],
        "cpdag": lambda pattern: nx.relabel_nodes(pattern, names),
    }
    return {key: rename(graph[key]) for key, rename in rules.items() if key in graph}
