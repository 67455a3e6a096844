"""The command that turns a model into a page to click on: `explore`."""

from pathlib import Path
from typing import Annotated

import beliefnet as bn
from beliefnet.cli.options import (
    EvidenceFile,
    Given,
    MaxSize,
    Model,
    check_place,
    chosen,
    flag,
    load_model,
    option,
)
from beliefnet.cli.paper import Paper, Tiers
from beliefnet.cli.printing import text_of


def explore(
    model: Model,
    *,
    output: Annotated[
        Path | None,
        option("PAGE", "The .html file; by default, the model's name.", "-o", "--output"),
    ] = None,
    given: Given = None,
    evidence_file: EvidenceFile = None,
    do: Annotated[
        list[str] | None, option("NAME=STATE", "A forced state or number. Repeatable.")
    ] = None,
    title: Annotated[str | None, option("TEXT", "The page's title.")] = None,
    caption: Annotated[
        list[str] | None, option("NODE=TEXT", "Show this in place of its name. Repeatable.")
    ] = None,
    titles: Annotated[bool, flag("--titles", "Show the model's titles in place of names.")] = False,
    direction: Annotated[str | None, option("TB|LR|BT|RL", "Which way the arcs point.")] = None,
    tier: Tiers = None,
    group: Annotated[
        list[str] | None, option("LABEL=NODES", "Put a box round these nodes. Repeatable.")
    ] = None,
    positions: Annotated[
        bool | None, flag("--positions/--no-positions", "Whether to keep the model's own layout.")
    ] = None,
    max_size: MaxSize = None,
) -> None:
    """Write a web page on which to click on states and watch the bars move.

    It is one file, which needs no server and no connection.

    \b
    Example:
      beliefnet explore asia.bif -o asia.html --given xray=yes
    """
    from beliefnet.cli import conditions
    from beliefnet.diagrams.page.document import check_page_name
    from beliefnet.diagrams.page.explore import own_title

    name = Path(model.name.removesuffix(".gz")).stem
    output = output or Path(f"{name}.html")
    check_page_name(output)
    check_place(output, (model,))
    net = load_model(model)
    page = bn.explore(
        net,
        evidence=conditions.evidence(net, given, evidence_file),
        do=conditions.interventions(net, do),
        title=title or own_title(net) or name,
        **Paper(caption, titles, group).options(net, tier, net.nodes(data="title")),
        **chosen(direction=direction and direction.upper(), positions=positions, max_size=max_size),
    )
    page.save(output)
    print(f"wrote {text_of(output)}; open it in a browser")
