"""The engine for networks with noisy gates.

The junction tree of a whole diagnostic network is out of reach, but that of one case is not. So
each question gets the part of the network that bears on it, with its gates as chains.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import check_integer
from beliefnet._arrays import BLANK, Floats
from beliefnet._labels import Label, check_known
from beliefnet._parallel import counted
from beliefnet.errors import TooLargeError, quietly, warns_once
from beliefnet.inference.cases import check_column_names, encode_cases
from beliefnet.inference.chains import as_tables, chained
from beliefnet.inference.engines.discrete import DiscreteEngine
from beliefnet.inference.engines.hybrid import HybridEngine
from beliefnet.inference.exact.planner import MAX_TREE_SIZE
from beliefnet.inference.mixed import MixedNetwork
from beliefnet.inference.numbering import Evidence, Given
from beliefnet.inference.optimum.best_state import Patience
from beliefnet.inference.unseen import UnseenRows, some_draws
from beliefnet.network.conditional import Conditional, Values
from beliefnet.network.editing import intervene
from beliefnet.network.gate import Gate
from beliefnet.network.interventions import is_soft
from beliefnet.network.noisy_max import NoisyMax
from beliefnet.network.noisy_or import NoisyOr
from beliefnet.tables.columns import columns_of

# Up to these, the gates that were not observed share a tree with the evidence.
_FEW_LINKS, _SMALL_TREE = 2_000, 10**7


class GateEngine:
    kinds: ClassVar[tuple[type[Conditional], ...]] = (*HybridEngine.kinds, NoisyOr, NoisyMax)

    def __init__(self, net: nx.DiGraph) -> None:
        self.net, self.network = net, MixedNetwork(net)
        self._max_size = MAX_TREE_SIZE
        self._forced: Mapping[Label, Label] = {}
        self._latest: dict[tuple[int, ...], DiscreteEngine] = {}

    def varied(self, max_size: int | None, do: Evidence) -> Self:
        engine = copy.copy(self) if do is None else type(self)(intervene(self.net, do))
        limit = self._max_size if max_size is None else max_size
        engine._max_size = check_integer("max_size", limit, 1)
        if do is not None:
            before = self.net.nodes(data="cpt")
            engine._forced = {n: own for n, own in do.items() if not is_soft(before[n], own)}
        return engine

    def prepare(self) -> int:
        """The evidence decides what a gate without children costs, so those get no plan."""
        self.net, network = self.net.copy(), self.network
        leaves = [own for own in self._gates().values() if not self.net.succ[own.node]]
        others = set(range(len(network))) - {network.numbers[own.node] for own in leaves}
        n_parameters = sum(link.size for own in leaves for link in (own._leak, *own._links))
        return self._part(others).prepare() + n_parameters

    def query(self, variables: Any, given: Given) -> Any:
        targets = self.network.numbered(variables)
        return self._part([*targets, *self._seen(given)]).query(variables, given)

    @warns_once
    def marginals(self, variables: Any, given: Given) -> Mapping[Label, Any]:
        network, seen = self.network, self._seen(given)
        targets = network.in_graph_order if variables is None else network.numbered(variables)
        beyond = self._beyond(seen, targets)
        if sum(len(network.parents[i]) for i in beyond) <= _FEW_LINKS:
            limit = min(self._max_size, _SMALL_TREE) if beyond else self._max_size
            try:
                part = self._part([*targets, *seen]).varied(limit, None)
                return part.marginals(self._names(targets), given)
            except TooLargeError:
                if not beyond:
                    raise
        found = self._one_by_one(targets, beyond, seen, given)
        return {node: found[node] for node in self._names(targets)}

    def most_probable(
        self, variables: Any, given: Given, patience: Patience | None = None
    ) -> dict[Label, Label]:
        network = self.network
        if variables is None:
            free = (network.findings(given).observed < 0) & (network.observed(self._forced) < 0)
            variables = self._names(i for i in network.in_graph_order if free[i]) or None
        targets = [] if variables is None else network.numbered(variables)
        try:
            best = self._part([*targets, *self._seen(given)]).most_probable(variables, given)
        except TooLargeError:
            if patience is None or network.is_continuous.any():
                raise
            # The search sums nothing out, so it serves only if no gate needs a chain.
            best = DiscreteEngine(as_tables(self.net)).most_probable(variables, given, patience)
        return {node: best[node] for node in self._names(targets)}

    def log_evidence(self, given: Given) -> float:
        return self._part(self._seen(given)).log_evidence(given)

    def sample(self, n: int, given: Given, rng: np.random.Generator) -> pd.DataFrame:
        network, seen = self.network, self._seen(given)
        values: dict[int, Values] = {}
        if seen:
            for node, column in columns_of(quietly(self._part(seen).sample)(n, given, rng)).items():
                number = network.numbers[node]
                values[number] = np.asarray(
                    column if network.is_continuous[number] else column.cat.codes
                )
        for number in counted(sorted(set(range(len(network))) - values.keys())):
            network.draw_forward([number], values, n, rng)
            values[number] = network.typed(number, values[number])
        if unseen := UnseenRows(network):
            some = np.array([values[i][some_draws(n)] for i in range(len(network))])
            unseen.check_draws(network.codes(some.T), None)
        return network.mixed_frame(values, pd.RangeIndex(n))

    def log_likelihood(self, data: pd.DataFrame, on_unknown: str) -> "pd.Series[float]":
        network = self.network
        rows, nodes = self._filled(data)
        is_plain = not network.is_continuous[nodes].any() and not UnseenRows(network)
        if is_plain and len(nodes) == rows.shape[1]:
            codes = encode_cases(network, rows, on_unknown)
            if (codes[nodes] != BLANK).all():  # so there is nothing to sum out
                terms = (
                    network.log_density(i, codes[i], [*codes[list(network.parents[i])]])
                    for i in nodes
                )
                return pd.Series(sum(terms, np.zeros(len(rows))), rows.index, name="log_likelihood")
        return self._part(nodes).log_likelihood(rows, on_unknown)

    @warns_once
    def impute(self, data: pd.DataFrame, on_unknown: str, on_impossible: str) -> pd.DataFrame:
        numbers = self.network.numbers
        check_column_names(self.network, columns_of(data), None)
        part = self._part(numbers[name] for name in data if name in numbers)
        return part.impute(data, on_unknown, on_impossible)

    def predict(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> "pd.Series[Any]":
        rows, nodes = self._filled(data, target)
        return self._part(nodes).predict(rows, target, on_unknown, on_impossible)

    def predict_proba(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> pd.DataFrame:
        rows, nodes = self._filled(data, target)
        return self._part(nodes).predict_proba(rows, target, on_unknown, on_impossible)

    def _part(self, numbers: Iterable[int]) -> DiscreteEngine:
        """An engine for these nodes and their ancestors. The latest is kept."""
        network = self.network
        kept = tuple(network.relevant(numbers))
        if (engine := self._latest.get(kept)) is None:
            conditionals = {network.nodes[i]: network.cpts[i] for i in kept}
            net, sweep = chained(conditionals, network.numbers)
            is_hybrid = network.is_continuous[list(kept)].any()
            engine = (HybridEngine if is_hybrid else DiscreteEngine)(net)
            engine.planner.known_order = [engine.network.numbers[node] for node in sweep]
            self._latest.clear()
            self._latest[kept] = engine
        return engine.varied(self._max_size, None)

    def _filled(self, data: pd.DataFrame, *targets: Label) -> tuple[pd.DataFrame, list[int]]:
        """The columns that say anything, and the nodes that bear on those and on a target."""
        numbers = self.network.numbers
        check_known(targets, numbers)
        check_column_names(self.network, columns_of(data), numbers[targets[0]] if targets else None)
        filled = data.notna().any().to_numpy()
        used = [own and name in numbers for name, own in zip(data, filled, strict=True)]
        rows = data.loc[:, used]
        return rows, self.network.relevant(numbers[node] for node in [*rows, *targets])

    def _seen(self, given: Given) -> list[int]:
        observed, soft = self.network.findings(given)
        return [*np.flatnonzero(observed >= 0).tolist(), *soft]

    def _names(self, numbers: Iterable[int]) -> list[Label]:
        return [self.network.nodes[i] for i in numbers]

    def _gates(self) -> dict[int, Gate]:
        return {i: own for i, own in enumerate(self.network.cpts) if isinstance(own, Gate)}

    def _beyond(self, seen: Sequence[int], targets: Sequence[int]) -> set[int]:
        """The gates that matter to the targets and not to the evidence, and what follows them."""
        network, gates, beyond = self.network, self._gates(), set[int]()
        for number in sorted(set(network.relevant(targets)) - set(network.relevant(seen))):
            if number in gates or not beyond.isdisjoint(network.parents[number]):
                beyond.add(number)
        return beyond

    def _one_by_one(
        self, targets: Sequence[int], beyond: set[int], seen: Sequence[int], given: Given
    ) -> dict[Label, Any]:
        """Marginals for which the gates `beyond` the evidence never share a tree."""
        network, gates = self.network, self._gates()
        next_to = [i for i in targets if i in beyond and beyond.isdisjoint(network.parents[i])]
        causes = sorted({cause for i in next_to for cause in network.parents[i]})
        near = list(dict.fromkeys([*(i for i in targets if i not in beyond), *causes]))
        found: dict[Label, Any] = {}
        if near:
            with suppress(TooLargeError):
                part = self._part([*near, *seen])
                found |= part.marginals(self._names(near), given)
                if type(part) is DiscreteEngine:
                    rows = _from_causes(part, [gates[i] for i in next_to], given)
                    for i, row in zip(next_to, rows, strict=True):
                        found[network.nodes[i]] = network.series(i, row)
        for node in self._names(targets):
            if node not in found:
                found[node] = self.query(node, given)
        return found


def _from_causes(part: DiscreteEngine, gates: Sequence[Gate], given: Given) -> list[Floats]:
    """The posteriors of gates outside `part`, whose parents are in it.

    P(at most a level) is the mean of a product with a term for each parent, which adds no arc.
    """
    numbers, rows = part.network.numbers, []
    causes = sorted({numbers[parent] for gate in gates for parent in gate.parents})
    mean_of = part._conditioned(causes, given).means_of_products()
    for gate in gates:
        links = zip(gate.parents, gate._links, strict=True)
        terms = {numbers[parent]: link.cumsum(axis=1) for parent, link in links}
        at_most = [
            leak * mean_of({cause: own[:, level] for cause, own in terms.items()})
            for level, leak in enumerate(gate._leak.cumsum()[:-1])
        ]
        rows.append(gate._by_state(np.diff([0, *at_most, 1]).clip(0)))
    return rows
