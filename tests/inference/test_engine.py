"""What every engine promises. A new one adds a network, and evidence on it, to `CASES`."""

import numpy as np
import pandas as pd
import pytest

import beliefnet as bn
from beliefnet.inference.engines.choice import ENGINES, engine_for
from beliefnet.inference.engines.discrete import DiscreteEngine
from beliefnet.inference.engines.gated import GateEngine
from beliefnet.inference.engines.hybrid import HybridEngine
from beliefnet.inference.engines.nonlinear import NonlinearEngine
from tests.support.gates import random_gated
from tests.support.hybrid import random_hybrid
from tests.support.networks import random_network

#: Each has a discrete node "v0".
CASES = {
    DiscreteEngine: (random_network(1), {"v1": "s0", "v4": "s1"}),
    HybridEngine: (random_hybrid(1), {"v1": "s0", "x3": 0.5, "x4": -1.0}),
    GateEngine: (bn.relabel(random_gated(1), {"n0": "v0"}), {"n3": "a", "n6": "b"}),
}


def test_every_engine_that_sums_has_a_case():
    assert [*CASES, NonlinearEngine] == list(ENGINES)


@pytest.fixture(params=CASES)
def case(request):
    net, evidence = CASES[request.param]
    assert type(engine_for(net, None)) is request.param
    return net, evidence


@pytest.mark.parametrize("prepare", [lambda net: net, bn.JunctionTree], ids=["graph", "prepared"])
def test_the_verbs_agree(case, prepare):
    net, evidence = prepare(case[0]), case[1]
    posterior, row = bn.query(net, "v0", evidence), pd.DataFrame([evidence])
    total = bn.log_evidence(net, evidence)
    by_bayes = [bn.log_evidence(net, evidence | {"v0": s}) - total for s in posterior.index]
    drawn = bn.sample(net, 20_000, evidence=evidence, seed=0)["v0"].value_counts(normalize=True)
    assert np.exp(by_bayes) == pytest.approx(posterior)
    assert bn.marginals(net, evidence)["v0"].tolist() == pytest.approx(posterior.tolist())
    assert bn.predict_proba(net, row, "v0").iloc[0].tolist() == pytest.approx(posterior.tolist())
    assert drawn[posterior.index].tolist() == pytest.approx(posterior.tolist(), abs=0.015)
    assert bn.log_likelihood(net, row).tolist() == pytest.approx([total])
    assert bn.most_probable(net, evidence, variables="v0") == {"v0": posterior.idxmax()}
    assert bn.impute(net, row.assign(v0=None))["v0"].tolist() == [posterior.idxmax()]


def test_one_call_leaves_no_trace_on_a_prepared_engine(case):
    net, evidence = case
    tree, before = bn.JunctionTree(net), bn.query(net, "v0")
    forced = bn.query(bn.intervene(net, evidence), "v0")
    assert tree.query("v0", do=evidence).tolist() == pytest.approx(forced.tolist())
    with pytest.raises(bn.TooLargeError):
        tree.marginals(max_size=1)
    assert tree.marginals()["v0"].tolist() == pytest.approx(before.tolist())
