"""How well a way of learning predicts rows that it has not seen."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import Seed, generator
from beliefnet._arrays import BLANK, Floats
from beliefnet._labels import Label, check_known, is_bin, label_index, listing
from beliefnet._parallel import checkpoint, parallel_map
from beliefnet._progress import long_call, progress_bar
from beliefnet.analysis import learners
from beliefnet.analysis.folds import Fold, folds_of
from beliefnet.analysis.validation import Judged, Validation
from beliefnet.data.encoding import codes_for
from beliefnet.errors import ArgumentError, BeliefNetError, quietly, warn, warns_once, with_remarks
from beliefnet.inference.engines.choice import engine_for
from beliefnet.inference.prediction import log_likelihood
from beliefnet.learning.preparation import MAX_DISTINCT_SHARE
from beliefnet.parameters.priors import Expert, Prior, resolve_prior
from beliefnet.parameters.regimes import regimes, set_free
from beliefnet.search.specs import spec_of
from beliefnet.tables.columns import (
    Column,
    Table,
    check_not_empty,
    columns_of,
    distinct_values,
    finite_numbers,
    is_numeric,
)
from beliefnet.tables.dataset import Dataset

_OPTIONS = (*learners.SEARCHING, *learners.BINNING, *learners.SELECTING, *learners.FITTING)


class _Outcome(NamedTuple):
    network: nx.DiGraph
    cases: pd.DataFrame
    skipped: dict[Label, int]  # cells of each column whose state the network does not have
    remarks: list[str]


@warns_once
@long_call
def cross_validate(
    data: Table,
    model: nx.DiGraph | str | Callable[..., nx.DiGraph] = "auto",
    *,
    folds: Any = 10,
    target: Label = None,
    prior: Prior = "bdeu",
    continuous: Any = None,
    nonlinear: Any = None,
    weights: Any = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
    **options: Any,
) -> Validation:
    """Hold out each fold in turn, learn a network from the other rows, and try it on the fold.

    `model` is a graph to fit, a search of ours to `learn` with, or a function from training rows to
    a fitted network. The table and other `options`, such as `scorer`, `constraints` and `bins`, are
    as in `learn`. Bins are cut inside the fold, except those that a given network already has.

    `folds` is a count, a label for each row, or a scikit-learn splitter. With a `target`, counted
    folds are stratified, and the target is predicted from all the other columns. The folds do not
    depend on the model, so two runs can be compared by `Validation.compare`.

    A state that the training rows lack gets its probability from `prior`, and a warning says so.

    >>> import beliefnet as bn
    >>> rows = bn.sample(bn.datasets.load_asia(), 1000, seed=0)
    >>> result = cross_validate(rows, "hill_climb", target="dysp")
    >>> round(result.log_loss, 1), round(result.error, 1), len(result.graphs)
    (2.3, 0.2, 10)
    """
    check_known(options, _OPTIONS, "option", ArgumentError)
    if not (isinstance(prior, Expert) and isinstance(model, nx.DiGraph)):
        resolve_prior(prior)
    data = Dataset(data, continuous=continuous, nonlinear=nonlinear, weights=weights)
    check_known([] if target is None else [target], columns_of(data.frame), "column")
    check_not_empty(*data.frame.shape)
    rng = generator(seed)
    parts = folds_of(data, folds, target, rng)
    options["seed"] = int(rng.integers(2**32))
    learner = _learner(data, model, parts, target, prior, options)
    n_jobs = 1 if learner.is_light and n_jobs == -1 else n_jobs
    with progress_bar("cross-validation", len(parts), progress) as bar:
        outcomes = parallel_map(_try, (learner, target), parts, n_jobs=n_jobs, on_result=bar.update)

    rows = np.concatenate([fold.held_out.rows for fold in parts])
    order, networks = np.argsort(rows, kind="stable"), [own.network for own in outcomes]
    cases = pd.concat([own.cases for own in outcomes], ignore_index=True).iloc[order]
    unseen = _unseen(learner.data, parts, _discrete_nodes(networks[0]))
    result = Validation(
        graphs=networks,
        target=target,
        unseen=unseen,
        _table=Judged.of(data, networks[0]),
        _rows=rows[order],
        _cases=cases,
        _skipped=sum(sum(own.skipped.values()) for own in outcomes),
    )
    _report(result, outcomes)
    return result


def _learner(
    data: Dataset,
    model: Any,
    parts: list[Fold],
    target: Label,
    prior: Prior,
    options: dict[str, Any],
) -> learners.Learner:
    if isinstance(model, nx.Graph):
        check_known([] if target is None else [target], model)
        return learners.refitting(data, model, target, prior, options)
    if not (isinstance(model, str) or callable(model)):
        raise ArgumentError(
            f"model must be a graph, a search's name or a function; got {type(model).__name__}"
        )
    if spec_of(model.func if isinstance(model, partial) else model).is_built_in:
        return learners.searching(data, model, target, prior, options)
    labels = [
        name
        for name, column in columns_of(data.frame).items()
        if not is_numeric(column) and column.nunique() <= MAX_DISTINCT_SHARE * len(column)
    ]
    return learners.calling(data, model, _unseen(data, parts, labels)["column"], options)


def _try(shared: tuple[learners.Learner, Label], fold: Fold) -> _Outcome:
    (data, learn, _), target = shared
    checkpoint()
    try:
        net, remarks = with_remarks(learn, data, fold.training)
        held_out = learners.rows_of(data, fold.held_out)
        judged = quietly(_judged)(net, held_out, target)
    except BeliefNetError as error:
        raise error._within(f"in fold {fold.label!r}") from None
    labels = label_index([fold.label]).repeat(len(held_out))
    cases = pd.DataFrame({"fold": labels, "weight": fold.held_out.weights, **judged})
    return _Outcome(net, cases, _unknown_cells(net, held_out.frame), remarks)


def _judged(net: nx.DiGraph, data: Dataset, target: Label) -> pd.DataFrame:
    """A cell that an experiment set is given, and is not the network's to foresee."""
    forced = {node: rows for node, rows in data._forced.items() if node in net}
    if not forced:
        return _judged_rows(net, data.frame, target)
    parts, columns = [], columns_of(data.frame)
    numbers = {
        node: None if net.nodes[node]["cpt"].states else finite_numbers(node, columns[node])
        for node in forced
    }
    for nodes, rows in regimes(forced, len(data)):
        freed, frame = set_free(net, {n: numbers[n] for n in nodes}), data.frame.take(rows)
        part = _judged_rows(freed, frame, target).set_axis(rows)
        if nodes:
            roots = freed.subgraph(nodes)
            part["loss"] += log_likelihood(roots, frame, on_unknown="ignore").to_numpy()
        parts.append(part.assign(miss=np.nan) if target in nodes else part)
    return pd.concat(parts).sort_index()


def _judged_rows(net: nx.DiGraph, frame: pd.DataFrame, target: Label) -> pd.DataFrame:
    engine = engine_for(net, None)
    found = pd.DataFrame({"loss": -engine.log_likelihood(frame, "ignore").to_numpy()})
    if target is None:
        return found
    predicted = engine.predict(frame, target, "ignore", "nan").reset_index(drop=True)
    misses = _misses(net, target, columns_of(frame)[target], predicted)
    return found.assign(prediction=predicted, miss=misses)


def _misses(net: nx.DiGraph, target: Label, truth: Column, predicted: Column) -> Floats:
    """NaN where the truth is blank. An impossible row, which has no prediction, is a miss."""
    if (states := net.nodes[target]["cpt"].states) is None:
        squares = (finite_numbers(target, truth) - predicted.fillna(np.inf).to_numpy(float)) ** 2
        return np.asarray(squares)
    right, guessed = (codes_for(target, own, states, True) for own in (truth, predicted))
    return np.where(truth.isna(), np.nan, (right != guessed) | (right == BLANK))


def _discrete_nodes(net: nx.DiGraph) -> list[Label]:
    """Those whose states are labels, not bins."""
    return [n for n, own in net.nodes(data="cpt") if own.states and not is_bin(own.states[0])]


def _unknown_cells(net: nx.DiGraph, frame: pd.DataFrame) -> dict[Label, int]:
    found = {}
    for place, (name, dtype) in enumerate(frame.dtypes.items()):
        states = net.nodes[name]["cpt"].states if name in net else None
        if states and tuple(getattr(dtype, "categories", ())) != states:
            column = frame.iloc[:, place]
            unread = codes_for(name, column, states, True) == BLANK
            found[name] = int(unread.sum() - column.isna().sum())
    return {name: count for name, count in found.items() if count}


def _unseen(data: Dataset, parts: list[Fold], names: list[Label]) -> pd.DataFrame:
    """The states of some columns that a fold holds out and does not train on."""
    found, columns = [], columns_of(data.frame)
    for name in filter(columns.__contains__, names):
        codes, states = distinct_values(name, columns[name])
        totals = np.bincount(codes + 1, minlength=len(states) + 1)[1:]
        rarest = totals[totals > 0].min(initial=len(data))
        for fold in parts:
            if rarest > len(data) - len(fold.training.rows):  # too common to be left out whole
                continue
            trained, held = (
                np.bincount(codes[own.rows] + 1, minlength=len(states) + 1)[1:]
                for own in (fold.training, fold.held_out)
            )
            lacking = np.flatnonzero((held > 0) & (trained == 0))
            found += [(fold.label, name, states[i], int(held[i])) for i in lacking]
    return pd.DataFrame(found, columns=["fold", "column", "state", "rows"])


def _report(result: Validation, outcomes: list[_Outcome]) -> None:
    for remark in next((own.remarks for own in outcomes if own.remarks), []):
        warn(remark)
    if len(result.unseen):
        warn(
            f"some folds hold out states of {listing(dict.fromkeys(result.unseen['column']), 6)} "
            "that their training rows lack, so only the prior speaks for them (`unseen` lists them)"
        )
    if skipped := dict.fromkeys(name for own in outcomes for name in own.skipped):
        warn(
            f"{result._skipped:,} held-out cells of {listing(skipped, 6)} have a state that their "
            "fold's network does not, and were skipped, which lowers the loss; make the column a "
            "Categorical"
        )
    if n_impossible := np.isinf(result.losses).sum():
        warn(
            f"{n_impossible:,} held-out rows are impossible under their fold's network, so the log "
            "loss is infinite; fit tables with a prior, and drop numbers that hardly ever vary"
        )
    if len({frozenset(net) for net in result.graphs}) > 1:
        warn("the folds' networks have different nodes, so their losses are not of the same cells")
