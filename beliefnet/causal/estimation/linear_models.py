"""Linear and logistic regression, with each row's influence on the coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from beliefnet._arrays import Booleans, Floats
from beliefnet._parallel import checkpoint
from beliefnet.causal.estimation.basis import LEAST_SHARE
from beliefnet.errors import DataError

_RIDGE = 1e-3  # keeps a logistic fit finite where a state has no events


@dataclass(frozen=True)
class Regression:
    """A column that adds nothing to those before it is not `kept`, and has a coefficient of 0."""

    coefficients: Floats
    kept: Booleans
    is_logistic: bool
    design: Floats
    inverse: Floats  # of the Hessian
    residuals: Floats  # 0 in the rows that have no weight

    def predict(self, design: Floats) -> Floats:
        linear: Floats = design @ self.coefficients
        return expit(linear) if self.is_logistic else linear

    def gradient(self, design: Floats) -> Floats:
        """Of each row's prediction, with respect to the coefficients."""
        if not self.is_logistic:
            return design
        p = self.predict(design)
        return design * (p * (1 - p))[:, None]

    def influence(self, direction: Floats) -> Floats:
        """Of each row on a weighted sum of the coefficients: the sandwich estimator's terms."""
        influence: Floats = self.residuals * (self.design @ (self.inverse @ direction))
        return influence


def regress(
    design: Floats, target: Floats, weights: Floats, *, counts: bool, logistic: bool = False
) -> Regression:
    """If the weights are `counts`, each residual is what it would be had its row been left out."""
    checkpoint()
    gram = design.T @ (design * weights[:, None])
    kept = independent(gram)
    if counts and weights.sum() <= kept.sum():
        raise DataError(
            f"{weights.sum():,.0f} rows are too few for a regression on {design.shape[1]:,} terms; "
            "it needs more rows, or fewer nodes or states to adjust for"
        )
    coefficients, inverse, block = np.zeros(len(kept)), np.zeros_like(gram), np.ix_(kept, kept)
    if logistic := logistic and bool(np.ptp(target[weights > 0])):
        ridge = _RIDGE * min(1.0, weights[weights > 0].mean())
        model = LogisticRegression(
            C=1 / ridge, fit_intercept=False, solver="newton-cholesky", tol=1e-8
        )
        coefficients[kept] = model.fit(design[:, kept], target, weights).coef_[0]
        fitted = expit(design @ coefficients)
        curvature = fitted * (1 - fitted)
        gram = design.T @ (design * (weights * curvature)[:, None]) + ridge * np.eye(len(kept))
        inverse[block] = np.linalg.inv(gram[block])
    else:
        inverse[block] = np.linalg.inv(gram[block])
        coefficients = inverse @ (design.T @ (weights * target))
        fitted, curvature = design @ coefficients, np.ones(len(target))
    residuals = (target - fitted) * (weights > 0)
    if counts:
        leverage = curvature * ((design @ inverse) * design).sum(axis=1)
        residuals /= np.where(leverage < 1 - LEAST_SHARE**0.5, 1 - leverage, 1.0)
    return Regression(coefficients, kept, logistic, design, inverse, residuals)


def independent(gram: Floats) -> Booleans:
    """Which columns are no combination of the ones before them."""
    left, kept = gram.copy(), np.zeros(len(gram), bool)
    for i in range(len(gram)):
        if left[i, i] > LEAST_SHARE * gram[i, i]:
            kept[i] = True
            left[i:, i:] -= np.outer(left[i:, i], left[i, i:] / left[i, i])
    return kept


def unexplained(design: Floats, targets: Floats, weights: Floats) -> Floats:
    """What is left of each target after least squares on the design."""
    root = np.sqrt(weights)[:, None]
    fit = np.linalg.lstsq(root * design, root * targets, rcond=LEAST_SHARE**0.5)
    left: Floats = targets - design @ fit[0]
    return left
