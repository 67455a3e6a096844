"""The engine for networks with a `GaussianProcess` or a `Distribution`.

Nothing can be summed out of those exactly. It gives what needs no sum, and refuses the rest.
"""

import copy
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn, Self

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arrays import Booleans, Floats
from beliefnet._labels import Label, check_known, listing
from beliefnet.errors import ArgumentError, InvalidNetworkError
from beliefnet.inference.cases import best_states, check_cases_possible, read_cases
from beliefnet.inference.engines.gated import GateEngine
from beliefnet.inference.mixed import MixedNetwork
from beliefnet.inference.numbering import Evidence, Given
from beliefnet.inference.witnesses import with_witnesses
from beliefnet.network.conditional import Conditional, Values
from beliefnet.network.editing import intervene


class NonlinearEngine:
    kinds: ClassVar[tuple[type[Conditional], ...]] = (Conditional,)

    def __init__(self, net: nx.DiGraph) -> None:
        self.net, self.network = net, MixedNetwork(net)

    def varied(self, max_size: int | None, do: Evidence) -> Self:
        return copy.copy(self) if do is None else type(self)(intervene(self.net, do))

    def _refuse(self, *_: Any, need: str = "") -> NoReturn:
        curved = {
            cpt.node: type(cpt).__name__
            for cpt in self.network.cpts
            if not isinstance(cpt, GateEngine.kinds)
        }
        kinds = " or a ".join(sorted(set(curved.values())))
        raise InvalidNetworkError(
            f"there is no exact answer{need}, since {listing(curved, 6)} is a {kinds}; use "
            "likelihood_weighting or gibbs, which sample it"
        )

    prepare = query = marginals = most_probable = impute = _refuse

    def log_evidence(self, given: Given) -> float:
        engine, case = self._with_case(given)
        return float(engine._log_joint(case)[0])

    def sample(self, n: int, given: Given, rng: np.random.Generator) -> pd.DataFrame:
        engine, case = self._with_case(given)
        network = engine.network
        if engine._log_joint(case)[0] == -np.inf:
            raise network.impossible_case(case[0])
        blank = np.isnan(case[0])
        values = {
            i: network.typed(i, case[:, i].repeat(n)) for i in np.flatnonzero(~blank).tolist()
        }
        network.draw_forward(np.flatnonzero(blank).tolist(), values, n, rng)
        return network.mixed_frame(values, pd.RangeIndex(n))

    def log_likelihood(self, data: pd.DataFrame, on_unknown: str) -> "pd.Series[float]":
        logs = self._log_joint(read_cases(self.network, data, on_unknown))
        return pd.Series(logs, data.index, name="log_likelihood")

    def predict(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> "pd.Series[Any]":
        network = self.network
        check_known([target], network.numbers)
        if not network.is_continuous[number := network.numbers[target]]:
            return best_states(self.predict_proba(data, target, on_unknown, on_impossible)).rename(
                target
            )
        cases = read_cases(network, data, on_unknown, number)
        below = [network.numbers[node] for node in nx.descendants(self.net, target)]
        if (
            np.isnan(cases[:, list(network.parents[number])]).any()
            or not np.isnan(cases[:, below]).all()
        ):
            self._refuse(
                need=f" unless the rows have all the parents of {target!r} and no descendant"
            )
        parents = self._values(cases, network.parents[number], np.ones(len(cases), np.bool_))
        return pd.Series(network.cpts[number]._mean(parents, len(cases)), data.index, name=target)

    def predict_proba(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> pd.DataFrame:
        network = self.network
        check_known([target], network.numbers)
        if network.is_continuous[number := network.numbers[target]]:
            raise ArgumentError(f"{target!r} is continuous, and has no states; use predict")
        cases, logs = read_cases(network, data, on_unknown, number), []
        for state in range(network.n_states[number]):
            cases[:, number] = state
            logs.append(self._log_joint(cases))
        with np.errstate(invalid="ignore"):  # an impossible row gives NaN
            posteriors = np.exp(logs - np.logaddexp.reduce(logs, axis=0)).T
        check_cases_possible(data, np.isnan(posteriors[:, 0]), on_impossible)
        return pd.DataFrame(posteriors, data.index, network.index(number))

    def _with_case(self, given: Given) -> tuple[Self, Floats]:
        """The evidence as a case, and the engine that has a node for each part of it."""
        if given.likelihoods:
            self._refuse(need=" with likelihoods")
        net, evidence = with_witnesses(self.net, given.evidence)
        engine = self if net is self.net else type(self)(net)
        return engine, engine.network.case(evidence)[None]

    def _log_joint(self, cases: Floats) -> Floats:
        network, seen, total = self.network, ~np.isnan(cases), np.zeros(len(cases))
        for number in np.flatnonzero(seen.any(axis=0)).tolist():
            rows, family = seen[:, number], network.factors[number].scope
            if not seen[:, list(family)][rows].all():
                self._refuse(need=f" where {network.nodes[number]!r} is known and a parent is not")
            *parents, own = self._values(cases, family, rows)
            total[rows] += network.log_density(number, own, parents)
        return total

    def _values(self, cases: Floats, numbers: Sequence[int], rows: Booleans) -> list[Values]:
        return [self.network.typed(i, cases[rows, i]) for i in numbers]
