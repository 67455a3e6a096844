"""Drawing whole sequences."""

import math

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import Seed, check_integer, generator
from beliefnet._arrays import Floats, Integers, integers, starts, within_memory
from beliefnet._compile import kernel
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.errors import InvalidNetworkError
from beliefnet.inference.gaussian.network import joined
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Template

_MOST_VALUES = 2**31


@long_call
def sample(
    dbn: nx.DiGraph,
    steps: int,
    *,
    sequences: int = 1,
    seed: Seed = None,
    max_size: int = _MOST_VALUES,
    progress: bool = True,
) -> pd.DataFrame:
    """A row for each step, and a column for each name.

    Several `sequences` come one after another, and are numbered in a first column, "sequence".
    `max_size` limits the number of values.

    >>> import beliefnet as bn
    >>> sample(bn.datasets.load_umbrella(), 100, sequences=3, seed=0).shape
    (300, 3)
    """
    template, rng = Template(dbn), generator(seed)
    template.check_finite()
    names = template.names
    n_rows = check_integer("steps", steps) * check_integer("sequences", sequences, 1)
    with within_memory("the sample would hold", n_rows * len(names), max_size):
        values = np.empty((sequences, steps, len(names)))
        (_step_by_step if template.nonlinear() else _compiled)(template, values, rng)
        columns = {i: names.typed(i, own) for i, own in enumerate(values.reshape(-1, len(names)).T)}
        frame = names.mixed_frame(columns, pd.RangeIndex(n_rows))
    if not np.isfinite(values).all():
        raise InvalidNetworkError(
            "the numbers overflowed, since they grow at each step; draw fewer"
        )
    if sequences > 1:
        label = "sequence"
        while label in names.numbers:
            label = f"_{label}"
        frame.insert(0, label, np.arange(sequences).repeat(steps))
    return frame


def _step_by_step(template: Template, values: Floats, rng: np.random.Generator) -> None:
    """All the sequences at once."""
    for t in counted(range(values.shape[1])):
        for name, (cpt, lagged) in template.in_phase(t):
            parents = [template.names.typed(i, values[:, t - lag, i]) for i, lag in lagged]
            values[:, t, name] = cpt._draw(parents, len(values), rng)


def _compiled(template: Template, values: Floats, rng: np.random.Generator) -> None:
    rows, families = values.reshape(-1, values.shape[2]), template.families.values()
    for name, is_continuous in enumerate(counted(template.names.is_continuous)):
        rows[:, name] = (rng.standard_normal if is_continuous else rng.random)(len(rows))
    parameters = [own._rows if own.states is None else own.table.cumsum(-1) for own, _ in families]
    model = (
        integers(name for _, name in template.families),
        np.where(template.names.is_continuous, 0, template.names.n_states),
        starts(len(own.parents) for own in families),
        np.array([parent for own in families for parent in own.parents], np.int64).reshape(-1, 2),
        starts(own.size for own in parameters),
    )
    steps = Steps(rows, np.tile(np.arange(values.shape[1]), len(values)), None)
    flat = joined(parameters)
    for span in steps.batches(20 * len(families)):
        _draw(model, flat, rows, steps.times, span)


@kernel
def _draw(
    model: tuple[Integers, Integers, Integers, Integers, Integers],
    parameters: Floats,
    values: Floats,
    times: Integers,
    span: tuple[int, int],
) -> None:
    """Turn each uniform or normal number in `values` into a draw of its name."""
    (names, n_states, parent_starts, parents, first), n = model, values.shape[1]
    for t in range(span[0], span[1]):
        phase = min(times[t], len(names) // n - 1)
        for family in range(phase * n, phase * n + n):
            name = names[family]
            cell = 0
            at = parent_starts[family]
            stop = parent_starts[family + 1]
            while at < stop and n_states[parents[at, 0]]:
                cell = cell * n_states[parents[at, 0]] + int(
                    values[t - parents[at, 1], parents[at, 0]]
                )
                at += 1
            if n_states[name]:
                ends, state = parameters[first[family] + cell * n_states[name] :], 0
                while ends[state] <= values[t, name] * ends[n_states[name] - 1]:
                    state += 1
                values[t, name] = state
            else:
                row = parameters[first[family] + cell * (stop - at + 2) :]
                value = row[0] + math.sqrt(row[stop - at + 1]) * values[t, name]
                for k in range(stop - at):
                    value += row[k + 1] * values[t - parents[at + k, 1], parents[at + k, 0]]
                values[t, name] = value
