"""Renaming a node's states, and merging them."""

from collections.abc import Mapping
from functools import singledispatch

import networkx as nx
import numpy as np
from pandas.api.types import is_hashable

from beliefnet._arrays import Integers, integers
from beliefnet._labels import Label, Labels, listing, repeated, state_position
from beliefnet.editing.arcs import editable, put
from beliefnet.editing.families import Beliefs, refuse, regrouped
from beliefnet.errors import ArgumentError, InvalidNetworkError
from beliefnet.network.conditional import Conditional, checked_states
from beliefnet.network.cpt import CPT
from beliefnet.network.gate import Gate
from beliefnet.network.influence import Decision
from beliefnet.network.validation import validate


def relabel_states(net: nx.DiGraph, node: Label, mapping: Mapping[Label, Label]) -> nx.DiGraph:
    """A copy with states of `node` renamed, in its own table and in those of its children.

    States that `mapping` leaves out keep their names, and those that get one name are merged.
    Their probabilities add, and a child's rows for them are averaged, weighted as in `remove_arc`.

    >>> import beliefnet as bn
    >>> die = bn.from_cpts([CPT("die", [1, 2, 3, 4], [0.25] * 4)])
    >>> relabel_states(die, "die", {1: "low", 2: "low", 3: "low"}).nodes["die"]["cpt"].to_frame()
    die   low     4
    0    0.75  0.25
    """
    validate(net)
    edited, conditionals = editable(net, [node])
    states, groups = _grouped(conditionals[node], mapping)
    beliefs = Beliefs(net)
    children = [regrouped(conditionals[own], node, states, groups, beliefs) for own in net[node]]
    if states != conditionals[node].states:
        edited.nodes[node].pop("bins", None)
    return put(edited, [_with_states(conditionals[node], states, groups), *children])


def _grouped(own: Conditional, mapping: Mapping[Label, Label]) -> tuple[Labels, Integers]:
    """The new states, in the order of their first members, and the position of each old one."""
    if own.states is None:
        raise InvalidNetworkError(
            f"{own.node!r} is a {type(own).__name__}, which has no states to relabel",
            remedy="relabel renames the node itself",
        )
    if not isinstance(mapping, Mapping) or not all(map(is_hashable, mapping.values())):
        raise ArgumentError(f"mapping must be a dict of old state: new state; got {mapping!r}")
    places = [state_position(own.node, own.states, old) for old in mapping]
    if twice := repeated([own.states[place] for place in places]):
        raise ArgumentError(f"the mapping names the state {listing(twice)} more than once")
    names = (
        dict(enumerate(own.states)) | dict(zip(places, mapping.values(), strict=True))
    ).values()
    states = checked_states(own.node, list(dict.fromkeys(names)))
    return states, integers(map(states.index, names))


@singledispatch
def _with_states(own: Conditional, states: Labels, groups: Integers) -> Conditional:
    refuse(own, "have its states relabelled")


@_with_states.register
def _table(own: CPT, states: Labels, groups: Integers) -> CPT:
    members = groups[:, None] == np.arange(len(states))
    counts, prior = own.counts, own.prior
    if counts is not None and len(states) < len(groups):
        # The table must stay its counts plus one pseudo-count, and a merged state has had several.
        counts = counts @ members + (prior or 0) * (members.sum(axis=0) - 1)
    return CPT(own.node, states, own.table @ members, own.parents, counts=counts, prior=prior)


@_with_states.register
def _gate(own: Gate, states: Labels, groups: Integers) -> Conditional:
    """The highest of merged grades is the merged highest, so long as they were neighbours."""
    if (np.diff(groups) < 0).any():
        return _table(own.to_cpt(), states, groups)
    members = groups[:, None] == np.arange(len(states))
    leak, *links = (own._by_state(own._by_state(p) @ members) for p in (own._leak, *own._links))
    return own._like(states=states, links=links, leak=leak)


@_with_states.register
def _decision(own: Decision, states: Labels, groups: Integers) -> Decision:
    return Decision(own.node, states, own.parents)
