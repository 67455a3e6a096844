"""One small specimen of each kind of network and of data, all over the names a, b, c and d."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import networkx as nx
import numpy as np
import pandas as pd
from scipy import stats

import beliefnet as bn
from beliefnet.errors import quietly
from beliefnet.network.validation import known_states

ARCS = [("a", "b"), ("a", "c"), ("b", "c"), ("d", "c")]
STATES = ["no", "yes"]
N_ROWS = 400


@dataclass(frozen=True)
class Case:
    """What a verb is called with. `rows` is `data` without its weights and the like."""

    net: nx.Graph
    rows: pd.DataFrame
    data: object = None
    whole: pd.DataFrame = None  # the rows before any were blanked or repeated
    step: int | None = None  # the slice that questions are about, in a dynamic network

    def __post_init__(self):
        if self.data is None:
            object.__setattr__(self, "data", self.rows)
        if self.whole is None:
            object.__setattr__(self, "whole", self.rows)
        for name in "abcd":
            object.__setattr__(self, name, name if self.step is None else (name, self.step))

    @property
    def outline(self):
        """The arcs alone."""
        return nx.DiGraph(self.net.edges)

    def states(self, node):
        return known_states(self.net).get(node)

    def value(self, node):
        """One that the node can take."""
        if states := self.states(node):
            return states[-1]
        return 0.5 if self.rows.c.dtype == float else "yes"

    @property
    def seen(self):
        return {self.c: self.value(self.c)}

    @cached_property
    def draws(self):
        return bn.sample(self.net, 60_000, seed=2)

    def draws_given(self, evidence):
        kept = self.draws
        for node, value in evidence.items():
            kept = kept[kept[node] == value if self.states(node) else abs(kept[node] - value) < 0.2]
        return kept

    def level(self, column):
        """The mean, or the share of the last state."""
        states = self.states(column.name)
        return (column == states[-1]).mean() if states else column.mean()

    def agrees(self, answer, node=None, evidence=None):
        """Whether an answer about `a` given `seen` is what rejection sampling finds."""
        node, evidence = node or self.a, self.seen if evidence is None else evidence
        if isinstance(answer, pd.Series):
            answer = answer.iloc[-1]
        found = answer if isinstance(answer, float) else answer.mean
        return abs(found - self.level(self.draws_given(evidence)[node])) < (
            0.04 if self.states(node) else 0.07
        )


def table(node, chances, *parents):
    """Of a node that is "yes" with these chances."""
    yes = np.array(chances)
    return bn.CPT(node, STATES, np.stack([1 - yes, yes], -1), dict.fromkeys(parents, STATES))


def gate(node, a, b, d):
    return bn.NoisyOr(node, {a: 0.5, b: 0.6, d: 0.7}, leak=0.1, states=STATES)


def discrete_nodes(a="a", b="b", c="c", d="d"):
    return [table(a, 0.4), table(b, [0.25, 0.7], a), gate(c, a, b, d).to_cpt(), table(d, 0.35)]


def gaussian_nodes(a="a", b="b", c="c", d="d"):
    return [
        bn.LinearGaussian(a, 0.2, 1.0),
        bn.LinearGaussian(b, 0.1, 0.8, {a: 0.9}),
        bn.LinearGaussian(c, -0.3, 0.5, {a: 0.6, b: 0.8, d: -0.7}),
        bn.LinearGaussian(d, 0.0, 1.5),
    ]


def with_node(nodes, *new):
    return bn.from_cpts({own.node: own for own in [*nodes, *new]}.values())


def drawn(net):
    """Fitted to its own sample, so that it has counts."""
    rows = bn.sample(net, N_ROWS, seed=1)
    return Case(bn.fit(net, rows), rows)


@cache
def tables():
    return drawn(bn.from_cpts(discrete_nodes()))


@cache
def bare():
    return Case(nx.DiGraph(ARCS), tables().rows)


@cache
def pattern():
    return Case(bn.cpdag(nx.DiGraph(ARCS)), tables().rows)


@cache
def undirected():
    return Case(nx.Graph(bn.moral_graph(bare().net).edges), tables().rows)


@cache
def gates():
    return drawn(with_node(discrete_nodes(), gate(*"cabd")))


@cache
def gaussian():
    return drawn(bn.from_cpts(gaussian_nodes()))


@cache
def hybrid():
    b = bn.LinearGaussian("b", [-1, 1], [0.8, 0.6], parents={"a": STATES})
    c = bn.LinearGaussian("c", [0, 1.5], 0.5, {"b": 0.8, "d": -0.7}, {"a": STATES})
    return drawn(with_node(gaussian_nodes(), table("a", 0.4), b, c))


@cache
def process():
    rows = gaussian().rows.assign(c=lambda rows: rows.c + 2 * np.sin(2 * rows.b))
    return Case(bn.fit(nx.DiGraph(ARCS), bn.Dataset(rows, continuous=True, nonlinear="c")), rows)


@cache
def distribution():
    def normal(a, b, d):
        return stats.norm(-0.3 + 0.6 * a + 0.8 * b - 0.7 * d, 0.5**0.5)

    return drawn(with_node(gaussian_nodes(), bn.Distribution("c", normal, ["a", "b", "d"])))


@cache
def influence():
    gain = bn.Utility("gain", [[0, -3], [10, 7]], {"c": STATES, "b": STATES})
    net = with_node(discrete_nodes(), bn.Decision("b", STATES, {"a": STATES}), gain)
    return Case(net, tables().rows)


@cache
def markov():
    return Case(bn.to_markov(tables().net), tables().rows)


def dynamic(nodes, link):
    first, second = ([(name, step) for name in "abcd"] for step in (0, 1))
    net = with_node(nodes(*first) + nodes(*second), link)
    rows = bn.temporal.sample(net, N_ROWS, seed=1)[list("abcd")].reset_index(drop=True)
    return Case(net, rows, step=1)


@cache
def dynamic_tables():
    return dynamic(discrete_nodes, table(("a", 1), [0.15, 0.8], ("a", 0)))


@cache
def dynamic_gaussian():
    return dynamic(gaussian_nodes, bn.LinearGaussian(("a", 1), 0, 0.5, {("a", 0): 0.7}))


@cache
def hidden():
    rows = tables().rows.drop(columns="d")
    return Case(bn.fit(tables().net, rows, hidden={"d": STATES}, tolerance=1e-4), rows)


@cache
def binned():
    rows = gaussian().rows
    known = bn.Constraints(required=ARCS, allowed=ARCS)
    return Case(quietly(bn.learn)(rows, bins=2, constraints=known), rows)


NETWORKS = {
    "Bare": bare,
    "CPDAG": pattern,
    "Tables": tables,
    "Bins": binned,
    "Hidden": hidden,
    "Gates": gates,
    "Gaussian": gaussian,
    "Hybrid": hybrid,
    "Process": process,
    "Function": distribution,
    "Decisions": influence,
    "Edges": undirected,
    "Markov": markov,
    "Dynamic": dynamic_tables,
    "Kalman": dynamic_gaussian,
}


WEIGHTS = np.random.default_rng(0).integers(0, 4, N_ROWS)


def holding(case, rows, frame=None, **more):
    """The case with other rows, in a `Dataset` if there is anything to say of them."""
    frame = rows if frame is None else frame
    continuous = [name for name in rows if rows[name].dtype == float]
    data = bn.Dataset(frame, continuous=continuous, **more) if continuous or more else frame
    return replace(case, rows=rows, data=data)


def curved(case):
    return holding(case, case.rows, nonlinear="c")


def complete(case):
    return holding(case, case.rows)


def with_blanks(case):
    return holding(case, case.rows.mask(np.random.default_rng(0).random(case.rows.shape) < 0.08))


def without_blank_rows(case):
    return holding(case, with_blanks(case).rows.dropna().reset_index(drop=True))


def weighted(case):
    return holding(case, case.rows, weights=WEIGHTS)


def repeated(case):
    return holding(case, case.rows.loc[case.rows.index.repeat(WEIGHTS)])


def experiment(case):
    """In the first half of the rows, b was set at random."""
    rows, n = case.rows.copy(), N_ROWS // 2
    rows.iloc[:n, rows.columns.get_loc("b")] = rows.b.to_numpy()[: -n - 1 : -1]
    return holding(case, rows, interventions=pd.DataFrame({"b": rows.index < n}))


def unmarked(case):
    return holding(case, experiment(case).rows)


def on_dask(case):
    import dask.dataframe as dd

    return holding(case, case.rows, dd.from_pandas(case.rows, npartitions=2))
