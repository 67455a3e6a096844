import math

import pytest

import beliefnet as bn
from tests.support.markov import misconception


@pytest.fixture(autouse=True)
def ring(folder):
    bn.save(misconception(), "ring.json")
    (folder / "ring.evid").write_text("1 0 1\n")


def chance(outcome):
    return outcome.json["distributions"][0]["rows"][1]["probability"]


def test_query_to_a_tolerance(run):
    done = run("query ring.json B --gibbs --tolerance 0.001 --time-limit 100 --seed 0 --json")
    assert chance(done) == pytest.approx(0.7361327, abs=0.001)
    assert (
        "raise --time-limit" in run("query ring.json --gibbs --tolerance 1e-9 --time-limit 0.1").err
    )


def test_query_by_each_method(run):
    assert chance(run("query ring.json B --json")) == pytest.approx(0.7361327)
    assert chance(run("query ring.json B --gibbs --seed 0 --json")) == pytest.approx(
        0.736, abs=0.01
    )
    assert chance(loopy := run("query ring.json B --loopy --json")) == pytest.approx(0.5484596)
    assert "approximate" in loopy.err
    given = chance(run("query ring.json B --evidence ring.evid --json"))
    assert given == pytest.approx(0.0416574 / 0.1805525, abs=1e-6)


def test_the_whole_model(run):
    assert run("most-probable ring.json").words[1:] == [
        ["A", "0"],
        ["B", "1"],
        ["C", "1"],
        ["D", "0"],
    ]
    assert run("most-probable ring.json B --given A=1 --json").json["states"] == [0]
    assert run("partition ring.json --json").json["log10"] == pytest.approx(math.log10(7_201_840))
    assert "is about 16.86702" in run("partition ring.json --loopy").out


def test_from_rows_to_a_file_and_back(run):
    assert run("convert ring.json ring.uai --numbered").code == 0
    assert run("sample ring.uai -n 3000 --seed 0 -o rows.csv").code == 0
    assert run("sample ring.json -n 3000 --seed 0 -o rows.csv").code == 0
    fitted = run("fit ring.json rows.csv -o fitted.json")
    assert "a Markov network of 4 nodes, 4 edges, 4 factors" in fitted.out
    assert chance(run("query fitted.json B --json")) == pytest.approx(0.736, abs=0.03)
    assert run("predict ring.json rows.csv B").out.startswith("B,P(B=0),P(B=1)")
    assert ["0", "0", "30.00"] in run("info ring.json A").words
    assert run("info ring.uai --json").json["factors"][3] == [3, 0]
    assert "open path: A -- D -- C" in run("dsep ring.json A C --given B").out
    assert "neato" in run("draw ring.uai --show factors --evidence ring.evid").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("query ring.json B --do A=1", "give the states as evidence"),
        ("query ring.json B --given A=0 --evidence ring.evid", "cannot be both"),
        ("query ring.json --loopy --gibbs", "choose one"),
        ("query ring.json --tolerance 0.1", "without --gibbs"),
        ("query ring.json --damping 0.1", "without --loopy"),
        ("identify ring.json A C", "Markov network has none"),
        ("convert ring.json ring.bif", "save as .json or .uai"),
    ],
)
def test_refusals(run, line, message):
    outcome = run(line)
    assert outcome.code == 1
    assert message in outcome.err
