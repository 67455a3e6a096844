"""Forward sampling: each node is drawn from its table's row, after its parents.

A uniform number is made of a slot, from one random byte, and a fraction of that slot. Most slots
lie within one state, which a guide table remembers, so few draws need a fraction or a search.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import BLANK, Codes, Floats, Integers, Positions
from beliefnet._compile import kernel
from beliefnet._parallel import counted
from beliefnet.inference.exact.conditioning import Conditioned
from beliefnet.inference.exact.planner import Planner
from beliefnet.inference.factor_graph import FactorGraph, Findings

_ROWS_AT_ONCE = 2**16


class _Family(NamedTuple):
    node: int
    parents: Integers
    row_strides: Integers
    bounds: Floats  # (row, state): where the state ends, in slots
    guide: Codes  # (row, slot): the state that holds the whole slot, once that is known


def draw_exactly(planner: Planner, findings: Findings, n: int, rng: np.random.Generator) -> Codes:
    """Codes of shape (variable, row): by junction tree where the evidence is felt, then forward."""
    codes, relevant = np.zeros((len(planner.graph), n), dtype=np.int16), []
    if findings.soft or (findings.observed >= 0).any() or planner.graph.relevant([]):
        conditioned = Conditioned(planner, [], findings)
        conditioned.draw(codes, rng)
        relevant = conditioned.relevant
    draw_forward(planner.graph, sorted(set(planner.graph.conditionals) - set(relevant)), codes, rng)
    return codes


def draw_forward(
    graph: FactorGraph, conditionals: Sequence[int], codes: Codes, rng: np.random.Generator
) -> None:
    """Draw from these factors into `codes`, of shape (variable, row), given what it holds."""
    n_draws = codes.shape[1]
    families = [_family(graph, factor, n_draws) for factor in conditionals]
    fractions = rng.random(min(n_draws, _ROWS_AT_ONCE))
    rows = np.empty(len(fractions), dtype=np.uint32)
    for first in counted(range(0, n_draws, _ROWS_AT_ONCE)):
        n_now = min(_ROWS_AT_ONCE, n_draws - first)
        for family in families:
            random_bytes = rng.integers(2**64, size=n_now // 8 + 1, dtype=np.uint64).view(np.uint8)
            n_used = _draw_node(family, (random_bytes[:n_now], fractions), rows, codes, first)
            rng.random(out=fractions[:n_used])


def _family(graph: FactorGraph, factor: int, n_draws: int) -> _Family:
    _, scope_starts, members, strides, _ = graph.layout
    (*_, node), table = graph.factors[factor]
    parents, n_states = slice(scope_starts[factor], scope_starts[factor + 1] - 1), table.shape[-1]
    sums = table.reshape(-1, n_states).cumsum(axis=1)
    n_slots = 2 ** min(8, (n_draws // (4 * len(sums))).bit_length())  # only as many as get reused
    # Dividing by the total makes the last sums exactly 1, so a state of probability 0 is never hit.
    bounds = sums / sums[:, -1:] * n_slots
    guide = np.full((len(sums), n_slots), BLANK, dtype=np.int16)
    return _Family(node, members[parents], strides[parents] // n_states, bounds, guide)


@kernel
def _draw_node(
    family: _Family, noise: tuple[Positions, Floats], rows: Positions, codes: Codes, first: int
) -> int:
    """Draw a state for each random byte, and return the number of `fractions` that were used."""
    (node, parents, row_strides, bounds, guide), (random_bytes, fractions) = family, noise
    n_draws = np.uint64(len(random_bytes))
    for i in range(n_draws):
        rows[i] = 0
    for k in range(len(parents)):
        parent_codes, stride = codes[parents[k]][first:], row_strides[k]
        for i in range(n_draws):
            rows[i] += parent_codes[i] * stride
    drawn, n_used = codes[node][first:], 0
    for i in range(n_draws):
        row, slot = rows[i], np.uint8(random_bytes[i] & (guide.shape[1] - 1))
        drawn[i] = guide[row, slot]
        if drawn[i] == BLANK:
            state, width = 0, bounds.shape[1]
            while width > 1:
                half = width >> 1
                state += half * (bounds[row, state + half - 1] - slot <= fractions[n_used])
                width -= half
            drawn[i] = state
            n_used += 1
            if (state == 0 or bounds[row, state - 1] <= slot) and bounds[row, state] >= slot + 1:
                guide[row, slot] = state
    return n_used
