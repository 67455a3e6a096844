"""A program or a script that was written against a release keeps working.

api.txt and commands.txt list what has been released. Nothing is ever taken out of them.
"""

import ast
from pathlib import Path

import pytest
import typer

from beliefnet.cli.app import app
from tests.test_public_api import api_lines

HERE = Path(__file__).parent
# Left out, it is still TB, except that the slices of a dynamic network run from left to right.
DEFAULT_MOVED_TO_THE_LIBRARY = {"draw --direction = 'TB'"}


def released(name):
    return (HERE / name).read_text(encoding="utf-8").splitlines()


def parameters(line):
    """Those that can be given by position, and the default of each one; None if it has none."""
    (function,) = ast.parse(f"def f({line.partition('(')[2]}: ...").body
    own = function.args
    positional = [*own.posonlyargs, *own.args]
    defaults = [None] * (len(positional) - len(own.defaults)) + own.defaults + own.kw_defaults
    names = [argument.arg for argument in (*positional, *own.kwonlyargs)]
    found = {
        name: value and ast.unparse(value) for name, value in zip(names, defaults, strict=True)
    }
    return names[: len(positional)], found | {f"*{v.arg}": "" for v in (own.vararg, own.kwarg) if v}


def still_takes(old, new):
    if old == new or "(" not in old or "(" not in new:
        return old == new
    (old_order, old_defaults), (order, defaults) = parameters(old), parameters(new)
    added = [default for name, default in defaults.items() if name not in old_defaults]
    return (
        order[: len(old_order)] == old_order
        and old_defaults.items() <= defaults.items()
        and None not in added
    )


def command_lines(group, prefix=""):
    """A line for each argument, by its position, and for each spelling of each flag."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_lines(command, f"{name} ")
            continue
        arguments = [own for own in command.params if own.param_type_name == "argument"]
        for own in command.params:
            spellings = (
                [f"#{arguments.index(own) + 1}"]
                if own in arguments
                else own.opts + own.secondary_opts
            )
            form = " ..." * (own.multiple or own.nargs != 1)
            form += (
                " required"
                if own.required
                else ""
                if getattr(own, "is_flag", 0)
                else f" = {own.default!r}"
            )
            yield from (f"{prefix}{name} {spelling}{form}" for spelling in spellings)


def test_each_released_parameter_keeps_its_position_and_default():
    current = {line.partition("(")[0]: line for line in api_lines()}
    lines = released("api.txt")
    assert [
        old for old in lines if not still_takes(old, current.get(old.partition("(")[0], ""))
    ] == []


@pytest.mark.parametrize(
    "new",
    [
        "f(b, a=1, *, c=2)",
        "f(a, b=0, *, c=2)",
        "f(a, *, b=1, c=2)",
        "f(a, b=1)",
        "f(a, b=1, *, c=2, d)",
        "",
    ],
)
def test_a_broken_signature_is_noticed(new):
    assert still_takes("f(a, b=1, *, c=2)", "f(a, b=1, d=0, *, e=3, c=2)")
    assert not still_takes("f(a, b=1, *, c=2)", new)


def test_each_released_flag_keeps_its_form_and_default():
    old, current = set(released("commands.txt")), set(command_lines(typer.main.get_command(app)))
    assert old - current <= DEFAULT_MOVED_TO_THE_LIBRARY
    commands = {line.split()[0] for line in old}
    assert [own for own in current - old if "required" in own and own.split()[0] in commands] == []
