"""What the page computes in a real browser, against Python."""

import math

import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from tests.support.browser import address
from tests.support.gates import diagnostic, quickscore, random_gated, wide
from tests.support.hybrid import random_gaussian
from tests.support.networks import random_network, standard_network


def side_by_side(nets):
    """Several networks as one, which takes one page."""
    parts = (bn.relabel(net, {node: f"{node}_{i}" for node in net}) for i, net in enumerate(nets))
    return bn.from_cpts(own for part in parts for _, own in part.nodes(data="cpt"))


def cases(net, n):
    """Evidence, interventions and a target. The evidence is possible under the interventions."""
    rng, nodes = np.random.default_rng(0), list(net)
    for seed in range(n):
        target, *others = (nodes[i] for i in rng.permutation(len(nodes)))
        n_set, n_seen = seed % 3 * len(nodes) // 12, rng.integers(1, len(nodes) // 2)
        do = bn.sample(net, 1, seed=seed).to_dict("records")[0]
        do = {node: do[node] for node in others[:n_set]}
        row = bn.sample(net, 1, do=do, seed=seed + n).to_dict("records")[0]
        evidence = {node: row[node] for node in others[-n_seen:]}
        if states := net.nodes[others[-1]]["cpt"].states:
            evidence[others[-1]] = list(dict.fromkeys([row[others[-1]], states[0]]))
        yield evidence, do, target


def check_ranking(reader, gains):
    shown, best = reader.ranking(), gains[gains > 1e-9].nlargest(8)
    assert list(shown.values()) == sorted(shown.values(), reverse=True)
    assert list(shown.values())[: len(best)] == pytest.approx(list(best), abs=1e-9)
    assert shown == pytest.approx({node: gains[node] for node in shown}, abs=1e-9)


DISCRETE = {
    "alarm": lambda: standard_network("alarm"),
    "hepar2": lambda: standard_network("hepar2"),
    "andes": lambda: standard_network("andes"),
    "random": lambda: side_by_side(random_network(seed, 9, 4, 4) for seed in range(4)),
    "zeros": lambda: side_by_side(random_network(seed, 9, 4, 3, 0.3, 0.3) for seed in range(4)),
    "gates": lambda: side_by_side(map(random_gated, range(5))),
}


@pytest.mark.parametrize("name", DISCRETE)
def test_seeing_doing_and_the_ranking_agree_with_python(visit, name):
    reader = visit(net := DISCRETE[name]())
    reader.check()
    for evidence, do, target in cases(net, 3 if name == "andes" else 6):
        reader.go(address(evidence, do, pick=target))
        reader.check(evidence, do)
        check_ranking(reader, bn.information_gain(bn.intervene(net, do), target, evidence))
        shown = float(reader.text("#likelihood").rpartition(" ")[2])
        assert math.log(shown) == pytest.approx(bn.log_evidence(net, evidence, do=do), abs=0.006)


def test_impossible_evidence_is_what_python_finds_impossible(visit):
    reader = visit(net := random_network(3, 8, zeros=0.4, deterministic=0.4))
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(20):
        evidence = {
            node: f"s{rng.integers(2)}" for node in rng.choice(list(net), 2, False).tolist()
        }
        reader.go(address(evidence))
        verdicts.add(is_impossible := reader.tab.is_visible("#impossible"))
        if is_impossible:
            with pytest.raises(bn.ImpossibleEvidenceError):
                bn.marginals(net, evidence)
        else:
            reader.check(evidence)
    assert verdicts == {False, True}


def test_evidence_too_unlikely_for_a_float_can_still_cancel(visit):
    """Half of the witnesses put one state at 1e-600 of the other, and the rest put it back."""
    states = ["a", "b"]
    cause, rows = bn.CPT("cause", states, [0.3, 0.7]), np.array([[1e-30, 1], [1, 1e-30]])
    witnesses = [bn.CPT(f"w{i:02}", states, rows, {"cause": states}) for i in range(40)]
    evidence = {own.node: states[i < 20] for i, own in enumerate(witnesses)}
    reader = visit(bn.from_cpts([cause, *witnesses]), address(evidence))
    assert reader.beliefs()["cause"] == pytest.approx([0.3, 0.7], abs=1e-9)
    assert reader.text("#likelihood").endswith(" 1.00e-600")


def test_a_gate_with_many_causes(visit):
    reader = visit(wide(120), address({"y": False, "c0": True}, {"c1": True}, pick="y"))
    reader.check({"y": False, "c0": True}, {"c1": True})
    assert reader.tab.locator("tbody tr").count() == 121
    net, evidence = diagnostic(30, 6, faint=1e-6), {f"f{j}": j < 5 for j in range(6)}
    shown = visit(net, address(evidence)).beliefs()
    for disease, share in quickscore(net, evidence).items():
        assert shown[disease][1] == pytest.approx(share, rel=1e-9, abs=0)


def in_units(net, units):
    return bn.from_cpts(
        bn.LinearGaussian(
            node,
            own.intercept * units[node],
            own.variance * units[node] ** 2,
            {parent: slope * units[node] / units[parent] for parent, slope in own.slopes.items()},
        )
        for node, own in net.nodes(data="cpt")
    )


@pytest.mark.parametrize("decades", [0, 30])
def test_gaussian_networks_in_any_units(visit, decades):
    net, rng = random_gaussian(24, decades, 2.5), np.random.default_rng(0)
    net = in_units(net, {node: 10 ** rng.uniform(-decades, decades) for node in net})
    reader = visit(net)
    reader.check()
    for evidence, do, target in cases(net, 4):
        reader.go(address(evidence, do, pick=target))
        reader.check(evidence, do)
        sd = bn.query(net, target, evidence, do=do).sd
        gains = {
            node: math.log(sd / bn.query(net, target, evidence | {node: 0}, do=do).sd)
            for node in set(net) - {target, *evidence, *do}
        }
        check_ranking(reader, pd.Series(gains))


def test_vague_priors_and_exact_relations(visit):
    net = bn.from_cpts(
        [
            bn.LinearGaussian("celsius", 0, 1e30),
            bn.LinearGaussian("fahrenheit", 32, 0, {"celsius": 1.8}),
            bn.LinearGaussian("reading", 0, 1e-4, {"celsius": 1}),
        ]
    )
    reader = visit(net, "see.reading=20&pick=celsius")
    assert reader.beliefs()["fahrenheit"] == pytest.approx([68, 0.018], rel=1e-12)
    assert reader.ranking() == {"fahrenheit": math.inf}
    reader.go("see.celsius=36.6&see.fahrenheit=97.88")
    assert reader.beliefs()["reading"] == pytest.approx([36.6, 0.01], rel=1e-12)
    reader.go("see.celsius=36.6&see.fahrenheit=97.89")
    assert "celsius = 36.6 and fahrenheit = 97.89 cannot" in reader.text("#contradiction")
    reader.go("see.celsius=36.6&do.fahrenheit=97.89")
    assert not reader.tab.is_visible("#impossible")


def test_an_answer_from_rows_that_no_data_reached_is_flagged(visit):
    rows = pd.DataFrame({"a": list("xxyy") * 50, "b": list("ppqq") * 50, "c": list("uvuu") * 50})
    reader = visit(bn.fit(bn.from_model_string("[a][b][c|a:b]"), rows), "see.a=x&see.b=p&pick=c")
    assert not reader.text("#unseen")
    assert reader.tab.locator("tr.unseen th").all_text_contents() == list("xqyp")
    reader.go("see.a=x&see.b=q")
    assert reader.text("#unseen").startswith("The answers for c rest")
    reader.go("see.a=x&see.b=q&do.c=u")
    assert not reader.text("#unseen")
