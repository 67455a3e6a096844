"""Runs the junction tree algorithm in pieces that Ctrl-C can follow.

Nothing is rescaled. The factors are probabilities, so no message weighs more than 1 in the total,
and underflow can cost the total no more than about 1e-308 for each product. A total above
`SAFE_TOTAL` is therefore right. Any other has to be computed again in logs.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Booleans, Floats, Integers, integers
from beliefnet._compile import kernel
from beliefnet._parallel import checkpoint, counted
from beliefnet.inference.exact import junction_tree
from beliefnet.inference.exact.cliques import CliqueTree, Records
from beliefnet.inference.exact.potentials import Beliefs, Piece, Potentials
from beliefnet.inference.exact.recycling import homes_of_beliefs
from beliefnet.inference.exact.traceback import draw_back

SAFE_TOTAL = 1e-200
_WORK_IN_A_CALL = 2**25  # products; Ctrl-C lands between calls
_STATES_IN_A_CALL = 2**20


class Messages:
    """The memory of a clique tree. The caller fills `inputs` with the factors."""

    def __init__(self, tree: CliqueTree) -> None:
        self.tree = tree
        self.bases = tree.layout.table_starts
        self.values = np.empty(self.bases[-1])
        self.inputs = self.values[: self.bases[tree.cliques["message"].min()]]
        self.n_eliminated = int(np.count_nonzero(tree.cliques["variable"] >= 0))
        self.in_logs = False
        block = np.empty(tree.cliques["width"].max())
        self._potentials = Potentials(
            tree.cliques, tree.operands, tree.maps, self.values, self.bases, block
        )
        self._pieces = _pieces(tree.cliques)

    def collect(self) -> Floats:
        """The final table, which can be trusted where it adds up to more than `SAFE_TOTAL`."""
        self.in_logs = False
        for piece in counted(self._pieces):
            junction_tree.collect(self._potentials, piece)
        return self.values[self.bases[-2] :]

    def collect_logs(self, n_maximised: int = 0, added: tuple[int, Floats] | None = None) -> Floats:
        """The final table's logs, maximising over the last `n_maximised` variables.

        It replaces `inputs` by their logs, and adds those of `added` from a factor's number on.
        """
        self.in_logs = True
        with np.errstate(divide="ignore"):
            np.log(self.inputs, out=self.inputs)
        if added is not None:
            self.inputs[self.bases[added[0]] :][: added[1].size] += added[1].ravel()
        for piece in counted(self._pieces):
            junction_tree.collect_logs(self._potentials, piece, len(self.bases) - 2 - n_maximised)
        return self.values[self.bases[-2] :]

    def distribute(self, weights: Floats, wanted: Booleans) -> Floats:
        """The posterior over each wanted factor's scope, laid out like `inputs`.

        Each entry of the final table gives a posterior, and these are added up with `weights`.
        """
        beliefs = Beliefs(*self._room_for_beliefs, wanted)
        beliefs.values[beliefs.bases[-2] :][: self.bases[-1] - self.bases[-2]] = weights
        distribute = junction_tree.distribute_logs if self.in_logs else junction_tree.distribute
        for piece in counted(self._pieces[::-1]):
            distribute(self._potentials, piece, beliefs)
        return beliefs.values[: len(self.inputs)]

    @cached_property
    def _room_for_beliefs(self) -> tuple[Floats, Integers]:
        homes = homes_of_beliefs(self.tree)
        return np.empty(homes[-1]), homes

    def draw(
        self, kept_states: Integers, rng: np.random.Generator | None, n_last: int
    ) -> dict[int, NDArray[np.int32]]:
        """Draws of the last `n_last` variables to be eliminated, or their best states if no `rng`.

        There is a draw for each of `kept_states`: states of the tree's kept variable, if any.
        """
        steps, factors = self.tree.cliques, self.tree.layout
        steps = steps[steps["message"] >= steps["message"][-1] - self.n_eliminated]  # no gathering
        potentials = self._potentials._replace(cliques=steps)
        drawn = np.empty((len(kept_states), n_last), dtype=np.int32)
        scratch = (np.zeros_like(factors.n_states), np.empty(steps["n_states"].max()))
        at_once = max(1, _STATES_IN_A_CALL // int(steps["n_states"].sum()))
        for first in range(0, len(drawn), at_once):
            checkpoint()
            kept, out = kept_states[first : first + at_once], drawn[first : first + at_once]
            uniforms = np.full(out.shape, -1.0) if rng is None else rng.random(out.shape)
            draw_back(potentials, factors, self.in_logs, kept, (uniforms, out, *scratch))
        variables = steps["variable"][self.n_eliminated - n_last : -1].tolist()
        return dict(zip(variables, drawn.T, strict=True))


def route_to(tree: CliqueTree, factors: Iterable[int]) -> Booleans:
    """Marks `factors`, and every message that their posteriors have to come down through."""
    wanted = np.zeros(len(tree.operands) + 1, dtype=np.bool_)
    wanted[integers(factors)] = True
    _mark_upwards(tree.cliques, tree.operands, wanted)
    return wanted


@kernel
def _mark_upwards(steps: Records, operands: Records, wanted: Booleans) -> None:
    for step in steps:
        for k in range(step.first, step.stop):
            wanted[step.message] |= wanted[operands[k].factor]


def _pieces(steps: Records) -> list[Piece]:
    """The work as calls of bounded length: runs of small steps, and parts of large ones."""
    works = steps["size"] * (steps["stop"] - steps["first"] + 1)
    pieces, first, gathered = [], 0, 0
    for step, work in enumerate(works.tolist()):
        gathered += work
        if gathered > _WORK_IN_A_CALL:
            n_parts = work // _WORK_IN_A_CALL + 1
            pieces.append(Piece(first, step))
            pieces += [Piece(step, step + 1, part, n_parts) for part in range(n_parts)]
            first, gathered = step + 1, 0
    return [*pieces, Piece(first, len(steps))]
