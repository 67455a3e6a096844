"""Rows with a bit for each state, and the count of each bit over a list of rows.

Fifteen rows at a time go through a tree of full adders, on 256 bits at once (Klarqvist, Muła and
Lemire, 2021). So a row costs a few cycles for all its columns together.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Codes, Integers
from beliefnet._compile import inlined, kernel, subkernel
from beliefnet.data.counting.lanes import LANES, aligned_zeros, load, spread, store

GROUP = 15  # rows, which is what four bits can count
TILE = 64 * LANES  # bits
_GROUPS_IN_A_BYTE = 255 // GROUP
_ROWS_IN_CACHE = 256


class Tallies(NamedTuple):
    words: NDArray[np.uint64]  # a byte for each bit of a tile
    bytes: NDArray[np.uint8]  # the same memory
    totals: NDArray[np.uint32]  # for each slot


def pack(codes: Codes, first_state: Integers, slots: Integers) -> NDArray[np.uint64]:
    """Each tile of each row, as (tile, row * LANES), and then a row of zeros to fill groups with.

    `slots` gives each state of each column its bit, or -1. Bit b of byte q of a tile is the slot
    32 b + q, since the tallies come out in that order.
    """
    n_tiles, n_rows = slots.max() // TILE + 1, codes.shape[1] + 1
    tiles, bits, places = slots // TILE, slots % TILE // (TILE // 8), slots % (TILE // 8)
    places = np.where(slots < 0, 0, tiles * n_rows * (TILE // 8) + places).astype(np.uint64)
    masks = np.where(slots < 0, 0, 1 << bits).astype(np.uint8)
    packed = aligned_zeros(n_tiles, n_rows * LANES)
    _set_bits(codes, first_state, places, masks, packed.view(np.uint8).reshape(-1))
    return packed


@kernel
def _set_bits(codes: Codes, first_state: Integers, places: Any, masks: Any, packed: Any) -> None:
    for start in range(0, codes.shape[1] if len(packed) else 0, _ROWS_IN_CACHE):
        rows = packed[start * (TILE // 8) :]
        for column in range(len(codes)):
            own, first = codes[column, start : start + _ROWS_IN_CACHE], first_state[column]
            own_places, own_masks = places[first:], masks[first:]
            for row in range(np.uint64(len(own))):
                state = np.uint16(own[row])
                rows[own_places[state] + row * np.uint64(TILE // 8)] |= own_masks[state]


@subkernel
def count_bits(tile: Any, rows: NDArray[np.uint32], tallies: Tallies, first_slot: int) -> None:
    """Set a tile's part of the totals. `rows` are in whole groups."""
    totals = tallies.totals[first_slot : first_slot + TILE]
    for slot in range(TILE):
        totals[slot] = 0
    for start in range(0, len(rows), GROUP * _GROUPS_IN_A_BYTE):
        for bit in range(8):
            store(tallies.words, LANES * bit, spread(0))
        for first in range(start, min(start + GROUP * _GROUPS_IN_A_BYTE, len(rows)), GROUP):
            _add_group(tile, rows[first:], tallies.words)
        for slot in range(TILE):
            totals[slot] += tallies.bytes[slot]


@inlined
def _add_group(tile: Any, rows: Any, words: Any) -> None:
    one, other = _add_seven(tile, rows, 0), _add_seven(tile, rows, 7)
    ones, carry = _full_adder(one[0], other[0], _row(tile, rows, 14))
    twos, carry = _full_adder(one[1], other[1], carry)
    fours, eights = _full_adder(one[2], other[2], carry)
    nibbles, low = spread(0x1111111111111111), spread(0x0F0F0F0F0F0F0F0F)
    for bit in range(4):
        at = spread(bit)
        counts = (ones >> at & nibbles) | (twos >> at & nibbles) << spread(1)
        counts = (
            counts | (fours >> at & nibbles) << spread(2) | (eights >> at & nibbles) << spread(3)
        )
        here, above = LANES * bit, LANES * (bit + 4)
        store(words, here, load(words, here) + (counts & low))
        store(words, above, load(words, above) + (counts >> spread(4) & low))


@inlined
def _add_seven(tile: Any, rows: Any, i: int) -> tuple[Any, Any, Any]:
    """The ones, twos and fours of each bit's count."""
    a, carry = _full_adder(_row(tile, rows, i), _row(tile, rows, i + 1), _row(tile, rows, i + 2))
    b, second = _full_adder(a, _row(tile, rows, i + 3), _row(tile, rows, i + 4))
    ones, third = _full_adder(b, _row(tile, rows, i + 5), _row(tile, rows, i + 6))
    twos, fours = _full_adder(carry, second, third)
    return ones, twos, fours


@inlined
def _row(tile: Any, rows: Any, i: int) -> Any:
    return load(tile, np.int64(rows[i]) * LANES)


@inlined
def _full_adder(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    return a ^ b ^ c, (a & b) | ((a ^ b) & c)
