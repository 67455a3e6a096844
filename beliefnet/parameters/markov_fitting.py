"""`fit` for a Markov network: which factors it has, and the marginals that they must match."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from beliefnet._arguments import generator
from beliefnet._arrays import Floats, check_size, starts
from beliefnet._labels import Label, Labels, canonical, canonical_key, listing
from beliefnet._progress import progress_bar
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.data.statistics import Statistics
from beliefnet.errors import ConvergenceWarning, DataError, InvalidNetworkError, warn
from beliefnet.inference.exact.completion import Expectations
from beliefnet.inference.exact.planner import Planner, Task
from beliefnet.inference.factor_graph import FactorGraph
from beliefnet.inference.markov_numbering import NumberedMarkov, like_conditionals
from beliefnet.network.factor import Factor
from beliefnet.network.markov import is_markov, markov_network, states_in
from beliefnet.parameters.anderson import Anderson
from beliefnet.parameters.em import remedy_for_learning
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.priors import pseudo_count
from beliefnet.parameters.proportional import ProportionalFit
from beliefnet.tables.columns import is_measured

_EXPECTED_PASSES = 1_000  # over the tree, in the time that compiled ones would take
_ROUNDING = 1e-13  # of the objective

_States: TypeAlias = Mapping[Label, Labels]  # in canonical order, which numbers the nodes
#: Gives the counts of all the factors' entries, and the log-likelihood, under the factors so far.
_Counts: TypeAlias = Callable[[], tuple[Floats, float]]


def fit_markov(g: nx.Graph, rows: CodedTable | Statistics, options: FitOptions) -> nx.Graph:
    """A copy of `g` with the factors of highest likelihood."""
    states = _states(rows)
    number, n_states = {node: i for i, node in enumerate(states)}, list(map(len, states.values()))
    order = _order(g, number, n_states, options.max_tree_size)
    named = _scopes(g)
    for own in named:
        what, size = f"the factor over {listing(own)}", math.prod(len(states[n]) for n in own)
        check_size(f"{what} would have", size, options.max_size, "give its nodes fewer edges")
    scopes = [tuple(sorted(number[node] for node in own)) for own in named]
    fit, fitted = ProportionalFit(scopes, n_states, order), g.copy()
    with remedy_for_learning():
        counts = _counts(rows, states, fit, options)
    fitted.graph["ipf"] = _iterate(fit, counts, options)
    fitted.graph["factors"] = [
        Factor({node: states[node] for node in own}, table.transpose(_ranks(own)))
        for own, table in zip(named, fit.tables, strict=True)
    ]
    return fitted


def _states(rows: CodedTable | Statistics) -> _States:
    states = dict(zip(rows.columns, rows.states, strict=True))
    if continuous := [node for node, own in states.items() if is_measured(own)]:
        raise DataError(
            f"a Markov network has only discrete nodes, but {listing(continuous)} is continuous; "
            "bin it with discretize, or fit a DiGraph"
        )
    return {node: states[node] for node in canonical(states)}


def _order(g: nx.Graph, number: Mapping[Label, int], sizes: list[int], limit: int) -> list[int]:
    if loops := list(nx.nodes_with_selfloops(g)):
        raise InvalidNetworkError(f"{listing(loops)} has an edge to itself; remove it")
    links = sorted(tuple(sorted(number[node] for node in edge)) for edge in g.edges)
    task = Task((*links, *zip(range(len(sizes)))), tuple(sizes))
    with remedy_for_learning():
        return Planner(FactorGraph(sizes, []), limit).order(task, _EXPECTED_PASSES).order


def _scopes(g: nx.Graph) -> list[Labels]:
    """The maximal cliques; or the factors' own scopes, mended after any edits to the graph."""
    if not is_markov(g):
        return sorted((tuple(canonical(own)) for own in nx.find_cliques(g)), key=canonical_key)
    states_in(g.graph["factors"])
    kept = [
        own
        for own in (tuple(factor.variables) for factor in g.graph["factors"])
        if own and own[0] in g and all(g.has_edge(*pair) for pair in combinations(own, 2))
    ]
    covered = {frozenset(part) for own in kept for n in (1, 2) for part in combinations(own, n)}
    parts = [*g.edges, *zip(nx.isolates(g))]
    return kept + canonical(tuple(canonical(own)) for own in parts if frozenset(own) not in covered)


def _ranks(nodes: Labels) -> list[int]:
    return list(map(canonical(nodes).index, nodes))


def _counts(
    rows: CodedTable | Statistics, states: _States, fit: ProportionalFit, options: FitOptions
) -> _Counts:
    if isinstance(rows, CodedTable):
        if rows.blank_columns():
            return _expected_counts(rows, states, fit, options)
        rows = RowCounter(rows)
    column = list(map(rows.columns.index, states))
    tables = rows.tables([[column[variable] for variable in scope] for scope in fit.scopes])
    counts = np.concatenate(tables, axis=None)
    return lambda: (counts, float(counts @ fit.logs))


def _expected_counts(
    table: CodedTable, states: _States, fit: ProportionalFit, options: FitOptions
) -> _Counts:
    """The E step of EM. Each sweep is then an M step, which raises the likelihood."""
    axes = list(states.items())
    flat = zip(fit.scopes, fit.tables, strict=True)
    factors = [Factor(dict(axes[v] for v in scope), own) for scope, own in flat]
    network = NumberedMarkov(markov_network(states, factors))
    expectations = Expectations(network, table, options.max_tree_size)
    if (table.codes < 0).all(axis=1).any():  # flat factors would leave hidden states all alike
        fit.shift(generator(options.seed).uniform(-1, 1, len(fit.logs)))

    def counts() -> tuple[Floats, float]:
        tables, log_scale = like_conditionals(zip(fit.scopes, fit.tables, strict=True))
        cells, logs = expectations.under(np.concatenate([own for _, own in tables], axis=None))
        return cells, logs + log_scale * cells[: fit.tables[0].size].sum()

    return counts


def _sweeps(fit: ProportionalFit, counts: _Counts, imagined: float) -> Iterator[float]:
    """The error of each. Between sweeps it leaps ahead, and goes back if the objective fell.

    A prior is `imagined` rows spread evenly, since factors must agree on the nodes that they share.
    """
    sizes = [table.size for table in fit.tables]
    prior, bounds = np.repeat(imagined / np.array(sizes), sizes), starts(sizes)[1:-1]
    anderson, best, leap = Anderson(), -math.inf, None
    while True:
        cells, log_likelihood = counts()
        objective = log_likelihood + prior @ (start := fit.logs)
        if leap is not None and not objective >= best - _ROUNDING * abs(best):
            fit.shift(-leap)
            anderson, leap = Anderson(), None
            continue
        shares = (cells + prior) / (cells[: sizes[0]].sum() + imagined)
        pieces = zip(np.split(shares, bounds), fit.tables, strict=True)
        yield fit.sweep([piece.reshape(table.shape) for piece, table in pieces])
        if best > -math.inf:  # the first sweep, which brings the zeros, shows no trend
            fit.shift(leap := anderson.leap(start, fit.logs, np.sqrt(shares)))
        best = objective


def _iterate(fit: ProportionalFit, counts: _Counts, options: FitOptions) -> dict[str, Any]:
    largest = max(table.size for table in fit.tables)
    imagined = largest * pseudo_count(options.prior, largest)
    sweeps, errors = _sweeps(fit, counts, imagined), [math.inf]
    with progress_bar("Fitting", None, options.progress) as bar:
        while errors[-1] > options.tolerance and len(errors) <= options.max_iterations:
            errors.append(next(sweeps))
            bar.update()
    if not (converged := errors[-1] <= options.tolerance):
        warn(
            f"the fit had not converged when it stopped at max_iterations={len(errors) - 1}: a "
            f"marginal was still {errors[-1]:.2g} from the data's; raise that or tolerance"
            + ", or give a prior"
            * (not imagined),
            ConvergenceWarning,
        )
    return {"error": errors[1:], "converged": converged, "iterations": len(errors) - 1}
