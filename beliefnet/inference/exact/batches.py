"""Exact inference on many rows at once.

The row is treated as one more variable, which is never eliminated and varies fastest in every
message, so each product runs along a few hundred rows. A column without blanks reduces the
tables to its rows' entries. A column with blanks stays a variable, with a table of zeros and ones
that says which states each row allows.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from beliefnet._arrays import BLANK, Booleans, Codes, Floats, Integers, integers
from beliefnet._parallel import counted
from beliefnet.data.counting.memory import distinct_configurations
from beliefnet.inference.exact.cliques import build_clique_tree
from beliefnet.inference.exact.messages import SAFE_TOTAL, Messages, route_to
from beliefnet.inference.exact.planner import Planner, Task
from beliefnet.inference.exact.reduction import Reduction
from beliefnet.inference.factor_graph import FactorGraph, Scope

_PLANNING_COST = 40_000  # for each table, in the clique entries that take as long
_FEWEST_LANES, _MOST_LANES = 256, 2048  # rows in a pass, memory permitting
_CACHED_ENTRIES, _MOST_ENTRIES = 2**17, 2**24  # in a pass


@dataclass
class Work:
    """The task may have more scopes than there are `relevant` factors: tables of ones, by row."""

    relevant: list[int]
    task: Task
    room: float = 0  # the entries that each row needs outside the tree


SomeWork = TypeVar("SomeWork", bound=Work)


class Question(NamedTuple):
    """What is asked of each row. Of `targets`, those in `last` are eliminated last, or kept."""

    targets: Sequence[int]
    last: Scope = ()
    keep_last: bool = False
    passes: float = 1.0  # expected for each row


class Chunk(NamedTuple):
    """Rows whose messages are in `messages` until the next chunk, each row in its lane."""

    rows: Integers
    lanes: Integers
    log_totals: Floats
    final: Floats  # (kept state, lane), in logs if the messages are
    messages: Messages
    codes: Codes  # (variable, lane)


def distinct_rows(codes: Codes) -> tuple[Codes, Integers]:
    """The distinct rows of codes with blanks, and which of them each row is."""
    if not codes.shape[1]:
        return codes, integers([])
    distinct, which = distinct_configurations(codes - np.int16(BLANK))
    return np.ascontiguousarray(distinct + np.int16(BLANK)), which


def batches(planner: Planner, codes: Codes, question: Question) -> Iterator["Batch"]:
    """The rows of `codes`, of shape (variable, row), in groups that each share a tree."""
    for rows, work in groups(
        planner, codes, lambda blank: work_for(planner.graph, blank, question)
    ):
        yield Batch(planner, codes, rows, work, question)


def groups(
    planner: Planner, codes: Codes, work_of: Callable[[Booleans], SomeWork]
) -> Iterator[tuple[Integers, SomeWork]]:
    """Rows that are to share a tree, and the work that their blanks make.

    A shared tree has to leave free whatever is blank in any of its rows. Where that costs more than
    further trees would, the patterns of blanks are halved, and so on down to a single one.
    """
    pending = [np.arange(codes.shape[1])] if codes.shape[1] else []
    while pending:
        rows = pending.pop()
        blank = (codes if len(rows) == codes.shape[1] else codes.take(rows, axis=1)) == BLANK
        work = work_of(blank)
        relevant, size = work.relevant, planner.estimate(work.task).size
        patterns_worth_sharing = (size * len(rows) / (_PLANNING_COST * max(1, len(relevant)))) ** 2
        if patterns_worth_sharing > 1 or size > planner.max_size:
            _, pattern = distinct_configurations(blank.astype(np.int16))
            n_patterns = pattern.max() + 1
            if n_patterns > 1 and (n_patterns < patterns_worth_sharing or size > planner.max_size):
                pending += [rows[pattern < n_patterns // 2], rows[pattern >= n_patterns // 2]]
                continue
        yield rows, work


def work_for(graph: FactorGraph, blank: Booleans, question: Question) -> Work:
    """The factors that matter to some rows, and their scopes without the columns filled."""
    free = (blank.any(axis=1) & (np.array(graph.n_states) > 1)).tolist()
    relevant = graph.relevant([*question.targets, *np.flatnonzero(~blank.all(axis=1)).tolist()])
    scopes = [tuple([v for v in graph.factors[i].scope if free[v]]) for i in relevant]
    last = tuple(v for v in question.last if free[v])
    return Work(relevant, Task(tuple(scopes), graph.n_states, last))


class Batch:
    """A clique tree for some rows. Its factors are the task's, and then the columns' own."""

    def __init__(
        self, planner: Planner, codes: Codes, rows: Integers, work: Work, question: Question
    ) -> None:
        relevant, task = work.relevant, work.task
        graph, lane = planner.graph, len(planner.graph)
        self.codes, self.rows, self.relevant, self.last = codes, rows, relevant, task.last
        order, size = planner.order(task, question.passes * len(rows) / 4)
        self.n_lanes = _n_lanes(size + len(relevant) + work.room, len(rows), planner.max_size)
        self._reduction = Reduction(graph, relevant, set(order))
        scopes = [
            scope if scope == graph.factors[i].scope else (*scope, lane)
            for i, scope in zip(relevant, task.scopes, strict=False)
        ]
        scopes += [(*scope, lane) for scope in task.scopes[len(relevant) :]]
        free = integers(sorted(order))
        seen = free[(codes.take(rows, axis=1)[free] != BLANK).any(axis=1)].tolist()
        scopes += [(variable, lane) for variable in seen]
        self.scopes, self.partly_seen = task.scopes, seen
        self._seen_variables = integers(
            variable for variable in seen for _ in range(graph.n_states[variable])
        )
        self._seen_states = integers(k for v in seen for k in range(graph.n_states[v])).astype(
            np.int16
        )
        kept = task.last if question.keep_last else ()
        sizes, eliminated = [*graph.n_states, self.n_lanes], order[: len(order) - len(kept)]
        self.tree = build_clique_tree(tuple(scopes), sizes, eliminated, (*kept, lane))

    def summed(self, tables: Floats) -> Iterator[Chunk]:
        """Each row once, with its variables summed out. `tables` is like the graph's."""
        messages, doubtful = Messages(self.tree), []
        for rows, codes in self._loaded(messages, tables, self.rows):
            final = messages.collect().reshape(-1, self.n_lanes)
            totals = final.sum(axis=0)[: len(rows)]
            lanes = np.flatnonzero(totals > SAFE_TOTAL)
            if len(lanes) < len(rows):
                doubtful += np.delete(rows, lanes).tolist()
            yield Chunk(rows[lanes], lanes, np.log(totals[lanes]), final, messages, codes)
        yield from self._in_logs(messages, tables, integers(doubtful), 0)

    def maximised(self, tables: Floats) -> Iterator[Chunk]:
        """As `summed`, but maximising over the variables of `last`."""
        return self._in_logs(Messages(self.tree), tables, self.rows, len(self.last))

    def add_counts(self, chunk: Chunk, weights: Floats, counts: Floats) -> None:
        """Add the rows' weighted posteriors over each family to `counts`, laid out like tables."""
        lane_weights = np.zeros(self.n_lanes)
        lane_weights[chunk.lanes] = weights
        beliefs = chunk.messages.distribute(lane_weights, self._route)
        self._reduction.transfer(counts, chunk.codes, chunk.messages.bases, beliefs, back=True)

    @cached_property
    def _route(self) -> Booleans:
        return route_to(self.tree, range(len(self.relevant)))

    def _in_logs(
        self, messages: Messages, tables: Floats, all_rows: Integers, n_maximised: int
    ) -> Iterator[Chunk]:
        for rows, codes in self._loaded(messages, tables, all_rows):
            final = messages.collect_logs(n_maximised).reshape(-1, self.n_lanes)
            log_totals = np.logaddexp.reduce(final, axis=0)[: len(rows)]
            yield Chunk(rows, np.arange(len(rows)), log_totals, final, messages, codes)

    def _loaded(
        self, messages: Messages, tables: Floats, all_rows: Integers
    ) -> Iterator[tuple[Integers, Codes]]:
        first_further, first_allowed = messages.bases[[len(self.relevant), len(self.scopes)]]
        allowed = messages.inputs[first_allowed:].reshape(-1, self.n_lanes)
        for first in counted(range(0, len(all_rows), self.n_lanes)):
            rows = all_rows[first : first + self.n_lanes]
            filling = rows if len(rows) == self.n_lanes else np.resize(rows, self.n_lanes)
            codes = self.codes.take(filling, axis=1)
            self._reduction.transfer(tables, codes, messages.bases, messages.inputs)
            messages.inputs[first_further:first_allowed] = 1.0
            seen = codes.take(self._seen_variables, axis=0)
            allowed[:] = (seen == self._seen_states[:, None]) | (seen == BLANK)
            yield rows, codes


def _n_lanes(size: float, n_rows: int, max_size: int) -> int:
    size = max(size, 1)
    wanted = min(max(_CACHED_ENTRIES / size, _FEWEST_LANES), _MOST_LANES)
    most = max(1, int(min(wanted, min(_MOST_ENTRIES, max_size) / size)))
    return math.ceil(n_rows / math.ceil(n_rows / most))  # the last pass is about as full
