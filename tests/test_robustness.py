"""Threads, forks, and networks that are very deep or very wide."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from tests.support.networks import random_network

PATIENCE = 240  # seconds, with room to compile on a busy machine
DEPTH, WIDTH = 5_000, 1_000
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork")


@pytest.fixture(scope="module")
def shared():
    net = random_network(0, n_nodes=14)
    return net, bn.sample(net, 2_000, seed=0)


def tables(net):
    return {node: (list(cpt.parents), cpt.table.tolist()) for node, cpt in net.nodes(data="cpt")}


def results(net, data):
    blanks = data.mask(np.random.default_rng(0).random(data.shape) < 0.02)
    return [
        tables(bn.learn(data, n_jobs=2)),
        tables(bn.fit(net, data)),
        tables(bn.fit(net, blanks[:200], prior="laplace")),
        bn.query(net, "v0", {"v1": "s0"}).tolist(),
        bn.gibbs(net, {"v1": "s0"}, draws=2_000, seed=0, n_jobs=2).query("v0").tolist(),
    ]


def test_threads_get_the_same_results(shared):
    alone = results(*shared)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: results(*shared), range(4))) == [alone] * 4


@posix_only
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_forked_process_gets_the_same_results(shared):
    before = results(*shared)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(results, shared).get(PATIENCE) == before
    assert results(*shared) == before


@pytest.fixture(scope="module")
def chain():
    """Each node copies the one before nine times in ten."""
    states, step = ["a", "b"], [[0.9, 0.1], [0.1, 0.9]]
    links = [bn.CPT(node, states, step, {node - 1: states}) for node in range(1, DEPTH)]
    return bn.from_cpts([bn.CPT(0, states, [0.5, 0.5]), *links])


def test_graph_functions_on_a_deep_chain(chain):
    last = DEPTH - 1
    bn.validate(chain)
    assert bn.active_path(chain, 0, last) == list(range(DEPTH))
    assert bn.d_separated(chain, 0, last, given=7)
    assert len(bn.minimal_separator(chain, 0, last)) == 1
    assert bn.markov_blanket(chain, 7) == {6, 8}
    assert not list(bn.v_structures(chain))
    assert bn.moral_graph(chain).number_of_edges() == last
    pattern = bn.cpdag(chain)
    assert pattern.number_of_edges() == 2 * last
    assert bn.compare(bn.dag_extension(pattern), chain).shd == 0


def test_exact_inference_on_a_deep_chain(chain):
    last = DEPTH - 1
    assert bn.query(chain, last, {0: "a"})["a"] == pytest.approx(0.5)
    assert bn.marginals(chain, {last: "a"})[last - 2]["a"] == pytest.approx(0.82)
    assert set(bn.most_probable(chain, {last: "b"}).values()) == {"b"}


@pytest.mark.filterwarnings("ignore::beliefnet.ConvergenceWarning")
def test_sampling_and_fitting_on_a_deep_chain(chain):
    sampled = bn.gibbs(chain, {0: "a"}, draws=200, warmup=20, chains=2, seed=0)
    assert sampled.query(1)["a"] == pytest.approx(0.9, abs=0.08)
    fitted = bn.fit(chain, bn.sample(chain, 100, seed=0))
    copying = [fitted.nodes[node]["cpt"].table[0, 0] for node in range(1, DEPTH)]
    assert np.mean(copying) == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize("suffix", ["json", "bif", "xdsl"])
def test_a_deep_chain_is_saved_and_loaded(chain, tmp_path, suffix):
    names = {node: f"n{node}" for node in chain}
    bn.save(bn.relabel(chain, names), tmp_path / f"chain.{suffix}")
    loaded = bn.load(tmp_path / f"chain.{suffix}")
    assert set(loaded.edges) == set(pairwise(nx.topological_sort(loaded)))
    assert len(loaded) == DEPTH


@pytest.mark.filterwarnings("ignore:each value of")
def test_a_column_with_a_thousand_states():
    towns = np.tile(np.arange(WIDTH), 40)
    data = pd.DataFrame({"town": [f"t{town}" for town in towns], "coast": towns % 4 == 0})
    net = bn.learn(data, prior=None)
    assert net.number_of_edges() == 1
    exact = bn.query(net, "town", {"coast": True})
    assert (len(exact), exact["t996"], exact["t999"]) == (WIDTH, pytest.approx(4 / WIDTH), 0)
    sampled = bn.gibbs(net, {"coast": True}, seed=0).query("town")
    np.testing.assert_allclose(sampled, exact, atol=0.002)
    for show in ("cpts", "marginals"):
        picture = bn.draw(net, show=show).render("svg")
        assert b"town" in picture
        assert len(picture) < 50_000, "the table is cut short"
