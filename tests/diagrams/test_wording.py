import math
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from beliefnet.diagrams.wording import state_labels
from tests.support.diagrams import oil
from tests.support.figures import drawn_texts

ASIA = bn.datasets.load_asia()
DASH = "\N{EN DASH}"


def bins(*edges, closed="right"):
    return list(pd.IntervalIndex.from_breaks([-math.inf, *edges, math.inf], closed=closed))


def all_text(diagram):
    return "|".join(text for texts in drawn_texts(diagram.render()).values() for text in texts)


@pytest.mark.parametrize(
    ("states", "labels"),
    [
        (bins(0.5234000001, 0.7183), ["≤ 0.52", "0.52 - 0.7183", "> 0.7183"]),
        (bins(0.1 + 0.2, closed="left"), ["< 0.3", "≥ 0.3"]),
        (bins(29.96123, 50), ["≤ 29.96", "29.96 - 50", "> 50"]),
        (bins(12_570, 50_270), ["≤ 12,570", "12,570 - 50,270", "> 50,270"]),
        (bins(1.000011, 1.000012), ["≤ 1.000011", "1.000011 - 1.000012", "> 1.000012"]),
        (["(-inf, 0.5234000001]", "(0.5234000001, inf]"], ["≤ 0.5234", "> 0.5234"]),
        (["(0, 1)", "(1, 2)"], ["(0, 1)", "(1, 2)"]),
        (
            list(pd.IntervalIndex.from_breaks(pd.to_datetime(["2020-01-01", "2021-06-01"]))),
            ["> 2020-01-01 - 2021-06-01"],
        ),
    ],
)
def test_known_labels(states, labels):
    assert state_labels(states) == [label.replace(" - ", f" {DASH} ") for label in labels]


def test_rounded_edges_stay_near_and_move_no_whole_number():
    rng = np.random.default_rng(0)
    for _ in range(500):
        gaps = rng.random(rng.integers(2, 7)) ** 3 * 10.0 ** rng.integers(-6, 7)
        edges = np.unique(rng.normal() * 10.0 ** rng.integers(-6, 7) + gaps.cumsum())
        labels = state_labels(bins(*edges.tolist()))
        texts = [label.replace(",", "").replace("\N{MINUS SIGN}", "-").split() for label in labels]
        assert all(below[-1] in above[:2] for below, above in pairwise(texts))
        read = np.array([float(own[-1]) for own in texts[:-1]])
        widths = np.diff([-np.inf, *edges, np.inf])
        slack = 0.05 * np.minimum(widths[:-1], widths[1:]) + 2 * np.spacing(abs(edges))
        assert (abs(read - edges) <= slack).all()
        assert (np.floor(read) == np.floor(edges)).all()


@pytest.mark.parametrize("as_text", [False, True])
def test_bins_are_readable_wherever_they_are_drawn(as_text):
    states = [str(own) if as_text else own for own in bins(0.5234000001, 2)]
    x = bn.CPT("x", states, [0.2, 0.3, 0.5])
    net = bn.from_cpts([x, bn.CPT("y", [0, 1], [[0.5, 0.5]] * 3, {"x": states})])
    choice = bn.Decision("d", states, {"x": states})
    diagram = bn.from_cpts([x, choice, bn.Utility("u", [1, 2, 3], {"d": states})])
    markov = bn.from_factors([bn.Factor({"w": states, "x": states}, range(1, 10))])
    for figure, wanted in [
        (bn.draw(net, show="cpts", evidence={"x": states[1]}), "0.52 < x ≤ 2"),
        (bn.draw(net, show="marginals", do={"x": states[0]}), "do(x ≤ 0.52)"),
        (bn.draw(net, evidence={"x": {states[0], states[2]}}), "x in {≤ 0.52, > 2}"),
        (bn.draw(diagram, show="marginals"), f"0.52 {DASH} 2"),
        (bn.draw(markov, show="factors"), "x > 2"),
    ]:
        assert wanted in (text := all_text(figure))
        assert "inf" not in text
        assert "0.523" not in text


def test_no_name_is_left_where_there_are_captions():
    farm = [bn.LinearGaussian("rain", 0, 1), bn.LinearGaussian("crop", 0, 1, {"rain": 2})]
    markov = bn.from_factors([bn.Factor({"left": [0, 1], "right": [0, 1]}, [1, 2, 3, 4])])
    for draw, g, options in [
        (bn.draw, ASIA, {"show": "cpts", "blanket": "lung", "do": {"tub": "yes"}}),
        (bn.draw, bn.from_cpts(farm), {"show": "cpts"}),
        (bn.draw, oil(), {"show": "marginals"}),
        (bn.draw, markov, {"show": "factors"}),
        (bn.draw_moral, ASIA, {}),
        (bn.draw_difference, ASIA, {"truth": ASIA}),
    ]:
        captions = {node: f"#{i}" for i, node in enumerate(g)}
        plain = all_text(draw(g, **options))
        text = all_text(draw(g, captions=captions, **options))
        for node, caption in captions.items():
            assert caption in text
            assert text.count(caption) == plain.count(node) - text.count(node)
        assert not set(text.split("|")) & set(g)


def test_captions_and_group_labels_stay_text():
    awkward = '<b>"a\\N" &amp; </td>'
    for options in {}, {"boxes": False}, {"positions": {"asia": (0, 0), "tub": (0, 1)}}:
        look = {"captions": {"asia": awkward}, "groups": {awkward: "asia"}, **options}
        texts = drawn_texts(bn.draw(ASIA.subgraph(["asia", "tub"]), **look).render())
        assert texts["asia"] == [text.strip() for text in texts[None]] == [awkward]


def test_two_parents_may_share_a_caption():
    texts = drawn_texts(bn.draw(ASIA, show="cpts", captions=lambda node: "same").render())
    assert texts["dysp"][:3] == ["same"] * 3


def test_a_name_captions_every_slice():
    dbn, captions = bn.datasets.load_umbrella(), {"rain": "Wet"}
    assert "Wet (t \N{MINUS SIGN} 1)" in all_text(bn.draw(dbn, show="cpts", captions=captions))
    text = all_text(bn.draw(dbn, captions=captions, tiers=["rain"]))
    assert set(text.split("|")) == {"Wet [0]", "Wet [1]", "umbrella [0]", "umbrella [1]"}


def test_titles_as_captions():
    g = nx.DiGraph([("bp", "cva")])
    g.nodes["cva"]["title"] = "Stroke"
    assert all_text(bn.draw(g, captions=True)) == "bp|Stroke"
