"""`belief_propagation`: its options, its schedule and its result."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import check_integer, check_number
from beliefnet._arrays import Floats, Integers, integers
from beliefnet._labels import Label
from beliefnet._progress import long_call
from beliefnet.errors import (
    ArgumentError,
    ConvergenceWarning,
    ImpossibleEvidenceError,
    InvalidNetworkError,
    warn,
)
from beliefnet.inference.factor_graph import Factor, FactorGraph, Findings
from beliefnet.inference.loopy import LoopyBeliefs
from beliefnet.inference.markov_numbering import scaled, tabulated
from beliefnet.inference.numbering import Evidence, Given, Likelihoods, NumberedNetwork
from beliefnet.inference.sampling.mixed.posterior import has_only_tables
from beliefnet.inference.sampling.posterior import Posterior
from beliefnet.network.validation import conditionals_of

_LOG_FLOOR = -1e5  # of a message: far below any weight, yet it can be subtracted again


class PropagationResult:
    """The approximate answers of `belief_propagation`, through `query` and `marginals`.

    `converged` says that the messages settled, which does not make them right: with loops, their
    error is unknown. `exact` says that they settled and that the evidence left no loop.
    `residual` is the most by which an update would have moved a belief in the last of the
    `iterations`. `log_partition` is Bethe's estimate of what the function of that name gives.

    >>> import beliefnet as bn
    >>> result = bn.belief_propagation(bn.datasets.load_asia(), {"smoke": "yes"})
    >>> result
    <PropagationResult: exact, iterations=2, converged=True>
    >>> round(result.log_partition, 4)
    -0.6931
    """

    def __init__(
        self,
        network: NumberedNetwork,
        cells: Floats,
        log_partition: float,
        residuals: Sequence[float],
        converged: bool,
        has_loops: bool,
    ) -> None:
        self._network, self._cells, self.log_partition = network, cells, log_partition
        self.iterations, self.residual = len(residuals), residuals[-1]
        self.converged, self.exact = converged, converged and not has_loops

    def query(self, variable: Any) -> "pd.Series[float]":
        """The belief in each state of one node."""
        number, *others = self._network.numbered(variable)
        if others:
            raise ArgumentError(
                "belief propagation gives each node alone; for a joint posterior use query or gibbs"
            )
        first, stop = self._network.cell_starts[number : number + 2]
        return self._network.joint_series(variable, self._cells[first:stop].copy())

    def marginals(self) -> Mapping[Label, "pd.Series[float]"]:
        """The beliefs of every node."""
        return self._network.each_series(self._network.in_graph_order, self._cells.copy())

    def __repr__(self) -> str:
        return (
            f"<PropagationResult: {'exact' if self.exact else 'approximate'}, "
            f"iterations={self.iterations:,}, converged={self.converged}>"
        )


@long_call
def belief_propagation(
    model: nx.Graph,
    evidence: Evidence = None,
    *,
    likelihoods: Likelihoods = None,
    damping: float = 0.5,
    tolerance: float = 1e-9,
    max_iterations: int = 1_000,
    progress: bool = True,
) -> PropagationResult:
    """Approximate marginals of a discrete Bayesian or Markov network, by loopy belief propagation.

    Its cost is linear in the size of the tables, whatever the junction tree's. It is exact without
    loops. With them it counts evidence more than once, and can be far off even when it settles.

    An iteration updates every factor's messages, forwards and then backwards. Each keeps the share
    `damping` of its old logs, which calms oscillations. It has settled when no update would move a
    belief by more than `tolerance`, and it warns if that takes more than `max_iterations`.
    Evidence and `likelihoods` are as in `query`.

    >>> import beliefnet as bn
    >>> asia, given = bn.datasets.load_asia(), {"xray": "yes", "dysp": "yes"}
    >>> print(bn.belief_propagation(asia, given).query("lung")["yes"].round(3))
    0.614
    >>> print(bn.query(asia, "lung", given)["yes"].round(3))
    0.621
    """
    if check_number("damping", damping, 0, 1) == 1:
        raise ArgumentError("damping must be below 1, or no message would ever change")
    check_number("tolerance", tolerance)
    check_integer("max_iterations", max_iterations, 1)
    network = _numbered(model)
    posterior = _posterior(network, network.findings(Given(evidence, likelihoods)))
    factors, log_scale = scaled(posterior.factors)
    beliefs = LoopyBeliefs(FactorGraph(posterior.n_states, factors), _LOG_FLOOR)
    (order, has_loops), tables = _schedule(beliefs.graph), beliefs.graph.tables
    # The first messages have no old ones to keep, and on a tree they are already right.
    residuals = [beliefs.propagate(tables, 1, order)]
    while residuals[-1] > tolerance and len(residuals) < max_iterations:
        residuals.append(beliefs.propagate(tables, 1, order, float(damping)))
    if not (converged := residuals[-1] <= tolerance):
        warn(
            f"belief propagation did not settle in {max_iterations:,} iterations: its beliefs were "
            f"still moving by up to {residuals[-1]:.2g}; raise damping or max_iterations, or use "
            "gibbs",
            ConvergenceWarning,
        )
    cells = np.zeros(network.cell_starts[-1])
    cells[posterior.cells] = np.exp(beliefs.log_marginals())
    total = math.fsum([network.log_scale, log_scale, beliefs.bethe_log_total()])
    return PropagationResult(network, cells, total, residuals, converged, has_loops)


def _numbered(model: nx.Graph) -> NumberedNetwork:
    if not has_only_tables(model, or_gates=True):
        conditionals_of(model)  # what is no Bayesian network has another remedy
        raise InvalidNetworkError(
            "belief propagation takes only tables and noisy gates",
            remedy="use gibbs, which takes every kind of node",
        )
    return tabulated(model)


def _posterior(network: NumberedNetwork, findings: Findings) -> Posterior[FactorGraph]:
    """Without the states that zeros rule out, so that no message is zero."""
    factors = [*network.factors, *(Factor((v,), own) for v, own in findings.soft.items())]
    try:
        return Posterior(FactorGraph(network.n_states, factors), findings.observed)
    except ImpossibleEvidenceError:
        raise network.impossible(*findings) from None


def _schedule(graph: FactorGraph) -> tuple[Integers, bool]:
    """The factors from a spanning forest's leaves to its roots, and whether there are loops."""
    factors_on: list[list[int]] = [[] for _ in graph.n_states]
    for number, (scope, _) in enumerate(graph.factors):
        for variable in scope:
            factors_on[variable].append(number)
    order: dict[int, None] = {}
    seen, n_links = set[int](), 0
    for root in range(len(graph)):
        reached = [] if root in seen else [root]
        seen.add(root)
        for variable in reached:
            for number in (own for own in factors_on[variable] if own not in order):
                order[number] = None
                new = [other for other in graph.factors[number].scope if other not in seen]
                seen.update(new)
                reached += new
                n_links += 1 + len(new)
    return integers(reversed(order)), n_links < len(graph.layout.members)
