"""Which networks a page takes, and the numbers from which its script works out the answers."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

from beliefnet._arrays import check_size
from beliefnet._labels import Label
from beliefnet.diagrams.layout.sliced import slices_to_draw
from beliefnet.diagrams.page.cards import Record
from beliefnet.errors import InvalidNetworkError, TooLargeError
from beliefnet.graph.dag import topological_order
from beliefnet.inference.chains import chained
from beliefnet.inference.exact.planner import Planner, Task
from beliefnet.inference.numbering import NumberedNetwork
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.gate import Gate
from beliefnet.network.influence import Undecided
from beliefnet.network.linear_gaussian import ROUNDING, LinearGaussian
from beliefnet.network.markov import is_markov
from beliefnet.network.validation import contents_of

MOST_PARTS = 10_000  # nodes, states and arcs together
_PASSES = 100  # for which it pays to search for a small tree
_FIGURE = 'draw it with show="marginals"'
_PART = "explore the subgraph of some nodes and their ancestors"


def explorable(net: nx.DiGraph) -> dict[Label, Conditional]:
    """The conditionals, parents first, of a network that a page can take."""
    if is_markov(net):
        raise _refusal("a Markov network", _FIGURE)
    conditionals = contents_of(net)
    if not conditionals:
        raise _refusal("a network with no nodes", "add some")
    if (slices := slices_to_draw(net, None, {})) and slices.order and not slices.is_unrolled:
        remedy = f"unroll it over {slices.order + 2} steps or more, with beliefnet.temporal.unroll"
        raise _refusal("a dynamic network", remedy)
    _check_kinds(conditionals)
    n_parts = len(net) + net.size() + sum(len(own.states or ()) for own in conditionals.values())
    if n_parts > MOST_PARTS:
        problem = f"the page would have {n_parts:,} nodes, states and arcs"
        raise TooLargeError(f"{problem}, above the limit of {MOST_PARTS:,}", remedy=_PART)
    return {node: conditionals[node] for node in topological_order(net)}


def model_of(conditionals: Mapping[Label, Any], max_size: int) -> Record:
    """Nodes are numbered as they come."""
    numbers = {node: number for number, node in enumerate(conditionals)}
    if any(own.states for own in conditionals.values()):
        return _tree(conditionals, numbers, max_size)
    check_size("the page would need a matrix of", len(numbers) ** 2, max_size, _PART)
    regressions = [
        {
            "parents": [numbers[parent] for parent in own.slopes],
            "slopes": list(own.slopes.values()),
            "intercept": own.intercept,
            "variance": own.variance,
        }
        for own in conditionals.values()
    ]
    return {"regressions": regressions, "rounding": ROUNDING}


def _check_kinds(conditionals: Mapping[Label, Conditional]) -> None:
    if any(isinstance(own, Undecided) for own in conditionals.values()):
        raise _refusal("decisions or utilities", f"explore decide(net).network, or {_FIGURE}")
    for node, own in conditionals.items():
        if not isinstance(own, CPT | Gate | LinearGaussian):
            remedy = f"learn tables from binned samples of the network, or {_FIGURE}"
            raise _refusal(f"the {type(own).__name__} {node!r}", remedy)
    examples = {own.states is None: node for node, own in conditionals.items()}
    if len(examples) > 1:
        mixture = f"both discrete nodes ({examples[False]!r}) and continuous ({examples[True]!r})"
        raise _refusal(mixture, f"bin the data with discretize and fit again, or {_FIGURE}")


def _refusal(what: str, remedy: str) -> InvalidNetworkError:
    return InvalidNetworkError(f"a page cannot take {what}", remedy=remedy)


def _tree(
    conditionals: Mapping[Label, Conditional], numbers: Mapping[Label, int], max_size: int
) -> Record:
    """The tables, and the order of elimination. The steps of gates' chains are numbered last."""
    net, sweep = chained(conditionals, numbers)
    network = NumberedNetwork(net)
    planner = Planner(network, max_size)
    planner.known_order = [network.numbers[node] for node in sweep]
    try:
        task = Task(tuple(scope for scope, _ in network.factors), network.n_states)
        order = planner.order(task, _PASSES).order
    except TooLargeError as error:
        remedy, options = f"{_PART}, or raise max_size", error._options
        raise TooLargeError(
            f"for a page, {error._problem}", remedy=remedy, options=options
        ) from None
    listed = [*(network.numbers[node] for node in conditionals), *network.partials]
    renumbered = {old: new for new, old in enumerate(listed)}
    factors = [
        {
            "scope": [renumbered[own] for own in network.factors[i].scope],
            "table": network.factors[i].table.ravel().tolist(),
            "unseen": None if (rows := network.cpts[i]._unseen) is None else rows.ravel().tolist(),
        }
        for i in listed
    ]
    sizes = [network.n_states[i] for i in listed]
    return {"factors": factors, "sizes": sizes, "order": [renumbered[own] for own in order]}
