"""scikit-learn's X and y, as labelled columns and class codes."""

from numbers import Real
from os import PathLike
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d

from beliefnet._arrays import BLANK, Codes, Integers
from beliefnet._labels import Label, Labels, canonical, label_index, listing, plain
from beliefnet.data.encoding import codes_for
from beliefnet.data.sparsity import are_too_many
from beliefnet.errors import DataError, warn
from beliefnet.tables.columns import (
    MAX_NUMERIC_STATES,
    Column,
    are_whole,
    columns_of,
    distinct_values,
    is_continuous,
    is_distributed,
)
from beliefnet.tables.dataset import MAX_STAND_INS, Dataset


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame as it is, and anything else with its columns numbered from 0."""
    if isinstance(X, pd.DataFrame | str | PathLike) or type(X) is dict or is_distributed(X):
        frame = cast(pd.DataFrame, X)
        if not columns_of(frame):  # which refuses the others, with their remedies
            raise DataError("X has no columns")
        return frame
    try:
        if isinstance(X, list | tuple):  # NumPy would turn numbers that stand beside text into text
            X = np.array(X, dtype=object)
        return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False, input_name="X"))
    except (TypeError, ValueError) as error:
        raise DataError(str(error)) from None


def counted_rows(X: Any, n_rows: int) -> Integers | slice:
    """Each row as often as its weight in a Dataset."""
    if not isinstance(X, Dataset) or X._counted().weights is None:
        return slice(None)
    if (
        X.weights is None
        or not are_whole(X.weights)
        or X.weights.sum() > max(n_rows, MAX_STAND_INS)
    ):
        raise DataError(
            f"a classifier's weights must be whole, and add up to at most {MAX_STAND_INS:,}; "
            "learn(data, target=...) takes any"
        )
    return X._unweighted_rows()


def encode_classes(y: Any, n_rows: int) -> tuple[NDArray[Any], Codes]:
    """The sorted classes that occur, and the position among them of each row's."""
    labels = _as_series(y)
    if len(labels) != n_rows or not n_rows:
        raise DataError(f"X has {n_rows:,} rows and y has {len(labels):,}; each row needs a class")
    if labels.dtype == "category":
        labels = labels.cat.remove_unused_categories()
    elif labels.dtype.kind == "f" and is_continuous(labels, max_states=0):
        raise DataError("y is continuous, but a classifier needs classes; bin it with discretize")
    codes, values = distinct_values("y", labels)
    if (codes == BLANK).any():
        raise DataError(
            f"y is blank at index {plain(labels.index[int(codes.argmin())])!r}; leave out the rows "
            "that have no class, or use learn, which takes them"
        )
    classes = canonical(values)
    return label_index(classes).to_numpy(copy=True), codes_for("y", labels, tuple(classes))


def warn_of_classes(X: Any, y: Any, classes: NDArray[Any]) -> None:
    if classes.dtype.kind in "iuf" and are_too_many(len(classes), len(X), are_numbers=True):
        warn(
            f"y has {len(classes):,} different numbers in {len(y):,} rows, and each is a class; if "
            "it is a measurement, bin it with discretize"
        )
    labelled = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and X.index.is_unique
    if labelled and not y.index.equals(X.index) and X.index.isin(y.index).all():
        warn(
            "y has the index of X in another order, but is matched by position; pass "
            "y.loc[X.index], or y.to_numpy() if the order is right"
        )


def check_not_foreign(name: Label, column: Column, states: Labels) -> None:
    """Refuse a column in which no value is a state, unless it might just hold rare ones."""
    values = [plain(value) for value in column.dropna().unique()]
    respelled = {_folded(value) for value in values} & set(map(_folded, states))
    retyped = values and not set(map(_kind, values)) & set(map(_kind, states))
    many = len(states) <= MAX_NUMERIC_STATES <= column.count() and len(values) > 1
    if respelled or retyped or many:
        raise DataError(
            f"no value of column {name!r} ({listing(values, 5)}) is one of the states that were "
            f"fitted ({listing(states, 5)}); convert the column, or make it blank to ignore it"
        )


def _folded(label: Label) -> str:
    return str(label).strip().casefold()


def _kind(label: Label) -> type:
    return Real if isinstance(label, Real) else type(label)


def class_node(y: Any, X: pd.DataFrame) -> Label:
    """The name of y if it has one of its own, or else "class"."""
    name = plain(getattr(y, "name", None))
    columns = columns_of(X)
    if name in columns and isinstance(y, pd.Series) and y.equals(columns[name]):
        warn(f"X holds the class column {name!r} itself; drop it, or the classifier will read it")
    if name is None or name in columns:
        name = "class"
        while name in columns:
            name += "_"
    return name


def _as_series(y: Any) -> Column:
    if y is None:
        raise DataError("fit requires y to be passed, but the target y is None")
    if isinstance(y, pd.Series | pd.Categorical):
        return pd.Series(y)
    if isinstance(y, list) and not any(isinstance(label, list) for label in y):
        return pd.Series(y)
    try:
        return pd.Series(column_or_1d(y, warn=True))
    except ValueError as error:
        raise DataError(str(error)) from None
