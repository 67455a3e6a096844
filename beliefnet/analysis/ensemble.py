"""Bayesian model averaging: one answer from many graphs."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import softmax

from beliefnet._arguments import check_choice
from beliefnet._arrays import Floats
from beliefnet._labels import Label, canonical, check_known, listing
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.data.counting.memory import RowCounter
from beliefnet.errors import ArgumentError, quietly, warn, warns_once, with_remarks
from beliefnet.graph.dag import check_dag
from beliefnet.inference import prediction, queries
from beliefnet.inference.cases import best_states, check_cases_possible
from beliefnet.inference.density import Density
from beliefnet.inference.numbering import Evidence, Likelihoods
from beliefnet.inference.prediction import OnImpossible, OnUnknown, cases_in
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.network.validation import has_cpts, numeric_states
from beliefnet.parameters.estimation import families_of, fit_families, fit_rows
from beliefnet.parameters.fitting import fit, with_hidden_columns
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.priors import Prior
from beliefnet.search.confidence import ArcConfidence, checked_graphs
from beliefnet.tables.columns import Table, columns_of, with_columns
from beliefnet.tables.dataset import Dataset, frame_in

_MOST_COMPONENTS = 2**16
_TELLING_SHARE = 0.05  # of an answer, from graphs that warn of it


class Ensemble:
    """Many graphs, each fitted to `data`, that answer as their mixture.

    `graphs` is a list of DAGs, with their `weights`, or an `ArcConfidence`. In an answer each graph
    counts by its weight times the probability that it gives the evidence. The methods take the
    options of the functions of the same names. `networks` are the distinct graphs, fitted, and
    `weights` their shares.

    >>> import beliefnet as bn
    >>> rows = bn.sample(bn.datasets.load_asia(), 2000, seed=0)[["smoke", "bronc", "dysp"]]
    >>> ensemble = Ensemble(bn.structure_posterior(rows), rows)
    >>> ensemble.query("smoke", {"dysp": "yes"}).round(1).to_dict()
    {'yes': 0.6, 'no': 0.4}
    """

    @warns_once
    @long_call
    def __init__(
        self,
        graphs: ArcConfidence | Iterable[nx.DiGraph],
        data: Table,
        *,
        weights: Any = None,
        prior: Prior = "bdeu",
        max_size: int = MAX_TABLE_SIZE,
        progress: bool = True,
    ) -> None:
        options = FitOptions(prior, max_size)
        if isinstance(graphs, ArcConfidence):
            weights, graphs = graphs.weights if weights is None else weights, graphs.graphs
        distinct: dict[frozenset[Any], nx.DiGraph] = {}
        totals: dict[frozenset[Any], float] = {}
        for g, share in zip(*checked_graphs(graphs, weights), strict=True):
            if share:
                check_dag(distinct.setdefault(arcs := frozenset(g.edges), g))
                totals[arcs] = totals.get(arcs, 0.0) + share
        self.weights: Floats = np.array(list(totals.values()))
        self.networks = _fitted(list(distinct.values()), Dataset(data), options)
        for node in self.networks[0]:
            if len({net.nodes[node]["cpt"].states for net in self.networks}) > 1:
                raise ArgumentError(
                    f"the graphs differ in the states of {node!r}, or in their order"
                )

    @long_call
    def query(
        self,
        variables: Any,
        evidence: Evidence = None,
        *,
        likelihoods: Likelihoods = None,
        do: Evidence = None,
        max_size: int | None = None,
        progress: bool = True,
    ) -> Any:
        """The posterior of one variable or several: a Series, or a `Density`."""
        options: dict[str, Any] = {"likelihoods": likelihoods, "do": do, "max_size": max_size}
        log_fit = quietly(queries.log_evidence)
        logs = np.log(self.weights) + [log_fit(net, evidence, **options) for net in self.networks]
        if logs.max() == -np.inf:
            return queries.query(self.networks[0], variables, evidence, **options)  # which says so
        shares = softmax(logs)
        ask = partial(queries.query, variables=variables, evidence=evidence, **options)
        answers, shares = list(self._answers(ask, shares)), shares[shares > 0]
        if isinstance(answers[0], Density):
            return _mixture(answers, shares)
        return pd.Series(shares @ np.array(answers), answers[0].index, name="probability")

    @long_call
    def predict_proba(
        self,
        data: Table,
        target: Label,
        *,
        on_unknown: OnUnknown = "raise",
        on_impossible: OnImpossible = "raise",
        max_size: int | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """The posterior of `target` for each row."""
        options = {"on_unknown": on_unknown, "max_size": max_size}
        return self._averaged(prediction.predict_proba, data, target, on_impossible, options)

    @long_call
    def predict(
        self,
        data: Table,
        target: Label,
        *,
        on_unknown: OnUnknown = "raise",
        on_impossible: OnImpossible = "raise",
        max_size: int | None = None,
        progress: bool = True,
    ) -> "pd.Series[Any]":
        """The most probable state of `target` for each row, or its mean if it is continuous."""
        check_known([target], self.networks[0])
        is_discrete = self.networks[0].nodes[target]["cpt"].states is not None
        function = prediction.predict_proba if is_discrete else prediction.predict
        options = {"on_unknown": on_unknown, "max_size": max_size}
        found = self._averaged(function, data, target, on_impossible, options)
        best = best_states(found) if is_discrete else found.iloc[:, 0]
        best.name = target
        return best

    @long_call
    def log_likelihood(
        self,
        data: Table,
        *,
        on_unknown: OnUnknown = "raise",
        max_size: int | None = None,
        progress: bool = True,
    ) -> "pd.Series[float]":
        """The natural log of the probability of each row's filled cells."""
        ask = partial(
            prediction.log_likelihood, data=data, on_unknown=on_unknown, max_size=max_size
        )
        total = np.full(len(data), -np.inf)
        for weight, logs in zip(self.weights, self._answers(ask, self.weights), strict=True):
            total = np.logaddexp(total, np.log(weight) + logs.to_numpy())
        return pd.Series(total, frame_in(data).index, name="log_likelihood")

    def __repr__(self) -> str:
        return f"<Ensemble of {len(self.networks):,} networks on {len(self.networks[0]):,} nodes>"

    def _averaged(
        self,
        function: Callable[..., Any],
        data: Table,
        target: Label,
        on_impossible: str,
        options: dict[str, Any],
    ) -> pd.DataFrame:
        """Of each network's answers for the rows, in which the target's own column has no say."""
        check_choice("on_impossible", on_impossible, ("raise", "nan"))
        frame = cases_in(data)
        rows = with_columns(frame, {target: np.nan}) if target in columns_of(frame) else frame
        log_fit = quietly(prediction.log_likelihood)
        ask = partial(function, data=rows, target=target, on_impossible="nan", **options)
        total, mean = np.full((len(rows), 1), -np.inf), np.zeros((len(rows), 1))
        answers = map(pd.DataFrame, self._answers(ask, self.weights))
        for weight, net, answer in zip(self.weights, self.networks, answers, strict=True):
            logs = np.log(weight) + log_fit(net, rows, **options).to_numpy()[:, None]
            total = np.logaddexp(total, logs)
            with np.errstate(invalid="ignore"):  # where the row is impossible
                step = np.exp(logs - total) * (answer.to_numpy() - mean)
            mean = mean + np.where(logs > -np.inf, step, 0.0)
        check_cases_possible(frame, total[:, 0] == -np.inf, on_impossible)
        return pd.DataFrame(np.where(total > -np.inf, mean, np.nan), frame.index, answer.columns)

    def _answers(self, ask: Callable[[nx.DiGraph], Any], shares: Floats) -> Iterator[Any]:
        """Of the networks that have a share. One of them warns for all, if enough of them do."""
        doubtful, remarks = 0.0, list[str]()
        for i in counted(np.flatnonzero(shares)):
            answer, own = with_remarks(ask, self.networks[i])
            doubtful, remarks = doubtful + shares[i] * bool(own), remarks or own
            yield answer
        if doubtful >= _TELLING_SHARE:
            warn(f"graphs that make up {doubtful:.0%} of the answer warn, as in: {remarks[0]}")


def _fitted(graphs: list[nx.DiGraph], data: Dataset, options: FitOptions) -> list[nx.DiGraph]:
    """Graphs share most of their families, and without blanks each of those is fitted once."""
    first = numeric_states(graphs[0])
    for other in map(numeric_states, graphs):
        if apart := canonical(n for n in {*first, *other} if first.get(n) != other.get(n)):
            raise ArgumentError(f"the graphs give {listing(apart, 6)} different kinds or bins")
    if any(map(has_cpts, graphs)):  # whose kinds, gates and states only `fit` knows how to keep
        return [
            fit(g, data, prior=options.prior, max_size=options.max_size) for g in counted(graphs)
        ]
    table = with_hidden_columns(graphs[0], data, {})
    if table.blank_columns():
        return [fit_rows(g, table, options) for g in counted(graphs)]
    families = [families_of(g, table, options.max_size) for g in graphs]
    distinct = list(dict.fromkeys(family for own in families for family in own))
    fitted = {
        (cpt.node, frozenset(cpt.parents)): cpt
        for cpt in fit_families(RowCounter(table), distinct, options.prior)
    }
    networks = [g.copy() for g in graphs]
    for net in counted(networks):
        for node in net:
            net.nodes[node]["cpt"] = fitted[node, frozenset(net.pred[node])]
    return networks


def _mixture(densities: list[Density], shares: Floats) -> Density:
    exact = all(own.exact for own in densities)
    exact &= sum(len(own._weights) for own in densities) <= _MOST_COMPONENTS
    parts = [
        (own._weights * share, own._means, own._covariances)
        if exact
        else (np.array([share]), own._moments[0][None], own._moments[1][None])
        for own, share in zip(densities, shares, strict=True)
    ]
    arrays, first = map(np.concatenate, zip(*parts, strict=True)), densities[0]
    return Density(first.variables, *arrays, single=first._single, exact=exact)
