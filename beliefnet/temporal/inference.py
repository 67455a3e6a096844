"""Exact beliefs about each step, in time that is linear in the steps."""

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import check_integer
from beliefnet._arrays import Booleans, Floats, check_size
from beliefnet._labels import Label, listing
from beliefnet._progress import long_call
from beliefnet.errors import InvalidNetworkError, warns_once
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.tables.columns import Table
from beliefnet.temporal.beliefs import Beliefs
from beliefnet.temporal.chain.gaps import Gaps, open_steps
from beliefnet.temporal.chain.solver import Chain
from beliefnet.temporal.kalman.solver import Kalman
from beliefnet.temporal.panel import Panel
from beliefnet.temporal.solver import Answer, Solver
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Template


@warns_once
@long_call
def filter(
    dbn: nx.DiGraph,
    data: Table,
    *,
    sequence: Label = None,
    max_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> Beliefs:
    """The belief about each step, given the rows up to and including it.

    `data` has a row for each step, in order, and a column for each name. A blank cell or an absent
    column is unobserved. `sequence` is the column that says which series a row belongs to.
    `max_size` limits the entries that are held at once.

    >>> import beliefnet as bn
    >>> days = pd.DataFrame({"umbrella": ["yes", "yes", "no"]})
    >>> filter(bn.datasets.load_umbrella(), days)["rain"]["yes"].round(3).tolist()
    [0.818, 0.883, 0.191]
    """
    template, panel = Template(dbn), Panel(data, sequence)
    steps = panel.steps(template, looks_ahead=False)
    return beliefs_of(template, panel, steps, solver_for(template, steps, max_size).filter())


@warns_once
@long_call
def smooth(
    dbn: nx.DiGraph,
    data: Table,
    *,
    sequence: Label = None,
    max_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> Beliefs:
    """The belief about each step, given all the rows of its sequence. See `filter`.

    >>> import beliefnet as bn
    >>> days = pd.DataFrame({"umbrella": ["yes", "yes", "no", "yes", "yes"]})
    >>> smooth(bn.datasets.load_umbrella(), days)["rain"]["yes"].round(3).tolist()
    [0.867, 0.82, 0.307, 0.82, 0.867]
    """
    template, panel = Template(dbn), Panel(data, sequence)
    steps = panel.steps(template)
    return beliefs_of(template, panel, steps, solver_for(template, steps, max_size).smooth())


@warns_once
@long_call
def forecast(
    dbn: nx.DiGraph,
    data: Table,
    steps: int,
    *,
    sequence: Label = None,
    max_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> Beliefs:
    """The beliefs about so many `steps` after the end of each sequence. See `filter`.

    A regular index is continued, and any other gives way to the number of steps ahead. To forecast
    with inputs that are known in advance, add their rows to the data and use `filter`.

    >>> import beliefnet as bn
    >>> days = pd.DataFrame({"umbrella": ["yes", "yes"]}, pd.date_range("2024-03-01", periods=2))
    >>> forecast(bn.datasets.load_umbrella(), days, 2)["rain"].round(3)
    rain           no    yes
    2024-03-03  0.347  0.653
    2024-03-04  0.439  0.561
    """
    template, panel = Template(dbn), Panel(data, sequence)
    size = check_integer("steps", steps, 1) * len(panel.lengths) * len(template.names)
    check_size("the forecast would have", size, max_size, "ask for fewer steps")
    longer, ahead = _extended(template, panel, steps)
    answer = solver_for(template, longer, max_size).filter()
    found = {name: own[ahead] for name, own in answer.beliefs.items()}
    log_likelihood = float(answer.terms[~ahead].sum())
    return Beliefs(
        template.names, found, longer.values[ahead], panel.continued(steps), log_likelihood
    )


@warns_once
@long_call
def most_probable(
    dbn: nx.DiGraph,
    data: Table,
    *,
    sequence: Label = None,
    max_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> pd.DataFrame:
    """The most probable path of all the discrete names together (Viterbi). See `filter`.

    There is a column for every name. A blank number gets its mean, given that path.

    >>> import beliefnet as bn
    >>> days = pd.DataFrame({"umbrella": ["yes", "yes", "no", "yes", "yes"]})
    >>> most_probable(bn.datasets.load_umbrella(), days)["rain"].tolist()
    ['yes', 'yes', 'no', 'yes', 'yes']
    """
    template, panel = Template(dbn), Panel(data, sequence)
    values = panel.restored(solver_for(template, panel.steps(template), max_size).most_probable())
    names = template.names
    return names.mixed_frame(
        {i: names.typed(i, own) for i, own in enumerate(values.T)}, panel.index
    )


def solver_for(template: Template, steps: Steps, max_size: int) -> Solver:
    return solver_kind(template, steps)(template, steps, check_integer("max_size", max_size, 1))


def solver_kind(template: Template, steps: Steps) -> type[Kalman | Chain | Gaps]:
    """Discrete nodes are a chain. But where all of them were seen, they are only inputs."""
    check_linear(template)
    if not template.discrete:
        return Kalman
    has_gaps = (open_steps(template, steps) & ~steps.ends).any()
    lasting = [name for name in template.continuous if template.slices.depths[name]]
    hidden = [name for name in lasting if steps.n_blank[name] == len(steps)]
    switches = [template.slices.names[name] for name in template.discrete if steps.n_blank[name]]
    if not switches:
        return Kalman if has_gaps or hidden or template.diffuse() else Chain
    if hidden and (steps.n_blank[template.continuous] < len(steps)).any():
        numbers = listing([template.slices.names[name] for name in hidden], 6)
        raise InvalidNetworkError(
            f"there is no exact answer for a switching model, in which the continuous {numbers} "
            f"carries on unseen while {listing(switches, 6)} has blanks; use particle_filter"
        )
    template.check_finite(f"so {listing(switches, 6)} must have no blanks")
    return Gaps if has_gaps else Chain


def check_linear(template: Template) -> None:
    if curved := template.nonlinear():
        raise InvalidNetworkError(
            f"there is no exact answer, since {listing(curved, 6)} is a "
            f"{' or a '.join(sorted(set(curved.values())))}; use particle_filter, which samples it"
        )


def beliefs_of(
    template: Template, panel: Panel, steps: Steps, answer: Answer, ess: Floats | None = None
) -> Beliefs:
    found = {name: panel.restored(own) for name, own in answer.beliefs.items()}
    seen, ess = panel.restored(steps.values), None if ess is None else panel.restored(ess)
    return Beliefs(template.names, found, seen, panel.index, float(answer.terms.sum()), ess)


def _extended(template: Template, panel: Panel, n: int) -> tuple[Steps, Booleans]:
    """With `n` blank steps after each sequence, and which those are."""
    steps, lengths = panel.steps(template), panel.lengths + n
    times = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    ahead = times >= panel.lengths.repeat(lengths)
    values = np.full((len(times), len(template.names)), np.nan)
    values[~ahead] = steps.values
    static = template.slices.static
    values[:, static] = values[np.arange(len(times)) - times][:, static]
    rows = ((~ahead).cumsum() - 1).clip(0)
    return Steps(values, times, panel.index[panel.order][rows] if len(steps) else None), ahead
