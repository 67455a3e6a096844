"""Structure learning beside bnlearn, PyBNesian and pgmpy: time, score and distance from the truth.

Every time runs from a categorical DataFrame to the graph, with kernels already compiled. Every
graph is rescored by our BIC, which the tests check against pgmpy's and bnlearn's.
"""

import sys
import tracemalloc
import warnings
from functools import partial

import networkx as nx

import beliefnet as bn
from benchmarks.apart import run_apart
from benchmarks.harness import (
    best_time,
    bnlearn_peer,
    disguised_sample,
    geometric_mean,
    print_table,
    python_peer,
    run_r,
)

CASES = [
    *((name, 20_000) for name in ("alarm", "insurance", "hepar2", "win95pts", "andes")),
    ("pigs", 5_000),
    ("alarm", 1_000_000),
    *((name, 20_000) for name in ("child", "water", "hailfinder", "barley", "mildew")),
]
REPLICATES = 200


def bnlearn(call, data, setup=""):
    """The best time of an R call, and the graph that it gives."""
    script = f"""
        {setup}
        set.seed(0)
        times <- c()
        while (sum(times) < 3)
            times <- c(times, system.time(g <- suppressWarnings({call}))[["elapsed"]])
        cat(min(times), t(arcs(g)))
    """
    seconds, *ends = run_r(script, data).split()
    g = nx.empty_graph(data.columns, nx.DiGraph)
    g.add_edges_from(zip(ends[::2], ends[1::2], strict=True))
    return float(seconds), g


def pybnesian_seconds(data):
    import pyarrow as pa
    import pybnesian

    columns = [
        pa.DictionaryArray.from_arrays(c.cat.codes.to_numpy(), list(map(str, c.cat.categories)))
        for _, c in data.items()
    ]
    batch = pa.RecordBatch.from_arrays(columns, names=list(data))
    options = {"bn_type": pybnesian.DiscreteBNType(), "score": "bic", "operators": ["arcs"]}
    return best_time(lambda: pybnesian.hc(batch, **options))[0]


def pgmpy_seconds(data):
    from pgmpy.causal_discovery import HillClimbSearch

    search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
    return best_time(lambda: search.fit(data))[0]


def ratio(theirs, ours):
    return None if theirs is None else theirs / ours


def summary(column, how):
    return None if None in column else how(column)


def searches(has_bnlearn, has_pybnesian):
    speed, quality = [], []
    for name, n_rows in CASES:
        truth, data = disguised_sample(name, n_rows)
        case = f"{name}, {n_rows:,}"
        ours, _ = best_time(partial(bn.hill_climb, data, n_jobs=2))
        alone, _ = best_time(partial(bn.hill_climb, data, n_jobs=1))
        learning, net = best_time(partial(bn.learn, data, n_jobs=2))
        learning_alone, _ = best_time(partial(bn.learn, data, n_jobs=1))
        fastest = pybnesian_seconds(data) if has_pybnesian else None
        hc, _ = bnlearn("hc(data)", data) if has_bnlearn else (None, None)
        _, tabu = bnlearn("tabu(data)", data) if has_bnlearn else (None, None)
        speed.append(
            [
                case,
                alone,
                ours,
                fastest,
                hc,
                *(ratio(a, b) for b in (alone, ours) for a in (fastest, hc)),
            ]
        )

        true_score = bn.score(truth, data)
        margins = [g and round(bn.score(g, data) - true_score, 6) + 0.0 for g in (net, tabu)]
        distances = [g and bn.compare(g, truth).shd for g in (net, tabu)]
        quality.append([case, learning_alone, learning, hc, *margins, *distances])
        print(f"{case}: done", file=sys.stderr)

    ours = ["Network, rows", "Ours, 1 thread, s", "2 threads, s"]
    ratios = ["1 thread: × PyBNesian", "× bnlearn", "2 threads: × PyBNesian", "× bnlearn"]
    means = [summary([row[i] for row in speed], geometric_mean) for i in range(5, 9)]
    print_table(
        "hill_climb",
        [*ours, "PyBNesian, s", "bnlearn, s", *ratios],
        [*speed, ["Geometric mean", *[""] * 4, *means]],
    )
    totals = [summary([row[i] for row in quality], sum) for i in (6, 7)]
    print_table(
        "learn",
        [*ours, "hc, s", "Our BIC − truth's", "tabu's", "Our SHD", "tabu's"],
        [*quality, ["Sum", *[""] * 5, *totals]],
    )


def on_alarm(has_bnlearn, has_pgmpy):
    truth, data = disguised_sample("alarm", 20_000)
    resampling = f'boot.strength(data, R = {REPLICATES}, algorithm = "hc", cluster = cores)'
    contests = [
        ("pc", lambda: bn.pc(data).graph["cpdag"], "pc.stable(data)", ""),
        (
            "bootstrap",
            lambda: bn.bootstrap(data, replicates=REPLICATES).averaged(),
            f"cextend(averaged.network({resampling}), strict = FALSE)",
            "cores <- parallel::makeForkCluster(parallel::detectCores())",
        ),
    ]
    rows = []
    for name, call, r_call, setup in contests:
        ours, g = best_time(call)
        theirs, peer = bnlearn(r_call, data, setup) if has_bnlearn else (None, None)
        distances = [each and bn.compare(each, truth).shd for each in (g, peer)]
        rows.append([f"{name}, bnlearn", ours, theirs, ratio(theirs, ours), *distances])
    ours, _ = best_time(lambda: bn.hill_climb(data))
    theirs = pgmpy_seconds(data) if has_pgmpy else None
    rows.append(["hill_climb, pgmpy", ours, theirs, ratio(theirs, ours), "", ""])
    header = ["Call, peer", "Ours, s", "Peer, s", "Ratio", "Our SHD", "Peer's SHD"]
    print_table("Alarm, 20,000 rows", header, rows)


def compile_kernels():
    _, data = disguised_sample("alarm", 1_000)
    bn.learn(data)
    bn.pc(data)
    bn.exact_search(data.iloc[:, :4])


def learning_munin():
    compile_kernels()
    return partial(bn.learn, disguised_sample("munin", 10_000)[1])


def exact_on_alarm():
    compile_kernels()
    return partial(bn.exact_search, disguised_sample("alarm", 1_000)[1].iloc[:, :22])


def large_problems():
    runs = {
        "learn: munin, 1,041 columns, 10,000 rows": run_apart(learning_munin, 300),
        "exact_search: 22 columns of alarm, 1,000 rows": run_apart(exact_on_alarm, 300),
    }
    print_table(
        "Large problems",
        ["Problem", "Seconds", "Peak GB of the process"],
        [[name, run.shown(), run.gigabytes] for name, run in runs.items()],
    )


def growth():
    rows = []
    for search in (bn.hill_climb, bn.learn):
        seconds, megabytes = [], []
        for n_rows in (100_000, 1_000_000):
            _, data = disguised_sample("alarm", n_rows)
            seconds.append(best_time(partial(search, data))[0])
            tracemalloc.start()
            search(data)
            megabytes.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        rows.append([search.__name__, *seconds, seconds[1] / seconds[0], *megabytes])
    print_table(
        "Ten times the rows of alarm",
        ["Call", "100,000 rows, s", "1,000,000 rows, s", "Ratio", "100,000, MB", "1,000,000, MB"],
        rows,
    )


def main():
    warnings.simplefilter("ignore", bn.DataWarning)
    has_bnlearn, has_pybnesian = bnlearn_peer(), python_peer("pybnesian")
    compile_kernels()
    large_problems()
    growth()
    on_alarm(has_bnlearn, python_peer("pgmpy"))
    searches(has_bnlearn, has_pybnesian)


if __name__ == "__main__":
    main()
