"""Exact answers about one case. Each function is also a method of `JunctionTree`."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from beliefnet._arguments import Seed, check_integer, check_number, generator
from beliefnet._arrays import within_memory
from beliefnet._labels import Label
from beliefnet._progress import long_call
from beliefnet.errors import ImpossibleEvidenceError
from beliefnet.inference.engines.choice import Prepared, Source, engine_for
from beliefnet.inference.engines.markov import MarkovEngine
from beliefnet.inference.markov_numbering import ContradictionError
from beliefnet.inference.numbering import Evidence, Given, Likelihoods
from beliefnet.inference.optimum.best_state import Patience

#: The limit on the values of a sample, at two bytes a state.
MAX_SAMPLED = 2**33


@long_call
def query(
    net: Source,
    variables: Any,
    evidence: Evidence = None,
    *,
    likelihoods: Likelihoods = None,
    do: Evidence = None,
    max_size: int | None = None,
    progress: bool = True,
) -> Any:
    """The exact posterior of one variable, or the joint posterior of a collection of them.

    It is a Series for discrete variables, and a `Density` for continuous ones.

    `evidence` gives each observed node a state, a set of states, or a range as a slice or a pandas
    Interval. `do` gives a node a state that is forced or, as in `intervene`, a distribution.

    `likelihoods` is soft evidence: for a node, the probability of some observation under each of
    its states, up to a factor.

    `max_size` limits the junction tree's entries, by default to 500 million.

    >>> import beliefnet as bn
    >>> asia = bn.datasets.load_asia()
    >>> bn.query(asia, "lung", {"xray": "yes", "dysp": "yes"}).round(4)
    lung
    yes    0.6213
    no     0.3787
    Name: probability, dtype: float64
    >>> bn.query(asia, ["smoke", "lung"], do={"bronc": "no"}).round(3).to_dict()
    {('yes', 'yes'): 0.05, ('yes', 'no'): 0.45, ('no', 'yes'): 0.005, ('no', 'no'): 0.495}
    """
    return engine_for(net, max_size, do).query(variables, Given(evidence, likelihoods))


@long_call
def marginals(
    net: Source,
    evidence: Evidence = None,
    *,
    variables: Any = None,
    likelihoods: Likelihoods = None,
    do: Evidence = None,
    max_size: int | None = None,
    progress: bool = True,
) -> Mapping[Label, Any]:
    """The exact posterior of every node, or of each of `variables`. Options are as in `query`.

    >>> import beliefnet as bn
    >>> posteriors = bn.marginals(bn.datasets.load_asia(), {"xray": "yes", "dysp": "yes"})
    >>> print(posteriors["either"]["yes"].round(4), posteriors["xray"]["yes"])
    0.7287 1.0
    """
    return engine_for(net, max_size, do).marginals(variables, Given(evidence, likelihoods))


@long_call
def most_probable(
    net: Source,
    evidence: Evidence = None,
    *,
    variables: Any = None,
    likelihoods: Likelihoods = None,
    do: Evidence = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    progress: bool = True,
) -> dict[Label, Label]:
    """The most probable joint state of all nodes that are neither observed nor forced.

    A node that is only known to be in a set, or that `do` gives a distribution, is among them.

    With `variables` it is that of those nodes, the others being summed out (marginal MAP), which
    can differ and can need a far larger tree. Other options are as in `query`.

    Where a discrete network's tree is too large, a search finds the state and proves that none is
    more probable. After `time_limit` seconds it returns the best so far, with a warning that gives
    the gap. Without a limit it raises `TooLargeError` after a minute. With `variables` or a
    `max_size` there is no search, and a tree that is too large is refused at once.

    Continuous nodes are always summed out, and are then given their means under the states found.

    >>> import beliefnet as bn
    >>> asia = bn.datasets.load_asia()
    >>> bn.most_probable(asia, {"xray": "yes", "dysp": "yes"}, variables=["lung", "tub"])
    {'lung': 'yes', 'tub': 'no'}
    """
    if time_limit is not None:
        time_limit = check_number("time_limit", time_limit, exclusive=True)
    may_search = variables is None and max_size is None and not isinstance(net, Prepared)
    patience = Patience(time_limit) if may_search else None
    engine = engine_for(net, max_size, do)
    return engine.most_probable(variables, Given(evidence, likelihoods), patience)


@long_call
def log_evidence(
    net: Source,
    evidence: Evidence,
    *,
    likelihoods: Likelihoods = None,
    do: Evidence = None,
    max_size: int | None = None,
    progress: bool = True,
) -> float:
    """The natural log of the evidence's probability, which is -inf when it is impossible.

    With continuous evidence it is a density.

    >>> import beliefnet as bn
    >>> asia = bn.datasets.load_asia()
    >>> round(bn.log_evidence(asia, {"smoke": "yes"}), 4)
    -0.6931
    >>> bn.log_evidence(asia, {"lung": "yes", "either": "no"})
    -inf
    """
    try:
        return engine_for(net, max_size, do).log_evidence(Given(evidence, likelihoods))
    except ContradictionError:
        raise
    except ImpossibleEvidenceError:
        return -math.inf


@long_call
def log_partition(
    model: Source,
    evidence: Evidence = None,
    *,
    likelihoods: Likelihoods = None,
    max_size: int | None = None,
    progress: bool = True,
) -> float:
    """The natural log of the total weight of the joint states that agree with the evidence.

    Without evidence that is log Z, which normalises a Markov network. A Bayesian network has Z = 1,
    so there it equals `log_evidence`. Impossible evidence gives -inf, and factors that allow no
    state at all an `ImpossibleEvidenceError`. Options are as in `query`.

    >>> import beliefnet as bn
    >>> pair = bn.from_factors([bn.Factor({"a": [0, 1], "b": [0, 1]}, [[30, 5], [1, 10]])])
    >>> [round(math.exp(bn.log_partition(pair, given))) for given in ({}, {"a": 1})]
    [46, 11]
    """
    engine, given = engine_for(model, max_size), Given(evidence, likelihoods)
    total = engine.log_partition if isinstance(engine, MarkovEngine) else engine.log_evidence
    try:
        return total(given)
    except ContradictionError:
        raise
    except ImpossibleEvidenceError:
        return -math.inf


@long_call
def sample(
    net: Source,
    n: int,
    *,
    evidence: Evidence = None,
    likelihoods: Likelihoods = None,
    do: Evidence = None,
    seed: Seed = None,
    max_size: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """`n` independent rows, with a column for each node: categorical, or of floats.

    With evidence the rows come from the exact posterior, however unlikely the evidence is: its
    ancestors are drawn from a junction tree, and the rest forward. Options are as in `query`.

    >>> import beliefnet as bn
    >>> rows = bn.sample(bn.datasets.load_asia(), 1000, evidence={"either": "no"}, seed=0)
    >>> rows.shape, set(rows["lung"])
    ((1000, 8), {'no'})
    """
    engine = engine_for(net, max_size, do)
    n_values = check_integer("n", n) * max(1, len(engine.net))
    with within_memory("the sample would hold", n_values, max(max_size or 0, MAX_SAMPLED)):
        return engine.sample(n, Given(evidence, likelihoods), generator(seed))
