"""What `effect` hands out."""

import math
from dataclasses import dataclass
from typing import Any

from scipy.special import ndtri

from beliefnet._labels import Label, canonical
from beliefnet.causal.identification.estimand import Estimand
from beliefnet.causal.question import Nodes


@dataclass(frozen=True, repr=False)
class Effect:
    """The change in the outcome's mean, or in the probability of its `state`, over all the rows.

    `contrast` is the treatment's (treated, control) values, or None for a slope. With several
    treatments, `treatment` is a list and each side a dict. `rows` were used and `dropped` left out.

    `alternatives` holds the effect in each graph that is equivalent to a learned one and gives
    another answer, or None where there is no estimate. The other fields are for the graph as given.
    """

    value: float
    standard_error: float
    level: float
    method: str
    treatment: Any
    outcome: Label
    contrast: tuple[Any, Any] | None
    state: Label
    adjusted_for: Nodes
    mediators: Nodes
    instruments: Nodes
    estimand: Estimand | None
    rows: float
    dropped: int
    alternatives: tuple["Effect | None", ...] = ()

    @property
    def interval(self) -> tuple[float, float]:
        """The normal confidence interval at `level`."""
        half = float(ndtri((1 + self.level) / 2)) * self.standard_error
        return self.value - half, self.value + half

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest value among this and its alternatives."""
        values = [own.value for own in (self, *self.alternatives) if own is not None]
        return (-math.inf, math.inf) if None in self.alternatives else (min(values), max(values))

    def __repr__(self) -> str:
        lines = [f"Effect of {self._cause()} on {self._measure()}"]
        if self.method == "no_causal_path":
            lines.append("  estimate: 0 (the graph's claim, not measured in the rows)")
        else:
            lines += [
                f"  estimate: {self.value:z.4g} (standard error {self.standard_error:.3g})",
                f"  {self.level * 100:g}% interval: {span(self.interval)}",
            ]
        lines.append(f"  method: {self.method}")
        roles = {
            "adjusted for": self.adjusted_for,
            "mediators": self.mediators,
            "instruments": self.instruments,
        }
        lines += [f"  {role}: {_joined(nodes)}" for role, nodes in roles.items() if nodes]
        if self.estimand:
            lines.append(f"  formula: {self.estimand}")
        dropped = f" ({self.dropped:,} dropped)" if self.dropped else ""
        lines.append(f"  rows: {self.rows:,.15g}{dropped}")
        if self.alternatives:
            lines.append(f"  over equivalent graphs: {span(self.range)}")
        return "\n".join(lines)

    def _cause(self) -> str:
        names = self.treatment if isinstance(self.treatment, list) else [self.treatment]
        if self.contrast is None:
            return f"one unit more of {' and of '.join(map(str, names))}"
        treated, control = (
            ", ".join(map(str, side.values())) if len(names) > 1 else side for side in self.contrast
        )
        return f"{', '.join(map(str, names))} ({treated} against {control})"

    def _measure(self) -> str:
        if self.state is None:
            return f"the mean of {self.outcome}"
        return f"P({self.outcome} = {self.state})"


def span(ends: tuple[float, float]) -> str:
    return " to ".join(f"{end:z.4g}" for end in ends)


def _joined(nodes: Nodes) -> str:
    return ", ".join(map(str, canonical(nodes)))
