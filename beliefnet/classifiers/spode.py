"""The super-parent one-dependence estimator: one attribute is a parent of all the others."""

import math

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from beliefnet._arrays import BLANK, Codes, Floats
from beliefnet._labels import Label, check_known, label_index
from beliefnet._parallel import counted
from beliefnet.classifiers.base import TreeClassifier
from beliefnet.classifiers.model import (
    CLASS,
    Family,
    Model,
    attributes,
    check_model_size,
    count_model,
)
from beliefnet.data.encoding import CodedTable
from beliefnet.errors import ArgumentError, DataError
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.tables.columns import MAX_NUMERIC_STATES
from beliefnet.tables.discretization import DEFAULT_BINS, Bins

# Plain counting is validated as its limit, in which a held-out row is never impossible.
_LEAST_ALPHA = 1e-9


class SPODE(TreeClassifier):
    """P(c | x) ∝ P(c, xᵢ) Π P(xⱼ | c, xᵢ), where attribute i is the super-parent.

    Unless `super_parent` names it, it is the attribute with the best accuracy under leave-one-out
    cross-validation, and among equals the least log loss. `super_parent_` is the one in use, and
    `validation_` has both figures for each candidate. The other options are `TAN`'s.

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon()
    >>> model = SPODE(super_parent="sound").fit(melons.drop(columns="good"), melons["good"])
    >>> navel = model.network_.nodes["navel"]["cpt"]
    >>> navel.probability("hollow", {"good": "yes", "sound": "muffled"}) == 4 / 9
    True
    """

    def __init__(
        self,
        alpha: float = 1.0,
        super_parent: Label = None,
        *,
        bins: Bins = DEFAULT_BINS,
        binning: str = "auto",
        max_numeric_states: int = MAX_NUMERIC_STATES,
        max_size: int = MAX_TABLE_SIZE,
        progress: bool = True,
    ) -> None:
        self.alpha, self.super_parent = alpha, super_parent
        self.bins, self.binning, self.max_numeric_states = bins, binning, max_numeric_states
        self.max_size, self.progress = max_size, progress

    def _fit_table(self, table: CodedTable) -> None:
        if not attributes(table):
            raise DataError("SPODE needs an attribute that is not blank in every row")
        check_model_size(table, lambda sizes: sizes[-1] * sum(sizes[:-1] or [1]), self.max_size)
        if self.super_parent is None:
            self.validation_: pd.DataFrame | None = _leave_one_out(table, self.alpha)
            ranked = self.validation_.round(10).sort_values(
                ["accuracy", "log_loss"], ascending=[False, True], kind="stable"
            )
            parent = table.columns.index(ranked.index[0])
        else:
            check_known([self.super_parent], table.columns[1:], "attribute", ArgumentError)
            self.validation_, parent = None, table.columns.index(self.super_parent)
        self.super_parent_ = table.columns[parent]
        self._model = super_parent_model(table, parent, self.alpha)


def super_parent_model(table: CodedTable, parent: int, alpha: float) -> Model:
    # Adding alpha to each cell of P(c, xᵢ) adds it to each class once for every state of xᵢ.
    arcs = [(parent, child) for child in attributes(table) if child != parent]
    return count_model(table, arcs, alpha, class_alpha=alpha * len(table.states[parent]))


def _leave_one_out(table: CodedTable, alpha: float) -> pd.DataFrame:
    """Each super-parent's accuracy and log loss. Naive Bayes scores the rows where it is blank."""
    alpha = max(alpha, _LEAST_ALPHA)
    rows, classes = np.arange(table.n_rows), table.codes[CLASS]
    naive = _held_out_scores(count_model(table, [], alpha), table.codes)
    figures = []
    for parent in counted(attributes(table)):
        scores = _held_out_scores(super_parent_model(table, parent, alpha), table.codes)
        scores = np.where((table.codes[parent] == BLANK)[:, None], naive, scores)
        right = scores.round(10).argmax(axis=1) == classes
        figures.append((right.mean(), -scores[rows, classes].mean()))
    return pd.DataFrame(figures, label_index(table.columns[1:]), ["accuracy", "log_loss"])


def _held_out_scores(model: Model, codes: Codes) -> Floats:
    """ln P(class | row) by the model without that row. Only its own class's counts change."""
    scores = model.log_joint(codes)
    own = np.arange(len(scores)), codes[CLASS]
    prior = model.families[CLASS]
    total = prior.counts.sum() + prior.pseudo_count * len(prior.counts)
    # One row fewer also shrinks the denominator of the other classes' priors.
    scores += math.log(total / (total - 1))
    scores[own] = model.log_joint(codes, Family.held_out_log_table)[own]
    return np.asarray(log_softmax(np.asfortranarray(scores), axis=1))
