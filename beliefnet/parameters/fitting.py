"""`fit` and `update`: the tables of a given structure, from a user's rows."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_choice
from beliefnet._arrays import BLANK
from beliefnet._labels import Label, Labels, canonical, check_known, listing
from beliefnet._progress import long_call
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable, encode
from beliefnet.data.sources import (
    check_none_empty,
    check_observational,
    coded_table,
    distributed_statistics,
    with_forced,
)
from beliefnet.data.statistics import Statistics
from beliefnet.errors import ArgumentError, DataError, InvalidNetworkError, warns_once
from beliefnet.graph.dag import check_dag
from beliefnet.graph.roles import marked
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT, MAX_TABLE_SIZE
from beliefnet.network.distribution import Distribution
from beliefnet.network.markov import is_undirected
from beliefnet.network.validation import (
    check_measured,
    conditionals_of,
    known_states,
    numeric_states,
    unmeasured,
)
from beliefnet.parameters.estimation import fit_rows, fit_statistics
from beliefnet.parameters.experts import imagined_counts
from beliefnet.parameters.informed import (
    Known,
    fit_informed,
    gates_of,
    states_in_gates,
    without_arcs_into,
)
from beliefnet.parameters.markov_fitting import fit_markov
from beliefnet.parameters.options import EM_ITERATIONS, EM_TOLERANCE, FitOptions
from beliefnet.parameters.priors import Expert, Prior
from beliefnet.parameters.regression import gaussian_from_moments
from beliefnet.parameters.tables import cpt_from_counts
from beliefnet.tables.columns import LINEAR, Table, check_not_empty, columns_of, is_distributed
from beliefnet.tables.dataset import Dataset

Hidden: TypeAlias = Mapping[Label, Iterable[Label] | None]


@warns_once
@long_call
def fit(
    g: nx.Graph,
    data: Table,
    *,
    prior: Prior = None,
    weights: Any = None,
    hidden: Hidden | None = None,
    start: Literal["tables"] | None = None,
    seed: Seed = 0,
    max_iterations: int = EM_ITERATIONS,
    tolerance: float = EM_TOLERANCE,
    max_size: int = MAX_TABLE_SIZE,
    max_tree_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> nx.DiGraph:
    """A copy of `g` with a table on each node, estimated by counting.

    `prior` is None, "laplace", "bdeu", `BDeu(...)`, `Dirichlet(...)` or `Expert(...)`. Without the
    last, a parent configuration that never occurs gets a uniform row. `weights` is a number for
    each row, or the name of a column of them. No table may have more than `max_size` entries.

    A node that has a table keeps its states, in their order, unless the rows hold others.

    A node that is continuous, in `g` or in a `Dataset`, gets a regression on its parents, to which
    `prior` does not apply. A `Distribution` stays as it is. A noisy gate stays one, fitted by EM.

    With blank cells, or with `hidden` nodes that have no column, the counts are the expected ones
    of EM, whose history is left in `net.graph["em"]`. `hidden` maps each to its states, or to None
    if it is continuous. EM stops once a round gains less than `tolerance` of the objective. Hidden
    nodes start from `seed`. EM needs exact inference, on a junction tree of at most `max_tree_size`
    entries. The hidden nodes are listed in `net.graph["latents"]`, and stay hidden in a later fit
    that has no column for them. With `start="tables"`, EM begins at the conditionals that `g` has,
    and keeps their zeros.

    An undirected graph gives a Markov network, by iterative proportional fitting: with the scopes
    of its own factors, or else with a factor for each maximal clique. It stops once no marginal is
    further than `tolerance` from the data's, and leaves its history in `net.graph["ipf"]`.

    >>> import beliefnet as bn
    >>> net = fit(nx.DiGraph([("good", "touch")]), bn.datasets.load_watermelon())
    >>> net.nodes["touch"]["cpt"].probability("hard", given={"good": "yes"})
    0.75
    """
    check_choice("start", start, (None, "tables"))
    if hidden is None and isinstance(g, nx.Graph):
        hidden = _fitted_latents(g, data)
    if is_undirected(g):
        if start or isinstance(prior, Expert):
            raise ArgumentError(
                'a Markov network takes neither start="tables" nor prior=Expert(...); leave it out'
            )
        options = FitOptions(
            prior, max_size, max_tree_size, seed, progress, max_iterations, tolerance
        )
        return _fit_undirected(g, Dataset(data, weights=weights), hidden, options)
    check_dag(g)
    expert, prior = (prior, None) if isinstance(prior, Expert) else (None, prior)
    options = FitOptions(prior, max_size, max_tree_size, seed, progress, max_iterations, tolerance)
    data = Dataset(data, weights=weights)
    # A Distribution is code, with nothing to estimate. Its column is read only as a parent.
    written = {node: own for node, own in g.nodes(data="cpt") if isinstance(own, Distribution)}
    free, gates = without_arcs_into(g, written), gates_of(g)
    known = _known(g, expert, start == "tables", max_tree_size)
    if is_distributed(data.frame):
        if hidden or gates:
            needy = "hidden nodes" if hidden else "noisy gates"
            raise ArgumentError(f"{needy} need a pandas DataFrame, not a Dask one")
        statistics = distributed_statistics(data, canonical(g), numeric_states(g), known_states(g))
        known.check_states(dict(zip(statistics.columns, statistics.states, strict=True)))
        fitted = known.added_to(fit_statistics(free, statistics, options))
    else:
        table = with_hidden_columns(g, data, {} if hidden is None else hidden)
        if written and (blank := table.blank_columns()):
            raise DataError(
                f"there are blank cells in {listing(blank)}, and EM cannot sum them out of the "
                f"Distribution of {listing(written, 6)}; drop those rows"
            )
        if gates or known.conditionals:
            fitted = fit_informed(free, table, options, known)
        else:
            fitted = fit_rows(free, table, options)
    fitted.add_edges_from(g.in_edges(written, data=True))
    nx.set_node_attributes(fitted, written, "cpt")
    return _with_latents(fitted, g, hidden)


def _fit_undirected(
    g: nx.Graph, data: Dataset, hidden: Hidden | None, options: FitOptions
) -> nx.Graph:
    check_observational(data, "a Markov network")
    rows: CodedTable | Statistics
    if not is_distributed(data.frame):
        rows = with_hidden_columns(g, data, {} if hidden is None else hidden)
    elif hidden:
        raise ArgumentError("hidden nodes need a pandas DataFrame, not a Dask one")
    else:
        rows = distributed_statistics(data, canonical(g), numeric_states(g), known_states(g))
    return _with_latents(fit_markov(g, rows, options), g, hidden)


def _fitted_latents(g: nx.Graph, data: Table) -> Hidden:
    """The hidden nodes of an earlier fit, whose states need not be given again."""
    states, conditionals = known_states(g), dict(g.nodes(data="cpt"))
    return {n: states.get(n) for n in unmeasured(g, data) if n in states or conditionals[n]}


def _with_latents(fitted: nx.Graph, g: nx.Graph, hidden: Hidden | None) -> nx.Graph:
    if hidden:
        latents = {*marked(g, "latents"), *hidden}
        fitted.graph["latents"] = [node for node in g if node in latents]
    return fitted


def _known(g: nx.DiGraph, expert: Expert | None, is_start: bool, max_size: int) -> Known:
    if expert is None and not is_start:
        return Known({}, {}, False)
    if bare := [node for node, own in g.nodes(data="cpt") if own is None]:
        option = 'start="tables"' if is_start else "prior=Expert(...)"
        raise InvalidNetworkError(
            f"{option} uses the graph's own tables, but {listing(bare, 6)} has none; give it a CPT"
        )
    own = conditionals_of(g)
    return Known(own, imagined_counts(g, own, expert, max_size) if expert else {}, is_start)


@warns_once
@long_call
def update(
    net: nx.DiGraph, data: Table, *, weights: Any = None, progress: bool = True
) -> nx.DiGraph:
    """A copy of a fitted network with complete new rows added to its counts and moments.

    The result equals one `fit` on the old and the new rows together. After EM, the old rows keep
    the expected counts that they had. A state that the network does not have is refused.

    >>> import beliefnet as bn
    >>> melons, g = bn.datasets.load_watermelon(), nx.DiGraph([("good", "touch")])
    >>> updated = update(fit(g, melons[:10]), melons[10:])
    >>> updated.nodes["touch"]["cpt"] == fit(g, melons).nodes["touch"]["cpt"]
    True
    """
    cpts, data = conditionals_of(net), Dataset(data, weights=weights)
    check_measured(net, data, "fit the old and the new rows together")
    for node, cpt in cpts.items():
        kept = getattr(cpt, "counts", getattr(cpt, "moments", None))
        if kept is None and not isinstance(cpt, Distribution):
            raise InvalidNetworkError(
                f"the table of {node!r} has no counts to add to; update needs a network that came "
                "from fit or learn (of the file formats, only JSON keeps counts)"
                if isinstance(cpt, CPT)
                else f"the {type(cpt).__name__} of {node!r} has no "
                f"{'counts' if cpt.states else 'moments'} to add to; fit the old and the new rows "
                "together"
            )
    statistics = _new_rows(data, {node: cpt.states or LINEAR for node, cpt in cpts.items()})
    position = {node: i for i, node in enumerate(cpts)}
    updated = net.copy()
    updated.graph.pop("em", None)  # the history of other tables
    for node, cpt in cpts.items():
        if rows := statistics and statistics.unforced(position[node]):
            family = [position[name] for name in (*cpt.parents, node)]
            updated.nodes[node]["cpt"] = _updated(cpt, rows, family)
    return updated


def _new_rows(data: Dataset, states: dict[Label, Labels]) -> Statistics | None:
    """None if no row counts."""
    if is_distributed(data.frame):
        from beliefnet.data.counting.cluster import ClusterCounter

        return ClusterCounter(data.frame, list(states), states, {})
    has_weight = data.weights is None or data.weights.any()
    data = data._weighed() if has_weight else data
    table = with_forced(encode(data.frame, list(states), states, weights=data.weights), data)
    if blank := table.blank_columns():
        raise DataError(
            f"there are blank cells in {listing(blank)}; update needs complete rows, so fit the "
            "old and the new rows together"
        )
    return RowCounter(table) if has_weight and table.n_rows else None


def _updated(cpt: Any, statistics: Any, family: list[int]) -> Conditional:
    if isinstance(cpt, CPT):
        counts = cpt.counts + statistics.tables([family])[0]
        return cpt_from_counts(cpt.node, cpt.states, cpt.parents, counts, cpt.prior or 0.0)
    if isinstance(cpt, Distribution):
        return cpt
    moments = cpt.moments.plus(statistics.moments(*statistics.by_kind(family)))
    return gaussian_from_moments(cpt.node, cpt.parents, moments)


def with_hidden_columns(g: nx.DiGraph, data: Dataset, hidden: Hidden) -> CodedTable:
    """The graph's columns, and after them a blank one for each hidden node."""
    if not isinstance(hidden, Mapping):
        raise ArgumentError(f"hidden must be a dict of node: states; got {hidden!r}")
    check_known(hidden, g)
    if present := [node for node in hidden if node in columns_of(data.frame)]:
        raise DataError(f"{listing(present)} is declared hidden, but has a column; drop that first")
    seen = canonical(node for node in g if node not in hidden)
    if unsaid := [node for node in unmeasured(g, data) if node not in hidden]:
        raise DataError(f"the latent {listing(unsaid)} has no column; give it states in `hidden`")
    table = coded_table(data, seen, numeric_states(g))
    check_not_empty(table.n_rows, len(seen))
    check_none_empty(table, "drop it, or declare it hidden")
    table = table.preferring(states_in_gates(g) | known_states(g))
    if not hidden:
        return table
    names = canonical(hidden)
    blank = np.full((len(names), table.n_rows), BLANK, dtype=np.int16)
    states = [_hidden_states(node, hidden[node]) for node in names]
    numbers = {
        i: np.full(table.n_rows, np.nan) for i, own in enumerate(states, len(seen)) if own == LINEAR
    }
    codes = np.vstack([table.codes, blank])
    return CodedTable(
        (*seen, *names),
        (*table.states, *states),
        codes,
        {**table.numbers, **numbers},
        table.weights,
        table.forced,
    )


def _hidden_states(node: Label, states: Iterable[Label] | None) -> Labels:
    if states is None:
        return LINEAR
    if isinstance(states, str | set) or not isinstance(states, Iterable) or not (own := (*states,)):
        raise ArgumentError(
            f"hidden must give {node!r} a list of states, or None if it is continuous; "
            f"got {states!r}"
        )
    return own
