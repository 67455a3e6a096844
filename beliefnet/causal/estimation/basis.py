"""The terms of a regression: the columns, and such curves and products as the data call for.

Terms are added one at a time for each quantity that is modelled, and all the models then use them
all. That is double selection (Belloni, Chernozhukov and Hansen, 2014): a term that is missed
matters little to both treatment and outcome, so the bias it leaves is of second order.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from beliefnet._arrays import Floats
from beliefnet._parallel import checkpoint

KNOTS = np.arange(1, 10) / 10  # as quantiles
#: Knots that make a skewed column normal, much as a logarithm would.
NORMAL_SCORES = ndtr(np.linspace(-3, 3, 13))
MAX_PAIRED = 60  # columns, beyond which products are not tried
MAX_ADDED = 25  # for each target
MAX_SEARCHED = 2**23  # cells of candidate terms; past that, the search reads only some rows
#: A column of which less than this share of the variation is its own is collinear.
LEAST_SHARE = 1e-10


class Term(NamedTuple):
    """The product of two columns; or one column past a knot, or as a count of the knots passed."""

    column: int
    other: int
    knots: tuple[float, ...] = ()

    def of(self, columns: Floats) -> Floats:
        if not self.knots:
            return columns[:, self.column] * columns[:, self.other]
        if len(self.knots) == 1:
            return np.maximum(columns[:, self.column] - self.knots[0], 0)
        passed: Floats = np.interp(columns[:, self.column], self.knots, range(len(self.knots)))
        return passed


@dataclass(frozen=True)
class Basis:
    terms: Sequence[Term]

    @classmethod
    def selected(cls, columns: Floats, targets: Iterable[tuple[Floats, Floats]]) -> "Basis":
        """Each target comes with the weight of each row, which is 0 where it is not modelled."""
        chosen: set[Term] = set()
        for target, weights in targets:
            rows = np.flatnonzero(weights)
            candidates = _candidates(columns[rows], weights[rows])
            if (excess := len(rows) * len(candidates) // MAX_SEARCHED) > 0:
                rows = rows[np.lexsort([target[rows], *columns[rows].T])][:: excess + 1]
            chosen.update(_forward(candidates, columns[rows], target[rows], weights[rows]))
        return cls(sorted(chosen, key=lambda term: (term.knots, term)))

    def __call__(self, columns: Floats) -> Floats:
        """A column of ones, the columns, and the terms."""
        added = (term.of(columns) for term in self.terms)
        return np.column_stack([np.ones(len(columns)), columns, *added])


def _candidates(columns: Floats, weights: Floats) -> list[Term]:
    width = columns.shape[1]
    terms = [Term(*pair) for pair in combinations(range(width), 2)] if width <= MAX_PAIRED else []
    for i, column in enumerate(columns.T):
        if ((column > column.min()) & (column < column.max())).any():
            knots, scores = (_quantiles(column, weights, own) for own in (KNOTS, NORMAL_SCORES))
            bends, steps = zip(knots), pairwise(knots)
            terms += [Term(i, i, own) for own in ((), *bends, *steps, scores)]
    return terms


def _quantiles(column: Floats, weights: Floats, shares: Floats) -> tuple[float, ...]:
    checkpoint()
    found = np.quantile(column, shares, weights=weights, method="inverted_cdf")
    return tuple(np.unique(found).tolist())


def _forward(
    candidates: list[Term], columns: Floats, target: Floats, weights: Floats
) -> Iterable[Term]:
    """Forward selection by a robust score test, at the threshold of BIC, or of RIC if higher."""
    if not candidates:
        return
    root = np.sqrt(weights)[:, None]
    left = root * np.column_stack([*(term.of(columns) for term in candidates), target])
    negligible = LEAST_SHARE * (left**2).sum(axis=0)
    linear = root * Basis(())(columns)
    left -= linear @ np.linalg.lstsq(linear, left, rcond=LEAST_SHARE**0.5)[0]
    threshold = np.log(max(weights.sum(), len(weights), len(candidates) ** 2))
    for _ in range(MAX_ADDED):
        checkpoint()
        squares, residual = left**2, left[:, -1]
        sizes, spreads = squares.sum(axis=0), (squares[:, -1] / weights) @ squares
        usable = (sizes > negligible) & (spreads > 0)
        squared = (residual @ left) ** 2
        significant = (usable & (squared > threshold * spreads))[:-1]
        if not (usable[-1] and significant.any()):
            return
        gains = squared[:-1][significant] / sizes[:-1][significant]
        # Rounded, so that rounding error does not choose among terms that are the same.
        best = np.flatnonzero(significant)[np.round(gains / gains.max(), 6).argmax()]
        yield candidates[best]
        left -= np.outer(left[:, best], left[:, best] @ left / sizes[best])
