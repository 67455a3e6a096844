"""What every scored search starts from, and how it hands back its result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from beliefnet._labels import check_known, plain
from beliefnet.data.sources import statistics_of
from beliefnet.data.statistics import Request, Statistics
from beliefnet.errors import ArgumentError, ConstraintError, warns_once
from beliefnet.graph.dag import check_dag, describe_cycle
from beliefnet.graph.equivalence import arcs_of, labelled_graph
from beliefnet.network.influence import check_decided
from beliefnet.network.validation import check_measured, check_no_continuous_causes
from beliefnet.scores.cache import FamilyScores
from beliefnet.scores.family import Scorer
from beliefnet.scores.registry import resolve_scorer
from beliefnet.search.constraints import Constraints, Rules, warn_of_barred_pairs
from beliefnet.tables.columns import Table

#: A DAG as the sorted parents of each column.
Structure: TypeAlias = list[tuple[int, ...]]


@dataclass(frozen=True)
class Problem:
    """Columns are numbered in canonical order, so no result depends on their order in the data."""

    scores: FamilyScores
    rules: Rules
    node_order: Sequence[Any]  # the user's order, which the result keeps

    @classmethod
    @warns_once
    def of(
        cls, data: Table, scorer: str | Scorer, constraints: Constraints | None, n_jobs: int | None
    ) -> "Problem":
        resolve_scorer(scorer)  # a misspelt name should not have to wait for the encoding
        statistics = statistics_of(data, n_jobs=n_jobs)
        rules = Rules.of(constraints, statistics.columns, statistics.continuous)
        if statistics is not data:  # whoever made them has warned already
            warn_of_barred_pairs(constraints, statistics.columns, statistics.continuous)
        return cls(FamilyScores(statistics, scorer), rules, [plain(name) for name in data.columns])

    @property
    def statistics(self) -> Statistics:
        return self.scores.statistics

    @property
    def n_columns(self) -> int:
        return self.scores.n_columns

    def request(self, child: int, parents: tuple[int, ...], score: float = -np.inf) -> Request:
        """Ask about each parent that the rules allow and that might improve on `score`."""
        return self.scores.promising(child, parents, score, self.rules.candidates(child, parents))

    def start_from(self, start: nx.DiGraph | None) -> Structure:
        """A user's first graph, or the empty one, with the required arcs added."""
        if start is None:
            return list(self.rules.required)
        check_dag(start)
        check_decided(own for _, own in start.nodes(data="cpt"))
        check_measured(start, self.statistics, "remove it from start")
        columns = self.statistics.columns
        position = {column: i for i, column in enumerate(columns)}
        check_known(start, position, "column")
        check_no_continuous_causes(start, {columns[i] for i in self.statistics.continuous})
        parents = [set(own) for own in self.rules.required]
        for parent, child in start.edges:
            if not self.rules.permits(position[parent], position[child]):
                raise ConstraintError(f"the constraints rule out {parent!r} -> {child!r} in start")
            parents[position[child]].add(position[parent])
        for child, own in zip(columns, parents, strict=True):
            if len(own) > self.rules.max_parents:
                raise ConstraintError(f"{child!r} has more parents in start than max_parents")
        merged = labelled_graph(columns, columns, arcs_of(parents))
        if not nx.is_directed_acyclic_graph(merged):
            raise ConstraintError(f"start and the required arcs make {describe_cycle(merged)}")
        return [tuple(sorted(own)) for own in parents]

    def check_finite(self, parents: Structure, family_scores: Sequence[float]) -> None:
        """A local search compares differences, so it cannot start from minus infinity."""
        for child in np.flatnonzero(np.isinf(family_scores)):
            node, *given = (self.statistics.columns[i] for i in (int(child), *parents[child]))
            raise ArgumentError(
                f"the scorer {self.scores.name} gives -inf to {node!r} given {given}, where the "
                "search starts; it must be finite there"
            )

    def result(self, parents: Sequence[Collection[int]], search: str, **details: Any) -> nx.DiGraph:
        g = labelled_graph(self.node_order, self.statistics.columns, arcs_of(parents))
        g.graph.update(search=search, scorer=self.scores.name, score=self.scores.total(parents))
        g.graph.update(details, **self.statistics.interventions)
        return g
