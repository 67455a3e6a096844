"""How sure the data make each arc, by the bootstrap (Friedman, Goldszmidt and Wyner, 1999)."""

from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from beliefnet._arguments import Seed, check_integer, streams
from beliefnet._arrays import BLANK
from beliefnet._labels import Label, plain
from beliefnet._parallel import checkpoint, parallel_map
from beliefnet._progress import long_call, progress_bar
from beliefnet.data.collinearity import warn_of_numbers
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.errors import ConvergenceWarning, quietly, warn, warns_once
from beliefnet.graph.equivalence import Pattern, arcs_of
from beliefnet.learning.intake import learnable
from beliefnet.learning.preparation import MAX_BLANK_SHARE, MAX_DISTINCT_SHARE
from beliefnet.learning.structural_em import MAX_STRUCTURES, best_structure
from beliefnet.parameters.options import FitOptions
from beliefnet.scores.family import Scorer
from beliefnet.search.confidence import ArcConfidence, outline_of, tallies_of
from beliefnet.search.constraints import Arc, Constraints, Rules
from beliefnet.search.orientation import Orientation
from beliefnet.search.specs import ChosenSearch, Search
from beliefnet.tables.bin_labels import BinLabels
from beliefnet.tables.columns import MAX_NUMERIC_STATES, NONLINEAR, Table
from beliefnet.tables.dataset import Dataset
from beliefnet.tables.discretization import DEFAULT_BINS, Bins


class _Replicate(NamedTuple):
    pattern: list[Arc]  # with an undirected edge as an arc each way
    dag: list[Arc]
    converged: bool


@warns_once
@long_call
def bootstrap(
    data: Table,
    *,
    search: str | Search = "hill_climb",
    replicates: int = 200,
    scorer: str | Scorer | None = None,
    constraints: Constraints | None = None,
    target: Label = None,
    continuous: Any = None,
    nonlinear: Any = None,
    weights: Any = None,
    bins: Bins = DEFAULT_BINS,
    binning: str = "auto",
    initial_bins: int | None = None,
    labels: BinLabels = None,
    keep: Any = None,
    max_numeric_states: int = MAX_NUMERIC_STATES,
    max_distinct_share: float = MAX_DISTINCT_SHARE,
    max_blank_share: float = MAX_BLANK_SHARE,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> ArcConfidence:
    """Learn a graph from each of many resamples of the rows, and count how often each arc comes.

    The table and the options are as in `learn`. Bins are chosen once, on all the rows, and the
    result's graphs keep them and the kinds of column, so that those can be fitted to the same
    table. With blank cells each replicate runs structural EM, except that "pc" tests on the rows
    that it can.

    >>> import beliefnet as bn
    >>> confidence = bootstrap(bn.sample(bn.datasets.load_asia(), 2000, seed=0), replicates=20)
    >>> confidence.averaged().to_undirected().has_edge("smoke", "bronc")
    True
    """
    check_integer("replicates", replicates, 1)
    chosen = ChosenSearch(search, scorer, constraints, target)
    prepared, table = learnable(
        Dataset(data, continuous=continuous, nonlinear=nonlinear, weights=weights),
        chosen,
        keep,
        bins=bins,
        binning=binning,
        initial_bins=initial_bins,
        labels=labels,
        max_numeric_states=max_numeric_states,
        max_distinct_share=max_distinct_share,
        max_blank_share=max_blank_share,
    )
    nodes, table = tuple(map(plain, prepared.data.columns)), table.unweighted()
    if table.numbers and not table.blank_columns():
        warn_of_numbers(RowCounter(table))
    Rules.of(chosen.constraints, table.columns)  # refuses what is no Constraints before any work
    known, target = chosen.constraints or Constraints(), chosen.target
    if "target" in chosen.spec.takes and target in nodes:  # TAN's class is a parent by design
        from_class = [(target, node) for node in nodes if node != target]
        known = replace(known, required=(*known.required, *from_class))
    shared = (table, chosen, Rules.of(known, table.columns, table.numbers))
    seeds = streams(seed, replicates, "replicates")
    with progress_bar("bootstrap", replicates, progress) as bar:
        found = parallel_map(_replicate, shared, seeds, n_jobs=n_jobs, on_result=bar.update)
    if unsettled := sum(not own.converged for own in found):
        warn(
            f"the structure was still changing after {MAX_STRUCTURES} rounds of structural EM in "
            f"{unsettled} of the {replicates} replicates; their last graphs were counted",
            ConvergenceWarning,
        )
    tallies = tallies_of([own.pattern for own in found])
    errors = {
        arc: (abs(own.forward + own.undirected / 4 - own.probability**2) / replicates) ** 0.5
        for arc, own in tallies.items()
    }
    dags = [own.dag for own in found]
    outline = outline_of(nodes, RowCounter(table), tuple(prepared.binned))
    return ArcConfidence(outline, dags, tallies, known, converged=not unsettled, _errors=errors)


@quietly  # what there is to say of the table has been said
def _replicate(
    shared: tuple[CodedTable, ChosenSearch, Rules], rng: np.random.Generator
) -> _Replicate:
    table, search, rules = shared
    checkpoint()
    resampled, converged = _resample(table, rng), True
    if search.spec.pattern is not None:
        orientation, names = search.pattern(resampled), resampled.columns
        pattern, dag = orientation.pattern, orientation.dag()[0]
    else:
        seed, names = int(rng.integers(2**32)), table.columns
        if resampled.blank_columns():
            fitting = FitOptions(None, seed=seed)
            g, converged, _ = best_structure(resampled, search, fitting, MAX_STRUCTURES, 1)
        else:
            g = search(search.reading(resampled, n_jobs=1), seed=seed, n_jobs=1)
        found = Pattern.from_graph(g, names)
        pattern, dag = _class_of(found, rules, table), found.parents
    pattern_arcs, dag_arcs = (
        [(names[a], names[b]) for a, b in own] for own in (pattern.arcs(), arcs_of(dag))
    )
    return _Replicate(pattern_arcs, dag_arcs, converged)


def _resample(table: CodedTable, rng: np.random.Generator) -> CodedTable:
    """Columns are shuffled too: ties that always fell one way would pass for confidence."""
    drawn = _drawn_rows(table, rng)
    # Nothing can be fitted to a column whose every cell is blank.
    while ((drawn.codes.max(axis=1) == BLANK) > (table.codes.max(axis=1) == BLANK)).any():
        checkpoint()
        drawn = _drawn_rows(table, rng)
    return drawn.select(rng.permutation(len(table.columns)).tolist())


def _drawn_rows(table: CodedTable, rng: np.random.Generator) -> CodedTable:
    if table.weights is None:
        return table.take(rng.integers(table.n_rows, size=table.n_rows))
    total = table.weights.sum()
    n_draws = max(1, round(total))
    drawn = rng.multinomial(n_draws, table.weights / total) * (total / n_draws)
    return replace(table, weights=drawn).take(np.flatnonzero(drawn))


def _class_of(dag: Pattern, rules: Rules, table: CodedTable) -> Pattern:
    """The pattern of the equivalent DAGs that keep to the rules.

    The data also tell the direction of an arc that has a nonlinear end, or one that was set apart.
    """
    group_of = {node: group[0] for group in table.forced_groups() for node in group}
    group_of |= {node: -1 - node for node, states in enumerate(table.states) if states == NONLINEAR}
    if rules.ignores_direction and not group_of:
        return Pattern.of_dag(dag.parents)
    orientation = Orientation(dag.arcs(), rules)
    for tail, head in dag.arcs():
        if group_of.get(tail) != group_of.get(head):
            orientation.direct(tail, head)
    orientation.add_colliders(
        (x, middle, y)
        for middle, parents in enumerate(dag.parents)
        for x, y in combinations(parents, 2)
        if not dag.are_adjacent(x, y)
    )
    orientation.propagate()
    return orientation.pattern
