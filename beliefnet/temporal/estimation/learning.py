"""`learn`: the arcs within and between slices, by any search on rows beside their predecessors."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_integer
from beliefnet._arrays import Integers, check_size
from beliefnet._labels import Label, Labels, as_nodes, canonical, check_known, listing
from beliefnet._progress import long_call
from beliefnet.data.collinearity import warn_of_numbers
from beliefnet.data.counting.memory import RowCounter, state_totals
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import coded_table
from beliefnet.data.sparsity import warn_of_states
from beliefnet.errors import ConstraintError, DataError, quietly, warns_once
from beliefnet.graph.equivalence import Pattern
from beliefnet.graph.slices import Lagged, Slices, name_of, shifted, slice_of
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.learning.preparation import prepare
from beliefnet.learning.structural_em import MAX_STRUCTURES, structural_em
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.priors import Prior
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.family import Scorer
from beliefnet.search.constraints import Constraints
from beliefnet.search.hill_climbing import hill_climb
from beliefnet.search.specs import ChosenSearch, Search
from beliefnet.tables.bin_labels import BinLabels
from beliefnet.tables.columns import Table, check_not_empty
from beliefnet.tables.discretization import DEFAULT_BINS, Bins
from beliefnet.temporal.estimation.fitting import Estimator
from beliefnet.temporal.estimation.lagging import lagged_table, values_of
from beliefnet.temporal.panel import Panel
from beliefnet.temporal.steps import Steps

_ENOUGH_SEQUENCES = 50  # for the early slices to get arcs of their own
_MOST_COLUMNS = 2**11


@warns_once
@long_call
def learn(
    data: Table,
    *,
    order: int = 1,
    sequence: Label = None,
    continuous: Any = None,
    nonlinear: Any = None,
    search: str | Search = "auto",
    scorer: str | Scorer | None = None,
    prior: Prior = "bdeu",
    constraints: Constraints | None = None,
    target: Label = None,
    bins: Bins = DEFAULT_BINS,
    binning: str = "auto",
    initial_bins: int | None = None,
    labels: BinLabels = None,
    keep: Any = None,
    max_size: int = MAX_TABLE_SIZE,
    max_tree_size: int = MAX_TREE_SIZE,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """A dynamic network over slices 0 ... `order`, from a table as it comes.

    The last slice is searched on each row beside the `order` rows before it in its sequence. A
    column that differs only between sequences is a static node. An early slice has those of the
    last one's arcs that fit, unless 50 complete sequences or more score others better.

    `constraints` name nodes, such as ("rain", 0), and bind the arcs into the last slice. In a tier,
    a bare name is its node in that slice. The other options are those of `beliefnet.learn`.

    >>> import beliefnet as bn
    >>> days = bn.temporal.sample(bn.datasets.load_umbrella(), 2000, seed=0)
    >>> sorted(learn(days).edges)
    [(('rain', 0), ('rain', 1)), (('rain', 0), ('umbrella', 0)), (('rain', 1), ('umbrella', 1))]
    """
    options = FitOptions(prior, max_size, max_tree_size, seed, progress)
    panel = Panel(data, sequence)
    dataset = panel.without_sequence(continuous, nonlinear)
    check_not_empty(*dataset.frame.shape)
    size = (check_integer("order", order) + 1) * len(dataset.columns)
    check_size("the slices would have", size, _MOST_COLUMNS, "lower the order", "nodes")
    if panel.lengths.max() <= order:
        raise DataError(
            f"no sequence has the {order + 1} steps that a network of order {order} needs"
        )
    named = map(name_of, constraints.nodes if isinstance(constraints, Constraints) else [])
    kept = [*as_nodes(keep), *(name for name in named if name in dataset.columns)]
    dataset, binned, left_out = prepare(
        dataset,
        target=target,
        bins=bins,
        binning=binning,
        initial_bins=initial_bins,
        labels=labels,
        keep=kept,
    )
    table = coded_table(dataset)
    warn_of_states(table.columns, table.states, state_totals(table), kept)
    if table.numbers and not table.blank_columns():
        warn_of_numbers(RowCounter(table))

    searches = _Searches(panel, table, (search, scorer, target), options, n_jobs)
    g = searches.dynamic_graph(order, constraints)
    in_order = nx.DiGraph(**g.graph, binned=binned, left_out=left_out)
    places = {name: place for place, name in enumerate(dataset.columns)}
    in_order.add_nodes_from(
        sorted(g, key=lambda own: (_slice_or_before(own), places[name_of(own)]))
    )
    in_order.add_edges_from(g.edges)
    return Estimator(Slices(in_order), panel, dataset, {}, None, options).fitted()


class _Searches:
    def __init__(
        self,
        panel: Panel,
        table: CodedTable,
        search: tuple[str | Search, str | Scorer | None, Label],
        options: FitOptions,
        n_jobs: int | None,
    ) -> None:
        self._steps: Steps = panel.steps_of(values_of(table))
        self._names: Labels = table.columns
        self._states = table.states
        self._search = search
        self._options = options
        self._n_jobs = n_jobs
        lows, highs = (own.reduceat(self._steps.values, panel.starts) for own in (np.fmin, np.fmax))
        is_static = ~(lows < highs).any(axis=0) & (np.fmin.reduce(lows) < np.fmax.reduce(highs))
        # One reading in each sequence shows nothing, unless it is always in the first row.
        is_read = ~np.isnan(self._steps.values)
        n_read = np.add.reduceat(is_read, panel.starts, dtype=np.int64)
        is_repeated = 2 * (n_read > 1).sum(axis=0) >= (n_read > 0).sum(axis=0)
        is_static &= is_repeated | ~is_read[panel.times > 0].any(axis=0)
        self._static = np.flatnonzero(is_static & (not is_static.all())).tolist()
        self._steps.values[:, self._static] = lows[:, self._static].repeat(panel.lengths, axis=0)

    def dynamic_graph(self, order: int, constraints: Constraints | None) -> nx.DiGraph:
        steps, variables = self._steps, self._variables(order)
        if isinstance(constraints, Constraints):
            tiers = [
                frozenset((own, order) if (own, order) in variables else own for own in tier)
                for tier in constraints.tiers
            ]
            constraints = replace(constraints, tiers=tuple(tiers))
        g = self._arcs_into(order, variables, np.flatnonzero(steps.times >= order), constraints)
        repeating = list(g.edges)
        for early in range(order):
            arcs = [(shifted(u, early - order), shifted(v, early - order)) for u, v in repeating]
            arcs = [(u, v) for u, v in arcs if u in g]
            rows = np.flatnonzero(steps.times == early)
            is_free = (
                constraints is None and not steps.n_blank.any() and len(rows) >= _ENOUGH_SEQUENCES
            )
            g.add_edges_from(self._better(early, rows, arcs) if is_free else arcs)
        firsts = np.flatnonzero(steps.times == 0)
        if len(self._static) > 1 and len(firsts) >= _ENOUGH_SEQUENCES and constraints is None:
            variables = {self._names[name]: Lagged(name, 0) for name in self._static}
            g.add_edges_from(self._arcs_into(None, variables, firsts, None).edges)
        return g

    def _variables(self, last: int) -> dict[Label, Lagged]:
        """The nodes up to a slice, as that slice sees them."""
        found = {
            label if name in self._static else (label, t): Lagged(
                name, (last - t) * (name not in self._static)
            )
            for (name, label), t in product(enumerate(self._names), range(last + 1))
        }
        return {node: found[node] for node in canonical(found)}

    def _better(self, early: int, rows: Integers, arcs: list[Any]) -> list[Any]:
        """The arcs that an early slice's own rows give, if they score better than these."""
        variables = self._variables(early)
        found, given = quietly(self._arcs_into)(early, variables, rows, None), nx.DiGraph(arcs)
        given.add_nodes_from(variables)
        table = lagged_table(self._steps, self._states, variables, rows)
        scores = FamilyScores(RowCounter(table), self._search[1] or "bic")
        ours, theirs = (
            scores.total(Pattern.from_graph(g, table.columns).parents) for g in (found, given)
        )
        return list(found.edges) if ours > theirs + scores.tolerance else arcs

    def _arcs_into(
        self,
        last: int | None,
        variables: Mapping[Label, Lagged],
        rows: Integers,
        constraints: Constraints | None,
    ) -> nx.DiGraph:
        """A graph over `variables`, with arcs only into the slice `last`."""
        table = lagged_table(self._steps, self._states, variables, rows)
        search, scorer, target = self._search
        present = [node for node in variables if slice_of(node) == last]
        past = [node for node in variables if slice_of(node) != last]
        target = (
            None
            if target is None
            else next((n for n in present if name_of(n) == target), present[0])
        )
        # Tests, and the completion of blanks, need a model of the past too. Scores do not.
        has_blanks = bool(table.blank_columns())
        spec = ChosenSearch(search, scorer, None, target).spec
        rules = _in_time(constraints, past, present, has_blanks or spec.pattern is not None)
        if spec.is_directed:
            found = self._run(ChosenSearch(search, scorer, rules, target), table)
        else:
            # Its arcs are turned forwards, and a climb mends what that spoils.
            free = self._run(ChosenSearch(search, scorer, constraints), table)
            start = nx.DiGraph((v, u) if v in past else (u, v) for u, v in free.edges)
            start = start.edge_subgraph(start.in_edges(present))
            found = self._run(ChosenSearch(partial(hill_climb, start=start), scorer, rules), table)
            found.graph["search"] = free.graph["search"]
        g = nx.empty_graph(variables, nx.DiGraph)
        g.graph.update(
            {key: found.graph[key] for key in ("search", "scorer") if key in found.graph}
        )
        g.add_edges_from(found.in_edges(present))
        return g

    def _run(self, search: ChosenSearch, table: CodedTable) -> nx.DiGraph:
        options, n_jobs = self._options, self._n_jobs
        if table.blank_columns():
            return structural_em(table, search, options, MAX_STRUCTURES, n_jobs)
        return search(
            search.reading(table, n_jobs), options.seed, n_jobs, progress=options.progress
        )


def _in_time(
    constraints: Constraints | None, past: list[Label], present: list[Label], models_past: bool
) -> Constraints:
    """The user's constraints, with no arc from the present into the past."""
    own = Constraints() if constraints is None else constraints
    if not isinstance(own, Constraints):
        raise ConstraintError(f"constraints must be a Constraints object; got {own!r}")
    check_known(own.nodes, [*past, *present], "node", ConstraintError)
    if wrong := [arc for arc in own.required if arc[1] in past]:
        raise ConstraintError(
            f"a required arc must end in the last slice, unlike {listing(wrong, 3)}"
        )
    barred = [(u, v) for u in present + past * (not models_past) for v in past if u != v]
    return Constraints(
        required=own.required,
        forbidden=[*own.forbidden, *barred],
        allowed=own.allowed,
        tiers=own.tiers,
        max_parents=own.max_parents,
    )


def _slice_or_before(node: Label) -> int:
    return -1 if (own := slice_of(node)) is None else own
