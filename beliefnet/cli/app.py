"""The list of commands, and how their warnings and errors reach the user."""

import io
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

import beliefnet as bn
from beliefnet.cli import (
    causal,
    decisions,
    files,
    fitting,
    inference,
    joint,
    learning,
    page,
    structure,
    temporal_inference,
    temporal_learning,
    validation,
    warming,
)
from beliefnet.cli.options import with_option_groups
from beliefnet.cli.printing import complain, describe

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Flushed while typer is still there to take a closed pipe quietly.
    result_callback=lambda *result, **options: sys.stdout.flush(),
    rich_markup_mode=None,
)
for _command in (
    learning.learn,
    fitting.fit,
    fitting.score,
    validation.validate,
    validation.check,
    inference.query,
    joint.most_probable,
    joint.partition,
    inference.predict,
    inference.sample,
    causal.identify,
    causal.effect,
    decisions.sensitivity,
    decisions.decide,
    structure.dsep,
    structure.compare,
    structure.info,
    files.convert,
    files.draw,
    page.explore,
    warming.warm_up,
):
    app.command()(with_option_groups(_command))

_temporal = typer.Typer(
    help="Learn, smooth and forecast time series.", no_args_is_help=True, rich_markup_mode=None
)
for _own in (
    temporal_learning.learn,
    temporal_learning.fit,
    temporal_inference.smooth,
    temporal_inference.forecast,
    temporal_inference.sample,
):
    _temporal.command()(with_option_groups(_own))
app.add_typer(_temporal, name="temporal")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"beliefnet {bn.__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Learn, query and draw Bayesian networks.

    \b
    Example:
      beliefnet learn melons.csv -o melons.json --draw melons.svg
      beliefnet query melons.json good --given texture=clear
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, with 1 after an error, or with 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _messages_on_stderr():
            app(arguments, prog_name="beliefnet")
    except (bn.BeliefNetError, OSError, MemoryError) as error:
        complain("error", describe(error))
        sys.exit(1)


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    """Show each distinct warning as one line."""
    seen: set[str] = set()

    def show(message: Warning | str, *where: object, **more: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            complain("warning", str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", bn.DataWarning)
        warnings.simplefilter("always", bn.ConvergenceWarning)
        warnings.showwarning = show
        yield
