"""Splitting delimited text into columns of text, and of floats where that is safe and quicker."""

import contextlib
from collections.abc import Collection
from itertools import zip_longest

import numpy as np
import pandas as pd

from beliefnet._parallel import counted
from beliefnet.errors import DataError
from beliefnet.tables.cells import COMMON_BLANKS, decimal_marks, tidy
from beliefnet.tables.delimited import Layout
from beliefnet.tables.options import ReadOptions
from beliefnet.tables.text_columns import text_column, usual_decimal

# Text is parsed once for each distinct cell, which is slow only where cells rarely repeat.
_MANY_IN_SAMPLE = 100
_MOST_DECIMALS_IN_CODE = 3
# Before 3.1 pandas may get a float's last digit wrong unless told not to; later it warns if told.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def split_cells(layout: Layout, options: ReadOptions) -> pd.DataFrame:
    """The rows that are not empty, as text but for columns of measurements, which are floats."""
    decimal = options.decimal or usual_decimal(layout.separator)
    blanks = {"", *options.blanks, *(COMMON_BLANKS if options.finds_blanks else ())}
    if measured := _measured_columns(layout, blanks, decimal, options.as_text):
        types = dict.fromkeys(range(layout.width), object) | dict.fromkeys(measured, float)
        marks = dict.fromkeys(measured, blanks)
        with contextlib.suppress(ValueError):  # some later cell is no plain number
            cells = layout.split(dtype=types, decimal=decimal, na_values=marks, **_EXACT)
            # Floats do not tell an empty row, which goes, from a row of marks, which stays.
            if len(filled := _filled_rows(cells)) == len(cells):
                return filled
    if (filled := _filled_rows(layout.split(dtype=object))).empty:
        raise DataError("there are no rows")
    return filled


def _measured_columns(
    layout: Layout, blanks: set[str], decimal: str, as_text: Collection[str]
) -> list[int]:
    names = dict(enumerate(map(tidy, layout.header.cells if layout.header else ())))
    if decimal == layout.separator or not set(as_text) <= set(names.values()):
        return []
    samples = zip_longest(*(row.cells for row in layout.sample), fillvalue="")
    measured = {
        i: texts
        for i, texts in enumerate(set(map(str.strip, cells)) - blanks for cells in samples)
        if len(texts) > _MANY_IN_SAMPLE and decimal_marks(texts) == {decimal}
        if names.get(i) not in as_text and (i or not layout.has_row_names)
    }
    # Only as text can 250.10 be told from 250.1, or 1,200 from 1,2.
    codes = [i for i, texts in measured.items() if _may_be_codes(texts, decimal)]
    if codes and _has_padded_fraction(layout.body, decimal):
        return [i for i in measured if i not in codes]
    return list(measured)


def _may_be_codes(texts: set[str], decimal: str) -> bool:
    """Measurements have many decimals, or always the same two or more."""
    lengths = {len(text.partition(decimal)[2]) for text in texts}
    return max(lengths) <= _MOST_DECIMALS_IN_CODE and (len(lengths) > 1 or lengths == {1})


def _has_padded_fraction(body: bytes, decimal: str) -> bool:
    """Whether some number ends in a zero that is its second or third decimal."""
    text = np.frombuffer(body, np.uint8)
    is_mark, is_digit = text == ord(decimal), (text >= ord("0")) & (text <= ord("9"))
    is_last_zero = (text[3:-1] == ord("0")) & ~is_digit[4:]
    return bool((is_last_zero & is_digit[2:-2] & (is_mark[1:-3] | is_mark[:-4])).any())


def _filled_rows(cells: pd.DataFrame) -> pd.DataFrame:
    columns = {
        i: c if c.dtype == float else text_column(c) for i, c in counted(list(cells.items()))
    }
    return pd.DataFrame(columns, copy=False).dropna(how="all", ignore_index=True)
