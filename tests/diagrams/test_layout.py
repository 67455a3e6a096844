"""Tiers, groups and positions, as measured in the SVG that Graphviz writes."""

import random
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

import beliefnet as bn
from beliefnet.diagrams import style
from tests.support.diagrams import oil
from tests.support.figures import arcs_drawn, drawn_texts, geometry, nodes_where

ASIA = bn.datasets.load_asia()
UMBRELLA = bn.datasets.load_umbrella()
RING = bn.from_factors(
    bn.Factor({a: [0, 1], b: [0, 1]}, [1, 2, 3, 4]) for a, b in pairwise("abcda")
)
ONWARDS = {"TB": 1j, "LR": 1, "BT": -1j, "RL": -1}


def random_case(seed):
    """A DAG, with tiers and groups that take no notice of its arcs or of each other."""
    rng = random.Random(seed)
    nodes = rng.sample([f"n{i}" for i in range(12)], rng.randint(7, 12))
    g = nx.empty_graph(nodes, nx.DiGraph)
    g.add_edges_from(arc for arc in combinations(nodes, 2) if rng.random() < 0.3)

    def parts():
        chosen = rng.sample(nodes, len(nodes) - 2)
        return [chosen[i::3] for i in range(3)]

    return g, parts(), dict(zip("ABC", parts(), strict=True))


def centres(diagram):
    return {node: box.centre for node, box in geometry(diagram)[0].items()}


def check_groups(nodes, frames, groups):
    assert set(frames) == set(groups)
    for label, frame in frames.items():
        assert {node for node, box in nodes.items() if frame.holds(box)} == set(groups[label])
        assert {node for node, box in nodes.items() if frame.meets(box)} == set(groups[label])
    for boxes in nodes, frames:
        assert not any(a.meets(b) for a, b in combinations(boxes.values(), 2))


def check_tiers(nodes, tiers, direction="TB"):
    levels = [[(nodes[n].centre / ONWARDS[direction]).real for n in tier] for tier in tiers]
    assert all(max(own) - min(own) < 0.1 for own in levels)
    assert all(late[0] - early[0] > 20 for early, late in pairwise(levels))


@pytest.mark.parametrize("seed", [*range(8), 13, 109])  # dot loses an arc of 4, 13 and 109
def test_tiers_groups_and_a_figure_that_follows(seed):
    g, tiers, groups = random_case(seed)
    direction = list(ONWARDS)[seed % 4]
    labels = {"label": "0.5"} if 4 <= seed < 8 else None
    first = bn.draw(g, tiers=tiers, groups=groups, direction=direction, edge_attr=labels)
    second = bn.draw(g.reverse(), groups=groups, positions=first)
    (nodes, frames, page), (again, frames_again, page_again) = geometry(first), geometry(second)
    check_tiers(nodes, tiers, direction)
    check_groups(nodes, frames, groups)
    check_groups(again, frames_again, groups)
    assert all(abs(again[node].centre - nodes[node].centre) < 1 for node in g)
    assert page_again == pytest.approx(page, abs=1)
    assert arcs_drawn(first) == sorted(g.edges)
    assert arcs_drawn(second) == sorted(g.reverse().edges)


@pytest.mark.parametrize(
    ("draw", "tiers"),
    [
        (lambda **look: bn.draw(ASIA, show="cpts", do={"lung": "no"}, **look), ["lung", "smoke"]),
        (lambda **look: bn.draw(bn.cpdag(ASIA), **look), ["dysp", ["tub", "smoke"]]),
        (lambda **look: bn.draw_moral(ASIA, **look), ["lung", ["tub", "xray"]]),
        (lambda **look: bn.draw_difference(ASIA.reverse(), ASIA, **look), ["dysp", "asia"]),
        (lambda **look: bn.draw(oil(), show="marginals", **look), ["drill", "oil"]),
        (lambda **look: bn.draw(RING, show="factors", **look), [["a", "c"], ["b", "d"]]),
    ],
)
def test_every_kind_of_figure(draw, tiers):
    listed = [[tier] if isinstance(tier, str) else tier for tier in tiers]
    first = draw(tiers=bn.Constraints(tiers=tiers), groups={"A": tiers[0]}, title="First")
    nodes, frames, _ = geometry(first)
    check_tiers(nodes, listed)
    check_groups(nodes, frames, {"A": listed[0]})
    again = centres(draw(positions=first, title="Other"))
    assert all(abs(again[node] - box.centre) < 1 for node, box in nodes.items())


@pytest.mark.parametrize("g", [ASIA, UMBRELLA, RING])
def test_a_structure_lines_up_with_its_marginals(g):
    first = bn.draw(g, show="marginals")
    (nodes, frames, page), second = geometry(first), geometry(bn.draw(g, positions=first))
    assert all(abs(second[0][node].centre - box.centre) < 1 for node, box in nodes.items())
    assert len(second[1]) == len(frames)
    assert second[2] == pytest.approx(page, abs=1)


@pytest.mark.parametrize("g", [ASIA, UMBRELLA, RING])
def test_larger_nodes_stretch_the_positions(g):
    first = bn.draw(g)
    small, (large, frames, _) = centres(first), geometry(bn.draw(g, show="cpts", positions=first))
    for boxes in large, frames:
        assert not any(a.meets(b) for a, b in combinations(boxes.values(), 2))
    shown = [node for node in small if not node.startswith("_") or g is UMBRELLA]
    for axis in "real", "imag":
        before = [getattr(small[node], axis) for node in shown]
        after = [getattr(large[node].centre, axis) for node in shown]
        assert np.corrcoef(before, after)[0, 1] > 0.9999


@pytest.mark.parametrize("seed", range(3))
def test_nodes_that_only_one_figure_has(seed):
    g = random_case(seed)[0]
    nodes = list(g)
    first = bn.draw(g.subgraph(nodes[2:]))
    before, (after, _, _) = (
        centres(first),
        geometry(bn.draw(g.subgraph(nodes[:-1]), positions=first)),
    )
    shifts = [after[node].centre - before[node] for node in nodes[2:-1]]
    assert all(abs(own - shifts[0]) < 0.1 for own in shifts)
    assert not any(a.meets(b) for a, b in combinations(after.values(), 2))


def test_one_node_can_be_moved():
    first = bn.draw(ASIA, show="marginals")
    places = first.positions()
    x, y = places["tub"]
    before, after = (
        centres(first),
        centres(bn.draw(ASIA, positions=places | {"tub": (x + 9, y + 5)})),
    )
    for node in ASIA:
        assert abs(after[node] - before[node] - (9 + 5j) * (node == "tub")) < 1
    with pytest.raises(bn.DataError, match="did you mean 'tub'"):
        bn.draw(ASIA, positions=places | {"tubs": (x, y)})


def test_positions_are_by_node_and_not_by_name_in_the_dot():
    places = bn.draw(nx.DiGraph([((1, 2), 1), (1, "1"), ("1", "a b")])).positions()
    assert sorted(places, key=lambda node: places[node][1]) == [(1, 2), 1, "1", "a b"]


def test_groups_that_no_box_could_hold_get_colours():
    g, groups = nx.path_graph("abc", nx.DiGraph), {"Ends": ["a", "c"]}
    positions = {"a": (0, 0), "b": (1, 0), "c": (2, 0)}
    diagram = bn.draw(g, groups=groups, positions=positions, given="c")
    fill = style.GROUP_COLOURS[0][0]
    assert not geometry(diagram)[1]
    assert nodes_where(diagram, fillcolor=fill) == {"a"}
    assert nodes_where(diagram, fillcolor=f"{fill};0.3:{style.SHADE}") == {"c"}
    assert "Ends" in map(str.strip, drawn_texts(diagram.render())[None])
    with pytest.raises(bn.ArgumentError, match=r"cover other nodes.*boxes=False"):
        bn.draw(g, groups=groups, positions=positions, boxes=True)


@pytest.mark.parametrize(
    ("g", "options", "message"),
    [
        (ASIA, {"captions": {"lungs": "L"}}, "did you mean 'lung'"),
        (ASIA, {"tiers": [["lungs"]]}, "did you mean 'lung'"),
        (ASIA, {"groups": {"A": ["lungs"]}}, "did you mean 'lung'"),
        (ASIA, {"captions": ["L"]}, "captions must be a dict"),
        (ASIA, {"captions": True}, "no node has a"),
        (ASIA, {"tiers": {"lung": 1}}, "list of lists"),
        (ASIA, {"tiers": ["lung", "lung"]}, "more than one tier"),
        (ASIA, {"groups": [["lung"]]}, "dict of label: nodes"),
        (ASIA, {"groups": {"lung": "Disease"}}, "node: label"),
        (ASIA, {"groups": {"A": "lung", "B": "lung"}}, "more than one group"),
        (ASIA, {"tiers": ["lung"], "positions": {"lung": (0, 0)}}, "positions and tiers"),
        (ASIA, {"tiers": ["lung"], "graph_attr": {"layout": "fdp"}}, "tiers and a layout"),
        (ASIA, {"positions": bn.draw(nx.path_graph(2))}, "none of these nodes"),
        (UMBRELLA, {"tiers": ["rain"], "slices": True}, "tiers and slices"),
        (UMBRELLA, {"tiers": ["rain", ("rain", 0)]}, "more than one tier"),
        (UMBRELLA, {"groups": {"A": "rain"}, "boxes": True}, "boxes=False"),
        (nx.path_graph(9), {"groups": {n: n for n in range(9)}, "boxes": False}, "only 8 groups"),
    ],
)
def test_refusals(g, options, message):
    with pytest.raises(bn.BeliefNetError, match=message):
        bn.draw(g, **options)


@pytest.mark.parametrize("name", ["a", "smoke", "cholesterol", "systolic pressure"])
@pytest.mark.parametrize("nodesep", [0.1, 0.3, 0.45])
def test_nodes_that_nearly_touch_still_have_arcs_routed_round_them(name, nodesep):
    names = [f"{name}{i}" for i in range(3)]
    first = bn.draw(nx.empty_graph(names, nx.DiGraph), graph_attr={"nodesep": nodesep})
    left, middle, right = sorted(names, key=first.positions().get)
    ellipses = [bn.LinearGaussian(node, 0, 1) for node in (left, middle)]
    net = bn.from_cpts([*ellipses, bn.LinearGaussian(right, 0, 1, {left: 1})])
    drawing = bn.draw(net, positions=first).positions().drawing
    (_, level), (_, height) = drawing.nodes[middle]
    assert max(abs(y - level) for _, y in drawing.arcs[left, right].points) > height / 2
