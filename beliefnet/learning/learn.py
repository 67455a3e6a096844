"""`learn`: prepare the table, search for a structure, and fit its tables."""

from typing import Any

import networkx as nx

from beliefnet._arguments import Seed, check_integer
from beliefnet._labels import Label, as_nodes, listing, plain
from beliefnet._progress import long_call
from beliefnet.data.collinearity import warn_of_numbers
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import distributed_statistics, warn_of_columns
from beliefnet.data.statistics import Statistics
from beliefnet.errors import ArgumentError, warn, warns_once
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.learning.intake import learnable
from beliefnet.learning.preparation import MAX_BLANK_SHARE, MAX_DISTINCT_SHARE
from beliefnet.learning.structural_em import MAX_STRUCTURES, structural_em
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.parameters.estimation import fit_statistics
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.priors import Prior
from beliefnet.scores.family import Scorer
from beliefnet.search.constraints import Constraints, warn_of_barred_pairs
from beliefnet.search.specs import ChosenSearch, Search
from beliefnet.tables.bin_labels import BinLabels
from beliefnet.tables.columns import (
    MAX_NUMERIC_STATES,
    Table,
    is_distributed,
)
from beliefnet.tables.dataset import Dataset
from beliefnet.tables.discretization import DEFAULT_BINS, Bins


@warns_once
@long_call
def learn(
    data: Table,
    *,
    continuous: Any = None,
    nonlinear: Any = None,
    weights: Any = None,
    search: str | Search = "auto",
    scorer: str | Scorer | None = None,
    prior: Prior = "bdeu",
    constraints: Constraints | None = None,
    target: Label = None,
    time_limit: float | None = None,
    bins: Bins = DEFAULT_BINS,
    binning: str = "auto",
    initial_bins: int | None = None,
    labels: BinLabels = None,
    keep: Any = None,
    max_numeric_states: int = MAX_NUMERIC_STATES,
    max_distinct_share: float = MAX_DISTINCT_SHARE,
    max_blank_share: float = MAX_BLANK_SHARE,
    max_iterations: int = MAX_STRUCTURES,
    max_size: int = MAX_TABLE_SIZE,
    max_tree_size: int = MAX_TREE_SIZE,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """A network, structure and tables, from a table as it comes.

    `search` is "auto", "hill_climb", "order_search", "ges", "exact_search", "pc", "chow_liu",
    "tan", or a function of the same shape. `scorer` None is that search's own default. `target`
    is the column to be predicted, if there is one: it guides the binning, and is TAN's class.

    With a `time_limit` in seconds, the order search keeps improving until that has passed, so the
    result may not repeat. An exact search ends as soon as it has the best graph.

    `continuous`, `nonlinear` and `weights` are short for those of a `Dataset`.

    Other numeric columns with over `max_numeric_states` values are binned as by `discretize`, with
    its `bins`, `initial_bins` and `labels`; `binning` is its `method`.

    Identifiers are left out, and so is text whose share of distinct or blank cells is over
    `max_distinct_share` or `max_blank_share`, unless it is in `keep`. A `DataWarning` says what was
    done, as do `graph["binned"]` and `graph["left_out"]`.

    Blank cells are handled by structural EM, with at most `max_iterations` searches; its history is
    in `graph["structural_em"]`. `prior`, `max_size` and `max_tree_size` are as in `fit`.

    >>> import beliefnet as bn
    >>> net = learn(bn.datasets.load_watermelon())
    >>> net.graph["search"], round(net.graph["score"], 4)
    ('exact_search', -119.36)
    >>> bn.query(net, "good", {"texture": "clear"}).idxmax()
    'yes'
    """
    chosen = ChosenSearch(search, scorer, constraints, target, time_limit)
    fitting = FitOptions(prior, max_size, max_tree_size, seed, progress)
    check_integer("max_iterations", max_iterations, 1)

    data = Dataset(data, continuous=continuous, nonlinear=nonlinear, weights=weights)
    if is_distributed(data.frame):
        if bins != DEFAULT_BINS or binning != "auto" or initial_bins or labels is not None:
            raise ArgumentError("a Dask DataFrame cannot be binned here; bin it first with pd.cut")
        statistics = distributed_statistics(data, None, None)
        warn_of_columns(statistics, as_nodes(keep))
        warn_of_barred_pairs(constraints, statistics.columns, statistics.continuous)
        _warn_of_many_states(data.frame, statistics, max_numeric_states, [*as_nodes(keep), target])
        return _in_order(_from_statistics(statistics, data, chosen, fitting, n_jobs), data)

    (data, binned, left_out), table = learnable(
        data,
        chosen,
        keep,
        bins=bins,
        binning=binning,
        initial_bins=initial_bins,
        labels=labels,
        max_numeric_states=max_numeric_states,
        max_distinct_share=max_distinct_share,
        max_blank_share=max_blank_share,
    )
    net = learn_from_rows(table, data, chosen, fitting, max_iterations, n_jobs)
    net.graph.update(binned=binned, left_out=left_out)
    return net


def learn_from_rows(
    table: CodedTable,
    data: Dataset,
    search: ChosenSearch,
    fitting: FitOptions,
    max_iterations: int,
    n_jobs: int | None,
) -> nx.DiGraph:
    """`learn`, for `data` that is prepared, and coded as `table`."""
    if table.blank_columns():
        return _in_order(structural_em(table, search, fitting, max_iterations, n_jobs), data)
    statistics = RowCounter(table, n_jobs)
    if table.numbers:
        warn_of_numbers(statistics)
    return _in_order(_from_statistics(statistics, data, search, fitting, n_jobs), data)


def _from_statistics(
    statistics: Statistics,
    data: Dataset,
    search: ChosenSearch,
    fitting: FitOptions,
    n_jobs: int | None,
) -> nx.DiGraph:
    rows = statistics if search.spec.is_built_in else data._simplest()
    g = search(rows, fitting.seed, n_jobs, progress=fitting.progress)
    return fit_statistics(g, statistics, fitting)


def _warn_of_many_states(data: Table, statistics: Statistics, most: int, kept: list[Label]) -> None:
    if many := [
        column
        for column, states in zip(statistics.columns, statistics.states, strict=True)
        if len(states) > most and data.dtypes[column] != "category" and column not in kept
    ]:
        warn(
            f"each value of {listing(many)} is a state, since no column of a Dask DataFrame is "
            "binned or left out; do that first, or name the column in keep"
        )


def _in_order(net: nx.DiGraph, data: Table) -> nx.DiGraph:
    ordered = nx.DiGraph()
    ordered.graph.update(net.graph)
    ordered.add_nodes_from((node, net.nodes[node]) for node in map(plain, data.columns))
    ordered.add_edges_from(net.edges(data=True))
    return ordered
