"""Redraw the manual's picture of a page: python examples/explore.py [FOLDER]

It needs Playwright, and Chromium on PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import beliefnet as bn

CAPTIONS = {
    "asia": "Visit to Asia",
    "smoke": "Smoker",
    "tub": "Tuberculosis",
    "lung": "Lung cancer",
    "bronc": "Bronchitis",
    "either": "Either disease",
    "xray": "Abnormal X-ray",
    "dysp": "Short of breath",
}


def main(folder=Path(__file__).parents[1] / "docs"):
    page = bn.explore(bn.datasets.load_asia(), captions=CAPTIONS, title="Chest clinic")
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        page.save(path := Path(temporary, "asia.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1060, "height": 750}, device_scale_factor=1.5)
        tab.goto(f"{path.as_uri()}#see.xray=yes&do.bronc=no&pick=lung")
        tab.screenshot(path=Path(folder, "explore.png"))
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
