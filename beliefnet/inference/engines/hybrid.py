"""The engine for linear Gaussian nodes, alone or under tables: labels in, labels out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from beliefnet._arrays import Floats, integers
from beliefnet._labels import Label, check_known, is_single, label_index, listing
from beliefnet.errors import ArgumentError, warns_once
from beliefnet.inference.cases import check_cases_possible, filled_column, read_cases, stand_ins
from beliefnet.inference.density import MAX_COMPONENTS, Density, mixture_moments
from beliefnet.inference.engines.discrete import DiscreteEngine
from beliefnet.inference.exact.batches import Chunk, Question
from beliefnet.inference.factor_graph import Scope
from beliefnet.inference.gaussian.mixtures import Mixture
from beliefnet.inference.gaussian.network import HybridNetwork
from beliefnet.inference.gaussian.strong_tree import Asked, StrongTree, strong_trees
from beliefnet.inference.numbering import Given
from beliefnet.inference.optimum.best_state import Patience
from beliefnet.inference.unseen import some_draws
from beliefnet.network.conditional import Conditional, Values, configuration_index
from beliefnet.network.cpt import CPT
from beliefnet.network.linear_gaussian import LinearGaussian


class HybridEngine(DiscreteEngine):
    kinds: ClassVar[tuple[type[Conditional], ...]] = (CPT, LinearGaussian)
    _numbering = HybridNetwork
    network: HybridNetwork

    def prepare(self) -> int:
        """The evidence decides which continuous nodes are tied, so only the tables get a plan."""
        return super().prepare() + len(self.network.regressions.parameters)

    def query(self, variables: Any, given: Given) -> Any:
        network = self.network
        discrete, continuous = self._by_kind(network.numbered(variables))
        if discrete and continuous:
            raise ArgumentError(
                f"{listing([network.nodes[i] for i in discrete])} has states and "
                f"{listing([network.nodes[i] for i in continuous])} is continuous; ask for each "
                "kind by itself, and see a Density's components for its mean in each state"
            )
        joints, mixtures = self._posteriors(
            [discrete] * bool(discrete), [continuous] * bool(continuous), given
        )
        if continuous:
            return self._density(continuous, mixtures[continuous], is_single(variables))
        asked = variables if is_single(variables) else [network.nodes[i] for i in discrete]
        return network.joint_series(asked, joints[0])

    def marginals(self, variables: Any, given: Given) -> Mapping[Label, Any]:
        network = self.network
        targets = network.in_graph_order if variables is None else network.numbered(variables)
        discrete, continuous = ([(i,) for i in own] for own in self._by_kind(targets))
        joints, mixtures = self._posteriors(discrete, continuous, given)
        found: dict[int, Any] = {own[0]: self._density(own, mixtures[own]) for own in continuous}
        found |= {i: network.series(i, own) for (i,), own in zip(discrete, joints, strict=True)}
        return {network.nodes[i]: found[i] for i in targets}

    @warns_once
    def most_probable(
        self, variables: Any, given: Given, patience: Patience | None = None
    ) -> dict[Label, Label]:
        network, (case, soft) = self.network, self._case(given)
        if variables is None:
            free = (network.findings(given).observed < 0) & (network.observed(self._forced) < 0)
            targets = [i for i in network.in_graph_order if free[i]]
        else:
            targets = network.numbered(variables)
        discrete, continuous = self._by_kind(targets)
        self._answered(case, Question(targets), Asked(soft=soft))
        self._maximise(case, discrete, soft)
        case[:, continuous] = self._means(case, continuous, soft)[0]
        return {
            network.nodes[i]: float(case[0, i])
            if i in network.switches
            else network.states[i][int(case[0, i])]
            for i in targets
        }

    def log_evidence(self, given: Given) -> float:
        case, soft = self._case(given)
        return float(self._answered(case, Question([]), Asked(soft=soft))[1].log_totals[0])

    def sample(self, n: int, given: Given, rng: np.random.Generator) -> pd.DataFrame:
        network, (case, soft) = self.network, self._case(given)
        tree, chunk = self._answered(case, Question([]), Asked(soft=soft), checked=False)
        values: dict[int, Values] = {
            i: network.typed(i, case[:, i].repeat(n))
            for i in np.flatnonzero(~np.isnan(case[0])).tolist()
        }
        values |= tree.draw(chunk, n, rng)
        network.draw_forward([i for i in range(len(network)) if i not in values], values, n, rng)
        if self._unseen:
            some = np.array([values[i][some_draws(n)] for i in range(len(network))])
            self._unseen.check_draws(network.codes(some.T), None)
        return network.mixed_frame(values, pd.RangeIndex(n))

    def predict(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> "pd.Series[Any]":
        check_known([target], self.network.numbers)
        if not self.network.is_continuous[number := self.network.numbers[target]]:
            return super().predict(data, target, on_unknown, on_impossible)
        means, possible = self._means(self._cases(data, on_unknown, number), (number,))
        check_cases_possible(data, ~possible, on_impossible)
        return pd.Series(means[:, 0], data.index, name=target)

    def predict_proba(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> pd.DataFrame:
        network = self.network
        check_known([target], network.numbers)
        if network.is_continuous[number := network.numbers[target]]:
            raise ArgumentError(
                f"{target!r} is continuous, and has no states; use predict or query"
            )
        cases = self._cases(data, on_unknown, number)
        posteriors = np.empty((len(data), network.n_states[number]))
        for _, chunk in self._chunks(cases, Question([number], (number,), keep_last=True), Asked()):
            logs = chunk.final[:, chunk.lanes]
            with np.errstate(invalid="ignore"):  # an impossible row gives NaN
                joint = np.exp(logs - logs.max(axis=0))
            posteriors[chunk.rows] = (joint / joint.sum(axis=0)).T
        check_cases_possible(data, np.isnan(posteriors[:, 0]), on_impossible)
        return pd.DataFrame(posteriors, data.index, network.index(number), copy=False)

    def log_likelihood(self, data: pd.DataFrame, on_unknown: str) -> "pd.Series[float]":
        logs = np.empty(len(data))
        for _, chunk in self._chunks(self._cases(data, on_unknown), Question([]), Asked()):
            logs[chunk.rows] = chunk.log_totals
        return pd.Series(logs, data.index, name="log_likelihood", copy=False)

    def impute(self, data: pd.DataFrame, on_unknown: str, on_impossible: str) -> pd.DataFrame:
        network, cases = self.network, self._cases(data, on_unknown)
        blanks, codes = data.isna().to_numpy(), network.codes(cases)
        places = {
            network.numbers[name]: i
            for i, name in enumerate(data)
            if name in network.numbers and blanks[:, i].any()
        }
        discrete, continuous = self._by_kind(sorted(places))
        means, possible = self._means(cases, continuous)
        check_cases_possible(data, ~possible, on_impossible)
        self._maximise(cases, discrete, {})
        cases[:, continuous], imputed = means, data.copy()
        for node, place in places.items():
            column, rows = data.iloc[:, place], np.flatnonzero(blanks[:, place] & possible)
            if node in network.switches:
                cells = pd.Index(cases[rows, node])
                column = column.astype("Float64") if column.dtype.kind in "iu" else column
                cells = cells.astype(np.float32) if column.dtype == np.float32 else cells
            else:
                labels = label_index(stand_ins(column, codes[node], network.states[node]))
                cells = labels.take(cases[rows, node].astype(np.int64))
            imputed.isetitem(place, filled_column(column, rows, cells))
        return imputed

    def _by_kind(self, numbers: Sequence[int]) -> tuple[Scope, Scope]:
        continuous = self.network.switches
        return tuple(i for i in numbers if i not in continuous), tuple(
            i for i in numbers if i in continuous
        )

    def _case(self, given: Given) -> tuple[Floats, Mapping[int, Floats]]:
        observed, soft = self.network.findings(given)
        return self.network.with_constants(self.network.case(given.evidence, observed)[None]), soft

    def _cases(self, data: pd.DataFrame, on_unknown: str, without: int | None = None) -> Floats:
        return self.network.with_constants(read_cases(self.network, data, on_unknown, without))

    def _posteriors(
        self, discrete: Sequence[Scope], continuous: Sequence[Scope], given: Given
    ) -> tuple[list[Floats], dict[Scope, Mixture]]:
        """Of some groups of nodes of each kind."""
        (case, soft), sizes = self._case(given), self.network.n_states
        is_free = np.isnan(case[0]) & (np.array(sizes) > 1)
        free = [tuple(i for i in group if is_free[i]) for group in discrete]
        question = Question([i for group in discrete for i in group])
        tree, chunk = self._answered(case, question, Asked(continuous, True, free, soft))
        beliefs, joints = tree.beliefs(chunk), []
        for group, own in zip(discrete, free, strict=True):
            self.planner.check_size(math.prod(shape := [sizes[i] for i in group]))
            cells = [slice(None) if is_free[i] else int(np.nan_to_num(case[0, i])) for i in group]
            joints.append(joint := np.zeros(shape))
            joint[*cells] = beliefs[own].reshape([sizes[i] for i in own]) / beliefs[own].sum()
        return joints, tree.mixtures(chunk, beliefs)

    def _density(self, numbers: Scope, mixture: Mixture, single: bool = True) -> Density:
        network, (switches, weights, means, covariances, exact) = self.network, mixture
        assert covariances is not None
        possible = np.flatnonzero(weights[:, 0])
        arrays = weights[possible, 0] / weights.sum(), means[possible, 0], covariances[possible, 0]
        names, given = tuple(network.nodes[i] for i in numbers), None
        if len(possible) > MAX_COMPONENTS:
            mean, covariance = mixture_moments(*arrays)
            arrays, exact = (np.ones(1), mean[None], covariance[None]), False
        elif switches:
            labels = configuration_index({network.nodes[i]: network.states[i] for i in switches})
            given = None if labels is None else labels[possible]
        return Density(names, *arrays, single=single, given=given, exact=exact)

    def _means(
        self, cases: Floats, numbers: Scope, soft: Mapping[int, Floats] = {}
    ) -> tuple[Floats, Any]:
        """Of shape (row, node), and which rows are possible."""
        means, possible = np.empty((len(cases), len(numbers))), np.empty(len(cases), np.bool_)
        asked = Asked([(i,) for i in numbers], soft=soft)
        for tree, chunk in self._chunks(cases, Question([]), asked):
            possible[chunk.rows] = chunk.log_totals > -math.inf
            mixtures = tree.mixtures(chunk, tree.beliefs(chunk))
            for k, group in enumerate(asked.densities):
                _, weights, own, _, _ = mixtures[group]
                with np.errstate(invalid="ignore"):  # an impossible row gives NaN
                    means[chunk.rows, k] = (weights * own[..., 0]).sum(axis=0) / weights.sum(axis=0)
        return means, possible

    def _maximise(self, cases: Floats, numbers: Scope, soft: Mapping[int, Floats]) -> None:
        """Fill these discrete nodes' blanks with their most probable joint states."""
        best = np.nan_to_num(cases[:, integers(numbers)])
        question = Question(numbers, last=numbers)
        trees = strong_trees(self.planner, self.network, cases, question, Asked(soft=soft))
        for tree in trees if numbers else ():
            for chunk in tree.maximised(self.network.tables):
                for node, states in chunk.messages.draw(chunk.lanes, None, len(tree.last)).items():
                    best[chunk.rows, numbers.index(node)] = states
        cases[:, integers(numbers)] = best

    def _answered(
        self, case: Floats, question: Question, asked: Asked, checked: bool = True
    ) -> tuple[StrongTree, Chunk]:
        """One case, which must be possible."""
        ((tree, chunk),) = self._chunks(case, question, asked, checked)
        if chunk.log_totals[0] == -math.inf:
            raise self.network.impossible_case(case[0], asked.soft)
        return tree, chunk

    def _chunks(
        self, cases: Floats, question: Question, asked: Asked, checked: bool = True
    ) -> Iterator[tuple[StrongTree, Chunk]]:
        """The rows' answers, and then, if `checked`, a warning if they rest on no data."""
        (log_totals, shares), tables = np.zeros((2, len(cases))), set()
        for tree in strong_trees(self.planner, self.network, cases, question, asked):
            for chunk in tree.summed(self.network.tables):
                log_totals[chunk.rows] = chunk.log_totals
                yield tree, chunk
            if checked:
                tables |= self._unseen.shares_in(tree, log_totals, (), shares)
        if tables and len(cases) == 1:
            self._unseen.check_share(shares[0], tables)
        elif tables:
            self._unseen.check_cases(shares, tables)
