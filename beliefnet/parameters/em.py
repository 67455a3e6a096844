"""Expectation maximization: tables from rows with blank cells (Lauritzen 1995).

The E step adds up each row's exact posterior over every family, and the M step normalises those
expected counts. Each round raises the objective: the log-likelihood of the cells that were seen
plus, with a prior, each cell's pseudo-count times the log of its probability. With a prior, the
log-likelihood alone can fall.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import networkx as nx
import numpy as np

from beliefnet._arrays import Floats
from beliefnet._progress import progress_bar
from beliefnet.data.encoding import CodedTable
from beliefnet.errors import ConvergenceWarning, TooLargeError, warn
from beliefnet.inference.numbering import NumberedNetwork
from beliefnet.network.conditional import Conditional
from beliefnet.parameters.options import EM_TOLERANCE, FitOptions
from beliefnet.parameters.priors import pseudo_count
from beliefnet.parameters.regimes import RegimeCounts
from beliefnet.parameters.tables import cpt_from_counts, normalised


def expectation_maximization(
    start: nx.DiGraph, table: CodedTable, options: FitOptions, step: "Step | None" = None
) -> nx.DiGraph:
    """A copy of `start` with tables fitted to `table`, which has a column for each of its nodes.

    It has converged once a round raises the objective by at most `tolerance` times its size.
    """
    network = NumberedNetwork(start)
    with remedy_for_learning():
        expectations = RegimeCounts(network, table, options.max_tree_size)
    tables, history = (step or TableStep)(network, options), History(options)
    expected, _ = expectations.under(network.tables)
    for _ in history.rounds():
        expected, log_likelihood = expectations.under(tables.maximise(expected))
        history.add(log_likelihood, tables.log_prior())
        if history.has_converged(abs(history.objectives[-1])):
            break
    return history.attached(start, tables.cpts())


class TableStep:
    """The M step for a network's tables."""

    def __init__(self, network: NumberedNetwork, options: FitOptions) -> None:
        bounds = network.layout.table_starts.tolist()
        self._tables, self._counts = network.tables.copy(), np.empty(0)
        self._cell_priors = np.zeros(bounds[-1])
        self._places = [
            (cpt, slice(*bounds[node : node + 2]), pseudo_count(options.prior, cpt.table.size))
            for node, cpt in enumerate(network.cpts)
            if cpt.states is not None
        ]
        for _, cells, prior in self._places:
            self._cell_priors[cells] = prior

    def maximise(self, counts: Floats) -> Floats:
        self._counts = counts
        for cpt, cells, prior in self._places:
            self._tables[cells] = normalised(counts[cells].reshape(cpt.table.shape), prior).ravel()
        return self._tables

    def log_prior(self) -> float:
        smoothed = self._cell_priors > 0
        return float((self._cell_priors[smoothed] * np.log(self._tables[smoothed])).sum())

    def cpts(self) -> Iterator[Conditional]:
        for cpt, cells, prior in self._places:
            counts = self._counts[cells].reshape(cpt.table.shape)
            yield cpt_from_counts(cpt.node, cpt.states, cpt.parents, counts, prior)


Step: TypeAlias = Callable[[NumberedNetwork, FitOptions], TableStep]


class History:
    """What goes into `graph["em"]`. The last of each list belongs to the network returned."""

    def __init__(self, options: FitOptions) -> None:
        self._options, self.converged, self._last = options, False, options.max_iterations
        self.log_likelihoods: list[float] = []
        self.objectives: list[float] = []

    def rounds(self) -> Iterator[int]:
        with progress_bar("EM", None, self._options.progress) as bar:
            for done in range(self._options.max_iterations):
                yield done
                bar.update()

    def add(self, log_likelihood: float, log_prior: float) -> None:
        self.log_likelihoods.append(log_likelihood)
        self.objectives.append(log_likelihood + log_prior)

    def has_converged(self, size: float) -> bool:
        gain = self.objectives[-1] - self.objectives[-2] if len(self.objectives) > 1 else math.inf
        self.converged = bool(gain <= self._options.tolerance * size)
        return self.converged

    def has_settled(self, n_cells: float) -> bool:
        """For continuous nodes, whose log-likelihood has units: a gain is set against the cells."""
        done = len(self.objectives) - 1
        if not self.converged and self.has_converged(n_cells):
            # A gain is the square of the parameters' error, so those need as many rounds again.
            self._last = done * (2 if self._options.tolerance <= EM_TOLERANCE else 1)
        return done >= self._last

    def attached(self, start: nx.DiGraph, fitted: Iterable[Conditional]) -> nx.DiGraph:
        net = start.copy()
        for cpt in fitted:
            net.nodes[cpt.node]["cpt"] = cpt
        net.graph["em"] = {
            "log_likelihood": self.log_likelihoods,
            "objective": self.objectives,
            "converged": self.converged,
            "iterations": len(self.objectives),
        }
        self.check_converged()
        return net

    def check_converged(self) -> None:
        if not self.converged:
            warn(
                f"EM had not converged when it stopped at max_iterations={len(self.objectives)}; "
                'raise that or tolerance, and see the history in net.graph["em"]',
                ConvergenceWarning,
            )


@contextmanager
def remedy_for_learning() -> Iterator[None]:
    """Replace the advice on a tree that is too large, which is meant for queries."""
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(
            f"EM has to sum out the blank cells, and {error._problem}",
            remedy="give the nodes fewer parents, drop the columns with most blanks, or raise "
            "max_tree_size",
        ) from None
