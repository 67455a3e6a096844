"""The manual's code runs, and its links lead somewhere."""

import doctest
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from beliefnet.scores import registry
from tests.support.outside import OUTSIDE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'\]\(([^)\s]+)[^)]*\)|(?:src|href)="([^"]+)"')


def python_blocks(page):
    """Each block's code, and the number of lines above it."""
    text = page.read_text(encoding="utf-8")
    return [
        (re.sub(f"(?m)^{block[1]}", "", block[3]), text.count("\n", 0, block.start(3)))
        for block in FENCED.finditer(text)
        if block[2] in ("python", "pycon")
    ]


def run_page(page):
    namespace = {"__name__": "__main__"}
    for code, line in python_blocks(page):
        if code.startswith(">>>"):
            run_doctest(code, namespace, page, line)
        else:  # padded, so that a traceback shows the page's own lines
            exec(compile("\n" * line + code, page, "exec"), namespace)


def run_doctest(code, namespace, page, line):
    test = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), line)
    flags, report = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=flags)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
    namespace.update(test.globs)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for match in LINK.finditer(re.sub(r"`[^`\n]*`", "", prose(page))):
        link = match[1] or match[2]
        url = urlsplit(unquote(link))
        target = page.parent / url.path if url.path else page
        if url.scheme:
            continue
        to_a_heading = url.fragment and target.suffix == ".md"
        if not target.exists() or (to_a_heading and url.fragment not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    for name in ("nile.csv", "geyser.csv"):
        if any(name in code for code, _ in python_blocks(page)):
            if not OUTSIDE.is_dir():
                pytest.skip(f"the page reads {name}")
            shutil.copy(OUTSIDE / "tables" / "series" / name, tmp_path)
    run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    assert list(broken_links(page)) == []


def test_the_index_reaches_every_page():
    index = ROOT / "docs" / "README.md"
    linked = {urlsplit(match[1]).path for match in LINK.finditer(prose(index))}
    assert {page.name for page in index.parent.glob("*.md")} - linked == {index.name}


def test_a_wrong_output_and_a_dead_link_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `title`\n[a](#a-title) [b](#absent) ![c](absent.svg) [d](page.md)\n"
        "```python\nx = 1\n```\n```python\n>>> x + 1\n3\n```\n"
    )
    assert list(broken_links(page)) == ["#absent", "absent.svg"]
    with pytest.raises(AssertionError, match=r"Got:\s+2"):
        run_page(page)
