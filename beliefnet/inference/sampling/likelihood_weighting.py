"""Likelihood weighting (Fung and Chang 1989; Shachter and Peot 1989).

Unobserved nodes are drawn forward, and each draw is weighted by the probability of the evidence.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from beliefnet._arguments import Seed, check_integer, generator
from beliefnet._arrays import Codes, Floats, Positions, check_size
from beliefnet._labels import listing
from beliefnet._parallel import counted
from beliefnet._progress import long_call, progress_bar
from beliefnet.errors import BeliefNetError, TooLargeError
from beliefnet.inference.numbering import Evidence, NumberedNetwork
from beliefnet.inference.sampling.estimates import MAX_KEPT, Doubt, SampledResult, imprecision
from beliefnet.inference.sampling.forward import draw_forward
from beliefnet.inference.sampling.mixed.posterior import MixedPosterior, has_only_tables
from beliefnet.inference.sampling.mixed.result import MixedResult
from beliefnet.inference.sampling.mixed.weighting import weigh
from beliefnet.inference.sampling.posterior import Labelled, Posterior
from beliefnet.inference.sampling.starts import dispersed_starts
from beliefnet.inference.sampling.weights import (
    MAX_PARETO_K,
    MIN_ESS,
    MOST_MISSED,
    missed_share,
    pareto_k,
    parts_of,
)
from beliefnet.inference.witnesses import with_witnesses

_CODES_AT_ONCE = 2**23


class WeightedResult(SampledResult):
    """What `likelihood_weighting` found, through `query`, `marginals`, `summary` and `to_frame`.

    `weights` has one for each draw, and they sum to 1. `ess` is the number of unweighted draws that
    they are worth. `converged` needs 400 of those, small standard errors, and no sign of heavier
    draws that were too rare to occur. If it is false, `doubts()` says why.

    >>> import beliefnet as bn
    >>> result = bn.likelihood_weighting(bn.datasets.load_asia(), {"smoke": "no"}, seed=0)
    >>> round(result.ess), result.converged, list(result.summary())
    (40000, True, ['probability', 'mcse', 'ess'])
    """

    def __init__(
        self,
        posterior: Labelled,
        draws: NDArray[Any],
        log_weights: Floats,
        rng: np.random.Generator,
    ) -> None:
        unobserved = np.flatnonzero(posterior.observed < 0).tolist()
        self._observed, self._draws = posterior.observed, dict(zip(unobserved, draws, strict=True))
        weights = np.exp(log_weights - log_weights.max())
        self.weights: Floats = weights / weights.sum()
        self.ess = float(1 / (self.weights**2).sum())
        estimates = [
            self._estimate(posterior, number) for number in counted(range(len(posterior.domains)))
        ]
        columns = np.concatenate([np.empty((3, 0)), *estimates], axis=1)
        named = dict(zip(("probability", "mcse", "ess"), columns, strict=True))
        doubts = self._too_few(posterior) or list(self._too_rare(posterior, rng))
        super().__init__(
            posterior, named, doubts or imprecision(posterior, named, "raise draws, or use gibbs")
        )

    def to_frame(self) -> pd.DataFrame:
        """The draws, which stand for the posterior only together with the last column, "weight".

        If a node has that name, the column's starts with an underscore.
        """
        frame, name = super().to_frame(), "weight"
        while name in self._network.numbers:
            name = f"_{name}"
        return frame.assign(**{name: self.weights})

    def __repr__(self) -> str:
        return (
            f"<WeightedResult: draws={len(self.weights):,}, ess={self.ess:,.0f}, "
            f"converged={self.converged}>"
        )

    def _estimate(self, posterior: Labelled, variable: int) -> Floats:
        """Each possible state's weighted share, its error by the delta method, and the ESS."""
        n_states, domain = posterior.graph.n_states[variable], list(posterior.domains[variable])
        if len(domain) == 1:
            return np.array([[1], [0], [np.nan]])
        share, squares = (
            np.bincount(self._draws[variable], weights, n_states)[domain]
            for weights in (self.weights, self.weights**2)
        )
        variance = squares * (1 - share) ** 2 + np.maximum(1 / self.ess - squares, 0) * share**2
        # The draws say nothing of what is too rare to have happened, which may be worth one.
        return np.array([share, np.sqrt(variance + self.ess**-2), np.full(len(domain), self.ess)])

    def _too_few(self, posterior: Labelled) -> list[Doubt]:
        sentence = (
            f"The effective sample size is {math.floor(self.ess)} of {len(self.weights):,} "
            f"draws, and must be at least {MIN_ESS}; raise draws, or use gibbs."
        )
        enough = self.ess >= MIN_ESS - 1e-6
        return [] if enough or not posterior.free else [Doubt(posterior.free, sentence)]

    def _too_rare(self, posterior: Labelled, rng: np.random.Generator) -> Iterator[Doubt]:
        """Each part is judged by its own weights, so that the others' noise cannot mask it."""
        network = posterior.graph
        for part in parts_of(posterior):
            log_weights = np.zeros(len(self.weights))
            for effect in part.effects:
                *parents, own = map(self._codes, network.factors[effect].scope)
                log_weights += network.cpts[effect]._log_density(own, parents)
            nodes = listing([network.nodes[i] for i in part.variables], 6)
            if (missed := missed_share(posterior, part, log_weights, rng)) > MOST_MISSED:
                yield Doubt(
                    part.variables,
                    f"The evidence favours states of {nodes} that are too rare for these draws to "
                    f"have met, and they may hold {missed:.0%} of the posterior; use gibbs.",
                )
            elif (k := pareto_k(log_weights)) > MAX_PARETO_K:
                yield Doubt(
                    part.variables,
                    f"The weights for {nodes} have a heavy tail (Pareto k is {k:.2f}, and must be "
                    f"at most {MAX_PARETO_K}), so their errors are understated; use gibbs.",
                )

    def _codes(self, number: int) -> Positions:
        if number in self._draws:
            return np.asarray(self._draws[number])
        return np.full(len(self.weights), self._observed[number], dtype=np.int16)

    def _index(self) -> pd.Index:
        return pd.RangeIndex(len(self.weights), name="draw")

    def _weights(self) -> Floats:
        return self.weights


@long_call
def likelihood_weighting(
    net: nx.DiGraph,
    evidence: Evidence = None,
    *,
    draws: int = 40_000,
    seed: Seed = None,
    progress: bool = True,
    max_size: int = MAX_KEPT,
) -> WeightedResult | MixedResult:
    """Estimate the posterior from weighted forward draws, and warn if they are worth too little.

    It suits evidence that is likely or near the roots; `gibbs` suits any. The draws take a byte a
    value, and more than `max_size` values are refused. A network with any other node than a table
    gives a `MixedResult`, whose values count as eight bytes each.

    >>> import beliefnet as bn
    >>> asia = bn.datasets.load_asia()
    >>> result = bn.likelihood_weighting(asia, {"xray": "yes", "dysp": "yes"}, seed=0)
    >>> print(result.query("lung")["yes"].round(1), result.converged)
    0.6 True
    """
    draws, rng = check_integer("draws", draws, 1), generator(seed)
    net, evidence = with_witnesses(net, evidence)
    if not has_only_tables(net):
        check_size(
            "the draws would hold", 8 * draws * len(net), max_size, "keep fewer draws", "bytes"
        )
        return weigh(MixedPosterior(net, evidence), draws, rng)
    network = NumberedNetwork(net)
    network.check_codes_fit()
    posterior = Posterior(network, network.observed(evidence))
    unobserved, given = np.flatnonzero(posterior.observed < 0), _given(posterior)
    size = draws * max(1, len(unobserved))
    check_size("the draws would hold", size, max_size, "keep fewer draws", "values")

    narrow = max(network.n_states, default=1) <= 256
    kept = np.empty((len(unobserved), draws), dtype=np.uint8 if narrow else np.int16)
    log_weights = np.empty(draws)
    with progress_bar("Sampling", draws, progress) as bar:
        for rows, codes in _forward(posterior, draws, rng):
            kept[:, rows] = codes[unobserved]
            log_weights[rows] = _log_product(network, given, codes)
            bar.update(codes.shape[1])
    if log_weights.max() == -math.inf:
        raise _no_weight(posterior, draws, rng)
    return WeightedResult(posterior, kept, log_weights, rng)


def _given(posterior: Labelled) -> list[int]:
    return [node for node in posterior.ancestral if posterior.observed[node] >= 0]


def _forward(
    posterior: Labelled, draws: int, rng: np.random.Generator
) -> Iterator[tuple[slice, Codes]]:
    """Draws of the unobserved nodes, with the evidence filled in, a piece at a time."""
    drawn = np.flatnonzero(posterior.observed < 0).tolist()
    step = max(1, _CODES_AT_ONCE // max(1, len(posterior.graph)))
    for first in range(0, draws, step):
        codes = posterior.observed.astype(np.int16)[:, None].repeat(min(step, draws - first), 1)
        draw_forward(posterior.graph, drawn, codes, rng)
        yield slice(first, first + step), codes


def _log_product(network: NumberedNetwork, nodes: Sequence[int], codes: Codes) -> Floats:
    """For each draw, the log of the product of these nodes' entries."""
    total = np.zeros(codes.shape[1])
    for node in nodes:
        *parents, own = codes[list(network.factors[node].scope)]
        total += network.cpts[node]._log_density(own, parents)
    return total


def _no_weight(posterior: Labelled, draws: int, rng: np.random.Generator) -> BeliefNetError:
    verdict = "may be possible"
    with contextlib.suppress(TooLargeError):
        dispersed_starts(posterior, posterior.ancestral, 1, rng)  # raises if it is impossible
        verdict = "is possible"
    return BeliefNetError(
        f"the evidence {verdict}, but none of {draws:,} draws agreed with it; use gibbs, which "
        "starts from the evidence"
    )
