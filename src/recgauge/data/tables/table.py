"""Opening a file of any table format as cells under column names, without its stray rows."""

import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from recgauge.core.errors import InputError
from recgauge.core.text import well_formed
from recgauge.data import files, limits
from recgauge.data.doubts import Doubt
from recgauge.data.limits import LOOK_AHEAD, MAX_COLUMNS, MAX_EVENTS, refuse_too_many
from recgauge.data.sheet_sizes import refuse_large_workbook
from recgauge.data.tables.delimited import find_header, most_known, read_delimited
from recgauge.data.tables.manifest import TableSpec
from recgauge.data.tables.names import name_key

DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".psv", ".inter", ".item", ".user")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
RECORDS = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")

_FOOTER = r"(?i)^((grand |sub)?totals?|sum|end of \w+|\(?\d+ (rows?|records?)\b.*)\s*:?$"
_NOTE = r"^\W+$|^#|\S+ \S+ \S"
_ROW = "\0row"


@dataclass(frozen=True)
class RawTable:
    """Cells are trimmed text, unless the format has types of its own."""

    place: str
    cells: pl.DataFrame
    rows: pl.Series
    """Each row's number, as a spreadsheet would show it."""
    separator: str = ""
    stray_rows: int = 0
    """Totals, closing notes and repeats of the header, which were left out."""
    open_end: bool = False
    """Whether the file ends inside the last row, with no line break, as a cut-off file does."""
    platform: str = ""
    """The platform whose export this is, once its reader has made the lists and categories."""
    public: tuple[str, ...] = ()
    """Columns that the platform shows to customers, whatever their names."""


def read_table(path: Path, expected: Collection[str] = ()) -> pl.DataFrame:
    """A CSV, TSV, Excel, JSON or Parquet file as text, with null for an empty cell.

    `expected` column names help to find the header. Lists are joined with `|`.
    """
    cells = open_table(path, expected).cells
    return cells.select(as_text(column) for column in cells)


def open_table(
    path: Path, expected: Collection[str] = (), spec: TableSpec | None = None, prose: str = ""
) -> RawTable:
    """The column named `prose` holds sentences, so a last row with only that is no closing note."""
    spec = spec or TableSpec(file=path.name)
    known = {name_key(name) for name in expected}
    kind = format_of(path)
    if kind in RECORDS:
        records = _inner_records(files.read_records(path, spec.encoding), known)
        return table_from(_from_records(path, records, spec.ignore), str(path), prose)
    if kind in PARQUET:
        with _parquet(path) as table:
            refuse_too_many(path, "rows", table.select(pl.len()).collect().item(), MAX_EVENTS)
            frame = _in_one_piece(table.collect())
        return table_from(frame, str(path), prose)
    if kind in WORKBOOKS:
        name, grid = _choose_sheet(path, spec.sheet, known)
        header = (spec.header_row or find_header(grid.head(LOOK_AHEAD).rows(), known) + 1) - 1
        names = grid.row(header) if header < grid.height else ()
        return _with_header(
            f"{path}, sheet '{name}'", names, grid[header + 1 :], header + 2, prose=prose
        )
    labels, body, first_row, separator, open_end = read_delimited(path, known, spec)
    return _with_header(
        str(path), labels, _in_one_piece(body), first_row, separator, open_end, prose
    )


def least_rows(path: Path) -> int:
    """How many rows a table is sure to have, found without holding it."""
    if format_of(path) in PARQUET:
        with _parquet(path) as table:
            return table.select(pl.len()).collect().item()
    return 0 if format_of(path) in (*WORKBOOKS, ".json") else files.count_rows(path) - LOOK_AHEAD


def table_from(frame: pl.DataFrame, place: str, prose: str = "") -> RawTable:
    while nested := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    refuse_too_many(place, "columns", frame.width, MAX_COLUMNS)
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
    return _with_header(place, frame.columns, frame, 1, prose=prose)


def format_of(path: Path) -> str:
    return Path(files.plain_name(path)).suffix.lower()


def is_table(path: Path) -> bool:
    return path.is_file() and format_of(path) in DELIMITED + WORKBOOKS + RECORDS + PARQUET


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():  # whole ids turn into floats wherever one is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.List(pl.String):
        return column.list.join("|").replace("", None)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        texts = [cell_text(value) for value in column.to_list()]
        return pl.Series(column.name, texts, dtype=pl.String)
    return column.cast(pl.String)


def sheet_names(path: Path) -> list[str]:
    with _workbook(path) as book:
        return list(book.sheet_names)


def cell_text(value: object) -> str | None:
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers, from pandas
        value = value.tolist()
    if isinstance(value, list) and not any(isinstance(part, dict | list) for part in value):
        return "|".join(filter(None, map(cell_text, value))) or None
    if isinstance(value, dict | list | bool):
        return well_formed(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, float):
        return None if value != value else repr(value).removesuffix(".0")
    return None if value is None else well_formed(str(value))


def _inner_records(records: list[dict[str, Any]], known: set[str]) -> list[dict[str, Any]]:
    """The list in an answer such as `{"count": 2, "products": [...]}`."""
    if len(records) == 1 and most_known([list(records[0])], known) < 2:
        lists = [value for value in records[0].values() if isinstance(value, list) and value]
        if len(lists) == 1 and all(isinstance(record, dict) for record in lists[0]):
            return lists[0]
    return records


def _from_records(path: Path, records: list[dict[str, Any]], ignored: list[str]) -> pl.DataFrame:
    """A column for each key, and for each key of an object within, as `size.cm`."""
    rows = [dict(_flattened(record, ignored)) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > MAX_COLUMNS or limits.too_sparse(len(names) * len(rows), sum(map(len, rows))):
        widest, count = Counter(name.partition(".")[0] for name in names).most_common(1)[0]
        problem = f"{path} has {len(names):,} different keys, too many for one table."
        if 10 * count < len(names):
            raise InputError(f"{problem} Export fewer fields.")
        question = f"{problem} May '{widest}', which holds {count:,} of them, be left out?"
        raise Doubt(question, "ignore", [*ignored, widest])
    columns = {well_formed(name): [cell_text(row.get(name)) for row in rows] for name in names}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def _flattened(record: dict[str, Any], ignored: list[str], prefix: str = "") -> Iterator[Any]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix + key not in ignored:
            yield from _flattened(value, ignored, f"{prefix}{key}.")
        else:
            yield prefix + key, None if isinstance(value, dict) else value


def _in_one_piece(frame: pl.DataFrame) -> pl.DataFrame:
    """Polars would join the pieces of all columns at once, and hold a large log twice."""
    for number in range(frame.width):
        frame.replace_column(number, frame.to_series(number).rechunk())
    return frame


@contextmanager
def _parquet(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(io.BytesIO(files.read_bytes(path)))
    except (pl.exceptions.PolarsError, OSError):
        raise InputError(f"{path} is not a complete Parquet file. Save it again.") from None


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import fastexcel

    with files.reading(path):  # some formats are loaded whole as soon as they are opened
        refuse_large_workbook(path, content := files.read_bytes(path))
    try:
        yield fastexcel.read_excel(content)
    except fastexcel.FastExcelError:
        raise InputError(
            f"{path} is not a workbook that can be opened. Save it again as .xlsx or .csv, "
            "without a password."
        ) from None


def _sheets(path: Path) -> dict[str, pl.DataFrame]:
    with _workbook(path) as book:
        options = {"header_row": None, "skip_rows": 0, "dtypes": "string"}
        sheets = [book.load_sheet(name, **options) for name in book.sheet_names]
        return {s.name: s.to_polars() for s in sheets if s.height and s.visible == "visible"}


def _choose_sheet(path: Path, wanted: str | None, known: set[str]) -> tuple[str, pl.DataFrame]:
    sheets = _sheets(path)
    if not sheets:
        raise InputError(f"{path} is empty.")
    if wanted is None:
        scores = {n: most_known(g.head(LOOK_AHEAD).rows(), known) for n, g in sheets.items()}
        found = [name for name in sheets if scores[name] == max(scores.values())]
    else:
        found = [name for name in sheets if name_key(name) == name_key(wanted)]
    if len(found) != 1:
        question = f"{path} has the sheets {', '.join(sheets)}. Which one holds the table?"
        raise Doubt(question, "sheet", *(found or sheets))
    return found[0], sheets[found[0]]


def _with_header(
    place: str,
    header: Sequence[Any],
    body: pl.DataFrame,
    first_row: int,
    separator: str = "",
    open_end: bool = False,
    prose: str = "",
) -> RawTable:
    columns: dict[str, pl.Series] = {}
    for number, (label, column) in enumerate(zip(header, map(_trimmed, body), strict=False), 1):
        name = " ".join(str(label or "").replace("\ufeff", "").split())
        if not name or re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", name):
            if number == 1 or column.null_count() == len(column):  # a frame's index, or a margin
                continue
            name = f"column {number}"
        if name == "*" or name.startswith("^"):  # Polars would read these as patterns
            name = f"({name})"
        if name in columns and not columns[name].equals(column):
            raise InputError(f"{place} has two columns named '{name}'. Rename one of them.")
        columns[name] = column
    if not columns:
        raise InputError(f"{place} is empty, or has no row of column names.")
    cells = pl.DataFrame(columns).with_row_index(_ROW, first_row)
    cells = _without_rows(cells, pl.all_horizontal(pl.col(list(columns)).is_null()))
    kept = _without_stray_rows(cells, [n for n in columns if cells[n].dtype == pl.String], prose)
    open_end = open_end and kept[_ROW].last() == first_row + body.height - 1
    stray = cells.height - kept.height
    return RawTable(place, kept.drop(_ROW), kept[_ROW], separator, stray, open_end)


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String or not column.str.contains(r"^\s|\s$|^$").any():
        return column
    return column.str.strip_chars().replace("", None)


def _without_rows(cells: pl.DataFrame, unwanted: pl.Expr) -> pl.DataFrame:
    marks = cells.select(unwanted).to_series()
    return cells.filter(~marks) if marks.any() else cells


def _without_stray_rows(cells: pl.DataFrame, texts: list[str], prose: str) -> pl.DataFrame:
    if len(texts) < 2:
        return cells
    repeats = (pl.col(n).is_in([n, f"\ufeff{n}"]).fill_null(False) for n in texts[:3])
    cells = _without_rows(cells, pl.all_horizontal(repeats))
    while cells.height > 1:
        last = cells.tail(1).select(texts)
        label = last.select(pl.coalesce(pl.all()).str.contains(_FOOTER)).item()
        said = [cell for cell in cells.tail(1).drop(_ROW).row(0) if cell is not None]
        note = len(said) == 1 and re.search(_NOTE, str(said[0])) and last.row(0)[0] is not None
        note = note and not (prose and name_key(texts[0]) == name_key(prose))
        if not note and not (label and None in last.row(0)):
            break
        cells = cells.head(-1)
    return cells
