"""Figures of one network, and of its moral graph."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Unpack

import networkx as nx

from beliefnet._arguments import check_choice
from beliefnet._labels import Label, as_nodes, canonical_key, check_known
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.diagram import Diagram
from beliefnet.diagrams.escaping import quoted
from beliefnet.diagrams.insides.conditionals import slopes_of
from beliefnet.diagrams.insides.contents import (
    continuous_nodes,
    observed_values,
    put_conditionals,
    put_headings,
    put_marginals,
)
from beliefnet.diagrams.kinds.causal import Surgery, mark_roles, roles_in
from beliefnet.diagrams.kinds.factors import factor_graph, put_factors
from beliefnet.diagrams.kinds.influence import arc_style, mark_kinds, put_strategy, strategy_to_draw
from beliefnet.diagrams.layout.choice import canvas_for
from beliefnet.diagrams.options import Look
from beliefnet.diagrams.panels import Panels
from beliefnet.diagrams.style import Attributes, Mark
from beliefnet.diagrams.widths import width_marks
from beliefnet.errors import ArgumentError, InvalidNetworkError
from beliefnet.graph.dag import way_to_a_graph
from beliefnet.graph.equivalence import dag_extension
from beliefnet.graph.moral import markov_blanket, moral_graph
from beliefnet.network.markov import is_markov
from beliefnet.network.validation import contents_of

if TYPE_CHECKING:
    from beliefnet.decisions.strategy import Strategy


def draw(
    g: nx.Graph,
    *,
    show: str | None = None,
    evidence: Mapping[Label, Label] | None = None,
    highlight: Any = None,
    given: Any = None,
    blanket: Label = None,
    marginals: Mapping[Label, Any] | None = None,
    digits: int = 3,
    max_rows: int = 9,
    max_states: int = 6,
    slices: bool | None = None,
    strengths: Any = None,
    do: Any = None,
    treatment: Any = None,
    outcome: Any = None,
    hidden: Any = None,
    adjusted: Any = None,
    strategy: "Strategy | None" = None,
    **look: Unpack[Look],
) -> Diagram:
    """Draw a network, a bare DAG, a CPDAG or an undirected graph.

    `show` puts "cpts" or exact "marginals" inside the nodes, shortened to `max_rows` and
    `max_states`. To show other marginals, such as a sampler's, pass them as `marginals`.

    A continuous node is an ellipse, its table holds its coefficients, and its marginal is a curve.
    `show="slopes"` writes each coefficient on its arc. `show="factors"` draws a Markov network as
    a factor graph, with each table in a box that is joined to its variables.

    A decision is a square box and a utility a diamond. Their "marginals" are expected utilities,
    under the best strategy or under the `strategy` that is given, with its evidence.

    Nodes in `evidence` are shaded and show their state; those in `given` are only shaded.
    `highlight` picks out nodes, and if it is a list, such as `active_path` returns, also the edges
    from each to the next. `blanket` picks out one node and its Markov blanket.

    `strengths`, a number for each (parent, child) such as `arc_strength` gives, sets the widths.

    `do` is an intervention, as in `query`, or only the nodes that it sets. The arcs into them are
    drawn as cut, and all else is about the network without those arcs.

    `treatment`, `outcome` and `adjusted` mark nodes, by default those in the graph's "exposure",
    "outcome" and "adjusted". `hidden` adds to its "latents". With a treatment and an outcome, the
    causal and the biasing paths that are left open get colours.

    `captions`, a dict of node: text, a function, or True for the nodes' titles, replaces names.
    `tiers`, as in `Constraints`, gives each tier a rank. `groups`, a dict of label: nodes, puts
    them in boxes, or colours them if `boxes` is False or no box could hold just its nodes.

    `positions` is another figure, to line up with, or a dict of node: (x, y), with y downwards. It
    defaults to the graph's "positions", unless it is False or there are `tiers` or a `direction`.
    Those of a model file are used only if it is True.

    A dynamic network has its slices side by side. `slices=False` draws it as any other graph, and
    `slices=True` insists on them, which is needed if all its names are integers.

    Every figure takes `captions`, `tiers`, `groups`, `boxes` and `positions`; `direction` ("TB",
    "LR", "BT" or "RL"), `font`, `title` and `legend`; and dicts of Graphviz attributes as
    `graph_attr`, `node_attr` and `edge_attr`.

    >>> import beliefnet as bn
    >>> bn.draw(bn.datasets.load_asia(), show="cpts", direction="LR")
    <Diagram of 8 nodes and 8 edges>
    """
    if not isinstance(g, nx.Graph) or g.is_multigraph():
        raise InvalidNetworkError(
            f"expected a networkx.DiGraph or Graph; got {type(g).__name__}",
            remedy=way_to_a_graph(g),
        )
    check_choice("show", show, (None, "cpts", "marginals", "slopes", "factors"))
    if show == "factors" and not is_markov(g):
        raise ArgumentError('only a Markov network has factors; use show="cpts", or to_markov')
    show = "cpts" if show == "factors" else show
    if show == "cpts" and (marginals is not None or strategy is not None):
        raise ArgumentError("a node can show its table or marginals, but not both")
    if blanket is not None and highlight is not None:
        raise ArgumentError("blanket and highlight would look alike; use one in a figure")
    surgery, roles = Surgery(g, do), roles_in(g, treatment, outcome, hidden, adjusted)
    if show and surgery.forced and not isinstance(do, Mapping):
        raise ArgumentError("show needs the values that do sets; give a dict of node: state")
    factored = factor_graph(g) if show == "cpts" and is_markov(g) else None
    numbered = show == "marginals" or marginals is not None  # they are of the first steps alone
    canvas = canvas_for(
        g, continuous_nodes(g), look, factored=factored, slices=slices, numbered=numbered
    )
    widths = {} if strengths is None else width_marks(g, strengths)
    g, panels = surgery.after, Panels(digits, max_rows, max_states)
    strategy = strategy_to_draw(g, strategy, evidence, show == "marginals" and marginals is None)
    evidence = strategy.evidence if strategy else evidence
    observed = observed_values(g, evidence)
    if (show == "marginals" or strategy) and marginals is None:
        from beliefnet.inference import queries  # it loads numba, which no other figure needs

        marginals = queries.marginals(strategy.network if strategy else g, evidence)

    forced = {node: surgery.heading(node, canvas.name(node)) for node in surgery.forced}
    headings = put_headings(canvas, g, observed, forced)
    if factored is not None:
        put_factors(canvas, panels, factored)
    elif show == "cpts":
        put_conditionals(canvas, panels, g, headings)
    elif marginals is not None:
        put_marginals(canvas, panels, g, marginals, observed | surgery.values, forced)
    if strategy:
        put_strategy(canvas, panels, strategy)
    mark_kinds(canvas, g, show == "cpts")
    if blanket is not None:
        shield = markov_blanket(g, blanket)
        meaning = f"Markov blanket of {canvas.full_name(blanket)}"
        canvas.mark(shield, Mark(meaning, style.HIGHLIGHTED.attributes))
        canvas.mark([blanket], style.SHIELDED)
    steps = _mark_nodes(canvas, g, highlight, [*observed, *as_nodes(given)])
    slopes = _slope_labels(g, digits) if show == "slopes" else {}
    marks = mark_roles(canvas, g, roles, [*observed, *as_nodes(given)], widths)
    marks |= dict.fromkeys(steps, style.ON_PATH)
    surgery.mark(canvas)
    drawn = g if factored is None else factored
    for tail, head, directed in each_edge(drawn):
        mark = marks.get(frozenset((tail, head)), style.PLAIN)
        own = arc_style(drawn, head) | slopes.get((tail, head), {})
        canvas.edge(tail, head, mark, directed=directed, **own)
    return canvas.diagram()


def draw_moral(
    g: nx.DiGraph, *, highlight: Any = None, given: Any = None, **look: Unpack[Look]
) -> Diagram:
    """Draw the moral graph of a DAG, with the edges that it adds between parents set apart.

    The options are those of `draw`.

    >>> draw_moral(nx.DiGraph([("good", "color"), ("sweet", "color")]))
    <Diagram of 3 nodes and 3 edges>
    """
    moral = moral_graph(g)
    canvas = canvas_for(g, continuous_nodes(g), {"positions": False, **look})
    steps = _mark_nodes(canvas, g, highlight, as_nodes(given))
    depth = {node: i for i, layer in enumerate(nx.topological_generations(g)) for node in layer}
    spouses = Counter(node for *ends, added in moral.edges(data="added") if added for node in ends)
    for *ends, added in moral.edges(data="added"):
        tail, head = sorted(ends, key=lambda node: (depth[node], canonical_key(node)))
        own = style.ON_PATH.attributes if frozenset(ends) in steps else {}
        if added and spouses[tail] == spouses[head] == 1:
            own = own | {"minlen": 0}  # a couple may sit side by side; in a crowd, edges overlap
        canvas.edge(tail, head, style.MARRIAGE if added else style.PLAIN, directed=False, **own)
    return canvas.diagram()


def each_edge(g: nx.Graph) -> list[tuple[Label, Label, bool]]:
    """Each edge once, and whether it has a direction. An arc each way has none."""
    ranking = g
    if g.is_directed() and not nx.is_directed_acyclic_graph(g):
        # Laid out as one of its DAGs, a pattern has all its arrows pointing the same way.
        with suppress(InvalidNetworkError):
            ranking = dag_extension(g)
    return [
        (tail, head, g.is_directed() and (tail == head or not g.has_edge(head, tail)))
        for tail, head in ranking.to_directed(as_view=True).edges
        if not ranking.has_edge(head, tail) or canonical_key(tail) <= canonical_key(head)
    ]


def _slope_labels(net: nx.DiGraph, digits: int) -> dict[tuple[Label, Label], Attributes]:
    return {
        (parent, node): {"label": quoted(f" {slope} ")}
        for node, own in contents_of(net).items()
        for parent, slope in slopes_of(own, digits).items()
    }


def _mark_nodes(
    canvas: Canvas, g: nx.Graph, highlight: Any, observed: list[Label]
) -> set[frozenset[Label]]:
    """Highlight and shade nodes, and return the steps of `highlight` if it is a path."""
    picked = as_nodes(highlight)
    check_known([*picked, *observed], g)
    canvas.mark(observed, style.OBSERVED)
    canvas.mark(picked, style.HIGHLIGHTED)
    canvas.mark(observed, Mark(None, {"fillcolor": style.SHADE}))
    return set(map(frozenset, pairwise(picked))) if isinstance(highlight, list) else set()
