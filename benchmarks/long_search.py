"""The default search on tables of binary columns: where it is exact, and where it is given time."""

import sys
from functools import partial

import pandas as pd

import beliefnet as bn
from benchmarks.harness import print_table, timed
from tests.support.outside import OUTSIDE

TABLES = OUTSIDE / "tables" / "binary"
SECONDS = 20


def table(name):
    return pd.read_csv(next(TABLES.glob(f"{name}.*")), header=None)


def exact_rows():
    for name in ("nltcs", "plants", "baudio"):
        data = table(name).iloc[:, :17]
        runs = [timed(partial(bn.learn, data, seed=seed), repeats=1) for seed in range(10)]
        best = bn.exact_search(data).graph["score"]
        n_best = sum(abs(net.graph["score"] - best) < 1e-6 for _, net in runs)
        yield [f"{name}, {data.shape[1]}", min(t for t, _ in runs), f"{best:,.1f}", n_best]


def lasting_rows():
    for name in ("plants", "baudio", "pumsb_star"):
        seconds, usual = timed(partial(bn.learn, table(name)), repeats=1)
        long = (bn.learn(table(name), time_limit=SECONDS, seed=seed) for seed in (0, 1))
        yield [name, seconds, *(net.graph["score"] for net in (usual, *long))]


def main():
    if not TABLES.is_dir():
        print("skipped: the tables of binary columns are absent", file=sys.stderr)
        return
    header = ["Table, columns", "Seconds", "Best BIC", "Seeds of ten that reach it"]
    print_table("learn on up to 17 columns", header, exact_rows())
    header = ["Table", "Default, s", "Its BIC", "BIC with seed 0", "With seed 1"]
    print_table(f"learn with time_limit={SECONDS}", header, lasting_rows())
    search = partial(bn.order_search, table("plants"))
    rows = ([n, timed(partial(search, rounds=n), repeats=1)[0]] for n in (16, 32, 64, 128))
    print_table("order_search on plants", ["Rounds", "Seconds"], rows)


if __name__ == "__main__":
    main()
