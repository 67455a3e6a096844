"""The page in the hands of a reader: mouse, keyboard, fingers, the address and a notebook."""

from xml.etree import ElementTree

import pandas as pd
import pytest

import beliefnet as bn
from tests.support.browser import Reader
from tests.support.networks import random_network


def scale_of(reader):
    return reader.tab.evaluate("document.getElementById('scene').getCTM().a")


def focused(reader):
    return reader.tab.evaluate("document.activeElement.ariaLabel ?? document.activeElement.id")


def arrived(reader, *findings):
    """Wait until the page has followed its address to these findings."""
    from playwright.sync_api import expect

    expect(reader.tab.locator("#findings button")).to_have_text([f"{own}×" for own in findings])


def saved_picture(reader, tab):
    with tab.expect_download() as download:
        reader.tab.get_by_text("Save SVG").click()
    return ElementTree.parse(download.value.path()).getroot()


def test_clicks_observe_set_and_clear(reader):
    reader.state("xray", "yes").click()
    reader.check({"xray": "yes"})
    lung = reader.state("lung", "yes")
    assert lung.get_attribute("aria-label") == "yes, 0.489, change +0.43"
    widths = [
        float(lung.locator(own).get_attribute("width")) for own in (".kept", ".bar", ".track")
    ]
    assert [own / widths[2] for own in widths[:2]] == pytest.approx([0.055, 0.489], abs=1e-3)
    reader.tab.get_by_label("Doing").check()
    reader.state("lung", "no").click()
    reader.check({"xray": "yes"}, {"lung": "no"})
    assert reader.tab.locator(".arc.cut").count() == 1
    assert reader.state("smoke", "yes").locator(".change").text_content() == "−0.19"
    reader.tab.select_option("#baseline", "prior")
    assert reader.state("smoke", "yes").locator(".change").text_content() == ""
    reader.state("lung", "no").click()
    reader.check({"xray": "yes"})
    reader.tab.get_by_label("Clear xray = yes").click()
    reader.check()


def test_impossible_evidence_is_named_and_undone(reader):
    for node, state in [("either", "no"), ("smoke", "yes"), ("tub", "yes")]:
        reader.state(node, state).click()
    assert "impossible: either = no and tub = yes cannot hold" in reader.text("#contradiction")
    assert not any(map(len, reader.beliefs().values()))
    impossible = reader.tab.url
    for _ in range(2):  # the second time, there is no earlier view to go back to
        reader.tab.click("#impossible button")
        reader.check({"either": "no", "smoke": "yes"})
        assert focused(reader) == "undo"
        reader.tab.goto(impossible)
        reader.tab.reload()


def test_a_picked_node_shows_its_table_and_blanket(reader, asia):
    reader.heading("either").click()
    marked = reader.tab.locator('[data-part="blanket"] .heading text').all_text_contents()
    listed = reader.tab.locator("#details dd button").all_text_contents()
    assert set(marked) == set(listed) == set(bn.markov_blanket(asia, "either"))
    reader.tab.locator("#details dd").get_by_text("dysp").click()
    rows = [own.split() for own in reader.tab.locator("tbody tr").all_inner_texts()]
    table = asia.nodes["dysp"]["cpt"].to_frame()
    assert rows == [[*given, *(f"{p:.3f}" for p in own)] for given, own in table.iterrows()]
    reader.go("do.dysp=yes&pick=either")
    assert set(reader.tab.locator("#details dd button").all_inner_texts()) == {
        "tub",
        "lung",
        "xray",
    }


def test_the_address_keeps_the_view(visit, asia):
    reader = visit(asia, evidence={"asia": "yes"}, do={"smoke": "no"})
    tab, start = reader.tab, ["asia = yes", "do(smoke = no)"]
    reader.check({"asia": "yes"}, {"smoke": "no"})
    reader.state("xray", "yes").click()
    reader.heading("lung").click()
    assert tab.url.endswith("#see.asia=yes&do.smoke=no&see.xray=yes&pick=lung")
    tab.go_back()
    arrived(reader, *start)
    tab.go_forward()
    tab.reload()
    reader.check({"asia": "yes", "xray": "yes"}, {"smoke": "no"})
    assert reader.text("#details h2") == "lung"
    tab.click("#clear")
    tab.reload()
    reader.check()
    tab.get_by_text("Reset").click()
    arrived(reader, *start)


@pytest.mark.parametrize(
    "part", ["see.gone=yes", "see.tub=maybe", "do.xray=no", "pick=gone", "%E0%A4%A", "__proto__=1"]
)
def test_what_an_address_gets_wrong_is_left_out_and_said(reader, part):
    reader.go(f"see.xray=yes&{part}")
    reader.check({"xray": "yes"})
    assert reader.text("#ignored").endswith(part if "%" not in part else "%A")


def test_in_a_notebook(visit, asia):
    cell = bn.explore(asia, evidence={"smoke": "yes"})._repr_html_()
    tab = visit(asia, html=f"<!DOCTYPE html><style>text {{ display: none }}</style>{cell * 2}").tab
    notebook, (one, other) = tab.url, (Reader(frame, asia) for frame in tab.frames[1:])
    one.state("xray", "yes").click()
    one.heading("lung").click()
    one.check({"smoke": "yes", "xray": "yes"})
    other.check({"smoke": "yes"})
    assert one.tab.evaluate("location.hash") == "#see.smoke=yes&see.xray=yes&pick=lung"
    assert tab.url == notebook
    assert "0.646" in saved_picture(one, tab).itertext()
    tab.evaluate("history.back()")
    arrived(one, "smoke = yes")


def test_by_keyboard_alone(reader):
    def press(*keys):
        for key in keys:
            reader.tab.keyboard.press(key)

    press(*["Tab"] * 6)
    assert focused(reader) == "asia: details"
    outline = "getComputedStyle(document.activeElement.querySelector('.target')).stroke"
    assert reader.tab.evaluate(outline) != "none"
    press("ArrowRight", "ArrowDown", "Enter")
    reader.check({"smoke": "yes"})
    assert reader.text("#spoken").startswith("Evidence: smoke = yes. bronc is now yes 0.600")
    press("ArrowDown", "Shift+Enter")
    reader.check({"smoke": ["yes", "no"]})
    press("u", "d", "/", *"LUN", "Enter", "ArrowDown", " ")
    reader.check({"smoke": "yes"}, {"lung": "yes"})
    assert reader.text("#details h2") == "lung"
    press("Tab")
    assert focused(reader) == "Zoom in"
    press(*["Tab"] * 4, "Enter")
    reader.check(None, {"lung": "yes"})
    assert focused(reader) == "findings"
    press("Escape")
    assert reader.tab.is_hidden("#details")


def test_pan_zoom_and_search(visit):
    reader = visit(random_network(0, 60))
    tab, fitted = reader.tab, scale_of(reader)
    box = reader.state("v7", "s0").bounding_box()
    tab.mouse.move(x := box["x"] + 5, y := box["y"] + 2)
    tab.mouse.down()
    tab.mouse.move(x + 30, y + 20, steps=3)
    tab.mouse.up()
    assert reader.state("v7", "s0").bounding_box()["x"] == pytest.approx(box["x"] + 30, abs=1)
    arrived(reader)  # a drag is no click
    tab.mouse.wheel(0, -100)
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert (closer := scale_of(reader)) > fitted
    tab.get_by_label("Zoom in").click()
    assert scale_of(reader) > closer
    tab.keyboard.press("0")
    assert scale_of(reader) == fitted
    tab.fill("#search", "v5")
    assert reader.text("#matches") == "11 found"
    assert tab.locator(".card:not(.faded)").count() == 11
    tab.keyboard.press("Enter")
    assert reader.text("#details h2") == "v5"
    assert scale_of(reader) == 1
    assert 300 < reader.card("v5").bounding_box()["x"] < 450
    tab.get_by_text("Reset").click()
    assert (scale_of(reader), tab.locator(".faded").count()) == (fitted, 0)


def test_on_a_phone(visit, browser, asia, asia_page):
    tab = browser.new_page(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True)
    reader = visit(asia, tab=tab, html=asia_page)
    reader.state("xray", "yes").tap()
    reader.heading("dysp").tap()
    reader.check({"xray": "yes"})
    every = tab.locator("header *, .card, #zoom, aside, .scroller, #ranking")
    assert (
        max(every.evaluate_all("(all) => all.map((e) => e.getBoundingClientRect().right)")) <= 375
    )
    assert tab.locator("#details h2").bounding_box()["y"] < 550
    before, touch = scale_of(reader), tab.context.new_cdp_session(tab)
    for kind, reach in [("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)]:
        points = [{"x": 180 + side * reach, "y": 250} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert scale_of(reader) == pytest.approx(2 * before, rel=0.01)
    reader.check({"xray": "yes"})


def test_typing_a_value(visit):
    dose = bn.LinearGaussian("dose", 1000, 250**2)
    reader = visit(bn.from_cpts([dose, bn.LinearGaussian("level", 0, 1e-18, {"dose": 1e-11})]))
    tab = reader.tab

    def enter(text):
        tab.fill("#typed", text)
        tab.keyboard.press("Enter")

    reader.state("dose").click()
    problems = {"1,5": "comma", "1.500,5": "comma", "1e999": "too large"}
    for text, problem in (
        problems | dict.fromkeys(["5 mg", "0x10", "10²"], "not a number")
    ).items():
        enter(text)
        assert problem in reader.text("#complaint")
    enter(" −１.5E3 ")
    reader.check({"dose": -1500})
    assert reader.state("level").get_attribute("aria-label").startswith("mean -1.500e-8 sd 1.00e-9")
    tab.keyboard.press("Enter")  # the focus is back on the node
    assert tab.input_value("#typed") == "-1500"
    enter("")
    reader.check()


def test_the_saved_picture_stands_alone(reader):
    reader.go("see.xray=yes&do.smoke=no")
    picture = saved_picture(reader, reader.tab)
    texts = [own.text for own in picture.iterfind(".//{*}text")]
    answer = bn.query(reader.net, "lung", {"xray": "yes"}, do={"smoke": "no"})["yes"]
    assert {*reader.net, f"{answer:.3f}", "xray = yes;  do(smoke = no)"} <= set(texts)
    assert not any({"class", "style"} & own.attrib.keys() for own in picture.iter())
    assert "rgb(0, 114, 178)" in {own.get("fill") for own in picture.iterfind(".//{*}rect")}


LABELS = [
    "</script><script>console.log(1)</script>",
    "<!--<script>",
    "<img src=x onerror=console.log(1)>",
    "\"'&amp;$title\\",
    "__proto__",
    "constructor",
    "a\u2028b",
    "a=b&c#d+%41.e",
    "",
    ("a", "b"),
    1,
    "1",
    "好瓜",
    "long " * 3000,
    "\x00\ud800",
]


def test_labels_stay_text(visit):
    nodes = [bn.CPT(LABELS[0], LABELS, [1 / len(LABELS)] * len(LABELS))]
    nodes += [bn.CPT(label, [1, "1"], [0.25, 0.75]) for label in LABELS[1:]]
    evidence = {LABELS[0]: LABELS[1:], **{own: (1, "1")[i % 2] for i, own in enumerate(LABELS[1:])}}
    reader = visit(bn.from_cpts(nodes), evidence=evidence, title="</title><b>$script")
    reader.heading(LABELS[0]).click()
    reader.tab.reload()  # from the address that the page wrote
    reader.check(evidence)
    assert reader.tab.title() == reader.text("h1") == "</title><b>$script"
    names = [*map(str, LABELS[:-4]), "'1'", *LABELS[-3:-1], r"\x00\ud800"]
    assert reader.card(LABELS[0]).locator(".state title").all_text_contents() == names
    assert set(reader.tab.locator(".heading title").all_text_contents()) == set(names)
    spills = """(cards) => cards.filter(
        (card) => card.getBBox().width > card.querySelector(".box").getBBox().width + 1).length"""
    assert reader.tab.locator(".card").evaluate_all(spills) == 0
    assert LABELS[1] in saved_picture(reader, reader.tab).itertext()


def test_captions_bins_and_groups_read_as_in_the_figures(visit):
    bins = pd.IntervalIndex.from_breaks([float("-inf"), 2.4837, 4.1291, float("inf")])
    ldl = bn.CPT("ldl", bins, [0.2, 0.5, 0.3])
    cva = bn.CPT("cva", ["no", "yes"], [[0.9, 0.1], [0.8, 0.2], [0.6, 0.4]], {"ldl": bins})
    look = {"captions": {"ldl": "Cholesterol"}, "groups": {"Blood": ["ldl"]}, "direction": "LR"}
    reader = visit(bn.from_cpts([ldl, cva]), evidence={"ldl": 3}, **look)
    reader.check({"ldl": 3})
    assert reader.card("ldl").locator("title").all_text_contents() == [
        "Cholesterol",
        *("≤ 2.5", "2.5 – 4.1", "> 4.1"),
    ]
    arrived(reader, "2.5 < Cholesterol ≤ 4.1")
    assert reader.text(".frame") == "Blood"
    frame, inside, outside = (
        own.bounding_box()
        for own in (reader.tab.locator(".frame"), *map(reader.card, reader.nodes))
    )
    assert frame["x"] < inside["x"] < frame["x"] + frame["width"] < outside["x"]


def test_the_policy_stops_any_request(reader, visit, tmp_path):
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    broken = reader.tab.evaluate(
        """() => new Promise((done) => {
            addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
            Object.assign(new Image(), { onload: () => done("none"), src: "dot.svg" });
        })"""
    )
    assert broken == "img-src"
    assert "default-src 'none'" in reader.tab.locator("[http-equiv]").get_attribute("content")
    visit.faults.clear()
