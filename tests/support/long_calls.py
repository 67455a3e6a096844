"""Every public call that can run for seconds, at any size.

Each entry takes a `size` and returns the call. Size 0 is tiny, and loads the kernels. Size 1 lasts
long enough to show a bar. Larger sizes are for benchmarks/waiting.py.
"""

from functools import cache, partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np

import beliefnet as bn
from tests.support.causal import curved
from tests.support.diagrams import pigs
from tests.support.dynamic import coupled_chains, random_dynamic
from tests.support.gates import case, diagnostic
from tests.support.hybrid import nonlinear_additive, random_gaussian, random_hybrid
from tests.support.markov import coupled, spin_glass
from tests.support.networks import random_network

_FOLDER = TemporaryDirectory()


@cache
def network(n_nodes):
    return random_network(0, n_nodes)


@cache
def rows(n_nodes, n_rows, blank=0.0):
    return blanked(bn.sample(network(n_nodes), n_rows, seed=0), blank)


def blanked(data, share):
    return data.mask(np.random.default_rng(0).random(data.shape) < share) if share else data


def wide(size):
    return rows(400, 20_000 * size) if size else rows(12, 500)


@cache
def numbers(size):
    return bn.sample(random_gaussian(100 if size else 20, 0), 500 + 20_000 * size, seed=0)


@cache
def tangle(size):
    """A network whose junction tree is large."""
    return random_network(0, 130 if size else 10, max_states=2, max_parents=5)


@cache
def with_blanks(size):
    return blanked(bn.sample(tangle(size), 5_000 * size or 50, seed=0), 0.7)


@cache
def grid(size):
    """Each node is a child of two neighbours. The tree has tens of millions of entries, or more."""
    side = (19 if size == 1 else 21) if size else 3
    g = nx.DiGraph(nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)).edges)
    return bn.random_network(g, seed=0)


def corner(size):
    return {len(grid(size)) - 1: grid(size).nodes[0]["cpt"].states[0]}


def search(function, **options):
    return lambda size: partial(function, wide(size), **options if size else {})


def narrow_search(function, n_nodes, n_rows=20_000, **options):
    def prepare(size):
        data = rows(n_nodes, n_rows * size) if size else rows(3, 100)
        return partial(function, data, **options if size else {})

    return prepare


def on_blanks(function, *arguments):
    return lambda size: partial(function, tangle(size), with_blanks(size), *arguments)


def on_grid(function):
    return lambda size: partial(function, grid(size), evidence=corner(size))


def about_first(function):
    return lambda size: partial(function, grid(size), 0, evidence=corner(size))


def ensemble(method, *arguments):
    def prepare(size):
        data = rows(30, 500 + 20_000 * size)
        graphs = [bn.random_dag(list(data), arcs=50, seed=k) for k in range(2 + 100 * size)]
        if method is None:
            return partial(bn.Ensemble, graphs, data)
        ask = getattr(bn.Ensemble(graphs, data[:500]), method)
        return partial(ask, *([] if method == "query" else [blanked(data, 0.2)]), *arguments)

    return prepare


def classifier(name, predicts=False):
    def prepare(size):
        x = rows(100, 50_000 * size) if size else wide(0)
        x, y = x.drop(columns="v0"), x["v0"]
        model = getattr(bn.classifiers, name)()
        call = (
            partial(model.fit(x[:500], y[:500]).predict, x)
            if predicts
            else partial(model.fit, x, y)
        )

        def with_options(**options):
            model.set_params(**options)
            return call()

        return with_options

    return prepare


@cache
def sequences(size):
    """Hidden chains that are costly to follow, and what is seen of them."""
    dbn = coupled_chains(12 if size else 2)
    return dbn, bn.temporal.sample(dbn, 20 + 10_000 * size, seed=0).filter(like="o")


def on_sequences(function, *arguments):
    return lambda size: partial(function, *sequences(size), *arguments)


def kalman(size):
    dbn = random_dynamic(0, n_discrete=0, n_continuous=40 if size else 2, density=0.05)
    seen = blanked(bn.temporal.sample(dbn, 20 + 10_000 * size, seed=0), 0.5)
    return partial(bn.temporal.smooth, dbn, seen)


def conditioned_sample(size):
    net = random_network(0, 40, max_states=30, max_parents=1)
    return partial(bn.sample, net, 10**7 if size else 10, evidence={"v0": "s0"})


def gaussian_blanks(function):
    return lambda size: partial(
        function, random_gaussian(100 if size else 20, 0), blanked(numbers(size), 0.3)
    )


def unsettled_propagation(size):
    rounds = 10**9 if size else 1
    # Nodes that all repel one another flip together, for ever.
    pairs = combinations(range(8), 2)
    crowd = bn.from_factors(bn.Factor({a: [0, 1], b: [0, 1]}, [[1, 9], [9, 2]]) for a, b in pairs)
    return partial(bn.belief_propagation, crowd, damping=0, max_iterations=rounds)


def markov_fit(size):
    model = coupled(nx.convert_node_labels_to_integers(nx.grid_2d_graph(*[12 if size else 2] * 2)))
    return partial(bn.fit, model, bn.sample(model, 500 + 5_000 * size, seed=0))


def effect(size, **options):
    g, data, _ = curved(np.random.default_rng(0), 500 + 100_000 * size)
    return partial(bn.causal.effect, g, data, "X", "Y", **options)


def distance(size):
    n = 5 + 600 * size
    return partial(
        bn.intervention_distance, *(bn.random_dag(n, arcs=2 * n, seed=k) for k in (0, 1))
    )


def file(name):
    return Path(_FOLDER.name, name)


def reading(read, write, make, suffix):
    def prepare(size):
        write(make(size), path := file(f"{size}.{suffix}"))
        return partial(read, path)

    return prepare


def writing(write, make, suffix):
    return lambda size: partial(write, make(size), file(f"written.{suffix}"))


def long_table(size):
    return rows(40, 10 + 20_000 * size)


def chain(size):
    return bn.random_network(nx.path_graph(3 + 1_000 * size, nx.DiGraph), seed=0)


def large_network(size):
    return network(5 + 1_000 * size)


def summary(size):
    options = {"draws": 100 + 500 * size, "warmup": 10, "vectorized": True, "seed": 0}
    return bn.mcmc.metropolis_hastings(lambda x: bell(x).sum(-1), np.zeros(20), **options).summary


def bell(x):
    return -x * x


#: Named after the public function or class, and after a comma the case if there are several.
LONG_CALLS = {
    "read_table": reading(bn.read_table, bn.write_table, long_table, "csv"),
    "write_table": writing(bn.write_table, long_table, "csv"),
    "load": reading(bn.load, bn.save, large_network, "bif"),
    "save": writing(bn.save, large_network, "json"),
    "explore": lambda size: partial(bn.explore, chain(size)),
    "Diagram.render": lambda size: bn.draw(network(3 + 200 * size)).render,
    "Diagram.save": lambda size: partial(
        bn.draw(network(3 + 200 * size)).save, Path(_FOLDER.name, "figure.svg")
    ),
    "learn": search(bn.learn),
    "learn, blanks": lambda size: partial(
        bn.learn, rows(40 if size else 4, 100 + 5_000 * size, 0.2)
    ),
    "learn, continuous": lambda size: partial(bn.learn, numbers(size), continuous=True),
    "learn, nonlinear": lambda size: partial(
        bn.learn, nonlinear_additive(0, 3 + 12 * bool(size), 200 + 2_000 * size)[1], nonlinear=True
    ),
    "hill_climb": search(bn.hill_climb, restarts=10_000),
    "order_search": narrow_search(bn.order_search, 40, rounds=10**6),
    "order_search, continuous": lambda size: partial(
        bn.order_search, bn.Dataset(numbers(size), continuous=True), rounds=10**6 if size else 1
    ),
    "exact_search": narrow_search(bn.exact_search, 20),
    "ges": search(bn.ges),
    "pc": search(bn.pc, alpha=0.5),
    "chow_liu": search(bn.chow_liu),
    "tan": lambda size: partial(bn.tan, wide(size), "v0"),
    "bootstrap": search(bn.bootstrap, replicates=1_000),
    "structure_posterior, exact": narrow_search(bn.structure_posterior, 18, 1_000, method="exact"),
    "structure_posterior, sampled": lambda size: partial(
        bn.structure_posterior,
        rows(30, 1_000 * size) if size else rows(3, 100),
        method="mcmc",
        **{"tolerance": 1e-4, "max_steps": 10**9} if size else {},
    ),
    "cross_validate": search(bn.cross_validate),
    "discretize": lambda size: partial(bn.discretize, numbers(size), method="hartemink"),
    "fit": on_blanks(bn.fit),
    "fit, Gaussian": gaussian_blanks(bn.fit),
    "fit, Markov": markov_fit,
    "update": lambda size: partial(
        bn.update, bn.fit(network(wide(size).shape[1]), wide(size)[:500], prior="bdeu"), wide(size)
    ),
    "score": on_blanks(bn.score),
    "description_length": on_blanks(bn.description_length),
    "arc_strength": lambda size: partial(
        bn.arc_strength,
        tangle(size) if size else network(3),
        with_blanks(size) if size else rows(3, 100),
    ),
    "check_independencies": lambda size: partial(
        bn.check_independencies, network(wide(size).shape[1]), wide(size)
    ),
    "predict": on_blanks(bn.predict, "v0"),
    "predict_proba": on_blanks(bn.predict_proba, "v0"),
    "log_likelihood": on_blanks(bn.log_likelihood),
    "impute": on_blanks(bn.impute),
    "impute, Gaussian": gaussian_blanks(bn.impute),
    "query": about_first(bn.query),
    "marginals": on_grid(bn.marginals),
    "marginals, gates": lambda size: partial(
        bn.marginals, diagnostic(*(600, 4_000) if size else (20, 40)), case(3 + 17 * bool(size), 20)
    ),
    "most_probable": on_grid(bn.most_probable),
    "most_probable, past the tree": lambda size: partial(
        bn.most_probable, spin_glass(150 if size else 40, 6), time_limit=600 if size else 1
    ),
    "log_evidence": on_grid(bn.log_evidence),
    "log_partition": lambda size: partial(bn.log_partition, bn.to_markov(grid(size))),
    "JunctionTree": lambda size: partial(bn.JunctionTree, grid(size)),
    "belief_propagation": unsettled_propagation,
    "sample": conditioned_sample,
    "sample, continuous": lambda size: partial(bn.sample, random_hybrid(0), 10 + 10**6 * size),
    "likelihood_weighting": lambda size: partial(
        bn.likelihood_weighting, tangle(size), {"v0": "s0"}, draws=100 + 10**6 * size
    ),
    "likelihood_weighting, continuous": lambda size: partial(
        bn.likelihood_weighting, random_hybrid(0), {"x5": 0.0}, draws=100 + 10**6 * size
    ),
    "gibbs": lambda size: partial(bn.gibbs, tangle(0), draws=100, thin=10**7 if size else 1),
    "gibbs, to a time limit": lambda size: partial(
        bn.gibbs, tangle(0), time_limit=600 if size else 0.1
    ),
    "gibbs, continuous": lambda size: partial(
        bn.gibbs, random_hybrid(0), {"x5": 0.0}, draws=100, warmup=10**7 if size else 5
    ),
    "sensitivity": lambda size: partial(
        bn.sensitivity, grid(size), 0, *corner(size).values(), corner(size)
    ),
    "information_gain": about_first(bn.information_gain),
    "explain": about_first(bn.explain),
    "credible_interval": lambda size: partial(
        bn.credible_interval,
        bn.fit(network(30), rows(30, 500), prior="bdeu"),
        "v0",
        draws=100 + 50_000 * size,
    ),
    "kl_divergence": lambda size: partial(bn.kl_divergence, grid(size), grid(size)),
    "intervention_distance": distance,
    "Ensemble": ensemble(None),
    "Ensemble.query": ensemble("query", "v0", {"v1": "s0"}),
    "Ensemble.predict": ensemble("predict", "v0"),
    "Ensemble.predict_proba": ensemble("predict_proba", "v0"),
    "Ensemble.log_likelihood": ensemble("log_likelihood"),
    "decide": lambda size: partial(bn.decide, pigs(11 if size else 3)),
    "decide, without memory": lambda size: partial(bn.decide, pigs(3 + 150 * size), memory=False),
    "value_of_information": lambda size: partial(
        bn.value_of_information, pigs(11 if size else 3), "h1", "d1"
    ),
    "causal.effect": partial(effect, method="doubly_robust"),
    "causal.effect, regression": partial(effect, method="regression"),
    "classifiers.NaiveBayes": classifier("NaiveBayes"),
    "classifiers.SPODE": classifier("SPODE"),
    "classifiers.TAN": classifier("TAN"),
    "classifiers.TAN, predicting": classifier("TAN", predicts=True),
    "classifiers.AODE": classifier("AODE"),
    "classifiers.AODE, predicting": classifier("AODE", predicts=True),
    "mcmc.metropolis_hastings": lambda size: partial(
        bn.mcmc.metropolis_hastings, bell, 0.0, draws=10**6 if size else 100, thin=10
    ),
    "mcmc.Trace.summary": summary,
    "mcmc.hamiltonian": lambda size: partial(
        bn.mcmc.hamiltonian, bell, lambda x: -2 * x, 0.0, draws=10**6 if size else 20, warmup=20
    ),
    "temporal.filter": on_sequences(bn.temporal.filter),
    "temporal.smooth": on_sequences(bn.temporal.smooth),
    "temporal.smooth, Kalman": kalman,
    "temporal.forecast": on_sequences(bn.temporal.forecast, 10),
    "temporal.most_probable": on_sequences(bn.temporal.most_probable),
    "temporal.particle_filter": on_sequences(bn.temporal.particle_filter),
    "temporal.fit": lambda size: partial(
        bn.temporal.fit,
        *sequences(size),
        hidden={name: [0, 1] for name, _ in sequences(size)[0] if name.startswith("h")},
    ),
    "temporal.sample": lambda size: partial(
        bn.temporal.sample, sequences(size)[0], 10 + 10**6 * size
    ),
    "temporal.unroll": lambda size: partial(bn.temporal.unroll, sequences(size)[0], 3 + 300 * size),
    "temporal.learn": lambda size: partial(bn.temporal.learn, wide(size).iloc[:, :150]),
    "temporal.hmm": lambda size: partial(
        bn.temporal.hmm, numbers(size).iloc[:, :5], 4, continuous=True, starts=1 + 100 * size
    ),
}
