"""What each kind of conditional becomes when it gains or loses a parent, or a parent's states."""

from collections.abc import Mapping, Sequence
from functools import singledispatch
from typing import Any, NoReturn

import networkx as nx
import numpy as np

from beliefnet._arrays import Floats, Integers
from beliefnet._labels import Label, Labels
from beliefnet.editing.regressions import rows_over, with_rows, without_regressor
from beliefnet.errors import InvalidNetworkError, TooLargeError, quietly
from beliefnet.inference.engines.choice import engine_for
from beliefnet.inference.numbering import Given
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT, check_table_size
from beliefnet.network.gate import Gate
from beliefnet.network.gaussian_process import GaussianProcess
from beliefnet.network.linear_gaussian import LinearGaussian


class Beliefs:
    """The distribution of the network before the edit, which weighs what an edit averages."""

    def __init__(self, net: nx.DiGraph) -> None:
        self._net = net

    @quietly
    def query(self, nodes: Sequence[Label], evidence: Mapping[Label, Label] | None = None) -> Any:
        """Only ancestors matter, so a decision or a nonlinear node elsewhere is no obstacle."""
        asked = [*nodes, *(evidence or ())]
        needed = set(asked).union(*(nx.ancestors(self._net, node) for node in asked))
        part = nx.subgraph_view(self._net, filter_node=needed.__contains__).copy()
        try:
            return engine_for(part, None).query(list(nodes), Given(evidence, None))
        except (InvalidNetworkError, TooLargeError) as error:
            problem = f"this edit takes an average by exact inference, and {error._problem}"
            raise type(error)(problem.partition("; use ")[0], remedy=BY_HAND) from None

    def joint(self, nodes: Mapping[Label, Labels]) -> Floats:
        return np.asarray(self.query(list(nodes))).reshape(*map(len, nodes.values()))

    def mixing(self, parents: Mapping[Label, Labels], parent: Label, groups: Integers) -> Floats:
        """P(state | its group, the other parents), with axes for those, the group and the state.

        Where the condition is impossible, the others are left out; and then the shares are equal.
        """
        inside = groups == np.arange(groups.max() + 1)[:, None]
        joint = np.moveaxis(self.joint(parents), list(parents).index(parent), -1)
        shares = inside / inside.sum(axis=1, keepdims=True)
        for weights in (joint.reshape(-1, len(groups)).sum(axis=0), joint):
            cells = weights[..., None, :] * inside
            totals = cells.sum(axis=-1, keepdims=True)
            shares = np.where(totals > 0, cells / np.where(totals > 0, totals, 1), shares)
        return np.asarray(shares)


BY_HAND = "edit the graph with networkx, and give the node a new conditional"


def refuse(own: Conditional, edit: str) -> NoReturn:
    raise InvalidNetworkError(
        f"{own.node!r} is a {type(own).__name__}, which cannot {edit}", remedy=BY_HAND
    )


@singledispatch
def with_parent(own: Conditional, parent: Conditional, max_size: int) -> Conditional:
    """The same distribution in every state of one more parent."""
    refuse(own, "take a parent that has no effect")


@with_parent.register
def _table_with(own: CPT, parent: Conditional, max_size: int) -> CPT:
    states = states_of(parent, own)
    shape = (*own.table.shape[:-1], len(states), len(own.states))
    check_table_size(own.node, shape, max_size)
    table = np.broadcast_to(own.table[..., None, :], shape)
    return CPT(own.node, own.states, table, {**own.parents, parent.node: states})


@with_parent.register
def _gate_with(own: Gate, parent: Conditional, max_size: int) -> Gate:
    return own._with_parent(parent.node, states_of(parent, own))


@with_parent.register
def _regression_with(own: LinearGaussian, parent: Conditional, max_size: int) -> LinearGaussian:
    discrete, regressors = own._discrete, list(own.slopes)
    if parent.states is None:
        regressors.append(parent.node)
    else:
        discrete[parent.node] = parent.states
    check_table_size(own.node, [*map(len, discrete.values()), len(regressors) + 2], max_size)
    return with_rows(own.node, rows_over(own, discrete, regressors), discrete, regressors)


@singledispatch
def without_parent(own: Conditional, parent: Label, beliefs: Beliefs) -> Conditional:
    """Averaged over one parent."""
    refuse(own, "be averaged over a parent")


@without_parent.register
def _table_without(own: CPT, parent: Label, beliefs: Beliefs) -> CPT:
    one = _table_regrouped(own, parent, (None,), np.zeros(len(own.parents[parent]), int), beliefs)
    others = {name: states for name, states in own.parents.items() if name != parent}
    return CPT(own.node, own.states, one.table.reshape(-1, len(own.states)), others)


@without_parent.register
def _gate_without(own: Gate, parent: Label, beliefs: Beliefs) -> Gate:
    return own._without_parent(parent, beliefs.joint({parent: own.parents[parent]}))


@without_parent.register
def _regression_without(own: LinearGaussian, parent: Label, beliefs: Beliefs) -> LinearGaussian:
    if (states := own.parents[parent]) is None:
        return without_regressor(own, parent, beliefs.query)
    one = _regression_regrouped(own, parent, (None,), np.zeros(len(states), int), beliefs)
    others = {name: states for name, states in own._discrete.items() if name != parent}
    return with_rows(own.node, one._rows, others, list(own.slopes))


@singledispatch
def regrouped(
    own: Conditional, parent: Label, states: Labels, groups: Integers, beliefs: Beliefs
) -> Conditional:
    """With new `states` for a parent. `groups` has the position among them of each old one."""
    refuse(own, f"follow a change in the states of its parent {parent!r}")


@regrouped.register
def _table_regrouped(
    own: CPT, parent: Label, states: Labels, groups: Integers, beliefs: Beliefs
) -> CPT:
    parents, axis = {**own.parents, parent: states}, list(own.parents).index(parent)
    if len(states) == len(groups):
        return CPT(own.node, own.states, own.table, parents, counts=own.counts, prior=own.prior)
    if (table := if_alike(own.table, axis, groups)) is None:
        mixed = beliefs.mixing(own.parents, parent, groups) @ np.moveaxis(own.table, axis, -2)
        table = np.moveaxis(mixed, -2, axis)
    return CPT(own.node, own.states, table, parents)


@regrouped.register
def _gate_regrouped(
    own: Gate, parent: Label, states: Labels, groups: Integers, beliefs: Beliefs
) -> Gate:
    if len(states) == len(groups):
        return own._with(parents={**own.parents, parent: states})
    mixing = beliefs.mixing({parent: own.parents[parent]}, parent, groups)
    return own._with_parent_states(parent, states, mixing)


@regrouped.register
def _regression_regrouped(
    own: LinearGaussian, parent: Label, states: Labels, groups: Integers, beliefs: Beliefs
) -> LinearGaussian:
    discrete, regressors = own._discrete, list(own.slopes)
    rows = if_alike(rows_over(own, discrete, regressors), list(discrete).index(parent), groups)
    if rows is None:
        raise InvalidNetworkError(
            f"{own.node!r} has a different regression in states of {parent!r} that would be "
            "merged, and a mixture of normals is no LinearGaussian",
            remedy="edit the graph with networkx, and fit it again",
        )
    moments = own.moments if len(states) == len(groups) else None
    return with_rows(own.node, rows, discrete | {parent: states}, regressors, moments)


@regrouped.register
def _process_regrouped(
    own: GaussianProcess, parent: Label, states: Labels, groups: Integers, beliefs: Beliefs
) -> GaussianProcess:
    if len(states) < len(groups):
        refuse(own, f"be averaged over states of {parent!r}")
    given = {name: listed for name, listed in own.parents.items() if listed} | {parent: states}
    return GaussianProcess(own.node, own.curves, own.variance, own.weights, own.covariance, given)


def if_alike(array: Floats, axis: int, groups: Integers) -> Floats | None:
    """One slice for each group, if there is nothing to average."""
    firsts = array.take(np.unique(groups, return_index=True)[1], axis)
    return firsts if np.array_equal(firsts.take(groups, axis), array) else None


def states_of(parent: Conditional, child: Conditional) -> Labels:
    if parent.states is None:
        raise InvalidNetworkError(
            f"the {type(child).__name__} {child.node!r} cannot have the continuous parent "
            f"{parent.node!r}",
            remedy=f"bin {parent.node!r}",
        )
    return parent.states
