"""Counting row by row: for small tables, and for what bits cannot hold, blank cells and weights."""

import math
from typing import Any

import numpy as np

from beliefnet._arrays import Codes, Floats, Integers
from beliefnet._compile import kernel


@kernel
def histogram(
    codes: Codes, columns: Integers, strides: Integers, weights: Floats, counts: Floats
) -> None:
    """Add each row that has no blank in `columns` to its cell. Empty `weights` are all 1."""
    for row in range(codes.shape[1]):
        cell, lowest = 0, 0
        for k in range(len(columns)):
            code = codes[columns[k], row]
            cell += code * strides[k]
            lowest |= code
        if lowest >= 0:
            counts[cell] += weights[row] if len(weights) else 1.0


def weigh_with_candidates(
    codes: Codes, sizes: Integers, weights: Integers, family: Integers, candidates: Integers
) -> Integers:
    """`count_with_candidates` for rows with weights, which bitsets cannot hold."""
    shape = 1 + sum(sizes[candidates].tolist()), math.prod(sizes[family].tolist())
    counts = np.zeros(shape, dtype=np.int64)
    _weigh((codes, sizes, weights), family, candidates, np.zeros(len(weights), np.uint32), counts)
    return counts


@kernel
def _weigh(
    table: Any, family: Integers, candidates: Integers, cells: Any, counts: Integers
) -> None:
    (codes, sizes, weights), top = table, 1
    for column in family:
        for row in range(len(cells)):
            cells[row] = cells[row] * sizes[column] + codes[column, row]
    for row in range(len(cells)):
        counts[0, cells[row]] += weights[row]
    for column in candidates:
        values, own = codes[column], counts[top:]
        for row in range(len(cells)):
            own[np.uint16(values[row]), cells[row]] += weights[row]
        top += sizes[column]
