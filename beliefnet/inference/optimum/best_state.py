"""The choice between the junction tree and the search, and what a user is told of either."""

from decimal import ROUND_CEILING, Context

import numpy as np

from beliefnet._arrays import BLANK
from beliefnet.errors import ConvergenceWarning, ImpossibleEvidenceError, TooLargeError, warn
from beliefnet.inference.arc_consistency import Consistency, restrict
from beliefnet.inference.exact.conditioning import Conditioned
from beliefnet.inference.factor_graph import Factor, FactorGraph
from beliefnet.inference.optimum.search import Search
from beliefnet.inference.optimum.terms import Clock, States, as_term

#: How many seconds the search lasts when no limit is given.
DEFAULT_SECONDS = 60.0
_QUICK_TREE = 2**24  # entries; a larger tree is usually slower than the search
_NEAR = 4  # times the size limit: another search for an order might bring a tree under it


class Patience(Clock):
    """How long a user will wait. One who has set a limit takes the best found by then."""

    def __init__(self, time_limit: float | None) -> None:
        self.is_limited, self.seconds = time_limit is not None, time_limit or DEFAULT_SECONDS
        super().__init__(self.seconds)


def searched_state(conditioned: Conditioned, patience: Patience) -> list[int] | None:
    """The best state of every variable, or None where that is a question for the junction tree."""
    if conditioned.estimated_size <= _QUICK_TREE:
        return None
    graph, observed, soft = conditioned.graph, conditioned.observed, conditioned.soft
    domains = Consistency(graph, observed).domains
    if any(len(domains[v]) > 1 for v in set(range(len(graph))).difference(conditioned.targets)):
        return None  # something has to be summed out
    given = [*graph.factors, *(Factor((variable,), own) for variable, own in soft.items())]
    factors = [Factor(*restrict(table, scope, domains)) for scope, table in given]
    n_states = list(map(len, domains))
    search = Search(map(as_term, factors), n_states)
    search.run_quickly(patience)
    if not (search.is_settled or patience.is_limited) and _fits(search, conditioned):
        return None
    search.run_at_length(patience)
    if search.best is None and not search.is_impossible:
        search.consider(_any_state(FactorGraph(n_states, factors), conditioned))
    if search.is_impossible:
        raise graph.impossible(observed, soft)
    best = _vouched(search, patience)
    return [domain[best.get(variable, 0)] for variable, domain in enumerate(domains)]


def _fits(search: Search, conditioned: Conditioned) -> bool:
    """Whether the junction tree is within its limit, and so sure to finish."""
    if search.tree_size > _NEAR * conditioned.planner.max_size:
        return False
    try:
        conditioned.planner.order(conditioned._task(last=conditioned._free_targets()), passes=3)
    except TooLargeError:
        return False
    return True


def _any_state(graph: FactorGraph, conditioned: Conditioned) -> States:
    """One that no zero rules out, unless backtracking gives up."""
    variables = [variable for variable, size in enumerate(graph.n_states) if size > 1]
    try:
        consistency = Consistency(graph, np.full(len(graph), BLANK))
        states = consistency.search(variables, lambda variable, domains: domains[variable])
    except ImpossibleEvidenceError:
        raise conditioned.graph.impossible(conditioned.observed, conditioned.soft) from None
    return dict(enumerate(states or ()))


def _vouched(search: Search, patience: Patience) -> States:
    best = search.best
    if best is not None and search.is_settled:
        return best
    is_late = patience.left <= 0 or search.solver_ran_out_of_time
    when = f"in {patience.seconds:g} seconds" if is_late else "within its limits on memory"
    if best is None:
        raise TooLargeError(
            f"the search found no possible state {when}, and could not show that there is none",
            remedy="raise time_limit, or observe more nodes",
            options={"time_limit": "time_limit"},
        )
    if not patience.is_limited:
        raise TooLargeError(
            f"the junction tree is above the size limit, and the search proved no state the most "
            f"probable {when}, which left a gap of {_rounded_up(search.gap)} in log probability",
            remedy="give a time_limit, to get the best state found by then",
            options={"time_limit": "time_limit"},
        )
    advice = "; raise time_limit" if is_late else ""
    warn(
        f"the search proved no state the most probable {when}; this is the best found, and the gap "
        f"from its log probability to the optimum is at most {_rounded_up(search.gap)}{advice}",
        ConvergenceWarning,
    )
    return best


def _rounded_up(gap: float) -> str:
    """So that it is still a bound."""
    return f"{Context(4, ROUND_CEILING).create_decimal_from_float(gap):g}"
