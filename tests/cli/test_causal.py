"""`identify` and `effect`."""

import numpy as np
import pytest

import beliefnet as bn
from tests.support import causal as known


@pytest.fixture(autouse=True)
def stones(folder):
    g = known.graph(known.CONFOUNDED)
    g.graph.update(exposure=["X"], outcome=["Y"])
    bn.save(g, "stones.json")
    known.kidney_stones().value_counts().rename("n").reset_index().to_csv("stones.csv", index=False)


def test_the_models_marks_are_the_default(run):
    found = run("effect stones.json stones.csv --weights n --treated A --control B --json").json
    assert found["value"] == pytest.approx(0.0536712, abs=1e-7)
    assert (found["contrast"], found["adjusted_for"], found["rows"]) == (["A", "B"], ["Z"], 700)
    failures = run("effect stones.json stones.csv X Y --weights n --state 0 --json").json
    assert failures["value"] == pytest.approx(found["value"])
    assert "marks no exposure" in run("identify asia.bif").err


def test_a_model_with_bins_leaves_the_numbers_raw(run):
    g, data, _ = known.doses(np.random.default_rng(0), 500)
    bn.save(bn.fit(g, bn.discretize(data), prior="bdeu"), "doses.json")
    data.to_csv("doses.csv", index=False)
    found = run("effect doses.json doses.csv X Y --treated 2 --control -0.5 --json").json
    expected = bn.causal.effect(g, data, "X", "Y", contrast=(2, -0.5))
    assert found["interval"] == pytest.approx(expected.interval)
    assert found["contrast"] == [2, -0.5]


def test_a_refusal_names_the_commands_own_option(run):
    bn.save(known.graph(known.INSTRUMENT), "tax.json")
    outcome = run("effect tax.json stones.csv X Y --weights n")
    assert (outcome.code, outcome.out) == (1, "")
    assert "not identifiable" in outcome.err
    assert "--method instrument can use 'Z'" in outcome.err
    assert "one --control" in run("effect stones.json stones.csv --treated A").err


def test_the_range_over_equivalent_graphs(run):
    outcome = run("effect stones.json stones.csv --weights n --equivalence")
    assert "over equivalent graphs: -0.05367 to 0.04571" in outcome.out
    assert "give it with --tier" in outcome.err
    settled = run("effect stones.json stones.csv --weights n --tier Z --tier X --tier Y")
    assert (settled.err, "equivalent" in settled.out) == ("", False)


def test_identify(run):
    assert run("identify stones.json --adjust-for '' --json").json == {
        "formula": "P(Y | do(X)) = Σ_{Z} P(Y | Z, X) P(Z)",
        "minimal_sets": [["Z"]],
        "more_sets": False,
        "optimal_set": ["Z"],
        "instruments": {},
        "adjust_for": [],
        "valid": False,
        "flaw": "the path X <- Z -> Y is open",
    }
    assert r"\sum_{Z}" in run("identify stones.json --latex").out
    assert run("identify stones.json --hidden Z").out.startswith("not identifiable")
    assert "{bronc} and more" in run("identify asia.bif lung dysp --most 1").out
    assert (
        "sets: {bronc, tub} {smoke, tub}" in run("identify asia.bif lung dysp --required tub").out
    )
