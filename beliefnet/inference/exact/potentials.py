"""The arithmetic on a clique's potential, which is only ever held one block at a time.

Indices are unsigned so that the loops vectorise.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from beliefnet._arrays import Booleans, Floats, Integers
from beliefnet._compile import inlined, pasted, reassociated, subkernel
from beliefnet.inference.exact.cliques import CONSTANT, CONTIGUOUS, LONG_RUN, Record, Records


class Potentials(NamedTuple):
    """A clique tree's arrays, with the memory for its messages."""

    cliques: Records
    operands: Records
    maps: Integers
    values: Floats  # every factor and message
    bases: Integers  # where each of them starts
    product: Floats  # one block of the clique in hand


class Beliefs(NamedTuple):
    """The posteriors over the scopes of the factors and messages that are `wanted`."""

    values: Floats
    bases: Integers
    wanted: Booleans


class Piece(NamedTuple):
    """The work of one call: a range of cliques, or one of `n_parts` equal parts of each."""

    first: int
    stop: int
    part: int = 0
    n_parts: int = 1


@inlined
def blocks(clique: Record, piece: Piece) -> range:
    n_blocks, part, n_parts = clique.n_blocks, piece.part, piece.n_parts
    return range(n_blocks * part // n_parts, n_blocks * (part + 1) // n_parts)


@pasted
def separator(tables: Potentials | Beliefs, clique: Record, block: int) -> Floats:
    """A block of a clique's message, or of that message's belief."""
    start = tables.bases[clique.message] + block * clique.width
    return tables.values[start : start + clique.width]


@subkernel
def clear_operands(tree: Potentials, beliefs: Beliefs, clique: Record, piece: Piece) -> None:
    """Zero the operands' beliefs as a clique begins. Going down, its last part comes first."""
    for k in range(clique.first, clique.stop if piece.part == piece.n_parts - 1 else 0):
        factor = tree.operands[k].factor
        start = uint64(beliefs.bases[factor])
        for i in range(uint64(tree.bases[factor + 1] - tree.bases[factor])):
            beliefs.values[start + i] = 0.0


@inlined
def constant_part(tree: Potentials, clique: Record, block: int, state: int) -> float:
    """The product of the operands that are the same throughout a block."""
    (_, operands, maps, values, bases, _), constant = tree, 1.0
    for k in range(clique.first, clique.stop):
        if operands[k].kind == CONSTANT and operands[k].run == clique.width:
            constant *= values[entry_of(bases, maps, operands[k], block, state)]
    return constant


@subkernel
def multiply(tree: Potentials, clique: Record, block: int, state: int) -> None:
    """Multiply `product` by the other operands."""
    (_, operands, maps, values, bases, product), width = tree, uint64(clique.width)
    for k in range(clique.first, clique.stop):
        entry, inner = entry_of(bases, maps, operands[k], block, state), uint64(operands[k].inner)
        kind, run = operands[k].kind, uint64(operands[k].run)
        if kind == CONSTANT and run == width:
            continue
        if kind == CONTIGUOUS:
            for start in range(uint64(0), width, run):
                source = entry + uint64(maps[inner + start])
                for i in range(run):
                    product[start + i] *= values[source + i]
        elif run >= LONG_RUN:
            for start in range(uint64(0), width, run):
                value = values[entry + uint64(maps[inner + start])]
                for i in range(run):
                    product[start + i] *= value
        else:
            for i in range(width):
                product[i] *= values[entry + uint64(maps[inner + i])]


@subkernel
def add_logs(tree: Potentials, clique: Record, block: int, state: int) -> None:
    (_, operands, maps, values, bases, product), width = tree, uint64(clique.width)
    for i in range(width):
        product[i] = 0.0
    for k in range(clique.first, clique.stop):
        entry, inner = entry_of(bases, maps, operands[k], block, state), uint64(operands[k].inner)
        for i in range(width):
            product[i] += values[entry + uint64(maps[inner + i])]


@subkernel
def marginalise(tree: Potentials, into: Beliefs, clique: Record, block: int, state: int) -> None:
    """Add a block of the clique's posterior to the beliefs of each wanted operand."""
    (_, operands, maps, _, _, product), (beliefs, bases, wanted) = tree, into
    width = uint64(clique.width)
    total = _sum(product, uint64(0), width)
    for k in range(clique.first, clique.stop):
        if not wanted[operands[k].factor]:
            continue
        entry, inner = entry_of(bases, maps, operands[k], block, state), uint64(operands[k].inner)
        kind, run = operands[k].kind, uint64(operands[k].run)
        if kind == CONSTANT and run == width:
            beliefs[entry] += total
        elif kind == CONSTANT:
            for start in range(uint64(0), width, run):
                beliefs[entry + uint64(maps[inner + start])] += _sum(product, start, run)
        elif kind == CONTIGUOUS:
            for start in range(uint64(0), width, run):
                target = entry + uint64(maps[inner + start])
                for i in range(run):
                    beliefs[target + i] += product[start + i]
        else:
            for i in range(width):
                beliefs[entry + uint64(maps[inner + i])] += product[i]


@inlined
def entry_of(bases: Integers, maps: Integers, operand: Record, block: int, state: int) -> np.uint64:
    """Where an operand's entry for the start of a block lies."""
    base = bases[operand.factor] + state * operand.stride
    return uint64(base + maps[operand.outer + block])


@reassociated
def _sum(product: Floats, start: Any, length: Any) -> float:
    total = 0.0
    for i in range(length):
        total += product[start + i]
    return total
