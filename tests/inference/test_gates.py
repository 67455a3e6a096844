"""Inference with noisy gates, against their tables and against Quickscore in many digits."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import beliefnet as bn
from beliefnet.inference.engines import gated
from tests.support.gates import (
    OFF_ON,
    case,
    diagnostic,
    quickscore,
    random_gated,
    wide,
    written_out,
)


def some_evidence(net, seed):
    row = bn.sample(net, 1, seed=seed).iloc[0]
    return dict(row.sample(seed % 4, random_state=seed).items())


def assert_same(found, truth):
    assert list(found) == list(truth)
    for node in truth:
        pd.testing.assert_series_equal(found[node], truth[node], rtol=0, atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_single_cases_agree_with_the_tables(seed, monkeypatch):
    net = random_gated(seed)
    plain, evidence = written_out(net), some_evidence(net, seed)
    soft = {"likelihoods": {"n6": np.arange(len(net.nodes["n6"]["cpt"].states)) + 1.0}}
    for options in ({}, soft, {"do": {"n3": "a"} if "n3" not in evidence else {}}):
        truth = bn.marginals(plain, evidence, **options)
        assert_same(bn.marginals(net, evidence, **options), truth)
        with monkeypatch.context() as patch:
            patch.setattr(gated, "_FEW_LINKS", -1)
            assert_same(bn.marginals(net, evidence, **options), truth)
        for verb in (bn.log_evidence, bn.most_probable):
            assert verb(net, evidence, **options) == pytest.approx(verb(plain, evidence, **options))
    joint = bn.JunctionTree(net).query(["n6", "n2"], evidence)
    pd.testing.assert_series_equal(joint, bn.query(plain, ["n6", "n2"], evidence))


@pytest.mark.parametrize("seed", range(4))
def test_whole_tables_agree_with_the_tables(seed):
    net = random_gated(seed)
    plain, rows = written_out(net), bn.sample(net, 60, seed=0).drop(columns="n1")
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.3).assign(n5=None, note=1)
    pd.testing.assert_series_equal(bn.log_likelihood(net, rows), bn.log_likelihood(plain, rows))
    pd.testing.assert_frame_equal(bn.impute(net, rows), bn.impute(plain, rows))
    for target in ("n1", "n6"):
        found, truth = (bn.predict_proba(own, rows, target) for own in (net, plain))
        pd.testing.assert_frame_equal(found, truth)
        assert bn.predict(net, rows, target).equals(bn.predict(plain, rows, target))
    assert bn.log_likelihood(net, rows[["n5"]]).tolist() == [0] * 60
    assert bn.kl_divergence(net, plain) == pytest.approx(0, abs=1e-12)


def test_a_gate_may_have_a_continuous_child():
    nodes = [own for _, own in random_gated(1).nodes(data="cpt")]
    states = nodes[-1].states
    net = bn.from_cpts(
        [*nodes, bn.LinearGaussian("x", range(len(states)), 1, None, {"n6": states})]
    )
    plain = written_out(net)
    for evidence in ({"x": 0.3}, {"x": 0.3, "n6": "a"}, {"x": 0.3, "n6": states[-1]}):
        assert np.allclose(bn.query(net, "n2", evidence), bn.query(plain, "n2", evidence))
        assert set(bn.sample(net, 3, evidence=evidence)["x"]) == {0.3}
    assert bn.marginals(net)["x"].mean == pytest.approx(bn.query(plain, "x").mean)


def test_a_hundred_causes_give_the_closed_form():
    net = wide(100)
    on = 1 - 0.99 * (1 - 0.05 * 0.3) ** 100
    cause = 0.05 * (1 - 0.99 * 0.7 * (1 - 0.05 * 0.3) ** 99) / on
    assert bn.query(net, "y")[True] == pytest.approx(on, rel=1e-12)
    assert bn.marginals(net, {"y": True})["c7"][True] == pytest.approx(cause, rel=1e-12)
    assert bn.sample(net, 4_000, seed=0)["y"].astype(bool).mean() == pytest.approx(on, abs=0.025)
    drawn = bn.sample(net, 2_000, evidence={"y": True}, seed=0).drop(columns="y").astype(bool)
    assert drawn.to_numpy().mean() == pytest.approx(cause, abs=0.002)
    assert not any(bn.most_probable(net, {"y": False}).values())
    with pytest.raises(bn.TooLargeError):
        bn.most_probable(net, {"y": True})


@pytest.mark.parametrize(("n_causes", "among"), [(8, None), (8, 10), (35, 40)])
def test_rare_findings_lose_no_digits(n_causes, among):
    net, evidence = diagnostic(60, 80, n_causes, among=among, faint=1e-6), case(8, 30)
    found = bn.marginals(net, evidence, max_size=10**6)
    for disease, truth in quickscore(net, evidence).items():
        assert found[disease][True] == pytest.approx(truth, rel=1e-10, abs=0)
    ratio = math.exp(
        bn.log_evidence(net, evidence | {"f70": False}) - bn.log_evidence(net, evidence)
    )
    assert found["f70"][False] == pytest.approx(ratio, rel=1e-10)


@pytest.mark.parametrize("sampler", [bn.gibbs, bn.likelihood_weighting])
@pytest.mark.parametrize("seen", OFF_ON)
def test_samplers_take_a_wide_gate(sampler, seen):
    net, draws = wide(70, prior=0.02), 1_000 if sampler is bn.gibbs else 20_000
    result = sampler(net, {"y": seen}, draws=draws, seed=0, progress=False)
    assert list(result.to_frame())[:71] == list(result.marginals()) == list(net)
    found = np.mean([result.query(f"c{i}")[True] for i in range(70)])
    assert found == pytest.approx(bn.query(net, "c0", {"y": seen})[True], abs=0.001)
    assert {node for block in getattr(result, "blocks", ()) for node in block} <= set(net)


def test_errors_name_only_the_users_nodes():
    net = wide(3, strength=1)
    with pytest.raises(bn.ImpossibleEvidenceError, match=r"evidence \(c0=True, y=False\) has"):
        bn.query(net, "c1", {"y": False, "c0": True})
    with pytest.raises(bn.DataError, match="the nodes are 'c0', 'c1', 'c2', 'y'"):
        bn.query(net, "c1", {"z": True})
    net.add_node("x", cpt=bn.Distribution("x", lambda: stats.norm(), []))
    with pytest.raises(bn.InvalidNetworkError, match="since 'x' is a Distribution;"):
        bn.query(net, "y")


def test_complete_rows_need_no_tree():
    net = random_gated(2)
    rows = bn.sample(net, 30, seed=0)
    truth = bn.log_likelihood(written_out(net), rows)
    pd.testing.assert_series_equal(bn.log_likelihood(net, rows, max_size=1), truth)


def test_a_dynamic_network_may_have_a_gate():
    lasting = bn.NoisyOr(("x", 1), {("x", 0): 0.8}, leak=0.1)
    dbn = bn.from_cpts([bn.CPT(("x", 0), OFF_ON, [0.5, 0.5]), lasting])
    rows = pd.DataFrame({"x": [True, None]})
    assert bn.temporal.filter(dbn, rows)["x"].iloc[1, 1] == pytest.approx(0.82)
    with pytest.raises(bn.InvalidNetworkError, match="cannot fit the gates"):
        bn.temporal.fit(dbn, rows)
