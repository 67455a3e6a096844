"""Gaussian children as factors over their discrete parents: a table of log densities for each step.

Their lagged parents must have been seen. Within a step, blank nodes tie their families into a
*part*, and are summed out of it as in any hybrid network. Rows without blanks take a quicker way.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from beliefnet._arrays import Booleans, Floats, Integers, check_size, integers
from beliefnet._compile import kernel
from beliefnet.graph.slices import Lagged
from beliefnet.inference.factor_graph import connected_factors
from beliefnet.inference.gaussian.network import HybridNetwork
from beliefnet.inference.gaussian.strong_tree import OUTRANKED
from beliefnet.inference.gaussian.system import Cases, Sums, System
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.network.editing import from_cpts
from beliefnet.tables.moments import Moments
from beliefnet.temporal.beliefs import certainty
from beliefnet.temporal.chain.widths import Width, constant, scratch
from beliefnet.temporal.solver import Expected
from beliefnet.temporal.steps import Steps
from beliefnet.temporal.template import Family, Template, placeholder

_ROWS_FOR_A_CENTRE, _BLOCK = 1_000, 128
_REMEDY = "give them fewer discrete parents, or use particle_filter"


class Part(NamedTuple):
    phase: int
    names: list[int]
    switches: tuple[Lagged, ...]
    entries: slice  # in a step's row of emissions
    complete: Booleans  # by step
    incomplete: Integers
    cells: dict[int, Integers]  # for each name, its own configuration in each of the part's


class Emissions:
    def __init__(self, template: Template, steps: Steps, max_size: int) -> None:
        self._steps, self._max_size = steps, max_size
        self.parts = [
            own for phase in template.slices.phases for own in _parts(template, steps, phase)
        ]
        self.width = max((part.entries.stop for part in self.parts), default=0)

    def logs(self, template: Template) -> tuple[Floats, Integers]:
        """Of shape (step, entry); and the steps at which some entries lack a point mass."""
        logs, outranked = np.zeros((len(self._steps), self.width)), [integers([])]
        for part in self.parts:
            complete, incomplete = _rows(template, part)
            for name, family in _families(template, part) if complete.any() else ():
                rows = family.cpt._rows[part.cells[name]]
                constants = np.log(2 * math.pi * rows[:, -1])
                parameters = np.vstack([rows[:, :-1].T, -0.5 / rows[:, -1], -constants / 2])
                parameters, errors = np.ascontiguousarray(parameters), np.empty(len(rows))
                at = (complete, part.entries.start, constant(len(rows)))
                _add_normals(
                    self._steps.values, _members(name, family), parameters, errors, at, logs
                )
            if len(incomplete):
                system, cases, _ = self._system(template, part, incomplete)
                own, n_points = np.moveaxis(system.logs(cases, np.arange(len(incomplete))), -1, 0)
                n_points = np.where(own > -np.inf, n_points, 0)
                lacking = n_points.max(axis=0) - n_points
                logs[incomplete, part.entries] = (own - OUTRANKED * lacking).T
                outranked.append(incomplete[lacking.any(axis=0)])
        return logs, np.unique(np.concatenate(outranked))

    def beliefs(self, template: Template, weights: Floats) -> dict[int, Floats]:
        """Given the posterior of each entry."""
        steps = self._steps
        blank = [name for name in template.continuous if steps.n_blank[name]]
        found = {name: certainty(template.names, name, steps.values[:, name]) for name in blank}
        for part in self.parts:
            if len(rows := part.incomplete):
                system, cases, numbers = self._system(template, part, rows)
                names = [name for name in part.names if name in found]
                nodes = [numbers[Lagged(name, 0)] for name in names]
                pairs = [(node, node) for node in nodes]
                means, variances = system.moments(cases, np.arange(len(rows)), nodes, pairs)
                shares = weights[rows, part.entries].T[..., None]
                mean = (shares * means).sum(axis=0)
                sd = np.sqrt((shares * (variances + (means - mean) ** 2)).sum(axis=0))
                for k, name in enumerate(names):
                    lacks = np.isnan(steps.values[rows, name])
                    found[name][rows[lacks]] = np.column_stack([mean[lacks, k], sd[lacks, k]])
        return found

    def moments(self, template: Template, weights: Floats) -> Expected:
        steps, expected = self._steps, Expected()
        some = steps.values[:: 1 + len(steps) // _ROWS_FOR_A_CENTRE]
        # Products are taken about each column's middle, or they would lose digits.
        centres = np.nansum(some, axis=0) / (~np.isnan(some)).sum(axis=0).clip(1)
        for part in self.parts:
            complete, incomplete = _rows(template, part)
            lower = self._incomplete_products(template, part, incomplete, weights, centres)
            for name, family in _families(template, part):
                members = _members(name, family)
                sums = np.zeros((len(members) + 1, len(members) + 1, len(part.cells[name])))
                room = (
                    centres[members[:, 0]],
                    np.empty((len(sums), _BLOCK)),
                    np.empty(sums.shape[2]),
                )
                at = complete, part.entries.start, constant(sums.shape[2])
                _add_products(steps.values, members, room, at, weights, sums)
                own = lower.get(name, np.zeros((len(family.cpt._rows), *sums.shape[:2])))
                np.add.at(own, part.cells[name], np.moveaxis(sums, -1, 0))
                expected[part.phase, name] = Moments.from_products(own, room[0])
        return expected

    def _incomplete_products(
        self, template: Template, part: Part, rows: Integers, weights: Floats, centres: Floats
    ) -> dict[int, Floats]:
        if not len(rows):
            return {}
        system, cases, numbers = self._system(template, part, rows)
        widths = cases.model.n_slopes + 2
        first = np.append(0, (np.diff(cases.model.first) * widths).cumsum())
        sums = Sums(centres[[name for name, _ in numbers]], first, np.zeros(first[-1]))
        system.add_products(cases, np.arange(len(rows)), weights[rows, part.entries].T, sums)
        nodes = {name: numbers[Lagged(name, 0)] for name in part.names}
        return {
            name: sums.sums[first[i] : first[i + 1]].reshape(-1, widths[i], widths[i])
            for name, i in nodes.items()
        }

    def _system(
        self, template: Template, part: Part, rows: Integers
    ) -> tuple[System, Cases, dict[Lagged, int]]:
        """The part as a network of its own, with a case for each of `rows`."""
        cpts = {
            Lagged(name, 0): family.renamed(Lagged(name, 0), list(family.parents))
            for name, family in _families(template, part)
        }
        for parent in {own for cpt in cpts.values() for own in cpt.parents} - cpts.keys():
            cpts[parent] = placeholder(parent, template.names.cpts[parent.name].states)
        network = HybridNetwork(from_cpts(cpts.values()))
        values = np.column_stack([self._steps.lagged(own, rows) for own in network.nodes])
        equations = sorted(network.numbers[Lagged(name, 0)] for name in part.names)
        unknown = {i for i in equations if np.isnan(values[:, i]).any()}
        switches = tuple(network.numbers[own] for own in part.switches)
        system = System(network, equations, unknown, switches, self._max_size)
        return system, Cases.of(network, values), network.numbers


def _parts(template: Template, steps: Steps, phase: int) -> Iterator[Part]:
    rows, first = steps.in_phase(phase, template.slices.last_phase), 0
    for switches, names in _groups(template, steps, phase).items():
        lacks = np.zeros(len(rows), np.bool_)
        for name in filter(steps.n_blank.take, names):
            lacks |= np.isnan(steps.values[:, name])
        shape = [template.names.n_states[name] for name, _ in switches]
        check_size("the Gaussian nodes would need", math.prod(shape), MAX_TABLE_SIZE, _REMEDY)
        states = dict(zip(switches, np.indices(shape, sparse=True), strict=True))
        cells = {name: np.zeros(shape, np.int64) for name in names}
        for name in names:
            for own in template.families[phase, name].switches:
                cells[name] = cells[name] * template.names.n_states[own.name] + states[own]
        entries, first = slice(first, first + math.prod(shape)), first + math.prod(shape)
        split = rows & ~lacks, np.flatnonzero(rows & lacks)
        yield Part(phase, names, switches, entries, *split, {i: cells[i].ravel() for i in names})


def _groups(template: Template, steps: Steps, phase: int) -> dict[tuple[Lagged, ...], list[int]]:
    """The names in each part, by its switches. A part joins another that has all its switches."""
    families = {
        name: own
        for name, own in template.in_phase(phase)
        if own.cpt.states is None and not template.is_copy(phase, name)
    }
    blanks = {
        name: (name, *(i for i, lag in own.regressors if not lag and steps.n_blank[i]))
        for name, own in families.items()
    }
    tied = [
        ({own for name in names for own in families[name].switches}, names)
        for _, names in connected_factors(blanks)
    ]
    groups: dict[tuple[Lagged, ...], list[int]] = {}
    for switches, names in sorted(tied, key=lambda own: -len(own[0])):
        home = next((own for own in groups if switches.issubset(own)), tuple(sorted(switches)))
        groups.setdefault(home, []).extend(names)
    return groups


def _families(template: Template, part: Part) -> list[tuple[int, Family]]:
    return [(name, template.families[part.phase, name]) for name in part.names]


def _rows(template: Template, part: Part) -> tuple[Booleans, Integers]:
    """The steps that take the quick way, which knows nothing of point masses, and the others."""
    if any(family.cpt._has_point_masses for _, family in _families(template, part)):
        return np.zeros_like(part.complete), np.union1d(
            np.flatnonzero(part.complete), part.incomplete
        )
    return part.complete, part.incomplete


def _members(name: int, family: Family) -> Integers:
    return np.array([*family.regressors, (name, 0)], np.int64)


@kernel
def _add_normals(
    values: Floats,
    members: Integers,
    parameters: Floats,
    spare: Floats,
    at: tuple[Booleans, int, Width],
    logs: Floats,
) -> None:
    """`parameters` has rows for the intercept, each slope, the squared error and a constant."""
    (rows, first, width), k, name = at, len(members) - 1, np.uint64(members[-1, 0])
    intercepts, factors, constants = parameters[0], parameters[k + 1], parameters[k + 2]
    n, errors = len(width) or len(spare), scratch(width, spare)
    for t in range(len(rows)):
        if not rows[t]:
            continue
        value, own = values[t, name], logs[t, first:]
        for c in range(n):
            errors[c] = value - intercepts[c]
        for j in range(k):
            parent, slopes = values[t - members[j, 1], members[j, 0]], parameters[j + 1]
            for c in range(n):
                errors[c] -= slopes[c] * parent
        for c in range(n):
            errors[c] = own[c] + factors[c] * errors[c] ** 2 + constants[c]
        for c in range(n):
            own[c] = errors[c]


@kernel
def _add_products(
    values: Floats,
    members: Integers,
    room: tuple[Floats, Floats, Floats],
    at: tuple[Booleans, int, Width],
    weights: Floats,
    sums: Floats,
) -> None:
    """One product at a time, over a block of steps that stays in the cache."""
    (centres, features, spare), (rows, first, width) = room, at
    n, total = len(width) or len(spare), scratch(width, spare)
    for start in range(0, len(rows), features.shape[1]):
        size = min(features.shape[1], len(rows) - start)
        for j in range(len(members)):
            own, name, top = features[j + 1], np.uint64(members[j, 0]), start - members[j, 1]
            for k in range(size):
                own[k] = values[np.uint64(top + k), name] - centres[j] if rows[start + k] else 0.0
        for k in range(size):
            features[0, k] = rows[start + k]
        block = weights[start:]
        for i in range(len(features)):
            for j in range(i + 1):
                for c in range(n):
                    total[c] = sums[i, j, c]
                for k in range(size):
                    product = features[i, k] * features[j, k]
                    for c in range(n):
                        total[c] += product * block[k, np.uint64(first + c)]
                for c in range(n):
                    sums[i, j, c] = total[c]
