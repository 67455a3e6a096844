"""The score of a whole graph: the sum over its families, or with blanks its counterpart by EM."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from beliefnet._labels import canonical, listing
from beliefnet._progress import long_call
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import statistics_or_rows
from beliefnet.data.statistics import Statistics
from beliefnet.errors import ArgumentError, TooLargeError, warn, warns_once
from beliefnet.graph.dag import check_dag
from beliefnet.graph.equivalence import Pattern
from beliefnet.learning.gate_scores import AS_TABLES, gate_terms
from beliefnet.learning.observed_score import observed_fit_and_charge
from beliefnet.network.validation import check_measured, check_no_continuous_causes, numeric_states
from beliefnet.parameters.informed import gates_of, without_arcs_into
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.continuous import n_parameters
from beliefnet.scores.family import Scorer
from beliefnet.scores.gaussian import MAX_CONFIGURATIONS, GaussianScores
from beliefnet.scores.registry import resolve_scorer
from beliefnet.scores.scorers import MDL, BGe
from beliefnet.tables.columns import LINEAR, Table, is_measured


@dataclass(frozen=True)
class DescriptionLength:
    """The nats that it takes to write down a network, and then the data with its help."""

    model: float
    data: float
    parameters: int

    @property
    def total(self) -> float:
        return self.model + self.data


@warns_once
@long_call
def score(
    g: nx.DiGraph, data: Table, scorer: str | Scorer = "bic", *, progress: bool = True
) -> float:
    """How well the structure `g` suits `data`, as a natural log. Higher is better.

    `scorer` is "loglik", "aic", "bic", "mdl", "k2", "bdeu", "bds", a registered name, or a function
    of `FamilyCounts`. Continuous columns take the first four, or "bge". Of the conditionals on `g`
    only the kinds and bins are used, and columns that are not nodes are ignored. A noisy gate is
    fitted by EM, under the first four, and charged for its own parameters.

    With blank cells, the likelihood is that of the cells that were seen, at its maximum by EM. The
    scorer's charge on top of that is worked out on the expected counts (Cheeseman and Stutz, 1996).

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon()
    >>> naive = nx.DiGraph(("good", column) for column in melons.columns[:-1])
    >>> round(score(naive, melons), 4), round(score(naive, melons, "k2"), 4)
    (-128.1943, -119.1133)
    """
    resolve_scorer(scorer)
    check_dag(g)
    if gates_of(g):
        return -_length_with_gates(g, data, scorer).total
    source, parents = read_for(g, data)
    if isinstance(source, CodedTable):
        fit, charge = observed_fit_and_charge(source, parents, scorer)
        return fit - charge
    return FamilyScores(source, scorer).total(parents)


@warns_once
@long_call
def description_length(
    g: nx.DiGraph, data: Table, scorer: str | Scorer = "mdl", *, progress: bool = True
) -> DescriptionLength:
    """The score negated, and split into the cost of the model and the cost of the data.

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon()
    >>> naive = nx.DiGraph(("good", column) for column in melons.columns[:-1])
    >>> length = description_length(naive, melons, "aic")
    >>> length.parameters, length.model, round(length.data, 4), round(length.total, 4)
    (23, 23.0, 95.6123, 118.6123)
    """
    check_dag(g)
    if gates_of(g):
        return _length_with_gates(g, data, scorer)
    source, parents = read_for(g, data)
    statistics = RowCounter(source) if isinstance(source, CodedTable) else source
    n_free = sum(n_parameters(statistics, child, list(own)) for child, own in enumerate(parents))
    if isinstance(source, CodedTable):
        fit, charge = observed_fit_and_charge(source, parents, scorer)
        return DescriptionLength(charge, -fit, n_free)
    data_length = -FamilyScores(statistics, "loglik").total(parents)
    chosen = resolve_scorer(scorer)
    if isinstance(chosen, BGe):  # which is of the standardised columns
        each_rows = [statistics.unforced(child) for child in range(len(g))]
        jacobians = {own: GaussianScores(own, MDL()).jacobians for own in {*each_rows} if own}
        data_length += sum(jacobians[own][child] for child, own in enumerate(each_rows) if own)
    if type(chosen) is MDL and not statistics.forced_groups:
        model = chosen._strength(statistics.n_rows) * n_free
        model += chosen._arc_cost(len(g)) * g.number_of_edges()
    else:  # whatever the scorer charges on top of the best possible fit
        model = -FamilyScores(statistics, chosen).total(parents) - data_length
    return DescriptionLength(model, data_length, n_free)


def _length_with_gates(g: nx.DiGraph, data: Table, scorer: str | Scorer) -> DescriptionLength:
    """The gates' own terms take the place of those that they would have as roots."""
    fit, charge, n_parameters = gate_terms(g, data, scorer)
    rest = without_arcs_into(g, gates := gates_of(g)).copy()
    for node in gates:
        del rest.nodes[node]["cpt"]
    whole, roots = (description_length(own, data, scorer) for own in (rest, rest.subgraph(gates)))
    return DescriptionLength(
        whole.model - roots.model + charge,
        whole.data - roots.data - fit,
        whole.parameters - roots.parameters + n_parameters,
    )


def read_for(g: nx.DiGraph, data: Table) -> tuple[Statistics | CodedTable, list[set[int]]]:
    """The graph's columns in canonical order, as its nodes read them, and the parents of each."""
    check_dag(g)
    if gates := gates_of(g):
        raise ArgumentError(
            f"this cannot weigh the arcs of gates ({listing(gates, 6)}); {AS_TABLES}"
        )
    check_measured(g, data, "compare such networks by cross_validate or log_likelihood")
    nodes = canonical(g)
    source = statistics_or_rows(data, nodes, bins=numeric_states(g))
    continuous = [i for i, states in enumerate(source.states) if is_measured(states)]
    check_no_continuous_causes(g, {nodes[i] for i in continuous})
    parents = Pattern.from_graph(g, nodes).parents
    if isinstance(source, Statistics):
        for child in continuous:
            _check_rows_suffice(source.unforced(child) or source, child, sorted(parents[child]))
    return source, parents


def _check_rows_suffice(statistics: Statistics, child: int, parents: list[int]) -> None:
    (given, slopes), node = statistics.by_kind(parents), statistics.columns[child]
    if (n_cells := statistics.n_cells(given)) > MAX_CONFIGURATIONS:
        raise TooLargeError(
            f"the discrete parents of {node!r} have {n_cells:,} configurations, and the limit "
            f"is {MAX_CONFIGURATIONS:,}"
        )
    counts = statistics.tables([given])[0] if given else np.array([statistics.n_rows])
    is_linear = statistics.states[child] == LINEAR or not slopes
    if is_linear and (few := counts[(counts > 0) & (counts <= len(slopes) + 1)]).size:
        warn(
            f"{few.sum():,.10g} rows are too few to fit {node!r} on their configuration of its "
            "parents, and are scored by its overall mean and variance; give it fewer parents"
        )
