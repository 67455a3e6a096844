"""Any label as DOT that Graphviz draws as it was written."""

import html
import re

from beliefnet._labels import Label

_KEYWORDS = {"digraph", "edge", "graph", "node", "strict", "subgraph"}
# XML has no place for these and fonts have no glyph, so each is drawn as Python would escape it.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_RUN = 2_000  # characters; Graphviz cannot read a line of more than 16 kB


def identifier(node: Label, position: int) -> str:
    """The node's own name if it is a plain word, and otherwise one that no word can clash with."""
    is_word = isinstance(node, str) and re.fullmatch(r"[^\W\d_]\w{0,99}", node)
    return str(node) if is_word and node.lower() not in _KEYWORDS else f"_{position}"


def quoted(label: Label) -> str:
    """A label as a DOT string."""
    lines = ("\\\n".join(runs) for runs in _runs_by_line(label))
    return '"' + r"\n".join(lines).replace("&", "&amp;").replace('"', r"\"") + '"'


def markup(label: Label) -> str:
    """A label as text for an HTML-like label, in which an empty element is a syntax error."""
    return "<br/>".join(html.escape("\n".join(runs)) or " " for runs in _runs_by_line(label))


def printable(label: Label) -> str:
    """A label's text, with an escape for each character that could not be drawn."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(label).replace("\r\n", "\n"))


def _runs_by_line(label: Label) -> list[list[str]]:
    """Each line in short runs, with backslashes doubled lest Graphviz expand what follows one."""
    return [
        [line[start : start + _RUN].replace("\\", r"\\") for start in range(0, len(line), _RUN)]
        for line in printable(label).split("\n")
    ]
