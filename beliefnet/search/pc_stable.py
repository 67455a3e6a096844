"""The PC algorithm, in the form that does not depend on the order of the variables.

The skeleton is Colombo and Maathuis's (2014) PC-stable. Of the smallest sets that separate a pair,
the one with the highest p-value is kept. A collider is confirmed by one more test, and where two
conflict the surer one wins.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, count, islice, pairwise
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from beliefnet._arguments import Seed, check_choice, check_number
from beliefnet._arrays import Booleans, Floats, starts
from beliefnet._labels import Label, listing, plain
from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call, progress_bar
from beliefnet.data.counting.memory import RowCounter
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import check_observational, statistics_or_rows
from beliefnet.data.statistics import Request, Statistics
from beliefnet.errors import ConstraintError, warn, warns_once
from beliefnet.graph.equivalence import arcs_of, labelled_graph
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.independence import DOFS, TESTS, p_values, tests_of
from beliefnet.search.constraints import Constraints, Rules
from beliefnet.search.orientation import Orientation
from beliefnet.tables.columns import Table, is_measured

Test: TypeAlias = str | Callable[[Label, Label, list[Label]], float]
_Tester: TypeAlias = Callable[[Iterable[Request]], Iterator[tuple[Request, Floats]]]
#: For two columns, the lower first: the highest p-value found, and the set that gave it.
_Separators: TypeAlias = dict[tuple[int, int], tuple[float, tuple[int, ...]]]

_ALPHA = 0.05
_REQUESTS_PER_BATCH = 2**10


@dataclass(frozen=True)
class _Testing:
    alpha: float = _ALPHA
    test: Test = "g2"
    dof: str = "observed"

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1, exclusive=True)
        check_choice("dof", self.dof, DOFS)
        if not callable(self.test):
            check_choice("test", self.test, TESTS)


@warns_once
@long_call
def pc(
    data: Table,
    *,
    alpha: float = _ALPHA,
    test: Test = "g2",
    dof: str = "observed",
    constraints: Constraints | None = None,
    seed: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> nx.DiGraph:
    """Remove the edges whose ends test as independent at level `alpha`, and direct the others.

    `test` is "g2", "chi2", "fisher-z", or a function `(x, y, given)` of column names that returns
    a p-value. `dof` is as in `independence_test`.
    The pattern found is in `graph["cpdag"]`, and the result is one of its DAGs; if it has none,
    a warning says so. `graph["score"]` is the result's BIC. `seed` has no effect.

    With blank cells, each test is made on the rows that are complete in its own columns, and there
    is no score. That is sound if cells are blank completely at random, and can otherwise keep an
    edge too many.

    >>> import beliefnet as bn
    >>> g = pc(bn.sample(bn.datasets.load_asia(), 5000, seed=0)[["lung", "tub", "either"]])
    >>> sorted(g.graph["cpdag"].edges)
    [('lung', 'either'), ('tub', 'either')]
    """
    testing, statistics = _Testing(alpha, test, dof), statistics_or_rows(data, n_jobs=n_jobs)
    orientation = _orientation(statistics, constraints, testing, progress)

    node_order, columns = [plain(name) for name in data.columns], statistics.columns
    pattern = labelled_graph(node_order, columns, orientation.pattern.arcs())
    parents, doubtful = orientation.dag()
    if doubtful:
        warn(
            "the pattern that pc found has no consistent DAG; the edges among "
            f"{listing([columns[i] for i in doubtful])} were directed by a fixed rule, and the "
            'pattern itself is in graph["cpdag"]'
        )
    g = labelled_graph(node_order, columns, arcs_of(parents))
    g.graph["search"] = "pc"
    if isinstance(statistics, Statistics):
        g.graph.update(scorer="bic", score=FamilyScores(statistics, "bic").total(parents))
    g.graph.update(test=getattr(test, "__name__", str(test)), alpha=alpha, cpdag=pattern)
    return g


def pc_pattern(table: CodedTable, constraints: Constraints | None, **options: Any) -> Orientation:
    """The pattern that `pc` finds with these options, which need not have a DAG."""
    own = {name: options[name] for name in options.keys() - {"seed", "n_jobs", "progress"}}
    source = table if table.blank_columns() else RowCounter(table)
    return _orientation(source, constraints, _Testing(**own), progress=False)


def _orientation(
    statistics: Statistics | CodedTable,
    known: Constraints | None,
    testing: _Testing,
    progress: bool,
) -> Orientation:
    check_observational(statistics, "pc", "use order_search, or ")
    continuous = [i for i, states in enumerate(statistics.states) if is_measured(states)]
    rules = Rules.of(known, statistics.columns, continuous)
    if known is not None and known.max_parents is not None:
        raise ConstraintError("pc cannot honour max_parents; use order_search, or leave it out")
    tester, alpha = _tester(statistics, testing.test, testing.dof), testing.alpha
    adjacent, separators = _skeleton(tester, rules, alpha, progress)
    orientation = Orientation(np.argwhere(adjacent).tolist(), rules)
    orientation.add_colliders(_colliders(tester, adjacent, separators, alpha))
    orientation.propagate()
    return orientation


def _tester(statistics: Statistics | CodedTable, test: Test, dof: str) -> _Tester:
    names = statistics.columns
    tests = tests_of(statistics, test, dof) if isinstance(test, str) else None

    def run(requests: Iterable[Request]) -> Iterator[tuple[Request, Floats]]:
        pending = iter(requests)
        while batch := list(islice(pending, _REQUESTS_PER_BATCH)):
            checkpoint()
            if tests:
                found = p_values(np.concatenate(tests(batch)), str(test))
                bounds = starts(len(request.candidates) for request in batch).tolist()
                yield from zip(batch, (found[a:b] for a, b in pairwise(bounds)), strict=True)
                continue
            assert callable(test)
            for request in batch:
                x, given = names[request.child], [names[z] for z in request.parents]
                yield (
                    request,
                    np.array([test(x, names[y], given) for y in request.candidates], float),
                )

    return run


def _skeleton(
    tester: _Tester, rules: Rules, alpha: float, progress: bool
) -> tuple[Booleans, _Separators]:
    """Test each pair given ever larger sets of the neighbours that its ends had at that level."""
    required = np.zeros_like(rules.optional)
    for child, parents in enumerate(rules.required):
        required[child, list(parents)] = required[list(parents), child] = True
    adjacent = rules.optional | rules.optional.T | required
    # A pair that the constraints keep apart still needs a separator, to tell its colliders.
    undecided = ~required & ~np.eye(len(required), dtype=bool)
    separators: _Separators = {}
    with progress_bar("PC", None, progress) as bar:
        for size in count():
            found: _Separators = {}
            for (x, given, others), p in tester(_tests_of_size(size, adjacent, undecided)):
                for y, p_value in zip(others.tolist(), p.tolist(), strict=True):
                    if p_value > alpha:
                        pair = (x, y) if x < y else (y, x)
                        if pair not in found or p_value > found[pair][0]:
                            found[pair] = p_value, given
                bar.update(len(others))
            for x, y in found:
                adjacent[x, y] = adjacent[y, x] = undecided[x, y] = undecided[y, x] = False
            separators |= found
            if adjacent.sum(axis=1).max() <= size:
                break
    return adjacent, separators


def _tests_of_size(size: int, adjacent: Booleans, undecided: Booleans) -> Iterator[Request]:
    neighbours = [set(np.flatnonzero(row).tolist()) for row in adjacent]
    for x, own in enumerate(neighbours):
        partners = np.flatnonzero(undecided[x]).tolist()
        for given in combinations(sorted(own), size) if partners else ():
            # Where both ends are next to the whole set, the lower one makes the test.
            others = [
                y
                for y in partners
                if y not in given and (x < y or not neighbours[y].issuperset(given))
            ]
            if others:
                yield Request(x, given, np.array(others))


def _colliders(
    tester: _Tester, adjacent: Booleans, separators: _Separators, alpha: float
) -> list[tuple[int, int, int]]:
    """The triples whose middle, added to the separator of their ends, undoes it; surest first."""
    triples = [
        (x, middle, y)
        for middle, row in enumerate(adjacent)
        for x, y in combinations(np.flatnonzero(row).tolist(), 2)
        if (x, y) in separators and middle not in separators[x, y][1]
    ]
    tests = tester(
        Request(x, tuple(sorted((*separators[x, y][1], middle))), np.array([y]))
        for x, middle, y in triples
    )
    ranked = sorted((p[0], triple) for (_, p), triple in zip(tests, triples, strict=True))
    return [triple for p_value, triple in ranked if p_value <= alpha]
