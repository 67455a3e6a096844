"""Some linear Gaussian nodes as a sparse system of equations, planned once for many cases."""

import math
from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import Floats, Integers, check_size, integers, starts
from beliefnet._labels import listing
from beliefnet._parallel import counted
from beliefnet.errors import InvalidNetworkError
from beliefnet.inference.factor_graph import Scope
from beliefnet.inference.gaussian.elimination import (
    Jobs,
    Pattern,
    Regressions,
    Triangle,
    Wanted,
    solve,
)
from beliefnet.inference.gaussian.network import HybridNetwork
from beliefnet.inference.gaussian.rounding import NUDGE, agree, is_stiff

_WORK_IN_A_CALL = 2**25  # products; Ctrl-C lands between calls
_NOT_WORTH_ORDERING = 8  # unknowns
_BYTES_IN_A_SET = 8  # times those of a tree's entry, for each entry of the pattern


class Cases(NamedTuple):
    """What systems are solved for. They may share it, but threads may not."""

    model: Regressions
    values: Floats  # (case, node)
    slots: Integers  # see `Triangle`

    @classmethod
    def of(cls, network: HybridNetwork, values: Floats) -> "Cases":
        return cls(network.regressions, values, np.full(len(network), -1))


class Sums(NamedTuple):
    """The last fields of `Wanted`."""

    centres: Floats = np.empty(0)
    first_sum: Integers = integers([])
    sums: Floats = np.empty(0)


class System:
    """The `equations` of some nodes, under each joint state of the `switches`.

    `unknown` holds the nodes that may be blank. Each group in `together` gets its covariances.
    """

    def __init__(
        self,
        network: HybridNetwork,
        equations: Sequence[int],
        unknown: Collection[int],
        switches: Scope,
        max_size: int,
        together: Sequence[Scope] = (),
    ) -> None:
        self.switches, self.shape = switches, [network.n_states[node] for node in switches]
        self.n_configurations = math.prod(self.shape)
        groups = chain(((*network.regressors[node], node) for node in equations), together)
        cliques = [[node for node in group if node in unknown] for group in groups]
        self.unknowns = _minimum_degree_order(cliques)
        self._plan = partial(_planned, equations, cliques, switches, max_size)
        self._pattern, self._work = self._plan(self.unknowns)
        # If rounding errors grow, the causes go last, and then the effects.
        self._reversals = [False, True]
        self._nodes = network.nodes

    def logs(self, cases: Cases, rows: Integers) -> Floats:
        """(configuration, row, 2): the evidence's log density, and its number of point masses."""
        return self._in_every_configuration(cases, rows, (), ())[0]

    def moments(
        self, cases: Cases, rows: Integers, nodes: Sequence[int], pairs: Sequence[Scope]
    ) -> tuple[Floats, Floats]:
        """Means and covariances, by configuration and row; 0 where those are impossible."""
        return self._in_every_configuration(cases, rows, nodes, pairs)[1:]

    def draw(
        self, cases: Cases, rows: Integers, configurations: Integers, rng: np.random.Generator
    ) -> Floats:
        """(draw, unknown), for each row in its own configuration."""
        order = np.lexsort((configurations, rows))  # so that equal jobs are eliminated once
        normals = rng.standard_normal((len(rows), len(self.unknowns)))
        jobs = _jobs(rows[order], configurations[order], len(self.unknowns))
        self._run(cases, jobs._replace(normals=normals), self.unknowns)
        normals[order] = jobs.values
        return normals

    def add_products(self, cases: Cases, rows: Integers, weights: Floats, sums: Sums) -> None:
        """The families' expected products, with `weights` of shape (configuration, row)."""
        configurations, lanes = np.nonzero(weights)
        jobs = _jobs(rows[lanes], configurations.copy())
        self._run(cases, jobs._replace(weights=weights[configurations, lanes]), sums=sums)

    def _in_every_configuration(
        self, cases: Cases, rows: Integers, nodes: Sequence[int], pairs: Sequence[Scope]
    ) -> tuple[Floats, Floats, Floats]:
        configurations = np.arange(self.n_configurations).repeat(len(rows))
        jobs = _jobs(np.tile(rows, self.n_configurations), configurations, len(nodes), len(pairs))
        self._run(cases, jobs, nodes, pairs)
        logs, means, covariances = (
            own.reshape(self.n_configurations, len(rows), own.shape[1]) for own in jobs[2:5]
        )
        return logs, means, covariances

    def _run(
        self,
        cases: Cases,
        jobs: Jobs,
        nodes: Sequence[int] = (),
        pairs: Sequence[Scope] = (),
        sums: Sums = Sums(),  # noqa: B008
    ) -> None:
        wanted = Wanted(integers(nodes), np.array(pairs, np.int64).reshape(-1, 2), *sums)
        while not self._solved(cases, jobs, wanted):
            if not self._reversals:
                names = listing([self._nodes[i] for i in self.unknowns], 4)
                raise InvalidNetworkError(
                    f"the variances of 0 among {names} make a chain that multiplies rounding "
                    "errors, from either end; give those nodes some noise, or use "
                    "beliefnet.temporal if it is a series"
                )
            order = sorted(self.unknowns, reverse=self._reversals.pop())
            self._pattern, self._work = self._plan(order)

    def _solved(self, cases: Cases, jobs: Jobs, wanted: Wanted) -> bool:
        """Leaves the sums as they were if rounding errors grew, in this order of the unknowns."""
        before = wanted.sums.copy()
        least, greatest, size = self._solve(cases, jobs, wanted, 0.0)
        is_sound = not np.isnan(jobs.logs).any()
        if is_sound and len(self.unknowns) > 2 and is_stiff(least, greatest):
            again = Jobs._make(own.copy() for own in jobs)
            sums, unit = before.copy(), size + math.sqrt(greatest)
            self._solve(cases, again, wanted._replace(sums=sums), NUDGE)
            is_sound = (
                agree(jobs.logs, again.logs, 1000)
                and agree(jobs.values, again.values, unit)
                and agree(jobs.covariances, again.covariances, greatest / 1000)
                and agree(wanted.sums, sums, unit**2 * jobs.weights.sum())
            )
        if not is_sound:
            wanted.sums[:] = before
            jobs.values[:], jobs.covariances[:] = 0.0, 0.0
        return is_sound

    def _solve(self, cases: Cases, jobs: Jobs, wanted: Wanted, nudge: float) -> list[float]:
        """Returns `Triangle.extremes`."""
        upper, covariances = np.empty((2, len(self._pattern.columns)))
        sides, sizes, noise, incoming, means, variances = np.zeros((6, len(self.unknowns)))
        extremes = np.array([math.inf, 0, 0])
        triangle = Triangle(
            cases.slots,
            upper,
            covariances,
            sides,
            sizes,
            noise,
            incoming,
            means,
            variances,
            extremes,
            nudge,
        )
        step = 1 + _WORK_IN_A_CALL // self._work
        for first in counted(range(0, len(jobs.cases), step)):
            some = Jobs._make(own[first : first + step] for own in jobs)
            solve(cases.model, self._pattern, triangle, cases.values, some, wanted)
        return list(extremes)


def _planned(
    equations: Sequence[int],
    cliques: Sequence[Sequence[int]],
    switches: Scope,
    max_size: int,
    unknowns: list[int],
) -> tuple[Pattern, int]:
    """For the unknowns in this order. With the work of one job."""
    slot = {node: k for k, node in enumerate(unknowns)}
    cliques = [sorted(map(slot.__getitem__, clique)) for clique in cliques]
    rows = _filled_pattern(cliques, len(slot), max_size)
    # In the order of their first unknowns, equations come to rest soonest.
    by_first = sorted(range(len(equations)), key=lambda i: list(cliques[i][:1]))
    pattern = Pattern(
        integers(equations[i] for i in by_first),
        integers(unknowns),
        integers(switches),
        starts(map(len, rows)),
        integers(chain.from_iterable(rows)),
    )
    return pattern, 20 * (1 + len(equations)) + 3 * sum(len(row) ** 2 for row in rows)


def _jobs(rows: Integers, configurations: Integers, n_nodes: int = 0, n_pairs: int = 0) -> Jobs:
    logs, values, covariances, normals = (
        np.zeros((len(rows), n)) for n in (2, n_nodes, n_pairs, 0)
    )
    return Jobs(rows, configurations, logs, values, covariances, normals, np.empty(0))


def _minimum_degree_order(cliques: Sequence[Sequence[int]]) -> list[int]:
    """SuperLU's, which scipy offers only with a factorisation. This one drops every entry."""
    nodes, columns = np.unique(integers(chain.from_iterable(cliques)), return_inverse=True)
    if len(nodes) <= _NOT_WORTH_ORDERING:
        return list(reversed(nodes.tolist()))
    from scipy.sparse import csr_array, eye_array
    from scipy.sparse.linalg import spilu

    members = csr_array((np.ones(len(columns)), columns, starts(map(len, cliques))))
    graph = members.T @ members + 1e12 * eye_array(len(nodes))
    places = spilu(graph.tocsc(), drop_tol=0.5, fill_factor=1, permc_spec="MMD_AT_PLUS_A").perm_c
    return list(nodes[np.argsort(places)].tolist())


def _filled_pattern(cliques: Sequence[Sequence[int]], n: int, max_size: int) -> list[list[int]]:
    """For each unknown, the later ones that its elimination ties it to."""
    later: dict[int, set[int]] = {k: set() for k in range(n)}
    for first, *others in filter(None, cliques):
        later[first].update(others)
    rows, size = [], 0
    for k in range(n):
        rows.append(row := sorted(later.pop(k)))
        if row:
            later[row[0]].update(row[1:])
        if (size := size + _BYTES_IN_A_SET * len(row)) > max_size:
            remedy = "use likelihood_weighting, ask about fewer variables"
            check_size("the continuous nodes need at least", size, max_size, remedy)
    return rows
