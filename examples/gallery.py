"""Redraw the gallery of the manual: python examples/gallery.py [FOLDER]"""

import sys
from pathlib import Path

import networkx as nx

import beliefnet as bn


def outing():
    rain = bn.CPT("rain", ["no", "yes"], [0.7, 0.3])
    sky = bn.CPT("sky", ["blue", "grey"], [[0.8, 0.2], [0.1, 0.9]], {"rain": rain.states})
    trip = bn.Decision("trip", ["go", "stay"], {"sky": sky.states})
    fun = bn.Utility("fun", [[40, -10], [-100, -10]], {"rain": rain.states, "trip": trip.states})
    return bn.from_cpts([rain, sky, trip, fun])


def for_papers(asia, patients):
    captions = {"asia": "Visit to Asia", "smoke": "Smoker", "tub": "Tuberculosis"}
    captions |= {"lung": "Lung cancer", "bronc": "Bronchitis", "either": "Tuberculosis\nor cancer"}
    captions |= {"xray": "Abnormal X-ray", "dysp": "Dyspnoea"}
    groups = {"Risks": ["asia", "smoke"], "Diseases": ["tub", "lung", "bronc", "either"]}
    groups["Signs"] = ["xray", "dysp"]
    tiers = [["asia", "smoke"], ["tub", "lung", "bronc"], "either", ["xray", "dysp"]]
    truth = bn.draw(asia, captions=captions, tiers=tiers)
    melons = bn.datasets.load_watermelon("3.0")[["density", "sugar", "good"]]
    bins = {"density": [0.3815, 0.6], "sugar": [0.126, 0.2045]}
    binned = bn.fit(nx.DiGraph({"good": list(bins)}), bn.discretize(melons, bins=bins))
    return {
        "asia-groups": bn.draw(asia, captions=captions, groups=groups),
        "asia-tiers": truth,
        "asia-lined-up": bn.draw_difference(
            bn.hill_climb(patients), asia, captions=captions, positions=truth
        ),
        "asia-colours": bn.draw(asia, groups=groups, boxes=False, evidence={"xray": "yes"}),
        "watermelon-bins": bn.draw(binned, show="marginals", evidence={"sugar": 0.15}),
    }


def figures():
    melons = bn.datasets.load_watermelon()
    net = bn.learn(melons, scorer="aic")
    book = nx.DiGraph([("good", "sound"), ("good", "color"), ("sweet", "color"), ("sweet", "root")])
    chinese = bn.learn(bn.datasets.load_watermelon(language="zh"), scorer="aic")

    asia = bn.datasets.load_asia()
    patients = bn.sample(asia, 1000, seed=0)
    path = bn.active_path(asia, "asia", "smoke", given="xray")

    soil = bn.CPT("soil", ["sand", "loam"], [0.4, 0.6])
    crop = bn.LinearGaussian("crop", [1, 3], 0.25, {"rain": [0.002, 0.006]}, {"soil": soil.states})
    rain = bn.LinearGaussian("rain", 600, 100**2)
    farm = bn.from_cpts([soil, rain, crop, bn.LinearGaussian("price", 50, 4, {"crop": -3})])

    trend = bn.temporal.state_space(
        [[1, 1], [0, 0.9]], [[1, 0]], 1, 1, states=["level", "trend"], observed="sales"
    )
    market = nx.DiGraph(("region", ("demand", t)) for t in range(3))
    for parent, child, lag in [
        ("demand", "price", 0),
        ("price", "sales", 0),
        ("demand", "demand", 1),
        ("price", "demand", 1),
        ("sales", "sales", 2),
    ]:
        market.add_edges_from(((parent, t - lag), (child, t)) for t in range(lag, 3))
    causes = {
        "drug": ["age", "worry"],
        "check-ups": ["worry", "genes"],
        "pressure": ["drug"],
        "stroke": ["age", "genes", "pressure"],
    }
    study = nx.DiGraph(causes).reverse()
    places = {"worry": (0, 0), "genes": (3, 0), "check-ups": (1.5, 0.5), "age": (1.5, 2)}
    places |= {"drug": (0, 1.2), "pressure": (1.5, 1.2), "stroke": (3, 1.2)}
    weights = {"AB": [30, 5, 1, 10], "BC": [100, 1, 1, 100], "CD": [1, 100, 100, 1]}
    weights["DA"] = weights["BC"]
    ring = bn.from_factors(bn.Factor({a: [0, 1], b: [0, 1]}, weights[a + b]) for a, b in weights)
    return {
        "watermelon": bn.draw(net),
        "watermelon-marginals": bn.draw(
            net, show="marginals", evidence={"sound": "muffled", "touch": "hard"}, direction="LR"
        ),
        "watermelon-chinese": bn.draw(chinese, show="marginals", evidence={"敲声": "浊响"}),
        "textbook-moral": bn.draw_moral(book),
        "asia-tables": bn.draw(asia, show="cpts", digits=2),
        "asia-cpdag": bn.draw(bn.cpdag(asia)),
        "asia-blanket": bn.draw(asia, blanket="lung"),
        "asia-path": bn.draw(asia, highlight=path, given="xray"),
        "asia-do": bn.draw(asia, do={"lung": "yes"}, show="marginals"),
        "drug-paths": bn.draw(
            study,
            treatment="drug",
            outcome="stroke",
            hidden=["worry", "genes"],
            adjusted=["age", "check-ups"],
            positions=places,
        ),
        "asia-difference": bn.draw_difference(bn.hill_climb(patients), asia),
        "asia-strengths": bn.draw(asia, strengths=bn.arc_strength(asia, patients)),
        "watermelon-confidence": bn.draw_confidence(
            bn.bootstrap(melons, scorer="aic"), min_strength=0.3
        ),
        "farm-marginals": bn.draw(farm, show="marginals", evidence={"rain": 500}, direction="LR"),
        "farm-tables": bn.draw(farm, show="cpts", digits=2),
        "trend-slopes": bn.draw(trend, show="slopes", digits=2),
        "outing-decisions": bn.draw(outing(), show="marginals", direction="LR"),
        "market-slices": bn.draw(market),
        "ring-factors": bn.draw(ring, show="factors"),
        **for_papers(asia, patients),
    }


def main(folder=Path(__file__).parents[1] / "docs" / "gallery"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, diagram in figures().items():
        diagram.save(Path(folder, f"{name}.svg"))
        print(f"{name}.svg")


if __name__ == "__main__":
    main(*sys.argv[1:])
