"""The commands that say how good a model is: `validate` and `check`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import beliefnet as bn
from beliefnet.cli.fitting import SCORERS, OwnStates, Prior, matched_to, model_and_data, prior_named
from beliefnet.cli.kinds import Kinds
from beliefnet.cli.learning import SEARCHES, Columns, Knowledge
from beliefnet.cli.options import (
    AsJson,
    Jobs,
    Model,
    Picture,
    Seed,
    TableFile,
    TableOutput,
    check_outputs,
    chosen,
    load_model,
    option,
    require,
)
from beliefnet.cli.paper import Paper, Tiers
from beliefnet.cli.printing import complain, counted, figure, joined, print_json, print_table

if TYPE_CHECKING:
    import pandas as pd

_LEVEL, _MOST_SHOWN = 0.05, 20


def validate(
    table: TableFile,
    *,
    searches: Annotated[
        list[str] | None, option("NAME", f"{SEARCHES}. Repeatable.", "--search")
    ] = None,
    models: Annotated[
        list[Path] | None, option("MODEL", "A model to refit in each fold. Repeatable.", "--model")
    ] = None,
    folds: Annotated[int | None, option("N", "How many folds to deal; 10 by default.")] = None,
    group: Annotated[str | None, option("COLUMN", "Hold out each of its values in turn.")] = None,
    output: TableOutput = None,
    scorer: Annotated[str | None, option("NAME", f"{SCORERS}.")] = None,
    prior: Prior = "bdeu",
    kinds: Kinds,
    columns: Columns,
    knowledge: Knowledge,
    seed: Seed = 0,
    jobs: Jobs = -1,
    as_json: AsJson = False,
) -> None:
    """Cross-validate searches or models on a table. Lower is better.

    All are tried on the same folds, and held against the first. With --target, that column is
    predicted from the others too. -o saves each row's loss and prediction.

    \b
    Example:
      beliefnet validate patients.csv --search auto --search chow_liu --target dysp
      beliefnet validate patients.csv --model asia.bif --folds 5
    """
    from beliefnet.cli import matching

    check_outputs(table.table, *models or (), table=output)
    searches = searches or ([] if models else ["auto"])
    require("--search", searches, scorer=scorer, bins=columns.bins, **vars(knowledge))
    if group is not None and folds is not None:
        raise bn.ArgumentError("--group makes the folds, so leave --folds out")
    frame = table.read()
    names = matching.Names(frame.columns, "column")
    about_rows = [*kinds.about_rows, *([] if group is None else [group])]
    columns = replace(columns, drop=[*(columns.drop or ()), *about_rows])
    data, preparation = kinds.dataset(frame, columns.select(names)), columns.options(names)
    shared = chosen(folds=folds if group is None else frame[names.one(group)], seed=seed)
    shared |= {
        "target": preparation.pop("target", None),
        "prior": prior_named(prior),
        "n_jobs": jobs,
    }
    searching = preparation | chosen(scorer=scorer, constraints=knowledge.constraints(names))
    runs = {name: bn.cross_validate(data, name, **shared, **searching) for name in searches}
    for path in models or ():
        g = load_model(path)
        g = bn.relabel(g, {node: names.find(node) for node in g if node not in frame.columns})
        runs[str(path)] = bn.cross_validate(matched_to(g, data, raw=True), g, **shared)
    if output:
        _save_cases(runs, output)
    _print_runs(runs, len(data), as_json)


def _save_cases(runs: dict[str, "bn.Validation"], path: Path) -> None:
    import pandas as pd

    frames = {name: run.to_frame() for name, run in runs.items()}
    bn.write_table(pd.concat(frames, names=["model", "row"]).reset_index(), path)


def _print_runs(runs: dict[str, "bn.Validation"], n_rows: int, as_json: bool) -> None:
    first = next(iter(runs.values()))
    found = [{"model": name, **_figures(name, run, first)} for name, run in runs.items()]
    if as_json:
        print_json({"rows": n_rows, "folds": len(first.graphs), "runs": found})
        return
    print(f"{counted(n_rows, 'row')} in {counted(len(first.graphs), 'fold')}")
    keys = list(dict.fromkeys(key for own in found for key in own))[1:]
    header = ["±" if key.endswith("standard_error") else key.replace("_", " ") for key in keys]
    rows = [(own["model"], *(figure(own.get(key, float("nan"))) for key in keys)) for own in found]
    print_table(["model", *header], rows)


def _figures(name: str, run: "bn.Validation", first: "bn.Validation") -> dict[str, Any]:
    figures = {"log_loss": run.log_loss, "standard_error": run.standard_error}
    if run.error is not None:
        figures["rms_error" if run._is_continuous else "error"] = run.error
    if run is not first:
        try:
            figures["difference"], figures["difference_standard_error"] = run.compare(first)
        except (bn.ArgumentError, bn.DataError) as error:
            complain("warning", f"{name} is not compared with the first: {error}")
    return figures


def check(
    model: Model,
    table: TableFile,
    *,
    criterion: Annotated[str, option("NAME", "For the arcs: a scorer, or a test.")] = "bic",
    test: Annotated[str | None, option("NAME", "For the claims: g2, chi2 or fisher-z.")] = None,
    picture: Picture = None,
    tier: Tiers = None,
    paper: Paper,
    kinds: Kinds,
    own_states: OwnStates = False,
    as_json: AsJson = False,
) -> None:
    """Weigh a model's arcs on data, and test the independences that it claims.

    \b
    Example:
      beliefnet check asia.bif patients.csv --draw strengths.svg
    """
    check_outputs(model, table.table, picture=picture)
    paper.check(picture, model, table.table, picture, tier=tier)
    g, data = model_and_data(model, table, kinds, own_states)
    look = paper.options(g, tier, g.nodes(data="title"))
    strengths = bn.arc_strength(g, data, criterion=criterion)
    strengths = strengths.sort_values(ascending=strengths.name == "p_value", kind="stable")
    claims = bn.check_independencies(g, data, test=test)
    if picture:
        paper.save(bn.draw(g, strengths=strengths, **look), picture)
    if as_json:
        listed = claims.assign(given=claims["given"].map(list)).to_dict("records")
        arcs = strengths.reset_index().to_dict("records")
        print_json({"rows": len(data), "arcs": arcs, "independences": listed})
        return
    _print_strengths(strengths, criterion)
    _print_claims(claims)


def _print_strengths(strengths: Any, criterion: str) -> None:
    heading, form = (
        ("p-value", ".2g") if strengths.name == "p_value" else (f"{criterion} lost", ".2f")
    )
    rows = [(f"{a} -> {b}", figure(value, form)) for (a, b), value in strengths.items()]
    print_table(["arc", heading], rows)


def _print_claims(claims: "pd.DataFrame") -> None:
    rejected = claims[claims["adjusted"] < _LEVEL].to_dict("records")
    print(f"\nThe data reject {len(rejected):,} of {counted(len(claims), 'claim')} of independence")
    rows = [
        (own["x"], own["y"], joined(own["given"]) or "-", figure(own["adjusted"], ".2g"))
        for own in rejected[:_MOST_SHOWN]
    ]
    if rows:
        print_table(["x", "y", "given", "adjusted p"], rows)
    if len(rejected) > _MOST_SHOWN:
        print("--json lists them all")
