from pathlib import Path

import pytest

import beliefnet as bn
from tests.support.figures import drawn_texts, geometry_in


def test_the_options_are_the_librarys(run):
    line = r"--caption 'tub=T=B\nx' --group 'p=1=xray,dysp' --tier asia,smoke --tier lung"
    diagram = bn.draw(
        bn.load("asia.bif"),
        captions={"tub": "T=B\nx"},
        groups={"p=1": ["xray", "dysp"]},
        tiers=[["asia", "smoke"], "lung"],
    )
    assert run(f"draw asia.bif {line}").out == diagram.to_dot()


@pytest.mark.parametrize(
    "line",
    [
        "draw asia.bif --cpdag -o",
        "draw asia.bif --moral -o",
        "compare asia.bif asia.bif --draw",
        "check asia.bif rows.csv --draw",
        "learn rows.csv --search hill_climb --draw",
    ],
)
def test_figures_line_up(run, line):
    bn.sample(bn.load("asia.bif"), 300, seed=0).to_csv("rows.csv", index=False)
    run("draw asia.bif -o a.svg --show cpts --save-positions places.json")
    assert run(f"{line} b.svg --positions-from places.json --caption tub=TB").code == 0
    first, second = (geometry_in(Path(name).read_bytes())[0] for name in ("a.svg", "b.svg"))
    assert all(abs(second[node].centre - box.centre) < 1 for node, box in first.items())
    assert drawn_texts(Path("b.svg").read_bytes())["tub"] == ["TB"]


def test_a_column_that_is_left_out_may_have_a_caption(run):
    line = "learn melons.csv --search hill_climb --drop root --draw m.dot"
    assert run(f"{line} --caption root=Stem --group Look=root,color").code == 0
    assert "Look" in Path("m.dot").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("draw asia.bif --caption lungs=L", "did you mean 'lung'"),
        ("draw asia.bif --group lung", "expected LABEL=NODES"),
        ("draw asia.bif --titles", "no node has a title"),
        ("draw asia.bif --no-boxes", "without --group"),
        ("draw asia.bif --positions-from melons.csv", "not a file that --save-positions wrote"),
        ("draw asia.bif --save-positions asia.bif", "would be lost"),
        ("draw asia.bif -o a.svg --save-positions a.svg", "written twice"),
        ("compare asia.bif asia.bif --tier lung", "without --draw"),
    ],
)
def test_refusals(run, line, message):
    outcome = run(line)
    assert outcome.code == 1
    assert message in outcome.err
