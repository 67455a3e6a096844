"""A table of cases as a network's codes, and the answers back in its columns."""

import contextlib
import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from beliefnet._arguments import check_choice
from beliefnet._arrays import BLANK, Booleans, Codes, Floats, Integers
from beliefnet._labels import (
    SERIES_REMEDY,
    Label,
    Labels,
    ends_of,
    is_bin,
    lies_in,
    listing,
    meaning,
    plain,
)
from beliefnet.data.encoding import codes_for
from beliefnet.errors import DataError, ImpossibleEvidenceError, warn
from beliefnet.graph.slices import slice_of
from beliefnet.inference.mixed import MixedNetwork
from beliefnet.inference.numbering import NumberedNetwork
from beliefnet.tables.columns import Column, columns_of, finite_numbers, is_numeric


def encode_cases(
    network: NumberedNetwork, data: pd.DataFrame, on_unknown: str, without: int | None = None
) -> Codes:
    """Codes of shape (node, row), blank for `without` and for nodes that have no column."""
    check_choice("on_unknown", on_unknown, ("raise", "ignore"))
    columns = columns_of(data)
    check_column_names(network, columns, without)
    codes = np.full((len(network), len(data)), BLANK, dtype=np.int16)
    for name, column in columns.items():
        number = network.numbers.get(name)
        if number is not None and number != without:
            codes[number] = codes_for(name, column, network.states[number], on_unknown == "ignore")
    return network.with_implied(codes)


def read_cases(
    network: MixedNetwork, data: pd.DataFrame, on_unknown: str, without: int | None = None
) -> Floats:
    """`encode_cases` for a network with continuous nodes: floats of shape (row, node)."""
    check_choice("on_unknown", on_unknown, ("raise", "ignore"))
    columns = columns_of(data)
    check_column_names(network, columns, without)
    cases = np.full((len(data), len(network)), np.nan)
    for name, column in columns.items():
        if (number := network.numbers.get(name, without)) is None or number == without:
            continue
        if network.is_continuous[number]:
            cases[:, number] = finite_numbers(name, column)
        else:
            codes = codes_for(name, column, network.states[number], on_unknown == "ignore")
            cases[:, number] = np.where(codes == BLANK, np.nan, codes)
    network.with_implied(cases.T)
    return cases


def best_states(posteriors: pd.DataFrame) -> "pd.Series[Any]":
    """The most probable column of each row, or NaN for an impossible row."""
    table = posteriors.to_numpy()
    # States that tie but for rounding go to the first, whichever rows shared the computation.
    best = (table >= table.max(axis=1, keepdims=True) - 1e-13).argmax(axis=1)
    states = pd.Series(posteriors.columns.take(best), posteriors.index)
    impossible = np.isnan(table[:, 0])
    return states.astype(object).mask(impossible) if impossible.any() else states


def check_column_names(
    network: NumberedNetwork, columns: Collection[Label], target: int | None
) -> None:
    """A column that was meant for a node would be left out without a sign."""
    others = [name for name in columns if name not in network.numbers]
    sliced = [name for name in others if (name, 0) in network.numbers]
    if sliced and all(slice_of(name) is None for name in columns):
        raise DataError(
            f"the columns {listing(sliced)} are not nodes, but names in the slices",
            remedy=SERIES_REMEDY,
        )
    if others and len(others) == len(columns):
        raise DataError(
            f"none of the columns ({listing(others)}) is a node; the nodes are "
            f"{listing(network.graph_order)}"
        )
    absent = {
        str(node).strip().casefold(): node
        for number, node in enumerate(network.nodes)
        if node not in columns and number != target
    }
    for name in others:
        if (node := absent.get(str(name).strip().casefold())) is not None:
            warn(f"column {name!r} is no node and was ignored; rename it if it stands for {node!r}")


def check_cases_possible(data: pd.DataFrame, impossible: Booleans, on_impossible: str) -> None:
    if on_impossible == "raise" and impossible.any():
        raise ImpossibleEvidenceError(
            f"the network gives probability zero to {impossible.sum():,} of the rows, at index "
            f'{listing(data.index[impossible], 5)}; pass on_impossible="nan" to leave them '
            "unanswered, or fit the tables with a prior so that they hold no zeros"
        )


def stand_ins(column: Column, codes: Codes, states: Labels) -> list[Label]:
    """For each state, a cell of the kind that the column holds, which is read as that state.

    Among raw numbers, a bin gets the median of those that lie in it.
    """
    seen, codes = column[codes != BLANK], codes[codes != BLANK]
    if not len(seen):
        return list(states)
    if is_numeric(seen) and all(map(is_bin, states)):
        groups = (np.sort(seen.to_numpy()[codes == i]) for i in range(len(states)))
        return [
            plain(own[len(own) // 2]) if len(own) else _inside(state)
            for own, state in zip(groups, states, strict=True)
        ]
    cells = [_spelled_like(plain(seen.iloc[0]), state) for state in states]
    for position, first in zip(*np.unique(codes, return_index=True), strict=True):
        if (value := plain(seen.iloc[first])) != cells[position] and not is_bin(cells[position]):
            cells[position] = value
    return cells


def _spelled_like(example: Label, state: Label) -> Label:
    kind, truth = meaning(state)
    if kind != "truth" or meaning(example)[0] != "truth":
        return state
    if isinstance(example, bool):
        return truth
    return (
        str(truth).upper()
        if example.isupper()
        else str(truth).lower()
        if example.islower()
        else str(truth)
    )


def _inside(state: Label) -> float:
    low, high = ends_of(state)
    if math.isinf(low):
        return (
            0.0 if math.isinf(high) else high if lies_in(state, high) else high - abs(high) / 2 - 1
        )
    return low + (abs(low) / 2 or 1) if math.isinf(high) else low / 2 + high / 2


def filled_column(column: "pd.Series[Any]", rows: Integers, states: pd.Index) -> Any:
    """The column with `states` in `rows`, in its own dtype if that can hold them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        new = states.unique()
        column = column.cat.add_categories(new[~new.isin(column.cat.categories)])
    filled = column.astype(object).to_numpy(copy=True)
    filled[rows] = states.to_numpy(object)
    exact = pd.Series(filled, column.index, dtype=object)
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        converted = exact.astype(column.dtype)
        same = converted.iloc[rows].astype(object).to_numpy() == filled[rows]
        if same.all() and is_bool_dtype(converted) == is_bool_dtype(states):
            return converted
    return exact
