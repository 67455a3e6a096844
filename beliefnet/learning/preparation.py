"""Making a raw table fit to learn from: binning measurements and leaving out identifiers."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from beliefnet._arguments import check_choice, check_integer, check_number
from beliefnet._arrays import BLANK, Floats, Positions
from beliefnet._labels import Label, as_nodes, canonical, check_known, listing
from beliefnet.errors import ArgumentError, DataError, warn
from beliefnet.tables.bin_labels import BinLabels, with_labels
from beliefnet.tables.columns import (
    MAX_NUMERIC_STATES,
    Column,
    Table,
    are_whole,
    columns_of,
    distinct_values,
    is_continuous,
    is_numeric,
    numbers_of,
    with_columns,
)
from beliefnet.tables.dataset import as_dataset
from beliefnet.tables.discretization import (
    DEFAULT_BINS,
    METHODS,
    Bins,
    Plan,
    check_initial_bins,
    find_cuts,
    split_bins,
    to_intervals,
)
from beliefnet.tables.hartemink import hartemink_cuts

#: Text with a larger share of distinct cells, or of blank ones, is left out.
MAX_DISTINCT_SHARE = MAX_BLANK_SHARE = 0.5

_FEWEST_IDENTIFIERS = 5
#: By chance alone, a column that should repeat this often fails to once in a thousand times.
_TELLING_REPEATS = 7
_IDENTIFIER_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uid|key|no|nr)\.?$|^id[\W_]|^(?:index|row|#)$)|[a-z](?:Id|ID)$|[编序]号$"
)


class Prepared(NamedTuple):
    """A table of states, the columns that were binned, and why each missing one was left out."""

    data: Table  # a Dataset if that is what came
    binned: list[Label]
    left_out: dict[Label, str]


def prepare(
    data: Table,
    *,
    target: Label = None,
    bins: Bins = DEFAULT_BINS,
    binning: str = "auto",
    initial_bins: int | None = None,
    labels: BinLabels = None,
    keep: Any = None,
    max_numeric_states: int = MAX_NUMERIC_STATES,
    max_distinct_share: float = MAX_DISTINCT_SHARE,
    max_blank_share: float = MAX_BLANK_SHARE,
) -> Prepared:
    """Bin the numeric columns that have many values, leave out the useless ones, and say so.

    The options are `learn`'s. `binning="auto"` is MDL when there is a `target` and `bins` is left
    alone, and otherwise quantiles, which also serve a column that MDL would not cut. `target` and
    the columns in `keep` always stay, and neither a Categorical nor a continuous column is binned.
    """
    dataset = as_dataset(data)
    frame, rows = dataset.frame, dataset._unweighted_rows()
    columns = columns_of(frame)
    check_choice("binning", binning, ("auto", *METHODS))
    check_initial_bins(initial_bins, binning)
    check_integer("max_numeric_states", max_numeric_states, 1)
    check_number("max_distinct_share", max_distinct_share, 0, 1)
    check_number("max_blank_share", max_blank_share, 0, 1)
    if binning == "mdl" and (target is None or target in dataset.continuous):
        raise ArgumentError(
            "binning='mdl' needs target, the column that bins should tell about",
            options={"target": "target"},
        )
    usual, own = split_bins(bins, columns)
    kept = [*as_nodes(keep), *own, *([] if target is None else [target])]
    check_known(kept, columns, "column")
    measured = set(dataset.continuous)
    if both := [name for name in own if name in measured]:
        raise ArgumentError(f"{listing(both)} is continuous, and has bins too; choose one")

    raw = [
        name
        for name in canonical(columns)
        if columns[name].dtype != "category" and name not in measured
    ]
    weighted = {name: columns[name].iloc[rows] for name in raw}
    left_out = {
        name: reason
        for name in raw
        if name not in kept
        and len(frame)
        and (
            reason := _reason_to_leave_out(
                name, weighted[name], max_distinct_share, max_blank_share
            )
        )
    }
    left_out |= {
        name: reason
        for name in dataset.continuous
        if name not in kept and (reason := _reason_not_to_measure(name, columns[name]))
    }
    if left_out and len(left_out) == len(columns):
        raise DataError(f"no column is left to learn from: {_describe([], left_out)}")
    numeric = [name for name in raw if name not in left_out and is_numeric(columns[name])]
    plan: Plan = {
        name: usual
        for name in numeric
        if is_continuous(weighted[name], max_numeric_states, whole_too=name != target)
    } | own
    if binning == "hartemink":
        used = {name: columns[name] for name in columns.keys() - left_out.keys() - measured}
        plan = hartemink_cuts(used, plan, initial_bins, rows)
    replaced = _binned_columns(columns, plan, binning, None if target in measured else target, rows)
    replaced = with_labels(replaced, labels)
    replaced |= fractions_as_states({name: columns[name] for name in numeric if name not in plan})
    binned = canonical(plan)
    if binned or left_out:
        warn(_describe(binned, left_out, are_chosen=plan.keys() <= own.keys()))
        frame = frame.loc[:, [name not in left_out for name in columns]]
    frame = with_columns(frame, replaced) if replaced else frame
    if frame is not dataset.frame:
        data = dataset._with_frame(frame) if data is dataset else frame
    return Prepared(data, binned, left_out)


def fractions_as_states(columns: Mapping[Label, Column]) -> dict[Label, Any]:
    """Fractions that a raised `max_numeric_states` leaves unbinned, marked as states."""
    return {
        name: pd.Categorical(numbers_of(name, column))
        for name, column in columns.items()
        if column.dtype.kind not in "iu" and is_continuous(column)
    }


def informative_cuts(
    numbers: Floats, bins: int | list[float], binning: str, classes: Positions | None
) -> list[float]:
    """Cuts by `binning`. What says nothing about the class alone may still do so in company."""
    if binning == "auto":
        binning = "mdl" if classes is not None and bins == DEFAULT_BINS else "quantile"
    cuts = find_cuts(numbers, bins, binning, classes)
    return cuts if cuts or binning != "mdl" else find_cuts(numbers, bins, "quantile")


def _binned_columns(
    columns: Mapping[Label, Column],
    plan: Plan,
    binning: str,
    target: Label,
    rows: Positions | slice,
) -> dict[Label, pd.Categorical]:
    """The cuts are chosen on `rows`."""

    def binned(name: Label, classes: Positions | None) -> pd.Categorical:
        numbers = numbers_of(name, columns[name])
        return to_intervals(numbers, informative_cuts(numbers[rows], plan[name], binning, classes))

    result = {target: binned(target, None)} if target in plan else {}
    classes = None
    if plan and target is not None:
        classes = pd.Series(result.get(target, columns[target])).factorize()[0][rows]
    return result | {name: binned(name, classes) for name in plan if name != target}


def _reason_to_leave_out(
    name: Label, column: Column, max_distinct_share: float, max_blank_share: float
) -> str | None:
    numeric = is_numeric(column)
    if numeric:
        n_filled, n_distinct = column.count(), column.nunique()
    else:
        codes, values = distinct_values(name, column)
        n_filled, n_distinct = int(np.count_nonzero(codes != BLANK)), len(values)
    if not n_filled:
        return "empty"
    mostly_distinct = n_distinct > max_distinct_share * n_filled and (
        n_distinct > MAX_NUMERIC_STATES or n_distinct == n_filled >= _FEWEST_IDENTIFIERS
    )
    if numeric:
        return "an identifier" if mostly_distinct and _is_identifier(name, column) else None
    if len(column) - n_filled > max_blank_share * len(column):
        return f"{1 - n_filled / len(column):.0%} blank"
    return f"{n_distinct:,} distinct values in {n_filled:,} cells" if mostly_distinct else None


def _reason_not_to_measure(name: Label, column: Column) -> str | None:
    """Evenly spaced numbers may well be doses or years, so only its name marks an identifier."""
    if not column.count():
        return "empty"
    if _IDENTIFIER_NAME.search(str(name)) and is_numeric(column):
        return _reason_to_leave_out(name, column, MAX_DISTINCT_SHARE, 1)
    return None


def _is_identifier(name: Label, column: Column) -> bool:
    """Whole numbers named like identifiers, evenly spaced, or too crowded to differ by chance."""
    filled = column.dropna()
    values = np.sort(np.asarray(filled.unique(), dtype=np.float64))
    if not are_whole(values):
        return False
    repeats = len(filled) - len(values)
    expected_repeats = len(filled) * (len(filled) - 1) / 2 / (values[-1] - values[0] + 1)
    return bool(
        _IDENTIFIER_NAME.search(str(name))
        or (not repeats and np.ptp(np.diff(values)) == 0)
        or expected_repeats >= _TELLING_REPEATS * (repeats + 1)
    )


def _describe(binned: list[Label], left_out: Mapping[Label, str], are_chosen: bool = False) -> str:
    parts = []
    if left_out:
        reasons = ", ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
        parts.append(f"left out {reasons}; name a column in `keep` to use it anyway")
    if binned:
        remedy = ", as `bins` asks" if are_chosen else "; set `bins` to choose them"
        parts.append(f"binned {listing(binned)} into intervals{remedy}")
    return ". Also, ".join(parts)
