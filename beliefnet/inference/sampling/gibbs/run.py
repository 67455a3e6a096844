"""`gibbs`: its options, its chains on their threads, and its result."""

from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any, Literal

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import Seed, check_choice, check_integer, generator
from beliefnet._arrays import Codes, check_size
from beliefnet._labels import Labels
from beliefnet._parallel import parallel_map, worker_count
from beliefnet._progress import long_call, progress_bar
from beliefnet.errors import ArgumentError
from beliefnet.inference.markov_numbering import tabulated
from beliefnet.inference.numbering import Evidence
from beliefnet.inference.sampling.estimates import MAX_KEPT, SampledResult, imprecision
from beliefnet.inference.sampling.gibbs.blocks import (
    BLOCK_BUDGET,
    Blocking,
    choose_blocks,
    single_sites,
)
from beliefnet.inference.sampling.gibbs.convergence import (
    BATCHES,
    Chain,
    Outcome,
    estimate,
    find_doubts,
    other_modes,
)
from beliefnet.inference.sampling.gibbs.goal import Goal
from beliefnet.inference.sampling.gibbs.pursuit import Setup, pursue
from beliefnet.inference.sampling.gibbs.sampler import Sweep, Walker
from beliefnet.inference.sampling.mixed.metropolis import metropolis_within_gibbs
from beliefnet.inference.sampling.mixed.posterior import MixedPosterior, has_only_tables
from beliefnet.inference.sampling.mixed.result import MixedResult
from beliefnet.inference.sampling.posterior import Labelled, Posterior
from beliefnet.inference.sampling.starts import dispersed_starts, mode_starts
from beliefnet.inference.witnesses import with_witnesses
from beliefnet.mcmc.running import Schedule


class GibbsResult(SampledResult):
    """What `gibbs` found, through `query`, `marginals`, `summary` and `to_frame`.

    `blocks` holds the groups of nodes that were drawn together; a node that the evidence makes
    certain is a block of its own. `irreducible` says that no zero can trap a chain. `converged`
    needs that, R-hat, ESS and the standard error within their limits for every state, and no sign
    of another mode. If it is false, `doubts()` says why and `doubtful` holds the nodes.
    `powers` has the power of the posterior on each rung of tempering: only 1.0 if there was none.
    `jumps` counts the accepted moves to independent proposals.

    >>> import beliefnet as bn
    >>> result = bn.gibbs(bn.datasets.load_asia(), {"either": "no"}, seed=0)
    >>> result.summary().loc["lung"]
           probability  mcse  ess  rhat
    state
    yes            0.0   0.0  NaN   NaN
    no             1.0   0.0  NaN   NaN
    >>> result.converged, result.to_frame().shape
    (True, (40000, 8))
    """

    def __init__(self, posterior: Labelled, blocking: Blocking, outcome: Outcome) -> None:
        chains, columns, doubts, self.powers, self.jumps = outcome
        self._draws, self._domains = [chain.draws for chain in chains], posterior.domains
        self._column_of = {variable: i for i, variable in enumerate(posterior.free)}
        super().__init__(posterior, columns, doubts)
        unobserved = np.flatnonzero(posterior.observed < 0).tolist()
        certain = [(number,) for number in unobserved if number not in self._column_of]
        nodes, partials = self._network.nodes, self._network.partials
        blocks = (
            tuple(nodes[number] for number in block if number not in partials)
            for block in [*blocking.together, *certain]
        )
        self.blocks: tuple[Labels, ...] = tuple(filter(None, blocks))
        self.irreducible = not blocking.split or len(self.powers) > 1 or self.jumps > 0

    def __repr__(self) -> str:
        return (
            f"<GibbsResult: chains={len(self._draws)}, draws={len(self._draws[0]):,}, "
            f"blocks={len(self.blocks):,}, converged={self.converged}>"
        )

    def _codes(self, number: int) -> Codes:
        domain = np.array(self._domains[number], dtype=np.int16)
        if number not in self._column_of:
            return domain.repeat(len(self._draws) * len(self._draws[0]))
        return np.concatenate([domain[draws[:, self._column_of[number]]] for draws in self._draws])

    def _index(self) -> pd.Index:
        lengths = [range(len(self._draws)), range(len(self._draws[0]))]
        return pd.MultiIndex.from_product(lengths, names=["chain", "draw"])


@long_call
def gibbs(
    net: nx.Graph,
    evidence: Evidence = None,
    *,
    draws: int = 10_000,
    warmup: int = 1_000,
    chains: int = 4,
    thin: int = 1,
    blocks: Literal["auto"] | None = "auto",
    block_budget: int = BLOCK_BUDGET,
    seed: Seed = None,
    n_jobs: int | None = -1,
    progress: bool = True,
    max_size: int = MAX_KEPT,
    tolerance: float | None = None,
    time_limit: float | None = None,
) -> GibbsResult | MixedResult:
    """Sample the posterior given `evidence`, and warn if the answer should not be trusted.

    Each chain makes `warmup` sweeps and then keeps `draws` of them, one in every `thin`. Variables
    that zeros or near-zeros tie together are drawn together, exactly, in blocks of at most
    `block_budget` table entries. `blocks=None` draws one variable at a time, as in the textbook.
    The draws take a byte a value, and more than `max_size` values are refused.

    With a `tolerance`, it runs until three standard errors of every marginal are within that and
    the chains have converged, or for `time_limit` seconds (ten minutes, unless given). A
    `time_limit` alone is used in full. Such a run tempers chains that do not mix, and thins as it
    goes, so that `draws` is the most that a chain keeps.

    A network with any other node than a table or a gate is sampled by Metropolis steps, without
    blocks. It gives a `MixedResult`, whose values count as eight bytes each, and takes neither
    `tolerance` nor `time_limit`.

    >>> import beliefnet as bn
    >>> result = bn.gibbs(bn.datasets.load_asia(), {"xray": "yes", "dysp": "yes"}, seed=0)
    >>> print(result.query("either")["yes"].round(2), result.converged)
    0.73 True
    >>> result = bn.gibbs(bn.datasets.load_asia(), tolerance=0.002, time_limit=60, seed=0)
    >>> print(result.summary()["mcse"].max() < 0.002 / 3, result.converged)
    True True
    """
    schedule = Schedule(check_integer("chains", chains, 1), draws, warmup, thin)
    check_choice("blocks", blocks, ("auto", None))
    budget, rng = check_integer("block_budget", block_budget, 1), generator(seed)
    worker_count(n_jobs)
    is_open_ended = tolerance is not None or time_limit is not None
    goal = Goal(tolerance, time_limit, schedule) if is_open_ended else None
    net, evidence = with_witnesses(net, evidence)
    if not has_only_tables(net, or_gates=True):
        if goal:
            raise ArgumentError(
                "tolerance and time_limit need a network of tables and gates; with other nodes, "
                "leave them out, and raise draws until the mcse in summary() is small enough"
            )
        kept = 8 * schedule.chains * schedule.draws * len(net)
        check_size(
            "the draws would hold", kept, max_size, "keep fewer draws and raise thin", "bytes"
        )
        return metropolis_within_gibbs(MixedPosterior(net, evidence), schedule, rng, progress)
    network = tabulated(net)
    network.check_codes_fit()
    posterior = Posterior(network, network.observed(evidence))
    kept = schedule.chains * schedule.draws * max(1, len(posterior.free))
    check_size("the draws would hold", kept, max_size, "keep fewer draws and raise thin", "values")

    remedy = f"raise block_budget above {budget:,}" if blocks else 'use blocks="auto"'
    if goal and blocks and goal.affordable(budget) < budget:
        budget = goal.affordable(budget)
        remedy = f"allow the time for blocks of over {budget:,} entries"
    blocking = choose_blocks(posterior, budget, bool(goal)) if blocks else single_sites(posterior)
    sweep = Sweep(posterior, blocking.blocks)
    starts = dispersed_starts(posterior, blocking.walking, schedule.chains, rng, budget)
    modes = mode_starts(posterior, blocking.walking, starts[0], rng)
    starts[2:] = [*islice(modes, len(starts[2:]) // 2), *starts[2:]][: len(starts[2:])]
    setup = Setup(posterior, blocking, sweep, schedule, starts, modes, rng, remedy)
    outcome = (
        pursue(goal, setup, budget if blocks else 0, n_jobs, progress)
        if goal
        else _follow(setup, n_jobs, progress)
    )
    return GibbsResult(posterior, blocking, outcome)


def _follow(setup: Setup, n_jobs: int | None, progress: bool) -> Outcome:
    """Make the sweeps of the schedule, and no more."""
    posterior, blocking, sweep, schedule, starts, modes, rng, remedy = setup
    tasks = list(zip(starts, rng.spawn(schedule.chains), strict=True))
    n_sweeps = schedule.chains * (schedule.warmup + schedule.draws * schedule.thin)
    with progress_bar("Sampling", n_sweeps, progress) as bar:
        shared = (sweep, schedule, _Report(bar.update))
        chains = parallel_map(_run_chain, shared, tasks, n_jobs=n_jobs)
    length = max(1, schedule.draws // BATCHES) * schedule.thin
    scouted = (Walker(sweep, start, rng).advance(length) for start in modes)
    columns = estimate(posterior, chains)
    longer = "raise draws or thin" if blocking.cut else "raise draws"
    doubts = (
        find_doubts(posterior, blocking, columns, chains, remedy, longer)
        or imprecision(posterior, columns, "raise draws")
        or other_modes(posterior, chains, scouted, remedy)
    )
    return Outcome(chains, columns, doubts)


class _Report:
    """Tells the progress bar of sweeps. A copy in another process has no bar to tell."""

    def __init__(self, update: Callable[[int], object] | None = None) -> None:
        self._update = update

    def __call__(self, sweeps: int) -> None:
        if self._update is not None:
            self._update(sweeps)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Report, ()


def _run_chain(
    shared: tuple[Sweep, Schedule, _Report], task: tuple[list[int], np.random.Generator]
) -> Chain:
    sweep, schedule, report = shared
    walker = Walker(sweep, *task, report)
    walker.advance(schedule.warmup)
    draws, n_batches = sweep.room_for(schedule.draws), min(BATCHES, schedule.draws)
    bounds = [schedule.draws * batch // n_batches for batch in range(n_batches + 1)]
    sums = [
        walker.advance((stop - first) * schedule.thin, draws[first:stop], schedule.thin)
        for first, stop in pairwise(bounds)
    ]
    return Chain(draws, np.array(sums))
