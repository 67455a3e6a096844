"""Results for people and for programs on stdout, and messages on stderr."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from beliefnet.diagrams.numerals import rounded

# Messages spell an option as Python does, and here it becomes the command's flag.
_OPTION = re.compile(
    r"`(as_text|bins|binning|decimal|encoding|header|hidden|initial_bins|keep|labels|method"
    r"|missing|row_names|separator|sheet)`"
    r"|(?<![\w'\"])(max_(?:bytes|iterations|parents|size|tree_size)|block_budget|time_limit)(?![\w'\"])"
    r"|\b(on_unknown|on_impossible|encoding|search|binning)=['\"]([\w-]+)['\"]"
    r"|\b(numbered)=True"
)
# These remedies name what only Python has.
_REMEDIES = {
    "boxes=False": "--no-boxes",
    'draw it with show="marginals"': "use draw --show marginals",
    "explore decide(net).network": "explore the network that decide -o saves",
    "bin the data with discretize and fit again": "learn it without --continuous",
    "pass it as constraints": "give it with --tier",
    "memory=False": "--no-memory",
    "and use the network of the strategy that it gives": "whose -o saves a network to use",
    "and draw that strategy": "which takes --order and --draw",
    "likelihood_weighting or gibbs": "query or draw with --gibbs",
    "use learn or bootstrap, which take blanks": "use --bootstrap, which takes blanks",
    "use gibbs, which takes": "use query with --gibbs, which takes",
    "pass the bare graph nx.DiGraph(net.edges)": "convert the model to .bif",
    "use query, gibbs or log_likelihood on it, rebuild it with from_factors, or learn a DiGraph": (
        "use query, predict or partition on it, or learn a network"
    ),
    "fit(g, data)": "beliefnet fit",
    "by cross_validate or log_likelihood": "by beliefnet validate",
    "the functions of beliefnet.temporal": "beliefnet temporal",
    "make one with temporal.learn, or use the functions outside beliefnet.temporal": (
        "the other commands take this one"
    ),
    "use particle_filter": "use temporal smooth with --particles",
    "raise particles": "raise --particles",
    "method='instrument'": "--method instrument",
    "equivalence=False": "--no-equivalence",
    "pass sequence": "give --sequence",
    "the index is out of order": "--time is out of order",
    "use reset_index(drop=True) if the index is not time": "leave out --time",
    "Dataset(data, continuous=...)": "--continuous",
    "by itself, and see a Density's components for its mean in each state": "apart, or use --each",
}


def complain(kind: str, message: str) -> None:
    """An error, a warning or a note, as one line."""
    line = " ".join(message.splitlines())
    for words, ours in _REMEDIES.items():
        line = line.replace(words, ours)
    line = _OPTION.sub(lambda found: _flag(*filter(None, found.groups())), line)
    print(f"{kind}: {text_of(line)}", file=sys.stderr)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    message = str(error) or "there is not enough memory"
    for option, words in getattr(error, "_options", {}).items():
        message = _flag(option).join(message.rsplit(words, 1))
    return message


def _flag(option: str, *value: str) -> str:
    return " ".join(["--" + option.replace("_", "-"), *value])


def text_of(label: object) -> str:
    """A label as text, with any character that a terminal would obey spelled out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], str(label))


def joined(labels: Iterable[object]) -> str:
    return ", ".join(map(text_of, labels))


def some(labels: Sequence[object], most: int = 8) -> str:
    hidden = len(labels) - most
    return joined(labels[:most]) + (f" and {hidden:,} more" if hidden > 0 else "")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + "s" * (n != 1)


class Figure(str):
    """A formatted number, which a table aligns to the right."""


def figure(number: float, form: str = ".4f") -> Figure:
    return Figure("-" if math.isnan(number) else format(number, form))


def probability(p: float) -> Figure:
    """Four decimals, unless they would make a possible state look impossible."""
    return figure(p, ".1e" if 0 < p < 0.00005 else ".4f")


def measurement(value: float, spread: float | None = None, digits: int = 4) -> Figure:
    """A number in a variable's own units, as precise as its `spread` calls for."""
    return Figure("-" if math.isnan(value) else rounded(value, digits, spread))


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, *rows]
    columns = []
    for cells in zip(*lines, strict=True):
        texts = [text_of(cell) for cell in cells]
        widest = max(map(_width, texts))
        right = isinstance(cells[-1], Figure)
        gaps = [" " * (widest - _width(text)) for text in texts]
        columns.append([g + t if right else t + g for t, g in zip(texts, gaps, strict=True)])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def print_json(result: object) -> None:
    print(json.dumps(_jsonable(result), ensure_ascii=False, allow_nan=False))


def _width(text: str) -> int:
    """In columns of a terminal, where a Chinese character takes two."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text
    )


def _jsonable(value: Any) -> Any:
    """Dicts and lists keep their shape. A label that JSON has no type for becomes its text."""
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_jsonable(item) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    return _jsonable(value.tolist()) if getattr(value, "ndim", 0) else str(value)
