"""The Kullback-Leibler divergence between two networks, family by family."""

import math
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import xlogy

from beliefnet._arrays import BLANK, Floats
from beliefnet._labels import Label, is_bin, listing
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.data.encoding import positions_in
from beliefnet.errors import InvalidNetworkError, quietly
from beliefnet.graph.dag import check_same_nodes
from beliefnet.inference.engines.choice import engine_for
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.inference.numbering import Evidence, Given
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.gate import Gate
from beliefnet.network.linear_gaussian import LOG_TAU, LinearGaussian
from beliefnet.network.validation import conditionals_of


@quietly  # rows that no data reached are part of the distributions that are compared
@long_call
def kl_divergence(
    p: nx.DiGraph, q: nx.DiGraph, *, max_size: int = MAX_TREE_SIZE, progress: bool = True
) -> float:
    """How many nats a case from `p` costs more under `q`, on average. It is exact.

    The networks have the same nodes, of tables, gates or linear Gaussians, and any arcs. States
    are matched by label. It is infinite if `q` rules out what `p` can give, as tables that were
    fitted with no prior often do. `max_size` is as in `query`.

    >>> import beliefnet as bn
    >>> fair, bent = (bn.from_cpts([CPT("coin", ["h", "t"], [h, 1 - h])]) for h in (0.5, 0.75))
    >>> round(kl_divergence(fair, bent), 4)
    0.1438
    """
    ours, theirs = conditionals_of(p), conditionals_of(q)
    check_same_nodes(p, q)
    for node in p:
        _check_comparable(ours[node], theirs[node])
    source = _Source(p, ours, max_size)
    terms = (source.mean_log(ours[node]) - source.mean_log(theirs[node]) for node in counted(p))
    return max(0.0, math.fsum(terms))


def _check_comparable(ours: Conditional, theirs: Conditional) -> None:
    node = ours.node
    for own in (ours, theirs):
        if not isinstance(own, CPT | Gate | LinearGaussian):
            raise InvalidNetworkError(
                f"{node!r} is a {type(own).__name__}, for which there is no exact divergence; "
                "compare the log_likelihood of the two networks on a sample of p"
            )
        if isinstance(own, LinearGaussian) and np.isin(own.variance, [0, np.inf]).any():
            raise InvalidNetworkError(f"{node!r} has a variance of 0 or inf, and so no density")
    if (ours.states is None) != (theirs.states is None):
        raise InvalidNetworkError(f"{node!r} is continuous in only one of the networks")
    if ours.states and theirs.states:
        is_binned_apart = any(map(is_bin, theirs.states)) and {*ours.states} - {*theirs.states}
        if is_binned_apart or positions_in(theirs.states, ours.states).max() == BLANK:
            raise InvalidNetworkError(
                f"{node!r} has the states {listing(ours.states, 6)} in p, but "
                f"{listing(theirs.states, 6)} in q; they must be named, or binned, alike"
            )


class _Source:
    """Means over the cases of `p`."""

    def __init__(
        self, p: nx.DiGraph, conditionals: dict[Label, Conditional], max_size: int
    ) -> None:
        self._engine = engine_for(p, max_size)
        self._states: dict[Label, Any] = {node: own.states for node, own in conditionals.items()}

    def mean_log(self, conditional: Any) -> float:
        """The mean of the log of a conditional's density."""
        axes = {**conditional.parents, conditional.node: conditional.states}
        discrete = {node: states for node, states in axes.items() if states is not None}
        family = [node for node in axes if node not in discrete]
        if not discrete:
            return self._mean_log_density(family, conditional._rows[0], None)
        joint = self._query(list(discrete)).to_numpy()
        cells = np.unravel_index(np.flatnonzero(joint), [len(self._states[n]) for n in discrete])
        own = [
            positions_in(states, self._states[node])[cell]
            for (node, states), cell in zip(discrete.items(), cells, strict=True)
        ]
        if np.min(own) == BLANK:
            return -math.inf
        if not family:
            return float(xlogy(joint[joint > 0], conditional.table[*own]).sum())
        rows = conditional._rows.reshape(*map(len, discrete.values()), -1)[*own]
        cases = (
            {node: self._states[node][i] for node, i in zip(discrete, cell, strict=True)}
            for cell in zip(*cells, strict=True)
        )
        logs = [self._mean_log_density(family, *both) for both in zip(rows, cases, strict=True)]
        return float(joint[joint > 0] @ logs)

    def _mean_log_density(self, family: list[Label], row: Floats, given: Evidence) -> float:
        """`row` has the intercept, the slopes and the variance."""
        density, weights = self._query(family, given), np.append(-row[1:-1], 1)
        bias = weights @ density.mean.to_numpy() - row[0]
        square = bias**2 + weights @ density.covariance.to_numpy() @ weights
        return float(-(LOG_TAU + math.log(row[-1]) + square / row[-1]) / 2)

    def _query(self, variables: list[Label], evidence: Evidence = None) -> Any:
        return self._engine.query(variables, Given(evidence, None))
