"""What `draw` puts in the nodes: evidence, conditionals or marginals."""

from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._labels import Label, as_nodes, check_known
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.escaping import quoted
from beliefnet.diagrams.insides.conditionals import described
from beliefnet.diagrams.numerals import in_full
from beliefnet.diagrams.panels import Panels
from beliefnet.diagrams.wording import state_labels, statement
from beliefnet.errors import ArgumentError
from beliefnet.network.conditional import Conditional, checked_value
from beliefnet.network.evidence import allowed_states, as_set
from beliefnet.network.influence import Utility
from beliefnet.network.validation import contents_of, known_states


class OneOf(list[Label]):
    """Evidence that leaves several states."""


def _heading(name: Label, observed: Label, states: Sequence[Label] = ()) -> str:
    if not isinstance(observed, OneOf):
        return statement(name, observed, states)
    labels = dict(zip(states, state_labels(states), strict=True))
    return f"{name} in {as_set([labels[own] for own in observed] if states else observed)}"


def continuous_nodes(g: nx.Graph) -> set[Label]:
    stateless = (
        n for n, own in g.nodes(data="cpt") if isinstance(own, Conditional) and not own.states
    )
    return {node for node in stateless if not isinstance(g.nodes[node]["cpt"], Utility)}


def observed_values(g: nx.Graph, evidence: Mapping[Label, Label] | None) -> dict[Label, Label]:
    """The evidence as it is shown: the states that each value names, or its number as text."""
    if evidence is None:
        return {}
    if not isinstance(evidence, Mapping | pd.Series):
        raise ArgumentError(
            f"evidence must be a dict of node: state; got {evidence!r} (given takes bare nodes)"
        )
    observed, states, continuous = dict(evidence.items()), known_states(g), continuous_nodes(g)
    check_known(observed, g)
    for node, value in observed.items():
        if node in states:
            allowed = [states[node][i] for i in allowed_states(node, states[node], value)]
            observed[node] = allowed[0] if len(allowed) == 1 else OneOf(allowed)
        elif isinstance(value, set | list) and node not in continuous:
            observed[node] = OneOf(as_nodes(value))
        elif node in continuous:
            observed[node] = in_full(checked_value(node, value))
    return observed


def put_headings(
    canvas: Canvas, g: nx.Graph, observed: Mapping[Label, Label], forced: Mapping[Label, str]
) -> dict[Label, str]:
    """Write the evidence in its nodes, and in those that are `forced` their own headings."""
    states = known_states(g)
    headings = {
        node: _heading(canvas.name(node), own, states.get(node, ()))
        for node, own in observed.items()
    }
    headings.update(forced)
    for node, text in headings.items():
        canvas.label(node, quoted(text))
    return headings


def put_conditionals(
    canvas: Canvas, panels: Panels, net: nx.DiGraph, headings: Mapping[Label, str]
) -> None:
    canvas.spread_ranks()
    for node, own in contents_of(net).items():
        name = headings.get(node, canvas.name(node))
        canvas.panel(node, described(canvas.as_shown(own), name, panels))


def put_marginals(
    canvas: Canvas,
    panels: Panels,
    g: nx.Graph,
    marginals: Mapping[Label, Any],
    observed: dict[Label, Label],
    forced: Mapping[Label, str],
) -> None:
    """Nodes that were `observed` or set have dark bars. Those that are `forced` have headings."""
    if not isinstance(marginals, Mapping):
        raise ArgumentError(
            f"marginals must be a dict of node: Series or Density; got {type(marginals).__name__}"
        )
    check_known(marginals, g)
    sets = {node: own for node, own in observed.items() if isinstance(own, OneOf)}
    headings = put_headings(canvas, g, sets, forced)
    canvas.spread_ranks()
    for node, marginal in marginals.items():
        name = headings.get(node, canvas.name(node))
        if isinstance(marginal, pd.Series) and marginal.between(0, 1 + 1e-9).all():
            shares = list(marginal.index), marginal.to_numpy(float)
            canvas.panel(
                node, panels.bars(name, *shares, style.INK if node in observed else style.BLUE)
            )
        else:
            _put_density(canvas, panels, node, name, marginal)
    known = known_states(g)
    for node, value in observed.items():
        if node in canvas.continuous:
            canvas.label(node, quoted(headings.get(node) or _heading(canvas.name(node), value)))
        elif node not in sets:
            name = headings.get(node, canvas.name(node))
            states = known.get(node, (value,))
            certain = np.array([other == value for other in states], dtype=float)
            canvas.panel(node, panels.bars(name, states, certain, style.INK))


def _put_density(
    canvas: Canvas, panels: Panels, node: Label, name: Label, marginal: object
) -> None:
    from beliefnet.diagrams.insides.curves import curve  # no other figure needs inference
    from beliefnet.inference.density import Density

    if not isinstance(marginal, Density) or len(marginal.variables) != 1:
        raise ArgumentError(
            f"the marginal of {node!r} must be a Series of probabilities, or a Density of one node"
        )
    density = marginal.marginal(marginal.variables[0])
    canvas.continuous.add(node)
    if density.sd:
        canvas.panel(node, curve(panels, name, density))
    else:
        canvas.label(node, quoted(f"{canvas.name(node)} = {in_full(density.mean)}"))
