"""Writing a table so that spreadsheets show its labels as text and `read_table` gets them back."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from beliefnet._files import FilePath, write_whole
from beliefnet._labels import Label, label_index, plain
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.errors import DataError, TooLargeError
from beliefnet.tables.cells import blanks_among_numbers, escape
from beliefnet.tables.columns import Column, Table, columns_of, distinct_values
from beliefnet.tables.dataset import Dataset, frame_in
from beliefnet.tables.workbooks import EXCEL, PARQUET, require

_MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS, _MAX_SHEET_CELL = 2**20, 2**14, 2**15 - 1
_ROWS_AT_ONCE = 10_000
_BLANK_ROW = "?"  # a row of empty cells would be passed over when read


@long_call
def write_table(data: Table, path: FilePath, *, progress: bool = True) -> None:
    """Write a table in the format that the suffix names.

    That is ``.xlsx``, ``.parquet``, ``.tsv``, or else CSV; text may end in ``.gz`` too. An index
    that is named, has several levels or is not of integers is written as the first columns. A
    failure leaves an older file as it was.

    >>> import pathlib, tempfile, beliefnet as bn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rows.csv.gz")
    ...     write_table(pd.DataFrame({"formula": ["=1+1", "none"]}), path)
    ...     bn.read_table(path)["formula"].tolist()
    ['=1+1', 'none']
    """
    if isinstance(data, Dataset) and (data.weights is not None or data._forced):
        raise DataError(
            "the file would lose this Dataset's weights or interventions",
            remedy="write them as a column, as in data.frame.assign(n=data.weights)",
        )
    data, name = frame_in(data), Path(path).name.lower()
    if name.endswith(PARQUET):
        content = _parquet(_with_index(data))
    elif name.endswith(".xlsx"):
        content = _workbook(_with_index(data))
    elif name.endswith(EXCEL):
        raise DataError(f"cannot write {Path(path).suffix} files; use .xlsx or .csv")
    else:
        is_tsv = name.removesuffix(".gz").endswith((".tsv", ".tab"))
        text = csv_text(data, "\t" if is_tsv else ",")
        # Without a byte-order mark Excel reads the file in the local code page.
        content = text.encode("utf-8" if text.isascii() else "utf-8-sig")
    write_whole(path, content)


def csv_text(data: pd.DataFrame, separator: str = ",") -> str:
    """A table as CSV. A label that a spreadsheet would run as a formula gets an apostrophe.

    >>> print(csv_text(pd.DataFrame({"=sum": ["@a", None], "n": [-1, 2]})), end="")
    '=sum,n
    '@a,-1
    ,2
    """
    data = _with_index(data)
    columns = columns_of(data)
    # Other separators are quoted too, or a spreadsheet set to one would start a cell after it.
    # Where there is none, a reader could take a space or a bar for it.
    special = f'{separator},;\t"\r\n' + (" |" if len(columns) == 1 else "")
    cells = [_column_text(name, column, special) for name, column in counted(columns.items())]
    if cells:
        cells[0][data.isna().all(axis=1).to_numpy()] = _BLANK_ROW
    rows = [separator.join(_cell_text(name, special) for name in columns)]
    for first in counted(range(0, len(data), _ROWS_AT_ONCE)):
        some = (column[first : first + _ROWS_AT_ONCE].tolist() for column in cells)
        rows += map(separator.join, zip(*some, strict=True))
    return "\n".join(rows) + "\n"


def _with_index(data: pd.DataFrame) -> pd.DataFrame:
    """The table with its index as columns, unless that only numbers the rows."""
    columns, index = columns_of(data), data.index
    if index.names == [None] and (index.empty or index.inferred_type == "integer"):
        return data
    levels: dict[Label, Any] = {}
    for position, name in enumerate(index.names):
        labels = index.get_level_values(position)
        if name in columns and labels.equals(pd.Index(columns[name])):
            continue  # as after set_index(drop=False)
        if name is None:
            name = "index" if index.nlevels == 1 else f"level_{position}"
        while str(name) in map(str, [*columns, *levels]):
            name = f"{name}_"
        levels[name] = labels.array
    cells = [*levels.values(), *(column.array for column in columns.values())]
    return pd.DataFrame(dict(enumerate(cells))).set_axis(label_index([*levels, *columns]), axis=1)


def _column_text(name: Label, column: Column, special: str) -> Any:
    codes, values = distinct_values(name, column)
    if column.dtype.kind in "iuf":
        texts = list(map(str, values))
    else:
        blanks = _taken_for_blanks(column)
        texts = [_cell_text(value, special, blanks) for value in values]
    return np.array([*texts, ""], dtype=object)[codes]


def _taken_for_blanks(column: Column) -> list[str]:
    """The labels, such as NA beside 1 and 2, that reading would turn into blank cells."""
    if column.dtype.kind in "iuf":
        return []
    return blanks_among_numbers(list(map(str, column.dropna().unique())))


def _cell_text(value: Label, special: str, blanks: Collection[str] = ()) -> str:
    text = escape(str(value), blanks)
    if any(character in text for character in special):
        return '"' + text.replace('"', '""') + '"'
    return text


def _parquet(data: pd.DataFrame) -> bytes:
    require("pyarrow")
    columns = {str(name): _storable(column) for name, column in columns_of(data).items()}
    return pd.DataFrame(columns).to_parquet(index=False)


def _storable(column: Column) -> Column:
    """Arrow takes one type a column, and reads back no categories of intervals."""
    values: Any = column.cat.categories if column.dtype == "category" else column
    if pd.api.types.infer_dtype(values).startswith(("mixed", "interval", "unknown", "string")):
        texts = column.astype("category").map(_typed_text, na_action="ignore")
        # A Categorical of text keeps its order and its unused states.
        return (
            texts
            if column.dtype == "category" and not all(isinstance(v, pd.Interval) for v in values)
            else texts.astype(object)
        )
    return column


def _workbook(data: pd.DataFrame) -> bytes:
    openpyxl = require("openpyxl")
    columns = columns_of(data)
    if len(data) >= _MAX_SHEET_ROWS or len(columns) > _MAX_SHEET_COLUMNS:
        raise TooLargeError(
            f"a sheet holds {_MAX_SHEET_ROWS - 1:,} rows of {_MAX_SHEET_COLUMNS:,} columns, and "
            f"this table has {len(data):,} of {len(columns):,}; write .csv or .parquet"
        )
    book = openpyxl.Workbook()
    rows = data.astype(object).where(data.notna(), None).to_numpy().tolist()
    blanks = list(map(_taken_for_blanks, columns.values()))
    for number, row in enumerate(counted([list(columns), *rows]), 1):
        if all(value is None for value in row):
            book.active.cell(number, 1, _BLANK_ROW)
        for position, value in enumerate(map(plain, row), 1):
            if value is not None:
                _fill(book.active.cell(number, position), value, blanks[position - 1])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fill(cell: Any, value: Label, blanks: Collection[str]) -> None:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 10**15:
        cell.value = str(value)  # openpyxl would keep only 16 of a float's 17 digits
        cell.data_type = "n"
        return
    text = str(value)
    if len(text) > _MAX_SHEET_CELL or require("openpyxl.cell.cell").ILLEGAL_CHARACTERS_RE.search(
        text
    ):
        raise DataError(f"a workbook cannot hold the label {text[:80]!r}; write .csv or .parquet")
    cell.value = escape(text, blanks) if text in blanks else _typed_text(text)
    cell.data_type = "s"  # not a formula, whatever it starts with


def _typed_text(label: Label) -> str:
    """Where cells have types no formula runs, so only what reading would change is escaped."""
    text = str(label)
    return escape(text) if text.startswith(("'", "?")) else text
