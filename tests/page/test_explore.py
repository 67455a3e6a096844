"""What `explore` takes, refuses and writes. None of this needs a browser."""

import json
import re
from itertools import combinations

import networkx as nx
import pytest

import beliefnet as bn
from tests.support.diagrams import oil
from tests.support.gates import diagnostic, wide
from tests.support.hybrid import random_gaussian, random_hybrid
from tests.support.networks import standard_network


def contents(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page.to_html())[1])


def coins(n):
    return bn.from_cpts(bn.CPT(i, ["h", "t"], [0.5, 0.5]) for i in range(n))


REFUSED = {
    "both discrete.*discretize": lambda: random_hybrid(0),
    "Distribution 'x'.*binned": lambda: bn.from_cpts([bn.Distribution("x", lambda: None, [])]),
    "decisions.*decide": oil,
    "Markov.*draw": lambda: bn.to_markov(bn.datasets.load_asia()),
    "dynamic.*unroll": bn.datasets.load_umbrella,
    "no table.*fit": lambda: nx.DiGraph([("a", "b")]),
    "no nodes": nx.DiGraph,
    "DiGraph": lambda: "asia.bif",
}


@pytest.mark.parametrize("message", REFUSED)
def test_other_kinds_are_refused_with_the_remedy(message):
    with pytest.raises(bn.InvalidNetworkError, match=message):
        bn.explore(REFUSED[message]())


def test_a_strategy_can_be_explored():
    net = bn.decide(oil()).network
    assert {own["key"] for own in contents(bn.explore(net))["nodes"]} == set(net)


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: diagnostic(100, 200), {}, "junction tree.*subgraph.*max_size"),
        (bn.datasets.load_asia, {"max_size": 20}, "limit of 20"),
        (lambda: random_gaussian(10, 0), {"max_size": 99}, "matrix of 100"),
        (lambda: coins(3400), {}, "10,200 nodes, states and arcs.*subgraph"),
    ],
)
def test_what_is_too_large_is_refused(make, options, message):
    with pytest.raises(bn.TooLargeError, match=message):
        bn.explore(make(), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evidence": {"either": "no", "tub": "yes"}}, "probability zero"),
        ({"evidence": {"either": "no"}, "do": {"lung": "yes"}}, "probability zero"),
        ({"evidence": {"xrya": "yes"}}, "xray"),
        ({"evidence": {"xray": "maybe"}}, "maybe"),
        ({"evidence": ["xray"]}, "dict"),
        ({"evidence": {"tub": "no"}, "do": {"tub": "yes"}}, "tub"),
        ({"do": {"tub": {"yes": 0.5, "no": 0.5}}}, "one value.*intervene"),
        ({"do": {"tub": {"yes", "no"}}}, "one value"),
        ({"captions": {"xrya": "X-ray"}}, "xrya"),
        ({"direction": "up"}, "direction"),
    ],
)
def test_bad_options_are_named(asia, options, message):
    with pytest.raises(bn.BeliefNetError, match=message):
        bn.explore(asia, **options)


def test_alarm_is_small_and_its_cards_are_apart(tmp_path):
    page = bn.explore(standard_network("alarm"))
    page.save(tmp_path / "alarm.html")
    assert (tmp_path / "alarm.html").stat().st_size < 300_000
    for a, b in combinations(contents(page)["nodes"], 2):
        sides = [("x", "width"), ("y", "height")]
        assert any(a[at] + a[size] < b[at] or b[at] + b[size] < a[at] for at, size in sides)


def test_the_page_does_not_depend_on_the_order_of_the_nodes(asia, asia_page):
    turned = bn.from_cpts(asia.nodes[node]["cpt"] for node in list(asia)[::-1])
    assert bn.explore(turned, title=asia.name).to_html() == asia_page


def test_groups_without_boxes_get_colours(asia):
    places = {node: (i % 3, i // 3) for i, node in enumerate(asia)}
    found = contents(bn.explore(asia, positions=places, groups={"Far": ["asia", "dysp"]}))
    [(label, colour)] = found["colours"]
    assert label == "Far"
    assert {own["key"] for own in found["nodes"] if own["fill"] == colour} == {"asia", "dysp"}


@pytest.mark.parametrize("make", [lambda: standard_network("hepar2"), lambda: wide(40)])
def test_a_shallow_network_is_not_one_long_row(make):
    bounds = contents(bn.explore(make()))["bounds"]
    assert 1 / 5 < bounds["width"] / bounds["height"] < 5


def test_an_unrolled_network_has_its_slices_side_by_side():
    found = contents(bn.explore(bn.temporal.unroll(bn.datasets.load_umbrella(), 3)))
    rain = [own for own in found["nodes"] if "rain" in own["key"]]
    assert [own["name"] for own in rain] == [f"rain (t = {t})" for t in range(3)]
    assert len({own["y"] for own in rain}) == 1


def test_only_html_is_written(asia, tmp_path):
    (model := tmp_path / "asia.bif").write_text("precious")
    with pytest.raises(bn.ArgumentError, match=r"end in \.html"):
        bn.explore(asia).save(model)
    assert model.read_text() == "precious"
