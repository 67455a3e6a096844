"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

import math
from itertools import combinations

import numpy as np

from beliefnet._labels import Label, check_known
from beliefnet._parallel import counted
from beliefnet.classifiers.base import TreeClassifier
from beliefnet.classifiers.model import CLASS, attributes, check_model_size, count_model
from beliefnet.data.counting.memory import count_table
from beliefnet.data.encoding import CodedTable
from beliefnet.errors import ArgumentError
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.scores.independence import information
from beliefnet.search.spanning import spanning_arcs
from beliefnet.tables.columns import MAX_NUMERIC_STATES
from beliefnet.tables.discretization import DEFAULT_BINS, Bins


class TAN(TreeClassifier):
    """Naive Bayes plus the tree over the attributes that has the most information given the class.

    Arcs lead away from `root`, by default the first attribute in sorted order. Real-valued columns
    are binned as in `learn`, by `bins` and `binning`. The other options are `NaiveBayes`'s.

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon()
    >>> model = TAN(root="texture").fit(melons.drop(columns="good"), melons["good"])
    >>> list(model.network_.predecessors("texture")), model.network_.number_of_edges()
    (['good'], 11)
    """

    def __init__(
        self,
        alpha: float = 1.0,
        root: Label = None,
        *,
        bins: Bins = DEFAULT_BINS,
        binning: str = "auto",
        max_numeric_states: int = MAX_NUMERIC_STATES,
        max_size: int = MAX_TABLE_SIZE,
        progress: bool = True,
    ) -> None:
        self.alpha, self.root = alpha, root
        self.bins, self.binning, self.max_numeric_states = bins, binning, max_numeric_states
        self.max_size, self.progress = max_size, progress

    def _fit_table(self, table: CodedTable) -> None:
        names = table.columns[1:]
        check_known([] if self.root is None else [self.root], names, "attribute", ArgumentError)
        check_model_size(
            table, lambda sizes: math.prod(sizes[-1:]) * sum(sizes[:-1] or [1]), self.max_size
        )
        weights = np.zeros((len(names), len(names)))
        for i, j in counted(list(combinations(attributes(table), 2))):
            counts = count_table(table, [CLASS, i, j])
            # An arc adds to the likelihood only in the rows that fill both of its ends.
            weights[i - 1, j - 1] = information(counts) * counts.sum() / table.n_rows
        root = 0 if self.root is None else names.index(self.root)
        arcs = spanning_arcs(weights + weights.T, root, tolerance=1e-12)
        self._model = count_model(table, [(i + 1, j + 1) for i, j in arcs], self.alpha)
