"""How far an answer could be off because the tables were estimated from a sample."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import Seed, check_integer, check_number, generator
from beliefnet._arrays import Floats, check_size
from beliefnet._labels import is_single
from beliefnet._progress import long_call, progress_bar
from beliefnet.errors import InvalidNetworkError, warn
from beliefnet.inference.engines.discrete import DiscreteEngine
from beliefnet.inference.exact.conditioning import Conditioned
from beliefnet.inference.factor_graph import Factor, FactorGraph
from beliefnet.inference.numbering import Evidence, Given, Likelihoods
from beliefnet.network.cpt import CPT
from beliefnet.network.validation import cpts_of

_JEFFREYS = 0.5
_LEAST_LOG = -200.0  # so that no draw makes the evidence impossible by underflow
_MOST_ANSWERS, _ENTRIES_AT_ONCE = 2**27, 2**20


@long_call
def credible_interval(
    net: nx.DiGraph,
    variable: Any,
    evidence: Evidence = None,
    *,
    level: float = 0.95,
    likelihoods: Likelihoods = None,
    do: Evidence = None,
    draws: int = 2000,
    seed: Seed = 0,
    max_size: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """An equal-tailed interval for each probability that `query` gives, with the graph held fixed.

    The query is answered for `draws` sets of tables from their posterior. A row of a table is
    Dirichlet, with its counts plus the prior of the fit, or Jeffreys' 1/2 if that had none. A table
    without counts is taken as known.

    >>> import beliefnet as bn
    >>> net = bn.fit(nx.DiGraph([("good", "touch")]), bn.datasets.load_watermelon())
    >>> credible_interval(net, "good", {"touch": "hard"}, level=0.9).round(1)
          lower  upper
    good
    no      0.3    0.7
    yes     0.3    0.7
    """
    check_number("level", level, 0, 1, exclusive=True)
    check_integer("draws", draws, 2)
    if all(cpt.counts is None for cpt in cpts_of(net).values()):
        raise InvalidNetworkError(
            "no table has counts, so nothing says how sure they are; credible_interval needs a "
            "network that came from fit or learn (of the file formats, only JSON keeps counts)"
        )
    engine, rng = DiscreteEngine(net).varied(max_size, do), generator(seed)
    network, planner = engine.network, engine.planner
    targets, findings = network.numbered(variable), network.findings(Given(evidence, likelihoods))
    shape = [network.n_states[target] for target in targets]
    n_answers = draws * float(np.prod(shape, dtype=float))
    check_size("the draws would give", n_answers, _MOST_ANSWERS, "ask for fewer", "answers")
    given = np.flatnonzero(findings.observed >= 0).tolist()
    relevant = network.relevant([*targets, *given, *findings.soft])
    fitted = {i: network.cpts[i] for i in relevant if network.cpts[i].counts is not None}
    if "em" in net.graph:
        warn(
            "the tables were fitted by EM, whose expected counts treat blank cells as if they had "
            "been seen, so the intervals are too narrow"
        )

    answers = np.empty((draws, *shape))
    n_entries = sum(cpt.table.size for cpt in fitted.values())
    with progress_bar(None, draws, progress) as bar:
        for some in np.array_split(answers, min(draws, 1 + draws * n_entries // _ENTRIES_AT_ONCE)):
            tables = {i: _drawn_tables(cpt, len(some), rng) for i, cpt in fitted.items()}
            for draw in range(len(some)):
                factors = [
                    Factor(scope, tables[i][draw] if i in tables else table)
                    for i, (scope, table) in enumerate(network.factors)
                ]
                planner.graph = FactorGraph(network.n_states, factors, network.conditionals)
                some[draw] = Conditioned(planner, targets, findings).joint()
                bar.update()
    asked = variable if is_single(variable) else [network.nodes[i] for i in targets]
    ends = np.quantile(answers, [(1 - level) / 2, (1 + level) / 2], axis=0)
    lower, upper = (network.joint_series(asked, end) for end in ends)
    return pd.DataFrame({"lower": lower, "upper": upper})


def _drawn_tables(cpt: CPT, count: int, rng: np.random.Generator) -> Floats:
    """A gamma variate of a tiny shape underflows, so it is drawn as a log."""
    assert cpt.counts is not None
    shapes, size = cpt.counts + (cpt.prior or _JEFFREYS), (count, *cpt.counts.shape)
    logs = np.log(rng.gamma(shapes + 1, size=size)) - rng.exponential(size=size) / shapes
    weights = np.exp((logs - logs.max(axis=-1, keepdims=True)).clip(_LEAST_LOG))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
