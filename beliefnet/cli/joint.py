"""The commands about all of a model's nodes at once: `most-probable` and `partition`."""

import math
from typing import Annotated

import beliefnet as bn
from beliefnet.cli.inference import Propagator
from beliefnet.cli.options import (
    AsJson,
    Do,
    EvidenceFile,
    Given,
    MaxSize,
    Model,
    argument,
    chosen,
    load_model,
    option,
)
from beliefnet.cli.printing import print_json, print_table


def most_probable(
    model: Model,
    names: Annotated[
        list[str] | None, argument("VARIABLE", "Only these, with the others summed out.")
    ] = None,
    *,
    given: Given = None,
    evidence_file: EvidenceFile = None,
    do: Do = None,
    time_limit: Annotated[
        float | None, option("SECONDS", "Then give the best state found, with a warning.")
    ] = None,
    max_size: MaxSize = None,
    as_json: AsJson = False,
) -> None:
    """Find the most probable joint state of the unobserved nodes.

    \b
    Example:
      beliefnet most-probable asia.bif --given xray=yes --given dysp=yes
    """
    from beliefnet.cli import conditions, matching

    net = load_model(model)
    best = bn.most_probable(
        net,
        conditions.evidence(net, given, evidence_file),
        variables=matching.Names(net).several(names) or None,
        do=conditions.interventions(net, do),
        **chosen(time_limit=time_limit, max_size=max_size),
    )
    if as_json:
        print_json({"variables": list(best), "states": list(best.values())})
    else:
        print_table(["node", "state"], best.items())


def partition(
    model: Model,
    *,
    given: Given = None,
    evidence_file: EvidenceFile = None,
    propagator: Propagator,
    max_size: MaxSize = None,
    as_json: AsJson = False,
) -> None:
    """Give the log of the partition function, or of the evidence's probability.

    \b
    Example:
      beliefnet partition asia.bif --given xray=yes
    """
    from beliefnet.cli import conditions

    net = load_model(model)
    evidence = conditions.evidence(net, given, evidence_file)
    if run := propagator.run(net, evidence):
        total, method = run.log_partition, propagator.method(run)
    else:
        total, method = bn.log_partition(net, evidence, max_size=max_size), {"method": "exact"}
    if as_json:
        print_json(method | {"log": total, "log10": total / math.log(10)})
    else:
        sign = "=" if run is None or run.exact else "is about"
        print(f"log Z {sign} {total:.10g}, or {total / math.log(10):.10g} in base 10")
