"""The page in Chromium: its size, and the time from a click to the frame that shows its answer."""

import tempfile
from pathlib import Path

import numpy as np

import beliefnet as bn
from benchmarks.harness import print_table, program_peer, standard_network, timed
from tests.support.browser import NO_BROWSER, Reader, chromium, find_chromium
from tests.support.gates import wide
from tests.support.hybrid import random_gaussian

N_CLICKS = 20
NETWORKS = ("alarm", "hepar2", "andes", "pathfinder", "pigs", "water")
# A task that is queued in an animation frame runs once that frame has been painted.
STOPWATCH = """() => addEventListener("click", ({ timeStamp }) => {
    window.lap = new Promise((done) => {
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp)));
    });
}, true)"""


def clicks(reader, case):
    """The milliseconds that each finding takes, as it joins those before it."""
    tab = reader.tab
    for node, value in case.items():
        reader.state(node, value).click()
        if not reader.net.nodes[node]["cpt"].states:
            tab.fill("#typed", repr(value))
            tab.click("#accept")
        yield tab.evaluate("window.lap")
        tab.wait_for_timeout(300)  # for the bars to come to rest
    reader.check(case)


def measured(browser, name, net, path):
    seconds, page = timed(lambda: bn.explore(net), 2)
    page.save(path)
    row = bn.sample(net, 1, seed=0).to_dict("records")[0]
    picked = max(net, key=net.degree)
    others = [node for node in np.random.default_rng(0).permutation(list(net)) if node != picked]
    reader = Reader(browser.new_page(viewport={"width": 1400, "height": 900}), net)
    times = []
    for address in ("none", f"pick={picked}"):
        reader.tab.goto("about:blank")
        reader.tab.goto(f"{path.as_uri()}#{address}")
        reader.tab.evaluate(STOPWATCH)
        laps = list(clicks(reader, {str(node): row[node] for node in others[:N_CLICKS]}))
        times += [float(np.median(laps)), float(max(laps))]
    reader.tab.close()
    return [name, len(net), seconds, path.stat().st_size / 1000, *times]


def main():
    if not program_peer(find_chromium() or "chromium", NO_BROWSER):
        return
    nets = {name: standard_network(name) for name in NETWORKS}
    nets |= {"a gate with 50 causes": wide(50), "Gaussian": random_gaussian(100, 0)}
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        print_table(
            f"From a click to its frame, over {N_CLICKS} findings",
            [
                *("Network", "Nodes", "explore (s)", "Page (kB)", "Median (ms)", "Slowest (ms)"),
                *("With a node picked: median", "Slowest"),
            ],
            (measured(browser, *own, Path(folder, "page.html")) for own in nets.items()),
        )


if __name__ == "__main__":
    main()
