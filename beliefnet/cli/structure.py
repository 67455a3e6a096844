"""The commands that read a model's graph: `dsep`, `compare` and `info`."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import beliefnet as bn
from beliefnet.cli.options import (
    AsJson,
    Model,
    Picture,
    argument,
    check_outputs,
    chosen,
    flag,
    load_model,
    option,
)
from beliefnet.cli.paper import Paper, Tiers
from beliefnet.cli.printing import counted, joined, print_json, print_table, some, text_of

if TYPE_CHECKING:
    import networkx as nx


def dsep(
    model: Model,
    x: Annotated[str, argument("X", "A node, or several with commas between them.")],
    y: Annotated[str, argument("Y", "Another, or others.")],
    given: Annotated[list[str] | None, option("NODES", "Observed nodes. Repeatable.")] = None,
    picture: Picture = None,
    as_json: AsJson = False,
) -> None:
    """Say whether nodes are d-separated, or show an open path.

    \b
    Example:
      beliefnet dsep asia.bif tub lung --given either
    """
    from beliefnet.cli import matching

    check_outputs(model, picture=picture)
    net = load_model(model)
    xs, ys, observed = map(matching.Names(net).several, ([x], [y], given))
    path = bn.active_path(net, xs, ys, observed)
    if picture:
        bn.draw(net, highlight=path or {*xs, *ys}, given=observed).save(picture)
    if as_json:
        print_json({"x": xs, "y": ys, "given": observed, "separated": not path, "path": path})
        return
    verdict = "d-connected" if path else "d-separated"
    print(f"{joined(xs)} and {joined(ys)} are {verdict} given {joined(observed) or 'nothing'}")
    if path:
        onward = "->" if net.is_directed() else "--"
        steps = (
            f" {onward if net.has_edge(a, b) else '<-'} {text_of(b)}" for a, b in pairwise(path)
        )
        print(f"open path: {text_of(path[0])}{''.join(steps)}")


def compare(
    learned: Annotated[Path, argument("LEARNED", "The model to judge.")],
    truth: Annotated[Path, argument("TRUTH", "The model to hold it against.")],
    dags: Annotated[bool, flag("--dags", "Compare the arcs as they are, and add the SID.")] = False,
    picture: Picture = None,
    as_json: AsJson = False,
    *,
    tier: Tiers = None,
    paper: Paper,
) -> None:
    """Count and list the differences between two structures.

    Arcs are compared between equivalence classes, so a direction that no data could settle is no
    difference. --dags counts it, and gives the structural intervention distance too.

    \b
    Example:
      beliefnet compare learned.json asia.bif --draw difference.svg
    """
    from beliefnet.cli import matching

    check_outputs(learned, truth, picture=picture)
    paper.check(picture, learned, truth, picture, tier=tier)
    ours, theirs = load_model(learned), load_model(truth)
    nodes = matching.Names(theirs)
    ours = bn.relabel(ours, {node: nodes.find(node) for node in ours if node not in theirs})
    found = bn.compare(ours, theirs, equivalence=not dags)
    if picture:
        look = paper.options(theirs, tier, [*ours.nodes(data="title"), *theirs.nodes(data="title")])
        paper.save(bn.draw_difference(ours, theirs, equivalence=not dags, **look), picture)
    figures = {name: getattr(found, name) for name in ("shd", "precision", "recall", "f1")}
    figures |= {"sid": bn.intervention_distance(ours, theirs)} if dags else {}
    arcs = {name: getattr(found, name) for name in ("missing", "extra", "misoriented")}
    if as_json:
        print_json(figures | {name: list(map(list, pairs)) for name, pairs in arcs.items()})
        return
    distances = "SHD {shd}, SID {sid}" if dags else "SHD {shd}"
    shares = "precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"
    print(f"{distances}; {shares}".format(**figures))
    if found.shd:
        print()
        rows = [(name, f"{a} -> {b}") for name, pairs in arcs.items() for a, b in pairs]
        print_table(["difference", "arc"], rows)


def info(
    model: Model,
    names: Annotated[list[str] | None, argument("NODE", "Nodes whose tables to show.")] = None,
    as_json: AsJson = False,
) -> None:
    """Describe a model, or print the tables or coefficients of some nodes.

    \b
    Example:
      beliefnet info asia.bif
      beliefnet info asia.bif dysp
    """
    from beliefnet.cli import matching
    from beliefnet.cli.conditionals import described, print_conditional
    from beliefnet.cli.factors import print_factors

    net = load_model(model)
    nodes = matching.Names(net).several(names)
    if not nodes:
        print_network(net, as_json)
        return
    bn.validate(net)
    if not net.is_directed():
        print_factors(net, nodes, as_json)
        return
    cpts = [net.nodes[node]["cpt"] for node in nodes]
    if as_json:
        tables = [_node_record(net, cpt.node) | described(cpt).fields for cpt in cpts]
        print_json({"nodes": tables})
        return
    for position, cpt in enumerate(cpts):
        print(end="\n" * bool(position))
        print_conditional(cpt)


def print_network(net: "nx.DiGraph", as_json: bool, **facts: Any) -> None:
    """The size of a network and each node's states and parents. `facts` go into the JSON."""
    from beliefnet.cli.conditionals import described
    from beliefnet.cli.factors import print_markov
    from beliefnet.network.markov import is_markov

    if is_markov(net):
        print_markov(net, as_json, **facts)
        return
    nodes = [_node_record(net, node) for node in net]
    cpts = [cpt for _, cpt in net.nodes(data="cpt") if cpt is not None]
    n_parameters = sum(described(cpt).n_parameters for cpt in cpts) if cpts else None
    if as_json:
        arcs = list(map(list, net.edges))
        print_json({"nodes": nodes, "arcs": arcs, "parameters": n_parameters, **facts})
        return
    tables = "no tables" if n_parameters is None else counted(n_parameters, "free parameter")
    print(f"{counted(len(net), 'node')}, {counted(net.number_of_edges(), 'arc')}, {tables}\n")
    rows = [(n["node"], joined(n["parents"]) or "-", _values(n)) for n in nodes]
    print_table(["node", "parents", "states"], rows)


def _node_record(net: "nx.DiGraph", node: Any) -> dict[str, Any]:
    from beliefnet.cli.conditionals import described

    cpt = net.nodes[node].get("cpt")
    if cpt is not None:
        record = {
            "node": node,
            "parents": list(cpt.parents),
            "states": cpt.states and [*cpt.states],
        }
        return record | chosen(kind=described(cpt).kind)
    if not net.is_directed():
        raise bn.InvalidNetworkError(
            "this file holds an undirected graph, which only draw and fit take"
        )
    return {"node": node, "parents": list(net.pred[node]), "states": None}


def _values(record: dict[str, Any]) -> str:
    if not (states := record["states"]):
        return f"({record['kind']})" if "kind" in record else "-"
    return some(states) + " (decision)" * (record.get("kind") == "decision")
