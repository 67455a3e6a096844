"""How each kind of conditional is shown inside its node, and on the arcs into it."""

import math
from functools import singledispatch

import numpy as np

from beliefnet._arrays import Floats
from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.numerals import in_full, rounded
from beliefnet.diagrams.panels import ELLIPSIS, Panels, cell, panel, row, text
from beliefnet.diagrams.wording import state_labels, statement
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.distribution import Distribution
from beliefnet.network.gaussian_process import GaussianProcess
from beliefnet.network.influence import Decision, Utility
from beliefnet.network.linear_gaussian import LinearGaussian
from beliefnet.network.noisy_max import NoisyMax
from beliefnet.network.noisy_or import NoisyOr


@singledispatch
def described(own: Conditional, heading: Label, panels: Panels) -> str:
    """A node's label. A kind with no entry here gives its name."""
    return _facts(heading, type(own).__name__, [])


@described.register
def _table(own: CPT, heading: Label, panels: Panels) -> str:
    states, more = panels.first_columns(own.states)
    rows = (
        [*map(panels.number, entries[: len(states)]), *[ELLIPSIS] * len(more)]
        for entries in own.table.reshape(-1, len(own.states))
    )
    return panels.by_configuration(heading, own.parents, [*states, *more], rows)


@described.register
def _noisy_or(own: NoisyOr, heading: Label, panels: Panels) -> str:
    rows = [(name, [panels.number(strength)]) for name, strength in own.strengths.items()]
    present = state_labels(own.states)[not own._descending]
    return _by_cause(heading, "noisy-OR", [present], rows, [panels.number(own.leak)], panels)


@described.register
def _noisy_max(own: NoisyMax, heading: Label, panels: Panels) -> str:
    states, more = panels.first_columns(own.states)

    def shown(entries: Floats) -> list[str]:
        return [*map(panels.number, entries[: len(states)]), *[ELLIPSIS] * len(more)]

    rows = [
        (statement(name, state, list(effects)), shown(entries))
        for name, effects in own.effects.items()
        for state, entries in effects.items()
        if own._by_state(entries)[1:].any()
    ]
    return _by_cause(heading, "noisy-MAX", [*states, *more], rows, shown(own.leak), panels)


def _by_cause(
    heading: Label,
    kind: str,
    columns: list[Label],
    causes: list[tuple[Label, list[str]]],
    leak: list[str],
    panels: Panels,
) -> str:
    """The leak comes first, since a long list is cut short."""
    names, rows = zip(("(leak)", leak), *causes, strict=True)
    return panels.by_configuration(heading, {kind: names}, columns, rows)


@described.register
def _regression(own: LinearGaussian, heading: Label, panels: Panels) -> str:
    parents, more = panels.first_columns([f"× {parent}" for parent in own.slopes])
    rows = (
        [
            rounded(intercept, panels.digits, min(abs(intercept), math.sqrt(variance))),
            *(rounded(slope, panels.digits) for slope in slopes[: len(parents)]),
            *[ELLIPSIS] * len(more),
            rounded(variance, panels.digits),
        ]
        for intercept, *slopes, variance in map(np.ndarray.tolist, own._rows)
    )
    columns = ["intercept", *parents, *more, "variance"]
    return panels.by_configuration(heading, own._discrete, columns, rows)


@described.register
def _process(own: GaussianProcess, heading: Label, panels: Panels) -> str:
    terms: list[tuple[Label, str]] = [
        (parent, "an offset for each state") for parent in own.parents if parent not in own.curves
    ]
    terms += [
        (parent, f"curve, length scale {rounded(curve.length_scale, panels.digits)}")
        for parent, curve in own.curves.items()
    ]
    if (n := len(terms) - panels.max_rows) > 0:
        terms[panels.max_rows :] = [(ELLIPSIS, f"{n:,} more")]
    noise = "noise", f"variance {rounded(own.variance, panels.digits)}"
    return _facts(heading, "Gaussian process", [*terms, noise])


@described.register
def _function(own: Distribution, heading: Label, panels: Panels) -> str:
    name = getattr(own.function, "__name__", "")
    facts = [("function", name)] if name.isidentifier() else []
    if own.states is not None:
        states, more = panels.first_columns(own.states)
        facts.append(("states", ", ".join(map(str, [*states, *more]))))
    return _facts(heading, "Distribution", facts)


@described.register
def _decision(own: Decision, heading: Label, panels: Panels) -> str:
    states, more = panels.first_columns(own.states)
    return _facts(heading, "Decision", [("choices", ", ".join(map(str, [*states, *more])))])


@described.register
def _utility(own: Utility, heading: Label, panels: Panels) -> str:
    rows = ([in_full(value)] for value in own.table.flat)
    return panels.by_configuration(heading, own.parents, ["utility"], rows)


def slopes_of(own: Conditional, digits: int) -> dict[Label, str]:
    """By continuous parent: its slope, or the least and greatest if discrete parents change it."""
    return {
        parent: " to ".join(dict.fromkeys(rounded(end(slope), digits) for end in (np.min, np.max)))
        for parent, slope in getattr(own, "slopes", {}).items()
    }


def _facts(heading: Label, kind: str, facts: list[tuple[Label, str]]) -> str:
    lines = [
        row([text(name, "left", style.MUTED), cell(""), text(fact, "left")]) for name, fact in facts
    ]
    rule = ["<hr/>"] * bool(lines)
    return panel(heading, [row([text(kind, "left", style.BLUE, colspan=3)]), *rule, *lines], 3)
