"""Averaged one-dependence estimators (Webb, Boughton and Wang, 2005)."""

import networkx as nx
import numpy as np
from sklearn.utils.validation import check_is_fitted

from beliefnet._arguments import check_integer
from beliefnet._arrays import Codes, Floats
from beliefnet._labels import Label
from beliefnet._parallel import counted
from beliefnet.classifiers.base import BinningClassifier
from beliefnet.classifiers.model import attributes, check_model_size, count_model
from beliefnet.classifiers.spode import super_parent_model
from beliefnet.data.encoding import CodedTable
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.tables.columns import MAX_NUMERIC_STATES
from beliefnet.tables.discretization import DEFAULT_BINS, Bins


class AODE(BinningClassifier):
    """P(c | x) ∝ Σᵢ P(c, xᵢ) Π P(xⱼ | c, xᵢ): a sum of `SPODE` models.

    The sum is over the attributes whose value occurs in at least `min_count` training rows, the
    textbook's m′. A row that has none is classified by naive Bayes. `networks_` holds the network
    of each super-parent, and `naive_network_` that of naive Bayes. The other options are `TAN`'s.

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon()
    >>> model = AODE().fit(melons.drop(columns="good"), melons["good"])
    >>> model.predict(melons[:2]).tolist()
    ['yes', 'yes']
    >>> sorted(model.networks_["sound"].predecessors("navel"))
    ['good', 'sound']
    """

    def __init__(
        self,
        alpha: float = 1.0,
        min_count: int = 1,
        *,
        bins: Bins = DEFAULT_BINS,
        binning: str = "auto",
        max_numeric_states: int = MAX_NUMERIC_STATES,
        max_size: int = MAX_TABLE_SIZE,
        progress: bool = True,
    ) -> None:
        self.alpha, self.min_count = alpha, min_count
        self.bins, self.binning, self.max_numeric_states = bins, binning, max_numeric_states
        self.max_size, self.progress = max_size, progress

    @property
    def networks_(self) -> dict[Label, nx.DiGraph]:
        """Each super-parent's network, whose class node is `target_`."""
        check_is_fitted(self, "classes_")
        return {model.nodes[parent]: model.network() for parent, model in self._models.items()}

    @property
    def naive_network_(self) -> nx.DiGraph:
        """The network that classifies a row in which no value is frequent enough."""
        check_is_fitted(self, "classes_")
        return self._naive.network()

    def _fit_table(self, table: CodedTable) -> None:
        min_count = check_integer("min_count", self.min_count)
        check_model_size(
            table, lambda sizes: sum(k * (sum(sizes) - k + 1) for k in sizes), self.max_size
        )
        self._naive = count_model(table, [], self.alpha)
        self._models = {
            i: super_parent_model(table, i, self.alpha) for i in counted(attributes(table))
        }
        # The last entry is the blank cell's.
        self._is_frequent = {
            i: np.append(self._naive.families[i].counts.sum(axis=0) >= min_count, False)
            for i in attributes(table)
        }

    def _score_codes(self, codes: Codes) -> Floats:
        scores = np.full((codes.shape[1], len(self.classes_)), -np.inf)
        unscored = np.ones(codes.shape[1], dtype=bool)
        for parent, model in counted(self._models.items()):
            rows = self._is_frequent[parent][codes[parent]]
            np.logaddexp(scores, model.log_joint(codes), out=scores, where=rows[:, None])
            unscored &= ~rows
        scores[unscored] = self._naive.log_joint(codes[:, unscored])
        return scores
