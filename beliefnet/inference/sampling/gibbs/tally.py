"""What a chain of no set length keeps, in bounded room."""

import numpy as np

from beliefnet.inference.sampling.gibbs.convergence import BATCHES, Chain
from beliefnet.inference.sampling.gibbs.sampler import Sweep, Walker


class Tally:
    """When the batches fill their room they join in pairs, and every other draw is dropped."""

    def __init__(self, walker: Walker, sweep: Sweep, most_draws: int) -> None:
        self._walker, self.work, self.n_sweeps = walker, walker.work, 0
        self._sums, self.batch_length = np.zeros((2 * BATCHES, sweep.n_cells)), 1
        self._draws, self._thin = sweep.room_for(most_draws), 1

    def advance(self, n_sweeps: int) -> None:
        stop = self.n_sweeps + n_sweeps
        while (done := self.n_sweeps) < stop:
            self._make_room()
            batch, into_batch = divmod(done, self.batch_length)
            draw, into_draw = divmod(done, self._thin)
            count = min(stop - done, self.batch_length - into_batch)
            # A walker counts to a draw from the start of a call, so an odd stretch goes alone.
            wait = self._thin - into_draw
            count = min(count, wait if into_draw else (len(self._draws) - draw) * wait)
            self._sums[batch] += self._walker.advance(count, self._draws[draw:], wait)
            self.n_sweeps += count

    def chain(self) -> Chain:
        n_batches = -(-self.n_sweeps // self.batch_length)
        return Chain(self._draws[: self.n_sweeps // self._thin], self._sums[:n_batches])

    def _make_room(self) -> None:
        if self.n_sweeps == len(self._sums) * self.batch_length:
            self._sums[:BATCHES] = self._sums[::2] + self._sums[1::2]
            self._sums[BATCHES:] = 0
            self.batch_length *= 2
        if self.n_sweeps == len(self._draws) * self._thin:
            self._draws[: len(self._draws) // 2] = self._draws[1::2].copy()
            self._thin *= 2
