"""Continuous and hybrid networks beside FLOP and PyBNesian, at equal penalties.

Every time runs from a DataFrame to the graph, with kernels already compiled. Every graph is
rescored by our scorer.
"""

from functools import partial

import networkx as nx
import numpy as np

import beliefnet as bn
from benchmarks.apart import run_apart
from benchmarks.harness import best_time, geometric_mean, print_table, python_peer, timed
from tests.support.hybrid import (
    nonlinear_additive,
    published_network,
    random_gaussian,
    random_hybrid,
)
from tests.support.outside import OUTSIDE

N_ROWS = 5_000


def published(*names):
    return {name: published_network(name) for name in names if OUTSIDE.is_dir()}


def disguised(net):
    """As `disguised_sample`."""
    numbers = np.random.default_rng(0).permutation(len(net))
    net = bn.relabel(net, {node: f"v{n:04d}" for node, n in zip(net, numbers, strict=True)})
    return net, bn.sample(net, N_ROWS, seed=0)[sorted(net)]


def flop(rows, penalty, restarts):
    """It gives an equivalence class, with 2 for an undirected edge."""
    import flopsearch

    values = np.ascontiguousarray(rows)
    seconds, marks = best_time(lambda: flopsearch.flop(values, penalty, restarts=restarts))
    pattern = nx.empty_graph(rows.columns, nx.DiGraph)
    pattern.add_edges_from(rows.columns.to_numpy()[np.argwhere(marks)])
    return seconds, bn.dag_extension(pattern)


def pybnesian_seconds(rows):
    import pyarrow as pa
    import pybnesian

    discrete = rows.select_dtypes("category")
    columns = [
        pa.DictionaryArray.from_arrays(c.cat.codes.to_numpy(), list(map(str, c.cat.categories)))
        if name in discrete
        else pa.array(c.to_numpy())
        for name, c in rows.items()
    ]
    batch = pa.RecordBatch.from_arrays(columns, names=list(rows))
    kind = pybnesian.CLGNetworkType() if discrete.size else pybnesian.GaussianNetworkType()
    return best_time(lambda: pybnesian.hc(batch, bn_type=kind, score="bic", operators=["arcs"]))[0]


def learning(networks, penalty):
    """`penalty` is in multiples of that of BIC."""
    totals, scorer = np.zeros(2, int), bn.MDL(penalty * np.log(N_ROWS) / 2)
    for name, net in networks.items():
        truth, rows = disguised(net)
        data = bn.Dataset(rows, continuous=True)
        ours, g = best_time(lambda data=data: bn.learn(data, scorer=scorer, progress=False))
        theirs, peer = flop(rows, penalty, 20 if len(net) < 500 else 0)
        errors = [bn.compare(own, truth).shd for own in (g, peer)]
        totals += errors
        yield [
            name,
            ours,
            theirs,
            round(bn.score(g, data, scorer) - bn.score(peer, data, scorer), 3) + 0.0,
            *errors,
        ]
    yield ["Sum", "", "", "", *totals]


def climbing(networks):
    ratios = []
    for name, net in networks.items():
        rows = disguised(net)[1]
        ours = best_time(lambda rows=rows: bn.hill_climb(bn.Dataset(rows, continuous=True)))[0]
        ratios.append((theirs := pybnesian_seconds(rows)) / ours)
        yield [name, ours, theirs, ratios[-1]]
    yield ["Geometric mean", "", "", geometric_mean(ratios)]


def compile_kernels():
    for net in (random_gaussian(20, 0), random_hybrid(0)):
        bn.learn(bn.sample(net, 100, seed=0), continuous=True, search="order_search")


def wide_table():
    compile_kernels()
    return partial(bn.learn, disguised(random_gaussian(1000, 0))[1], continuous=True)


def gaussian_tree(n, parent_of):
    net = bn.from_cpts(
        bn.LinearGaussian(t, 0, 1, {parent_of(t): 0.9} if t else None) for t in range(n)
    )
    return net, dict.fromkeys(range(n - 1, 0, -97), 1.0)


def switched_chain(n, step):
    cpts = [bn.LinearGaussian(-1, 0, 1)]
    for t in range(n):
        cpts.append(bn.CPT(f"s{t}", [0, 1], [0.5, 0.5]))
        cpts.append(bn.LinearGaussian(t, [-1, 1], 1, {t - 1: 0.5}, {f"s{t}": [0, 1]}))
    return bn.from_cpts(cpts), dict.fromkeys(range(0, n, step) if step else [], 1.0)


def all_marginals(build, *arguments):
    bn.marginals(*switched_chain(20, 2))
    return partial(bn.marginals, *build(*arguments))


def previous(t):
    return t - 1


def half(t):
    return (t - 1) // 2


LARGE = {
    "learn: 1,000 columns": wide_table,
    "marginals: a chain of 10,000": partial(all_marginals, gaussian_tree, 10_000, previous),
    "marginals: a chain of 100,000": partial(all_marginals, gaussian_tree, 100_000, previous),
    "marginals: a binary tree of 10,000": partial(all_marginals, gaussian_tree, 10_000, half),
    "marginals: 100 switches, every other node seen": partial(
        all_marginals, switched_chain, 100, 2
    ),
    "marginals: 100 switches, nothing seen": partial(all_marginals, switched_chain, 100, 0),
}


def nonlinear():
    """A reversed arc counts once."""
    for kind in ("continuous", "nonlinear"):
        wrong, slowest = 0, 0
        for truth, rows in map(nonlinear_additive, range(10)):
            seconds, g = timed(partial(bn.learn, rows, progress=False, **{kind: True}), repeats=1)
            wrong += len(set(map(frozenset, g.edges ^ truth.edges)))
            slowest = max(slowest, seconds)
        yield [f"`{kind}=True`", wrong, slowest]


def main():
    compile_kernels()
    gaussian = published("ecoli70", "arth150")
    gaussian |= {f"random, {n} columns": random_gaussian(n, 0) for n in (100, 500)}
    if python_peer("flopsearch"):
        header = ["Network", "Ours, s", "FLOP, s", "Our score − FLOP's", "Our SHD", "FLOP's"]
        print_table("learn, Gaussian, by BIC", header, learning(gaussian, 1.0))
        print_table("learn, Gaussian, at twice BIC's penalty", header, learning(gaussian, 2.0))
    if python_peer("pybnesian"):
        header = ["Network", "Ours, s", "PyBNesian, s", "Times faster"]
        del gaussian["random, 500 columns"]
        print_table("hill_climb, Gaussian", header, climbing(gaussian))
        hybrid = published("healthcare", "sangiovese", "waste")
        for n_discrete, n in ((4, 30), (10, 30), (20, 80)):
            net = random_hybrid(0, n_discrete, n, density=2.4 / n)
            hybrid[f"random, {n_discrete} discrete and {n} continuous"] = net
        print_table("hill_climb, hybrid", header, climbing(hybrid))
    large = ([name, *run_apart(prepare, 300)] for name, prepare in LARGE.items())
    print_table(
        "Large continuous problems", ["Problem", "Seconds", "Peak GB of the process"], large
    )
    header = ["learn with", "Missing, extra or reversed arcs", "Slowest, s"]
    print_table("Ten nonlinear graphs, of 10 columns and 1,000 rows", header, nonlinear())


if __name__ == "__main__":
    main()
