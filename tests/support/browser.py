"""A page in the Chromium that is on PATH, and what it shows, by the network's own labels."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import numpy as np

import beliefnet as bn
from beliefnet.graph.dag import topological_order

NO_BROWSER = "no Chromium on PATH; on Debian, apt-get install chromium"
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
_READ = """() => [...document.querySelectorAll(".card")].map(
    (card) => [...card.querySelectorAll(".state")].map((own) => own.dataset.value).join(" "))"""
_GO = """(address) => new Promise((done) => {
    if (location.hash === `#${address}`) done();
    addEventListener("hashchange", () => done(), { once: true });
    location.hash = address;
})"""


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


class Reader:
    """`tab` is a Playwright page or frame that holds the page of `net`."""

    def __init__(self, tab, net):
        self.tab, self.net, self.nodes = tab, net, list(topological_order(net))

    def card(self, node):
        return self.tab.locator(f'.card[data-node="{self.nodes.index(node)}"]')

    def state(self, node, state=None):
        states = self.net.nodes[node]["cpt"].states
        return self.card(node).locator(".state").nth(states.index(state) if states else 0)

    def heading(self, node):
        return self.card(node).locator(".heading")

    def text(self, selector):
        return self.tab.locator(selector).text_content()

    def go(self, address):
        self.tab.evaluate(_GO, address)

    def beliefs(self):
        """Probabilities, or a mean and an sd. All are empty while there is no answer."""
        rows = (np.array(own.split(), float) for own in self.tab.evaluate(_READ))
        return dict(zip(self.nodes, rows, strict=True))

    def ranking(self):
        self.tab.locator("#ranking", has_not_text="Working").wait_for()
        rows = self.tab.locator("#ranking li").evaluate_all("(all) => all.map((li) => li.dataset)")
        return {self.nodes[int(own["node"])]: float(own["value"]) for own in rows}

    def check(self, evidence=None, do=None):
        """That the page shows Python's answers: to 1e-9, or to that share of a measurement's sd."""
        shown = self.beliefs()
        for node, own in bn.marginals(self.net, evidence, do=do, variables=list(self.net)).items():
            if self.net.nodes[node]["cpt"].states:
                np.testing.assert_allclose(shown[node], own, rtol=0, atol=1e-9, err_msg=str(node))
            else:
                np.testing.assert_allclose(shown[node], [own.mean, own.sd], 1e-13, 1e-9 * own.sd)


def address(evidence=(), do=(), **more):
    """For labels that are their own keys."""
    fields = [
        (f"{verb}.{node}", one)
        for verb, findings in (("see", evidence), ("do", do))
        for node, value in dict(findings).items()
        for one in (value if isinstance(value, list) else [value])
    ]
    return urlencode([*fields, *more.items()]) or "none"
