"""`structure_posterior`: the choice of a scorer and a method, and the labels on the result."""

from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_choice, check_integer, generator
from beliefnet._arrays import Floats, check_size
from beliefnet._labels import Labels, listing, plain
from beliefnet._progress import long_call, progress_bar
from beliefnet.data.sources import statistics_of
from beliefnet.data.statistics import Statistics
from beliefnet.errors import ConvergenceWarning, warn, warns_once
from beliefnet.graph.equivalence import arcs_of
from beliefnet.scores.family import Scorer
from beliefnet.scores.registry import resolve_scorer
from beliefnet.scores.scorers import MDL
from beliefnet.search.confidence import ArcConfidence, outline_of, ranked_tallies
from beliefnet.search.constraints import Arc, Constraints, warn_of_barred_pairs
from beliefnet.search.posterior.every_family import scoring_work
from beliefnet.search.posterior.exact import exact_posterior
from beliefnet.search.posterior.sampling import Effort, SampledPosterior, sampled_posterior
from beliefnet.search.problem import Problem, Structure
from beliefnet.tables.columns import LINEAR, Table
from beliefnet.tables.dataset import Dataset

MAX_POSTERIOR_SIZE = 2**25
_MOST_EXACT_COLUMNS, _MOST_EXACT_WORK = 18, 2**35
_MOST_ENTRIES = 2**27  # nodes times draws


@warns_once
@long_call
def structure_posterior(
    data: Table,
    *,
    continuous: Any = None,
    nonlinear: Any = None,
    weights: Any = None,
    scorer: str | Scorer | None = None,
    method: str = "auto",
    constraints: Constraints | None = None,
    draws: int = 1000,
    chains: int = 4,
    tolerance: float = 0.01,
    max_steps: int = 500_000,
    max_size: int = MAX_POSTERIOR_SIZE,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> ArcConfidence:
    """The probability of each arc, with a uniform prior over the DAGs that `constraints` allow.

    `scorer` gives a graph's log evidence. None is BDeu for discrete columns, BGe for linear
    continuous ones, and otherwise BIC, which approximates it. The result's `graphs` are `draws`
    DAGs from the posterior. `continuous`, `nonlinear` and `weights` are those of a `Dataset`.

    `method` "exact" sums over all DAGs, and `max_size` limits n 2^n, by default to 20 columns.
    "mcmc" runs `chains` until each arc's standard error is within `tolerance`, or for `max_steps`
    each, and then warns. "auto" is exact up to 18 columns, unless scoring would take long.

    >>> import beliefnet as bn
    >>> melons = bn.datasets.load_watermelon()[["color", "root", "sound", "texture", "good"]]
    >>> posterior = structure_posterior(melons)
    >>> print(posterior.matrix().loc["good", "texture"].round(4), round(posterior.log_evidence, 4))
    0.4895 -97.9911
    """
    check_choice("method", method, ("auto", "exact", "mcmc"))
    effort, rng = Effort(chains, tolerance, max_steps), generator(seed)
    check_integer("draws", draws, 1)
    resolve_scorer(scorer or "bic")  # a misspelt name should not have to wait for the encoding
    data = Dataset(data, continuous=continuous, nonlinear=nonlinear, weights=weights)
    statistics = statistics_of(data, n_jobs=n_jobs)
    problem = Problem.of(statistics, scorer or _evidence_for(statistics), constraints, n_jobs)
    warn_of_barred_pairs(constraints, statistics.columns, statistics.continuous)
    n, nodes = problem.n_columns, tuple(map(plain, data.columns))
    check_size("the draws would have", n * draws, max(max_size, _MOST_ENTRIES), "ask for fewer")
    notes: tuple[str, ...] = ()
    if isinstance(problem.scores.scorer, MDL):
        notes = (f"the scorer {problem.scores.name} only approximates the evidence",)
    labelled = partial(_labelled, statistics, outline_of(nodes, statistics), constraints)

    is_quick = n <= _MOST_EXACT_COLUMNS and scoring_work(problem) <= _MOST_EXACT_WORK
    if method == "exact" or (method == "auto" and is_quick and n * 2**n <= max_size):
        table = f"the exact posterior of {n} columns needs a table of"
        check_size(table, n * 2**n, min(max_size, 2**32), 'use method="mcmc" or fewer columns')
        with progress_bar("exact posterior", n + 3, progress) as bar:
            arcs, graphs, evidence = exact_posterior(problem, draws, rng, n_jobs, bar)
        return replace(labelled(arcs, graphs), method="exact", log_evidence=evidence, notes=notes)

    check_size(f"{n:,} columns make", n * n, max_size // 8, "use bootstrap", "pairs")
    with progress_bar("MCMC over graphs", None, progress) as bar:
        found = sampled_posterior(problem, effort, draws, rng, n_jobs, bar)
    restriction = (
        f"restricted to {found.n_sets:,} parent sets, whose neighbours would add at most about "
        f"{found.beyond.max():.1%} for a node"
    )
    if doubts := _doubts(found, effort, statistics.columns):
        warn(f"the chains have not converged: {doubts}", ConvergenceWarning)
    errors = _by_arc(statistics.columns, found.errors)
    return replace(
        labelled(found.arcs, found.graphs),
        method="mcmc",
        converged=not doubts,
        notes=(*notes, restriction),
        _errors=errors,
    )


def _evidence_for(statistics: Statistics) -> str:
    if not len(statistics.continuous):
        return "bdeu"
    return "bge" if set(statistics.states) == {LINEAR} else "bic"


def _doubts(found: SampledPosterior, effort: Effort, columns: Labels) -> str:
    doubts = []
    if (worst := found.errors.max()) > effort.tolerance:
        parent, child = (columns[i] for i in divmod(int(found.errors.argmax()), len(columns)))
        doubts.append(
            f"after {found.steps:,} steps the standard error of {parent!r} -> {child!r} is "
            f"{worst:.2g}; raise max_steps or tolerance"
        )
    elif not found.is_long_enough:
        doubts.append(f"{found.steps:,} steps are too few to judge them by; raise max_steps")
    if loose := [columns[i] for i in np.flatnonzero(found.beyond > effort.tolerance)]:
        doubts.append(
            f"the parents of {listing(loose, 6)} are spread over more sets than were scored, so "
            "weak arcs are underrated; set max_parents in the constraints, or give the scorer a "
            "sparsity"
        )
    return ". Also, ".join(doubts)


def _by_arc(columns: Labels, matrix: Floats) -> dict[Arc, float]:
    return {(columns[u], columns[v]): float(matrix[u, v]) for u, v in np.argwhere(matrix)}


def _labelled(
    statistics: Statistics,
    outline: nx.DiGraph,
    constraints: Constraints | None,
    arcs: Floats,
    graphs: list[Structure],
) -> ArcConfidence:
    columns = statistics.columns
    drawn = [[(columns[u], columns[v]) for u, v in arcs_of(own)] for own in graphs]
    tallies = ranked_tallies(_by_arc(columns, arcs))
    return ArcConfidence(outline, drawn, tallies, constraints or Constraints())
