import itertools
import os

import pytest

import beliefnet as bn
from tests.support.browser import NO_BROWSER, Reader, chromium, find_chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright holds this thread's event loop while it runs."""
    if not find_chromium():
        (pytest.fail if os.environ.get("BELIEFNET_REQUIRE_BROWSER") else pytest.skip)(NO_BROWSER)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def desktop(browser):
    return browser.new_page(viewport={"width": 1200, "height": 800})


@pytest.fixture
def visit(desktop, tmp_path):
    """Open a network's page. An error in its script, or any request, fails the test."""
    faults, files, numbers = [], set(), itertools.count()
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda own: own.url.partition("#")[0] in files or faults.append(own.url),
    }
    tabs = set()

    def visit(net, address="", *, tab=desktop, html=None, **options):
        if tab not in tabs:
            tabs.add(tab)
            for event, listener in listeners.items():
                tab.on(event, listener)
        path = tmp_path / f"{next(numbers)}.html"
        path.write_text(html or bn.explore(net, **options).to_html(), encoding="utf-8")
        files.add(path.as_uri())
        tab.goto(path.as_uri() + (address and f"#{address}"))
        return Reader(tab, net)

    visit.faults = faults
    yield visit
    for tab, (event, listener) in itertools.product(tabs, listeners.items()):
        tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture(scope="session")
def asia():
    return bn.datasets.load_asia()


@pytest.fixture(scope="session")
def asia_page(asia):
    return bn.explore(asia).to_html()


@pytest.fixture
def reader(visit, asia, asia_page):
    return visit(asia, html=asia_page)
