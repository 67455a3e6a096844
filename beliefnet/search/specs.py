"""What each search takes, so that no caller tests its name; and the one that "auto" is."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import networkx as nx

from beliefnet._arguments import Seed, check_number
from beliefnet._labels import Label, listing
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import statistics_of
from beliefnet.data.statistics import Statistics
from beliefnet.errors import ArgumentError, TooLargeError
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.family import Scorer
from beliefnet.search.constraints import Constraints, check_honoured
from beliefnet.search.equivalence_search import ges
from beliefnet.search.exact import exact_search, subset_work
from beliefnet.search.hill_climbing import hill_climb
from beliefnet.search.order.search import DEFAULT_ROUNDS, order_search
from beliefnet.search.orientation import Orientation
from beliefnet.search.pc_stable import pc, pc_pattern
from beliefnet.search.trees import chow_liu, tan
from beliefnet.tables.columns import Table

#: A function of (data, *, scorer, constraints, seed, n_jobs) that returns a DAG over the columns.
Search: TypeAlias = Callable[..., nx.DiGraph]

_MOST_EXACT_COLUMNS = 10
_MOST_EXACT_WORK = 2**26  # families times the rows and cells of each
_MOST_BY_SUBSETS, _MOST_SUBSET_WORK = 17, 1.6e8  # which any table of 17 binary columns is within


def auto_search(
    data: Table,
    *,
    start: nx.DiGraph | None = None,
    scorer: str | Scorer = "bic",
    time_limit: float | None = None,
    rounds: int | None = DEFAULT_ROUNDS,
    **options: Any,
) -> nx.DiGraph:
    """The exact search where it takes about a second or less, and otherwise the order search."""
    statistics = statistics_of(data, n_jobs=options["n_jobs"])
    if _is_exact_instant(statistics, scorer):
        # It scores huge families that a climb never meets, and a user's scorer may fail on those.
        # Any other error comes up again below.
        with suppress(TooLargeError, ValueError, ArithmeticError, MemoryError):
            return exact_search(statistics, scorer=scorer, **options)
    return order_search(
        statistics, start=start, scorer=scorer, time_limit=time_limit, rounds=rounds, **options
    )


def _is_exact_instant(statistics: Statistics, scorer: str | Scorer) -> bool:
    n = len(statistics.columns)
    if n > _MOST_EXACT_COLUMNS:
        return (
            n <= _MOST_BY_SUBSETS
            and subset_work(FamilyScores(statistics, scorer)) <= _MOST_SUBSET_WORK
        )
    if statistics.has_nonlinear:
        return False
    work = 0 if statistics.is_continuous.all() else statistics.n_stored
    if not all(map(FamilyScores(statistics, scorer).has_bounds, range(n))):
        work += math.prod((1 + len(states)) / 2 for states in statistics.states)  # the mean table
    return bool(n * 2 ** (n - 1) * work <= _MOST_EXACT_WORK)


@dataclass(frozen=True)
class SearchSpec:
    """What a search takes besides constraints, a seed and `n_jobs`. The defaults are a user's."""

    function: Search
    takes: Collection[str] = ("scorer",)  # of "scorer", "start", "target", "progress" and more
    #: Whether it reads `Statistics` and keeps to the constraints. Any other gets a DataFrame, and
    #: its result is checked.
    is_built_in: bool = False
    #: For a search that finds an equivalence class, a function of coded rows that stops there.
    pattern: Callable[..., Orientation] | None = None
    is_directed: bool = True  # if not, it cannot rule an arc out in one direction only
    is_quick: bool = False  # if so, on a small table most of its time is Python's


_CLIMBING, _SCORING = ("scorer", "progress", "start"), ("scorer", "progress")
_LASTING = (*_CLIMBING, "time_limit", "rounds")
SEARCHES = {
    "auto": SearchSpec(auto_search, _LASTING, True),
    "hill_climb": SearchSpec(hill_climb, _CLIMBING, True, is_quick=True),
    "order_search": SearchSpec(order_search, _LASTING, True),
    "ges": SearchSpec(ges, _SCORING, True, is_directed=False),
    "exact_search": SearchSpec(exact_search, _SCORING, True),
    "pc": SearchSpec(pc, ("progress",), True, pattern=pc_pattern),
    "chow_liu": SearchSpec(chow_liu, _SCORING, True, is_quick=True),
    "tan": SearchSpec(tan, (*_SCORING, "target"), True, is_quick=True),
}


def spec_of(search: str | Search) -> SearchSpec:
    for name, spec in SEARCHES.items():
        if search is spec.function or (isinstance(search, str) and search == name):
            return spec
    if not callable(search):
        raise ArgumentError(
            f"search must be one of {listing(SEARCHES)} or a function; got {search!r}"
        )
    return SearchSpec(search)


class ChosenSearch:
    """A search with its options, ready to run on one table or on many."""

    def __init__(
        self,
        search: str | Search,
        scorer: str | Scorer | None,
        constraints: Constraints | None,
        target: Label = None,
        time_limit: float | None = None,
    ) -> None:
        self._bound: dict[str, Any] = {}
        if isinstance(search, partial) and not search.args:  # the same search, with options
            self._bound, search = search.keywords, search.func
        self.spec = spec_of(search)
        given = {"scorer": scorer, "constraints": constraints, "target": target}
        self._options = {name: value for name, value in given.items() if value is not None}
        self._bound = {name: own for name, own in self._bound.items() if name not in self._options}
        self.constraints = self._bound.pop("constraints", constraints)
        #: What judges its graphs, if anything must.
        self.scorer = self._bound.get("scorer", "bic" if scorer is None else scorer)
        self.target = self._bound.get("target", target)
        name = getattr(self.spec.function, "__name__", search)
        if scorer is not None and "scorer" not in self.spec.takes:
            raise ArgumentError(f"{name} takes no scorer; leave scorer out")
        self.deadline = None
        if time_limit is not None:
            self.deadline = time.monotonic() + check_number("time_limit", time_limit)
            if "time_limit" not in self.spec.takes:
                problem = f"{name} takes no time_limit; use the search 'auto' or 'order_search'"
                raise ArgumentError(problem, options={"time_limit": "time_limit"})
        if self.target is None and "target" in self.spec.takes:
            problem = f"search={name!r} needs target, the column of the class"
            raise ArgumentError(problem, options={"target": "target"})

    def reading(self, table: CodedTable, n_jobs: int | None, row_weight: float = 1.0) -> Table:
        """Complete rows in the form that this search reads."""
        return RowCounter(table, n_jobs, row_weight) if self.spec.is_built_in else table.to_data()

    def __call__(self, data: Table, seed: Seed, n_jobs: int | None, **offered: Any) -> nx.DiGraph:
        """Run it, with those of the `offered` options that it takes."""
        offered = {"progress": False, **self._options, **offered}
        if self.deadline is not None:
            offered = {
                "rounds": None,
                "time_limit": max(0, self.deadline - time.monotonic()),
                **offered,
            }
        options = {name: value for name, value in offered.items() if name in self.spec.takes}
        options = {"seed": seed, "n_jobs": n_jobs, **options, **self._bound}
        g = self.spec.function(data, constraints=self.constraints, **options)
        if not self.spec.is_built_in:
            self._check_result(g, data)
        return g

    @property
    def is_out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def pattern(self, table: CodedTable) -> Orientation:
        """The equivalence class that the search finds, if its spec has a `pattern`."""
        assert self.spec.pattern is not None
        return self.spec.pattern(table, self.constraints, **self._bound)

    def _check_result(self, g: object, data: Table) -> None:
        if not (
            isinstance(g, nx.DiGraph)
            and set(g) == set(data.columns)
            and nx.is_directed_acyclic_graph(g)
        ):
            raise ArgumentError(f"search must return a DAG whose nodes are the columns; got {g}")
        if self.constraints is not None:
            check_honoured(self.constraints, g)
