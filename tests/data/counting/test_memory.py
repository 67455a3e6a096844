"""Each way in which the kernels can count, against one row at a time."""

from collections import Counter

import numpy as np
import pytest

import beliefnet as bn
from beliefnet._arrays import BLANK
from beliefnet.data.counting import memory
from beliefnet.data.counting.memory import RowCounter, count_table
from beliefnet.data.encoding import CodedTable
from beliefnet.data.statistics import Request


@pytest.fixture(autouse=True)
def index_for_any_table(monkeypatch):
    monkeypatch.setattr(memory, "_WORTH_AN_INDEX", 0)


def random_table(sizes, n_rows, skew=1.0, seed=0):
    rng = np.random.default_rng(seed)
    codes = [rng.choice(size, n_rows, p=rng.dirichlet([skew] * size)) for size in sizes]
    states = tuple(tuple(range(size)) for size in sizes)
    return CodedTable(tuple(range(len(sizes))), states, np.array(codes, dtype=np.int16))


def brute_force(table, columns):
    counts = np.zeros([len(table.states[column]) for column in columns], dtype=int)
    np.add.at(counts, tuple(table.codes[list(columns)]), 1)
    return counts


def expected_counts(table, request):
    family = [*request.parents, request.child]
    own = brute_force(table, family).reshape(1, -1)
    crossed = [brute_force(table, [column, *family]) for column in request.candidates]
    return np.vstack([own, *(counts.reshape(-1, own.size) for counts in crossed)])


# The family's sizes, the candidates' sizes, and how evenly rows are spread over states.
PATHS = {
    "bitset cells": ([2, 2], [2, 3, 2], 50),
    "listed rows": ([6, 6, 7], [30, 32, 31], 50),
    "both at once, and empty cells": ([4, 4, 4], [5, 4, 6, 3], 0.2),
    "too many cells for bitsets": ([7, 7, 7], [2, 3, 4], 1),
    "a wide column in the family": ([33, 2], [2, 3], 1),
    "a wide candidate": ([2, 3], [2, 1_000, 3], 1),
    "only wide columns": ([40], [50], 1),
    "columns of one state": ([1, 3, 1], [1, 2], 1),
    "packed rows, by masks": ([5, 4], [9] * 40, 5),
    "packed rows, by sorting": ([20, 6], [9] * 40, 0.5),
    "packed rows of one tile among several": ([2, 600], [3] * 12, 0.1),
    "no candidate": ([3, 2], [], 1),
}


@pytest.mark.parametrize("n_rows", [1, 64, 1_025, 32_768, 70_001])  # a block has 32,768
@pytest.mark.parametrize("path", PATHS)
def test_every_path(path, n_rows):
    family, candidates, skew = PATHS[path]
    table = random_table(family + candidates, n_rows, skew)
    request = Request(0, tuple(range(1, len(family))), len(family) + np.arange(len(candidates)))
    assert np.array_equal(RowCounter(table).count(request), expected_counts(table, request))


@pytest.mark.parametrize("path", PATHS)
def test_small_tables_row_by_row(path, monkeypatch):
    monkeypatch.undo()
    family, candidates, skew = PATHS[path]
    table = random_table(family + candidates, 100, skew)
    request = Request(0, tuple(range(1, len(family))), len(family) + np.arange(len(candidates)))
    assert np.array_equal(RowCounter(table).count(request), expected_counts(table, request))


@pytest.mark.parametrize("n_rows", [1, 63, 64, 1_025])
def test_totals_of_narrow_and_wide_columns(n_rows):
    table = random_table([3, 40, 1, 16, 17], n_rows)
    for column, totals in enumerate(RowCounter(table).totals()):
        assert np.array_equal(totals, brute_force(table, [column]))


@pytest.mark.parametrize("seed", range(20))
def test_random_requests_on_sorted_rows(seed):
    """Sorting makes the first block's largest cell absent from later blocks."""
    rng = np.random.default_rng(seed)
    table = random_table(rng.choice([1, 2, 2, 3, 5, 9, 34], 8).tolist(), 40_000, 0.5, seed)
    table = table.with_codes(table.codes[:, np.lexsort(table.codes)])
    child, *others = rng.permutation(8).tolist()
    request = Request(child, tuple(others[: seed % 4]), np.array(others[seed % 4 :]))
    assert np.array_equal(RowCounter(table).count(request), expected_counts(table, request))


@pytest.fixture
def threads_for_any_work(monkeypatch):
    monkeypatch.setattr(memory, "_WORTH_A_THREAD", 1)
    monkeypatch.setattr(memory, "_OUTWEIGHS_PYTHON", 1)


def test_threads_that_share_a_request_climb_to_the_same_graph(threads_for_any_work):
    data = bn.sample(bn.datasets.load_asia(), 3_000, seed=0)
    alone, shared = (bn.hill_climb(data, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert len(alone.edges) > 5
    assert (set(shared.edges), shared.graph["score"]) == (set(alone.edges), alone.graph["score"])


def test_threads_count_the_same(threads_for_any_work):
    table = random_table([3] * 12, 40_000)
    requests = [Request(child, (3,), np.arange(4, 12)) for child in (0, 1, 2, 0, 1, 2)]
    found = RowCounter(table, n_jobs=2).map(lambda _, counts: counts, requests)
    for request, counts in zip(requests[:3], found, strict=False):
        assert np.array_equal(counts, expected_counts(table, request))


@pytest.mark.parametrize("sizes", [[3], [3, 2, 4], [2] + [10] * 25, [2] + [1_000] * 8])
def test_observed_configurations(sizes):
    table = random_table(sizes, 300)
    table = table.with_codes(np.hstack([table.codes, table.codes[:, :50]]))
    configurations, counts = RowCounter(table).observed(range(len(sizes)))
    cells = Counter(map(tuple, table.codes.T.tolist()))
    assert list(zip(map(tuple, configurations.T.tolist()), counts, strict=True)) == sorted(
        cells.items()
    )


def test_weighted_counts_skip_only_the_rows_with_a_blank_in_the_family():
    rng = np.random.default_rng(0)
    table = random_table([2, 3, 4], 200)
    table.codes[rng.random(table.codes.shape) < 0.2] = BLANK
    weights, expected = rng.random(200), np.zeros((4, 2))
    for (a, _, c), weight in zip(table.codes.T, weights, strict=True):
        if BLANK not in (a, c):
            expected[c, a] += weight
    assert count_table(table, [2, 0], weights) == pytest.approx(expected)
