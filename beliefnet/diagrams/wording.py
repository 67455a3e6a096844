"""What a figure calls nodes and states: captions, and bins as ranges. All of it is plain text."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import networkx as nx
import pandas as pd

from beliefnet._labels import Label, check_known, is_single
from beliefnet.diagrams.bin_edges import edge_texts
from beliefnet.errors import ArgumentError
from beliefnet.graph.slices import name_of, slice_of
from beliefnet.tables.cells import parse_intervals

Captions: TypeAlias = Mapping[Label, Any] | Callable[[Label], Any] | bool | None


def captions_of(g: nx.Graph, wanted: Captions) -> dict[Label, str]:
    """The caption of each node that has one, by the option `captions`.

    In a dynamic network a name stands for its node in every slice.

    >>> g = nx.DiGraph([("bp", "cva")])
    >>> g.nodes["cva"]["title"] = "Stroke"
    >>> captions_of(g, {"bp": "Blood pressure"}), captions_of(g, True)
    ({'bp': 'Blood pressure'}, {'cva': 'Stroke'})
    """
    if wanted is None or wanted is False:
        return {}
    if wanted is True:
        found = {node: title for node, title in g.nodes(data="title") if title}
        if not found:
            raise ArgumentError('no node has a "title"; give captions as a dict of node: text')
    elif isinstance(wanted, Mapping | pd.Series):
        given = dict(wanted.items())
        check_known(given, nodes_and_names(g))
        found = {node: given.get(node, given.get(name_of(node))) for node in g}
    elif callable(wanted):
        found = {node: wanted(node) for node in g}
    else:
        raise ArgumentError(
            "captions must be a dict of node: text, a function of a node, or True for the nodes' "
            f"titles; got {wanted!r}"
        )
    for node, text in found.items():
        if not is_single(text):
            raise ArgumentError(
                f"the caption of {node!r} must be text, with \\n between lines; got {text!r}"
            )
    return {node: str(text) for node, text in found.items() if not pd.isna(text)}


def nodes_and_names(g: nx.Graph) -> dict[Label, list[Label]]:
    """The nodes that each label stands for: itself, or else a name's in every slice."""
    meant = {node: [node] for node in g}
    for node in g:
        if slice_of(node) is not None and name_of(node) not in g:
            meant.setdefault(name_of(node), []).append(node)
    return meant


def state_labels(states: Iterable[Label]) -> list[str]:
    """All the states of one node, as text. A bin with no name of its own is a range.

    >>> state_labels(pd.IntervalIndex.from_breaks([-math.inf, 2.4837, 4.1291, math.inf]))
    ['≤ 2.5', '2.5 – 4.1', '> 4.1']
    >>> state_labels(pd.IntervalIndex.from_breaks([0, 18, 65], closed="left"))
    ['0 – < 18', '18 – < 65']
    """
    states = _with_bins(list(states))
    bins = [state for state in states if isinstance(state, pd.Interval)]
    texts = _edges_of(bins)
    # An unbounded bin shows which side all are closed on, and then the others need not.
    sides = {own.closed for own in bins}
    is_told = sides in ({"left"}, {"right"}) and any(len(_ends(own)) == 1 for own in bins)
    return [
        _range(own, texts, is_told) if isinstance(own, pd.Interval) else str(own) for own in states
    ]


def statement(name: Label, state: Label, states: Sequence[Label] = ()) -> str:
    """That a node is in one of its `states`.

    >>> statement("rain", "yes"), statement("age", pd.Interval(18, 65))
    ('rain = yes', '18 < age ≤ 65')
    """
    if isinstance(state, str) and state in states:
        state, states = (read := _with_bins(list(states)))[states.index(state)], read
    if not isinstance(state, pd.Interval):
        return f"{name} = {state}"
    texts = _edges_of([own for own in (state, *states) if isinstance(own, pd.Interval)])
    if len(ends := _ends(state)) < 2 or state.left == state.right:
        return f"{name} {'' if len(ends) == 1 else '= '}{_range(state, texts, False)}"
    above, below = ("≤" if closed else "<" for closed in (state.closed_left, state.closed_right))
    return f"{texts[state.left]} {above} {name} {below} {texts[state.right]}"


def _with_bins(states: list[Label]) -> list[Label]:
    """Most model files keep bins only as text. Texts that do not join up may be pairs."""
    are_texts = len(states) > 1 and all(type(own) is str for own in states)
    if not (bins := parse_intervals(states) if are_texts else None):
        return states
    steps = pairwise(sorted(bins))
    join_up = all(a.right == b.left and a.closed_right != b.closed_left for a, b in steps)
    return bins if join_up else states


def _ends(own: "pd.Interval[Any]") -> list[Any]:
    return [end for end in (own.left, own.right) if end not in (-math.inf, math.inf)]


def _edges_of(bins: list["pd.Interval[Any]"]) -> dict[Any, str]:
    return edge_texts({end for own in bins for end in _ends(own)})


def _range(own: "pd.Interval[Any]", texts: Mapping[Any, str], is_told: bool) -> str:
    low, high = texts.get(own.left), texts.get(own.right)
    if low is None:
        return "any" if high is None else f"{'≤' if own.closed_right else '<'} {high}"
    if high is None:
        return f"{'≥' if own.closed_left else '>'} {low}"
    if own.closed == "both" and low == high:
        return low
    above, below = "> " * (own.open_left and not is_told), "< " * (own.open_right and not is_told)
    return f"{above}{low} \N{EN DASH} {below}{high}"
