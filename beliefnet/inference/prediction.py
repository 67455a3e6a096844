"""Exact answers for every row of a table. Each function is also a method of `JunctionTree`."""

from typing import Any, Literal, TypeAlias

import pandas as pd

from beliefnet._arguments import check_choice
from beliefnet._labels import Label
from beliefnet._progress import long_call
from beliefnet.data.sources import check_observational
from beliefnet.errors import warns_once
from beliefnet.inference.engines.choice import Source, engine_for
from beliefnet.tables.columns import Table
from beliefnet.tables.dataset import frame_in

OnUnknown: TypeAlias = Literal["raise", "ignore"]
OnImpossible: TypeAlias = Literal["raise", "nan"]


@warns_once
@long_call
def predict_proba(
    net: Source,
    data: Table,
    target: Label,
    *,
    on_unknown: OnUnknown = "raise",
    on_impossible: OnImpossible = "raise",
    max_size: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """The posterior of `target` for each row, with a column for each of its states.

    Blank cells and nodes without a column are summed out. The target's own column is ignored, as
    are columns that are no nodes. `on_unknown="ignore"` sums out a value that is not one of its
    node's states, and `on_impossible="nan"` gives NaN for a row of probability zero.

    >>> import beliefnet as bn
    >>> patients = pd.DataFrame({"xray": ["yes", "no"], "dysp": ["yes", None]}, index=[7, 3])
    >>> bn.predict_proba(bn.datasets.load_asia(), patients, "lung").round(4)
    lung     yes      no
    7     0.6213  0.3787
    3     0.0012  0.9988
    """
    check_choice("on_impossible", on_impossible, ("raise", "nan"))
    return engine_for(net, max_size).predict_proba(
        cases_in(data), target, on_unknown, on_impossible
    )


@warns_once
@long_call
def predict(
    net: Source,
    data: Table,
    target: Label,
    *,
    on_unknown: OnUnknown = "raise",
    on_impossible: OnImpossible = "raise",
    max_size: int | None = None,
    progress: bool = True,
) -> "pd.Series[Any]":
    """The most probable state of `target` for each row, or its mean if it is continuous.

    Options are as in `predict_proba`.

    >>> import beliefnet as bn
    >>> patients = pd.DataFrame({"xray": ["yes", "no"], "dysp": ["yes", None]})
    >>> bn.predict(bn.datasets.load_asia(), patients, "lung").tolist()
    ['yes', 'no']
    """
    check_choice("on_impossible", on_impossible, ("raise", "nan"))
    return engine_for(net, max_size).predict(cases_in(data), target, on_unknown, on_impossible)


@warns_once
@long_call
def log_likelihood(
    net: Source,
    data: Table,
    *,
    on_unknown: OnUnknown = "raise",
    max_size: int | None = None,
    progress: bool = True,
) -> "pd.Series[float]":
    """The natural log of the probability of each row's filled cells; -inf if it is impossible.

    >>> import beliefnet as bn
    >>> patients = pd.DataFrame({"lung": ["yes", "yes"], "either": [None, "no"]})
    >>> bn.log_likelihood(bn.datasets.load_asia(), patients).round(3).tolist()
    [-2.9, -inf]
    """
    return engine_for(net, max_size).log_likelihood(cases_in(data), on_unknown)


@warns_once
@long_call
def impute(
    net: Source,
    data: Table,
    *,
    on_unknown: OnUnknown = "raise",
    on_impossible: OnImpossible = "raise",
    max_size: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """A copy in which each row's blank cells hold their most probable joint states.

    A continuous cell gets its mean, given the row's filled cells.

    Nodes without a column are summed out, and filled cells never change. Options are as in
    `predict_proba`; with `on_impossible="nan"` an impossible row keeps its blanks.

    >>> import beliefnet as bn
    >>> patients = pd.DataFrame({"lung": ["yes", "no"], "xray": [None, None]})
    >>> bn.impute(bn.datasets.load_asia(), patients)
      lung xray
    0  yes  yes
    1   no   no
    """
    check_choice("on_impossible", on_impossible, ("raise", "nan"))
    return engine_for(net, max_size).impute(cases_in(data), on_unknown, on_impossible)


def cases_in(data: Table) -> pd.DataFrame:
    """A cell that an experiment set would be taken for evidence about its parents."""
    check_observational(data, "an answer for each row", "ask the network from intervene, or ")
    frame: pd.DataFrame = frame_in(data)
    return frame
