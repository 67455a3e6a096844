"""The engine for Markov networks: the discrete one, with the partition function divided out."""

import math
from collections.abc import Mapping
from typing import Self

import pandas as pd

from beliefnet.errors import ArgumentError
from beliefnet.inference.engines.discrete import DiscreteEngine
from beliefnet.inference.markov_numbering import CONTRADICTION, ContradictionError, NumberedMarkov
from beliefnet.inference.numbering import Evidence, Given

_NOTHING = Given(None, None)


class MarkovEngine(DiscreteEngine):
    _numbering = NumberedMarkov
    network: NumberedMarkov

    def varied(self, max_size: int | None, do: Evidence) -> Self:
        if do is not None and not (isinstance(do, Mapping) and not do):
            raise ArgumentError(
                "a Markov network has no causes, so nothing in it can be forced",
                remedy="give the states as evidence",
            )
        return super().varied(max_size, None)

    def prepare(self) -> int:
        size = super().prepare()
        self.net.graph["factors"] = list(self.net.graph["factors"])
        return size

    def log_partition(self, given: Given) -> float:
        total = super().log_evidence(given)
        if total == -math.inf and self.network.findings(given).are_empty:
            raise ContradictionError(CONTRADICTION)
        return total + self.network.log_scale

    def log_evidence(self, given: Given) -> float:
        return super().log_evidence(given) - self._log_total()

    def log_likelihood(self, data: pd.DataFrame, on_unknown: str) -> "pd.Series[float]":
        return super().log_likelihood(data, on_unknown) - self._log_total()

    def _log_total(self) -> float:
        return self.log_partition(_NOTHING) - self.network.log_scale
