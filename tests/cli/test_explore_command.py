import beliefnet as bn


def test_it_writes_the_page_that_python_would(run, folder):
    line = "explore asia.bif --given xray=yes --do smoke=no --caption tub=TB --direction lr"
    assert "asia.html" in run(f"{line} --group Signs=xray,dysp --title Chest").out
    page = bn.explore(
        bn.load("asia.bif"),
        evidence={"xray": "yes"},
        do={"smoke": "no"},
        captions={"tub": "TB"},
        direction="LR",
        groups={"Signs": ["xray", "dysp"]},
        title="Chest",
    )
    assert (folder / "asia.html").read_text(encoding="utf-8") == page.to_html()


def test_refusals_speak_of_the_command_line(run, folder):
    for line, words in {
        "asia.bif -o asia.svg": "end in .html",
        "asia.bif -o nowhere/asia.html": "no folder",
        "asia.bif --max-size 20": "--max-size",
        "oil.xdsl": "decide -o saves, or use draw --show marginals",
    }.items():
        outcome = run(f"explore {line}")
        assert outcome.code == 1
        assert words in outcome.err
    assert not list(folder.glob("*.html"))
