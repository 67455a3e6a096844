"""The engine for networks of discrete nodes: labels in, a junction tree, labels out."""

import copy
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arguments import check_integer
from beliefnet._arrays import Codes, Integers
from beliefnet._labels import Label, check_known, is_single, label_index
from beliefnet.inference.cases import (
    best_states,
    check_cases_possible,
    encode_cases,
    filled_column,
    stand_ins,
)
from beliefnet.inference.exact.batches import Chunk, Question, batches, distinct_rows
from beliefnet.inference.exact.conditioning import Conditioned
from beliefnet.inference.exact.planner import Planner, Task
from beliefnet.inference.numbering import Evidence, Given, NumberedNetwork
from beliefnet.inference.optimum.best_state import Patience, searched_state
from beliefnet.inference.sampling.forward import draw_exactly
from beliefnet.inference.unseen import UnseenRows, some_draws
from beliefnet.network.conditional import Conditional
from beliefnet.network.cpt import CPT
from beliefnet.network.editing import intervene
from beliefnet.network.interventions import is_soft

_EXPECTED_PASSES = 10  # over a tree that is kept


class DiscreteEngine:
    kinds: ClassVar[tuple[type[Conditional], ...]] = (CPT,)
    _numbering: ClassVar[type[NumberedNetwork]] = NumberedNetwork

    def __init__(self, net: nx.DiGraph) -> None:
        self.net, self.network = net, self._numbering(net)
        self.planner, self._unseen = Planner(self.network), UnseenRows(self.network)
        self._forced: Evidence = None

    def varied(self, max_size: int | None, do: Evidence) -> Self:
        engine = copy.copy(self)
        engine.planner = copy.copy(self.planner)
        if max_size is not None:
            engine.planner.max_size = check_integer("max_size", max_size, 1)
        if do is not None:
            mutilated = self._numbering(intervene(self.net, do), self.network.nodes)
            engine.network = engine.planner.graph = mutilated
            engine._unseen = UnseenRows(mutilated)
            engine._forced = {
                node: value
                for node, value in do.items()
                if not is_soft(self.net.nodes[node]["cpt"], value)
            }
        return engine

    def prepare(self) -> int:
        self.net, sizes = self.net.copy(), self.network.n_states
        scopes = (tuple(v for v in scope if sizes[v] > 1) for scope, _ in self.network.factors)
        self.planner.known_order, size = self.planner.order(
            Task(tuple(scopes), sizes), _EXPECTED_PASSES
        )
        return int(size)

    def query(self, variables: Any, given: Given) -> Any:
        targets = self.network.numbered(variables)
        conditioned = self._conditioned(targets, given)
        joint = conditioned.joint()
        self._unseen.check_joint(conditioned)
        asked = variables if is_single(variables) else [self.network.nodes[i] for i in targets]
        return self.network.joint_series(asked, joint)

    def marginals(self, variables: Any, given: Given) -> Mapping[Label, Any]:
        network = self.network
        targets = network.in_graph_order if variables is None else network.numbered(variables)
        conditioned = self._conditioned(targets, given)
        cells, masses = conditioned.marginals_and_means(self._unseen.tables)
        self._unseen.check_marginals(conditioned, masses)
        return network.each_series(targets, cells)

    def most_probable(
        self, variables: Any, given: Given, patience: Patience | None = None
    ) -> dict[Label, Label]:
        network = self.network
        if variables is None:
            free = (network.findings(given).observed < 0) & (network.observed(self._forced) < 0)
            targets = [i for i in network.in_graph_order if free[i]]
        else:
            targets = network.numbered(variables)
        conditioned = self._conditioned(targets, given)
        if patience and (states := searched_state(conditioned, patience)):
            best = [states[i] for i in targets]
            self._unseen.check_state(states)
        else:
            best = conditioned.most_probable().tolist()
            self._unseen.check_joint(conditioned)
        return {network.nodes[i]: network.states[i][k] for i, k in zip(targets, best, strict=True)}

    def log_evidence(self, given: Given) -> float:
        conditioned = self._conditioned([], given)
        if (total := conditioned.log_total()) > -math.inf:
            self._unseen.check_joint(conditioned)
        return total

    def sample(self, n: int, given: Given, rng: np.random.Generator) -> pd.DataFrame:
        self.network.check_codes_fit()
        codes = draw_exactly(self.planner, self.network.findings(given), n, rng)
        self._unseen.check_draws(codes[:, some_draws(n)], None)
        return self.network.frame(codes)

    def predict(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> "pd.Series[Any]":
        best = best_states(self.predict_proba(data, target, on_unknown, on_impossible))
        best.name = target
        return best

    def predict_proba(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> pd.DataFrame:
        network = self.network
        check_known([target], network.numbers)
        number = network.numbers[target]
        codes, which = distinct_rows(encode_cases(network, data, on_unknown, without=number))
        posteriors = np.empty((codes.shape[1], network.n_states[number]))
        for chunk in self._summed(codes, which, Question([number], (number,), keep_last=True)):
            joint = chunk.final[:, chunk.lanes]
            with np.errstate(invalid="ignore"):  # an impossible row gives NaN
                joint = np.exp(joint - joint.max(axis=0)) if chunk.messages.in_logs else joint
            posteriors[chunk.rows] = (joint / joint.sum(axis=0)).T
        posteriors = posteriors[which]
        check_cases_possible(data, np.isnan(posteriors[:, 0]), on_impossible)
        return pd.DataFrame(posteriors, data.index, network.index(number), copy=False)

    def log_likelihood(self, data: pd.DataFrame, on_unknown: str) -> "pd.Series[float]":
        codes, which = distinct_rows(encode_cases(self.network, data, on_unknown))
        logs = np.empty(codes.shape[1])
        for chunk in self._summed(codes, which, Question([])):
            logs[chunk.rows] = chunk.log_totals
        return pd.Series(logs[which], data.index, name="log_likelihood", copy=False)

    def impute(self, data: pd.DataFrame, on_unknown: str, on_impossible: str) -> pd.DataFrame:
        network = self.network
        codes, which = distinct_rows(encode_cases(network, data, on_unknown))
        places = {
            network.numbers[name]: i for i, name in enumerate(data) if name in network.numbers
        }
        best, possible = np.maximum(codes, 0), np.empty(codes.shape[1], dtype=np.bool_)
        present = tuple(sorted(places))
        for batch in batches(self.planner, codes, Question(present, last=present)):
            for chunk in batch.maximised(network.tables):
                possible[chunk.rows] = chunk.log_totals > -math.inf
                for node, states in chunk.messages.draw(chunk.lanes, None, len(batch.last)).items():
                    best[node, chunk.rows] = states
        check_cases_possible(data, ~possible[which], on_impossible)
        if (
            self._unseen
            and (asked := which[codes[list(present)].min(0, initial=0)[which] < 0]).size
        ):
            deque(self._summed(codes, asked, Question(present)), maxlen=0)
        imputed = data.copy()
        for node, place in places.items():
            column = data.iloc[:, place]
            rows = np.flatnonzero(column.isna().to_numpy() & possible[which])
            if len(rows):
                cells = stand_ins(column, codes[node, which], network.states[node])
                labels = label_index(cells).take(best[node, which[rows]])
                imputed.isetitem(place, filled_column(column, rows, labels))
        return imputed

    def _summed(self, codes: Codes, which: Integers, question: Question) -> Iterator[Chunk]:
        """The distinct rows' answers, and then a warning if those of `which` rest on no data."""
        (log_totals, shares), tables = np.zeros((2, codes.shape[1])), set()
        for batch in batches(self.planner, codes, question):
            for chunk in batch.summed(self.network.tables):
                log_totals[chunk.rows] = chunk.log_totals
                yield chunk
            tables |= self._unseen.shares_in(batch, log_totals, question.targets, shares)
        if tables:
            self._unseen.check_cases(shares[which], tables)

    def _conditioned(self, targets: Sequence[int], given: Given) -> Conditioned:
        return Conditioned(self.planner, targets, self.network.findings(given))
