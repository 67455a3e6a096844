"""The three kinds of model that can be validated, as functions from training rows to a network.

Which columns are used, which are binned and which states there are is settled on the whole table,
so that every fold answers the same question. Cuts, arcs and parameters are learned in the fold.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from beliefnet._arguments import check_integer
from beliefnet._labels import Label, check_known
from beliefnet.analysis.folds import Part
from beliefnet.data.encoding import CodedTable, decode
from beliefnet.data.sources import coded_table
from beliefnet.errors import ArgumentError, quietly
from beliefnet.graph.dag import check_dag
from beliefnet.learning.intake import learnable
from beliefnet.learning.learn import learn, learn_from_rows
from beliefnet.learning.preparation import prepare
from beliefnet.learning.structural_em import MAX_STRUCTURES
from beliefnet.network.influence import check_decided
from beliefnet.network.validation import has_cpts, numeric_states, unmeasured, validate
from beliefnet.parameters.fitting import fit
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.priors import Prior
from beliefnet.search.specs import ChosenSearch, Search
from beliefnet.tables.columns import columns_of, factorize, with_columns
from beliefnet.tables.dataset import Dataset

SEARCHING = ("scorer", "constraints")
BINNING = ("bins", "binning", "initial_bins", "labels")
SELECTING = ("keep", "max_numeric_states", "max_distinct_share", "max_blank_share")
FITTING = ("max_iterations", "max_size", "max_tree_size")
_FEW_CELLS = 2**20
_ALL_NUMBERS = 1  # as max_numeric_states, once the columns of states are Categoricals


class Learner(NamedTuple):
    data: Dataset  # as it is to be divided
    learn: Callable[[Dataset, Part], nx.DiGraph]  # from that, and its training rows
    is_light: bool = False  # so that threads would only wait for each other


def searching(
    data: Dataset, search: str | Search, target: Label, prior: Prior, options: dict[str, Any]
) -> Learner:
    _check_taken(options, [*SEARCHING, *BINNING, *SELECTING, *FITTING, "seed"], "a search")
    chosen = ChosenSearch(search, options.get("scorer"), options.get("constraints"), target)
    preparation = _among(options, [*BINNING, *SELECTING[1:]])
    prepared, table = learnable(data, chosen, options.get("keep"), **preparation)
    settled = _in_places(_settled(data._weighed(), prepared.data, prepared.binned), data)
    if not prepared.binned:  # then no fold needs preparing
        fitting = FitOptions(prior, **_among(options, [*FITTING[1:], "seed"]))
        most = check_integer("max_iterations", options.get("max_iterations", MAX_STRUCTURES), 1)
        is_small = table.codes.size <= _FEW_CELLS and not table.blank_columns()
        is_light = chosen.spec.is_quick and is_small and not settled.nonlinear
        every_row = coded_table(settled._take(np.arange(len(settled)), None))
        return Learner(settled, partial(_search, every_row, chosen, fitting, most), is_light)
    options = options | {"keep": list(settled.columns), "max_numeric_states": _ALL_NUMBERS}
    run = partial(learn, search=search, target=target, prior=prior, n_jobs=1, progress=False)
    return Learner(settled, partial(_on_rows, quietly(partial(run, **options))))


def refitting(
    data: Dataset, g: nx.DiGraph, target: Label, prior: Prior, options: dict[str, Any]
) -> Learner:
    """A graph with conditionals keeps their kinds and bins. A bare one is binned as by `learn`."""
    _check_taken(options, [*BINNING, "max_numeric_states", *FITTING, "seed"], "a graph")
    check_dag(g)
    check_decided(own for _, own in g.nodes(data="cpt"))
    hidden = {node: g.nodes[node]["cpt"].states for node in unmeasured(g, data) if has_cpts(g)}
    check_known([node for node in g if node not in hidden], columns_of(data.frame), "column")
    data = data._with_frame(data.frame.loc[:, [name in g for name in columns_of(data.frame)]])
    fitting = {"prior": prior, "hidden": hidden, **_among(options, [*FITTING, "seed"])}
    if has_cpts(g) or numeric_states(g):
        _check_taken(options, [*FITTING, "seed"], "a network that has its own states")
        return Learner(_settled(data, data, numeric_states(g)), partial(_refit, g, None, fitting))
    binning = {"target": target, "keep": list(g), **_among(options, BINNING)}
    prepared = prepare(data, **binning, **_among(options, ["max_numeric_states"]))
    learner = partial(_refit, g, binning if prepared.binned else None, fitting)
    return Learner(_settled(data, prepared.data, prepared.binned), learner)


def calling(
    data: Dataset, function: Callable[..., Any], lacking: Iterable[Label], options: dict[str, Any]
) -> Learner:
    """The function gets the rows as they are, but that a column of `lacking` is a Categorical."""
    _check_taken(options, ["seed"], "a function, which can be given its own")
    raw = set(data.columns).difference(lacking)
    return Learner(_settled(data, data, raw), partial(_call, function))


def rows_of(data: Dataset, part: Part) -> Dataset:
    return data._take(part.rows, None if data.weights is None else part.weights)


def _on_rows(function: Callable[[Dataset], nx.DiGraph], data: Dataset, part: Part) -> nx.DiGraph:
    return function(rows_of(data, part))


@quietly
def _search(
    table: CodedTable,
    search: ChosenSearch,
    fitting: FitOptions,
    most: int,
    data: Dataset,
    part: Part,
) -> nx.DiGraph:
    rows = replace(table.take(part.rows), weights=None if data.weights is None else part.weights)
    return learn_from_rows(rows, data, search, fitting, most, 1)


@quietly
def _refit(
    g: nx.DiGraph,
    binning: dict[str, Any] | None,
    fitting: dict[str, Any],
    data: Dataset,
    part: Part,
) -> nx.DiGraph:
    rows = rows_of(data, part)
    if binning is not None:
        rows = prepare(rows, max_numeric_states=_ALL_NUMBERS, **binning).data
    return fit(g, rows, progress=False, **fitting)


def _call(function: Callable[..., Any], data: Dataset, part: Part) -> nx.DiGraph:
    net = function(rows_of(data, part)._simplest())
    if not isinstance(net, nx.DiGraph) or not has_cpts(net):
        raise ArgumentError(
            f"model must return a fitted network, as fit and learn do; got {net}. For a search of "
            "your own, pass lambda rows: learn(rows, search=yours)"
        )
    validate(net)
    return net


def _settled(data: Dataset, prepared: Dataset, raw: Iterable[Label]) -> Dataset:
    """The `prepared` columns as Categoricals, but for the `raw` and continuous ones of `data`."""
    original, numeric = columns_of(data.frame), {*raw, *prepared.continuous}
    columns = {
        name: original[name] if name in numeric else decode(*factorize(name, column))
        for name, column in columns_of(prepared.frame).items()
        if name in numeric or column.dtype != "category"
    }
    return data._with_frame(with_columns(prepared.frame, columns))


def _in_places(counted: Dataset, data: Dataset) -> Dataset:
    """The rows that count, at their positions in `data`. No fold reads the places between them."""
    if data.weights is None or len(counted) == len(data):
        return counted
    return counted._take((np.cumsum(data.weights > 0) - 1).clip(0), data.weights)


def _among(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _check_taken(options: dict[str, Any], names: list[str], kind: str) -> None:
    if idle := next((name for name in options if name not in names), None):
        raise ArgumentError(f"{idle} has no effect when the model is {kind}", options={idle: idle})
