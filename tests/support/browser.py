"""A page in the Chromium that is on PATH, and what it shows, by the network's own labels."""

import shutil
from contextlib import contextmanager

import numpy as np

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
        from beliefnet.graph.dag import topological_order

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
