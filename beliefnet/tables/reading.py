"""Reading a table from a file, as people and spreadsheets save them."""

import dataclasses
import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from beliefnet._arguments import check_choice
from beliefnet._files import FilePath, read_whole
from beliefnet._labels import check_known
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.errors import ArgumentError, DataError
from beliefnet.tables.arff import is_arff, read_arff
from beliefnet.tables.cells import tidy
from beliefnet.tables.delimited import find_layout
from beliefnet.tables.doubts import report
from beliefnet.tables.headers import check_header, column_names, doubts_about_footer
from beliefnet.tables.options import ReadOptions
from beliefnet.tables.row_names import as_index
from beliefnet.tables.splitting import split_cells
from beliefnet.tables.text_columns import typed_table, usual_decimal, with_blanks
from beliefnet.tables.workbooks import EXCEL, PARQUET, read_parquet, sheet_text


class _Default(tuple[str, ...]):
    """Tells the default of `missing` from the same marks given by a caller."""


_USUAL_BLANKS = _Default(("", "?"))


@long_call
def read_table(
    path: FilePath,
    *,
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    header: bool | Literal["force"] = True,
    missing: Iterable[str] = _USUAL_BLANKS,
    decimal: str | None = None,
    sheet: str | None = None,
    row_names: bool | None = None,
    as_text: Iterable[str] = (),
    progress: bool = True,
) -> pd.DataFrame:
    """Read delimited text or ARFF (also as ``.gz``), an Excel workbook or a Parquet file.

    A column of numbers comes back as numbers, and any other as the labels written in it: ``None``,
    ``NA`` and ``007`` are states. Empty cells and those in `missing` are blank. Unless `missing` is
    given, so are ``NA``, ``NaN``, ``null``, ``.``, ``*`` and their like among numbers. Spaces
    around cells, empty rows and columns, and a title above the header are passed over.

    `separator` and `decimal` are found from the text unless they are given; ``" "`` is any run of
    spaces and tabs. `encoding` is never guessed. With ``header=False`` the columns are named
    ``column_1`` and so on; ``"force"`` takes the first row for names even if it looks like data.
    `sheet` names a workbook's sheet, by default the first that holds a table. `row_names` says
    whether the first column names the rows, by default if it is as R writes them. The columns in
    `as_text` stay labels, whatever they spell.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "melons.csv")
    ...     _ = path.write_text("Harvest\\n\\nplot;density;seeds\\n007;0,697;12\\n012;0,774;?\\n")
    ...     read_table(path)
      plot  density  seeds
    0  007    0.697     12
    1  012    0.774   <NA>
    """
    if not isinstance(path, str | PathLike):
        raise ArgumentError(f"path must be the name of a file; got {type(path).__name__}")
    check_choice("header", header, (True, False, "force"))
    check_choice("decimal", decimal, (None, ".", ","))
    check_choice("row_names", row_names, (None, True, False))
    options = ReadOptions(
        separator=_checked_separator(separator),
        header=header,
        blanks=frozenset(str(mark).strip() for mark in _several(missing)),
        finds_blanks=isinstance(missing, _Default),
        decimal=decimal,
        row_names=row_names,
        as_text=frozenset(map(str, _several(as_text))),
    )
    file = Path(path).expanduser()
    if sheet is not None and file.suffix.lower() not in EXCEL:
        raise ArgumentError(f"sheet is for Excel workbooks; got {sheet!r} for {file.name}")
    doubts: list[str] = []
    try:
        table = _read(file, encoding, sheet, options, doubts)
        check_known(sorted(options.as_text), table.columns, "column")
    except (DataError, pd.errors.ParserError) as error:
        raise DataError(f"{file}: {error}") from None
    report(doubts)
    return table


def _read(
    file: Path, encoding: str, sheet: str | None, options: ReadOptions, doubts: list[str]
) -> pd.DataFrame:
    if file.suffix.lower() in PARQUET:
        return read_parquet(file, options, doubts)
    if file.suffix.lower() in EXCEL:
        text = sheet_text(file, sheet, doubts)
        return _read_delimited(text, True, dataclasses.replace(options, separator="\t"), doubts)
    text, name = _read_text(file, encoding), file.name.lower().removesuffix(".gz")
    if name.endswith(".arff") or is_arff(text):
        return read_arff(text, options)
    return _read_delimited(text, name.endswith((".csv", ".tsv")), options, doubts)


def _checked_separator(separator: object) -> str | None:
    if separator == r"\t":  # as a shell passes it
        return "\t"
    if separator is None or (
        isinstance(separator, str)
        and len(separator) == 1
        and separator.isascii()
        and separator not in '"\r\n\0'
    ):
        return separator
    raise ArgumentError(f"separator must be one character, such as ',' or ';'; got {separator!r}")


def _read_text(file: Path, encoding: str) -> str:
    remedy = "set `encoding` to the one it was saved in, such as 'cp1252', 'gbk' or 'utf-16'"
    try:
        text = io.TextIOWrapper(io.BytesIO(read_whole(file, DataError)), encoding).read()
    except (LookupError, TypeError):
        raise ArgumentError(f"encoding must name a text encoding; got {encoding!r}") from None
    except UnicodeError as error:
        raise DataError(f"this is not {encoding} text ({error}); {remedy}") from None
    if "\0" in text:
        raise DataError(f"this is not {encoding} text (it holds zero bytes); {remedy}")
    return text.removeprefix("\ufeff")


def _read_delimited(
    text: str, is_csv: bool, options: ReadOptions, doubts: list[str]
) -> pd.DataFrame:
    layout = find_layout(text, is_csv, options, doubts)
    cells = split_cells(layout, options)
    index = as_index(cells[0]) if layout.has_row_names else cells.index
    written = dict(enumerate(map(tidy, layout.header.cells if layout.header else ())))
    titles = {i: written.get(i, "") for i in range(layout.has_row_names, layout.width)}
    titles = {i: title for i, title in titles.items() if title or cells[i].count()}
    cells = pd.DataFrame(
        {i: with_blanks(cells[i], options, layout.has_bare_blanks) for i in counted(titles)},
        copy=False,
    )
    if layout.header and options.header != "force":
        check_header(layout.header.line, titles, cells)
    columns = {name: cells[i] for i, name in column_names(titles).items()}
    table = typed_table(columns, usual_decimal(layout.separator), options, doubts)
    table.index = index
    doubts += doubts_about_footer(table)
    return table


def _several(marks: object) -> Iterable[object]:
    if isinstance(marks, Iterable) and not isinstance(marks, str):
        return marks
    return () if marks is None else (marks,)
