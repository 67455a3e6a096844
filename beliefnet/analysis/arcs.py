"""The evidence for each arc that a graph has, and against each one that it lacks."""

from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import check_choice
from beliefnet._arrays import Floats, integers
from beliefnet._labels import Label, canonical, canonical_key, label_index, listing
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import check_observational, statistics_or_rows
from beliefnet.data.statistics import Request, Statistics
from beliefnet.errors import ArgumentError, warns_once
from beliefnet.graph.dag import check_dag
from beliefnet.learning.observed_score import observed_fit_and_charge
from beliefnet.learning.scoring import read_for
from beliefnet.network.validation import check_no_continuous_causes, numeric_states, unmeasured
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.family import Scorer
from beliefnet.scores.independence import DOFS, TESTS, p_values, tests_of
from beliefnet.scores.registry import resolve_scorer
from beliefnet.tables.columns import LINEAR, Table, is_measured


@warns_once
@long_call
def arc_strength(
    g: nx.DiGraph,
    data: Table,
    *,
    criterion: str | Scorer = "bic",
    dof: str = "nominal",
    progress: bool = True,
) -> "pd.Series[float]":
    """How much the data support each arc, with the rest of the graph held as it is.

    `criterion` is a scorer, and the strength is then the score that is lost without the arc, so
    larger is stronger. Or it is "g2", "chi2" or "fisher-z", and the result is the p-value of the
    arc's two ends given the child's other parents, with `dof` as in `independence_test`.

    Blank cells are handled as in `score` and `independence_test`. A p-value flatters an arc that
    was chosen on the same rows.

    >>> import beliefnet as bn
    >>> g = bn.from_model_string("[good][texture|good][color|good]")
    >>> arc_strength(g, bn.datasets.load_watermelon()).round(4)
    parent  child
    good    texture    1.6515
            color     -1.5591
    Name: strength, dtype: float64
    """
    is_test = isinstance(criterion, str) and criterion in TESTS
    check_choice("dof", dof, DOFS)
    try:
        resolve_scorer("bic" if is_test else criterion)
    except ArgumentError as error:
        raise ArgumentError(
            f"criterion must be {listing(TESTS)} or a scorer, and {error}"
        ) from None
    source, parents = read_for(g, data)
    position = {node: i for i, node in enumerate(source.columns)}
    arcs = [(position[parent], position[child]) for parent, child in g.edges]
    if is_test:
        requests = [Request(v, tuple(sorted(parents[v] - {u})), integers([u])) for u, v in arcs]
        values = p_values(_tested(source, str(criterion), dof, requests), str(criterion))
    else:
        values = _scores_lost(source, parents, arcs, criterion)
    ends = [label_index(arc[end] for arc in g.edges) for end in (0, 1)]
    index = pd.MultiIndex.from_arrays(ends, names=["parent", "child"])
    return pd.Series(values, index, dtype=float, name="p_value" if is_test else "strength")


def _scores_lost(
    source: Statistics | CodedTable,
    parents: list[set[int]],
    arcs: list[tuple[int, int]],
    scorer: str | Scorer,
) -> Floats:
    if isinstance(source, Statistics):
        requests = [Request(child, tuple(sorted(own))) for child, own in enumerate(parents)]
        near = FamilyScores(source, scorer).neighbourhoods(requests)
        return np.array([near[child][child] - near[child][parent] for parent, child in arcs])

    def score(structure: list[set[int]]) -> float:
        fit, charge = observed_fit_and_charge(source, structure, scorer)
        return fit - charge

    # With blanks an arc bears on other families too, so the whole graph is fitted again.
    without = [
        [own - {u} if v == child else own for child, own in enumerate(parents)] for u, v in arcs
    ]
    return np.asarray(score(parents) - np.array(list(map(score, counted(without)))))


@warns_once
@long_call
def check_independencies(
    g: nx.DiGraph,
    data: Table,
    *,
    test: str | None = None,
    dof: str = "expected",
    progress: bool = True,
) -> pd.DataFrame:
    """Test what the graph claims of each pair that it does not join, most doubtful claim first.

    The claim is that `x` is independent of `y` given `given`, the parents of `x`, of which `y` is
    no descendant. `adjusted` is the p-value after Holm's correction: if the graph is right, the
    chance that any is below 0.05 is at most 0.05, as far as the tests are exact. Both are NaN for a
    claim that no rows could test.

    `test` and `dof` are as in `independence_test`; by default the test is "fisher-z" if every
    column is continuous, and otherwise "g2". A node of `graph["latents"]` that has no column is
    never tested nor given: a pair is then given other nodes that separate it, if any do.

    >>> import beliefnet as bn
    >>> rows = bn.sample(bn.datasets.load_asia(), 2000, seed=0)
    >>> wrong = bn.from_model_string("[smoke][bronc|smoke][dysp|smoke]")
    >>> claims = check_independencies(wrong, rows)
    >>> claims[["x", "y", "given"]].iloc[0].tolist(), bool(claims["adjusted"][0] < 0.05)
    (['dysp', 'bronc', ('smoke',)], True)
    """
    check_dag(g)
    check_choice("test", test, (*TESTS, None))
    check_choice("dof", dof, DOFS)
    hidden = set(unmeasured(g, data))
    if hidden:
        check_observational(data, "a check with hidden nodes")
    source = statistics_or_rows(data, canonical(set(g) - hidden), bins=numeric_states(g))
    kinds = dict(zip(source.columns, source.states, strict=True))
    continuous = {node for node, states in kinds.items() if is_measured(states)}
    check_no_continuous_causes(g.subgraph(kinds), continuous)
    test = test or ("fisher-z" if set(source.states) == {LINEAR} else "g2")

    number = {node: i for i, node in enumerate(source.columns)}.__getitem__
    claims = list(_claims(g, hidden, lambda node: (node in continuous, canonical_key(node))))
    requests = [
        Request(number(x), tuple(map(number, given)), integers(map(number, others)))
        for x, others, given in claims
    ]
    tested = _tested(source, test, dof, requests)
    rows = [(x, y, given) for x, others, given in claims for y in others]
    found = pd.DataFrame(rows, columns=["x", "y", "given"], dtype=object)
    found = found.assign(statistic=tested[:, 0], dof=tested[:, 1], p_value=p_values(tested, test))
    found["p_value"] = found["p_value"].where(found["dof"] > 0)
    # p-values that underflow to 0 are told apart by their statistics.
    excess = (tested[:, 0] ** (2 if test == "fisher-z" else 1) - tested[:, 1]).tolist()
    found = found.iloc[np.lexsort([np.negative(excess), found["p_value"]])].reset_index(drop=True)
    return found.assign(adjusted=_holm(found["p_value"].to_numpy()))


def _claims(
    g: nx.DiGraph, hidden: set[Label], key: Callable[[Label], Any]
) -> Iterator[tuple[Label, list[Label], tuple[Label, ...]]]:
    """Each node, earlier ones that are not its parents, and what separates it from those."""
    earlier: list[Label] = []
    for node in nx.lexicographical_topological_sort(g, key):
        if node in hidden:
            continue
        others = [other for other in earlier if other not in g.pred[node]]
        if others and hidden.isdisjoint(g.pred[node]):
            yield node, others, tuple(canonical(g.pred[node]))
        else:
            for other in others:
                given = nx.find_minimal_d_separator(g, node, other, restricted=set(g) - hidden)
                if given is not None:
                    yield node, [other], tuple(canonical(given))
        earlier.append(node)


def _tested(
    source: Statistics | CodedTable, test: str, dof: str, requests: list[Request]
) -> Floats:
    """Each child is tested on the rows in which it was not set."""
    found = [np.zeros((len(request.candidates), 2)) for request in requests]
    forced = source.forced_groups() if isinstance(source, CodedTable) else source.forced_groups
    group_of = {column: group[0] for group in forced for column in group}
    batches: dict[int | None, list[int]] = {}
    for i, request in enumerate(requests):
        batches.setdefault(group_of.get(request.child), []).append(i)
    for batch in batches.values():
        rows = source.unforced(requests[batch[0]].child)
        if rows is not None and rows.n_rows:
            tested = tests_of(rows, test, dof)([requests[i] for i in batch])
            for i, own in zip(batch, tested, strict=True):
                found[i] = own
    return np.concatenate([np.empty((0, 2)), *found])


def _holm(ascending: Floats) -> Floats:
    """Holm (1979). It holds however the tests depend on one another."""
    n_tests = np.count_nonzero(~np.isnan(ascending))
    return np.maximum.accumulate(ascending * (n_tests - np.arange(len(ascending)))).clip(max=1)
