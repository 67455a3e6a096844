import networkx as nx
import numpy as np
import pytest

import beliefnet as bn
from tests.support.networks import joint, random_network

COIN = bn.CPT("a", [0, 1], [0.5, 0.5])


def test_odd_nodes_work_everywhere_and_a_lone_one_is_never_lost():
    net = bn.from_cpts(
        [
            bn.CPT((1, 2), [(0, 0), 1], [[[0.9, 0.1]], [[0.2, 0.8]]], {0: [1, 0], "one": ["only"]}),
            bn.CPT(0, [1, 0], [0.3, 0.7]),
            bn.CPT("one", ["only"], [1]),
            bn.CPT("Z", ["u", "v"], [0.4, 0.6]),
        ]
    )
    assert bn.query(net, (1, 2), {0: 0}).tolist() == pytest.approx([0.2, 0.8])
    assert net.nodes[1, 2]["cpt"].to_frame().shape == (2, 2)
    data = bn.sample(net, 500, seed=0)
    fitted, learned = bn.fit(net, data), bn.learn(data)
    assert fitted.nodes[0]["cpt"].probability(1) == (data[0] == 1).mean()
    assert [set(arc) for arc in learned.edges] == [{0, (1, 2)}]
    assert bn.score(learned, data) == pytest.approx(bn.score(net, data))
    others = [
        bn.cpdag(net),
        bn.moral_graph(net),
        bn.intervene(net, {0: 1}),
        bn.update(fitted, data),
    ]
    blanks = bn.learn(data.mask(np.random.default_rng(0).random(data.shape) < 0.1))
    assert all(list(g) == list(net) for g in [fitted, learned, blanks, *others])


@pytest.mark.parametrize(
    ("cpts", "message"),
    [
        ([COIN, COIN], "two tables for 'a'"),
        ([bn.CPT("b", [0], [[1], [1]], {"a": [0, 1]})], "'a', a parent of 'b', has no table"),
        ([COIN, bn.CPT("b", [0], [[1], [1]], {"a": [1, 0]})], "must agree, in order"),
        ([bn.CPT("a", [0], [[1]], {"b": [0]}), bn.CPT("b", [0], [[1]], {"a": [0]})], "cycle"),
        ({"a": COIN}, "CPT objects"),
        (COIN, "a list of CPT objects"),
    ],
)
def test_tables_that_make_no_network_are_refused(cpts, message):
    with pytest.raises(bn.InvalidNetworkError, match=message):
        bn.from_cpts(cpts)


def test_relabel_can_swap_names():
    net = random_network(0)
    net.graph["binned"] = ["v0"]
    swapped = bn.relabel(net, {"v0": "v1", "v1": "v0"})
    assert np.array_equal(joint(swapped), joint(net))
    assert bn.query(swapped, "v0").tolist() == pytest.approx(bn.query(net, "v1").tolist())
    assert (net.graph["binned"], swapped.graph["binned"]) == (["v0"], ["v1"])
    assert list(bn.relabel(nx.DiGraph(["ab"]), {"a": 0}).edges) == [(0, "b")]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"lung": "tub"}, "several nodes the name 'tub'"),
        ({"lungs": "x"}, "did you mean 'lung'"),
        ({"lung": None}, "not None"),
        (str.upper, "must be a dict"),
    ],
)
def test_a_bad_mapping_is_refused(mapping, message):
    with pytest.raises(bn.BeliefNetError, match=message):
        bn.relabel(bn.datasets.load_asia(), mapping)


def test_an_intervention_reaches_effects_and_not_causes():
    asia = bn.datasets.load_asia()
    forced = bn.intervene(asia, {"lung": "yes"})
    assert bn.query(forced, "smoke")["yes"] == pytest.approx(0.5)
    assert bn.query(forced, "xray")["yes"] == pytest.approx(0.98)
    assert asia.has_edge("smoke", "lung")
    bn.validate(asia)


def test_relabel_renames_the_nodes_that_attributes_name():
    g = bn.tan(bn.datasets.load_watermelon(), "good")
    g.graph.update(latents=["root"], omitted=[("root", "sound")])
    renamed = bn.relabel(g, {"good": "y", "root": "r"}).graph
    assert [renamed[key] for key in ("target", "latents", "omitted")] == [
        "y",
        ["r"],
        [("r", "sound")],
    ]


def test_the_remedy_for_a_stale_table_suits_where_it_came_from():
    typed = bn.datasets.load_asia()
    for net, remedy in [
        (typed, "a new CPT"),
        (bn.fit(typed, bn.sample(typed, 9, seed=0)), "fit the"),
    ]:
        stale = net.copy()
        stale.add_edge("asia", "smoke")
        with pytest.raises(bn.InvalidNetworkError, match=remedy):
            bn.validate(stale)


def test_a_network_stands_for_its_tables():
    asia = bn.datasets.load_asia()
    treat = bn.Decision("treat", ["yes", "no"])
    worth = bn.Utility(
        "worth", [[-5, -100], [-5, 0]], dict.fromkeys(["lung", "treat"], treat.states)
    )
    strategy = bn.decide(bn.from_cpts([asia, treat, worth]))
    assert strategy.expected_utilities("treat").tolist() == pytest.approx([-5, -5.5])
    assert len(asia) == 8
    with pytest.raises(bn.InvalidNetworkError, match="two tables for 'asia'"):
        bn.from_cpts([asia, asia])
