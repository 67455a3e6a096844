"""A row for each command that takes a model: given a `Case`, whether it prints what is right."""

import contextlib
import io
import json
from functools import cache
from pathlib import Path
from unittest import mock

import pandas as pd
import typer
from pytest import approx  # noqa: PT013

import beliefnet as bn
from beliefnet.cli import main
from tests.kinds.network_verbs import edges, refits

# typer builds every command anew on each call, which would be most of the time here.
_BUILT_ONCE = mock.patch("typer.main.get_command", cache(typer.main.get_command))


def run(c, line):
    """What a command prints as JSON. A, B, C and D stand for the nodes, and V for a value of A."""
    bn.save(c.net, "net.json")
    bn.write_table(c.rows, "rows.csv")
    words = dict(zip("ABCD", map(str, (c.a, c.b, c.c, c.d)), strict=True))
    words |= {"A=V": f"{c.a}={c.value(c.a)}", "NET": "net.json", "ROWS": "rows.csv"}
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), _BUILT_ONCE:
        try:
            main([words.get(word, word) for word in line.split()])
        except SystemExit as stop:
            if stop.code == 1:
                raise bn.BeliefNetError(err.getvalue().splitlines()[-1]) from None
            assert stop.code == 0, err.getvalue()  # noqa: PT017
    return out.getvalue()


def says(c, line, number, digits=4):
    """Whether the command's JSON has the number that Python gives."""
    numbers = []
    json.loads(run(c, f"{line} --json"), parse_float=lambda text: numbers.append(float(text)))
    return approx(number(), rel=10**-digits) in numbers


def answer(c):
    found = bn.query(c.net, c.c, {c.a: c.value(c.a)})
    return found.iloc[-1] if isinstance(found, pd.Series) else found.mean


def writes(c, line, name):
    run(c, f"{line} {name}")
    return bn.load(name) if name.endswith(".json") else Path(name).read_text(encoding="utf-8")


COMMANDS = {
    "info": lambda c: f"{len(c.net)} nodes" in run(c, "info NET"),
    "draw": lambda c: writes(c, "draw NET -o", "net.dot").count("->") >= len(edges(c.net)),
    "explore": lambda c: "net.html" in run(c, "explore NET -o net.html"),
    "convert": lambda c: edges(writes(c, "convert NET", "copy.json")) == edges(c.net),
    "compare": lambda c: "SHD 0" in run(c, "compare NET NET"),
    "dsep": lambda c: "d-connected" in run(c, "dsep NET A D --given C"),
    "identify": lambda c: "Σ" in run(c, "identify NET B C"),
    "query": lambda c: says(c, "query NET C --given A=V", lambda: answer(c)),
    "query --gibbs": lambda c: "rhat" in run(c, "query NET A --gibbs --draws 200 --seed 0"),
    "query --loopy": lambda c: says(c, "query NET C --given A=V --loopy", lambda: answer(c), 1),
    "most-probable": lambda c: run(c, "most-probable NET").count("\n") == len(c.net) + 1,
    "partition": lambda c: says(
        c, "partition NET --given A=V", lambda: bn.log_evidence(c.net, {c.a: c.value(c.a)})
    ),
    "sample": lambda c: run(c, "sample NET -n 3").count("\n") == 4,
    "sensitivity": lambda c: says(c, "sensitivity NET A=V", lambda: bn.query(c.net, c.a).iloc[-1]),
    "decide": lambda c: says(c, "decide NET", lambda: bn.decide(c.net).expected_utility),
    "predict": lambda c: run(c, "predict NET ROWS A").count("\n") == len(c.rows) + 1,
    "fit": lambda c: refits(c, writes(c, "fit NET ROWS -o", "fitted.json")),
    "score": lambda c: says(c, "score NET ROWS", lambda: bn.score(c.net, c.rows)),
    "check": lambda c: says(c, "check NET ROWS", lambda: bn.arc_strength(c.net, c.rows).max()),
    "validate": lambda c: says(
        c,
        "validate ROWS --model NET --folds 2",
        lambda: bn.cross_validate(c.rows, c.net, folds=2).log_loss,
        2,
    ),
    "effect": lambda c: says(
        c, "effect NET ROWS B C", lambda: bn.causal.effect(c.net, c.rows, c.b, c.c).value
    ),
    "temporal fit": lambda c: (
        edges(writes(c, "temporal fit NET ROWS -o", "fitted.json")) == edges(c.net)
    ),
    "temporal smooth": lambda c: (
        len(writes(c, "temporal smooth NET ROWS -o", "out.csv").splitlines()) == len(c.rows) + 1
    ),
    "temporal forecast": lambda c: (
        len(writes(c, "temporal forecast NET ROWS --steps 2 -o", "out.csv").splitlines()) == 3
    ),
    "temporal sample": lambda c: run(c, "temporal sample NET --steps 3").startswith("a,b,c,d\n"),
}
