"""A numbered network with continuous nodes, and cases as rows of numbers.

A continuous node is a variable of one state, so its code says only whether it was seen. A *case*
has a float for every node: a number, the position of a state, or NaN for a blank.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._arrays import BLANK, Codes, Floats, Integers
from beliefnet._labels import Label, listing
from beliefnet._parallel import checkpoint
from beliefnet.data.encoding import CodedTable, decode
from beliefnet.errors import ArgumentError, ImpossibleEvidenceError, InvalidNetworkError
from beliefnet.inference.factor_graph import Findings
from beliefnet.inference.numbering import Evidence, Given, NumberedNetwork
from beliefnet.network.conditional import Conditional, Values, checked_value
from beliefnet.network.cpt import CPT
from beliefnet.network.validation import conditionals_of
from beliefnet.tables.columns import Measured, frame_of


class MixedNetwork(NumberedNetwork):
    """The factor of a node that is no `CPT` has the right scope, and a table of ones."""

    def __init__(self, net: nx.DiGraph, order: tuple[Label, ...] = ()) -> None:
        super().__init__(net, order)
        self.check_codes_fit()
        self.is_continuous = np.array([cpt.states is None for cpt in self.cpts], dtype=np.bool_)
        self.parents = [scope[:-1] for scope, _ in self.factors]

    def _conditionals(self, net: nx.DiGraph) -> Mapping[Label, Conditional]:
        return conditionals_of(net)

    def _table(self, cpt: Conditional) -> Floats:
        if isinstance(cpt, CPT):
            return cpt.table
        sizes = (len(states) for states in (*cpt.parents.values(), cpt.states) if states)
        return np.broadcast_to(1.0, min(math.prod(sizes), 2**40))

    def _read(self, evidence: Evidence, name: str = "evidence") -> Findings:
        numeric = dict.fromkeys(self._numbers_in(evidence), Measured.LINEAR)
        given: Any = evidence
        return super()._read(dict(given.items()) | numeric if numeric else given, name)

    def findings(self, given: Given) -> Findings:
        if numeric := self._numbers_in(given.likelihoods):
            raise ArgumentError(
                f"likelihoods weigh states, and {listing(numeric)} is continuous; give it a "
                "noisy child, and observe that"
            )
        return super().findings(given)

    def case(self, evidence: Evidence, observed: Integers | None = None) -> Floats:
        """A caller that deals with sets of states itself passes what is `observed` besides."""
        observed = self.observed(evidence) if observed is None else observed
        case = np.where(observed == BLANK, np.nan, observed)
        for node, value in self._numbers_in(evidence).items():
            case[self.numbers[node]] = checked_value(node, value)
        return case

    def cases(self, table: CodedTable) -> Floats:
        """Of shape (row, node). The table has a column for each node, with the same states."""
        cases = np.empty((table.n_rows, len(self)))
        for i, (name, codes) in enumerate(zip(table.columns, table.codes, strict=True)):
            checkpoint()
            cases[:, self.numbers[name]] = np.where(
                codes == BLANK, np.nan, table.numbers.get(i, codes)
            )
        return cases

    def codes(self, cases: Floats) -> Codes:
        """Of shape (node, row)."""
        codes = np.where(np.isnan(cases), BLANK, np.where(self.is_continuous, 0, cases))
        return np.ascontiguousarray(codes.astype(np.int16).T)

    def typed(self, number: int, floats: Floats) -> Values:
        """A node's values as conditionals take them."""
        return floats if self.is_continuous[number] else floats.astype(np.int16)

    def draw_forward(
        self, numbers: Iterable[int], values: dict[int, Values], n: int, rng: np.random.Generator
    ) -> None:
        for number in numbers:
            checkpoint()
            parents = [values[parent] for parent in self.parents[number]]
            values[number] = self.cpts[number]._draw(parents, n, rng)

    def log_density(self, number: int, values: Values, parents: Sequence[Values]) -> Floats:
        checkpoint()
        logs: Floats = self.cpts[number]._log_density(values, parents)
        if not (logs < np.inf).all():
            raise InvalidNetworkError(
                f"{self.nodes[number]!r} has no finite density for some values of it and its "
                "parents; check that its function gives parameters that the distribution takes"
            )
        return logs

    def mixed_frame(self, values: Mapping[int, Values], index: pd.Index) -> pd.DataFrame:
        columns = {
            self.nodes[i]: np.array(values[i])
            if self.is_continuous[i]
            else decode(values[i], self.states[i])
            for i in self.in_graph_order
        }
        return frame_of(columns, index)

    def impossible_case(
        self, case: Floats, soft: Mapping[int, Floats] = {}
    ) -> ImpossibleEvidenceError:
        given = [i for i in np.flatnonzero(~np.isnan(case)).tolist() if i not in self.partials]
        named = [
            f"{self.nodes[i]}={case[i] if self.is_continuous[i] else self.states[i][int(case[i])]}"
            for i in given
        ] + self.sets_in_words(soft)
        return ImpossibleEvidenceError(
            f"the evidence ({', '.join(named[:12])}{', ...' * (len(named) > 12)}) is impossible in "
            "this network",
            remedy="check the values against its zero probabilities and zero variances",
        )

    def _numbers_in(self, given: Any) -> dict[Label, Any]:
        items = given.items() if isinstance(given, Mapping | pd.Series) else ()
        return {
            node: value
            for node, value in items
            if node in self.numbers and self.is_continuous[self.numbers[node]]
        }
