"""Cross-validation beside bnlearn, the posterior over structures, and how often intervals cover."""

import warnings
from functools import partial

import networkx as nx
import numpy as np

import beliefnet as bn
from benchmarks.apart import run_apart
from benchmarks.harness import (
    best_time,
    bnlearn_peer,
    disguised_sample,
    print_table,
    python_peer,
    run_r,
    timed,
)
from benchmarks.structure import pybnesian_seconds, ratio
from tests.support.hybrid import random_gaussian, random_hybrid
from tests.support.networks import standard_network

#: The network, how many of its columns, and rows.
AGAINST_EXACT = [
    ("alarm", 16, 200),
    ("alarm", 16, 5000),
    ("insurance", 14, 1000),
    ("insurance", 16, 5000),
    ("child", 16, 2000),
    ("hailfinder", 15, 500),
    ("win95pts", 16, 3000),
    ("water", 12, 5000),
    ("Gaussian", 16, 200),
    ("Gaussian", 14, 5000),
    ("hybrid", 12, 1000),
]


def connected_rows(name, n_columns, n_rows):
    """Columns that are near each other in the graph, so that they depend on one another."""
    if name in ("Gaussian", "hybrid"):
        net = random_gaussian(n_columns, 0) if name == "Gaussian" else random_hybrid(0, 5, 7, 0.25)
        return bn.Dataset(bn.sample(net, n_rows, seed=0), continuous=True)
    net = standard_network(name)
    hub = max(sorted(net), key=net.degree)
    near = list(nx.bfs_tree(net.to_undirected(), hub, sort_neighbors=sorted))[:n_columns]
    return bn.sample(net, n_rows, seed=0)[near]


def largest_gap(one, other):
    return float(np.abs(one.matrix() - other.matrix()).max(axis=None))


def cross_validation(has_bnlearn):
    _, data = disguised_sample("alarm", 20_000)
    script = """
        cores <- parallel::makeCluster(2)
        invisible(parallel::clusterEvalQ(cores, library(bnlearn)))
        for (cluster in list(NULL, cores)) {
            times <- c()
            for (i in 1:3) times <- c(times, system.time(found <- bn.cv(
                data, "hc", k = 10, fit = "bayes", fit.args = list(iss = 1), cluster = cluster
            ))[["elapsed"]])
            cat(min(times), loss(found), "")
        }
        parallel::stopCluster(cores)
    """
    theirs = list(map(float, run_r(script, data).split())) if has_bnlearn else [None] * 4
    rows = []
    for cores, peer, loss in zip((1, 2), theirs[::2], theirs[1::2], strict=True):
        n_jobs = 1 if cores == 1 else -1
        seconds, found = best_time(partial(bn.cross_validate, data, "hill_climb", n_jobs=n_jobs))
        losses = [f"{own:.3f}" if own else None for own in (found.log_loss, loss)]
        rows.append([cores, seconds, peer, ratio(peer, seconds), *losses])
    header = ["Cores", "Ours, s", "bn.cv, s", "Times faster", "Our log loss", "Theirs"]
    print_table("Ten folds of hill_climb on alarm, 20,000 rows", header, rows)


def exact_job(name, n_rows):
    bn.structure_posterior(connected_rows(name, 4, 50))
    return partial(bn.structure_posterior, connected_rows(name, 18, n_rows), method="exact")


def exact_posterior():
    rows = []
    for name, n_rows in [
        ("alarm", 1000),
        ("alarm", 100_000),
        ("insurance", 100_000),
        ("Gaussian", 1000),
    ]:
        run = run_apart(partial(exact_job, name, n_rows), 600)
        data = connected_rows(name, 18, n_rows)
        exact = bn.structure_posterior(data, method="exact", draws=1)
        # Other names make the sums go in another order, so that they round differently.
        names = dict(zip(sorted(data.columns), range(18, 0, -1), strict=True))
        renamed = bn.Dataset(bn.Dataset(data).frame.rename(columns=names), continuous=True)
        again = bn.structure_posterior(renamed, method="exact", draws=1)
        rounding = np.abs(exact.matrix().to_numpy() - again.matrix().to_numpy()).max()
        rows.append([f"{name}, {n_rows:,}", run.seconds, run.gigabytes, f"{rounding:.0e}"])
    header = ["Network, rows", "Seconds", "Peak GB", "Largest change with the columns renamed"]
    print_table("The exact posterior of 18 columns", header, rows)


def sampled_against_exact():
    rows = []
    for name, n_columns, n_rows in AGAINST_EXACT:
        data = connected_rows(name, n_columns, n_rows)
        exact = bn.structure_posterior(data, method="exact", draws=1)
        bn.structure_posterior(connected_rows(name, 4, 50), method="mcmc", tolerance=0.2)
        seconds, sampled = timed(partial(bn.structure_posterior, data, method="mcmc"), repeats=1)
        problem = f"{name}, {n_columns}, {n_rows:,}"
        rows.append([problem, seconds, largest_gap(exact, sampled), sampled.converged])
    header = ["Network, columns, rows", "Seconds", "Largest error of an arc", "Converged"]
    print_table("MCMC against the exact posterior", header, rows)


def two_seeds():
    rows = []
    for name, sample_seed in [
        ("alarm", 0),
        ("alarm", 1),
        ("alarm", 2),
        ("insurance", 0),
        ("hailfinder", 0),
    ]:
        _, data = disguised_sample(name, 1000, sample_seed)
        (first, one), (second, other) = (
            timed(partial(bn.structure_posterior, data, seed=seed), repeats=1) for seed in (0, 1)
        )
        converged = f"{one.converged + other.converged} of 2"
        rows.append(
            [f"{name}, {sample_seed}", max(first, second), largest_gap(one, other), converged]
        )
    header = ["Network, sample", "Slower run, s", "Largest difference in an arc", "Converged"]
    print_table("MCMC with two seeds, 1,000 rows", header, rows)


def covers(seed, n_rows):
    """Whether the interval of a query holds the answer of the network that the rows came from."""
    truth = bn.random_network(bn.random_dag(6, arcs=8, seed=seed), states=3, seed=seed)
    rows = bn.sample(truth, n_rows + 1, seed=seed)
    net, evidence = bn.fit(truth, rows[1:], prior="laplace"), rows.iloc[0, 1:3].to_dict()
    lower, upper = bn.credible_interval(net, 0, evidence).loc[0]
    return lower <= bn.query(truth, 0, evidence)[0] <= upper


def coverage(n_networks=400):
    rows = [
        [
            n_rows,
            100
            * float(np.mean([covers(n_rows * n_networks + i, n_rows) for i in range(n_networks)])),
        ]
        for n_rows in (20, 200, 2000)
    ]
    print_table(
        f"credible_interval at 95%, on {n_networks} networks each", ["Rows", "Covered, %"], rows
    )


def plain_hill_climb(data, batched):
    """As a user would write it: the best addition, deletion or reversal, until none helps."""
    scores, g = bn.LocalScores(data, n_jobs=1), nx.empty_graph(data.columns, nx.DiGraph)

    def gains_of(child):
        parents = set(g.pred[child])
        now, others = scores(child, parents), [n for n in g if n != child and n not in parents]
        added = (
            scores.with_each(child, parents, others).tolist()
            if batched
            else [scores(child, parents | {node}) for node in others]
        )
        toggled = dict(zip(others, added, strict=True))
        toggled |= {node: scores(child, parents - {node}) for node in parents}
        return {node: score - now for node, score in toggled.items()}

    def is_legal(parent, child, reverse):
        if g.has_edge(parent, child):
            others = (node for node in g.pred[child] if node != parent)
            return not (reverse and any(nx.has_path(g, parent, node) for node in others))
        return not nx.has_path(g, child, parent)

    gains = {child: gains_of(child) for child in g}
    while True:
        moves = [(gain, u, v, False) for v in g for u, gain in gains[v].items() if gain > 1e-6]
        moves += [(gains[v][u] + gains[u][v], u, v, True) for u, v in g.edges]
        useful = (move for move in sorted(moves, reverse=True) if move[0] > 1e-6)
        if not (best := next((move for move in useful if is_legal(*move[1:])), None)):
            return g
        _, parent, child, reverse = best
        for u, v in [(parent, child), (child, parent)][: 1 + reverse]:
            (g.remove_edge if g.has_edge(u, v) else g.add_edge)(u, v)
            gains[v] = gains_of(v)


def local_scores(has_pybnesian):
    _, data = disguised_sample("alarm", 20_000)
    peer, rows = pybnesian_seconds(data) if has_pybnesian else None, []
    for label, batched in [("with_each", True), ("A call for each family", False)]:
        seconds, g = best_time(partial(plain_hill_climb, data, batched))
        rows.append([label, seconds, peer, ratio(peer, seconds), bn.score(g, data)])
    header = ["Scored by", "Seconds", "PyBNesian's hc, s", "Times faster", "BIC"]
    print_table("A hill climb in plain Python on LocalScores, alarm, 20,000 rows", header, rows)


def main():
    has_bnlearn, has_pybnesian = bnlearn_peer(), python_peer("pybnesian")
    cross_validation(has_bnlearn)
    local_scores(has_pybnesian)
    exact_posterior()
    sampled_against_exact()
    two_seeds()
    coverage()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
