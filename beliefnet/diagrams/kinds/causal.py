"""A causal question in a figure: the roles of nodes, open paths, and the arcs that are cut."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import networkx as nx

from beliefnet._labels import Label, as_nodes, canonical, check_known, listing
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.insides.contents import observed_values
from beliefnet.diagrams.style import Mark
from beliefnet.diagrams.wording import statement
from beliefnet.errors import ArgumentError, warn
from beliefnet.graph.dag import check_directed
from beliefnet.graph.open_paths import OpenPaths, open_paths
from beliefnet.graph.roles import marked
from beliefnet.network.conditional import Conditional
from beliefnet.network.editing import intervene
from beliefnet.network.interventions import is_soft
from beliefnet.network.validation import has_cpts, known_states

EdgeMarks: TypeAlias = dict[frozenset[Label], Mark]


class Roles(NamedTuple):
    treatment: set[Label]
    outcome: set[Label]
    hidden: set[Label]
    adjusted: set[Label]


def roles_in(g: nx.Graph, treatment: Any, outcome: Any, hidden: Any, adjusted: Any) -> Roles:
    """The graph's own marks serve for an option that is None, and `hidden` adds to them."""
    options = {"treatment": treatment, "outcome": outcome, "adjusted": adjusted}
    found = {name: set(_known(g, nodes)) for name, nodes in options.items()}
    for one, other in combinations(found, 2):
        if both := canonical(found[one] & found[other]):
            raise ArgumentError(f"{listing(both)} is both {one} and {other}; keep it in one")
    unmeasured = {*_known(g, hidden), *marked(g, "latents")}
    if both := canonical(unmeasured & found["adjusted"]):
        raise ArgumentError(f"{listing(both)} is hidden, so it cannot be adjusted for")
    for name, attribute in zip(options, ("exposure", "outcome", "adjusted"), strict=True):
        if options[name] is None:
            found[name] = set(marked(g, attribute)).difference(*found.values())
    return Roles(found["treatment"], found["outcome"], unmeasured, found["adjusted"] - unmeasured)


def mark_roles(
    canvas: Canvas, g: nx.Graph, roles: Roles, observed: list[Label], widths: EdgeMarks
) -> EdgeMarks:
    """Mark the nodes, and give the marks of the arcs. One that has a width keeps it."""
    paths = _paths(g, roles, observed)
    canvas.mark(roles.treatment, style.TREATMENT)
    canvas.mark(roles.outcome, style.OUTCOME)
    canvas.mark(roles.hidden, style.HIDDEN)
    canvas.mark(roles.adjusted - paths.forbidden, style.ADJUSTED)
    canvas.mark(paths.forbidden, style.FORBIDDEN)
    marks = dict(widths)
    for arcs, mark in (paths.causal, style.CAUSAL), (paths.biasing, style.BIASING):
        if arcs:
            canvas.explain(mark)
        for ends in map(frozenset, arcs):
            own = widths.get(ends, mark).attributes
            marks[ends] = Mark(None, own | {"color": mark.attributes["color"]})
    return marks


def _paths(g: nx.Graph, roles: Roles, observed: list[Label]) -> OpenPaths:
    """What is observed counts as adjusted for."""
    if roles.treatment and roles.outcome:
        if nx.is_directed_acyclic_graph(g):
            given = roles.adjusted.union(observed) - roles.treatment - roles.outcome
            return open_paths(g, roles.treatment, roles.outcome, given)
        warn("open paths are drawn only in a DAG, and this graph is not one")
    return OpenPaths(set(), set(), set())


class Surgery:
    """A graph `after` an intervention, the arcs that were `cut`, and the `values` that were set.

    A node whose value is a distribution, or is not said, is `forced` and has no value.
    """

    def __init__(self, g: nx.Graph, do: Any) -> None:
        self.after, self.forced = g, _known(g, do)
        self._states = known_states(g)
        self.values: dict[Label, Label] = {}
        self.cut: list[tuple[Label, Label]] = []
        if not self.forced:
            return
        check_directed(g)
        if isinstance(do, Mapping) and has_cpts(g):
            self.after = intervene(g, do)
            hard = {node: own for node, own in do.items() if not is_soft(g.nodes[node]["cpt"], own)}
            self.values = observed_values(g, hard)
        else:
            self.after = nx.DiGraph(nx.restricted_view(g, [], list(g.in_edges(self.forced))))
            given = do.items() if isinstance(do, Mapping) else ()
            self.values = {n: own for n, own in given if not isinstance(own, Mapping | Conditional)}
        self.cut = [arc for arc in g.in_edges(self.forced) if not self.after.has_edge(*arc)]

    def mark(self, canvas: Canvas) -> None:
        canvas.mark(self.forced, style.FORCED)
        for tail, head in self.cut:
            canvas.edge(tail, head, style.CUT, directed=True)

    def heading(self, node: Label, name: Label) -> str:
        if node not in self.values:
            return f"do({name})"
        return f"do({statement(name, self.values[node], self._states.get(node, ()))})"


def _known(g: nx.Graph, nodes: Any) -> list[Label]:
    check_known(found := as_nodes(nodes), g)
    return found
