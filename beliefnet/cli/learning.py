"""The `learn` command."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import beliefnet as bn
from beliefnet.cli.fitting import SCORERS, MaxIterations, MaxTreeSize, Prior, prior_named
from beliefnet.cli.kinds import Kinds
from beliefnet.cli.options import (
    AsJson,
    Jobs,
    MaxSize,
    ModelOutput,
    Picture,
    Seed,
    TableFile,
    check_outputs,
    chosen,
    flag,
    option,
    require,
)
from beliefnet.cli.paper import Paper, within
from beliefnet.cli.printing import complain, counted, figure, print_table
from beliefnet.cli.structure import print_network

if TYPE_CHECKING:
    import networkx as nx

    from beliefnet.cli.matching import Names

SEARCHES = "auto, hill_climb, order_search, ges, exact_search, pc, chow_liu or tan"
_FACTS = ("search", "scorer", "score", "threshold", "binned", "left_out")


@dataclass(frozen=True)
class Selection:
    """Which columns to learn from, and how to bin them."""

    columns: Annotated[list[str] | None, option("COLUMNS", "Use only these, such as a,b,c.")] = None
    drop: Annotated[list[str] | None, option("COLUMNS", "Use all but these.")] = None
    keep: Annotated[list[str] | None, option("COLUMNS", "Never leave these out.")] = None
    target: Annotated[str | None, option("COLUMN", "The class, for tan and for binning.")] = None
    bins: Annotated[
        list[str] | None, option("N", "Bins for numbers; or COLUMN=N, or COLUMN=EDGE,EDGE.")
    ] = None
    binning: Annotated[str | None, option("NAME", "quantile, width, mdl or hartemink.")] = None
    initial_bins: Annotated[int | None, option("N", "The bins that hartemink merges.")] = None
    labels: Annotated[
        list[str] | None, option("NAMES", "For bins: low,mid,high or ranges; or COLUMN=NAMES.")
    ] = None

    def select(self, names: "Names") -> list[Any]:
        dropped = names.several(self.drop)
        return [c for c in names.several(self.columns) or names.labels if c not in dropped]

    def options(self, names: "Names") -> dict[str, Any]:
        keep = [*names.several(self.keep), *names.several(self.columns)]
        return chosen(
            keep=[name for name in keep if name not in names.several(self.drop)],
            target=None if self.target is None else names.one(self.target),
            bins=_bins(self.bins, names) if self.bins else None,
            binning=self.binning,
            initial_bins=self.initial_bins,
            labels=_labels(self.labels, names) if self.labels else None,
        )


@dataclass(frozen=True)
class Columns(Selection):
    """With the thresholds by which columns are binned or left out."""

    max_numeric_states: Annotated[int | None, option("N", "Bin numbers with more values.")] = None
    max_distinct_share: Annotated[
        float | None, option("SHARE", "Leave out text with more distinct cells.")
    ] = None
    max_blank_share: Annotated[
        float | None, option("SHARE", "Leave out text with more blank cells.")
    ] = None

    def options(self, names: "Names") -> dict[str, Any]:
        return super().options(names) | chosen(
            max_numeric_states=self.max_numeric_states,
            max_distinct_share=self.max_distinct_share,
            max_blank_share=self.max_blank_share,
        )


@dataclass(frozen=True)
class Knowledge:
    """The options of `Constraints`."""

    require: Annotated[list[str] | None, option("PARENT:CHILD", "An arc to have.")] = None
    forbid: Annotated[list[str] | None, option("PARENT:CHILD", "An arc not to have.")] = None
    allow: Annotated[list[str] | None, option("PARENT:CHILD", "Choose among such arcs.")] = None
    tier: Annotated[list[str] | None, option("COLUMNS", "No arc points to an earlier --tier.")] = (
        None
    )
    max_parents: Annotated[int | None, option("N", "The most parents of a node.")] = None

    def constraints(self, names: "Names") -> "bn.Constraints | None":
        if not chosen(**vars(self)):
            return None
        required, forbidden, allowed = (
            [names.arc(text) for text in texts] if texts else None
            for texts in (self.require, self.forbid, self.allow)
        )
        return bn.Constraints(
            required=required,
            forbidden=forbidden,
            allowed=allowed,
            tiers=[names.several([text]) for text in self.tier or ()],
            max_parents=self.max_parents,
        )


def learn(
    table: TableFile,
    *,
    output: ModelOutput = None,
    picture: Picture = None,
    search: Annotated[str, option("NAME", f"{SEARCHES}.")] = "auto",
    scorer: Annotated[str | None, option("NAME", f"{SCORERS}.")] = None,
    time_limit: Annotated[float | None, option("SECONDS", "Keep improving for this long.")] = None,
    prior: Prior = "bdeu",
    kinds: Kinds,
    columns: Columns,
    knowledge: Knowledge,
    bootstrap: Annotated[int | None, option("N", "Average the graphs of N resamples.")] = None,
    posterior: Annotated[
        bool, flag("--posterior", "Average all graphs, by their probability.")
    ] = False,
    threshold: Annotated[float | None, option("SHARE", "The strength that an arc needs.")] = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    max_iterations: MaxIterations = None,
    max_size: MaxSize = None,
    max_tree_size: MaxTreeSize = None,
    paper: Paper,
    as_json: AsJson = False,
) -> None:
    """Learn a network, arcs and tables, from data.

    Numbers are binned unless they are --continuous, identifiers are left out and blank cells are
    allowed for. Options that name columns or arcs can be repeated.

    \b
    Example:
      beliefnet learn melons.csv -o melons.json --draw melons.svg
      beliefnet learn melons.csv --search hill_climb --scorer bdeu --require good:sound
      beliefnet learn numbers.csv --continuous density,sugar -o numbers.json
    """
    from beliefnet.cli import matching

    require("--bootstrap or --posterior", bootstrap is not None or posterior, threshold=threshold)
    if posterior and (bootstrap is not None or search != "auto"):
        raise bn.ArgumentError(
            "--posterior weighs all graphs, so it takes no --search or --bootstrap"
        )
    if time_limit is not None and (posterior or bootstrap is not None):
        raise bn.ArgumentError("--time-limit is for one search, not --bootstrap or --posterior")
    check_outputs(table.table, model=output, picture=picture)
    paper.check(picture, table.table, output, picture)
    frame = table.read()
    names = matching.Names(frame.columns, "column")
    look = paper.options(frame.columns)
    columns = replace(columns, drop=[*(columns.drop or ()), *kinds.about_rows])
    data, preparation = kinds.dataset(frame, columns.select(names)), columns.options(names)
    constraints, fitting = knowledge.constraints(names), {"prior": prior_named(prior)}
    fitting |= chosen(max_iterations=max_iterations, max_size=max_size, max_tree_size=max_tree_size)
    searching = chosen(
        search=search, scorer=scorer, constraints=constraints, seed=seed, n_jobs=jobs
    )
    if posterior:
        del searching["search"]
        data = _prepared(data, preparation, constraints)
        confidence = bn.structure_posterior(data, **searching)
        net = bn.fit(confidence.averaged(threshold), data, **fitting)
        for note in confidence.notes:
            complain("note", note)
    elif bootstrap is None:
        net, confidence = (
            bn.learn(data, time_limit=time_limit, **preparation, **searching, **fitting),
            None,
        )
    else:
        confidence = bn.bootstrap(data, replicates=bootstrap, **preparation, **searching)
        net = bn.fit(confidence.averaged(threshold), data, **fitting)
    if output:
        bn.save(net, output)
    look = within(net, look)
    if picture and confidence:
        paper.save(bn.draw_confidence(confidence, threshold=threshold, **look), picture)
    elif picture:
        paper.save(bn.draw(net, **look), picture)
    _print_learned(net, len(data), confidence, as_json)


def _prepared(
    data: "bn.Dataset", preparation: dict[str, Any], constraints: "bn.Constraints | None"
) -> "bn.Dataset":
    from beliefnet.learning.intake import learnable
    from beliefnet.search.specs import ChosenSearch

    options = dict(preparation)
    search = ChosenSearch("auto", None, constraints, options.pop("target", None))
    return bn.Dataset(learnable(data, search, **options)[0].data)


def _bins(texts: list[str], names: "Names") -> Any:
    if len(texts) == 1 and texts[0].isdecimal():
        return int(texts[0])
    bins: dict[Any, Any] = {}
    for text in texts:
        column, value = names.assignment(text, "--bins N alone, or COLUMN=N or COLUMN=EDGE,EDGE")
        try:
            edges = [float(edge) for edge in value.removesuffix(",").split(",")]
        except ValueError:
            raise bn.ArgumentError(
                f"the bins of {column!r} must be numbers; got {value!r}"
            ) from None
        bins[column] = int(value) if value.isdecimal() else edges
    return bins


def _labels(texts: list[str], names: "Names") -> Any:
    def read(text: str) -> str | list[str]:
        return text if text == "ranges" else [name.strip() for name in text.split(",")]

    cuts = names.splits(texts[0], "=")
    if len(texts) == 1 and (not cuts or {",", "<", ">"} & set(cuts[0][0])):  # as in "<=5,>5"
        return read(texts[0])
    pairs = (names.assignment(text, "--labels NAMES alone, or COLUMN=NAMES") for text in texts)
    return {column: read(value) for column, value in pairs}


def _print_learned(
    net: "nx.DiGraph", n_rows: int, confidence: "bn.ArcConfidence | None", as_json: bool
) -> None:
    found = {key: net.graph[key] for key in _FACTS if key in net.graph}
    if as_json:
        arcs = {"confidence": confidence.to_frame().to_dict("records")} if confidence else {}
        print_network(net, as_json, rows=n_rows, **found, **arcs)
        return
    scored = f"; {found['scorer']} score {found['score']:.4f}" if "score" in found else ""
    way = {"exact": "the exact posterior", "mcmc": "MCMC"}.get(found["search"], found["search"])
    print(f"Learned from {counted(n_rows, 'row')} by {way}{scored}")
    print_network(net, as_json)
    if confidence:
        print(f"\nArcs stronger than {found['threshold']:.2f}\n")
        rows = [
            (f"{a} -> {b}", figure(arc["strength"], ".2f"), figure(arc["direction"], ".2f"))
            for a, b, arc in sorted(net.edges(data=True), key=lambda edge: -edge[2]["strength"])
        ]
        print_table(["arc", "strength", "direction"], rows)
