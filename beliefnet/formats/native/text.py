"""Strict JSON text, laid out so that a model can be read and compared line by line."""

import json
import re
from collections import Counter
from typing import Any, NoReturn

from beliefnet._parallel import checkpoint
from beliefnet.errors import FormatError
from beliefnet.formats.native.records import Record
from beliefnet.formats.scanning import MAX_DEPTH, line_of, problem
from beliefnet.formats.words import undecoded

#: The fields of a node that have a line for each item.
_TALL = ("table", "counts", "slopes", "curves", "covariance")

_dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def parse(text: str) -> Any:
    if not text.isascii() and (stray := re.search("[\udc80-\udcff]", text)):
        raise undecoded(line_of(stray), "the file")
    try:
        return json.loads(text, object_pairs_hook=_object, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise problem(
            error.lineno, f"this is not valid JSON, or is cut short: {error.msg}"
        ) from None
    except RecursionError:
        raise FormatError(f"the JSON is nested more than {MAX_DEPTH} deep") from None
    except ValueError as error:
        raise FormatError(str(error)) from None


def serialise(document: Record) -> str:
    lines: dict[str, Any] = {"nodes": _node_text, "arcs": _dumps, "factors": _dumps}
    texts = {key: _dumps(value) for key, value in document.items() if key not in lines}
    for key in filter(document.__contains__, lines):
        texts[key] = _block("[]", list(map(lines[key], document[key])), 1)
    return _block("{}", [f'"{key}": {text}' for key, text in texts.items()], 0) + "\n"


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FormatError(f"an object has the key {key!r} twice")
    return record


def _refuse_constant(name: str) -> NoReturn:
    raise FormatError(f'{name} is not valid JSON; write {{"$float": "{float(name)}"}}')


def _node_text(node: Record) -> str:
    if "parents" not in node:
        return _dumps(node)
    checkpoint()
    return _block("{}", [f'"{key}": {_field_text(key, value)}' for key, value in node.items()], 2)


def _field_text(key: str, value: Any) -> str:
    if key == "moments":
        return _block("{}", [f'"{name}": {_dumps(array)}' for name, array in value.items()], 3)
    if key not in _TALL:
        return _dumps(value)
    # A row of floats is its own JSON, and repr is the quicker for a table of many short ones.
    return _block("[]", list(map(_dumps if key == "curves" else repr, value)), 3)


def _block(brackets: str, items: list[str], depth: int) -> str:
    outer = "\n" + "  " * depth
    body = f"{outer}  " + f",{outer}  ".join(items) + outer if items else ""
    return brackets[0] + body + brackets[1]
