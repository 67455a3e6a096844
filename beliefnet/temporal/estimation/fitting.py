"""`fit`: the conditionals of a dynamic structure, from sequences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_choice, generator
from beliefnet._labels import Label, Labels, as_nodes, check_known, listing
from beliefnet._progress import long_call
from beliefnet.data.counting.memory import RowCounter
from beliefnet.errors import ArgumentError, DataError, InvalidNetworkError, quietly, warns_once
from beliefnet.graph.slices import Lagged, Slices, name_of
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import MAX_TABLE_SIZE, check_table_size
from beliefnet.network.distribution import Distribution
from beliefnet.network.validation import check_no_continuous_causes, validate
from beliefnet.parameters.estimation import check_linear_if_blank, fit_families
from beliefnet.parameters.fitting import with_hidden_columns
from beliefnet.parameters.gaussian_em import first_completion
from beliefnet.parameters.informed import gates_of
from beliefnet.parameters.options import EM_ITERATIONS, EM_TOLERANCE, FitOptions
from beliefnet.parameters.priors import Dirichlet, Prior
from beliefnet.parameters.regression import gaussian_from_rows, parameters_beside
from beliefnet.tables.columns import LINEAR, Table, columns_of, is_measured
from beliefnet.tables.dataset import Dataset
from beliefnet.temporal.estimation.em import TiedEM
from beliefnet.temporal.estimation.lagging import lagged_table, values_of
from beliefnet.temporal.estimation.ties import PARTS, Tie, ties_of
from beliefnet.temporal.panel import Panel
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Family, Template


@warns_once
@long_call
def fit(
    g: nx.DiGraph,
    data: Table,
    *,
    sequence: Label = None,
    hidden: Any = None,
    continuous: Any = None,
    nonlinear: Any = None,
    prior: Prior = None,
    fixed: Any = None,
    start: str | None = None,
    seed: Seed = 0,
    max_iterations: int = EM_ITERATIONS,
    tolerance: float = EM_TOLERANCE,
    max_size: int = MAX_TABLE_SIZE,
    max_tree_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> nx.DiGraph:
    """A copy of the dynamic graph `g`, with a conditional on each node.

    The last slice is fitted on every step that it stands for. An early node with the same parents
    as its twin there shares the twin's parameters. Any other is fitted on its own step of each
    sequence or, if it is continuous and those are too few, on all the rows.

    `hidden` maps each name that has no column to its states, or to None if it is continuous. A name
    that has a conditional needs no mention. Hidden names and blank cells go through EM, which
    starts from `g`'s conditionals if it has them all. `start` insists on "tables" or on "data".

    `fixed` lists the nodes, or names, to leave alone. As a dict, it gives for each linear Gaussian
    one some of "intercept", "slopes" and "variance". A variance that was given as 0 or as infinite
    fixes its node, and a diffuse hidden name keeps the slopes that other names have on it. The
    other options are those of `beliefnet.fit` and of a `Dataset`.

    >>> import pandas as pd
    >>> days = pd.DataFrame({"sky": ["sun", "sun", "rain", "sun", "sun", "sun"]})
    >>> dbn = fit(nx.DiGraph([(("sky", 0), ("sky", 1))]), days)
    >>> dbn.nodes["sky", 1]["cpt"].probability("rain", {("sky", 0): "sun"})
    0.25
    """
    options = FitOptions(prior, max_size, max_tree_size, seed, progress, max_iterations, tolerance)
    check_choice("start", start, (None, "tables", "data"))
    slices, panel = Slices(g), Panel(data, sequence)
    unseen = _hidden_states(slices, panel, hidden, continuous)
    if not isinstance(continuous, bool | None):
        continuous = [name for name in as_nodes(continuous) if name not in unseen]
    dataset = Dataset(panel.dataset, continuous=continuous, nonlinear=nonlinear)
    return Estimator(slices, panel, dataset, unseen, fixed, options).fitted(start)


class Estimator:
    """A dynamic structure and its rows. Its conditionals come as lists, with one for each tie."""

    def __init__(
        self,
        slices: Slices,
        panel: Panel,
        dataset: Dataset,
        hidden: Mapping[Label, Any],
        fixed: Any,
        options: FitOptions,
    ) -> None:
        panel.check_apart_from(slices)
        self.slices, self._options, self._names = slices, options, _name_graph(slices, hidden)
        if gates := gates_of(slices.graph):
            raise InvalidNetworkError(
                f"temporal.fit cannot fit the gates {listing(gates, 6)}; replace each by its "
                "to_cpt(), or unroll the network and use beliefnet.fit"
            )
        table = with_hidden_columns(self._names, dataset, hidden)
        table = table.select([table.columns.index(name) for name in slices.names])
        self.states: tuple[Labels, ...] = table.states
        self.steps = panel.steps_of(values_of(table), slices)
        numeric = {node for node in slices.graph if is_measured(self._states_of(node))}
        written = [
            node for node, own in slices.graph.nodes(data="cpt") if isinstance(own, Distribution)
        ]
        check_no_continuous_causes(nx.restricted_view(slices.graph, written, []), numeric)
        if panel.lengths.max() <= slices.order:
            raise DataError(
                f"no sequence has the {slices.order + 1} steps that the last slice needs"
            )
        if self.steps.n_blank.any():
            check_linear_if_blank(table)
        self.ties = list(ties_of(slices, self.states, panel.lengths, fixed, set(hidden)))

    def fitted(self, start: str | None = None) -> nx.DiGraph:
        if not self.steps.n_blank.any():
            return self.network(self.counted(self.steps, self._options.prior))
        unusable = [self._node(tie) for tie in self.ties if not self._can_start(tie)]
        if unusable and start == "tables":
            raise ArgumentError(
                f'start="tables" needs a conditional on {listing(unusable, 6)} that matches the '
                "arcs, and the states in the data"
            )
        if unusable or start == "data":
            return self.after_em(self.first_guess(self.completed()))
        return self.after_em([tie.own for tie in self.ties])

    def after_em(self, cpts: Sequence[Conditional]) -> nx.DiGraph:
        em = self.em(cpts, self.steps)
        cpts, history = em.run(cpts, self._options)
        em.warn_of(cpts)
        return history.attached(self.network(cpts), [])

    def em(self, cpts: Sequence[Conditional], steps: Steps) -> TiedEM:
        template = Template(self.network(cpts))
        if curved := template.nonlinear():
            raise DataError(
                f"there are blank cells, and EM cannot sum them out of {listing(curved, 6)}"
            )
        return TiedEM(template, steps, self.ties, self._options.max_tree_size)

    def completed(self) -> Steps:
        """With rough values in the blanks."""
        variables = {label: Lagged(name, 0) for name, label in enumerate(self.slices.names)}
        table = lagged_table(self.steps, self.states, variables, None)
        table = first_completion(self._names, table, generator(self._options.seed))
        return replace(self.steps, values=values_of(table))

    def first_guess(self, steps: Steps) -> list[Conditional]:
        """From completed steps, smoothed so that every row is possible."""
        return quietly(self.counted)(steps, Dirichlet(0.5))

    def counted(self, steps: Steps, prior: Prior) -> list[Conditional]:
        """From steps that have no blanks."""
        return [
            tie.own if tie.held == PARTS else self._counted(tie, steps, prior) for tie in self.ties
        ]

    def network(self, cpts: Sequence[Conditional]) -> nx.DiGraph:
        slices, dbn = self.slices, self.slices.graph.copy()
        dbn.graph.pop("em", None)
        for tie, cpt in zip(self.ties, cpts, strict=True):
            for phase in tie.phases:
                node, parents = slices.node(tie.name, phase), slices.nodes_of(tie.parents, phase)
                own = cpt if node == cpt.node else Family(cpt, tie.parents).renamed(node, parents)
                dbn.nodes[node]["cpt"] = own
        validate(dbn)
        return dbn

    def _counted(self, tie: Tie, steps: Steps, prior: Prior) -> Conditional:
        slices, family = self.slices, [*tie.parents, Lagged(tie.name, 0)]
        nodes = slices.nodes_of(family, tie.phases[-1])
        phases = slices.phases_at(steps.times)
        rows = phases >= tie.phases[0] if tie.borrows else np.isin(phases, tie.phases)
        check_table_size(
            nodes[-1], [len(self.states[i]) for i, _ in family], self._options.max_size
        )
        variables = dict(zip(nodes, family, strict=True))
        statistics = RowCounter(lagged_table(steps, self.states, variables, np.flatnonzero(rows)))
        if not tie.held:
            return fit_families(statistics, [tuple(range(len(family)))], prior)[0]
        moments = statistics.moments(*statistics.by_kind(range(len(family))))
        parameters = parameters_beside(moments, tie.own._rows, tie.held)
        return gaussian_from_rows(tie.own.node, tie.own.parents, parameters, None)

    def _node(self, tie: Tie) -> Label:
        return self.slices.node(tie.name, tie.phases[-1])

    def _states_of(self, node: Label) -> Labels:
        return self.states[self.slices.numbers[name_of(node)]]

    def _can_start(self, tie: Tie) -> bool:
        return tie.own is not None and (tie.own.states or LINEAR) == self.states[tie.name]


def _name_graph(slices: Slices, hidden: Mapping[Label, Any]) -> nx.DiGraph:
    """The names, with their kinds. A hidden one points to those next to it that have a column."""
    names, g = nx.empty_graph(slices.names, nx.DiGraph), slices.graph
    for phase in slices.phases:
        for number, name in enumerate(slices.names):
            if (own := g.nodes[slices.node(number, phase)].get("cpt")) is not None:
                names.nodes[name]["cpt"] = own
    for arc in g.edges:
        for one, other in (map(name_of, arc), map(name_of, reversed(arc))):
            if one in hidden and other not in hidden:
                names.add_edge(one, other)
    return names


def _hidden_states(slices: Slices, panel: Panel, hidden: Any, continuous: Any) -> dict[Label, Any]:
    known = {name_of(node): own.states for node, own in slices.graph.nodes(data="cpt") if own}
    found = {name: own for name, own in known.items() if name not in columns_of(panel.frame)}
    if isinstance(hidden, Mapping):
        return found | {name_of(name): own for name, own in hidden.items()}
    known = dict.fromkeys(as_nodes(None if isinstance(continuous, bool) else continuous)) | known
    check_known(names := list(map(name_of, as_nodes(hidden))), slices.numbers, "name")
    if unknown := [name for name in names if name not in known]:
        raise ArgumentError(
            f"hidden must be a dict that gives {listing(unknown)} its states, or None if it is "
            "continuous"
        )
    return found | {name: known[name] for name in names}
