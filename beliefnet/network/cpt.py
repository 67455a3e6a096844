"""The conditional probability table of one node."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from beliefnet._arguments import check_number
from beliefnet._arrays import Booleans, Floats, check_size
from beliefnet._labels import Label, Labels, label_index, listing, state_position
from beliefnet._parallel import checkpoint
from beliefnet.errors import DataError, InvalidNetworkError, warn
from beliefnet.network.alignment import aligned
from beliefnet.network.conditional import (
    Conditional,
    Values,
    checked_node,
    checked_parents,
    checked_states,
    configuration_index,
    frozen,
)
from beliefnet.network.rules import rows_of

#: The default limit on the entries of one table that is fitted or read from a file (128 MB).
MAX_TABLE_SIZE = 2**24

# How far a row's sum may be from 1 to be left alone, rescaled quietly, and rescaled at all.
_EXACT, _QUIET, _ROUNDING = 1e-12, 0.001 + 1e-12, 0.01 + 1e-12


class CPT(Conditional):
    """P(node | parents), immutable.

    `parents` maps each parent to its states, in the order of the table's axes. The node's own axis
    comes last, so each row is a distribution. A table with one row for each parent configuration
    (first parent slowest) is taken too. Rows that miss 1 by rounding, up to 0.01, are rescaled.
    A Series or a DataFrame is matched to the states by its labels.

    A fitted table also has its `counts`, and its `prior`: the pseudo-count added to each cell.

    >>> wet = CPT("wet", ["no", "yes"], [[0.9, 0.1], [0.2, 0.8]], {"rain": ["no", "yes"]})
    >>> wet.probability("yes", given={"rain": "yes"})
    0.8
    >>> wet.to_frame()
    wet    no  yes
    rain
    no    0.9  0.1
    yes   0.2  0.8
    """

    __slots__ = ("_unseen", "counts", "node", "parents", "prior", "states", "table")

    node: Label
    states: Labels
    table: Floats
    parents: Mapping[Label, Labels]
    counts: Floats | None
    prior: float | None
    _unseen: Booleans | None  # the parent configurations that no data reached, if there are any

    def __init__(
        self,
        node: Label,
        states: Iterable[Label],
        table: ArrayLike,
        parents: Mapping[Label, Iterable[Label]] | None = None,
        *,
        counts: ArrayLike | None = None,
        prior: float | None = None,
    ) -> None:
        checkpoint()  # whatever builds a large network passes here
        assign = partial(object.__setattr__, self)
        assign("node", checked_node(node))
        assign("states", checked_states(node, states))
        assign("parents", MappingProxyType(checked_parents(node, parents)))
        assign("table", frozen(self._normalised(self._checked_array(table, "table"))))
        assign("counts", None if counts is None else frozen(self._checked_array(counts, "counts")))
        assign("prior", None if prior is None else check_number("prior", prior))
        assign("_unseen", None if self.counts is None else _unseen_rows(self.counts))

    @classmethod
    def from_function(
        cls,
        node: Label,
        states: Iterable[Label],
        function: Callable[..., Any],
        parents: Mapping[Label, Iterable[Label]] | None,
        *,
        max_size: int = MAX_TABLE_SIZE,
    ) -> "CPT":
        """The table of a rule. `function` gets a state of each parent, in their order.

        It returns the node's state, or a probability for each state: in a list, or in a dict that
        may leave out those of 0. A table of more than `max_size` entries is refused.

        >>> die = range(1, 7)
        >>> best = CPT.from_function("best", die, max, {"a": die, "b": die})
        >>> best.probability(4, given={"a": 3, "b": 4})
        1.0
        """
        states, given = checked_states(checked_node(node), states), checked_parents(node, parents)
        check_table_size(node, [*map(len, given.values()), len(states)], max_size)
        return cls(node, states, rows_of(node, states, function, given), given)

    @classmethod
    def _trusted(
        cls, node: Label, states: Labels, table: Floats, parents: Mapping[Label, Labels]
    ) -> "CPT":
        """From parts that are known to be valid, and frozen if a user will hold the table."""
        cpt = object.__new__(cls)
        fields = {"node": node, "states": states, "table": table, "parents": parents}
        for name in cls.__slots__:
            object.__setattr__(cpt, name, fields.get(name))
        return cpt

    def probability(self, state: Label, given: Mapping[Label, Label] | None = None) -> float:
        """One entry. `given` holds a state for every parent; other nodes in it are ignored."""
        given = {} if given is None else given
        if absent := [parent for parent in self.parents if parent not in given]:
            raise DataError(f"the table of {self.node!r} needs a state for {listing(absent)}")
        row = [state_position(name, states, given[name]) for name, states in self.parents.items()]
        return float(self.table[(*row, state_position(self.node, self.states, state))])

    def to_frame(self) -> pd.DataFrame:
        """The table with a row for each parent configuration and a column for each state."""
        rows, columns = (
            self.table.reshape(-1, len(self.states)),
            label_index(self.states, self.node),
        )
        return pd.DataFrame(rows, configuration_index(self.parents), columns, copy=True)

    def __eq__(self, other: object) -> bool:
        """Tables are equal when their labels, axis order and probabilities are."""
        if not isinstance(other, CPT):
            return NotImplemented
        return self._labels() == other._labels() and np.array_equal(self.table, other.table)

    def __hash__(self) -> int:
        return hash(self._labels())

    def __repr__(self) -> str:
        given = f" | {listing(self.parents)}" if self.parents else ""
        return f"<CPT P({self.node!r}{given}), states {listing(self.states)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies go through the constructor, since a copied array comes back writable.
        fields = (self.node, self.states, self.table, dict(self.parents), self.counts, self.prior)
        return _rebuild, fields

    def _draw(self, parents: Sequence[Values], n: int, rng: np.random.Generator) -> Values:
        ends = self.table[*parents].cumsum(axis=-1)
        return np.asarray((ends <= rng.random((n, 1)) * ends[..., -1:]).sum(axis=-1))

    def _log_density(self, values: Values, parents: Sequence[Values]) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.table[*parents, values]))

    def _renamed(self, names: Mapping[Label, Label]) -> "CPT":
        parents = {names[parent]: states for parent, states in self.parents.items()}
        return _rebuild(names[self.node], self.states, self.table, parents, self.counts, self.prior)

    def _forced(self, value: Label) -> "CPT":
        chosen = state_position(self.node, self.states, value)
        return CPT(self.node, self.states, np.arange(len(self.states)) == chosen)

    def _widened(self) -> "CPT":
        possible = self.table > 0
        return CPT(self.node, self.states, possible / possible.sum(-1, keepdims=True), self.parents)

    def _labels(self) -> tuple[Any, ...]:
        return self.node, self.states, tuple(self.parents.items())

    def _checked_array(self, values: ArrayLike, name: str) -> Floats:
        shape = (*map(len, self.parents.values()), len(self.states))
        axes = {**self.parents, self.node: self.states}
        values = aligned(values, axes, f"the {name} of {self.node!r}")
        try:
            array = np.array(values, dtype=np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidNetworkError(
                f"the {name} of {self.node!r} must be an array of numbers of shape {shape}: {error}"
            ) from None
        if array.shape not in (shape, (math.prod(shape[:-1]), shape[-1])):
            raise InvalidNetworkError(
                f"the {name} of {self.node!r} has shape {array.shape}, but its parents and states "
                f"need {shape}, with the node's own axis last"
            )
        wrong = np.flatnonzero(~((array >= 0) & (array < np.inf)))
        if wrong.size:
            raise InvalidNetworkError(
                f"{self._describe_row(wrong[0] // shape[-1])} holds {array.ravel()[wrong[0]]}; "
                f"entries of the {name} must be finite and not negative"
            )
        return array.reshape(shape)

    def _normalised(self, table: Floats) -> Floats:
        sums = table.sum(axis=-1, keepdims=True)
        errors = np.abs(sums - 1)
        worst = int(errors.argmax())
        if errors.ravel()[worst] > _QUIET:
            problem = f"{self._describe_row(worst)} sums to {sums.ravel()[worst]:.6g}"
            if errors.ravel()[worst] > _ROUNDING:
                raise InvalidNetworkError(f"{problem}; each row of probabilities must sum to 1")
            warn(f"{problem}; it was taken for rounding and rescaled to 1")
        return table / np.where(errors > _EXACT, sums, 1.0)

    def _describe_row(self, row: int) -> str:
        positions = np.unravel_index(row, (*map(len, self.parents.values()), 1))
        given = ", ".join(
            f"{parent}={states[position]}"
            for (parent, states), position in zip(self.parents.items(), positions, strict=False)
        )
        return f"the row of {self.node!r}" + (f" for {given}" if given else "")


def check_table_size(node: Label, shape: Iterable[int], max_size: int) -> None:
    """Refuse a table before it is allocated."""
    remedy = "give the node fewer parents or states"
    check_size(f"the table of {node!r} would have", math.prod(shape), max_size, remedy)


def _rebuild(*fields: Any) -> CPT:
    *positional, counts, prior = fields
    return CPT(*positional, counts=counts, prior=prior)


def _unseen_rows(counts: Floats) -> Booleans | None:
    totals = counts.sum(axis=-1)
    unseen = totals <= min(0.01, 1e-6 * totals.sum())  # EM leaves a trace of a row everywhere
    return np.asarray(unseen) if unseen.any() else None
