"""The commands that turn a model file into another file: `convert` and `draw`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import beliefnet as bn
from beliefnet.cli.inference import Sampler
from beliefnet.cli.options import (
    Do,
    EvidenceFile,
    Given,
    MaxSize,
    Model,
    argument,
    check_outputs,
    chosen,
    flag,
    load_model,
    option,
    require,
)
from beliefnet.cli.paper import Paper, Tiers
from beliefnet.cli.series import save_model

if TYPE_CHECKING:
    import networkx as nx

    from beliefnet.cli.matching import Names


def convert(
    source: Model,
    destination: Annotated[Path, argument("OUTPUT", "The new file; its suffix is its format.")],
    encoding: Annotated[str | None, option("NAME", "MODEL's encoding, if not UTF-8.")] = None,
    format: Annotated[str | None, option("NAME", "MODEL's format, if not its suffix.")] = None,
    numbered: Annotated[bool, flag("--numbered", "Write positions for labels, in UAI.")] = False,
    gates: Annotated[bool, flag("--gates", "Keep GeNIe's noisy gates as gates.")] = False,
    max_size: MaxSize = None,
    max_bytes: Annotated[int | None, option("N", "Raise the limit on unpacking a .gz.")] = None,
    portable: Annotated[
        bool | None,
        flag("--portable/--verbatim", "Write names that other tools read, or each as it is."),
    ] = None,
) -> None:
    """Rewrite a model in another format.

    \b
    Example:
      beliefnet convert asia.bif asia.xdsl
    """
    check_outputs(source, model=destination)
    limits = chosen(max_size=max_size, max_bytes=max_bytes)
    net = bn.load(source, encoding=encoding, format=format, gates=gates, **limits)
    save_model(net, destination, numbered=numbered, portable=portable)


@dataclass(frozen=True)
class Look:
    """The options that every figure takes."""

    direction: Annotated[str | None, option("TB|LR|BT|RL", "Which way the arcs point.")] = None
    font: Annotated[str | None, option("NAME", "The font.")] = None
    title: Annotated[str | None, option("TEXT", "A title above the figure.")] = None
    no_legend: Annotated[bool, flag("--no-legend", "Leave out the legend.")] = False
    graph_attr: Annotated[
        list[str] | None, option("NAME=VALUE", "A Graphviz attribute of the graph. Repeatable.")
    ] = None
    node_attr: Annotated[list[str] | None, option("NAME=VALUE", "One of every node.")] = None
    edge_attr: Annotated[list[str] | None, option("NAME=VALUE", "One of every edge.")] = None

    def options(self) -> dict[str, Any]:
        return {
            **chosen(direction=self.direction and self.direction.upper()),
            "font": self.font,
            "title": self.title,
            "legend": not self.no_legend,
            "graph_attr": _attributes(self.graph_attr),
            "node_attr": _attributes(self.node_attr),
            "edge_attr": _attributes(self.edge_attr),
        }


@dataclass(frozen=True)
class Roles:
    """The options that put a causal question."""

    treatment: Annotated[list[str] | None, option("NODES", "Mark these as treatments.")] = None
    outcome: Annotated[list[str] | None, option("NODES", "Colour the open paths to these.")] = None
    hidden: Annotated[list[str] | None, option("NODES", "Mark these as unmeasured.")] = None
    adjusted: Annotated[
        list[str] | None, option("NODES", 'Adjust for these, or with "" for none.')
    ] = None

    def options(self, nodes: "Names") -> dict[str, Any]:
        return {
            role: nodes.several([text for text in texts if text])
            for role, texts in chosen(**vars(self)).items()
        }


def draw(
    model: Model,
    *,
    output: Annotated[
        Path | None,
        option("PICTURE", "Write .svg, .png, .pdf or .dot in place of printing.", "-o", "--output"),
    ] = None,
    show: Annotated[
        str | None,
        option("cpts|factors|marginals|slopes", "What to put in the nodes, or on the arcs."),
    ] = None,
    given: Given = None,
    evidence_file: EvidenceFile = None,
    do: Do = None,
    highlight: Annotated[list[str] | None, option("NODES", "Pick out these nodes.")] = None,
    blanket: Annotated[str | None, option("NODE", "Pick out its Markov blanket.")] = None,
    moral: Annotated[bool, flag("--moral", "Draw the moral graph.")] = False,
    cpdag: Annotated[bool, flag("--cpdag", "Draw the equivalence class.")] = False,
    slices: Annotated[
        bool | None, flag("--slices/--no-slices", "Whether a dynamic model's slices get frames.")
    ] = None,
    digits: Annotated[
        int | None, option("N", "Decimals of a probability; digits of a number.")
    ] = None,
    max_rows: Annotated[int | None, option("N", "Shorten tables to this many rows.")] = None,
    max_states: Annotated[int | None, option("N", "Show at most this many states.")] = None,
    positions: Annotated[
        bool | None, flag("--positions/--no-positions", "Whether to keep the model's own layout.")
    ] = None,
    roles: Roles,
    sampler: Sampler,
    tier: Tiers = None,
    paper: Paper,
    look: Look,
    dpi: Annotated[float, option("N", "The resolution of a PNG.")] = 200,
    max_size: MaxSize = None,
) -> None:
    """Draw a model. Without -o, print it as DOT.

    \b
    Example:
      beliefnet draw asia.bif -o asia.svg --show marginals --given xray=yes
      beliefnet draw asia.bif -o paths.svg --treatment lung --outcome dysp --adjusted smoke
      beliefnet draw asia.bif -o paper.pdf --caption tub=Tuberculosis --group Signs=xray,dysp
    """
    from beliefnet.cli import conditions, matching

    if moral + cpdag + bool(show or blanket) > 1:
        raise bn.ArgumentError("--moral and --cpdag go with no --show, --blanket or each other")
    panel = chosen(digits=digits, max_rows=max_rows, max_states=max_states)
    require("--show", show, **panel)
    require("--gibbs", sampler.gibbs, **sampler.options())
    require("--show marginals", show == "marginals", gibbs=sampler.gibbs or None)
    for name in chosen(slices=slices or None, positions=positions or None, **vars(roles)):
        if moral or cpdag:
            raise bn.ArgumentError(f"--{name} goes with no --moral or --cpdag")
    if positions is not None and paper.positions_from:
        raise bn.ArgumentError("--positions-from goes with no --positions or --no-positions")
    check_outputs(model, picture=output)
    paper.check(True, model, output)
    net = load_model(model)
    nodes, evidence = matching.Names(net), conditions.evidence(net, given, evidence_file)
    forced = conditions.interventions(net, do)
    after = bn.intervene(net, forced) if forced and (moral or cpdag or sampler.gibbs) else net
    shared = {"highlight": set(nodes.several(highlight)) or None, **look.options()}
    shared |= chosen(positions=positions) | paper.options(net, tier, net.nodes(data="title"))
    if moral:
        diagram = bn.draw_moral(after, given=list(evidence), **shared)
    else:
        centre = None if blanket is None else nodes.one(blanket)
        graph = _pattern(after) if cpdag else net
        if sampler.gibbs:
            panel["marginals"] = bn.gibbs(after, evidence, **sampler.options()).marginals()
        shared |= {"slices": False} if cpdag else {"slices": slices, "do": forced}
        shared |= roles.options(nodes)
        diagram = bn.draw(graph, show=show, evidence=evidence, blanket=centre, **panel, **shared)
    paper.save(diagram, output, dpi=dpi, **chosen(max_size=max_size))


def _pattern(net: "nx.DiGraph") -> "nx.DiGraph":
    """The CPDAG, in which continuous nodes can still be told from the others."""
    pattern = bn.cpdag(net)
    pattern.add_nodes_from(
        (node, {"cpt": own}) for node, own in net.nodes(data="cpt") if own and not own.states
    )
    return pattern


def _attributes(texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise bn.ArgumentError(f"expected NAME=VALUE; got {text!r}")
    return dict(text.split("=", 1) for text in texts or ())
