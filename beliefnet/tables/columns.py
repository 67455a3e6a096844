"""A DataFrame's columns: their values, and whether those are states or measurements."""

import os
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from beliefnet._arrays import BLANK, Floats, Positions
from beliefnet._labels import Label, Labels, canonical, label_index, listing, plain, repeated
from beliefnet.errors import DataError, TooLargeError

#: A pandas DataFrame, or a Dask one, which cannot be named without importing Dask.
Table: TypeAlias = Any
Column: TypeAlias = "pd.Series[Any]"

MAX_STATES = 2**15 - 1
#: Numbers with more distinct values than this are measurements rather than states.
MAX_NUMERIC_STATES = 10


class Measured(Enum):
    """A continuous column has one of these as its only state, which tells its kind of node."""

    LINEAR = auto()
    NONLINEAR = auto()


LINEAR: Labels = (Measured.LINEAR,)
NONLINEAR: Labels = (Measured.NONLINEAR,)
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal")


def columns_of(data: pd.DataFrame) -> dict[Label, Column]:
    """Each column by its name, once `data` has been found to be a table with distinct names."""
    if not isinstance(data, pd.DataFrame):
        if is_distributed(data):
            raise DataError(
                "this function does not take a Dask DataFrame; call .compute() on it or on a sample"
            )
        raise DataError(
            f"data must be a pandas DataFrame; got {type(data).__name__}",
            remedy=_way_to_a_frame(data),
        )
    if twice := repeated(data.columns.tolist()):
        raise DataError(f"the column name {listing(twice)} is repeated; rename or drop one")
    return {plain(name): column for name, column in data.items()}


def _way_to_a_frame(given: object) -> str:
    if isinstance(given, str | os.PathLike) or hasattr(given, "read"):
        return "read_table reads a file"
    if hasattr(given, "edges"):
        return "check the order of the arguments"
    if hasattr(given, "to_pandas"):
        return "call its to_pandas()"
    return "make one with pandas.DataFrame, with a name for each column"


def is_measured(states: Labels | None) -> bool:
    return states in (LINEAR, NONLINEAR)


def is_distributed(data: object) -> bool:
    return hasattr(data, "__dask_graph__")


def check_not_empty(n_rows: int, n_columns: int) -> None:
    if not (n_rows and n_columns):
        raise DataError(f"there is nothing to count: no {'rows' if n_columns else 'columns'}")


def with_columns(data: pd.DataFrame, replacements: Mapping[Label, Any]) -> pd.DataFrame:
    """A copy of `data` with some columns replaced, whatever their labels are."""
    result = data.copy()
    for position, name in enumerate(data.columns):
        if name in replacements:
            result.isetitem(position, replacements[name])
    return result


def distinct_values(name: Label, column: Column) -> tuple[Positions, list[Label]]:
    """Each cell as a position in a list of the column's values, in no particular order."""
    if isinstance(cells := column.array, pd.Categorical):
        return cells.codes, cells.categories.to_numpy(object).tolist()
    try:
        codes, values = column.factorize()
    except TypeError as error:
        raise DataError(f"column {name!r} holds a value that cannot be a state: {error}") from None
    return codes, [plain(value) for value in values.tolist()]


def factorize(name: Label, column: Column) -> tuple[Positions, Labels]:
    """Each cell as a position among the column's own states, and those states."""
    codes, values = distinct_values(name, column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        check_state_count(name, len(values))
        return codes, tuple(map(plain, values))
    states = states_from_values(name, values, int(np.count_nonzero(codes != BLANK)))
    rank = {state: position for position, state in enumerate(states)}
    return np.array([rank[value] for value in values] + [BLANK], dtype=np.int16)[codes], states


def states_from_values(name: Label, values: Sequence[Label], n_filled: int) -> Labels:
    """The states of a column that is not categorical: its distinct values, sorted."""
    if are_continuous(values, n_filled):
        raise DataError(
            f"column {name!r} is real-valued, with {len(values):,} distinct numbers; bin it with "
            "discretize, name it in Dataset(data, continuous=...), or make it a Categorical to "
            "keep each number as a state"
        )
    check_state_count(name, len(values))
    # A blank cell turns a pandas column of integers into floats.
    if all(isinstance(value, float) and value.is_integer() for value in values):
        values = [int(value) for value in values]
    return tuple(canonical(values))


def check_state_count(name: Label, n_states: int) -> None:
    if n_states > MAX_STATES:
        raise TooLargeError(
            f"column {name!r} has {n_states:,} states, and the limit is {MAX_STATES:,}; "
            "drop it if it is an identifier, or bin it with discretize"
        )


def is_numeric(column: Column) -> bool:
    """Whether a column holds numbers. Booleans and Categoricals are states already."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column.dropna()) in _NUMERIC
    return column.dtype.kind in "iuf"


def numbers_of(name: Label, column: Column) -> Floats:
    """A numeric column as floats, with NaN for its blank cells."""
    if is_numeric(column) or column.isna().all():
        if column.dtype.kind == "O":
            column = column.astype(object).where(column.notna(), np.nan)
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    filled = column.dropna()
    texts = filled[pd.to_numeric(filled.astype(object), errors="coerce").isna().to_numpy()]
    value = next(
        (cell for cell in (*texts[:1], *filled) if not isinstance(cell, Real)), filled.iloc[0]
    )
    raise DataError(
        f"column {name!r} must hold numbers, but it holds {plain(value)!r} (its type is "
        f"{column.dtype}); convert it with pandas.to_numeric"
    )


def finite_numbers(name: Label, column: Column) -> Floats:
    """A continuous column, with NaN for its blank cells."""
    numbers = numbers_of(name, column)
    for row in np.flatnonzero(np.isinf(numbers))[:1]:
        raise DataError(
            f"column {name!r} holds {numbers[row]} (at index {plain(column.index[row])!r}), which "
            "no Gaussian gives; blank it, or bin the column with discretize"
        )
    return numbers


def is_continuous(column: Column, max_states: int = MAX_NUMERIC_STATES, **rule: bool) -> bool:
    """`are_continuous`, for a column."""
    if not is_numeric(column):
        return False
    filled = column.dropna()
    return are_continuous(filled.unique().astype(np.float64), len(filled), max_states, **rule)


def are_continuous(
    values: Sequence[Label] | Floats,
    n_filled: int,
    max_states: int = MAX_NUMERIC_STATES,
    *,
    whole_too: bool = False,
    few_too: bool = True,
) -> bool:
    """Whether the distinct values of `n_filled` cells are measurements rather than states.

    They are if they are over `max_states` numbers, some with fractions unless `whole_too`. With
    `few_too`, so are the fractions of a short column, which are few but hardly repeat.
    """
    many = len(values) > max_states
    unrepeated = few_too and max(2, n_filled // 2) < len(values) <= MAX_NUMERIC_STATES
    if not (many or unrepeated):
        return False
    if not isinstance(values, np.ndarray):
        if not all(isinstance(value, Real) for value in values):
            return False
        values = np.array([value for value in values if isinstance(value, float)])
    return (many and whole_too) or not are_whole(values)


def are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all() and np.isfinite(values).all())


def frame_of(columns: Mapping[Label, Any], index: pd.Index | None = None) -> pd.DataFrame:
    """Arrays side by side, whatever their labels are."""
    frame = pd.DataFrame(dict(enumerate(columns.values())), index, copy=False)
    return frame.set_axis(label_index(columns), axis=1)
