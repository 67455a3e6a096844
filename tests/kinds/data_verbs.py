"""A row for each function that takes rows: given a `Case`, the numbers in its answer.

A row asserts that the answer is sound. The numbers then show whether weights, blanks and
experiments had their due effect.
"""

from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

import beliefnet as bn
from beliefnet import causal, classifiers, temporal
from tests.kinds.specimens import (
    ARCS,
    complete,
    dynamic_gaussian,
    dynamic_tables,
    hybrid,
    undirected,
)

DAG = nx.DiGraph(ARCS)
WRONG_DAG = nx.DiGraph([("a", "c"), ("c", "b")])
SLICES = nx.DiGraph([(("a", 0), ("a", 1)), *(((u, t), (v, t)) for u, v in ARCS for t in (0, 1))])


def positive(numbers):
    assert np.all(np.asarray(numbers) > 0)
    return numbers


def found(g):
    assert nx.has_path(g.to_undirected(), "a", "b")
    return g.graph.get("score", len(g.edges))  # pc gives none with blanks


def believed(confidence):
    matrix = confidence.matrix()
    assert matrix.loc["c", "d"] + matrix.loc["d", "c"] > 0.5
    return matrix


def parameters(net):
    bn.validate(net)
    held = net.graph.get("factors") or [own for _, own in sorted(net.nodes(data="cpt"))]
    return np.hstack(
        [np.ravel(own.table if hasattr(own, "table") else own.variance) for own in held]
    )


def beats_chance(predicted, c, name="c"):
    """Of each row's `name`, from its other cells."""
    truth, predicted = c.rows[name].reset_index(drop=True), pd.Series(np.asarray(predicted))
    if truth.dtype != float:
        truth, predicted = (truth == "yes").where(truth.notna()), predicted.eq("yes")
    assert truth.astype(float).corr(predicted.astype(float)) > 0.2
    return predicted.astype(float)


def classified(kind, c):
    """The class is whether c is high."""
    y = (c.rows.c > 0 if c.rows.c.dtype == float else c.rows.c == "yes").rename("high")
    model = kind().fit(c.data, y)
    assert model.score(c.rows, y) > 0.8
    return model.predict_proba(c.whole[:20])


def written(c):
    bn.write_table(c.data, "rows.csv")
    back = bn.read_table("rows.csv")
    assert back.isna().to_numpy().tolist() == c.rows.isna().to_numpy().tolist()
    return back.count()


def binned(c):
    binned = bn.Dataset(bn.discretize(c.data, bins=2))
    assert (binned.frame.nunique() == 2).all()
    return (
        binned.frame.groupby("c", observed=True).size()
        if binned.weights is None
        else (pd.Series(binned.weights).groupby(binned.frame.c.to_numpy(), observed=True).sum())
    )


def filled(frame):
    assert frame.notna().all(axis=None)
    return frame["c"].eq("yes") if frame["c"].dtype != float else frame["c"]


@cache
def dynamic_hybrid():
    return temporal.fit(SLICES, complete(hybrid()).data, prior="laplace")


def dbn(c):
    """One whose nodes are of the kinds that the columns are."""
    if c.rows.a.dtype == c.rows.c.dtype:
        return (dynamic_gaussian if c.rows.c.dtype == float else dynamic_tables)().net
    return dynamic_hybrid()


DATA_VERBS = {
    "learn": lambda c: parameters(bn.learn(c.data)),
    "bootstrap": lambda c: believed(bn.bootstrap(c.data, replicates=3)),
    "hill_climb": lambda c: found(bn.hill_climb(c.data)),
    "order_search": lambda c: found(bn.order_search(c.data, rounds=1)),
    "exact_search": lambda c: found(bn.exact_search(c.data)),
    "chow_liu": lambda c: found(bn.chow_liu(c.data)),
    "tan": lambda c: found(bn.tan(c.data, "a")),
    "structure_posterior": lambda c: believed(bn.structure_posterior(c.data, draws=10)),
    "LocalScores": lambda c: positive(-bn.LocalScores(c.data).total(DAG)),
    "ges": lambda c: found(bn.ges(c.data)),
    "pc": lambda c: found(bn.pc(c.data)),
    "independence_test": lambda c: positive(bn.independence_test(c.data, "b", "c").statistic - 10),
    "mutual_information": lambda c: positive(bn.mutual_information(c.data, "b", "c") - 0.01),
    "check_independencies": lambda c: positive(
        bn.check_independencies(WRONG_DAG, c.data).statistic.abs()
    ),
    "fit": lambda c: parameters(bn.fit(DAG, c.data)),
    "score": lambda c: positive(-bn.score(DAG, c.data)),
    "description_length": lambda c: positive(bn.description_length(DAG, c.data).total),
    "arc_strength": lambda c: positive(bn.arc_strength(DAG, c.data, criterion="loglik")),
    "fit(undirected)": lambda c: parameters(bn.fit(undirected().net, c.data)),
    "update": lambda c: parameters(bn.update(c.net, c.data)),
    "cross_validate(graph)": lambda c: positive(bn.cross_validate(c.data, DAG, folds=2).log_loss),
    "cross_validate(search)": lambda c: positive(
        bn.cross_validate(c.data, "hill_climb", folds=2).log_loss
    ),
    "Ensemble": lambda c: parameters(bn.Ensemble([DAG], c.data).networks[0]),
    "predict": lambda c: beats_chance(bn.predict(c.net, c.data, "c"), c),
    "predict_proba": lambda c: beats_chance(
        bn.predict_proba(c.net, c.data, "a").idxmax(axis=1), c, "a"
    ),
    "log_likelihood": lambda c: positive(-bn.log_likelihood(c.net, c.data)),
    "impute": lambda c: filled(bn.impute(c.net, c.data)),
    "causal.effect": lambda c: positive(causal.effect(DAG, c.data, "b", "c").value),
    "causal.Estimand.evaluate": lambda c: positive(causal.identify(DAG, "b", "c").evaluate(c.data)),
    "temporal.learn": lambda c: parameters(
        temporal.learn(c.data, search="hill_climb", constraints=bn.Constraints(max_parents=1))
    ),
    "temporal.fit": lambda c: parameters(temporal.fit(SLICES, c.data, tolerance=1e-4)),
    "temporal.hmm": lambda c: parameters(temporal.hmm(c.data, 2, starts=1, max_iterations=2)),
    "temporal.filter": lambda c: positive(-temporal.filter(dbn(c), c.data).log_likelihood),
    "temporal.smooth": lambda c: positive(-temporal.smooth(dbn(c), c.data).log_likelihood),
    "temporal.forecast": lambda c: positive(-temporal.forecast(dbn(c), c.data, 1).log_likelihood),
    "temporal.most_probable": lambda c: filled(temporal.most_probable(dbn(c), c.data)),
    "temporal.particle_filter": lambda c: positive(
        -temporal.particle_filter(dbn(c), c.data, particles=50, seed=0).log_likelihood
    ),
    "classifiers.NaiveBayes": lambda c: classified(classifiers.NaiveBayes, c),
    "classifiers.TAN": lambda c: classified(classifiers.TAN, c),
    "classifiers.SPODE": lambda c: classified(classifiers.SPODE, c),
    "classifiers.AODE": lambda c: classified(classifiers.AODE, c),
    "discretize": binned,
    "write_table": written,
}
