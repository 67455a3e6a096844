"""A row for each function that takes a network: given a `Case`, whether its answer is right.

In every specimen a and d are causes of c, and a is one of b, which is one of c. Answers about
probabilities are held against rejection sampling.
"""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from pytest import approx  # noqa: PT013

import beliefnet as bn
from beliefnet import causal, temporal
from tests.kinds.specimens import tables, with_blanks


def edges(g):
    return set(map(frozenset, g.edges))


def kinds(g):
    return {node: type(own) for node, own in g.nodes(data="cpt")}


def fit_of(net, rows):
    return bn.log_likelihood(net, rows).sum()


def as_text(g):
    return nx.relabel_nodes(nx.DiGraph(g.edges), str)


def edited(c, net, *, gains=(), loses=()):
    if any(kind is not type(None) for kind in kinds(c.net).values()):
        bn.validate(net)
    return set(net.edges) == set(c.net.edges).difference(loses).union(gains)


def saved(c, suffix, **options):
    bn.save(c.net, f"net.{suffix}", **options)
    net = bn.load(f"net.{suffix}")
    if suffix == "json":
        return nx.utils.graphs_equal(nx.DiGraph(net.edges), c.outline) and (
            dict(net.nodes(data="cpt")) == dict(c.net.nodes(data="cpt"))
        )
    names = dict(enumerate(c.net)) if suffix == "uai" else {str(node): node for node in c.net}
    net = bn.relabel(net, {node: names.get(node, node) for node in net})
    if edges(net) != edges(c.net) or suffix == "dagitty":
        return edges(net) == edges(c.net)
    if "gain" in net:
        return bn.decide(net).expected_utility == approx(bn.decide(c.net).expected_utility)
    return c.agrees(bn.query(net, c.c), c.c, {})


def refits(c, net):
    """No parameters suit the rows better than those that were fitted to them."""
    if c.states(c.a) is None and c.rows.c.dtype != float:  # there are none to compare with
        return (
            edges(net) == edges(c.net) and fit_of(net, c.rows) >= fit_of(tables().net, c.rows) - 0.5
        )
    return kinds(net) == kinds(c.net) and fit_of(net, c.rows) >= fit_of(c.net, c.rows) - 0.5


def is_likeliest(c, best):
    rivals = c.draws.head(300).copy()
    rivals[c.c] = [c.value(c.c)] * len(rivals)
    chosen = pd.DataFrame([best | c.seen])
    return fit_of(c.net, chosen) >= bn.log_likelihood(c.net, rivals).max() - 1e-9


def is_chance_of_evidence(c, log):
    width = 1 if c.states(c.c) else 0.4
    return np.exp(log) * width == approx(len(c.draws_given(c.seen)) / len(c.draws), rel=0.06)


def is_effect_of_setting(c, answer):
    setting = {c.b: c.value(c.b)}
    rows = bn.sample(bn.intervene(c.net, setting), 40_000, seed=0)
    found = answer.iloc[-1] if isinstance(answer, pd.Series) else answer.mean
    return found == approx(c.level(rows[c.c]), abs=0.03)


def rows_seen(c):
    """A row with the evidence, under the column names that the specimen's table has."""
    return pd.DataFrame({"c": [c.value(c.c)]})


def predicts(c, found):
    answer = bn.query(c.net, c.a, c.seen)
    return found == (answer.idxmax() if c.states(c.a) else approx(answer.mean))


def imputes(c, filled):
    blank = with_blanks(c).rows[:30]
    return filled.notna().all(axis=None) and filled.mask(blank.isna()).equals(blank)


def is_density_of_rows(c, logs):
    """The rows are likelier than those with their columns shuffled apart."""
    shuffled = c.rows.assign(c=c.rows.c.to_numpy()[::-1])
    return len(logs) == len(c.rows) and logs.sum() > fit_of(c.net, shuffled) > -np.inf


def beats_no_arcs(c, measure):
    data = bn.Dataset(
        c.rows, continuous=[n for n in c.rows if c.rows[n].dtype == float and not c.states(n)]
    )
    rows = data if data.continuous or c.rows.c.dtype != float else bn.discretize(c.rows, bins=2)
    return measure(c.net, c.rows) > measure(nx.empty_graph(list(c.rows), nx.DiGraph), rows)


def numeric(c):
    return bn.Dataset(c.rows, continuous=True)


def climbs(c, search):
    return search(numeric(c), start=c.net).graph["score"] >= bn.score(c.outline, numeric(c)) - 1e-6


def is_drawn(c, diagram):
    return diagram.to_dot().count("->") >= len(edges(c.net))


def reads_evidence(c):
    Path("net.evid").write_text("1 0 1")
    found, first = bn.load_evidence("net.evid", c.net), next(iter(c.net))
    return found == {first: c.states(first)[1]}


def steps_fit(c, n):
    """The log-likelihood of the first steps, from the unrolled network."""
    cells = {(name, t): c.rows[name][t] for name in c.rows for t in range(n)}
    return approx(bn.log_evidence(temporal.unroll(c.net, n), cells), rel=0.01)


def tracks(c, tracker):
    for _, row in c.rows[:3].iterrows():
        tracker.step(row.to_dict())
    return tracker.log_likelihood == steps_fit(c, 3)


def forecasts(c, beliefs):
    far = beliefs["a"].iloc[-1]
    draws = temporal.sample(c.net, 20_000, seed=0)["a"].rename(c.a)
    return far.get("yes", far.get("mean")) == approx(c.level(draws), abs=0.06)


NETWORK_VERBS = {
    # structure
    "d_separated": lambda c: not bn.d_separated(c.net, c.a, c.d, c.c),
    "active_path": lambda c: bn.active_path(c.net, c.a, c.b) == [c.a, c.b],
    "minimal_separator": lambda c: bn.minimal_separator(c.net, c.a, c.c) is None,
    "markov_blanket": lambda c: bn.markov_blanket(c.net, c.d) == {c.a, c.b, c.c},
    "independencies": lambda c: any(
        s.node == c.d and c.a in s.others for s in bn.independencies(c.net)
    ),
    "v_structures": lambda c: (c.a, c.c, c.d) in bn.v_structures(c.net),
    "moral_graph": lambda c: bn.moral_graph(c.net).has_edge(c.a, c.d),
    "cpdag": lambda c: not bn.cpdag(c.net).has_edge(c.c, c.d),
    "intervention_distance": lambda c: bn.intervention_distance(c.net, c.net) == 0,
    "to_model_string": lambda c: (
        edges(bn.from_model_string(bn.to_model_string(c.net))) == edges(as_text(c.net))
    ),
    "random_network": lambda c: edited(c, bn.random_network(c.net, seed=0)),
    "add_arc": lambda c: edited(c, bn.add_arc(c.net, c.d, c.b), gains=[(c.d, c.b)]),
    "draw_moral": lambda c: is_drawn(c, bn.draw_moral(c.net)),
    "dag_extension": lambda c: bn.compare(bn.dag_extension(c.net), c.net).shd == 0,
    "compare": lambda c: bn.compare(c.net, c.net).n_shared == len(edges(c.net)),
    "draw_difference": lambda c: is_drawn(c, bn.draw_difference(c.net, c.net)),
    "ArcConfidence": lambda c: (
        bn.ArcConfidence.from_graphs([c.net]).probability(lambda g: g.has_edge(c.d, c.c)) == 1
    ),
    "draw": lambda c: is_drawn(c, bn.draw(c.net)),
    "draw(show='cpts')": lambda c: bn.draw(c.net, show="cpts").to_dot() != bn.draw(c.net).to_dot(),
    "draw(show='marginals')": lambda c: is_drawn(
        c, bn.draw(c.net, show="marginals", evidence={c.a: c.value(c.a)})
    ),
    "explore": lambda c: bn.explore(c.net).to_html().count('"lines":') == len(c.net),
    "validate": lambda c: bn.validate(c.net) is None,
    # editing
    "relabel": lambda c: bn.relabel(c.net, {c.a: "z"}).has_edge("z", c.b),
    "relabel_states": lambda c: (
        "z" in bn.relabel_states(c.net, c.a, {c.value(c.a): "z"}).nodes[c.a]["cpt"].states
    ),
    "remove_arc": lambda c: edited(c, bn.remove_arc(c.net, c.b, c.c), loses=[(c.b, c.c)]),
    "remove_node": lambda c: set(bn.remove_node(c.net, c.b)) == set(c.net) - {c.b},
    "reverse_arc": lambda c: bn.reverse_arc(c.net, c.b, c.c).has_edge(c.c, c.b),
    "intervene": lambda c: edited(c, bn.intervene(c.net, {c.b: c.value(c.b)}), loses=[(c.a, c.b)]),
    "to_markov": lambda c: c.agrees(bn.query(bn.to_markov(c.net), c.a, c.seen)),
    # questions
    "query": lambda c: c.agrees(bn.query(c.net, c.a, c.seen)),
    "marginals": lambda c: c.agrees(bn.marginals(c.net, c.seen)[c.a]),
    "most_probable": lambda c: is_likeliest(c, bn.most_probable(c.net, c.seen)),
    "log_evidence": lambda c: is_chance_of_evidence(c, bn.log_evidence(c.net, c.seen)),
    "log_partition": lambda c: is_chance_of_evidence(c, bn.log_partition(c.net, c.seen)),
    "JunctionTree": lambda c: c.agrees(bn.JunctionTree(c.net).query(c.a, c.seen)),
    "sample(evidence=...)": lambda c: c.agrees(
        c.level(bn.sample(c.net, 9000, evidence=c.seen, seed=0)[c.a])
    ),
    "query(do=...)": lambda c: is_effect_of_setting(
        c, bn.query(c.net, c.c, do={c.b: c.value(c.b)})
    ),
    "sample": lambda c: bn.sample(c.net, 9, seed=0).shape == (9, len(c.net)),
    "gibbs": lambda c: c.agrees(bn.gibbs(c.net, c.seen, draws=800, warmup=100, seed=0).query(c.a)),
    "likelihood_weighting": lambda c: c.agrees(
        bn.likelihood_weighting(c.net, c.seen, seed=0).query(c.a)
    ),
    "belief_propagation": lambda c: c.agrees(
        bn.belief_propagation(c.net, {c.a: c.value(c.a)}).query(c.c), c.c, {c.a: c.value(c.a)}
    ),
    "information_gain": lambda c: (
        bn.information_gain(c.net, c.a, variables=[c.d, c.b]).gt(1e-9).to_dict()
        == {c.b: True, c.d: False}
    ),
    "explain": lambda c: c.agrees(
        bn.explain(c.net, c.a, c.seen, state=c.value(c.a)).attrs["probability"]
    ),
    "sensitivity": lambda c: c.agrees(bn.sensitivity(c.net, c.a, c.value(c.a), c.seen).probability),
    "credible_interval": lambda c: c.agrees(
        bn.credible_interval(c.net, c.a, c.seen, draws=200).mean(axis=1)
    ),
    "kl_divergence": lambda c: bn.kl_divergence(c.net, c.net) == approx(0),
    "decide": lambda c: bn.decide(c.net).expected_utility == approx(0.6 * 4.282 + 0.4 * 6.6025),
    "value_of_information": lambda c: (
        bn.value_of_information(c.net, c.d, c.b) == approx(5.5 - 5.2102)
    ),
    # with rows
    "predict": lambda c: predicts(c, bn.predict(c.net, rows_seen(c), c.a)[0]),
    "predict_proba": lambda c: c.agrees(bn.predict_proba(c.net, rows_seen(c), c.a).iloc[0]),
    "impute": lambda c: imputes(c, bn.impute(c.net, with_blanks(c).rows[:30])),
    "log_likelihood": lambda c: is_density_of_rows(c, bn.log_likelihood(c.net, c.rows)),
    "fit": lambda c: refits(c, bn.fit(c.net, c.rows, tolerance=1e-5)),
    "update": lambda c: refits(c, bn.update(c.net, c.rows)),
    "score": lambda c: beats_no_arcs(c, bn.score),
    "description_length": lambda c: (
        bn.description_length(c.net, c.rows).total == approx(-bn.score(c.net, c.rows))
    ),
    "arc_strength": lambda c: bn.arc_strength(c.net, c.rows)[c.a, c.b] > 0,
    "check_independencies": lambda c: (
        bn.check_independencies(c.net, c.rows)["adjusted"] > 0.01
    ).all(),
    "cross_validate": lambda c: beats_no_arcs(
        c, lambda g, rows: -bn.cross_validate(rows, g, folds=2, max_iterations=5).log_loss
    ),
    "Ensemble": lambda c: (
        bn.Ensemble([c.net], c.rows).log_likelihood(c.rows).sum()
        == approx(fit_of(bn.fit(c.net, c.rows), c.rows), abs=3)
    ),
    "hill_climb(start=...)": lambda c: climbs(c, bn.hill_climb),
    "order_search(start=...)": lambda c: climbs(c, bn.order_search),
    # causes
    "causal.adjustment_sets": lambda c: list(causal.adjustment_sets(c.net, c.b, c.c)) == [{c.a}],
    "causal.is_adjustment_set": lambda c: causal.is_adjustment_set(c.net, c.b, c.c, [c.a]),
    "causal.adjustment_flaw": lambda c: c.a in causal.adjustment_flaw(c.net, c.b, c.c, []).path,
    "causal.optimal_adjustment_set": lambda c: (
        {c.a} <= causal.optimal_adjustment_set(c.net, c.b, c.c) <= {c.a, c.d}
    ),
    "causal.identify": lambda c: set(causal.identify(c.net, c.b, c.c).variables) == {c.a, c.b, c.c},
    "causal.instruments": lambda c: not list(causal.instruments(c.net, c.b, c.c)),
    "causal.effect": lambda c: causal.effect(c.net, c.rows, c.b, c.c).interval[0] > 0,
    # time
    "temporal.unroll": lambda c: temporal.unroll(c.net, 3).has_edge(("a", 1), ("a", 2)),
    "temporal.fit": lambda c: (
        temporal.filter(temporal.fit(c.net, c.rows), c.rows).log_likelihood
        > temporal.filter(c.net, c.rows).log_likelihood
    ),
    "temporal.filter": lambda c: (
        temporal.filter(c.net, c.rows[:3]).log_likelihood == steps_fit(c, 3)
    ),
    "temporal.smooth": lambda c: (
        temporal.smooth(c.net, c.rows[:3]).log_likelihood == steps_fit(c, 3)
    ),
    "temporal.particle_filter": lambda c: (
        temporal.particle_filter(c.net, c.rows[:3], seed=0).log_likelihood == steps_fit(c, 3)
    ),
    "temporal.Tracker": lambda c: tracks(c, temporal.Tracker(c.net)),
    "temporal.forecast": lambda c: forecasts(c, temporal.forecast(c.net, c.rows, 30)),
    "temporal.most_probable": lambda c: (
        temporal.most_probable(c.net, c.rows[:5])["c"].tolist() == approx(c.rows.c[:5].tolist())
    ),
    "temporal.sample": lambda c: list(temporal.sample(c.net, 5, seed=0)) == list("abcd"),
    # files
    "save('.json')": lambda c: saved(c, "json"),
    "save('.net')": lambda c: saved(c, "net"),
    "save('.xdsl')": lambda c: saved(c, "xdsl"),
    "save('.xml')": lambda c: saved(c, "xml"),
    "save('.dne')": lambda c: saved(c, "dne"),
    "save('.bif')": lambda c: saved(c, "bif"),
    "save('.uai')": lambda c: saved(c, "uai", numbered=True),
    "save('.dagitty')": lambda c: saved(c, "dagitty"),
    "load_evidence": reads_evidence,
    "to_pgmpy": lambda c: edges(bn.from_pgmpy(bn.to_pgmpy(c.net))) == edges(c.net),
}
