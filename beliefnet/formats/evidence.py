"""The evidence files of the UAI competitions.

A case is the number of observed variables, and then each one's number and that of its state. A file
is one case or, in the older layout, the number of cases and then each of them.
"""

import os
from typing import NamedTuple

import networkx as nx

from beliefnet._arguments import check_integer
from beliefnet._files import FilePath, read_whole
from beliefnet._labels import Label, Labels
from beliefnet.errors import ArgumentError, FormatError, InvalidNetworkError
from beliefnet.formats.files import MAX_UNPACKED_BYTES, decoded
from beliefnet.formats.scanning import Scanner, problem
from beliefnet.formats.uai import uncommented, whole_number
from beliefnet.network.validation import known_states, validate


class _Number(NamedTuple):
    line: int
    value: int


def load_evidence(
    path: FilePath, model: nx.Graph, *, case: int | None = None, encoding: str | None = None
) -> dict[Label, Label]:
    """The evidence in a UAI .evid file, which may end in .gz, in the labels of `model`.

    The file has only numbers. A state's is its position, and so is a node's, unless the nodes are
    themselves named 0, 1, 2 and so on. If it holds several cases, `case` picks one, from 0.

    >>> import pathlib, tempfile, beliefnet as bn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "asia.evid")).write_text("2  0 1  7 0")
    ...     bn.load_evidence(path, bn.datasets.load_asia())
    {'asia': 'no', 'dysp': 'yes'}
    """
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"path must be a string or a Path; got {type(path).__name__}")
    axes = _numbered_states(model)
    try:
        text = decoded(read_whole(path, FormatError, MAX_UNPACKED_BYTES), encoding)
        return _labelled(_chosen(_cases(_numbers(text)), case), axes)
    except FormatError as error:
        raise error._within(os.fspath(path)) from None


def _numbered_states(model: nx.Graph) -> list[tuple[Label, Labels]]:
    validate(model)
    states = known_states(model)
    for node in (node for node in model if node not in states):
        raise InvalidNetworkError(
            f"a UAI file can observe only states, and {node!r} has none",
            remedy="give the evidence as a dict",
        )
    by_text, numbers = {str(node): node for node in model}, list(map(str, range(len(model))))
    nodes = [by_text[own] for own in numbers] if by_text.keys() == set(numbers) else list(model)
    return [(node, states[node]) for node in nodes]


def _numbers(text: str) -> list[_Number]:
    scanner, numbers = Scanner(uncommented(text)), []
    while not scanner.finished:
        numbers.append(_Number(scanner.line, whole_number(scanner, "a whole number")))
    return numbers


def _cases(numbers: list[_Number]) -> list[list[_Number]]:
    """The pairs of each case. Where both layouts fit, the older one has a line for each case."""
    if not numbers:
        raise FormatError("the file is empty; one without evidence holds the number 0")
    (line, count), rest = numbers[0], numbers[1:]
    cases, lines, at = [], list[int](), 0
    while at < len(rest):
        stop = at + 1 + 2 * rest[at].value
        cases.append(rest[at + 1 : stop])
        lines += {own.line for own in rest[at:stop]}
        at = stop
    is_older = at == len(rest) and len(cases) == count > 0
    has_own_lines = len({line, *lines}) == len(lines) + 1 == count + 1
    if len(rest) == 2 * count and not (is_older and has_own_lines):
        return [rest]
    if is_older:
        return cases
    raise problem(
        line,
        f"{count:,} observed variables need {2 * count:,} numbers, but {len(rest):,} follow, nor "
        f"do they make {count:,} cases; is the file cut short?",
    )


def _chosen(cases: list[list[_Number]], case: int | None) -> list[_Number]:
    if case is None and len(cases) == 1:
        return cases[0]
    if case is None or check_integer("case", case) >= len(cases):
        raise FormatError(
            f"the file holds {len(cases):,} case{'s' * (len(cases) > 1)}",
            remedy=f"pick one with case, from 0 to {len(cases) - 1}",
        )
    return cases[case]


def _labelled(pairs: list[_Number], axes: list[tuple[Label, Labels]]) -> dict[Label, Label]:
    positions: dict[int, int] = {}
    for (line, variable), (_, state) in zip(pairs[::2], pairs[1::2], strict=True):
        if variable >= len(axes):
            raise problem(line, f"there is no variable {variable}; the last is {len(axes) - 1}")
        if state >= (size := len(axes[variable][1])):
            raise problem(line, f"variable {variable} has no state {state}; its last is {size - 1}")
        if (first := positions.setdefault(variable, state)) != state:
            raise problem(line, f"variable {variable} is observed both as {first} and as {state}")
    return {axes[variable][0]: axes[variable][1][state] for variable, state in positions.items()}
