"""What is worth finding out about a node, and what has shaped the answer so far."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import kl_div

from beliefnet._arrays import Floats
from beliefnet._labels import Label, Labels, as_nodes, check_known, label_index, state_position
from beliefnet._parallel import checkpoint, counted
from beliefnet._progress import long_call
from beliefnet.errors import ArgumentError, InvalidNetworkError, quietly
from beliefnet.inference.engines.choice import Engine, engine_for
from beliefnet.inference.numbering import Evidence, Given, Likelihoods
from beliefnet.network.conditional import Conditional
from beliefnet.network.evidence import allowed_states
from beliefnet.network.linear_gaussian import LinearGaussian
from beliefnet.network.validation import node_states

States: TypeAlias = Mapping[Label, Labels | None]


@long_call
def information_gain(
    net: nx.DiGraph,
    target: Label,
    evidence: Evidence = None,
    *,
    variables: Any = None,
    likelihoods: Likelihoods = None,
    max_size: int | None = None,
    progress: bool = True,
) -> "pd.Series[float]":
    """The mutual information of `target` with each unobserved node given the evidence, in nats.

    It is how much seeing that node would lower the target's entropy, on average. The largest comes
    first. `variables` limits the nodes to some. All of them together take one propagation for each
    state of the target. Continuous nodes are weighed only if every node is a `LinearGaussian`.
    Other options are as in `query`.

    >>> import beliefnet as bn
    >>> information_gain(bn.datasets.load_asia(), "lung", {"dysp": "yes"}).head(3).round(4)
    node
    either    0.2807
    xray      0.2092
    smoke     0.0238
    Name: information gain, dtype: float64
    """
    states, engine, seen = node_states(net), engine_for(net, max_size), as_dict(evidence)
    conditionals = nx.get_node_attributes(net, "cpt")
    if conditionals and all(isinstance(own, LinearGaussian) for own in conditionals.values()):
        _check_in_doubt(states, target, seen)
        nodes = _candidates(states, target, seen, variables)
        gains = np.array([_normal_gain(engine, target, n, Given(seen, likelihoods)) for n in nodes])
    else:
        target_states(states, target, seen)
        nodes = _candidates(states, target, seen, variables)
        if has_unseen_rows(conditionals):  # for the warning about the node that rests on them most
            engine.marginals(list(dict.fromkeys([target, *nodes])), Given(seen, likelihoods))
        gains = _discrete_gains(engine, states, target, nodes, seen, likelihoods)
    found = pd.Series(gains, label_index(nodes, "node"), name="information gain")
    return found.sort_values(ascending=False, kind="stable")


def _normal_gain(engine: Engine, target: Label, node: Label, given: Given) -> float:
    """Half the log of the factor by which seeing the node divides the target's variance."""
    checkpoint()
    if node == target:
        return np.inf
    (own, shared), (_, other) = np.asarray(engine.query([target, node], given).covariance)
    explained = min(shared / own * shared / other, 1) if own and other else 0
    return np.inf if explained == 1 else abs(float(np.log1p(-explained))) / 2


def _discrete_gains(
    engine: Engine,
    states: States,
    target: Label,
    nodes: list[Label],
    seen: dict[Label, Any],
    likelihoods: Likelihoods,
) -> Floats:
    for node in (node for node in nodes if states[node] is None):
        raise InvalidNetworkError(
            f"{node!r} is continuous, and information_gain weighs only nodes with states",
            remedy="name those in variables",
        )
    shares = quietly(engine.query)(target, Given(seen, likelihoods)).to_numpy()
    own_states = states[target] or ()
    gains, possible = np.zeros(len(nodes)), np.flatnonzero(shares)
    if nodes and len(possible) > 1:
        marginals = quietly(engine.marginals)
        each = (
            marginals(nodes, Given(seen | {target: own_states[k]}, likelihoods))
            for k in counted(possible)
        )
        given = np.array([np.concatenate([own[node].to_numpy() for node in nodes]) for own in each])
        terms = shares[possible] @ _divergence_terms(given, shares[possible] @ given)
        sizes = [len(states[node] or ()) for node in nodes]
        gains = np.add.reduceat(terms, np.cumsum(sizes) - sizes)
    return gains


@long_call
def explain(
    net: nx.DiGraph,
    target: Label,
    evidence: Evidence,
    *,
    state: Label = None,
    max_size: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """How far each finding moves the answer, with a row for each and the strongest first.

    The columns follow one `state` of the target, by default the likeliest, which `attrs` gives
    together with its `probability` and its `prior`:

    - `without`: its probability given all the other findings, and `change`: what this one adds;
    - `weight`: the log of the factor by which this one multiplies its odds, given the others;
    - `alone`: its probability given only this one, which shows a finding that others make idle;
    - `divergence`: of the target's whole posterior from that without this one, in nats.

    >>> import beliefnet as bn
    >>> explain(bn.datasets.load_asia(), "lung", {"xray": "yes", "dysp": "yes"}).round(3)
         finding  without  change  weight  alone  divergence
    node
    xray     yes    0.103   0.518   2.662  0.489       0.791
    dysp     yes    0.489   0.133   0.540  0.103       0.035
    """
    states, seen = target_states(node_states(net), target, evidence), as_dict(evidence)
    engine = engine_for(net, max_size)
    answer = engine.query(target, Given(seen, None)).to_numpy()
    k = int(answer.argmax()) if state is None else state_position(target, states, state)

    @quietly
    def posterior(nodes: Any) -> Any:
        return engine.query(target, Given({node: seen[node] for node in nodes}, None)).to_numpy()

    others = [posterior(other for other in seen if other != node) for node in counted(seen)]
    without = np.reshape(others, (-1, len(states)))
    without[np.isclose(without, answer, rtol=1e-12, atol=0).all(axis=1)] = answer
    with np.errstate(divide="ignore", invalid="ignore"):
        before, after = _log_odds(without, k), _log_odds(answer, k)
        weight = np.where(before == after, 0, after - before)
    columns = {
        "finding": np.fromiter(seen.values(), object, len(seen)),
        "without": without[:, k],
        "change": answer[k] - without[:, k],
        "weight": weight,
        "alone": np.array([posterior([node])[k] for node in seen], dtype=float),
        "divergence": _divergence_terms(answer, without).sum(axis=1),
    }
    frame = pd.DataFrame(columns, label_index(seen, "node"))
    frame.attrs = {"state": states[k], "probability": float(answer[k])}
    frame.attrs["prior"] = float(posterior([])[k])
    return frame.sort_values("divergence", ascending=False, kind="stable")


def as_dict(evidence: Evidence) -> dict[Label, Any]:
    if evidence is not None and not isinstance(evidence, Mapping | pd.Series):
        raise ArgumentError(f"evidence must be a dict of node: state; got {evidence!r}")
    return {} if evidence is None else dict(evidence.items())


def has_unseen_rows(conditionals: Mapping[Label, Conditional]) -> bool:
    return any(own._unseen is not None for own in conditionals.values())


def target_states(states: States, target: Label, evidence: Evidence) -> Labels:
    """Those of a discrete node that the evidence leaves in doubt."""
    _check_in_doubt(states, target, as_dict(evidence))
    if (own := states[target]) is None:
        raise InvalidNetworkError(
            f"the target {target!r} is continuous, and this needs one with states",
            remedy="bin it, or compare the answers of query",
        )
    return own


def _check_in_doubt(states: States, target: Label, seen: Mapping[Label, Any]) -> None:
    check_known([target, *seen], states)
    if _is_observed(target, states[target], seen):
        raise ArgumentError(f"the evidence settles the target {target!r}; leave it out of that")


def _is_observed(node: Label, states: Labels | None, seen: Mapping[Label, Any]) -> bool:
    return node in seen and (states is None or len(allowed_states(node, states, seen[node])) == 1)


def _candidates(
    states: States, target: Label, seen: Mapping[Label, Any], asked: Any
) -> list[Label]:
    if asked is None:
        return [n for n, own in states.items() if n != target and not _is_observed(n, own, seen)]
    check_known(nodes := as_nodes(asked), states)
    return list(dict.fromkeys(nodes))


def _divergence_terms(p: Floats, q: Floats) -> Floats:
    """Terms that add up to KL(p, q). None is negative, and rounding alone gives none."""
    return np.where(np.isclose(p, q, rtol=1e-12, atol=0) | (q == 0), 0, kl_div(p, q).clip(0))


def _log_odds(probabilities: Floats, k: int) -> Any:
    return np.log(probabilities[..., k]) - np.log(np.delete(probabilities, k, -1).sum(axis=-1))
