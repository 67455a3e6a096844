"""What is known about a structure before the search."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._arguments import check_integer
from beliefnet._arrays import Booleans, Integers
from beliefnet._labels import Label, Labels, as_nodes, canonical, check_known, listing
from beliefnet.errors import ArgumentError, ConstraintError, warn
from beliefnet.graph.dag import describe_cycle

Arc = tuple[Label, Label]


@dataclass(frozen=True, init=False)
class Constraints:
    """Limits on the graphs that a search may return. Arcs are (parent, child) pairs.

    `required` arcs must be there and `forbidden` ones must not. If `allowed` is given, only those
    arcs and the required ones may be. `tiers` is a list of groups of nodes, earliest first: no arc
    points to an earlier tier, and a node in no tier is free. No node has over `max_parents`.

    >>> import beliefnet as bn
    >>> known = Constraints(required=[("good", "sound")], tiers=["root", ["navel", "sound"]])
    >>> bn.hill_climb(bn.datasets.load_watermelon(), constraints=known).has_edge("good", "sound")
    True
    """

    required: tuple[Arc, ...]
    forbidden: tuple[Arc, ...]
    allowed: tuple[Arc, ...] | None
    tiers: tuple[frozenset[Label], ...]
    max_parents: int | None

    def __init__(
        self,
        *,
        required: Iterable[Arc] | None = None,
        forbidden: Iterable[Arc] | None = None,
        allowed: Iterable[Arc] | None = None,
        tiers: Iterable[Any] | None = None,
        max_parents: int | None = None,
    ) -> None:
        assign = super().__setattr__
        assign("required", _arcs("required", required))
        assign("forbidden", _arcs("forbidden", forbidden))
        assign("allowed", None if allowed is None else _arcs("allowed", allowed))
        assign("tiers", _tiers(tiers))
        assign("max_parents", max_parents)
        if max_parents is not None:
            check_integer("max_parents", max_parents)
        self._check_required()

    @property
    def nodes(self) -> list[Label]:
        """Every node that the constraints name."""
        groups = (*self.required, *self.forbidden, *(self.allowed or ()), *self.tiers)
        return canonical({node for group in groups for node in group})

    def _check_required(self) -> None:
        required = nx.DiGraph(self.required)
        if not nx.is_directed_acyclic_graph(required):
            raise ConstraintError(f"the required arcs make a cycle: {describe_cycle(required)}")
        forbidden = set(self.forbidden)
        tier_of = {node: i for i, tier in enumerate(self.tiers) for node in tier}
        for parent, child in self.required:
            arc = f"the arc {parent!r} -> {child!r}"
            if (parent, child) in forbidden:
                raise ConstraintError(f"{arc} is both required and forbidden")
            if parent in tier_of and child in tier_of and tier_of[parent] > tier_of[child]:
                raise ConstraintError(f"{arc} is required, but points to an earlier tier")
            if self.max_parents is not None and required.in_degree(child) > self.max_parents:
                raise ConstraintError(
                    f"{child!r} has {required.in_degree(child)} required parents, "
                    f"but max_parents is {self.max_parents}"
                )


def check_honoured(constraints: Constraints, g: nx.DiGraph) -> None:
    """Refuse a graph from a user's search if it breaks the constraints."""
    position = {node: i for i, node in enumerate(g)}
    rules = Rules.of(constraints, tuple(g))
    breaches = [
        *(f"lacks {a!r} -> {b!r}" for a, b in constraints.required if not g.has_edge(a, b)),
        *(f"has {a!r} -> {b!r}" for a, b in g.edges if not rules.permits(position[a], position[b])),
        *(f"gives {node!r} {n} parents" for node, n in g.in_degree if n > rules.max_parents),
    ]
    if breaches:
        raise ConstraintError(f"the search broke the constraints: its graph {breaches[0]}")


def warn_of_barred_pairs(
    constraints: Constraints | None, columns: Labels, continuous: Iterable[int]
) -> None:
    """Say where the constraints leave only an arc from a continuous column to a discrete one."""
    if constraints is None or not (continuous := list(continuous)):
        return
    possible = Rules.of(constraints, columns, continuous).optional
    barred = Rules.of(constraints, columns).optional & ~(possible | possible.T)
    if causes := np.flatnonzero(barred.any(axis=0)).tolist():
        effects = [columns[i] for i in np.flatnonzero(barred[:, causes[0]])]
        others = listing([columns[i] for i in causes[1:]])
        warn(
            f"no arc can join {columns[causes[0]]!r} to {listing(effects)}, however strong the "
            "dependence, since a continuous column cannot be the parent of a discrete one and the "
            f"constraints rule out the reverse{f' (likewise for {others})' if causes[1:] else ''}; "
            "bin such a cause, or forbid its arcs if none is expected"
        )


@dataclass(frozen=True)
class Rules:
    """Constraints by column position."""

    optional: Booleans  # [child, parent]: the search decides on this arc
    required: list[tuple[int, ...]]  # the parents that each child must have
    max_parents: int

    @classmethod
    def of(
        cls, constraints: Constraints | None, columns: Labels, continuous: Iterable[int] = ()
    ) -> "Rules":
        """No column of `continuous` may be the parent of a discrete one."""
        n = len(columns)
        is_numeric = np.isin(np.arange(n), list(continuous))
        possible = is_numeric[:, None] >= is_numeric
        optional = possible & ~np.eye(n, dtype=bool)
        required: list[tuple[int, ...]] = [()] * n
        if constraints is None:
            return cls(optional, required, n)
        if not isinstance(constraints, Constraints):
            raise ArgumentError(
                "constraints must be a Constraints object, such as Constraints(tiers=[...]); "
                f"got {constraints!r}"
            )
        position = {column: i for i, column in enumerate(columns)}
        check_known(constraints.nodes, position, "column", ConstraintError)

        def matrix(arcs: Iterable[Arc]) -> Booleans:
            marked = np.zeros_like(optional)
            for parent, child in arcs:
                marked[position[child], position[parent]] = True
            return marked

        if constraints.allowed is not None:
            optional &= matrix(constraints.allowed)
        tier = np.full(n, np.nan)
        for level, nodes in enumerate(constraints.tiers):
            tier[[position[node] for node in nodes]] = level
        fixed = matrix(constraints.required)
        for child, parent in np.argwhere(fixed & ~possible)[:1]:
            raise ConstraintError(
                f"the arc {columns[parent]!r} -> {columns[child]!r} is required, but a "
                "continuous column cannot be the parent of a discrete one; bin it"
            )
        optional &= ~(fixed | fixed.T | matrix(constraints.forbidden) | (tier[:, None] < tier))
        required = [tuple(np.flatnonzero(row).tolist()) for row in fixed]
        limit = constraints.max_parents
        return cls(optional, required, n if limit is None else min(n, limit))

    def candidates(self, child: int, parents: tuple[int, ...]) -> Integers:
        """The columns that may join these parents, cycles aside."""
        if len(parents) >= self.max_parents:
            return np.empty(0, dtype=np.int64)
        free = self.optional[child].copy()
        for parent in parents:
            free[parent] = False
        found: Integers = free.nonzero()[0]
        return found

    def permits(self, parent: int, child: int) -> bool:
        return bool(self.optional[child, parent]) or parent in self.required[child]

    @property
    def ignores_direction(self) -> bool:
        return not any(self.required) and np.array_equal(self.optional, self.optional.T)


def _arcs(name: str, arcs: Iterable[Arc] | None) -> tuple[Arc, ...]:
    if isinstance(arcs, nx.DiGraph):
        arcs = arcs.edges
    pairs = list(arcs) if isinstance(arcs, Iterable) else [] if arcs is None else [arcs]
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ConstraintError(f"{name} must be a list of (parent, child) pairs; got {pair!r}")
    try:
        return tuple(canonical({(parent, child) for parent, child in pairs}))
    except TypeError:
        raise ConstraintError(f"each end of a {name} arc must be a single node") from None


def _tiers(tiers: Iterable[Any] | None) -> tuple[frozenset[Label], ...]:
    if tiers is None:
        return ()
    if isinstance(tiers, str | set | frozenset | dict) or not isinstance(tiers, Iterable):
        raise ConstraintError(f"tiers must be a list of lists of nodes, in order; got {tiers!r}")
    try:
        groups = tuple(frozenset(as_nodes(tier)) for tier in tiers)
    except TypeError:
        raise ConstraintError("each tier must be a node or a flat list of nodes") from None
    seen: set[Label] = set()
    for group in groups:
        if repeated := canonical(seen.intersection(group)):
            raise ConstraintError(f"{listing(repeated)} is in more than one tier")
        seen.update(group)
    return groups
