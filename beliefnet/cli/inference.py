"""The commands that ask a network something: `query`, `predict` and `sample`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import beliefnet as bn
from beliefnet.cli.answers import add_errors, answer, print_answer
from beliefnet.cli.options import (
    AsJson,
    Do,
    EvidenceFile,
    Given,
    MaxSize,
    Model,
    Seed,
    TableFile,
    TableOutput,
    argument,
    check_outputs,
    chosen,
    flag,
    load_model,
    option,
    require,
)
from beliefnet.cli.printing import complain, print_json
from beliefnet.cli.series import point_to_temporal

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True)
class Sampler:
    """The options of `gibbs`."""

    gibbs: Annotated[bool, flag("--gibbs", "Estimate by Gibbs sampling.")] = False
    draws: Annotated[int | None, option("N", "Draws to keep in each chain.")] = None
    warmup: Annotated[int | None, option("N", "Draws to discard first.")] = None
    chains: Annotated[int | None, option("N", "Independent chains.")] = None
    thin: Annotated[int | None, option("N", "Keep one sweep in this many.")] = None
    block_budget: Annotated[int | None, option("N", "Table entries allowed for a block.")] = None
    tolerance: Annotated[float | None, option("ERROR", "Sample until errors are below it.")] = None
    time_limit: Annotated[float | None, option("SECONDS", "Stop sampling after this.")] = None
    seed: Seed = None

    def options(self) -> dict[str, Any]:
        return chosen(**{name: value for name, value in vars(self).items() if name != "gibbs"})


@dataclass(frozen=True)
class Propagator:
    """The options of `belief_propagation`."""

    loopy: Annotated[bool, flag("--loopy", "Approximate by belief propagation.")] = False
    damping: Annotated[float | None, option("SHARE", "What a message keeps of its last.")] = None
    max_iterations: Annotated[int | None, option("N", "The most rounds of messages.")] = None

    def run(self, net: "nx.Graph", evidence: dict[Any, Any]) -> "bn.PropagationResult | None":
        options = chosen(damping=self.damping, max_iterations=self.max_iterations)
        require("--loopy", self.loopy, **options)
        return bn.belief_propagation(net, evidence, **options) if self.loopy else None

    def method(self, run: "bn.PropagationResult") -> dict[str, Any]:
        if not run.exact:
            complain("note", "belief propagation is approximate in a network with loops")
        return {"method": "belief propagation", "converged": run.converged}


def query(
    model: Model,
    names: Annotated[
        list[str] | None, argument("VARIABLE", "What to ask about; by default, each node.")
    ] = None,
    *,
    given: Given = None,
    evidence_file: EvidenceFile = None,
    do: Do = None,
    each: Annotated[bool, flag("--each", "Give each variable alone, not their joint.")] = False,
    level: Annotated[float, option("SHARE", "What a continuous variable's interval holds.")] = 0.95,
    sampler: Sampler,
    propagator: Propagator,
    max_size: MaxSize = None,
    as_json: AsJson = False,
) -> None:
    """Give the probabilities of variables, exactly, by sampling or by belief propagation.

    Where a node's states are intervals, a number selects the one that holds it. A continuous
    variable gets its mean, its sd and a central interval.

    \b
    Example:
      beliefnet query asia.bif lung --given xray=yes --given dysp=yes
      beliefnet query asia.bif lung tub --given xray=yes --gibbs --seed 0
      beliefnet query asia.bif lung --gibbs --tolerance 0.005 --time-limit 60
      beliefnet query asia.bif lung --do smoke=yes:0.2,no:0.8
      beliefnet query numbers.json density --given sugar=0.3 --level 0.9
    """
    from beliefnet.cli import conditions, matching

    require("--gibbs", sampler.gibbs, **sampler.options())
    if sampler.gibbs and propagator.loopy:
        raise bn.ArgumentError("--gibbs and --loopy are two methods; choose one")
    net = load_model(model)
    evidence, forced = (
        conditions.evidence(net, given, evidence_file),
        conditions.interventions(net, do),
    )
    point_to_temporal(net, "smooth or forecast")
    asked = matching.Names(net).several(names)
    known = {node for node, own in (forced | evidence).items() if conditions.is_certain(own)}
    variables = asked or [node for node in net if node not in known]
    groups = [variables] if asked and not each else [[node] for node in variables]
    limit = chosen(max_size=max_size)
    after = bn.intervene(net, forced) if forced and (sampler.gibbs or propagator.loopy) else net
    if beliefs := propagator.run(after, evidence):
        answers = [answer(group, beliefs.query(group), level) for group in groups]
        method = propagator.method(beliefs)
    elif sampler.gibbs:
        run = bn.gibbs(after, evidence, **sampler.options(), **limit)
        answers = [answer(group, run.query(group), level) for group in groups]
        add_errors(answers, run)
        method = {"method": "gibbs", "converged": bool(run.converged)}
    else:
        found = _exact(net, groups, evidence, do=forced, **limit)
        answers = [answer(group, own, level) for group, own in zip(groups, found, strict=True)]
        method = {"method": "exact"}
    if as_json:
        forced = {node: conditions.as_record(own) for node, own in forced.items()}
        print_json(method | {"given": evidence, "do": forced, "distributions": answers})
        return
    said = [conditions.in_words(*own) for own in evidence.items()]
    said += [f"do({conditions.in_words(*own)})" for own in forced.items()]
    for position, own in enumerate(answers):
        print(end="\n" * bool(position))
        print_answer(own, said)


def predict(
    model: Model,
    table: TableFile,
    name: Annotated[str, argument("TARGET", "The node to predict.")],
    output: TableOutput = None,
    copy: Annotated[list[str] | None, option("COLUMNS", "Carry these into the result.")] = None,
    on_unknown: Annotated[
        str, option("raise|ignore", "What to do with a state that the model lacks.")
    ] = "raise",
    on_impossible: Annotated[
        str, option("raise|nan", "What to do with a row of probability zero.")
    ] = "raise",
    max_size: MaxSize = None,
    as_json: AsJson = False,
) -> None:
    """Predict a node for each row of a table.

    The result is CSV, with the likeliest state and the probability of each, or with the mean of a
    continuous node. Blank cells are summed out, and the target's own column is ignored.

    \b
    Example:
      beliefnet predict melons.json new-melons.csv good --copy id -o predictions.csv
    """
    from beliefnet.cli import matching

    check_outputs(model, table.table, table=output)
    net, data = load_model(model), table.read()
    point_to_temporal(net, "smooth or forecast", data)
    target = matching.Names(net).one(name)
    result = data[matching.Names(data.columns, "column").several(copy)].copy()
    cases = matching.in_states_of(net, matching.named_like(net, data), strict=False)
    options = {
        "on_unknown": on_unknown,
        "on_impossible": on_impossible,
        **chosen(max_size=max_size),
    }
    heading = f"predicted {target}" if str(target) in result else str(target)
    result[heading] = bn.predict(net, cases, target, **options)
    if matching.states_of(net)[target]:
        for state, column in bn.predict_proba(net, cases, target, **options).items():
            result[f"P({target}={state})"] = column
    deliver(result, output, as_json)


def sample(
    model: Model,
    rows: Annotated[int, option("N", "How many rows to draw.", "-n", "--rows")] = 10,
    output: TableOutput = None,
    given: Given = None,
    evidence_file: EvidenceFile = None,
    do: Do = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Draw independent rows from a model, as CSV.

    \b
    Example:
      beliefnet sample asia.bif -n 1000 --given smoke=yes --seed 0 -o patients.csv
    """
    from beliefnet.cli import conditions

    check_outputs(model, table=output)
    net = load_model(model)
    evidence, forced = (
        conditions.evidence(net, given, evidence_file),
        conditions.interventions(net, do),
    )
    point_to_temporal(net, "sample")
    deliver(bn.sample(net, rows, evidence=evidence, do=forced, seed=seed), output, as_json)


def _exact(
    net: "nx.DiGraph", groups: list[list[Any]], evidence: dict[Any, Any], **options: Any
) -> list[Any]:
    if len(groups) == 1:
        return [bn.query(net, groups[0], evidence, **options)]
    found = bn.marginals(net, evidence, variables=[node for (node,) in groups], **options)
    return [found[node] for (node,) in groups]


def deliver(table: "pd.DataFrame", output: Path | None, as_json: bool) -> None:
    from beliefnet.tables.writing import csv_text, write_table

    if output:
        write_table(table, output)
    if as_json:
        print_json(table.astype(object).where(table.notna(), None).to_dict("records"))
    elif not output:
        print(csv_text(table), end="")
