"""Estimates from Gibbs chains, their errors, and the reasons to doubt them."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Booleans, Floats, Integers, integers, starts
from beliefnet._compile import kernel
from beliefnet._labels import listing
from beliefnet._parallel import checkpoint
from beliefnet.inference.sampling.estimates import Columns, Doubt
from beliefnet.inference.sampling.gibbs.blocks import Blocking
from beliefnet.inference.sampling.gibbs.coupling import strength
from beliefnet.inference.sampling.gibbs.updates import States
from beliefnet.inference.sampling.posterior import Labelled
from beliefnet.mcmc.diagnostics import (
    MAX_RHAT,
    MIN_DRAWS,
    MIN_ESS_PER_CHAIN,
    has_converged,
    plain_ess,
)

BATCHES = 25  # in a chain: enough to measure their spread, and long enough to be independent
_MOST_WINDOWS = 500  # in half a chain
_NEGLIGIBLE = 0.01  # a probability that may go unnoticed
_STRAY_SPREADS, _STRAY_SHARE = 5, 0.1  # how far a batch's share of a state may be from the mean

_REDUCIBLE = (
    "Zeros in the tables tie {nodes} together, but no block holds each tied group, so the chains "
    "may be unable to reach some states; {remedy}"
)
_TOO_SHORT = (
    f"The chains have not converged for {{nodes}}: R-hat must be at most {MAX_RHAT} and the "
    "effective sample size at least {ess:,}; {longer}"
)
_UNMIXED = _TOO_SHORT + ", or {remedy}"
_UNEXPLORED = (
    "No chain reached some states of {nodes}, and near-zeros in the tables may have kept them out; "
    "{remedy}"
)
_OTHER_MODE = (
    "A chain that was started at another mode stayed where no other went, in {nodes}; {remedy}."
)


class Chain(NamedTuple):
    draws: States  # (draw, free variable)
    sums: Floats  # (batch, cell): the conditional probabilities that each state was drawn with


class Outcome(NamedTuple):
    """A finished run, and the verdict on it."""

    chains: Sequence[Chain]
    columns: Columns
    doubts: Sequence[Doubt]
    powers: tuple[float, ...] = (1.0,)  # of the posterior, on each rung
    jumps: int = 0  # that were accepted


def estimate(posterior: Labelled, chains: Sequence[Chain]) -> Columns:
    """The columns of a summary, with a value for each possible state."""
    probability, mcse = _batch_means(posterior, chains)
    rhat, ess = np.full((2, len(probability)), np.nan)
    if len(chains[0].draws) >= MIN_DRAWS and posterior.free:
        free = np.repeat(integers(posterior.n_states) > 1, posterior.n_states)
        n_states = integers(posterior.n_states[variable] for variable in posterior.free)
        rhat[free], ess[free] = indicator_diagnostics([chain.draws for chain in chains], n_states)
    return {"probability": probability, "mcse": mcse, "ess": ess, "rhat": rhat}


def _batch_means(posterior: Labelled, chains: Sequence[Chain]) -> tuple[Floats, Floats]:
    """Rao-Blackwellised marginals, and their standard errors from the spread between batches."""
    sums = np.concatenate([chain.sums for chain in chains])
    certain = np.repeat(integers(posterior.n_states) == 1, posterior.n_states)
    sums[:, certain] = 1
    # A variable is drawn once a sweep for each block that it is in.
    visits = np.add.reduceat(sums, starts(posterior.n_states)[:-1], 1).repeat(posterior.n_states, 1)
    total = visits.sum(axis=0)
    probability = sums.sum(axis=0) / total
    scatter = ((sums - visits * probability) ** 2).sum(axis=0) / total**2
    variance = scatter * (len(sums) / (len(sums) - 1) if len(sums) > 1 else np.nan)
    # Batches say nothing of what is too rare to have happened, which may be worth one draw.
    return probability, np.where(certain, 0, np.sqrt(variance + total**-2))


def indicator_diagnostics(draws: Sequence[States], n_states: Integers) -> tuple[Floats, Floats]:
    """Split R-hat and ESS of each state's indicator, or NaN for one that never varies.

    Long chains are first averaged over short windows. That keeps the means and their errors,
    which with a variance of p(1 - p) are all that either needs, at a fraction of the work.
    """
    window = math.ceil(len(draws[0]) // 2 / _MOST_WINDOWS)
    n_windows = len(draws[0]) // 2 // window
    n = n_windows * window
    first_cells = starts(n_states)
    rhat, ess = np.empty((2, first_cells[-1]))
    for variables in _pieces(first_cells, 2 * len(draws) * n_windows):
        bounds = first_cells[variables.start : variables.stop + 1]
        counts = np.zeros((len(draws), 2, n_windows, bounds[-1] - bounds[0]), dtype=np.uint32)
        for chain, halves in zip(draws, counts, strict=True):
            for half, half_counts in zip((chain[:n], chain[-n:]), halves, strict=True):
                _count(half, variables.start, bounds[:-1] - bounds[0], window, half_counts)
        shares = np.moveaxis(counts, -1, 0).reshape(-1, 2 * len(draws), n_windows) / window
        cells = slice(bounds[0], bounds[-1])
        rhat[cells], ess[cells] = _from_windows(shares, window)
    return rhat, ess


def _pieces(first_cells: Integers, values_a_cell: int) -> list[range]:
    """Runs of variables whose windows take little memory."""
    piece = first_cells[:-1] * values_a_cell // 2**18
    firsts = [0, *(np.flatnonzero(np.diff(piece)) + 1).tolist(), len(piece)]
    return [range(first, stop) for first, stop in pairwise(firsts)]


def _from_windows(shares: Floats, window: int) -> tuple[Floats, Floats]:
    """`shares` is the mean of each indicator in each window: (state, half-chain, window)."""
    n, means = shares.shape[2] * window, shares.mean(axis=2)
    overall = means.mean(axis=1)
    checkpoint()
    with np.errstate(divide="ignore", invalid="ignore"):
        within = (means * (1 - means)).mean(axis=1) * n / (n - 1)
        rhat = np.sqrt(means.var(axis=1, ddof=1) / within + (n - 1) / n)
        return rhat, plain_ess(shares) * overall * (1 - overall) / shares.var(axis=(1, 2))


@kernel
def _count(
    draws: States, first: int, first_cells: Integers, window: int, counts: NDArray[np.uint32]
) -> None:
    for w in range(len(counts)):
        for draw in range(w * window, (w + 1) * window):
            for i in range(len(first_cells)):
                state = draws[np.uint64(draw), np.uint64(first + i)]
                counts[w, np.uint64(first_cells[i] + state)] += 1


def find_doubts(
    posterior: Labelled,
    blocking: Blocking,
    columns: Columns,
    chains: Sequence[Chain],
    remedy: str,
    longer: str,
) -> list[Doubt]:
    """Each reason not to trust a run.

    `remedy` says how to have more variables drawn together, and `longer` how to run for longer.
    """
    owners = np.repeat(np.arange(len(posterior.n_states)), posterior.n_states)
    probability, n_chains, draws = columns["probability"], len(chains), len(chains[0].draws)
    # A state that never varies has no diagnostics. It is certain, rare, or kept out by a table.
    constant = np.isnan(columns["rhat"]) & (draws >= MIN_ESS_PER_CHAIN)
    passed = constant | has_converged(columns["rhat"], columns["ess"], n_chains)
    failed = ~passed & np.isin(owners, posterior.free)
    unvisited = constant & (probability < 0.5)
    hidden = _may_hide_a_mode(blocking, owners, unvisited, probability, n_chains * draws)
    reasons = [
        (_REDUCIBLE, sorted(variable for group in blocking.split for variable in group)),
        (_UNMIXED if blocking.walking else _TOO_SHORT, np.unique(owners[failed]).tolist()),
        (_UNEXPLORED, np.unique(owners[hidden]).tolist()),
    ]
    nodes = posterior.graph.nodes
    facts = {"ess": MIN_ESS_PER_CHAIN * n_chains, "remedy": remedy, "longer": longer}
    return [
        Doubt(numbers, reason.format(nodes=listing([nodes[i] for i in numbers]), **facts) + ".")
        for reason, numbers in reasons
        if numbers
    ]


def other_modes(
    posterior: Labelled, chains: Sequence[Chain], scouted: Iterable[Floats], remedy: str
) -> list[Doubt]:
    """`scouted` has the sums of one batch from each of the modes that scouts found.

    If the chains can reach a mode, they can leave it as soon, and its batch looks like theirs.
    """
    owners = np.repeat(np.arange(len(posterior.n_states)), posterior.n_states)

    def shares(sums: Floats) -> Floats:
        visits = np.add.reduceat(sums, starts(posterior.n_states)[:-1], -1)[..., owners]
        return np.asarray(sums / np.maximum(visits, 1))

    for number, sums in enumerate(scouted):
        if not number:
            batches = shares(np.concatenate([chain.sums for chain in chains]))
            middle, leeway = (
                batches.mean(axis=0),
                _STRAY_SPREADS * batches.std(axis=0) + _STRAY_SHARE,
            )
        if numbers := np.unique(owners[np.abs(shares(sums) - middle) > leeway]).tolist():
            nodes = listing([posterior.graph.nodes[i] for i in numbers])
            return [Doubt(numbers, _OTHER_MODE.format(nodes=nodes, remedy=remedy))]
    return []


def _may_hide_a_mode(
    blocking: Blocking, owners: Integers, unvisited: Booleans, probability: Floats, n: int
) -> Booleans:
    """Which unvisited states could be probable beside neighbours that the chains never saw.

    A table that the blocks cut can change a state's log odds by about twice its strength.
    """
    suspects = set(owners[unvisited].tolist())
    leverage = np.zeros(len(owners))
    for factor in blocking.cut:
        if suspects.intersection(factor.scope) and factor.table.all():
            leverage[list(factor.scope)] += 2 * strength(factor)
    seen = np.log(np.where(probability > 0, probability, float(n) ** -2))
    return unvisited & (leverage[owners] > 0) & (seen + leverage[owners] > math.log(_NEGLIGIBLE))
