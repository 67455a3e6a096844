"""Turning numbers into states that are intervals."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from beliefnet._arguments import check_choice, check_integer
from beliefnet._arrays import BLANK, Floats, Positions
from beliefnet._labels import Label, as_nodes, check_known, plain
from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call
from beliefnet.errors import ArgumentError
from beliefnet.tables.bin_labels import BinLabels, with_labels
from beliefnet.tables.columns import (
    Table,
    check_state_count,
    columns_of,
    factorize,
    is_continuous,
    numbers_of,
    with_columns,
)
from beliefnet.tables.cuts import bin_codes, mdl_cuts, quantile_cuts, width_cuts
from beliefnet.tables.dataset import as_dataset
from beliefnet.tables.hartemink import hartemink_cuts

Bins: TypeAlias = int | Iterable[float] | Mapping[Label, int | Iterable[float]]
#: For each column to be binned, a number of bins or else its cuts.
Plan: TypeAlias = Mapping[Label, int | list[float]]

DEFAULT_BINS = 3
METHODS = ("quantile", "width", "mdl", "hartemink")


@long_call
def discretize(
    data: Table,
    *,
    columns: Any = None,
    bins: Bins = DEFAULT_BINS,
    method: str = "quantile",
    target: Label = None,
    initial_bins: int | None = None,
    labels: BinLabels = None,
    progress: bool = True,
) -> Table:
    """Replace numbers by the intervals that they lie in. Blank cells stay blank.

    Intervals are closed on the right and the outer two are infinite, so a network learned from the
    result takes any number as evidence.

    `method` is ``"quantile"`` (bins of equal size), ``"width"`` (of equal width), ``"mdl"``,
    which finds the cuts that tell about `target`, and their number too, or ``"hartemink"``, which
    merges `initial_bins` quantiles so as to keep what the columns tell about each other. `bins` is
    a number of bins, a list of edges, or a dict with either for each column.

    `labels` names the bins: a list from low to high, ``"ranges"`` for their edges in words, or a
    dict with either for each column. Each state is then a `NamedBin`, which a number still selects.

    `columns` defaults to the keys of that dict, or else to every numeric column but `target` that
    has more distinct values than bins. A `Dataset` gives a `Dataset`, and its weights count.

    >>> people = pd.DataFrame({"age": [4, 15, 21, 38, None, 70]})
    >>> [str(state) for state in discretize(people, bins=2)["age"].cat.categories]
    ['(-inf, 29.5]', '(29.5, inf]']
    >>> discretize(people, bins={"age": [18, 65]})["age"].value_counts(sort=False).tolist()
    [2, 2, 1]
    >>> list(discretize(people, bins=[18, 65], labels="ranges")["age"].cat.categories)
    ['up to 18', '18 to 65', 'over 65']
    """
    dataset = as_dataset(data)
    by_name, counted = columns_of(dataset.frame), dataset._unweighted_rows()
    check_choice("method", method, METHODS)
    check_initial_bins(initial_bins, method)
    check_known([] if target is None else [target], by_name, "column")
    if method == "mdl" and target is None:
        raise ArgumentError(
            "method='mdl' needs target, the column that the bins should tell about",
            options={"target": "target"},
        )
    usual, own = split_bins(bins, by_name)
    if columns is None and not isinstance(bins, Mapping):
        fewest = usual if isinstance(usual, int) else 0
        chosen = [
            name
            for name, column in by_name.items()
            if name != target and is_continuous(column, fewest, whole_too=True, few_too=False)
        ]
    else:
        chosen = [*as_nodes(columns), *own]
        check_known(chosen, by_name, "column")
    plan: Plan = {name: own.get(name, usual) for name in chosen}
    if method == "hartemink":
        plan = hartemink_cuts(by_name, plan, initial_bins, counted)
    classes = factorize(target, by_name[target])[0][counted] if method == "mdl" else None
    binned = {}
    for name, wanted in plan.items():
        checkpoint()
        numbers = numbers_of(name, by_name[name])
        binned[name] = to_intervals(numbers, find_cuts(numbers[counted], wanted, method, classes))
    frame = with_columns(dataset.frame, with_labels(binned, labels))
    return dataset._with_frame(frame) if data is dataset else frame


def check_initial_bins(initial_bins: int | None, method: str) -> None:
    if initial_bins is not None:
        check_state_count("initial_bins", check_integer("initial_bins", initial_bins, 1))
        if method != "hartemink":
            raise ArgumentError(f"`initial_bins` is for the method 'hartemink', not {method!r}")


def split_bins(
    bins: Bins, columns: Mapping[Label, Any]
) -> tuple[int | list[float], dict[Label, int | list[float]]]:
    """The `bins` option, checked: what holds for most columns, and what some have of their own."""
    if not isinstance(bins, Mapping):
        return _checked_bins("bins", bins), {}
    check_known(bins, columns, "column")
    return DEFAULT_BINS, {name: _checked_bins(f"bins[{name!r}]", own) for name, own in bins.items()}


def find_cuts(
    numbers: Floats, bins: int | list[float], method: str, classes: Positions | None = None
) -> list[float]:
    if not isinstance(bins, int):
        return bins
    usable = np.isfinite(numbers)
    if method == "mdl" and classes is not None:
        usable &= classes != BLANK
        return mdl_cuts(numbers[usable], classes[usable])
    return (width_cuts if method == "width" else quantile_cuts)(numbers[usable], bins)


def to_intervals(numbers: Floats, cuts: Sequence[float]) -> pd.Categorical:
    intervals: Any = pd.IntervalIndex.from_breaks([-np.inf, *cuts, np.inf])
    return pd.Categorical.from_codes(bin_codes(numbers, cuts), intervals, ordered=True)


def _checked_bins(option: str, bins: object) -> int | list[float]:
    if isinstance(bins, str) or not isinstance(bins, Iterable):
        count = check_integer(option, bins, 1)
        check_state_count(option, count)
        return count
    edges = [plain(edge) for edge in bins]
    numeric = all(isinstance(edge, Real) and not pd.isna(edge) for edge in edges)
    if not numeric or edges != sorted(set(edges)):
        raise ArgumentError(f"the edges in {option} must be increasing numbers; got {edges!r}")
    return [float(edge) for edge in edges if np.isfinite(edge)]
