"""Every verb on every kind of network and data, against the tables in docs/kinds.md."""

import inspect
import re
from dataclasses import replace

import pytest
import typer

import beliefnet as bn
from beliefnet.cli.app import app
from tests.kinds import specimens as kinds
from tests.kinds.commands import COMMANDS
from tests.kinds.data_verbs import DATA_VERBS
from tests.kinds.network_verbs import NETWORK_VERBS
from tests.kinds.remedies import REMEDIES
from tests.kinds.table import PAGE, TABLES, WORKS, documented
from tests.test_public_api import public_objects

NETWORK_PARAMETERS = {"net", "g", "model", "dbn", "diagram", "pattern", "learned", "p", "graphs"}
# Its model is pgmpy's; the row of to_pgmpy runs it.
WITHOUT_A_ROW = {"from_pgmpy"}
pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def verbs_in(table):
    return {re.match(r"[\w.]+", name)[0] for name in table}


def taking(parameters):
    return {
        name
        for name, value in public_objects()
        if not (inspect.isclass(value) and issubclass(value, BaseException))
        and not name.startswith("mcmc.")
        and parameters & set(inspect.signature(getattr(value, "fit", value)).parameters)
    }


@pytest.mark.parametrize(
    ("heading", "verb"), [(heading, verb) for heading in TABLES for verb in TABLES[heading][0]]
)
def test_each_cell_is_as_the_manual_says(heading, verb):
    if "pgmpy" in verb:
        pytest.importorskip("pgmpy")
    found = TABLES[heading][1](verb)
    assert found == documented(heading).get(verb), "if so meant, run python -m tests.kinds.table"


@pytest.mark.parametrize("heading", TABLES)
def test_the_manual_has_no_other_rows(heading):
    assert set(documented(heading)) == set(TABLES[heading][0])


def test_every_verb_has_a_row():
    results = {"Validation", "DescriptionLength", "Strategy", "Page"}
    assert taking(NETWORK_PARAMETERS) - verbs_in(NETWORK_VERBS) - WITHOUT_A_ROW - results == set()
    assert taking({"data", "X"}) - verbs_in(DATA_VERBS) - results == set()


def test_every_command_that_takes_a_model_has_a_row():
    def commands(group, prefix=""):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from commands(command, f"{name} ")
            elif {"model", "source", "learned"} & {own.name for own in command.params}:
                yield prefix + name

    assert set(commands(typer.main.get_command(app))) - set(COMMANDS) == set()


@pytest.mark.parametrize("letter", REMEDIES)
def test_each_remedy_is_explained_and_works(letter):
    remedy = REMEDIES[letter]
    assert f"\n| {letter} | " in PAGE.read_text(encoding="utf-8")
    assert remedy.follow() if remedy.follow else remedy.instead
    networks, data, commands = map(documented, TABLES)
    assert set(remedy.instead) <= {*networks, *data}
    for rows, others in ((networks, networks), (commands, networks), (data, data)):
        columns = {column for row in rows.values() for column in row if row[column] == letter}
        verbs = [verb for verb in remedy.instead if verb in others]
        cells = {(verb, own): others[verb][own] for verb in verbs for own in columns}
        assert cells == dict.fromkeys(cells, WORKS)


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda c: "net.bif", "load reads"),
        (lambda c: c.rows, "order of the arguments"),
        (lambda c: list(c.net.edges), "networkx.DiGraph makes"),
    ],
)
def test_what_is_no_network_is_refused_with_the_way_to_one(mistake, remedy):
    calls = [bn.validate, bn.marginals, bn.gibbs, bn.cpdag, bn.decide, bn.to_markov]
    calls += [bn.temporal.Tracker, lambda g: bn.save(g, "net.json"), lambda g: bn.fit(g, c.rows)]
    c = kinds.tables()
    for call in calls:
        with pytest.raises(bn.InvalidNetworkError, match=remedy):
            call(mistake(c))


@pytest.mark.parametrize("verb", DATA_VERBS)
def test_what_is_no_table_is_refused_with_the_way_to_one(verb):
    c = kinds.tables()
    mistakes = [("rows.csv", "read_table"), (c.rows.to_dict("list"), "pandas.DataFrame")]
    if not verb.startswith("classifiers"):  # which take arrays, as scikit-learn's do
        mistakes += [(c.rows.to_numpy(), "pandas.DataFrame"), (c.net, "order of the arguments")]
    for data, remedy in mistakes:
        with pytest.raises(bn.DataError, match=remedy):
            DATA_VERBS[verb](replace(c, data=data))
