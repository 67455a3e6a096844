"""Work out the tables of docs/kinds.md. `python -m tests.kinds.table` writes them there."""

import contextlib
import re
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import beliefnet as bn
from tests.kinds import specimens as kinds
from tests.kinds.commands import COMMANDS
from tests.kinds.data_verbs import DATA_VERBS
from tests.kinds.network_verbs import NETWORK_VERBS
from tests.kinds.remedies import letter_of

PAGE = Path(__file__).parents[2] / "docs" / "kinds.md"
WORKS, NO_EFFECT = "✓", "="
COLUMNS = {
    "States": lambda: kinds.complete(kinds.tables()),
    "Gaussian": lambda: kinds.complete(kinds.gaussian()),
    "Mixed": lambda: kinds.complete(kinds.hybrid()),
    "Nonlinear": lambda: kinds.curved(kinds.process()),
    "Numbers": kinds.gaussian,
}
#: Each kind of row, the rows that must give the same answer, and those that ignore what is special.
ROWS = {
    "Blanks": (kinds.with_blanks, None, kinds.without_blank_rows),
    "Weights": (kinds.weighted, kinds.repeated, kinds.complete),
    "Experiments": (kinds.experiment, None, kinds.unmarked),
    "Dask": (kinds.on_dask, kinds.complete, None),
}


def attempt(verb, case):
    """The verb's result, or the letter of its refusal. Any other exception escapes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the specimens are small, and the runs short
        try:
            return verb(case)
        except bn.BeliefNetError as error:
            return letter_of(str(error))


def network_cell(verb, case):
    result = attempt(verb, case)
    assert result, "the answer is wrong"
    return result if isinstance(result, str) else WORKS


def are_equal(one, other):
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-6)


def row_cell(verb, case, make, same, ignoring):
    if isinstance(result := attempt(verb, make(case)), str):
        return result
    is_ignored = ignoring and are_equal(result, attempt(verb, ignoring(case)))
    if same and not is_ignored:
        assert are_equal(result, attempt(verb, same(case))), f"it differs from {same.__name__}"
    return NO_EFFECT if is_ignored else WORKS


@contextlib.contextmanager
def naming(column):
    try:
        yield
    except Exception as error:
        error.add_note(f"in the column {column}")
        raise


def across_networks(verb, columns):
    cells = {}
    for name in columns:
        with naming(name):
            cells[name] = network_cell(verb, kinds.NETWORKS[name]())
    return cells


@cache
def network_row(name):
    return across_networks(NETWORK_VERBS[name], kinds.NETWORKS)


@cache
def command_row(name):
    """No file holds a function."""
    return across_networks(COMMANDS[name], [kind for kind in kinds.NETWORKS if kind != "Function"])


@cache
def data_row(name):
    """Each kind of row is tried with states, and with mixed columns if the verb takes those."""
    verb, cells = DATA_VERBS[name], {}
    for column, case in COLUMNS.items():
        with naming(column):
            result = attempt(verb, case())
        cells[column] = result if isinstance(result, str) else WORKS
    bases = [COLUMNS[column]() for column in ("States", "Mixed") if cells[column] == WORKS]
    for column, twins in ROWS.items():
        with naming(column):
            found = {row_cell(verb, base, *twins) for base in bases}
            found = found - {NO_EFFECT} or found  # one answer may stay the same by chance
            assert len(found) == 1, found
        (cells[column],) = found
    return cells


#: The heading of each table in the page, its verbs, and how a row is worked out.
TABLES = {
    "Kinds of network": (NETWORK_VERBS, network_row),
    "Kinds of data": (DATA_VERBS, data_row),
    "Commands": (COMMANDS, command_row),
}


def _table_under(heading):
    return re.compile(rf"(^## {heading}\n.*?)(^\| Verb .*?\n)(?=\n|\Z)", re.MULTILINE | re.DOTALL)


def documented(heading):
    """Each verb's cells, as the page has them."""
    lines = _table_under(heading).search(PAGE.read_text(encoding="utf-8"))[2].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {
        name: dict(zip(header[1:], cells, strict=True))
        for names, *cells in rows
        for name in re.findall("`(.*?)`", names)
    }


def markdown(verbs, row):
    """Verbs with the same cells share a line."""
    groups = {}
    for name in verbs:
        groups.setdefault(tuple(row(name).values()), []).append(f"`{name}`")
    columns = list(row(next(iter(verbs))))
    lines = [["Verb", *columns], ["---", *[":-:"] * len(columns)]]
    lines += [[", ".join(names), *cells] for cells, names in groups.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    text = PAGE.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for heading, table in TABLES.items():
            found = _table_under(heading).search(text)
            text = text[: found.start(2)] + markdown(*table) + text[found.end(2) :]
    PAGE.write_text(text, encoding="utf-8")
