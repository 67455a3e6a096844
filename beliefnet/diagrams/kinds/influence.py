"""An influence diagram in a figure: boxes, diamonds, and what each choice is worth."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.escaping import quoted
from beliefnet.diagrams.numerals import amounts
from beliefnet.diagrams.panels import ELLIPSIS, Panels, cell, panel, row, text
from beliefnet.diagrams.style import Attributes, Mark
from beliefnet.diagrams.wording import state_labels
from beliefnet.errors import ArgumentError
from beliefnet.network.influence import Decision, Utility, is_influence_diagram
from beliefnet.network.validation import contents_of

if TYPE_CHECKING:
    from beliefnet.decisions.strategy import Strategy

_BEST = "\N{BLACK RIGHT-POINTING SMALL TRIANGLE} "
_MORE_DIGITS = 2  # than a probability has decimals


def strategy_to_draw(g: nx.Graph, strategy: Any, evidence: Any, solve: bool) -> "Strategy | None":
    """The one that was given, or else the best if an influence diagram is to be `solve`d."""
    if strategy is None and not (solve and is_influence_diagram(g)):
        return None
    from beliefnet.decisions.solving import decide  # it loads numba, which few figures need
    from beliefnet.decisions.strategy import Strategy

    if strategy is None:
        try:
            return decide(g, evidence)
        except ArgumentError as error:
            if "order" not in error._options:
                raise
            remedy = "solve it with decide, and draw that strategy"
            raise ArgumentError(error._problem, remedy=remedy) from None
    if not isinstance(strategy, Strategy) or strategy._contents != contents_of(g):
        raise ArgumentError(f"strategy must be what decide gave for this diagram; got {strategy!r}")
    if evidence is not None and strategy._with_evidence(evidence) != strategy._allowed:
        raise ArgumentError("a strategy is drawn with its own evidence; give that to decide")
    return strategy


def mark_kinds(canvas: Canvas, g: nx.Graph, with_tables: bool) -> None:
    """A diamond round a table would be several times its size."""
    kinds = g.nodes(data="cpt")
    canvas.mark((node for node, own in kinds if isinstance(own, Decision)), style.DECISION)
    utilities = [node for node, own in kinds if isinstance(own, Utility)]
    canvas.mark(utilities, style.UTILITY)
    if not with_tables:
        canvas.mark(utilities, Mark(None, style.DIAMOND))


def arc_style(g: nx.Graph, head: Label) -> Attributes:
    """An arc into a decision says what is known, and not what causes what."""
    return {"style": "dashed"} if isinstance(g.nodes[head].get("cpt"), Decision) else {}


def put_strategy(canvas: Canvas, panels: Panels, strategy: "Strategy") -> None:
    digits = panels.digits + _MORE_DIGITS
    for decision in strategy.policies.keys() - strategy.evidence.keys():
        canvas.panel(decision, _choices(canvas, panels, strategy, decision))
    for node, value in strategy._each_utility().items():
        canvas.label(node, quoted(f"{canvas.name(node)}\n{amounts([value], digits)[0]}"))


def _choices(canvas: Canvas, panels: Panels, strategy: "Strategy", decision: Label) -> str:
    """The expected utility of each choice, in each case that can arise. The best is marked."""
    policy, values = strategy.policies[decision], strategy.to_frame(decision).to_numpy()
    chosen = policy.table.reshape(values.shape).argmax(axis=1)
    arising = np.flatnonzero(~np.isnan(values[:, 0]))
    # Of too many choices, those that are taken stay.
    ranked = [*chosen[arising[: panels.max_rows]], *range(len(policy.states))]
    columns = sorted(list(dict.fromkeys(ranked))[: panels.max_states])
    more = panels.first_columns(policy.states)[1]
    shown = values[np.ix_(arising[: panels.max_rows], columns)]
    figures = iter(amounts(shown.ravel().tolist(), panels.digits + _MORE_DIGITS))
    names = [*map(state_labels(policy.states).__getitem__, columns), *more]
    known = [canvas.alias(parent, decision) for parent in policy.parents]
    lines = [
        _line(known, [text(name, "right", style.BLUE) for name in names]),
        "<hr/>",
    ]
    for case in arising[: panels.max_rows]:
        entries = [
            text(_BEST + next(figures), "right")
            if k == chosen[case]
            else text(next(figures), "right", style.MUTED)
            for k in columns
        ]
        lines.append(
            _line(_case(policy.parents, case), entries + [text(ELLIPSIS, "right")] * len(more))
        )
    width = 2 * (len(policy.parents) + len(names)) - 1
    if (n := len(arising) - panels.max_rows) > 0:
        note = f"{ELLIPSIS} {n:,} more row{'s' * (n > 1)}"
        lines.append(row([text(note, "left", style.MUTED, colspan=width)]))
    return panel(canvas.name(decision), lines, width)


def _case(parents: Mapping[Label, Any], number: int) -> list[Label]:
    positions = np.unravel_index(number, [*map(len, parents.values()), 1])
    return [state_labels(states)[i] for states, i in zip(parents.values(), positions, strict=False)]


def _line(conditions: list[Label], entries: list[str]) -> str:
    return row([cell("").join([*(text(own, "left", style.MUTED) for own in conditions), *entries])])
