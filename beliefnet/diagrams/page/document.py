"""A finished page, and its ways out: a file and the notebook."""

import base64
import hashlib
import html
import json
import os
import re
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path
from string import Template

from beliefnet._files import FilePath, write_whole
from beliefnet.diagrams import style
from beliefnet.diagrams.page.cards import Record
from beliefnet.errors import ArgumentError

_ASSETS = files("beliefnet.diagrams.page") / "assets"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
_FRAME = "width: 100%; height: 640px; border: 1px solid #dedede; box-sizing: border-box"


class Page:
    """What `explore` gives. It can be saved, and it shows itself in a notebook."""

    def __init__(self, title: str, network: Record) -> None:
        self._title, self._network = title, network

    def to_html(self) -> str:
        """The whole document. Its policy lets the browser run its own script and fetch nothing."""
        sheet, script = _style_sheet(), _script()
        # With no "<" in it, no label can end the element.
        data = json.dumps(self._network, separators=(",", ":")).replace("<", r"\u003c")
        return Template(_asset("page.html")).substitute(
            policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(sheet)}; "
            "img-src data:; base-uri 'none'; form-action 'none'",
            title=html.escape(self._title),
            style=f"<style>{sheet}</style>",
            network=f'<script id="network" type="application/json">{data}</script>',
            script=f'<script type="module">{script}</script>',
        )

    def save(self, path: FilePath) -> None:
        """Write an .html file. A failure leaves an old file whole."""
        check_page_name(path)
        write_whole(path, self.to_html().encode())

    def __repr__(self) -> str:
        return f"<Page of {len(self._network['nodes']):,} nodes>"

    def _repr_html_(self) -> str:
        """In a frame, so that neither the notebook nor another page shares its style or its ids."""
        return (
            f'<iframe title="{html.escape(self._title)}" sandbox="allow-scripts allow-downloads" '
            f'style="{_FRAME}" srcdoc="{html.escape(self.to_html())}"></iframe>'
        )


def check_page_name(path: FilePath) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ArgumentError(f"the name of a page must end in .html; got {os.fspath(path)!r}")


def _script() -> str:
    """The modules as one, each after those that it imports. So no two may define the same name."""
    modules = sorted(own.name for own in _ASSETS.iterdir() if own.name.endswith(".js"))
    sources = {name: _asset(name) for name in modules}
    order = TopologicalSorter({name: _IMPORT.findall(own) for name, own in sources.items()})
    return "\n".join(_IMPORT.sub("", sources[name]) for name in order.static_order())


def _style_sheet() -> str:
    """After the figures' colours and font, as variables: PALE_BLUE is --pale-blue."""
    rules = _asset("page.css") + _asset("drawing.css")
    used = sorted(set(re.findall(r"var\(--([a-z-]+)", rules)))
    values = {name: getattr(style, name.upper().replace("-", "_"), None) for name in used}
    shared = "".join(f"--{name}: {own}; " for name, own in values.items() if own)
    return f":root {{ {shared}}}\n{rules}"


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
