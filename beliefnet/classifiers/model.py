"""The model that all four classifiers share: each attribute depends on the class and on at most
one other attribute."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from beliefnet._arrays import Codes, Floats, check_size
from beliefnet._labels import Labels, listing
from beliefnet._parallel import counted
from beliefnet.data.counting.memory import count_table
from beliefnet.data.encoding import CodedTable
from beliefnet.network.editing import from_cpts
from beliefnet.parameters.tables import cpt_from_counts, normalised

#: The class is the first column of a classifier's table.
CLASS = 0


@dataclass(frozen=True)
class Family:
    """A column, last in `columns`, after the class and its other parent if it has them."""

    columns: tuple[int, ...]
    counts: Floats
    pseudo_count: float

    @cached_property
    def log_table(self) -> Floats:
        return _for_lookup(normalised(self.counts, self.pseudo_count))

    def held_out_log_table(self) -> Floats:
        """Each entry as it would be had one of the rows that it counts been left out."""
        totals = (self.counts.sum(axis=-1, keepdims=True) - 1).clip(0)
        cells = (self.counts - 1).clip(0) + self.pseudo_count
        return _for_lookup(cells / (totals + self.pseudo_count * self.counts.shape[-1]))


@dataclass(frozen=True)
class Model:
    nodes: Labels
    states: tuple[Labels, ...]
    families: list[Family]  # the class's own comes first

    def log_joint(
        self, codes: Codes, table_of: Callable[[Family], Floats] = lambda family: family.log_table
    ) -> Floats:
        """ln P(class, attributes) for each row and class.

        A blank attribute adds nothing, which sums it out provided that it is not in `parents`.
        """
        prior, *families = self.families
        total = np.tile(table_of(prior), (codes.shape[1], 1))
        for family in counted(families):
            table = table_of(family)
            cells = codes[family.columns[-1]].astype(np.intp) + 1
            if len(family.columns) > 2:
                cells += (codes[family.columns[1]].astype(np.intp) + 1) * table.shape[1]
            total += table.reshape(-1, table.shape[-1]).take(cells, axis=0)
        return total

    @property
    def parents(self) -> list[int]:
        """The attributes that others depend on."""
        return sorted({column for family in self.families for column in family.columns[1:-1]})

    def network(self) -> nx.DiGraph:
        return from_cpts(
            cpt_from_counts(
                self.nodes[family.columns[-1]],
                self.states[family.columns[-1]],
                {self.nodes[parent]: self.states[parent] for parent in family.columns[:-1]},
                family.counts,
                family.pseudo_count,
            )
            for family in self.families
        )


def count_model(
    table: CodedTable,
    arcs: Iterable[tuple[int, int]],
    alpha: float,
    class_alpha: float | None = None,
) -> Model:
    """Naive Bayes with these arcs between attributes. Each table counts the rows that fill it."""
    parents = {child: (parent,) for parent, child in arcs}
    prior = Family(
        (CLASS,), count_table(table, [CLASS]), alpha if class_alpha is None else class_alpha
    )
    columns = [(CLASS, *parents.get(child, ()), child) for child in attributes(table)]
    families = [Family(family, count_table(table, family), alpha) for family in columns]
    return Model(table.columns, table.states, [prior, *families])


def attributes(table: CodedTable) -> range:
    return range(CLASS + 1, len(table.columns))


def check_model_size(
    table: CodedTable, entries_per_class: Callable[[Sequence[int]], int], max_size: int
) -> None:
    """Refuse a model before it is counted. The function gets the attributes' sizes, sorted."""
    sizes = {table.columns[i]: len(table.states[i]) for i in attributes(table)}
    entries = len(table.states[CLASS]) * entries_per_class(sorted(sizes.values()))
    widest = max(sizes, key=sizes.__getitem__, default=None)
    remedy = f"drop columns with many states ({listing([widest])} has {sizes.get(widest, 0):,})"
    check_size("the classifier's tables would have", entries, max_size, remedy)


def _for_lookup(table: Floats) -> Floats:
    """Logs, with the class's axis last and a zero for the blank cell first on each other axis."""
    by_class = np.moveaxis(table, 0, -1)
    logs = np.zeros([*(size + 1 for size in by_class.shape[:-1]), len(table)])
    with np.errstate(divide="ignore"):
        logs[(slice(1, None),) * (table.ndim - 1)] = np.log(by_class)
    return logs
