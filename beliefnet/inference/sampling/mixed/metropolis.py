"""Metropolis within Gibbs: each node in turn gets a proposal, given all the others.

A conditional is a call into NumPy or scipy, which costs the same for one value as for many. So a
chain is a band of independent walkers, and all the chains' walkers move together.
"""

import math
from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd

from beliefnet._arrays import Floats
from beliefnet._labels import listing
from beliefnet._progress import progress_bar
from beliefnet.inference.sampling.estimates import Doubt
from beliefnet.inference.sampling.mixed.posterior import Draws, MixedPosterior
from beliefnet.inference.sampling.mixed.result import MixedResult, Precision
from beliefnet.inference.sampling.mixed.weighting import scouts
from beliefnet.mcmc.diagnostics import (
    MIN_DRAWS,
    MIN_ESS_PER_CHAIN,
    plain_ess,
    plain_rhat,
    split_chains,
)
from beliefnet.mcmc.proposals import RandomWalk
from beliefnet.mcmc.running import Schedule

_WALKERS = 16  # in a chain
_MAX_RHAT = 1.05  # among walkers, each of which has few draws
_ACCEPTANCE = 0.44  # the best for a random walk in one dimension
_JUMPS = 128  # forward draws that a walker may jump to at once
_CANDIDATES = 20_000  # for the walkers' starts


def metropolis_within_gibbs(
    posterior: MixedPosterior, schedule: Schedule, rng: np.random.Generator, progress: bool
) -> MixedResult:
    per_chain = max(1, min(_WALKERS, schedule.draws // 100))
    n_kept = math.ceil(schedule.draws / per_chain)
    walkers = _Walkers(posterior, schedule.chains * per_chain, rng)
    kept: list[Draws] = []
    n_sweeps = schedule.warmup + n_kept * schedule.thin
    with progress_bar("Sampling", n_sweeps, progress) as bar:
        for done, moves in zip(range(1, n_sweeps + 1), cycle(_MOVES), strict=False):
            walkers.sweep(*moves, adaptation=done**-0.3 if done <= schedule.warmup else 0)
            if done % len(_MOVES) == 0:
                walkers.jump()
            if done > schedule.warmup and (done - schedule.warmup) % schedule.thin == 0:
                kept.append(dict(walkers.draws))
            bar.update()
    # Of each chain's walkers, laid end to end, the last may be cut short.
    shown = np.arange(walkers.n * n_kept).reshape(schedule.chains, -1)[:, : schedule.draws].ravel()
    whole = {i: np.array([own[i] for own in kept]).T.ravel() for i in walkers.draws}
    draws = {i: own[shown] for i, own in whole.items()}
    posterior.network.draw_forward(posterior.barren, draws, len(shown), rng)
    by_walker = np.arange(len(shown)).reshape(schedule.chains, -1)
    by_walker = by_walker[:, : schedule.draws // n_kept * n_kept].reshape(-1, n_kept)

    def precision(series: Floats) -> Precision:
        if n_kept < MIN_DRAWS or not np.ptp(series):
            return Precision(0.0, math.nan)
        halves = split_chains((series[by_walker] - series[0]) / series.std())
        ess = float(plain_ess(halves))
        return Precision(
            float(series.std() / math.sqrt(max(ess, 1))), ess, float(plain_rhat(halves))
        )

    def judge(precisions: Mapping[int, list[Precision]]) -> list[Doubt]:
        least = MIN_ESS_PER_CHAIN * schedule.chains
        poor = [
            node
            for node, each in precisions.items()
            if n_kept < MIN_DRAWS or any(own.rhat > _MAX_RHAT or own.ess < least for own in each)
        ]
        poor += [node for node in walkers.never_moved() if node not in poor]
        names = listing([posterior.network.nodes[i] for i in poor], 6)
        sentence = (
            f"The chains have not mixed for {names}: R-hat must be at most {_MAX_RHAT}, and the "
            f"effective sample size at least {least:,}; raise thin and warmup."
        )
        return [Doubt(poor, sentence)] if poor else []

    lengths = [range(schedule.chains), range(schedule.draws)]
    index = pd.MultiIndex.from_product(lengths, names=["chain", "draw"])
    return MixedResult(posterior, draws, pd.Series(1 / len(shown), index), precision, judge)


#: Whether a sweep proposes near the present value, or from the node's own conditional; and whether
#: its unobserved descendants are drawn afresh with it, which gets past tight and certain arcs.
_MOVES = [(True, False), (False, False), (True, True), (True, False), (False, True)]


class _Walkers:
    def __init__(self, posterior: MixedPosterior, n: int, rng: np.random.Generator) -> None:
        self._posterior, self.n, self._rng = posterior, n, rng
        network, causes = posterior.network, set(posterior.causes)
        self._children: dict[int, list[int]] = {node: [] for node in causes}
        for node in sorted([*causes, *posterior.effects]):
            for parent in causes.intersection(network.parents[node]):
                self._children[parent].append(node)
        self._below: dict[int, set[int]] = {}  # reached without passing any evidence
        for node in reversed(posterior.causes):
            free = causes.intersection(self._children[node])
            self._below[node] = free.union(*(self._below[child] for child in free))
        candidates, log_ratios = scouts(posterior, _CANDIDATES, rng)
        self.draws = self._starts(candidates, log_ratios)
        self._logs = {node: posterior.log_density([node], self.draws) for node in self.draws}
        spreads = {node: np.full(n, candidates[node].std() / 4 or 1.0) for node in causes}
        self._scales = {
            (node, carried): own.copy()
            for node, own in spreads.items()
            for carried in (False, True)
        }
        self._stuck = {
            node for node in causes if network.is_continuous[node] and np.ptp(candidates[node])
        }

    def sweep(self, is_local: bool, carries: bool, adaptation: float) -> None:
        network, rng = self._posterior.network, self._rng
        for node in self._posterior.causes:
            candidate, below = dict(self.draws), sorted(self._below[node]) * carries
            # A count cannot take a normal step, and neither can a node that its parents fix.
            walks = (
                is_local
                and network.is_continuous[node]
                and not network.cpts[node]._has_point_masses
            )
            scales = self._scales[node, carries]
            if walks:
                candidate[node] = RandomWalk(scales)(self.draws[node], rng)[0]
            elif is_local and not network.is_continuous[node]:
                candidate[node] = rng.integers(network.n_states[node], size=self.n)
            else:
                below.insert(0, node)
            accepted = self._consider(candidate, node, below)
            if walks:
                scales *= np.exp(adaptation * (accepted - _ACCEPTANCE))

    def jump(self) -> None:
        """Each walker picks by likelihood among its own state and fresh draws of every cause.

        That crosses between modes, and keeps the posterior (Andrieu, Doucet and Holenstein 2010).
        """
        posterior, walkers = self._posterior, np.arange(self.n)
        pool = posterior.forward(self.n * _JUMPS, self._rng)
        logs = posterior.log_weights(pool, self.n * _JUMPS).reshape(self.n, _JUMPS)
        logs = np.column_stack([logs, posterior.log_weights(self.draws, self.n)])
        picked = (logs + self._rng.gumbel(size=logs.shape)).argmax(axis=1)
        for node in posterior.causes:
            choices = np.column_stack([pool[node].reshape(self.n, _JUMPS), self.draws[node]])
            self.draws[node] = choices[walkers, picked]
        self._logs = {node: posterior.log_density([node], self.draws) for node in self.draws}

    def never_moved(self) -> list[int]:
        """Continuous nodes that vary in the prior, and yet stayed where they started."""
        return sorted(self._stuck)

    def _consider(self, candidate: Draws, node: int, redrawn: list[int]) -> Floats:
        """Accept or reject. The densities of the `redrawn` nodes cancel with their proposal's."""
        posterior, logs = self._posterior, {}
        if node not in redrawn:
            logs[node] = posterior.log_density([node], candidate)
            # Children must not be asked about a value that their parent cannot take.
            candidate[node] = np.where(logs[node] > -np.inf, candidate[node], self.draws[node])
        posterior.network.draw_forward(redrawn, candidate, self.n, self._rng)
        moved = {node, *redrawn}
        for other in {child for own in moved for child in self._children[own]} - moved:
            logs[other] = posterior.log_density([other], candidate)
        log_ratio = sum(logs[own] - self._logs[own] for own in sorted(logs))
        accepted = -self._rng.exponential(size=self.n) < log_ratio
        logs |= {own: posterior.log_density([own], candidate) for own in redrawn}
        for own in moved:
            if own in self._stuck and (accepted & (candidate[own] != self.draws[own])).any():
                self._stuck.remove(own)
            self.draws[own] = np.where(accepted, candidate[own], self.draws[own])
        for own, values in logs.items():
            self._logs[own] = np.where(accepted, values, self._logs[own])
        return np.asarray(accepted, np.float64)

    def _starts(self, candidates: Draws, log_ratios: Floats) -> Draws:
        """Most by their importance; the others with the prior halved, which finds rare modes."""
        likelihoods = self._posterior.log_weights(candidates, _CANDIDATES)
        if likelihoods.max() == -math.inf:
            raise self._posterior.no_agreement(_CANDIDATES)
        logs = [likelihoods + log_ratios, likelihoods + log_ratios / 2]
        # The largest of log weights plus Gumbel noise are a weighted sample without replacement.
        ranked = [np.argsort(-own - self._rng.gumbel(size=_CANDIDATES)) for own in logs]
        usable = [own[likelihoods[own] > likelihoods.max() - 1e5] for own in ranked]
        chosen = np.where(np.arange(self.n) % 4, *(np.resize(own, self.n) for own in usable))
        return {node: own[chosen] for node, own in candidates.items()}
