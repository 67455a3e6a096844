"""Labels, properties and numbers, from the text that a file has for them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from beliefnet._arrays import Floats
from beliefnet._labels import Label
from beliefnet._parallel import checkpoint
from beliefnet.errors import FormatError
from beliefnet.formats.scanning import problem

Properties: TypeAlias = dict[str, str]

#: What stands in the text for a byte that the encoding does not have.
UNDECODED = re.compile("[\udc80-\udcff\ufdd0]")

_PIECE = re.compile(r".{1,1000000}+[^\s,]*+", re.S)


def check_label(line: int, label: Label) -> None:
    if label == "":
        raise problem(line, "a variable or a state has no name")
    if isinstance(label, str) and not label.isascii() and UNDECODED.search(label):
        raise undecoded(line, f"the label {UNDECODED.sub('?', label)!r}")


def undecoded(line: int, what: str) -> FormatError:
    return FormatError(
        f"line {line}: {what} has a byte that is not text in this encoding",
        remedy="name the right one with load's encoding option, such as encoding='latin-1'",
        options={"encoding": "load's encoding option"},
    )


def as_properties(texts: Iterable[str]) -> Properties:
    """BIF and XMLBIF properties, which are free text but by custom "name = value"."""
    values: dict[str, list[str]] = {}
    for text in texts:
        name, _, value = text.partition("=" if "=" in text else " ")
        values.setdefault(name.strip(), []).append(unquoted(value))
    return {name: "\n".join(lines) for name, lines in values.items()}


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def numbers(line: int, text: str) -> Floats:
    """The numbers in a text that starts on `line`, between white space or commas."""
    try:
        if len(text) < 1_000_000:
            return _parsed(text)
        # In pieces, to bound both the memory and the wait for Ctrl-C.
        return np.concatenate([_parsed(piece[0]) for piece in _PIECE.finditer(text)])
    except ValueError:
        wrong = next(word for word in re.finditer(r"[^\s,]+", text) if not _is_number(word[0]))
        line += text.count("\n", 0, wrong.start())
        raise problem(line, f"expected a number, but found {wrong[0][:40]!r}") from None


def _parsed(text: str) -> Floats:
    checkpoint()
    if "_" in text:  # Python reads 0_1 as 1
        raise ValueError(text)
    return np.array(text.replace(",", " ").split(), dtype=np.float64)


def _is_number(word: str) -> bool:
    try:
        _parsed(word)
    except ValueError:
        return False
    return True


def readable(properties: Properties) -> Properties:
    """Notes are no part of the model, so a stray byte in one only gets the replacement mark."""
    return {
        UNDECODED.sub("\ufffd", key): UNDECODED.sub("\ufffd", value)
        for key, value in properties.items()
    }
