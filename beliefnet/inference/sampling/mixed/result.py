"""What a sampler returns for a network that has any other node than a table."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from beliefnet._arrays import Floats, check_size
from beliefnet._labels import Label, Labels, is_single, listing
from beliefnet._parallel import counted
from beliefnet.errors import ArgumentError, ConvergenceWarning, warn
from beliefnet.inference.sampling.estimates import MAX_MCSE, Doubt, state_index
from beliefnet.inference.sampling.mixed.density import SampledDensity
from beliefnet.inference.sampling.mixed.posterior import Draws, MixedPosterior
from beliefnet.inference.unseen import UnseenRows, some_draws
from beliefnet.network.cpt import MAX_TABLE_SIZE

_MAX_RELATIVE_MCSE = 4 * MAX_MCSE  # of a mean, in standard deviations: 400 draws' worth


class Precision(NamedTuple):
    """Of the mean of one series of draws."""

    mcse: float
    ess: float
    rhat: float = math.nan


class MixedResult:
    """Posteriors estimated from draws: a Series for a discrete node, and a `SampledDensity` else.

    `converged` says whether they can be trusted. If not, `doubts()` says why, and `doubtful` holds
    the nodes that gave cause. `weights` has one for each draw, and `ess` is the least number of
    independent draws that any estimate is worth.
    """

    def __init__(
        self,
        posterior: MixedPosterior,
        draws: Draws,
        weights: "pd.Series[float]",
        precision: Callable[[Floats], Precision],
        judge: Callable[[Mapping[int, list[Precision]]], Sequence[Doubt]],
    ) -> None:
        self._posterior, self._network, self._draws = posterior, posterior.network, draws
        self.weights: Floats = np.asarray(weights, np.float64)
        self._index = weights.index
        self._precisions = {
            i: list(map(precision, self._series(i))) for i in counted(posterior.unobserved)
        }
        sizes = [own.ess for each in self._precisions.values() for own in each if own.ess > 0]
        self.ess = min(sizes, default=float(len(weights)))
        doubts = judge(self._precisions) or self._imprecision()
        numbers = sorted({number for numbers, _ in doubts for number in numbers})
        self.doubtful: Labels = tuple(self._network.nodes[number] for number in numbers)
        self._doubts, self.converged = [sentence for _, sentence in doubts], not doubts
        if doubts:
            warn(" ".join(self._doubts), ConvergenceWarning)
        some = some_draws(len(weights))
        if (unseen := UnseenRows(self._network)) and self.weights[some].any():
            cases = np.array([draws[i][some] for i in range(len(self._network))]).T
            unseen.check_draws(self._network.codes(cases), self.weights[some])

    def query(self, variables: Any, *, max_size: int = MAX_TABLE_SIZE) -> Any:
        """The posterior of one node, or the joint posterior of several of one kind."""
        network = self._network
        numbers = network.numbered(variables)
        if network.is_continuous[numbers].all():
            names, kept = tuple(network.nodes[i] for i in numbers), self.weights > 0
            draws = np.column_stack([self._draws[i][kept] for i in numbers])
            mcse = np.array(
                [self._precisions[i][0].mcse if i in self._precisions else 0.0 for i in numbers]
            )
            return SampledDensity(
                names, self.weights[kept], draws, mcse, single=is_single(variables)
            )
        if network.is_continuous[numbers].any():
            raise ArgumentError(
                "one query cannot mix discrete and continuous variables; use to_frame for the draws"
            )
        shape = [network.n_states[number] for number in numbers]
        check_size(
            "the joint table would have", math.prod(shape), max_size, "ask for fewer variables"
        )
        cells = np.ravel_multi_index([self._draws[number] for number in numbers], shape)
        joint = np.bincount(cells, self.weights, math.prod(shape)).astype(np.float64, copy=False)
        return network.joint_series(variables, joint)

    def marginals(self) -> Mapping[Label, Any]:
        """The posterior of every node."""
        return {node: self.query(node) for node in self._network.graph_order}

    def summary(self) -> pd.DataFrame:
        """A row for each state of each node that was not observed, or one if it is continuous.

        `mcse` is the standard error of the `probability`, or of the `mean`.
        """
        network, rows = self._network, []
        numbers = [number for number in network.in_graph_order if number in self._precisions]
        for number in numbers:
            for series, precision in zip(
                self._series(number), self._precisions[number], strict=True
            ):
                mean, sd = self._mean_and_sd(series)
                figures = (
                    (np.nan, mean, sd) if network.is_continuous[number] else (mean, np.nan, np.nan)
                )
                rows.append((*figures, *precision))
        names = ["probability", "mean", "sd", *Precision._fields]
        table = pd.DataFrame(rows, state_index(network, numbers), names)
        return table if self._index.nlevels > 1 else table.drop(columns="rhat")

    def to_frame(self) -> pd.DataFrame:
        """The draws. Those of `likelihood_weighting` end with the column "weight"."""
        frame, name = self._network.mixed_frame(self._draws, self._index), "weight"
        while name in self._network.numbers:
            name = f"_{name}"
        return frame if self._index.nlevels > 1 else frame.assign(**{name: self.weights})

    def doubts(self) -> list[str]:
        """Each reason not to trust the estimates, with its remedy."""
        return list(self._doubts)

    def __repr__(self) -> str:
        return (
            f"<MixedResult: draws={len(self.weights):,}, ess={self.ess:,.0f}, "
            f"converged={self.converged}>"
        )

    def _series(self, number: int) -> Iterator[Floats]:
        """A continuous node's draws, or the indicator of each state."""
        if self._network.is_continuous[number]:
            return iter([self._draws[number]])
        return (1.0 * (self._draws[number] == k) for k in range(self._network.n_states[number]))

    def _mean_and_sd(self, series: Floats) -> tuple[float, float]:
        mean = series[0] + self.weights @ (series - series[0])
        return mean, math.sqrt(self.weights @ (series - mean) ** 2)

    def _imprecision(self) -> list[Doubt]:
        def limit(number: int) -> float:
            if self._network.is_continuous[number]:
                return _MAX_RELATIVE_MCSE * self._mean_and_sd(self._draws[number])[1]
            return MAX_MCSE

        rough = [
            i for i, each in self._precisions.items() if max(own.mcse for own in each) > limit(i)
        ]
        sentence = (
            f"The standard errors for {listing([self._network.nodes[i] for i in rough], 6)} must "
            f"be at most {MAX_MCSE} for a probability, and {_MAX_RELATIVE_MCSE} standard "
            "deviations for a mean; raise draws."
        )
        return [Doubt(rough, sentence)] if rough else []
