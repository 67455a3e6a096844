"""The edges of one node's bins as text, with no more digits than it takes to tell them apart."""

import math
from collections.abc import Collection
from decimal import Decimal
from itertools import pairwise
from typing import Any

import pandas as pd

_TYPED_DIGITS = 4  # an edge this short was probably chosen, and is never rounded
_LONE_DIGITS = 4  # of an edge that has no other to be told from
_COUNTS = 10**9  # below this, an edge may well part whole numbers: ages, years, incomes
_GROUPED = 10_000  # from here on, digits go in threes
_CLOCKS = ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S")


def edge_texts(edges: Collection[Any]) -> dict[Any, str]:
    """Each of these finite numbers, dates or durations. No two get the same text."""
    dates = sorted(edge for edge in edges if isinstance(edge, pd.Timestamp))
    spans = [edge for edge in edges if isinstance(edge, pd.Timedelta)]
    numbers = sorted(set(edges).difference(dates, spans))
    return {
        **dict(zip(numbers, _numbers(numbers), strict=True)),
        **dict(zip(dates, _dates(dates), strict=True)),
        **{own: str(own).removesuffix(" 00:00:00").removeprefix("0 days ") for own in spans},
    }


def _numbers(edges: list[Any]) -> list[str]:
    exact = [Decimal(str(edge)) for edge in edges]
    gaps = [None, *(high - low for low, high in pairwise(exact)), None]
    nearest = (min(filter(None, pair), default=None) for pair in pairwise(gaps))
    return [_written(_shortened(edge, gap)) for edge, gap in zip(exact, nearest, strict=False)]


def _shortened(edge: Decimal, gap: Decimal | None) -> Decimal:
    """To two digits of itself and of the `gap` to the next edge, but not past a whole number."""
    if len(edge.normalize().as_tuple().digits) <= _TYPED_DIGITS:
        return edge
    if gap is None:
        place = edge.adjusted() + 1 - _LONE_DIGITS
    elif abs(edge) < gap.scaleb(-12):
        return Decimal(0)  # but for a rounding error
    else:
        place = min(edge.adjusted(), gap.adjusted()) - 1
    if abs(edge) < _COUNTS or place <= 0:
        place = min(place, 0)
        # 29.5 must not read as 30, which lies on its other side.
        while not math.isclose(edge, short := round(edge, -place), rel_tol=1e-14) and not short % 1:
            place -= 1
    return round(edge, -place)


def _written(number: Decimal) -> str:
    number = number.normalize() if number else Decimal(0)
    size, digits = number.adjusted(), len(number.as_tuple().digits)
    if size < -4 or size - digits >= 6:
        text = f"{number:e}".replace("e+", "e")
    else:
        text = f"{number:,f}" if abs(number) >= _GROUPED else f"{number:f}"
    return text.replace("-", "\N{MINUS SIGN}")  # a hyphen would run into the dash of a range


def _dates(edges: list[pd.Timestamp]) -> list[str]:
    """The time of day is left out where it is midnight, or a small part of every bin."""
    least = min((late - early for early, late in pairwise(edges)), default=pd.Timedelta(0))
    for clock, unit in zip(_CLOCKS, ("1D", "1min", "1s"), strict=True):
        times = (edge.tz_localize(None) for edge in edges)
        if least >= 10 * pd.Timedelta(unit) or all(own == own.floor(unit) for own in times):
            return [edge.strftime(clock) for edge in edges]
    return list(map(str, edges))
