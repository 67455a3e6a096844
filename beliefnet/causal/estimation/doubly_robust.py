"""Doubly robust estimation with cross-fitting (Chernozhukov and others, 2018).

One model predicts the outcome and another the treatment, and no row is predicted by a model that
saw it. With a discrete treatment, the estimate is right if either model is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge

from beliefnet._arguments import Seed, check_integer, generator
from beliefnet._arrays import Booleans, Floats
from beliefnet._labels import canonical
from beliefnet._parallel import counted
from beliefnet.causal.estimation.basis import LEAST_SHARE, Basis
from beliefnet.causal.estimation.linear_models import regress, unexplained
from beliefnet.causal.estimation.regression import confounded, covariates
from beliefnet.causal.estimation.study import Estimate, Study
from beliefnet.causal.question import Nodes
from beliefnet.errors import ArgumentError, DataError, warn
from beliefnet.tables.dataset import MAX_STAND_INS

#: No row's chance of an arm is taken to be below this fraction of the arm's share of the rows.
LEAST_CHANCE = 0.02


@dataclass(frozen=True)
class CrossFitting:
    outcome_model: Any
    treatment_model: Any
    folds: int
    seed: Seed

    def __post_init__(self) -> None:
        check_integer("folds", self.folds, 2)
        generator(self.seed)
        for name in ("outcome_model", "treatment_model"):
            model = getattr(self, name)
            is_model = all(hasattr(model, method) for method in ("get_params", "fit", "predict"))
            if model is not None and (isinstance(model, type) or not is_model):
                raise ArgumentError(f"{name} must be a scikit-learn estimator; got {model!r}")

    @property
    def has_models(self) -> bool:
        return self.outcome_model is not None or self.treatment_model is not None


def doubly_robust(study: Study, given: Nodes, options: CrossFitting) -> Estimate:
    if reason := why_not_cross_fit(study, options):
        raise DataError(f"there is no cross-fitting here: {reason}")
    _check_kinds(study, options)
    study = _in_standard_order(study)
    models = _Models(study, given, options)
    if study.has_arms:
        return _augmented_weighting(study, models)
    return _partialling_out(study, given, models)


def why_not_cross_fit(study: Study, options: CrossFitting) -> str | None:
    instead = "; use regression"
    if not study.has_counts:
        return f"rows whose weights are not whole numbers cannot be dealt into folds{instead}"
    if study.weights.sum() > max(MAX_STAND_INS, len(study.y)):
        return f"the weights add up to more than {MAX_STAND_INS:,} rows{instead}"
    if not study.has_arms and len(study.treatments) > 1:
        return f"a continuous treatment must be the only one{instead}"
    sizes = [study.weights @ arm for arm in study.arms] if study.has_arms else [study.weights.sum()]
    if min(sizes) < options.folds:
        return f"{min(sizes):.0f} rows of one kind cannot fill {options.folds} folds{instead}"
    return None


def _augmented_weighting(study: Study, models: "_Models") -> Estimate:
    """Robins, Rotnitzky and Zhao (1994): predictions, plus their errors weighted by 1 / chance."""
    treated, control = study.arms
    chance = models.treatment(treated.astype(np.float64))
    other = 1 - chance if (treated | control).all() else models.treatment(control.astype(float))
    scores, influence = np.zeros((2, len(study.y)))
    for sign, arm, p in ((1, treated, chance), (-1, control, other)):
        predicted = models.outcome(arm)
        weights = arm / np.maximum(p, least := LEAST_CHANCE * arm.mean())
        if models.options.treatment_model is not None:
            _check_surprises(p[arm] < least)
        scores += sign * (predicted + weights * (study.y - predicted))
        influence += sign * models.influence(arm, (1 - weights) / len(weights))
    return study.estimate(scores.mean(), study.deviations(scores) + influence)


def _check_surprises(is_surprise: Booleans) -> None:
    """A calibrated model leaves at most LEAST_CHANCE of an arm with next to no chance of it."""
    if is_surprise.mean() > LEAST_CHANCE:
        warn(
            f"treatment_model gives {is_surprise.mean():.0%} of an arm's rows next to no chance of "
            "being in it, so they outweigh the rest; use a smoother or a calibrated model"
        )


def _partialling_out(study: Study, given: Nodes, models: "_Models") -> Estimate:
    """Robinson (1988): the slope of what is left of the outcome on what is left of the dose."""
    seen, treated, control, step = study.doses()
    if unexplained(models.terms, seen, study.weights).var() < LEAST_SHARE:
        raise confounded(study, given)
    both = np.hstack([models.columns, seen])
    curves = Basis.selected(both, [(study.y, study.weights)]).terms
    if any(term.other == both.shape[1] - 1 for term in curves):
        warn(
            "doubly_robust takes the slope to be the same throughout, but it is not; use regression"
        )
    x = seen[:, 0] - models.treatment(seen[:, 0])
    y = study.y - models.outcome(np.ones(len(x), bool))
    slope, change = x @ y / (x @ x), (treated - control).mean() / step
    return study.estimate(change * slope, change * x * (y - slope * x) / (x @ x))


class _Models:
    """Predictions for each row, from the folds that it is not in."""

    def __init__(self, study: Study, given: Nodes, options: CrossFitting) -> None:
        self.study, self.options, self.rng = study, options, generator(options.seed)
        self.columns = study.columns(given)
        self.terms = covariates(study, self.columns, study.y)
        # Dealt out arm by arm, so that each fold has its share of both.
        order = np.lexsort([self.rng.random(len(study.y)), *(study.arms if study.has_arms else ())])
        self.fold = order.argsort() % options.folds

    def outcome(self, rows: Booleans) -> Floats:
        y, is_binary = self.study.y, self.study.state is not None
        return self._predicted(self.options.outcome_model, y, rows, is_binary)

    def treatment(self, target: Floats) -> Floats:
        rows = np.ones(len(target), bool)
        return self._predicted(self.options.treatment_model, target, rows, self.study.has_arms)

    def influence(self, rows: Booleans, shares: Floats) -> Floats:
        """Of each row, through the built-in model, on a weighted sum of the outcome's predictions.

        It vanishes in the limit, but counts where few rows of an arm stand for many.
        """
        if self.options.outcome_model is not None:
            return np.zeros(len(rows))
        y, is_binary = self.study.y, self.study.state is not None
        fit = regress(self.terms, y, rows.astype(np.float64), counts=False, logistic=is_binary)
        return fit.influence(shares @ fit.gradient(self.terms))

    def _predicted(self, model: Any, target: Floats, rows: Booleans, is_binary: bool) -> Floats:
        features = self.terms if model is None or not self.columns.size else self.columns
        if model is None:
            model = LogisticRegression(solver="newton-cholesky") if is_binary else Ridge(0.01)
        predicted = np.empty(len(target))
        for fold in counted(range(self.options.folds)):
            held, seen = self.fold == fold, rows & (self.fold != fold)
            if not np.ptp(target[seen]):
                predicted[held] = target[seen][0]
                continue
            fitted = self._seeded(model).fit(features[seen], target[seen])
            if is_binary and hasattr(fitted, "predict_proba"):
                predicted[held] = fitted.predict_proba(features[held])[:, 1]
            else:
                predicted[held] = np.ravel(fitted.predict(features[held]))
        # A curve can run wild at an outlier that it has not seen.
        margin = np.ptp(target) / 2
        return np.clip(predicted, target.min() - margin, target.max() + margin)

    def _seeded(self, model: Any) -> Any:
        options = model.get_params().items()
        unset = [name for name, own in options if name.endswith("random_state") and own is None]
        return clone(model).set_params(**dict.fromkeys(unset, int(self.rng.integers(2**31))))


def _in_standard_order(study: Study) -> Study:
    """Each row as often as its weight says, and sorted, so that the folds owe nothing to order."""
    order = np.lexsort([study.variables[node].values for node in canonical(study.variables)])
    return study.take(order.repeat(study.weights[order].astype(np.int64)))


def _check_kinds(study: Study, options: CrossFitting) -> None:
    for role, is_discrete in (("outcome", study.state is not None), ("treatment", study.has_arms)):
        if (model := getattr(options, f"{role}_model")) is None:
            continue
        has_chances = hasattr(model, "predict_proba")
        if not is_discrete and is_classifier(model):
            raise ArgumentError(f"the {role} is a measurement, so {role}_model must be a regressor")
        if is_discrete and not has_chances and (role == "treatment" or is_classifier(model)):
            raise ArgumentError(f"the {role} is discrete, so {role}_model needs predict_proba")
