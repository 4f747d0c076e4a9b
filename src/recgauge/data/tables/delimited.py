"""Text with separators, and finding the header in any grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

import polars as pl

from recgauge.core.errors import InputError
from recgauge.data import files
from recgauge.data.doubts import Doubt
from recgauge.data.limits import LOOK_AHEAD, MAX_COLUMNS, refuse_too_many, too_sparse
from recgauge.data.tables.manifest import TableSpec
from recgauge.data.tables.names import name_key

_SEPARATORS = ",;\t|"
_UNNAMED = 10
"""A spreadsheet may write thousands of empty columns after the last name. This many are read."""

csv.field_size_limit(2**27)


def read_delimited(
    path: Path, known: set[str], spec: TableSpec
) -> tuple[list[str], pl.DataFrame, int, str, bool]:
    """The column names, the rows below them, the number of the first such row, the separator,
    and whether the file ends inside its last value."""
    text = _plain_lines(files.read_text(path, spec.encoding))
    start = text[: 2**20]
    if start.count("\0") > len(start) / 10 or start.startswith(("PK\3\4", "%PDF", "\x1f")):
        raise InputError(
            f"{path} is not a text file. Save it as CSV (UTF-8), fix its suffix, or state its "
            'encoding in dataset.toml, such as encoding = "utf-16-le".'
        )
    text = text.replace("\0", "")
    separator, header, names = find_layout(start, known, spec.separator, spec.header_row)
    if not any(map(str.strip, names)):
        raise InputError(f"{path} is empty, or has no row of column names.")
    names = names[: max(n for n, name in enumerate(names) if name) + _UNNAMED]
    refuse_too_many(path, "columns", len(names) - _UNNAMED, MAX_COLUMNS)
    if too_sparse(len(names) * text.count("\n"), len(text)):
        raise InputError(f"{path} has far more column names than values. Delete the empty columns.")
    schema = {str(number): pl.String for number in range(len(names))}
    open_end, body = not text.endswith(("\n", '"', separator)), None
    if spec.quotes is False or '"' not in text:
        content, text = text.encode(), ""  # A large file is held only once.
        if (body := _split_unquoted(content, separator, header + 1, schema)) is None:
            text = content.decode()
    if body is None:
        body = _split_quoted(path, text, separator, header + 1, schema, spec.quotes)
    return names, body, header + 2, separator, open_end


def find_layout(
    start: str, known: set[str], separator: str | None = None, header_row: int | None = None
) -> tuple[str, int, list[str]]:
    """The separator, the number of rows above the header, and the header."""
    start = _plain_lines(start).replace("\0", "")
    separator = separator or max(
        _SEPARATORS, key=lambda s: _separator_score(_first_rows(start, s), known)
    )
    sample = _first_rows(start, separator)
    header = header_row - 1 if header_row else find_header(sample, known)
    return separator, header, sample[header] if header < len(sample) else []


def _plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _first_rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return list(islice(rows, LOOK_AHEAD))


def _separator_score(rows: list[list[str]], known: set[str]) -> tuple[int, int, int]:
    """How well a separator explains some rows: names found, rows of one width, that width."""
    widths = Counter(len(row) for row in rows if row)
    width = max(widths, key=lambda w: (widths[w], w), default=1)
    return most_known(rows, known), widths[width] if width > 1 else 0, width


def _known_count(row: Sequence[Any], known: set[str]) -> int:
    return len({name_key(cell) for cell in row} & known)


def most_known(rows: Sequence[Sequence[Any]], known: set[str]) -> int:
    return max((_known_count(row, known) for row in rows), default=0)


def find_header(rows: Sequence[Sequence[Any]], known: set[str]) -> int:
    """The row with the most expected names, or else the first that is as full as the data."""
    if (best := most_known(rows, known)) >= 2:
        return next(n for n, row in enumerate(rows) if _known_count(row, known) == best)
    filled = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    usual = median_high([count for count in filled if count] or [1])
    for number, (row, count) in enumerate(zip(rows, filled, strict=True)):
        after_index_column = count > 1 and not row[0]
        if count + after_index_column >= usual:
            return number
    return 0


def _split_unquoted(content: bytes, separator: str, skip: int, schema: Any) -> pl.DataFrame | None:
    """The quick way. None leaves the file to the parser that can say what is wrong."""
    try:
        return pl.read_csv(
            content,
            separator=separator,
            has_header=False,
            skip_lines=skip,
            quote_char=None,
            schema=schema,
        )
    except (pl.exceptions.PolarsError, ValueError):
        return None


def _split_quoted(
    path: Path, text: str, separator: str, skip: int, schema: Any, quotes: bool | None
) -> pl.DataFrame:
    padded = re.compile(rf'(?<=[^"{re.escape(separator)}])" +(?={re.escape(separator)}|$)')
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
    lines = (padded.sub('"', line) if '" ' in line else line for line in lines)
    quoting: Any = csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    width, parts, batch, last_line = len(schema), [], [], skip
    try:
        for row in islice(reader, skip, None):
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {reader.line_num}: {len(row)} values under {width} column "
                    f"names. Put double quotes around any value that contains {separator!r}."
                )
            if (
                reader.line_num > last_line + 1
                and not quotes
                and _holds_rows(row, separator, width)
            ):
                raise Doubt(
                    f"{path}, line {last_line + 1}: a double quote opens a value that runs to line "
                    f"{reader.line_num}, over what look like rows. Do quotes enclose values here?",
                    "quotes",
                    False,
                    True,
                )
            batch.append(row[:width] + [""] * (width - len(row)))
            last_line = reader.line_num
            if len(batch) == 100_000:
                parts.append(pl.DataFrame(batch, schema=schema, orient="row"))
                batch = []
    except csv.Error:
        raise Doubt(
            f"{path}, line {last_line + 1}: a quoted value does not end properly. Close the quote, "
            'and write any " inside it as "". Or are all quotes in this file just text?',
            "quotes",
            False,
        ) from None
    return pl.concat([*parts, pl.DataFrame(batch, schema=schema, orient="row")])


def _holds_rows(row: list[str], separator: str, width: int) -> bool:
    """Whether each line of a row is as wide as the table. In prose, a space follows a comma."""
    lines = separator.join(row).replace(", ", " ").replace("; ", " ").split("\n")
    widths = [line.count(separator) + 1 for line in lines if line]
    return len(widths) > 1 and min(widths) >= width > 1
