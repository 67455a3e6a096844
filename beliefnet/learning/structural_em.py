"""Structural EM (Friedman, 1998): a structure from rows with blank cells.

Each round searches on the expected counts under the current network, and refits that network by
EM. A search may ask about any family, so its expected counts are estimated: each row stands for
several completions from its exact posterior, which share the row's weight. No row is dropped, and
no blank is replaced by its most probable state, which would overstate every dependence.

The rounds settle on a graph that its own completions support, which may be far from the best. So
they are run again from rival graphs, for as long as that fits the cells that were seen better.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np

from beliefnet._arguments import generator
from beliefnet._progress import progress_bar
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.errors import ConvergenceWarning, TooLargeError, quietly, warn
from beliefnet.graph.equivalence import Pattern, cpdag
from beliefnet.inference.exact.completion import draw_completions
from beliefnet.inference.gaussian.completion import draw_hybrid_completions
from beliefnet.learning.overlooked import rival_graphs
from beliefnet.parameters.em import remedy_for_learning
from beliefnet.parameters.estimation import check_linear_if_blank, fit_rows
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.regimes import completed_by_regime
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.registry import resolve_scorer
from beliefnet.scores.scorers import MDL
from beliefnet.search.constraints import Arc
from beliefnet.search.order.search import DEFAULT_ROUNDS
from beliefnet.search.specs import ChosenSearch

MAX_STRUCTURES = 50
_COMPLETED_ROWS = 100_000  # a small table gets more completions of each row, within the next two
_FEWEST_COPIES, _MOST_COPIES = 3, 100
_ROUGH_TOLERANCE = 1e-4  # tables that only serve the next search need not be final
_WORTH_A_CHANGE = 0.1  # nats


def structural_em(
    table: CodedTable, search: ChosenSearch, fitting: FitOptions, most: int, n_jobs: int | None
) -> nx.DiGraph:
    """The network, with the history of its search in `graph["structural_em"]`."""
    seed = fitting.seed
    seed = seed if isinstance(seed, int | np.integer) else int(generator(seed).integers(2**32))
    fitting, table = replace(fitting, seed=seed), _sorted(table.unweighted())
    g, converged, scores = best_structure(table, search, fitting, most, n_jobs)
    net = fit_rows(g, table, fitting)
    net.graph["structural_em"] = {
        "converged": converged,
        "iterations": len(scores),
        "score": scores,
    }
    if not converged:
        limit = "the time_limit" if search.is_out_of_time else f"max_iterations={most} rounds"
        warn(
            f"the structure was still changing after {limit} of structural EM; raise that",
            ConvergenceWarning,
        )
    return net


def best_structure(
    table: CodedTable, search: ChosenSearch, fitting: FitOptions, most: int, n_jobs: int | None
) -> tuple[nx.DiGraph, bool, list[float | None]]:
    """The graph; whether a search returned a class that an earlier one did; and each one's score.

    The seed must be a number: with other random numbers in each round, noise alone would keep the
    structure changing.
    """
    check_linear_if_blank(table)
    with progress_bar("structural EM", None, fitting.progress) as bar:
        rounds = _Rounds(table, search, fitting, most, n_jobs, bar.update)
        best = rounds.settle(nx.empty_graph(table.columns, nx.DiGraph))
        while best.converged and (better := rounds.outdo(best)):
            best = better
        if search.deadline is not None and best.converged:
            best = rounds.at_length(best)
    return best.graph, best.converged, rounds.scores


def _sorted(table: CodedTable) -> CodedTable:
    """So that the order of the rows does not matter."""
    weights = [] if table.weights is None else [table.weights]
    forced = [table.forced[column] for column in sorted(table.forced)]
    return table.take(np.lexsort([*table.numbers.values(), *table.codes, *weights, *forced]))


class _Settled(NamedTuple):
    graph: nx.DiGraph
    converged: bool
    completed: CodedTable
    score: float  # on the cells that were seen


class _Rounds:
    def __init__(
        self,
        table: CodedTable,
        search: ChosenSearch,
        fitting: FitOptions,
        most: int,
        n_jobs: int | None,
        report: Callable[[], object],
    ) -> None:
        self._table, self._search, self._most, self._n_jobs = table, search, most, n_jobs
        self._rough = replace(fitting, prior="bdeu", tolerance=_ROUGH_TOLERANCE, progress=False)
        copies = int(np.clip(_COMPLETED_ROWS // table.n_rows, _FEWEST_COPIES, _MOST_COPIES))
        self._copies = copies if search.spec.is_built_in else 1  # a DataFrame has no weights
        self._report, self._met = report, set[frozenset[Arc]]()
        self.scores: list[float | None] = []

    def settle(self, model: nx.DiGraph, g: nx.DiGraph | None = None) -> _Settled:
        """Rounds from the completions of `model`, with the first search starting at `g`."""
        g, converged = model if g is None else g, False
        net, completed = self._completed(model)
        while not converged and len(self.scores) < self._most:
            if self._search.is_out_of_time and self.scores:  # the first adds the required arcs
                break
            rows = self._search.reading(completed, self._n_jobs, 1 / self._copies)
            g = self._search(rows, self._rough.seed, self._n_jobs, start=g, rounds=DEFAULT_ROUNDS)
            self.scores.append(g.graph.get("score"))
            self._report()
            found = frozenset(cpdag(g).edges)
            converged = found in self._met and not self._search.is_out_of_time
            self._met.add(found)
            if found != frozenset(cpdag(net).edges):
                net, completed = self._completed(g)
        return _Settled(g, converged, completed, self._observed_score(net, completed))

    def at_length(self, best: _Settled) -> _Settled:
        """One more search on the completions of the best graph, for all the time that is left."""
        rows = self._search.reading(best.completed, self._n_jobs, 1 / self._copies)
        g = self._search(rows, self._rough.seed, self._n_jobs, start=best.graph)
        net, completed = self._completed(g)
        score = self._observed_score(net, completed)
        return _Settled(g, True, completed, score) if score > best.score else best

    def outdo(self, best: _Settled) -> _Settled | None:
        scorer = resolve_scorer(self._search.scorer)
        cost = (scorer if isinstance(scorer, MDL) else MDL())._strength(
            RowCounter(self._table).n_rows
        )
        for rival in rival_graphs(best.graph, self._table, best.completed, cost):
            with suppress(TooLargeError):  # the rival's tree may be
                other = self.settle(rival, best.graph)
                if other.converged and other.score > best.score + _WORTH_A_CHANGE:
                    return other
        return None

    def _completed(self, g: nx.DiGraph) -> tuple[nx.DiGraph, CodedTable]:
        rough = self._rough
        net, rng = quietly(fit_rows)(g, self._table, rough), generator(rough.seed)
        draw = draw_hybrid_completions if self._table.numbers else draw_completions
        drawing = partial(draw, copies=self._copies, rng=rng, max_size=rough.max_tree_size)
        with remedy_for_learning():
            return net, completed_by_regime(drawing, net, self._table, self._copies)

    def _observed_score(self, net: nx.DiGraph, completed: CodedTable) -> float:
        """The likelihood of the cells that were seen, less what the scorer charges for the graph.

        Cheeseman and Stutz (1996). For BIC it is exact.
        """
        counts = RowCounter(completed, self._n_jobs, 1 / self._copies)
        parents = Pattern.from_graph(net, completed.columns).parents
        charged, free = (
            FamilyScores(counts, own).total(parents) for own in (self._search.scorer, "loglik")
        )
        return float(net.graph["em"]["log_likelihood"][-1] + charged - free)
