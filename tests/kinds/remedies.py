"""The remedies that refusals name, by their letters in docs/kinds.md."""

import re
from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import pandas as pd

import beliefnet as bn
from beliefnet.errors import quietly
from tests.kinds import specimens as kinds


class Remedy(NamedTuple):
    words: str  # that the message has
    instead: tuple[str, ...] = ()  # verbs that must work wherever this remedy is given
    follow: Callable[[], object] | None = None  # takes the advice, and gives something true


def fitted():
    cases = kinds.bare(), kinds.undirected()
    return all(bn.query(bn.fit(c.net, c.rows), "a").sum() > 0.99 for c in cases)


def binned():
    c = kinds.hybrid()
    net = bn.fit(nx.DiGraph(c.net.edges), bn.discretize(c.rows))
    return bn.to_markov(net) and len(bn.credible_interval(net, "b")) == 3


def edited():
    net = kinds.process().net.copy()
    net.remove_edge("b", "c")
    net.nodes["c"]["cpt"] = bn.LinearGaussian("c", 2, 1, {"a": 0, "d": 0})
    return bn.query(net, "c").mean == 2


def as_tables():
    c = kinds.gates()
    net = c.net.copy()
    net.nodes["c"]["cpt"] = net.nodes["c"]["cpt"].to_cpt()
    return (
        len(quietly(bn.credible_interval)(net, "c")) == 2
        and bn.arc_strength(c.outline, c.rows).any()
    )


def without_code():
    net = kinds.distribution().net
    bn.save(net.subgraph("abd"), "rest.json")
    rest = [own for _, own in bn.load("rest.json").nodes(data="cpt")]
    return bn.from_cpts([*rest, net.nodes["c"]["cpt"]]).edges == net.edges


def observed():
    data = kinds.experiment(kinds.tables()).data
    return bn.ges(data.frame[~data.interventions.any(axis=1)]).edges


def without_weights():
    data = kinds.weighted(kinds.tables()).data
    bn.write_table(data.frame.assign(n=data.weights), "counts.csv")
    return (bn.Dataset(bn.read_table("counts.csv"), weights="n").weights == data.weights).all()


def refitted():
    c = kinds.gates()
    return bn.fit(c.net, pd.concat([c.rows, c.rows])).edges == c.net.edges


#: The first whose words a message has is its remedy.
REMEDIES = {
    "E": Remedy("edit the graph with networkx|remove it from start", follow=edited),
    "X": Remedy("its dag_extension|keep one of its two arcs", ("dag_extension",)),
    "M": Remedy(
        "a Markov network has no|cannot take a Markov",
        ("query", "gibbs", "log_likelihood", "sample"),
    ),
    "J": Remedy(r"save as \.json", ("save('.json')",)),
    "F": Remedy(r"with fit\(g, data\)|with beliefnet fit|draw and fit take", ("fit",), fitted),
    "S": Remedy("likelihood_weighting or gibbs|use gibbs|with --gibbs", ("gibbs",)),
    "D": Remedy(
        "solve it with decide|explore decide|that decide -o saves",
        ("decide",),
        lambda: bn.sample(bn.decide(kinds.influence().net).network, 1).size,
    ),
    "U": Remedy(
        "no (Utility|Decision) node.*; add one", follow=lambda: bn.decide(kinds.influence().net)
    ),
    "N": Remedy("outside beliefnet.temporal|the other commands take", ("draw",)),
    "T": Remedy("beliefnet.temporal", ("temporal.fit", "temporal.smooth", "temporal.forecast")),
    "C": Remedy(
        r"Dataset\(data, continuous",
        follow=lambda: bn.ges(kinds.complete(kinds.gaussian()).data).edges,
    ),
    "B": Remedy(
        r"\bbin (it|them|the continuous)|discretize has binned"
        "|bin the data|binned samples|without --continuous",
        follow=binned,
    ),
    "G": Remedy(r"its to_cpt\(\)|to treat them as tables", follow=as_tables),
    "R": Remedy("the old and the new rows together|came from fit or learn", follow=refitted),
    "V": Remedy("compare (such networks|the log_likelihood)", ("cross_validate", "log_likelihood")),
    "P": Remedy(
        "has no states; use predict",
        follow=lambda: bn.predict(kinds.gaussian().net, kinds.gaussian().rows, "a").any(),
    ),
    "K": Remedy("save the other nodes", follow=without_code),
    "L": Remedy("use learn or bootstrap, which take blanks", ("learn", "bootstrap")),
    "O": Remedy("keep only the rows in which no node was set", ("order_search",), observed),
    "Z": Remedy(
        r"call \.compute\(\)",
        follow=lambda: bn.discretize(kinds.on_dask(kinds.tables()).data.compute()).size,
    ),
    "W": Remedy(
        "cannot have weights; leave them out|write them as a column", follow=without_weights
    ),
    "A": Remedy("use order_search|use temporal.learn", ("order_search", "temporal.learn")),
    "Y": Remedy(
        "name those in variables|relabel renames|give the evidence as a dict",
        ("relabel",),
        lambda: bn.information_gain(kinds.hybrid().net, "a", variables="a").any(),
    ),
}


def letter_of(message):
    found = [letter for letter, own in REMEDIES.items() if re.search(own.words, message)]
    assert found, f"this refusal names no known remedy: {message}"
    return found[0]
