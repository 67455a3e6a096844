"""Where the table lies in delimited text, and its cells."""

import io
from typing import Any, NamedTuple

import pandas as pd

from beliefnet._parallel import checkpoint
from beliefnet.errors import DataError
from beliefnet.tables.options import ReadOptions
from beliefnet.tables.row_names import (
    header_leaves_room_for_row_names,
    header_skips_row_names,
    is_one_name_short,
)
from beliefnet.tables.rows import (
    WHITESPACE,
    Row,
    all_rows,
    check_quotes,
    check_rows,
    first_rows,
    is_plain_grid,
)
from beliefnet.tables.separators import find_separator
from beliefnet.tables.titles import refuse_counts, without_title

_SAMPLE_CHARACTERS = 1 << 21
_CELLS_AT_ONCE = 1 << 22  # so that Ctrl-C lands


class Layout(NamedTuple):
    """A table in a text whose rows are known to line up."""

    separator: str
    header: Row | None
    sample: list[Row]  # the first rows of `body`
    body: bytes
    width: int
    has_row_names: bool
    has_bare_blanks: bool  # R quotes all text, so an NA without quotes is no label

    def split(self, **options: Any) -> pd.DataFrame:
        """The cells below the header. `options` go to pandas."""
        reader = pd.read_csv(
            io.BytesIO(self.body),
            sep=r"\s+" if self.separator == WHITESPACE else self.separator,
            names=range(self.width),
            skipinitialspace=True,
            keep_default_na=False,
            chunksize=1 + _CELLS_AT_ONCE // self.width,
            **options,
        )
        pieces = []
        with reader:
            for piece in reader:
                checkpoint()
                pieces.append(piece)
        return pd.concat(pieces)


def find_layout(text: str, is_csv: bool, options: ReadOptions, doubts: list[str]) -> Layout:
    text = text if text.endswith("\n") else text + "\n"
    head = io.StringIO(text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]).readlines()
    if options.header != "force":
        refuse_counts(head)
    separator = options.separator or find_separator(head, is_csv, options.header, doubts)
    rows = first_rows(head, separator)
    if not (options.header and _skips_row_names(rows, separator, options)):
        rows = without_title(rows, options.header, doubts)
    header, sample = (rows[0], rows[1:]) if options.header and rows else (None, rows)
    if not sample:
        for row in all_rows(head, separator):
            check_quotes(row, separator)
        raise DataError("there are no rows" + (" below the column names" if rows else ""))

    has_row_names = has_bare_blanks = False
    if header:
        has_bare_blanks = _quotes_only_text(header, sample, separator) and '"NA"' not in text
        if has_row_names := _skips_row_names(rows, separator, options):
            header = header._replace(cells=["", *header.cells])
        has_row_names |= header_leaves_room_for_row_names(header, sample)
    if options.row_names is not None:
        has_row_names = options.row_names

    body = text.split("\n", sample[0].line - 1)[-1].encode(errors="replace")
    width = len((header or sample[0]).cells)
    # pandas would pad a short row, and make one cell of all that two stray quotes enclose.
    if len(rows[0].lines) > 1 or not is_plain_grid(body, separator, width):
        width = check_rows(io.StringIO(text).readlines(), separator, header, sample[0], doubts)
    return Layout(separator, header, sample, body, width, has_row_names, has_bare_blanks)


def _skips_row_names(rows: list[Row], separator: str, options: ReadOptions) -> bool:
    return is_one_name_short(rows) if options.row_names else header_skips_row_names(rows, separator)


def _quotes_only_text(header: Row, sample: list[Row], separator: str) -> bool:
    return header.is_quoted(separator) and 2 * sum('"' in r.lines[0] for r in sample) > len(sample)
