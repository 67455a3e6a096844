import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from tests.support.figures import drawn_texts, parsed

AWKWARD = [
    *[
        "t:1",
        "Edge",
        "node",
        "GRAPH",
        "<b>",
        "</td>",
        "a\\",
        "\\N",
        "\\l",
        "\\\\",
        "&amp;",
        "&#65;",
    ],
    *[1, "1", "_0", "_1", '"', '"q"', '\\"', "it's", "{a|b}", "a -> b", "]]>", "--", "//", "#1"],
    *["two  spaces", "好瓜", "niño", "%s", (1, 2), 2.5, pd.Interval(0, 5), "x" * 20_000],
]
AS_WRITTEN = sorted(map(str, AWKWARD))


def node_texts(diagram):
    texts = drawn_texts(diagram.render("svg"))
    del texts[None]
    return list(texts.values())


def test_nodes_are_drawn_as_written():
    g = nx.path_graph(AWKWARD, nx.DiGraph)
    diagram = bn.draw(g)
    assert sorted(text for (text,) in node_texts(diagram)) == AS_WRITTEN
    assert parsed(diagram).number_of_edges() == len(AWKWARD) - 1


def test_nodes_and_states_in_tables_are_drawn_as_written():
    net = bn.from_cpts(bn.CPT(label, [label], [1.0]) for label in AWKWARD)
    found = sorted(node_texts(bn.draw(net, show="cpts", direction="LR")))
    states = [text.replace("(0, 5]", "> 0 \N{EN DASH} 5") for text in AS_WRITTEN]
    assert found == [[*texts, "1.000"] for texts in zip(AS_WRITTEN, states, strict=True)]


def test_random_text_is_drawn_as_written():
    rng = np.random.default_rng(0)
    alphabet = list("\\\"'<>&;#{}|:=,[]NGEnlr0-好")
    labels = {"".join(rng.choice(alphabet, rng.integers(1, 7))) for _ in range(300)}
    g = nx.empty_graph(labels, nx.DiGraph)
    marginals = {label: pd.Series([1.0], [label]) for label in labels}
    assert sorted(node_texts(bn.draw(g))) == [[label] for label in sorted(labels)]
    found = sorted(node_texts(bn.draw(g, marginals=marginals)))
    assert found == [[label, label, "1.000"] for label in sorted(labels)]


@pytest.mark.parametrize("show", [None, "cpts"])
def test_blank_and_unprintable_labels(show):
    labels = ["", " ", "\n", "up\r\ndown", "nul\0\t", "\ud800"]
    net = bn.from_cpts(bn.CPT(label, [""], [1.0]) for label in labels)
    found = [
        [text for text in texts if text.strip() not in ("", "1.000")]
        for texts in node_texts(bn.draw(net, show=show))
    ]
    assert sorted(found) == [[], [], [], ["\\ud800"], ["nul\\x00\\t"], ["up", "down"]]


def test_title_legend_and_evidence_are_text_too():
    g = nx.DiGraph([("<i>", "b")])
    diagram = bn.draw(g, title="a < b & \\G", blanket="<i>", evidence={"b": '"&lt;\\'})
    texts = drawn_texts(diagram.render("svg"))
    assert texts["b"] == ['b = "&lt;\\']
    assert [text.strip() for text in texts[None]] == [
        "a < b & \\G",
        "Markov blanket of <i>",
        "observed",
    ]
