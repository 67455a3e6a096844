"""Exact inference against pyAgrum, and forward sampling against bnlearn.

Each side starts from a network in memory. Marginals count the building of the tree, and end with
every node's posterior in hand.
"""

from functools import partial

import networkx as nx
import numpy as np

import beliefnet as bn
from beliefnet.inference.markov_numbering import tabulated
from beliefnet.inference.ordering.triangulation import elimination_order
from benchmarks import harness
from benchmarks.apart import run_apart
from benchmarks.harness import (
    best_time,
    geometric_mean,
    print_table,
    standard_network,
    standard_path,
    timed,
)

NETWORKS = [
    "alarm",
    "hepar2",
    "win95pts",
    "water",
    "andes",
    "pigs",
    "pathfinder",
    "barley",
    "mildew",
    "diabetes",
    "munin",
]
HARD_NETWORKS = ["munin1", "link"]
PEER_SECONDS = 60
PREDICTED = {"alarm": "HYPOVOLEMIA", "hepar2": "Cirrhosis"}


def leaves_of(net):
    return sorted(node for node in net if not net.succ[node])


def observed_leaves(net, seed=0):
    """Up to ten leaves, as they came out in one forward sample."""
    row = bn.sample(net, 1, seed=seed).iloc[0]
    return {
        str(leaf): row[leaf]
        for leaf in np.random.default_rng(seed).permutation(leaves_of(net))[:10]
    }


def peer_marginals(net, evidence):
    """A function that gives every posterior by pyAgrum."""
    from tests.support.agrum import pyagrum, to_agrum

    peer = to_agrum(net)
    positions = {node: net.nodes[node]["cpt"].states.index(s) for node, s in evidence.items()}

    def run():
        engine = pyagrum.LazyPropagation(peer)
        engine.setEvidence(positions)
        engine.makeInference()
        return {node: engine.posterior(node) for node in net}, engine  # which owns the posteriors

    return run


def marginals(names, with_peer):
    rows, ratios = [], []
    for name in names:
        net = standard_network(name)
        evidence = observed_leaves(net)
        bn.marginals(net, evidence)
        seconds, ours = best_time(partial(bn.marginals, net, evidence))
        comparison = [None] * 3
        if with_peer:
            peer_seconds, (theirs, _engine) = best_time(peer_marginals(net, evidence))
            error = max(abs(ours[node].to_numpy() - theirs[node].toarray()).max() for node in net)
            ratios.append(peer_seconds / seconds)
            comparison = [1e3 * peer_seconds, ratios[-1], float(error)]
        rows.append([name, f"{bn.JunctionTree(net).size:,}", 1e3 * seconds, *comparison])
    if with_peer:
        rows.append(["geometric mean", "", "", "", geometric_mean(ratios), ""])
    header = ["network", "tree entries", "ms", "pyAgrum ms", "times faster", "largest difference"]
    print_table("marginals, with tree building", header, rows)


def hard_marginals(names, with_peer, most_seconds=PEER_SECONDS):
    rows = []
    for name in names:
        ours = run_apart(partial(one_marginals_call, name, by_peer=False), PEER_SECONDS)
        comparison = [None, None]
        if with_peer:
            theirs = run_apart(partial(one_marginals_call, name, by_peer=True), most_seconds)
            comparison = theirs.against(ours.seconds)
        rows.append([name, ours.shown(), ours.gigabytes, *comparison])
    header = ["network", "s", "peak GB", "pyAgrum s", "times faster"]
    print_table("marginals on the hardest networks", header, rows)


def shuffled_grid(side, seed=0):
    numbers = np.random.default_rng(seed).permutation(side * side).reshape(side, side)
    edges = nx.grid_2d_graph(side, side).edges
    pairs = ({int(numbers[cell]): [0, 1] for cell in edge} for edge in edges)
    return bn.from_factors([bn.Factor(pair, [[2, 1], [1, 2]]) for pair in pairs])


def orders(names, side=20):
    models = {name: standard_network(name) for name in names}
    models[f"{side} x {side} grid, shuffled"] = shuffled_grid(side)
    rows = []
    for name, model in models.items():
        graph = tabulated(model)
        greedy = elimination_order([scope for scope, _ in graph.factors], graph.n_states, passes=0)
        seconds, tree = timed(partial(bn.JunctionTree, model), repeats=2)
        rows.append([name, greedy.size, f"{tree.size:,}", seconds])
    header = ["network", "entries by greedy fill", "JunctionTree's entries", "s"]
    print_table("elimination orders", header, rows)


def one_marginals_call(name, by_peer):
    net = standard_network(name)
    evidence = observed_leaves(net)
    bn.marginals(bn.datasets.load_asia())  # loads the kernels
    return peer_marginals(net, evidence) if by_peer else partial(bn.marginals, net, evidence)


def peer_predictions(net, data, target):
    """A function that gives each row's posterior by pyAgrum, reusing one engine."""
    from tests.support.agrum import pyagrum, to_agrum

    peer = to_agrum(net)
    rows = data.apply(lambda column: column.cat.codes).to_dict("records")

    def run():
        engine = pyagrum.LazyPropagation(peer)
        engine.addTarget(target)
        posteriors = []
        for row in rows:
            engine.updateEvidence(row)
            engine.makeInference()
            posteriors.append(engine.posterior(target).tolist())
        return posteriors

    return run


def predictions(with_peer, n_rows=100_000, n_peer_rows=1_000):
    rows = []
    for name, target in PREDICTED.items():
        net = standard_network(name)
        data = bn.sample(net, n_rows, seed=0)[leaves_of(net)]
        bn.predict_proba(net, data.head(), target)
        seconds, ours = timed(partial(bn.predict_proba, net, data, target))
        comparison = [None] * 3
        if with_peer:
            peer_seconds, theirs = timed(peer_predictions(net, data.head(n_peer_rows), target))
            speed = n_peer_rows / peer_seconds
            error = abs(ours.head(n_peer_rows).to_numpy() - theirs).max()
            comparison = [speed, n_rows / seconds / speed, float(error)]
        rows.append([name, f"{len(data.drop_duplicates()):,}", n_rows / seconds, *comparison])
    header = ["network", "distinct rows", "rows/s", "pyAgrum rows/s", "times faster"]
    title = f"predict_proba on {n_rows:,} rows (pyAgrum on {n_peer_rows:,}), all leaves observed"
    print_table(title, [*header, "largest difference"], rows)


def sampling(with_peer, n_rows=1_000_000):
    net = standard_network("alarm")
    bn.sample(net, 10)
    seconds, _ = timed(partial(bn.sample, net, n_rows, seed=0))
    comparison = [None, None]
    if with_peer:
        script = f"""
            net <- read.bif("{standard_path("alarm").as_posix()}")
            cat(min(replicate(3, system.time(rbn(net, {n_rows}))[["elapsed"]])))
        """
        peer_seconds = float(harness.run_r(script))
        comparison = [peer_seconds, peer_seconds / seconds]
    header = ["s", "bnlearn rbn s", "times faster"]
    print_table(f"sample, {n_rows:,} rows of alarm", header, [[seconds, *comparison]])


def main():
    if with_agrum := harness.python_peer("pyagrum"):
        import pyagrum

        print(f"Threads: beliefnet 1, pyAgrum {pyagrum.getNumberOfThreads()}, bnlearn 1")
    marginals(NETWORKS, with_agrum)
    hard_marginals(HARD_NETWORKS, with_agrum)
    orders(["diabetes", "munin", *HARD_NETWORKS])
    predictions(with_agrum)
    sampling(harness.bnlearn_peer())


if __name__ == "__main__":
    main()
