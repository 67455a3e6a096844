"""A table in the forms that the counting kernels read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Codes, Integers
from beliefnet._compile import kernel
from beliefnet.data.counting.lanes import aligned_zeros, matches, popcount
from beliefnet.data.counting.packed import TILE, pack

_MAX_BITSET_STATES = 16
_MAX_PACKED_STATES = 64  # for a column, on average
#: The rows of `Index.columns`.
SIZE, FIRST_STATE, FIRST_BITSET, COMMONEST, FIRST_TILE, LAST_TILE = range(6)


class Index(NamedTuple):
    codes: Codes
    bitsets: NDArray[np.uint64]  # (state, word): the rows in each state of each narrow column
    packed: NDArray[np.uint64]  # (tile, row): the states of each row; empty if they are too many
    # For each column: its number of states; where they start in `totals`, and in `bitsets` (-1 for
    # a wide column); its commonest one; and the tiles that they lie in.
    columns: Integers
    totals: Integers  # of each state
    # Each state's bit in `packed`. One that is unseen, or the commonest, has the slot past the end.
    slots: Integers

    @classmethod
    def of(cls, codes: Codes, sizes: Integers) -> "Index":
        first_state = sizes.cumsum() - sizes
        narrow = np.where(sizes <= _MAX_BITSET_STATES, sizes, 0)
        first_bitset = np.where(narrow, narrow.cumsum() - narrow, -1)
        bitsets = aligned_zeros(narrow.sum(), -(-codes.shape[1] // 1024) * 16)
        totals = np.zeros(sizes.sum(), np.int64)
        _mark_states(codes, sizes, first_bitset, bitsets, totals)

        commonest = np.lexsort([-totals, np.arange(len(sizes)).repeat(sizes)])[first_state]
        has_slot = totals > 0
        has_slot[commonest] = False
        has_slot &= has_slot.sum() <= _MAX_PACKED_STATES * len(sizes)
        # Narrow columns come first: a large family can afford no others, and then reads few tiles.
        order, before = sizes.repeat(sizes).argsort(kind="stable"), np.empty_like(totals)
        before[order] = has_slot[order].cumsum() - has_slot[order]
        packed = pack(codes, first_state, np.where(has_slot, before, -1))
        ends = before[[first_state, first_state + sizes - 1]]
        tiles = np.minimum(ends // TILE, len(packed) - 1)
        columns = np.array([sizes, first_state, first_bitset, commonest - first_state, *tiles])
        slots = np.where(has_slot, before, len(packed) * TILE)
        return cls(codes, bitsets, packed, columns, totals, slots)


@kernel
def _mark_states(
    codes: Codes,
    sizes: Integers,
    first_bitset: Integers,
    bitsets: NDArray[np.uint64],
    totals: Integers,
) -> None:
    """Fill the bitsets of the narrow columns, and the totals of all."""
    for column in range(len(codes)):
        values, first = codes[column], first_bitset[column]
        n_words = len(values) // 64 if first >= 0 else 0
        for w in range(n_words):
            for state in range(sizes[column]):
                bitsets[first + state, w] = word = matches(values, 64 * w, state)
                totals[state] += popcount(word)
        for row in range(64 * n_words, len(values)):
            totals[np.uint16(values[row])] += 1
            if first >= 0:
                bitsets[first + values[row], n_words] |= np.uint64(1 << row % 64)
        totals = totals[sizes[column] :]
