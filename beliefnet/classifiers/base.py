"""What makes a model a scikit-learn classifier."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from beliefnet._arguments import check_choice, check_integer, check_number
from beliefnet._arrays import BLANK, Codes, Floats, within_memory
from beliefnet._labels import Label, check_known, listing, plain
from beliefnet._progress import long_method
from beliefnet.classifiers.inputs import (
    as_frame,
    check_not_foreign,
    class_node,
    counted_rows,
    encode_classes,
    warn_of_classes,
)
from beliefnet.classifiers.model import CLASS, Model
from beliefnet.data.encoding import CodedTable, encode
from beliefnet.errors import DataError, ImpossibleEvidenceError, quietly, warn, warns_once
from beliefnet.inference.prediction import predict_proba
from beliefnet.learning.preparation import fractions_as_states, informative_cuts
from beliefnet.tables.columns import Column, columns_of, frame_of, is_continuous, numbers_of
from beliefnet.tables.dataset import Dataset, frame_in
from beliefnet.tables.discretization import METHODS, Bins, Plan, split_bins, to_intervals
from beliefnet.tables.hartemink import hartemink_cuts

Columns: TypeAlias = Mapping[Label, Column]
_MOST_SCORES = 2**32


class Classifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Turns X and y into a table of codes for a subclass to count, and its scores into answers."""

    alpha: float
    max_numeric_states: int
    max_size: int
    progress: bool = True  # which pickles from before the option lack

    @warns_once
    @long_method
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a DataFrame or an array of labels and numbers, which may have blank cells."""
        check_number("alpha", self.alpha)
        check_integer("max_numeric_states", self.max_numeric_states, 1)
        check_integer("max_size", self.max_size, 1)
        frame, by_name = as_frame(frame_in(X)), isinstance(frame_in(X), pd.DataFrame)
        classes, class_codes = encode_classes(y, len(frame))
        warn_of_classes(frame if by_name else class_codes, y, classes)
        rows = counted_rows(X, len(frame))
        columns, class_codes = columns_of(frame.iloc[rows]), class_codes[rows]
        named = X.continuous if isinstance(X, Dataset) else ()
        measured = [
            name
            for name, column in columns.items()
            if name in named or is_continuous(column, self.max_numeric_states, whole_too=True)
        ]
        discrete = self._fit_numbers(columns, measured, class_codes)
        attributes = encode(_frame({**discrete, **fractions_as_states(discrete)}))
        filled = [i for i, states in enumerate(attributes.states) if states]
        if empty := [name for i, name in enumerate(attributes.columns) if not attributes.states[i]]:
            warn(f"the classifier ignores {listing(empty)}, in which every cell is blank")
        table = CodedTable(
            (class_node(y, frame), *(attributes.columns[i] for i in filled)),
            (tuple(map(plain, classes)), *(attributes.states[i] for i in filled)),
            np.vstack([class_codes, *(attributes.codes[i] for i in filled)]),
        )
        self._fit_table(table)
        self._states = dict(zip(table.columns[1:], table.states[1:], strict=True))
        self._remember_columns(list(columns), by_name)
        self.classes_, self.target_ = classes, table.columns[CLASS]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        best = self._relative_scores(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[best]
        return predicted

    def predict_proba(self, X: Any) -> Floats:
        """P(class | row), with a column for each of `classes_`."""
        weights: Floats = np.exp(self._relative_scores(X))
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural log of `predict_proba`, which holds even where that rounds to zero."""
        scores = self._relative_scores(X)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @abstractmethod
    def _fit_numbers(self, columns: Columns, measured: list[Label], classes: Codes) -> Columns:
        """Learn what to do with the `measured` columns, and return the discrete attributes."""

    @abstractmethod
    def _fit_table(self, table: CodedTable) -> None:
        pass

    @abstractmethod
    def _scores(self, columns: Columns) -> Floats:
        """ln P(class | row), up to a constant for each row."""

    def _remember_columns(self, names: list[Label], by_name: bool) -> None:
        self._columns, self._by_name, self.n_features_in_ = names, by_name, len(names)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _columns_of(self, X: Any) -> Columns:
        """The columns that were fitted: by name between DataFrames, and otherwise by position."""
        check_is_fitted(self, "classes_")
        columns = columns_of(as_frame(frame_in(X)))
        if self._by_name and isinstance(frame_in(X), pd.DataFrame):
            check_known(self._columns, columns, "column")
            return {name: columns[name] for name in self._columns}
        if len(columns) != self.n_features_in_:
            raise DataError(
                f"X has {len(columns)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return dict(zip(self._columns, columns.values(), strict=True))

    def _encode(self, columns: Columns) -> Codes:
        """Codes in the order of the fitted table. The class is blank, as is any unseen state."""
        frame = _frame(columns)
        codes = encode(frame, list(self._states), self._states, unknown_as_blank=True).codes
        for (name, states), own in zip(self._states.items(), codes, strict=True):
            if own.max(initial=BLANK) == BLANK:
                check_not_foreign(name, columns[name], states)
        return np.vstack([np.full(len(frame), BLANK, dtype=np.int16), codes])

    @long_method
    def _relative_scores(self, X: Any) -> Floats:
        columns = self._columns_of(X)
        size = len(next(iter(columns.values()))) * len(self.classes_)
        with within_memory("the rows' probabilities would be", size, _MOST_SCORES):
            scores = np.asfortranarray(self._scores(columns))  # few classes then reduce quicker
        best = scores.max(axis=1, keepdims=True)
        if (impossible := np.flatnonzero(~np.isfinite(best))).size:
            index = next(iter(columns.values())).index[impossible[0]]
            raise ImpossibleEvidenceError(
                f"the row at index {plain(index)!r} has probability zero in every class"
                + ("; set alpha above 0 to smooth the counts" if self.alpha == 0 else "")
            )
        scores -= best
        return scores


class BinningClassifier(Classifier):
    """A classifier that turns real-valued columns into intervals."""

    bins: Bins
    binning: str

    def _fit_numbers(self, columns: Columns, measured: list[Label], classes: Codes) -> Columns:
        check_choice("binning", self.binning, ("auto", *METHODS))
        usual, own = split_bins(self.bins, columns)
        plan: Plan = dict.fromkeys(measured, usual) | own
        if self.binning == "hartemink":  # the class counts too, under a name that no column has
            plan = hartemink_cuts({**columns, object(): pd.Series(pd.Categorical(classes))}, plan)
        self.cuts_ = {
            name: informative_cuts(numbers_of(name, columns[name]), bins, self.binning, classes)
            for name, bins in plan.items()
        }
        return self._binned(columns)

    def _scores(self, columns: Columns) -> Floats:
        return self._score_codes(self._encode(self._binned(columns)))

    @abstractmethod
    def _score_codes(self, codes: Codes) -> Floats:
        pass

    def _binned(self, columns: Columns) -> Columns:
        return {
            name: pd.Series(to_intervals(numbers_of(name, column), self.cuts_[name]), column.index)
            if name in self.cuts_ and column.dtype != "category"
            else column
            for name, column in columns.items()
        }


class TreeClassifier(BinningClassifier):
    """A classifier that is one network."""

    _model: Model

    @property
    def network_(self) -> nx.DiGraph:
        """The fitted network, whose class node is `target_`."""
        check_is_fitted(self, "classes_")
        return self._model.network()

    def _score_codes(self, codes: Codes) -> Floats:
        model = self._model
        scores = model.log_joint(codes)
        # Summing out a parent ties its children together, which takes inference.
        if (rows := np.flatnonzero((codes[model.parents] == BLANK).any(axis=0))).size:
            evidence = CodedTable(model.nodes, model.states, codes[:, rows]).to_data()
            smoothed = quietly(predict_proba)  # `alpha` says what an unseen row is to hold
            posterior = smoothed(self.network_, evidence, self.target_, on_impossible="nan")
            with np.errstate(divide="ignore"):
                scores[rows] = np.log(posterior.to_numpy())
        return scores


def _frame(columns: Mapping[Label, Any]) -> pd.DataFrame:
    """Columns side by side, whatever their indexes and their labels."""
    return frame_of({name: pd.Series(own).reset_index(drop=True) for name, own in columns.items()})
