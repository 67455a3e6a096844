"""R-hat, effective sample size and Monte Carlo standard error.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021),
"Rank-normalization, folding, and localization". `rhat`, `ess` and `mcse` take one series of shape
(chain, draw). `plain_rhat` and `plain_ess` take a batch of series and leave out
the rank step, which changes nothing for a series of two values.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefnet._arguments import check_choice
from beliefnet._arrays import Booleans, Floats
from beliefnet._parallel import checkpoint
from beliefnet.errors import DataError

#: A series has converged when its R-hat is at most this, and its ESS at least this for each chain.
MAX_RHAT = 1.01
MIN_ESS_PER_CHAIN = 100

#: With fewer draws a chain there is nothing to compare, and every diagnostic is NaN.
MIN_DRAWS = 4

_TAILS = (0.05, 0.95)
_SHORT_WINDOWS = (16, 64)


def rhat(draws: ArrayLike) -> float:
    """The rank-normalised split R-hat of `draws`, of shape (chain, draw). Near 1 is good.

    It is the worse of two comparisons of the half-chains: by location and by spread. Chains that
    each stay on their own value give infinity, and draws that are all the same give NaN.

    >>> draws = np.random.default_rng(0).normal(size=(4, 1000))
    >>> round(rhat(draws), 2)
    1.0
    >>> rhat(draws + [[0], [0], [0], [3]]) > 1.4
    True
    """
    chains = _checked(draws)
    if chains.shape[1] < MIN_DRAWS:
        return np.nan
    halves = split_chains(chains)
    return _rank_rhat(halves, _normal_scores(halves))


def ess(draws: ArrayLike, kind: Literal["bulk", "tail", "mean"] = "bulk") -> float:
    """How many independent draws `draws`, of shape (chain, draw), are worth.

    "bulk" speaks for the centre of the distribution, "tail" for its 5% and 95% quantiles and
    "mean" for its mean. Draws that are all the same are worth 0.

    >>> draws = np.random.default_rng(0).normal(size=(4, 1000))
    >>> round(ess(draws), -3), round(ess(draws.repeat(5, axis=1)), -3)
    (4000.0, 4000.0)
    """
    check_choice("kind", kind, ("bulk", "tail", "mean"))
    chains = _checked(draws)
    if chains.shape[1] < MIN_DRAWS:
        return np.nan
    if kind == "tail":
        return _tail_ess(chains)
    halves = split_chains(chains)
    return float(plain_ess(_normal_scores(halves) if kind == "bulk" else halves))


def mcse(draws: ArrayLike) -> float:
    """The standard error of the mean of `draws`, of shape (chain, draw). NaN if they never vary.

    >>> round(mcse(np.random.default_rng(0).normal(size=(4, 2500))), 3)
    0.01
    """
    chains = _checked(draws)
    size = ess(chains, "mean")
    return float(chains.std(ddof=1) / np.sqrt(size)) if size > 0 else np.nan


def rhat_and_ess(chains: Floats) -> tuple[float, float, float]:
    """R-hat, bulk ESS and tail ESS of one series together, which saves ranking it again."""
    if chains.shape[1] < MIN_DRAWS:
        return np.nan, np.nan, np.nan
    halves = split_chains(chains)
    scores = _normal_scores(halves)
    return _rank_rhat(halves, scores), float(plain_ess(scores)), _tail_ess(chains)


def has_converged(rhats: ArrayLike, sizes: ArrayLike, chains: int) -> Booleans:
    """Which series pass both thresholds, given their R-hat and ESS. NaN does not pass."""
    return np.less_equal(rhats, MAX_RHAT) & np.greater_equal(sizes, MIN_ESS_PER_CHAIN * chains)


def split_chains(chains: NDArray[Any]) -> NDArray[Any]:
    """Each chain as two, so that a drift shows as disagreement. An odd middle draw is left out."""
    half = chains.shape[-1] // 2
    return np.concatenate([chains[..., :half], chains[..., -half:]], axis=-2)


def plain_rhat(chains: Floats) -> Floats:
    """Gelman and Rubin's R-hat, of the chains as they are."""
    draws = chains.shape[-1]
    # Measured from the first draw, a chain that never moves has a variance of exactly 0.
    moves = chains - chains[..., :1]
    drift = moves.mean(axis=-1)
    within = (np.vecdot(moves, moves) - draws * drift**2).mean(axis=-1) / (draws - 1)
    between = (drift + (chains[..., 0] - chains[..., :1, 0])).var(axis=-1, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.sqrt(between / within + (draws - 1) / draws))


def plain_ess(chains: Floats) -> Floats:
    """The effective sample size for the mean of two or more chains, as they are."""
    *batch, count, draws = chains.shape
    series = chains.reshape(-1, count, draws)
    times = np.full(len(series), np.inf)
    pending = (series != series[:, :1, :1]).any(axis=(1, 2))
    # Most series forget within a few lags, so the rest are computed only for those that do not.
    for lags in (*(window for window in _SHORT_WINDOWS if window < draws), draws):
        if pending.any():
            checkpoint()
            correlation = _pooled_autocorrelation(series[pending], lags)
            times[pending], pending[pending] = _autocorrelation_time(correlation)
    # The floor keeps an antithetic chain from claiming an endless sample.
    floor = 1 / np.log10(count * draws)
    return np.reshape(count * draws / np.maximum(times, floor), batch)


def autocovariance(chains: Floats, lags: int) -> Floats:
    """The autocovariance at the first `lags` lags, averaged over the chains."""
    draws = chains.shape[-1]
    centred = chains - chains.mean(axis=-1, keepdims=True)
    if lags <= max(_SHORT_WINDOWS):
        sums = [np.vecdot(centred[..., : draws - lag], centred[..., lag:]) for lag in range(lags)]
        return np.asarray(np.stack(sums, axis=-1).mean(axis=-2) / draws)
    from scipy import fft

    length = fft.next_fast_len(draws + lags, real=True)
    spectrum = fft.rfft(centred, length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=-2)
    return np.asarray(fft.irfft(power, length)[..., :lags] / draws, dtype=np.float64)


def _pooled_autocorrelation(chains: Floats, lags: int) -> Floats:
    """Autocorrelation that stays high for as long as the chains disagree."""
    draws = chains.shape[-1]
    covariance = autocovariance(chains, lags)
    within = covariance[:, :1] * draws / (draws - 1)
    total = covariance[:, :1] + chains.mean(axis=-1).var(axis=-1, ddof=1, keepdims=True)
    correlation: Floats = 1 - (within - covariance) / total
    correlation[:, 0] = 1
    return correlation


def _autocorrelation_time(correlation: Floats) -> tuple[Floats, Booleans]:
    """Geyer's initial monotone sequence: sum pairs of lags for as long as they are positive.

    Also says which series ran out of lags first.
    """
    n_pairs = max(1, (correlation.shape[1] - 1) // 2)
    even = correlation[:, 0 : 2 * n_pairs : 2]
    pairs = even + correlation[:, 1 : 2 * n_pairs : 2]
    cut_short = np.asarray((pairs > 0).all(axis=1))
    end = np.where(cut_short, n_pairs - 1, (pairs <= 0).argmax(axis=1))
    total = np.minimum.accumulate(pairs, 1).sum(axis=1, where=np.arange(n_pairs) < end[:, None])
    last = np.arange(len(end)), end
    remainder = np.where((even[last] > 0) | (pairs[last] >= 0), even[last], 0)
    return 2 * total - 1 + remainder, cut_short


def _rank_rhat(halves: Floats, scores: Floats) -> float:
    folded = _normal_scores(np.abs(halves - np.median(halves)))
    return float(np.fmax(plain_rhat(scores), plain_rhat(folded)))


def _tail_ess(chains: Floats) -> float:
    if chains.min() == chains.max():
        return 0.0
    below = split_chains(chains <= np.quantile(chains, _TAILS).reshape(-1, 1, 1))
    sizes = plain_ess(below.astype(np.float64))
    # A discrete variable may have nothing above a quantile, which is no sign of being stuck.
    return float(np.where(sizes > 0, sizes, below[0].size).min())


def _normal_scores(chains: Floats) -> Floats:
    """Each value as the normal quantile of its rank. Ties share their mean rank."""
    from scipy.special import ndtri

    # A Metropolis chain mostly repeats itself, so only the first value of each run is sorted.
    values = chains.ravel()
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    lengths = np.diff(firsts, append=values.size)
    _, positions = np.unique(values[firsts], return_inverse=True)
    counts = np.bincount(positions, lengths)
    ranks = counts.cumsum() - (counts - 1) / 2
    scores: Floats = ndtri((ranks - 3 / 8) / (values.size + 1 / 4))
    return scores[positions].repeat(lengths).reshape(chains.shape)


def _checked(draws: ArrayLike) -> Floats:
    try:
        chains = np.atleast_2d(np.asarray(draws, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise DataError(f"draws must be numbers, in chains of one length: {error}") from None
    if chains.ndim > 2 or not len(chains):
        raise DataError(
            f"draws must have the shape (chain, draw); got {chains.shape}. "
            "Take one coordinate at a time, as in trace.draws[:, :, 0]"
        )
    if not np.isfinite(chains).all():
        chain, draw = np.argwhere(~np.isfinite(chains))[0]
        raise DataError(f"draw {draw} of chain {chain} is {chains[chain, draw]}; it must be finite")
    return chains
