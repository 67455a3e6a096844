"""EM with continuous nodes (Dempster, Laird and Rubin 1977).

A blank number counts with its conditional mean, and adds its conditional covariance to the scatter.
Filling it in with the mean alone would shrink every variance.
"""

from collections.abc import Collection
from dataclasses import replace

import networkx as nx
import numpy as np

from beliefnet._arrays import BLANK, Floats
from beliefnet._labels import Labels
from beliefnet._parallel import checkpoint
from beliefnet.data.encoding import CodedTable
from beliefnet.graph.moral import markov_blanket
from beliefnet.inference.gaussian.network import HybridNetwork
from beliefnet.parameters.em import History, Step, TableStep, remedy_for_learning
from beliefnet.parameters.options import FitOptions
from beliefnet.parameters.regimes import RegimeMoments
from beliefnet.parameters.regression import gaussian_from_moments, parameters_from
from beliefnet.tables.columns import is_measured
from beliefnet.tables.moments import LEAST_SHARE, Moments

_SHARE_OF_CHANCE = 0.1  # in the first values of a hidden node, so that no two start alike
_ROWS_CLUSTERED = 10_000


def gaussian_em(
    start: nx.DiGraph, table: CodedTable, options: FitOptions, step: Step | None = None
) -> nx.DiGraph:
    """`expectation_maximization`, for a network with linear Gaussian nodes."""
    network, table = HybridNetwork(start), _with_constants_filled(table)
    with remedy_for_learning():
        expectations = RegimeMoments(network, table, options.max_tree_size)
    tables, history = (step or TableStep)(network, options), History(options)
    numbers = {network.numbers[table.columns[i]]: own for i, own in table.numbers.items()}
    hidden = {node for node, own in numbers.items() if np.isnan(own).all()}
    floors = {i: LEAST_SHARE * (1 if i in hidden else _variance(numbers[i])) for i in numbers}
    n_cells = float((table.codes != BLANK).sum(axis=0) @ _weights(table))
    rows = {node: start.nodes[network.nodes[node]]["cpt"]._rows for node in network.continuous}
    counts, expected, _ = expectations.under(network.tables, rows)
    for _ in history.rounds():
        moments = _with_unit_scales(network, expected, hidden)
        rows = {node: parameters_from(moments[node]) for node in network.continuous}
        for node, own in rows.items():
            own[:, -1] = own[:, -1].clip(floors[node])
        counts, expected, log_likelihood = expectations.under(tables.maximise(counts), rows)
        history.add(log_likelihood, tables.log_prior())
        if history.has_settled(n_cells):
            break
    gaussians = (
        gaussian_from_moments(network.nodes[i], network.cpts[i].parents, moments[i], floors[i])
        for i in network.continuous
    )
    return history.attached(start, [*tables.cpts(), *gaussians])


def first_completion(g: nx.DiGraph, table: CodedTable, rng: np.random.Generator) -> CodedTable:
    """Blanks drawn from their own columns. A hidden node sums up its Markov blanket."""
    blank = table.codes == BLANK
    values = [np.array(table.numbers.get(i, own), np.float64) for i, own in enumerate(table.codes)]
    seen = np.flatnonzero(~blank.all(axis=1)).tolist()
    for i in seen:
        checkpoint()
        values[i][blank[i]] = rng.choice(values[i][~blank[i]], blank[i].sum())
    for i in np.flatnonzero(blank.all(axis=1)).tolist():
        checkpoint()
        blanket = markov_blanket(g, table.columns[i])
        near = [
            features_of(values[k], table.states[k]) for k in seen if table.columns[k] in blanket
        ]
        features = np.column_stack([*near, _SHARE_OF_CHANCE * rng.standard_normal(table.n_rows)])
        if i in table.numbers:
            values[i] = first_component(features) + features[:, -1]
        else:
            values[i] = clusters(features, len(table.states[i]), rng)
    codes = [np.zeros_like(own) if i in table.numbers else own for i, own in enumerate(values)]
    numbers = {i: values[i] for i in table.numbers}
    return replace(table, codes=np.array(codes, dtype=np.int16), numbers=numbers)


def features_of(values: Floats, states: Labels) -> Floats:
    """A complete column without units: its standard scores, or an indicator for each state."""
    if is_measured(states):
        return standardised(values)[:, None]
    return np.equal.outer(values, np.arange(len(states))).astype(np.float64)


def first_component(features: Floats) -> Floats:
    """It rises with the feature that it follows most closely."""
    centred = features - features.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return standardised(centred @ axis * np.sign(axis[np.abs(axis).argmax()]))


def clusters(features: Floats, n_states: int, rng: np.random.Generator) -> Floats:
    from sklearn.cluster import KMeans

    labels = rng.integers(n_states, size=len(features))
    if len(features) > n_states:
        means = KMeans(n_states, n_init=4, random_state=int(rng.integers(2**31)))
        found = means.fit(rng.permutation(features)[:_ROWS_CLUSTERED]).predict(features)
        labels = np.where(rng.random(len(labels)) < _SHARE_OF_CHANCE, labels, found)
    return labels.astype(np.float64)


def standardised(numbers: Floats) -> Floats:
    return np.asarray((numbers - numbers.mean()) / (np.sqrt(_variance(numbers)) or 1))


def _variance(numbers: Floats) -> float:
    return float(np.nanvar(numbers - np.nanmin(numbers)))


def _weights(table: CodedTable) -> Floats:
    return np.ones(table.n_rows) if table.weights is None else table.weights


def _with_constants_filled(table: CodedTable) -> CodedTable:
    """EM would only creep towards their variance of 0."""
    codes, numbers = table.codes.copy(), dict(table.numbers)
    for i, own in table.numbers.items():
        if len(seen := own[codes[i] != BLANK]) and not np.ptp(seen):
            codes[i], numbers[i] = 0, np.full(len(own), seen[0])
    return replace(table, codes=codes, numbers=numbers)


def _with_unit_scales(
    network: HybridNetwork, moments: dict[int, Moments], hidden: Collection[int]
) -> dict[int, Moments]:
    """The data cannot tell a hidden node's scale, so it gets mean 0 and variance 1."""
    if not hidden:
        return moments
    units = np.repeat([[0.0], [1.0]], len(network), axis=1)
    for node in hidden:
        units[:, node] = [own[-1] for own in moments[node].centres_and_scales()]
    return {
        node: own.standardised(*units[:, [*network.regressors[node], node]])
        for node, own in moments.items()
    }
