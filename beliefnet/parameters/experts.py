"""An expert's network as the counts of so many imagined rows (Heckerman et al. 1995)."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._arrays import Floats
from beliefnet._labels import Label, check_known
from beliefnet.errors import ArgumentError, InvalidNetworkError, TooLargeError, quietly
from beliefnet.inference.engines.choice import engine_for
from beliefnet.inference.numbering import Given
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.distribution import Distribution
from beliefnet.network.gate import Gate
from beliefnet.parameters.priors import Expert

_LEAST_SHARE = 1e-12  # of a configuration, so that one which the expert rules out keeps its row


@quietly
def imagined_counts(
    net: nx.DiGraph, conditionals: Mapping[Label, Conditional], expert: Expert, max_size: int
) -> dict[Label, Floats]:
    """For a table they are laid out like it, and for a gate like the rows of its `Links`."""
    weights = _weights(expert, conditionals)
    shares, counts = _Shares(net, expert.per_configuration, max_size), {}
    for node, own in conditionals.items():
        if isinstance(own, CPT):
            counts[node] = weights[node] * shares.of(own.parents) * own.table
        elif isinstance(own, Gate):
            links = zip(own.parents.items(), own._links, strict=True)
            each = [shares.of({name: states}) * link for (name, states), link in links]
            counts[node] = weights[node] * np.vstack([own._leak, *each])
        elif not isinstance(own, Distribution):
            raise InvalidNetworkError(
                f"Expert weighs tables and gates, but {node!r} is a {type(own).__name__}; add rows "
                "from sample(net, n) to the data, with weights that sum to the expert's"
            )
    return counts


def _weights(expert: Expert, nodes: Mapping[Label, Conditional]) -> Mapping[Label, float]:
    if not isinstance(expert.weight, Mapping):
        return dict.fromkeys(nodes, expert.weight)
    check_known(expert.weight, nodes)
    for node, own in nodes.items():
        if node not in expert.weight and not isinstance(own, Distribution):
            raise ArgumentError(f"Expert has no weight for {node!r}; give one for every node")
    return expert.weight


class _Shares:
    """The share of the imagined rows that falls to each configuration of some nodes."""

    def __init__(self, net: nx.DiGraph, per_configuration: bool, max_size: int) -> None:
        self._engine = None if per_configuration else engine_for(net, max_size)
        self._known: dict[tuple[Label, ...], Any] = {(): 1.0}

    def of(self, nodes: Mapping[Label, Any]) -> Any:
        if self._engine is None:
            return 1.0
        if (key := tuple(nodes)) not in self._known:
            try:
                joint = self._engine.query(list(nodes), Given(None, None)).to_numpy()
            except (TooLargeError, InvalidNetworkError) as error:
                problem = f"Expert shares its rows out by exact inference, and {error._problem}"
                raise type(error)(problem, remedy="or pass per_configuration=True") from None
            self._known[key] = joint.clip(_LEAST_SHARE).reshape(*map(len, nodes.values()), 1)
        return self._known[key]
