"""Naive Bayes: the attributes are independent given the class."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from beliefnet._arrays import Codes, Floats
from beliefnet._labels import Label, canonical, label_index
from beliefnet._progress import long_method
from beliefnet.classifiers.base import Classifier, Columns
from beliefnet.classifiers.model import check_model_size, count_model
from beliefnet.data.encoding import CodedTable
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.tables.columns import (
    MAX_NUMERIC_STATES,
    finite_numbers,
)

#: No class's variance is less than this share of its column's, so that no density is infinite.
_LEAST_VARIANCE = 1e-9


class NaiveBayes(Classifier):
    """P(c | x) ∝ P(c) Π P(xᵢ | c), with a Gaussian for each real-valued attribute.

    `alpha` is added to every count, the classes' included: 1 is Laplace smoothing and 0 is plain
    counting. A numeric column is real-valued when it has more than `max_numeric_states` values, or
    a `Dataset` says so. Blank cells and unseen states are summed out. `max_size` limits the entries
    of all tables.

    `network_` is the network over the class and the discrete attributes. `means_` and
    `standard_deviations_` describe the others, with n − 1 in the variance.

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon("3.0")
    >>> X, y = melons.drop(columns="good"), melons["good"]
    >>> model = NaiveBayes(alpha=0).fit(X, y)
    >>> model.classes_.tolist(), model.predict_proba(X[:1]).round(4).tolist()
    (['no', 'yes'], [[0.0013, 0.9987]])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        max_numeric_states: int = MAX_NUMERIC_STATES,
        max_size: int = MAX_TABLE_SIZE,
        progress: bool = True,
    ) -> None:
        self.alpha = alpha
        self.max_numeric_states = max_numeric_states
        self.max_size, self.progress = max_size, progress

    @long_method
    def predict_joint_log_proba(self, X: Any) -> Floats:
        """ln P(class, row), which is the log of a density if some attribute is real-valued."""
        return self._scores(self._columns_of(X))

    @property
    def network_(self) -> nx.DiGraph:
        """The fitted network, whose class node is `target_`."""
        check_is_fitted(self, "classes_")
        return self._model.network()

    @property
    def means_(self) -> pd.DataFrame:
        """A row for each class and a column for each real-valued attribute."""
        return self._gaussian_frame(0)

    @property
    def standard_deviations_(self) -> pd.DataFrame:
        """A row for each class and a column for each real-valued attribute."""
        return self._gaussian_frame(1)

    def _fit_numbers(self, columns: Columns, measured: list[Label], classes: Codes) -> Columns:
        self._gaussians = {
            name: _fit_gaussians(finite_numbers(name, columns[name]), classes)
            for name in canonical(measured)
        }
        return {name: column for name, column in columns.items() if name not in self._gaussians}

    def _fit_table(self, table: CodedTable) -> None:
        check_model_size(table, sum, self.max_size)
        self._model = count_model(table, [], self.alpha)

    def _scores(self, columns: Columns) -> Floats:
        scores = self._model.log_joint(self._encode(columns))
        for name, (means, deviations) in self._gaussians.items():
            numbers = finite_numbers(name, columns[name])
            log_density = -0.5 * ((numbers - means[:, None]) / deviations[:, None]) ** 2
            log_density -= np.log(deviations * np.sqrt(2 * np.pi))[:, None]
            log_density[:, np.isnan(numbers)] = 0
            scores += log_density.T
        return scores

    def _gaussian_frame(self, parameter: int) -> pd.DataFrame:
        check_is_fitted(self, "classes_")
        values = np.array([both[parameter] for both in self._gaussians.values()])
        return pd.DataFrame(
            values.reshape(-1, len(self.classes_)).T,
            label_index(self.classes_, self.target_),
            label_index(self._gaussians),
        )


def _fit_gaussians(numbers: Floats, classes: Codes) -> tuple[Floats, Floats]:
    """Each class's mean and standard deviation. One with too few numbers gets the column's."""
    by_class = pd.Series(numbers).groupby(classes)
    variance = np.nanvar(numbers, ddof=1) or 1.0  # a constant then weighs the same in every class
    means: Any = by_class.mean().fillna(np.nanmean(numbers)).to_numpy(np.float64)
    variances = by_class.var().fillna(variance).clip(lower=_LEAST_VARIANCE * variance)
    return means, np.sqrt(variances.to_numpy())
