import re
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from beliefnet.diagrams import style
from tests.support.figures import drawn_texts, edges_where, nodes_where, parsed
from tests.support.networks import standard_network

BOOK = nx.DiGraph([("good", "sound"), ("good", "color"), ("sweet", "color"), ("sweet", "root")])


@pytest.fixture(scope="module")
def asia():
    return standard_network("asia")


def texts_of(diagram):
    return drawn_texts(diagram.render("svg"))


def confidence_in(*rows):
    frame = pd.DataFrame(rows, columns=["source", "target", "strength", "direction"])
    return SimpleNamespace(nodes="abcdez", threshold=0.5, averaged=None, to_frame=lambda: frame)


def test_arcs_and_a_lone_node():
    g = nx.DiGraph([("b", "a")])
    g.add_node("z")
    assert edges_where(bn.draw(g)) == {"b>a"}
    assert nodes_where(bn.draw(g)) == {"a", "b", "z"}


def test_a_cpdag_has_one_plain_line_for_an_arc_each_way():
    diagram = bn.draw(bn.cpdag(BOOK))
    assert edges_where(diagram) == {"good>color", "sweet>color", "good-sound", "root-sweet"}
    assert parsed(diagram).number_of_edges() == 4


@pytest.mark.parametrize(
    ("g", "edges"),
    [
        (nx.Graph(["ba", "bc"]), {"a-b", "b-c"}),
        (nx.DiGraph(["ab", "bc", "ca"]), {"a>b", "b>c", "c>a"}),
        (nx.DiGraph(["aa", "ab", "ba"]), {"a>a", "a-b"}),
        (nx.cycle_graph("abcd").to_directed(), {"a-b", "b-c", "c-d", "a-d"}),
        (nx.DiGraph(), set()),
    ],
)
def test_graphs_that_are_no_dag_can_be_looked_at(g, edges):
    assert edges_where(bn.draw(g)) == edges
    assert parsed(bn.draw(g)).number_of_edges() == len(edges)


def test_a_table_has_a_row_for_each_configuration(asia):
    assert " ".join(texts_of(bn.draw(asia, show="cpts"))["dysp"]) == (
        "dysp bronc either yes no "
        "yes yes 0.900 0.100 yes no 0.800 0.200 no yes 0.700 0.300 no no 0.100 0.900"
    )


def test_a_large_table_is_shortened():
    wide = bn.CPT("wide", range(1000), np.full(1000, 0.001))
    long = bn.CPT("long", ["a", "b"], np.tile([0.0001, 0.9999], (1000, 1)), {"wide": wide.states})
    texts = texts_of(bn.draw(bn.from_cpts([wide, long]), show="cpts", max_rows=1, max_states=2))
    assert texts["wide"] == ["wide", "0", "1", "… 998 more", "0.001", "0.001", "…"]
    assert texts["long"] == ["long", "wide", "a", "b", "0", "<0.001", ">0.999", "… 999 more rows"]


def test_bars_show_the_posterior_and_mark_the_evidence(asia):
    diagram = bn.draw(asia, show="marginals", evidence={"xray": "yes", "dysp": "yes"}, digits=4)
    texts = texts_of(diagram)
    assert texts["lung"] == ["lung", "yes", "0.6213", "no", "0.3787"]
    assert texts["xray"] == ["xray", "yes", "1.0000", "no", "0.0000"]
    assert nodes_where(diagram, fillcolor=style.SHADE) == {"xray", "dysp"}
    label = parsed(diagram).get_node("lung").attr["label"]
    assert re.findall(rf'width="(\d+)"[^>]*{style.BLUE}', label) == ["37", "23"]  # of 60


def test_of_many_states_the_likeliest_keep_their_bars():
    marginal = pd.Series([0.1, 0.3, 0.05, 0.4, 0.15], list("abcde"))
    texts = texts_of(bn.draw(BOOK, marginals={"root": marginal}, max_states=3, digits=2))
    assert texts["root"] == ["root", "b", "0.30", "d", "0.40", "… 3 more", "0.30"]
    assert texts["good"] == ["good"]


def test_a_number_in_evidence_is_drawn_as_its_interval():
    states = [pd.Interval(-np.inf, 0.5), pd.Interval(0.5, np.inf)]
    net = bn.from_cpts([bn.CPT("density", states, [0.5, 0.5])])
    assert nodes_where(bn.draw(net, evidence={"density": 0.7}), label="density > 0.5")


def test_a_path_is_highlighted_with_its_edges_and_a_set_without():
    path = bn.active_path(BOOK, "sound", "sweet", "color")
    diagram = bn.draw(BOOK, highlight=path, given="color")
    assert edges_where(diagram, color=style.BLUE) == {"good>sound", "good>color", "sweet>color"}
    assert nodes_where(diagram, color=style.BLUE) == set(path)
    assert nodes_where(diagram, fillcolor=style.SHADE) == {"color"}
    assert not edges_where(bn.draw(BOOK, highlight=set(path)), color=style.BLUE)


def test_a_tuple_or_zero_is_one_node():
    g = nx.DiGraph([(0, (1, 2)), (1, 2)])
    assert nodes_where(bn.draw(g, highlight=(1, 2)), color=style.BLUE, label="(1, 2)")
    assert nodes_where(bn.draw(g, blanket=0), color=style.VERMILION, label="0")


def test_a_markov_blanket():
    diagram = bn.draw(BOOK, blanket="good")
    assert nodes_where(diagram, color=style.BLUE) == {"sound", "color", "sweet"}
    assert nodes_where(diagram, peripheries="2") == {"good"}


def test_the_moral_graph_sets_its_added_edges_apart():
    diagram = bn.draw_moral(BOOK)
    assert edges_where(diagram, style="dashed") == {"good-sweet"}
    assert edges_where(diagram, color=style.LINE) == {
        "good-sound",
        "color-good",
        "color-sweet",
        "root-sweet",
    }


def test_a_difference_marks_what_compare_counts():
    truth = nx.DiGraph(["ac", "bc", "cd", "ef", "gh"])
    learned = nx.DiGraph(["ac", "bc", "dc", "fe", "ag"])
    learned.add_node("h")
    diagram = bn.draw_difference(learned, truth)
    assert edges_where(diagram, style="dashed") == {"g-h"}
    assert edges_where(diagram, style="dotted") == {"a-g"}
    assert edges_where(diagram, color=style.ORANGE) == {"d>c"}
    assert edges_where(diagram, color=style.LINE) == {"a>c", "b>c", "e-f"}
    legend = [text.strip() for text in texts_of(diagram)[None]]
    assert legend == ["in both (3)", "missing (1)", "extra (1)", "misoriented (1)"]
    patterns = bn.draw_difference(bn.cpdag(learned), bn.cpdag(truth))
    assert edges_where(patterns) == edges_where(diagram)


def test_confidence_sets_width_dashes_and_arrows():
    confidence = confidence_in(
        ("a", "b", 1.0, 0.2),
        ("b", "a", 1.0, 0.8),
        ("b", "c", 0.7, 0.45),
        ("c", "b", 0.7, 0.55),
        ("c", "d", 0.5, 1.0),
        ("d", "e", 0.1, 1.0),
    )
    diagram = bn.draw_confidence(confidence)
    assert edges_where(diagram, color=style.BLUE) == {"b>a", "b-c"}
    assert edges_where(diagram, style="dashed") == {"c>d"}
    widths = {e.attr["label"].strip(): float(e.attr["penwidth"]) for e in parsed(diagram).edges()}
    assert widths["1.00"] > widths["0.70"] > widths["0.50"]
    assert "z" in nodes_where(diagram)
    assert "d>e" in edges_where(bn.draw_confidence(confidence, threshold=0.05), color=style.BLUE)


def test_the_look_can_be_set():
    diagram = bn.draw_moral(
        BOOK,
        direction="LR",
        font="Times New Roman",
        legend=False,
        graph_attr={"ranksep": 2},
        node_attr={"shape": "ellipse"},
        edge_attr={"color": "red"},
    )
    graph = parsed(diagram)
    assert (graph.graph_attr["rankdir"], graph.graph_attr["ranksep"]) == ("LR", "2")
    assert "added between parents" not in diagram.to_dot()
    assert nodes_where(diagram, shape="ellipse", fontname="Times New Roman") == set(BOOK)
    assert len(edges_where(diagram, color="red")) == 4


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"show": "tables"}, bn.ArgumentError, "'cpts', 'marginals'"),
        ({"direction": "up"}, bn.ArgumentError, "'TB', 'LR'"),
        ({"max_rows": 0}, bn.ArgumentError, "max_rows"),
        ({"node_attr": "shape=box"}, bn.ArgumentError, "node_attr must be a dict"),
        ({"evidence": ["xray"]}, bn.ArgumentError, "given takes bare nodes"),
        ({"show": "cpts", "marginals": {}}, bn.ArgumentError, "not both"),
        ({"marginals": {"tub": pd.Series([np.nan])}}, bn.ArgumentError, "marginal of 'tub'"),
        ({"blanket": "lung", "highlight": "tub"}, bn.ArgumentError, "look alike"),
        ({"highlight": "lungs"}, bn.DataError, "did you mean 'lung'"),
        ({"given": ["lungs"]}, bn.DataError, "no node 'lungs'"),
        ({"blanket": "lungs"}, bn.DataError, "no node 'lungs'"),
        ({"evidence": {"xray": "maybe"}}, bn.DataError, "no state 'maybe'"),
        (
            {"show": "marginals", "evidence": {"lung": "yes", "either": "no"}},
            bn.ImpossibleEvidenceError,
            "evidence",
        ),
    ],
)
def test_bad_options(asia, options, error, message):
    with pytest.raises(error, match=message):
        bn.draw(asia, **options)


def test_bad_graphs():
    with pytest.raises(bn.InvalidNetworkError, match="has no table"):
        bn.draw(BOOK, show="cpts")
    with pytest.raises(bn.InvalidNetworkError, match="got list"):
        bn.draw([("a", "b")])
    with pytest.raises(bn.ArgumentError, match="result of bootstrap"):
        bn.draw_confidence(BOOK)
