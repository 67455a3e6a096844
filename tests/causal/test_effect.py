"""How `effect` reads a table, chooses a method, and says what it cannot know."""

import math
import os
import subprocess
import sys
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from beliefnet.causal import effect
from tests.support import causal as known
from tests.support.causal import BOW, CONFOUNDED, FRONT_DOOR, INSTRUMENT, flip, graph
from tests.support.graphs import random_dag


@pytest.fixture
def stones():
    return known.kidney_stones()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("simulate", "method"),
    [
        (known.strata, "stratification"),
        (known.curved, "doubly_robust"),
        (known.doses, "regression"),
        (known.discrete_front_door, "front_door"),
        (known.measured_front_door, "front_door_regression"),
        (known.napkin_rows, "formula"),
    ],
)
def test_the_method_that_is_chosen(simulate, method, rng):
    found = effect(*simulate(rng, 1_000)[:2], "X", "Y")
    assert found.method == method
    assert f"method: {method}\n" in str(found)


def test_sparse_cells_call_for_a_smaller_set_or_a_model(stones, rng):
    causes = {name: rng.integers(4, size=700) for name in "ABCD"}
    data, into_y = stones.assign(**causes), " ".join(f"{name}>Y" for name in causes)
    assert effect(graph(f"{CONFOUNDED} A>Y"), data, "X", "Y").adjusted_for == {"Z", "A"}
    assert effect(graph(f"{CONFOUNDED} {into_y}"), data, "X", "Y").adjusted_for == {"Z"}
    g = graph(f"{CONFOUNDED} {into_y} {into_y.replace('Y', 'X')}")
    assert effect(g, data, "X", "Y").method == "doubly_robust"
    with pytest.raises(bn.DataError, match="strata lack treated rows or controls"):
        effect(g, data, "X", "Y", method="stratification")


def test_no_causal_path_is_no_effect(stones):
    found = effect(graph("Z>X Z>Y"), stones, "X", "Y")
    assert (found.value, found.interval, found.method) == (0, (0, 0), "no_causal_path")
    assert "the graph's claim" in repr(found)
    assert "interval" not in repr(found)
    assert effect(graph("Z>X Z>Y"), stones, "X", "Y", method="stratification").value < -0.05


def test_what_is_not_identifiable_is_refused(stones):
    with pytest.raises(bn.NotIdentifiableError, match=r"X <- U -> Y is open.*an experiment"):
        effect(graph(BOW), stones, "X", "Y")
    with pytest.raises(bn.NotIdentifiableError, match="method='instrument' can use 'Z'"):
        effect(graph(INSTRUMENT), stones, "X", "Y")
    with pytest.raises(bn.NotIdentifiableError, match="another formula"):
        effect(graph(FRONT_DOOR), known.smoking_and_tar(), "X", "Y", method="regression")
    with pytest.raises(bn.NotIdentifiableError):
        effect(graph(CONFOUNDED), stones, "X", "Y", hidden="Z")


def test_a_node_without_a_column_is_hidden(stones):
    with pytest.raises(bn.NotIdentifiableError, match="no column for 'Z'"):
        effect(graph(CONFOUNDED), stones.rename(columns={"Z": "z"}), "X", "Y")
    with pytest.warns(bn.DataWarning, match="no values for 'C'"):
        assert effect(graph("C>Z Z>X C>Y X>Y"), stones, "X", "Y").adjusted_for == {"Z"}


def test_the_users_own_set_is_checked(stones):
    g, data = graph(f"{CONFOUNDED} A>X"), stones.assign(A=np.arange(700) % 2)
    assert effect(g, data, "X", "Y", adjust_for=["A", "Z"]).adjusted_for == {"A", "Z"}
    with pytest.raises(bn.ArgumentError, match="X <- Z -> Y is open"):
        effect(g, data, "X", "Y", adjust_for="A")


def test_contrast_and_state(stones):
    usual = effect(graph(CONFOUNDED), stones, "X", "Y")
    assert (usual.contrast, usual.state) == (("B", "A"), 1)
    assert effect(graph(CONFOUNDED), stones, "X", "Y", state=0).value == pytest.approx(-usual.value)
    net = bn.fit(graph(CONFOUNDED), stones.astype({"X": pd.CategoricalDtype(["B", "A"])}))
    assert effect(net, stones, "X", "Y").contrast == ("A", "B")


def test_what_counts_as_a_measurement(rng):
    x = rng.integers(2, size=2_000)
    data = pd.DataFrame({"X": x, "Y": 3 * x + rng.integers(12, size=2_000)})
    g, means = graph("X>Y"), data.groupby("X").Y.mean()
    for own in (g, bn.fit(g, bn.discretize(data, bins={"Y": 3}))):
        assert effect(own, data, "X", "Y").value == pytest.approx(means[1] - means[0])
    with pytest.warns(bn.DataWarning, match="0 of the .* have the outcome"):
        assert effect(bn.fit(g, data), data, "X", "Y").state == 14
    few = data.assign(Y=data.Y // 3)
    measured = bn.Dataset(few, continuous="Y")
    assert effect(g, measured, "X", "Y").value == pytest.approx(1, abs=0.1)
    assert effect(bn.fit(g, measured), few, "X", "Y").state is None


def test_only_the_blanks_that_matter_cost_rows(stones):
    data = stones.assign(A=np.where(stones.index % 2, 1, np.nan), Z=stones.Z.mask(stones.index < 5))
    with pytest.warns(bn.DataWarning, match="5 of the 700 rows.*5 have a blank in 'Z'$"):
        found = effect(graph(f"{CONFOUNDED} A>Y"), data, "X", "Y")
    assert (found.rows, found.dropped, found.adjusted_for) == (695, 5, {"Z"})


def test_a_set_without_blanks_is_preferred(stones):
    data = stones.assign(A=stones.Z.mask(stones.index < 5))
    found = effect(graph("Z>X Z>A A>Y X>Y"), data, "X", "Y")
    assert (found.dropped, found.adjusted_for) == (0, {"Z"})


def test_a_trial_gains_precision_from_a_cause_of_the_outcome(rng):
    x, z = np.arange(400) % 2, rng.normal(size=400)
    data = pd.DataFrame({"Z": z, "X": x, "Y": x + 3 * z + rng.normal(size=400)})
    crude = effect(graph("X>Y Z>Y"), data, "X", "Y", method="stratification")
    assert effect(graph("X>Y Z>Y"), data, "X", "Y").standard_error < crude.standard_error / 2


def test_rows_from_experiments_are_left_out(stones):
    data = bn.Dataset(stones, interventions=pd.Series(["Y"] * 10 + [None] * 690))
    with pytest.warns(bn.DataWarning, match="10 have a node that was set"):
        found = effect(graph(CONFOUNDED), data, "X", "Y")
    assert found.value == effect(graph(CONFOUNDED), stones[10:], "X", "Y").value


def test_a_row_without_weight_brings_no_state(stones):
    data = bn.Dataset(stones.assign(X=["C", *stones.X[1:]]), weights=[0] + [1] * 699)
    assert effect(graph(CONFOUNDED), data, "X", "Y") == effect(
        graph(CONFOUNDED), stones[1:], "X", "Y"
    )


def test_an_outlier_does_not_carry_off_the_cross_fitted_estimate(rng):
    g, data, truth = known.curved(rng, 1_000)
    data.loc[3, "W"] = 9_999
    assert effect(g, data, "X", "Y").value == pytest.approx(truth, abs=0.5)


def test_fractional_weights_are_not_cross_fitted(rng):
    g, data, _ = known.curved(rng, 500)
    halves = bn.Dataset(data, weights=np.full(500, 1.5))
    with pytest.warns(bn.DataWarning, match="not whole"):
        assert effect(g, halves, "X", "Y").method == "regression"
    with pytest.raises(bn.DataError, match="cannot be dealt into folds"):
        effect(g, halves, "X", "Y", method="doubly_robust")


@pytest.mark.parametrize("method", ["regression", "doubly_robust"])
def test_poor_overlap(method, rng):
    z, noise = rng.normal(size=(2, 1_000))
    sites = rng.integers(4, size=1_000)
    cases = [(z, (z > 0) * 1), (sites, flip(rng, (sites > 0) / 2)), (z, z + noise / 20)]
    for cause, x in cases:
        data = pd.DataFrame({"Z": cause, "X": x, "Y": cause + rng.normal(size=1_000)})
        with pytest.warns(bn.DataWarning, match="overlap is poor"):
            effect(graph(CONFOUNDED), data, "X", "Y", method=method, folds=2)
    for cause, x in [(sites, sites // 2), (z, 2 * z)]:
        data = pd.DataFrame({"Z": cause, "X": x, "Y": noise})
        with pytest.raises(bn.DataError, match="cannot tell their effects apart"):
            effect(graph(CONFOUNDED), data, "X", "Y", method=method, folds=2)


def test_an_identifier_leaves_no_overlap(rng):
    g, data, _ = known.risks(rng, 500)
    with pytest.raises(bn.DataError, match="'X' follows from 'Z'"):
        effect(g, data.assign(Z=[f"patient {i}" for i in range(500)]), "X", "Y")


@pytest.mark.parametrize("node", ["Y", "Z"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda own: own.astype(str), "numbers as text"),
        (lambda own: own.astype(object).mask(own > 20, "."), "numbers as text"),
        (lambda own: pd.to_timedelta(own, "D"), "different times"),
        (lambda own: pd.to_datetime(own, unit="D"), "different times"),
        (lambda own: pd.to_datetime(own, unit="D").dt.date, "different times"),
    ],
)
def test_measurements_in_disguise_are_not_taken_for_states(node, spoil, message, rng):
    g, data, _ = known.curved(rng, 300)
    data[node] = spoil((10 * data[node]).round())
    with pytest.raises(bn.DataError, match=f"column '{node}' holds .*{message}"):
        effect(g, data, "X", "Y")


def test_codes_are_states_in_a_categorical(rng):
    data = pd.DataFrame(rng.integers([15, 2, 2], size=(1_000, 3)), columns=list("ZXY"))
    coded = data.assign(Z=data.Z.astype(str).astype("category"))
    assert effect(graph(CONFOUNDED), coded, "X", "Y").method == "stratification"


def test_whole_survey_weights(rng):
    g, data, _ = known.curved(rng, 500)
    with pytest.warns(bn.DataWarning, match="if they are survey weights"):
        effect(g, bn.Dataset(data, weights=rng.integers(5_000, 9_000, 500)), "X", "Y")


def test_selection_is_reported_where_it_can_bias(stones):
    harmless, biasing = graph(f"{CONFOUNDED} Z>S X>S"), graph(f"{CONFOUNDED} Y>S")
    harmless.graph["selected"] = biasing.graph["selected"] = ["S"]
    assert effect(harmless, stones, "X", "Y").adjusted_for == {"Z"}
    with pytest.warns(bn.DataWarning, match="selected by 'S'"):
        effect(biasing, stones, "X", "Y")


@pytest.mark.parametrize("container", [tuple, set, lambda edges: edges])
def test_arcs_in_any_container(container, stones):
    g = graph(CONFOUNDED)
    assert effect(container(g.edges), stones, "X", "Y") == effect(g, stones, "X", "Y")


def test_a_cpdag_gives_the_range_over_the_edges_that_it_leaves_open(stones):
    g, crude = graph(CONFOUNDED), effect(graph("X>Y"), stones, "X", "Y").value
    adjusted = effect(g, stones, "X", "Y").value
    for pattern, values in [
        (bn.cpdag(g), [adjusted, 0, crude]),
        (graph(f"{CONFOUNDED} X>Z"), [adjusted, crude]),
    ]:
        with pytest.warns(bn.DataWarning, match="over equivalent graphs"):
            found = effect(pattern, stones, "X", "Y")
        assert sorted({own.value for own in (found, *found.alternatives)}) == pytest.approx(values)
        with pytest.raises(bn.InvalidNetworkError, match="has no direction"):
            bn.causal.identify(pattern, "X", "Y")


def test_few_rows(rng):
    g, data, _ = known.curved(rng, 15)
    with pytest.warns(bn.DataWarning, match="interval is rough"):
        assert effect(g, data, "X", "Y").method == "regression"
    with pytest.raises(bn.DataError, match="too few"):
        effect(g, data[:5].assign(X=[0, 1, 0, 1, 0]), "X", "Y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "matching"}, "method must be one of"),
        ({"method": "front_door"}, "no front door"),
        ({"method": "instrument"}, "there is no instrument"),
        ({"method": "formula", "adjust_for": "Z"}, "no use for adjust_for"),
        ({"contrast": "A"}, "must be a pair"),
        ({"contrast": ("A", "A")}, "must differ"),
        ({"contrast": ("A", "C")}, "no state 'C'"),
        ({"contrast": ({"Z": 1}, "A")}, "a value to each of 'X'"),
        ({"state": 2}, "no state 2"),
        ({"level": 95}, "level must be"),
        ({"folds": 1}, "folds must be"),
        ({"outcome": ["Y", "Z"]}, "one outcome"),
        ({"data": "stones.csv"}, "read_table"),
        ({"data": pd.DataFrame({"X": [], "Y": []})}, "no rows"),
        ({"data": pd.DataFrame({"X": [1, 1], "Y": [0, 1], "Z": 0})}, "'X' never varies"),
        ({"data": pd.DataFrame({"X": [0, 1], "Y": None, "Z": 0})}, "no row is left"),
        ({"data": pd.DataFrame({"X": [0, 1], "Y": [[0], [1]], "Z": 0})}, "column 'Y'"),
        ({"method": "regression", "max_size": 100}, "size limit"),
    ],
)
def test_bad_input(options, message, stones):
    arguments = {"data": stones, "treatment": "X", "outcome": "Y"} | options
    with pytest.raises(bn.BeliefNetError, match=message):
        effect(graph(CONFOUNDED), **arguments)


def test_a_learned_graph_gives_the_range_over_its_class(rng):
    data = known.doses(rng, 2_000)[1][["X", "Y"]]
    net, slope = bn.learn(data, continuous=True), effect(graph("X>Y"), data, "X", "Y").value
    with pytest.warns(bn.DataWarning, match="ranges from 0 to"):
        assert effect(net, data, "X", "Y").range == pytest.approx((0, slope))
    assert effect(net, data, "X", "Y", equivalence=False).alternatives == ()
    assert effect(net, data, "X", "Y", constraints=bn.Constraints(tiers=["X", "Y"])).value == slope
    with pytest.warns(bn.DataWarning, match="found no causal path"):
        assert effect(net, data, "X", "Y", constraints=bn.Constraints(tiers=["Y", "X"])).value == 0


def members(g):
    arcs = list(g.edges)
    for flips in product([1, -1], repeat=len(arcs)):
        other = nx.empty_graph(g.nodes, nx.DiGraph)
        other.add_edges_from(arc[::way] for arc, way in zip(arcs, flips, strict=True))
        if nx.is_directed_acyclic_graph(other) and bn.v_structures(other) == bn.v_structures(g):
            yield other


@pytest.mark.filterwarnings("ignore::beliefnet.DataWarning")
def test_the_alternatives_are_the_effects_of_all_the_equivalent_graphs():
    n_open = 0
    for seed in range(25):
        g, xs = random_dag(seed, 5, 0.55), [0] if seed % 3 else [0, 1]
        data = known.population(known.with_tables(g, seed), [])
        truths = set()
        for member in members(g):
            table = known.truncated(bn.fit(member, data), xs, [*xs, 4])[..., -1].ravel()
            truths.add(round(table[-1] - table[0], 9))
        found = effect(g, data, xs, 4, equivalence=True)
        values = [own.value for own in (found, *found.alternatives)]
        assert sorted(values) == pytest.approx(sorted(truths), abs=1e-8), seed
        n_open += len(truths) > 1
    assert 5 < n_open < 25


def test_an_equivalent_graph_without_an_answer_leaves_the_range_unbounded(stones):
    with pytest.warns(bn.DataWarning, match="-inf to inf"):
        found = effect(graph("X>U U>Y X>Y"), stones, "X", "Y", equivalence=True)
    assert found.range == (-math.inf, math.inf)


def test_a_class_that_is_too_large_or_breaks_the_constraints(stones):
    g = nx.DiGraph((a, b) for a, b in product(["X", "Y", *"abcdefghijkl"], repeat=2) if a < b)
    with pytest.raises(bn.TooLargeError, match="equivalence=False"):
        effect(g, stones, "X", "Y", equivalence=True)
    with pytest.raises(bn.ConstraintError, match="'X' -> 'Y'"):
        effect(graph("X>Y Z>Y"), stones, "X", "Y", constraints=bn.Constraints(tiers=["Y", "X"]))


def test_nothing_depends_on_the_hash_seed():
    script = """if True:
        import beliefnet as bn, numpy as np
        from tests.support import causal as known
        for seed in range(30):
            g, x, y, hidden = known.semi_markovian(seed)
            print(bn.causal.identify(g, x, y, hidden=hidden))
            print(bn.causal.adjustment_flaw(g, x, y, []))
            print([sorted(own) for own in bn.causal.adjustment_sets(g, x, y)])
        for simulate in (known.curved, known.measured_front_door, known.napkin_rows):
            print(bn.causal.effect(*simulate(np.random.default_rng(0), 500)[:2], "X", "Y").value)
    """
    command = [sys.executable, "-W", "ignore", "-c", script]
    runs = [
        subprocess.Popen(command, env=os.environ | {"PYTHONHASHSEED": seed}, stdout=subprocess.PIPE)
        for seed in "12"
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert first == second


def test_doubts_about_a_learned_graph_name_remedies_that_work():
    rows = bn.sample(bn.datasets.load_asia(), 2000, seed=0)[["smoke", "bronc", "asia"]]
    known = bn.Constraints(tiers=["smoke", "bronc"])
    net = bn.learn(rows, constraints=known)
    with pytest.warns(bn.DataWarning, match="pass it as constraints"):
        bn.causal.effect(net, rows, "smoke", "bronc")
    assert not bn.causal.effect(net, rows, "smoke", "bronc", constraints=known).alternatives
    with pytest.warns(bn.DataWarning, match="name a `method`"):
        bn.causal.effect(net, rows, "asia", "bronc")
    assert bn.causal.effect(net, rows, "asia", "bronc", method="regression").standard_error > 0
