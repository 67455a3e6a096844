"""The family cache: the one place where searches get scores."""

import math
import sys
import threading
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from beliefnet._arrays import Floats, Integers
from beliefnet._parallel import checkpoint
from beliefnet.data.counting.memory import distinct_configurations
from beliefnet.data.statistics import MAX_DENSE_CELLS, Request, Statistics
from beliefnet.errors import ArgumentError
from beliefnet.scores.continuous import ContinuousScores
from beliefnet.scores.family import FamilyCounts, ObservedRows, Scorer
from beliefnet.scores.formulas import score_cells, score_neighbours
from beliefnet.scores.registry import resolve_scorer, scorer_name
from beliefnet.scores.scorers import MDL, BGe, BuiltInScorer

_MAX_CACHED_BYTES = 2**28


class FamilyScores:
    """Scores families in batches, and remembers them.

    The answer to a `Request` is its *neighbourhood*, an array over the columns. At the child's own
    position is the family's score; at a parent's, the score without that parent; at a candidate's,
    the score with it. Other entries are NaN, or left from an earlier request. Parents are sorted.
    """

    def __init__(self, statistics: Statistics, scorer: str | Scorer) -> None:
        self.statistics, self.scorer, self.name = (
            statistics,
            resolve_scorer(scorer),
            scorer_name(scorer),
        )
        self.n_columns = len(statistics.columns)
        #: Differences below this are rounding, and count as ties.
        self.tolerance = 1e-11 * statistics.n_rows
        self.continuous: ContinuousScores | None = None
        if len(statistics.continuous) or isinstance(self.scorer, BGe):
            self.continuous = ContinuousScores(statistics, self.scorer, self.name)
            self.tolerance *= 100
        self._formula: Floats | None = None
        self._cost_per_parameter = 0.0
        # A subclass with a `__call__` of its own is a user's scorer like any other.
        if isinstance(self.scorer, BuiltInScorer) and type(self.scorer).__call__ is MDL.__call__:
            self._formula = self.scorer._formula(
                statistics.n_rows, self.n_columns, statistics.row_weight
            )
            if isinstance(self.scorer, MDL):
                self._cost_per_parameter = self.scorer._strength(statistics.n_rows)
        self._largest = int(statistics.sizes.max())
        self._unknown = np.full(self.n_columns, np.nan)
        self._cache: dict[tuple[int, tuple[int, ...]], Floats] = {}
        self._capacity = _MAX_CACHED_BYTES // (8 * self.n_columns + 300)
        self._scorer_lock = threading.Lock()
        self._forced: dict[int, FamilyScores | None] = {}
        for group in statistics.forced_groups:
            rows = statistics.unforced(group[0])
            if own := None if rows is None else FamilyScores(rows, scorer):
                own._scorer_lock = self._scorer_lock
                own._capacity = self._capacity // len(statistics.forced_groups)
            self._forced |= dict.fromkeys(group, own)

    def __reduce__(self) -> tuple[Any, ...]:
        return FamilyScores, (self.statistics, self.scorer)

    @property
    def is_compiled(self) -> bool:
        return self._formula is not None or self.continuous is not None

    @property
    def is_symmetric(self) -> bool:
        """Whether an arc between two columns without parents is known to gain the same each way."""
        is_plain = self._formula is not None and not self.continuous and not self._forced
        return is_plain and getattr(self.scorer, "score_equivalent", False)

    def of_child(self, child: int) -> "FamilyScores | None":
        """The scores on the rows in which `child` was not set. With no such row, all are 0."""
        return self._forced.get(child, self)

    def has_bounds(self, child: int) -> bool:
        """Whether `penalty` says anything: a score is then at most minus its penalty."""
        return self._cost_for(child) > 0 and not self.statistics.is_continuous[child]

    def penalty(self, child: int, parents: Sequence[int]) -> float:
        n_parameters = (len(self.statistics.states[child]) - 1) * self.statistics.n_cells(parents)
        return self._cost_for(child) * n_parameters

    def _cost_for(self, child: int) -> float:
        own = self._forced.get(child, self)
        return own._cost_per_parameter if own else 0.0

    def promising(
        self, child: int, parents: tuple[int, ...], to_beat: float, candidates: Integers
    ) -> Request:
        """A request without the candidates whose penalty alone would leave them below `to_beat`."""
        penalty = self.penalty(child, parents)
        if penalty * self._largest > -to_beat and self.has_bounds(child):
            candidates = candidates[penalty * self.statistics.sizes[candidates] <= -to_beat]
        return Request(child, parents, candidates)

    def families(self, families: Iterable[tuple[int, Collection[int]]]) -> list[float]:
        requests = [Request(child, tuple(sorted(parents))) for child, parents in families]
        found = self.neighbourhoods(requests)
        return [float(own[request.child]) for request, own in zip(requests, found, strict=True)]

    def total(self, parents: Sequence[Collection[int]]) -> float:
        return math.fsum(self.families(enumerate(parents)))

    def neighbourhoods(self, requests: Sequence[Request]) -> list[Floats]:
        """The neighbourhood of each request. Callers must not write to them."""
        checkpoint()
        if not self._forced:
            return self._neighbourhoods(requests)
        batches: dict[FamilyScores | None, list[Request]] = {}
        for request in requests:
            batches.setdefault(self.of_child(request.child), []).append(request)
        answers = {
            own: iter(own._neighbourhoods(batch)) if own else repeat(np.zeros(self.n_columns))
            for own, batch in batches.items()
        }
        return [next(answers[self.of_child(request.child)]) for request in requests]

    def _neighbourhoods(self, requests: Sequence[Request]) -> list[Floats]:
        answers, pieces, owners = [], [], []
        for position, request in enumerate(requests):
            known = self._cache.get(request[:2], self._unknown)
            if known is not self._unknown:
                missing = request.candidates[np.isnan(known[request.candidates])]
                request = Request(request.child, request.parents, missing)
            if known is self._unknown or len(request.candidates):
                dense, known = self._divide(request, known, alone=len(requests) == 1)
                pieces += dense
                owners += [position] * len(dense)
                if not dense:
                    self._remember(request, known)
            answers.append(known)
        scored = self.statistics.map(self._score_counts, pieces) if pieces else []
        for position, scores in zip(owners, scored, strict=True):
            known = answers[position]
            answers[position] = scores if known is self._unknown else np.fmax(known, scores)
            self._remember(requests[position], answers[position])
        return answers

    def _remember(self, request: Request, scores: Floats) -> None:
        if len(self._cache) >= self._capacity:
            self._cache = {}
        self._cache[request[:2]] = scores

    def _divide(self, request: Request, known: Floats, alone: bool) -> tuple[list[Request], Floats]:
        """Cut a request into pieces with dense tables, and score here what has no such table."""
        child, parents, candidates = request
        if self.continuous and self.statistics.is_continuous[child]:
            return [], np.fmax(known, self.continuous.neighbourhood(request))
        n_cells = self.statistics.n_cells(parents) * len(self.statistics.states[child])
        n_pieces = self.statistics.shares(request) if alone else 1
        if n_cells * self._largest * (len(candidates) + 1) <= MAX_DENSE_CELLS and n_pieces == 1:
            return [request], known

        fits = self.statistics.sizes[candidates] <= MAX_DENSE_CELLS // n_cells
        toggled = candidates[~fits].tolist()
        if n_cells > MAX_DENSE_CELLS and known is self._unknown:
            toggled += [child, *parents]
        known = known.copy() if toggled else known
        for column in toggled:
            checkpoint()
            others = sorted({*parents} ^ {column} - {child})
            known[column] = self._score_sparse(child, others)
        if n_cells > MAX_DENSE_CELLS:
            return [], known
        candidates = candidates[fits]
        n_pieces = max(
            n_pieces, n_cells * self.statistics.sizes[candidates].sum() // MAX_DENSE_CELLS
        )
        return [
            Request(child, parents, candidates[i::n_pieces].copy()) for i in range(n_pieces)
        ], known

    def _score_counts(self, request: Request, counts: Integers) -> Floats:
        child, parents, candidates = request
        scores, sizes = self._unknown.copy(), self.statistics.sizes
        if self._formula is not None:
            family, spare = np.array((*parents, child)), np.empty(counts.shape[1], np.int64)
            asked = sizes, family, candidates
            score_neighbours(counts.ravel(), spare, asked, self._formula, scores)
            return scores

        shape = sizes[[*parents, child]]
        own = counts[0].reshape(shape)
        scores[child] = self._score_table(child, parents, own)
        for axis, parent in enumerate(parents):
            others = parents[:axis] + parents[axis + 1 :]
            scores[parent] = self._score_table(child, others, own.sum(axis))
        stops = 1 + sizes[candidates].cumsum()
        for column, stop in zip(candidates.tolist(), stops, strict=True):
            larger = sorted((*parents, column))
            table = counts[stop - sizes[column] : stop].reshape(-1, *shape)
            table = np.moveaxis(table, 0, larger.index(column))
            scores[column] = self._score_table(child, larger, table)
        return scores

    def _score_table(self, child: int, parents: Sequence[int], table: Integers) -> float:
        seen = table.any(axis=-1)
        configurations = np.argwhere(seen).T.astype(np.int16)
        return self._score_family(child, parents, ObservedRows(configurations, table[seen]))

    def _score_sparse(self, child: int, parents: Sequence[int]) -> float:
        statistics = self.statistics
        observed, size = statistics.observed([*parents, child]), len(statistics.states[child])
        if self._formula is None:
            rows = ObservedRows.of(observed, statistics.columns[child], size)
            return self._score_family(child, parents, rows)
        totals = np.bincount(
            distinct_configurations(observed.configurations[:-1])[1], observed.counts
        )
        n_configurations = float(min(statistics.n_cells(parents), sys.float_info.max**0.9))
        return score_cells(
            observed.counts, totals, size, n_configurations, len(parents), self._formula
        )

    def _score_family(self, child: int, parents: Sequence[int], observed: ObservedRows) -> float:
        family = FamilyCounts(self.statistics, child, parents, observed)
        with self._scorer_lock:  # a user's scorer need not be safe for threads
            score: Any = self.scorer(family)
        if np.ndim(score) or np.asarray(score).dtype.kind not in "iuf" or not score < math.inf:
            raise ArgumentError(
                f"the scorer {self.name} returned {score!r} for {family.node!r} given "
                f"{list(family.parents)}; it must return a number, or -inf to rule a family out"
            )
        return float(score)
