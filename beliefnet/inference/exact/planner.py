"""What exact inference keeps about a factor graph: a size limit, and recent orders and trees."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from beliefnet._arguments import check_integer
from beliefnet._arrays import check_size
from beliefnet.errors import TooLargeError
from beliefnet.inference.exact.cliques import CliqueTree, build_clique_tree
from beliefnet.inference.factor_graph import FactorGraph, Scope, Scopes
from beliefnet.inference.ordering.triangulation import (
    HOPELESS,
    Elimination,
    elimination_order,
    pays_to_search,
)

Made = TypeVar("Made")

#: The default limit on a tree's entries. Each takes at most 8 bytes, and usually about 3.
MAX_TREE_SIZE = 500_000_000
_ADDRESSABLE = 2**48  # entries, whatever the limit; kernels count them in 64 bits
_REMEMBERED = 64  # orders and trees
_WITHIN_REACH = 1_000  # times the limit: a longer search might still bring such a tree under it
_BEFORE_REFUSING = 3  # passes, as for marginals, so that no simpler question is refused instead
_GLANCE = 1e8  # entries, for whose sake the search takes a twentieth of a second


class Task(NamedTuple):
    """Factors to multiply, by their scopes. The variables of `last` are eliminated last."""

    scopes: Scopes
    n_states: tuple[int, ...]
    last: Scope = ()


class Planner:
    """Finds elimination orders and clique trees for one graph, and refuses those too large."""

    def __init__(self, graph: FactorGraph, max_size: int = MAX_TREE_SIZE) -> None:
        self.max_size = check_integer("max_size", max_size, 1)
        self.graph = graph
        self.known_order: Sequence[int] = ()
        self._recent: dict[Hashable, Any] = {}

    def estimate(self, task: Task) -> Elimination:
        """The order from one greedy trial, whatever its size."""
        return self._remembered(task, lambda: self._search(task, passes=0))

    def order(self, task: Task, passes: float = 1.0) -> Elimination:
        """An order within the size limit, from a search that is worth `passes` passes."""
        best = self.estimate(task)
        too_large = best.size > self.max_size
        pays = pays_to_search(best.size, len(best.order), passes)
        if self._is_in_reach(task) if too_large else pays:
            effort = max(_BEFORE_REFUSING, passes) if too_large else passes
            best = self._remembered((task, effort), lambda: self._search(task, effort))
        self.check_size(best.size)
        return best

    def check_size(self, size: float) -> None:
        remedy = "use gibbs to sample the answer"
        check_size("exact inference needs a junction tree of", size, self.max_size, remedy)
        if size > _ADDRESSABLE:
            problem = f"no machine has the memory for a junction tree of {size:.0e} entries"
            raise TooLargeError(problem, remedy=remedy)

    def plan(self, task: Task, keep_last: bool, passes: float, probes: Scopes = ()) -> CliqueTree:
        """The tree of a task. With `keep_last`, its final table is over `task.last`.

        `probes` are further factors, over variables that the task's already tie together.
        """
        order = self.order(task, passes).order
        kept = task.last if keep_last else ()

        def make() -> CliqueTree:
            eliminated = order[: len(order) - len(kept)]
            return build_clique_tree(task.scopes + probes, task.n_states, eliminated, kept)

        return self._remembered((task, keep_last, passes, probes), make)

    def _is_in_reach(self, task: Task) -> bool:
        """One greedy trial can be out by a factor of thousands, so a few more get their say."""
        size, reach = self.estimate(task).size, _WITHIN_REACH * self.max_size
        if reach < size <= _WITHIN_REACH * reach:
            size = self._remembered(
                (task, "glance", reach), lambda: self._search(task, min(1, _GLANCE / reach), reach)
            ).size
        return size <= reach

    def _search(self, task: Task, passes: float, limit: float = HOPELESS) -> Elimination:
        known = self.known_order
        return elimination_order(*task[:2], last=task.last, passes=passes, limit=limit, known=known)

    def _remembered(self, key: Hashable, make: Callable[[], Made]) -> Made:
        made: Made | None = self._recent.get(key)
        if made is None:
            if len(self._recent) >= _REMEMBERED:
                self._recent.clear()
            made = self._recent[key] = make()
        return made
