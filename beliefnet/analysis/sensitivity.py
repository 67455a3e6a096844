"""How one answer depends on each parameter of a network."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from beliefnet._arguments import check_integer, check_number
from beliefnet._arrays import Floats, Integers, check_size, starts
from beliefnet._labels import Label, check_known, listing, state_position
from beliefnet._progress import long_call
from beliefnet.analysis.covariation import Curves, curves_from, log_ends
from beliefnet.analysis.information import as_dict, has_unseen_rows, target_states
from beliefnet.analysis.parameter_rows import Rows, Slopes, parameter_name, rows_of, twin_position
from beliefnet.analysis.tornado import plot_tornado
from beliefnet.errors import ArgumentError, DataError, TooLargeError
from beliefnet.graph.dag import ancestral_set
from beliefnet.inference.chains import chained, ranks
from beliefnet.inference.engines.choice import engine_for
from beliefnet.inference.exact.derivatives import log_derivatives
from beliefnet.inference.exact.planner import MAX_TREE_SIZE, Planner
from beliefnet.inference.numbering import Evidence, Given, Likelihoods, NumberedNetwork
from beliefnet.network.conditional import Conditional
from beliefnet.network.validation import conditionals_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COPIES = 8  # of a number for each parameter and state of the target, at the peak


@long_call
def sensitivity(
    net: nx.DiGraph,
    target: Label,
    state: Label,
    evidence: Evidence = None,
    *,
    likelihoods: Likelihoods = None,
    max_size: int = MAX_TREE_SIZE,
    progress: bool = True,
) -> "Sensitivity":
    """How P(target = state | evidence) depends on each parameter, exactly, zeros included.

    When one entry of a table moves, the others of its row keep their proportions, or share equally
    if all were 0. All parameters together take one propagation for each state of the target.

    The parameters of a noisy gate are what each parent would cause on its own, `given` just that
    parent's state, and the leak, `given` nothing. Other options are as in `query`.

    >>> import beliefnet as bn
    >>> found = sensitivity(bn.datasets.load_asia(), "lung", "yes", {"xray": "yes", "dysp": "yes"})
    >>> found.to_frame().head(3).round(3)
         node state                        given  value  derivative
    0     tub   yes               {'asia': 'no'}   0.01      -6.187
    1     tub    no               {'asia': 'no'}   0.99       6.187
    2  either   yes  {'lung': 'no', 'tub': 'no'}   0.00      -6.185
    >>> round(found.flip("lung", "yes", {"smoke": "yes"}), 4)
    0.0591
    """
    conditionals = conditionals_of(net)
    states = target_states({n: own.states for n, own in conditionals.items()}, target, evidence)
    position = state_position(target, states, state)
    n_entries = sum(rows.table.size for own in conditionals.values() for rows in rows_of(own, {}))
    size, remedy = _COPIES * n_entries * len(states), "merge some states of the target"
    check_size("the sensitivities would need", size, max_size, remedy)
    totals, slopes = _slopes(net, conditionals, target, Given(evidence, likelihoods), max_size)
    if has_unseen_rows(conditionals):
        engine_for(net, max_size).query(target, Given(evidence, likelihoods))  # for its warning
    varied = [own for own in conditionals.values() if len(own.states or ()) > 1]
    blocks = [(own, rows) for own in varied for rows in rows_of(own, slopes)]
    idle = np.broadcast_to(totals[:, None], (2, len(states), n_entries))
    ends = [
        idle[..., : rows.table.size] if rows.slopes is None else log_ends(rows.table, rows.slopes)
        for _, rows in blocks
    ]
    values = np.concatenate([np.empty(0), *(rows.table for _, rows in blocks)], axis=None)
    log_evidence = float(np.logaddexp.reduce(totals))
    curves = curves_from(values, np.concatenate([idle[..., :0], *ends], axis=-1), log_evidence)
    probability = float(np.exp(totals[position] - log_evidence))
    blocks = [(own, rows._replace(slopes=None)) for own, rows in blocks]
    return Sensitivity(target, states[position], probability, position, blocks, curves)


def _slopes(
    net: nx.DiGraph,
    conditionals: Mapping[Label, Conditional],
    target: Label,
    given: Given,
    max_size: int,
) -> tuple[Floats, Slopes]:
    """Only the ancestors of the target and the evidence matter."""
    soft = given.likelihoods if isinstance(given.likelihoods, Mapping) else {}
    check_known(soft, net)
    needed = ancestral_set(net, [target, *as_dict(given.evidence), *soft])
    part, sweep = chained({n: own for n, own in conditionals.items() if n in needed}, ranks(net))
    network = NumberedNetwork(part)
    planner = Planner(network, max_size)
    planner.known_order = [network.numbers[node] for node in sweep] if network.partials else ()
    try:
        totals, found = log_derivatives(planner, network.findings(given), network.numbers[target])
    except TooLargeError as error:
        remedy = "give less evidence, or raise max_size"
        raise TooLargeError(error._problem, remedy=remedy, options=error._options) from None
    pairs = zip(network.cpts, found, strict=True)
    return totals, {own.node: (tuple(own.parents), slopes) for own, slopes in pairs}


class Sensitivity:
    """What `sensitivity` gives. `probability` is P(`target` = `state` | evidence) as things stand.

    A parameter is named by its node, its state and the states of the parents that are `given`.

    >>> import beliefnet as bn
    >>> found = sensitivity(bn.datasets.load_asia(), "lung", "yes", {"xray": "yes", "dysp": "yes"})
    >>> found.function("lung", "yes", {"smoke": "yes"})([0, 0.1, 1]).round(4)
    array([0.1157, 0.6213, 0.9726])
    """

    def __init__(
        self,
        target: Label,
        state: Label,
        probability: float,
        position: int,
        blocks: list[tuple[Conditional, Rows]],
        curves: Curves,
    ) -> None:
        self.target, self.state, self.probability = target, state, probability
        self._position, self._blocks, self._curves = position, blocks, curves
        self._starts = starts(rows.table.size for _, rows in blocks)

    def to_frame(self) -> pd.DataFrame:
        """Each parameter's value and the answer's derivative by it, steepest first."""
        derivative = self._curves.derivative(self._position)
        return self._frame(_ranked(-abs(derivative)), derivative=derivative)

    def function(
        self, node: Label, state: Label, given: Evidence = None
    ) -> Callable[[ArrayLike], Any]:
        """The answer as a function of one parameter, for a number from 0 to 1 or an array of them.

        It is NaN at a value that would make the evidence impossible.
        """
        curve = self._curves.of(self._number(node, state, given))

        def answer(value: ArrayLike) -> Any:
            if np.ndim(value) == 0:
                x = check_number("a parameter", np.asarray(value).item(), 0, 1)
                return float(curve.at(np.asarray(x), self._position))
            xs = np.asarray(value)
            if xs.dtype.kind not in "iuf" or not ((xs >= 0) & (xs <= 1)).all():
                raise ArgumentError(f"a parameter must be a number from 0 to 1; got {value!r}")
            return curve.at(xs.astype(np.float64), self._position)

        return answer

    def flip(
        self, node: Label, state: Label, given: Evidence = None, *, threshold: float | None = None
    ) -> float | None:
        """The nearest value of one parameter at which the answer flips, or None if there is none.

        There the target's state becomes, or stops being, the likeliest. With a `threshold`, its
        probability passes that instead.
        """
        (found,) = self._flips(self._curves.of([self._number(node, state, given)]), threshold)
        return None if np.isnan(found) else float(found)

    def flips(self, *, threshold: float | None = None) -> pd.DataFrame:
        """`flip` for each parameter that has one, beginning with that which has least far to go."""
        flip = self._flips(self._curves, threshold)
        order = _ranked(abs(flip - self._curves.value))
        return self._frame(order[~np.isnan(flip[order])], flip=flip)

    def swings(self, spread: float = 0.1) -> pd.DataFrame:
        """The answer with each parameter `lowered` and `raised` by `spread`, widest swing first.

        A parameter stays within 0 and 1. Of a row of two, whose swings are alike, one is listed.
        """
        check_number("spread", spread, 0, 1)
        values = self._curves.value
        ends = (
            self._curves.at((values + by).clip(0, 1), self._position) for by in (-spread, spread)
        )
        # An end that rules the evidence out is one at which the parameter has no effect.
        lowered, raised = (np.nan_to_num(own, nan=self.probability) for own in ends)
        is_twin = np.zeros(len(values), dtype=bool)
        for start, (own, rows) in zip(self._starts, self._blocks, strict=False):
            if (twin := twin_position(own)) is not None:
                is_twin[start + twin : start + rows.table.size : 2] = True
        order = _ranked(-abs(raised - lowered))
        return self._frame(order[~is_twin[order]], lowered=lowered, raised=raised)

    def plot(self, top: int = 10, *, spread: float = 0.1) -> "Figure":
        """A tornado plot of the `top` widest `swings`. It needs matplotlib."""
        swings = self.swings(spread).head(check_integer("top", top, 1))
        moving = swings[~np.isclose(swings["lowered"], swings["raised"], rtol=1e-11, atol=0)]
        owners = {own.node: own for own, _ in self._blocks}
        names = map(
            parameter_name,
            map(owners.__getitem__, moving["node"]),
            moving["state"],
            moving["given"],
        )
        moving = moving.set_axis(list(names))
        return plot_tornado(moving, f"{self.target} = {self.state}", self.probability, spread)

    def __repr__(self) -> str:
        answer = f"P({self.target!r} = {self.state!r}) = {self.probability:.4g}"
        return f"<Sensitivity of {answer} to {self._starts[-1]:,} parameters>"

    def _flips(self, curves: Curves, threshold: float | None) -> Floats:
        if threshold is None:
            return curves.flip(self._position)
        return curves.crossing(self._position, check_number("threshold", threshold, 0, 1))

    def _frame(self, order: Integers, **columns: Floats) -> pd.DataFrame:
        names = [
            (own.node, state, given)
            for own, rows in self._blocks
            for given in rows.conditions()
            for state in own.states or ()
        ]
        chosen = [names[number] for number in order.tolist()]
        labels = {
            heading: pd.Series(np.fromiter((own[i] for own in chosen), object), dtype=object)
            for i, heading in enumerate(["node", "state", "given"])
        }
        numbers = {"value": self._curves.value, **columns}
        return pd.DataFrame(labels | {heading: own[order] for heading, own in numbers.items()})

    def _number(self, node: Label, state: Label, given: Evidence) -> int:
        check_known([node], {own.node for own, _ in self._blocks})
        if given is not None and not isinstance(given, Mapping | pd.Series):
            raise ArgumentError(f"given must be a dict of parent: state; got {given!r}")
        seen = as_dict(given)
        mine = [i for i, (own, _) in enumerate(self._blocks) if own.node == node]
        own = self._blocks[mine[0]][0]
        named = seen.keys() & own.parents.keys()
        for i in mine:
            parents = self._blocks[i][1].parents
            if parents.keys() == named and (len(mine) == 1 or len(named) == len(seen)):
                axes, seen = {**parents, node: own.states or ()}, seen | {node: state}
                cell = [state_position(name, states, seen[name]) for name, states in axes.items()]
                return int(self._starts[i] + np.ravel_multi_index(cell, [*map(len, axes.values())]))
        if len(mine) > 1:
            raise DataError(
                f"a parameter of the gate {node!r} is given one of {listing(own.parents)}, or "
                f"nothing for the leak; got {given!r}"
            )
        absent = [parent for parent in own.parents if parent not in seen]
        raise DataError(f"a parameter of {node!r} needs a state for {listing(absent)} in given")


def _ranked(keys: Floats) -> Integers:
    """Least first. Those that differ only by rounding stay in the order of the tables."""
    mantissas, exponents = np.frexp(keys)
    return np.argsort(np.ldexp(mantissas.round(9), exponents), kind="stable")
