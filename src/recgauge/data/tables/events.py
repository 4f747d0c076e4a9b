"""The rows of a log as events, and which of them are none."""

import re
from collections.abc import Callable

import polars as pl

from recgauge.core.errors import InputError
from recgauge.data.cleaning import Tally
from recgauge.data.doubts import Doubt, Doubts, quoted
from recgauge.data.shops import amounts
from recgauge.data.shops.returns import Undoing, cancellation_invoices, refused_returns
from recgauge.data.tables.cells import Cells, without
from recgauge.data.tables.event_types import calls_off, kind_of, status_of
from recgauge.data.tables.manifest import Manifest
from recgauge.data.tables.names import COLUMNS, name_key
from recgauge.data.tables.numbers import spread_readings

_NO_USER = r"(?i)^(-1?|[(<\[]?(none|guest|anon(ymous)?|unknown|undefined|not[ _]set)[)>\]]?)$"
_SPLITS = dict.fromkeys(("train", "training"), "train") | dict.fromkeys(("test", "testing"), "test")
_SPLITS |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
_MOST_WORDS = 40
_NO_ITEM = re.compile(r"reason|note|comment|date|time|^id$|rma|^(return|refund)(id|no|number)$")
_Mark = tuple[pl.Expr | pl.Series, str, Undoing | None]


def read_logs(logs: list[Cells]) -> pl.DataFrame:
    """A row for each row of the tables. Where it is no event, `off` says why.

    It also has the columns with which `shops.returns` finds the purchases that were undone.
    """
    parts = [_events(log, alone=len(logs) == 1) for log in logs]
    numbered = (part.with_columns(file=pl.lit(n, pl.UInt16)) for n, part in enumerate(parts))
    return pl.concat(numbered, how="diagonal")


def _check_columns(cells: Cells, alone: bool) -> None:
    kind, columns = cells.spec.type, cells.columns
    if kind is None and not alone and "order_id" in columns and "user_id" not in columns:
        cells.ask('does it list returns? Choose "drop" to leave it out.', "type", "return", "drop")
    elif kind in ("return", "drop") and "user_id" not in columns:
        cells.require("order_id")
    elif kind != "return" or "order_id" not in columns:
        cells.require("user_id")
        if not {"query", "media_id"} & set(columns):
            cells.require("item_id")
    others = [name for name in cells.unread if not _NO_ITEM.search(name_key(name))]
    if kind == "return" and others and "item_id" not in {*columns, *cells.spec.columns}:
        question = (
            f'does one of {quoted(others, 10)} name the item that came back? With "", '
            'each row undoes its whole order. If these are partial refunds, also set type = "drop".'
        )
        cells.ask(question, "columns.item_id", "", *others[:3])


def _events(cells: Cells, alone: bool) -> pl.DataFrame:
    cells.check_rows()
    _check_columns(cells, alone)
    returns = cells.spec.type == "return"
    readers: dict[str, Callable[[Cells, str], pl.Series]] = {
        "user_id": _users,
        "item_id": Cells.ids,
        "media_id": Cells.ids,
        "time": Cells.times,
        "rating": _ratings,
        "type": _types,
        "split": _splits,
        "order_id": lambda cells, role: cells.text(role).str.strip_suffix(".0"),
    }
    unread = ("status", "quantity", "quantity_returned", *["type"] * returns)
    wanted = {"user_id", "item_id", *cells.columns}.difference(unread)
    roles = [role for role in COLUMNS["events"] if role in wanted]
    events = pl.DataFrame({role: readers.get(role, Cells.text)(cells, role) for role in roles})
    if cells.spec.type not in (None, "other", "return", "drop") and "type" not in events:
        events = events.with_columns(type=pl.lit(cells.spec.type))
    marks = _marks(cells, events)
    off = _first_label(events, [(marked, why) for marked, why, _ in marks])
    undoing = _first_label(events, [(marked, how) for marked, _, how in marks if how])
    if "type" in events:
        events = events.with_columns(without(events["type"], ["other", "return", "drop"]))
    role = "quantity_returned" if returns and "quantity_returned" in cells.columns else "quantity"
    if role in cells.columns:
        events = events.with_columns(quantity=amounts.sizes(cells.text(role)))
    elif not returns and (paid := amounts.signed_amounts(cells)) is not None:
        events = events.with_columns(quantity=amounts.sizes(paid))  # a part refunded leaves a part
    return events.with_columns(off=off, undoing=undoing, variant="item_id")


def _first_label(events: pl.DataFrame, marks: list[tuple[pl.Expr | pl.Series, str]]) -> pl.Series:
    """Categories take a quarter of the room of text."""
    labels = [pl.when(marked).then(pl.lit(label, pl.Categorical)) for marked, label in marks]
    return events.with_columns(label=pl.coalesce(*labels, pl.lit(None, pl.Categorical)))["label"]


def _marks(cells: Cells, events: pl.DataFrame) -> list[_Mark]:
    """The rows that are no events, why, and how they undo a purchase. The first mark counts."""
    spec, columns = cells.spec, cells.columns
    if spec.type in ("return", "drop"):
        statuses = [cells.column(name) for name in columns.get("status", ())]
        granted = ~refused_returns(statuses, spec.file) & (spec.type == "return")
        why = f"all of {spec.file}"
        return [(granted, why, "table"), (pl.lit(True), why, None)]
    marks: list[_Mark] = []
    if "quantity" in columns:
        negative = cells.text("quantity").str.contains(amounts.NEGATIVE)
        marks.append((negative, "a negative quantity, which is a return", "row"))
    if "order_id" in columns and "invoice" in name_key(columns["order_id"][0]):
        marks.append((cancellation_invoices(events["order_id"]), "a cancellation invoice", "row"))
    if "type" in events:
        marks.append((events["type"] == "return", "refunds, removals and the like", "row"))
        marks.append((events["type"] == "drop", "refunds, removals and the like", None))
    for name in columns.get("status", ()):
        why = f"cancelled, refunded or the like, by '{name}'"
        marks.append((_called_off(cells, name), why, "status"))
    if "quantity_returned" in columns:
        ordered, back = (amounts.sizes(cells.text(r)) for r in ("quantity", "quantity_returned"))
        marks.append((back >= ordered.fill_null(1), "all returned", "status"))
    bought = pl.col("type") == "order" if "type" in events else pl.lit(True)
    if (paid := amounts.signed_amounts(cells)) is not None:
        negative = paid.str.contains(amounts.NEGATIVE)
        marks.append((bought & negative, f"a negative '{paid.name}', which is a refund", "row"))
    if (refunded := amounts.fully_refunded(cells)) is not None:
        marks.append((refunded, "refunded in full", "status"))
    if "quantity" in columns and (ordered := amounts.sizes(cells.text("quantity"))).sum():
        marks.append((bought & (ordered == 0), "a quantity of 0", None))
    if "status" not in spec.columns and cells.unread and not cells.table.platform:
        off = events.with_columns(off=pl.any_horizontal(False, *(mark[0] for mark in marks)))["off"]
        _ask_about_other_statuses(cells, ~off.fill_null(False))
    return marks


def _ask_about_other_statuses(cells: Cells, kept: pl.Series) -> None:
    """Any column may say that orders were called off, as `Outcome` or `Refund Date` does."""
    names = [name for name in cells.unread if name not in amounts.refund_columns(cells)]
    found = {n: words for n in names if (words := calls_off(cells.column(n).filter(kept)))}
    if found:
        shown = " and ".join(f"'{name}' ({quoted(words, 1)})" for name, words in found.items())
        known = cells.columns.get("status", [])
        question = f"does {shown} mark orders that were called off? Name only the columns that do."
        cells.ask(question, "columns.status", [*known, *found], known or "")
        for name in found:
            _called_off(cells, name)


def without_off(events: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Takes `events` apart, so that a large log is not held twice."""
    off = events.drop_in_place("off")
    for why, count in off.drop_nulls().cast(pl.String).value_counts().sort("off").rows():
        tally.dropped(f"events dropped: {why}", count)
    if (kept := off.is_null()).all():
        return events
    return pl.DataFrame([events.drop_in_place(name).filter(kept) for name in events.columns])


def rating_scale(
    name: str, events: pl.DataFrame, manifest: Manifest, doubts: Doubts
) -> tuple[float, float]:
    """As stated, or as the ratings show. A few off the scale are slips, and many are a question."""
    stated = manifest.rating_scale
    ratings = events["rating"].drop_nulls() if "rating" in events else pl.Series(dtype=pl.Float64)
    low, high = stated or _usual_scale(ratings)
    off = ratings.filter(~ratings.is_between(low, high))
    zeros = int((off == 0).sum())
    slips = max(min(2, len(ratings) / 2), len(ratings) * (0.5 if stated else 0.1))
    if len(off) - zeros > slips:
        question = (
            f"{name}: {len(off):,} of {len(ratings):,} ratings are outside the scale of {low:g} to "
            f"{high:g}, such as {off.mode().sort()[0]:g}. What are the lowest and the highest? "
            "A value that means 'not rated' goes under `missing`."
        )
        doubts.add(manifest, Doubt(question, "rating_scale", [ratings.min(), ratings.max()]))
    elif not stated and zeros and (high > 5 or len(off) > slips):
        question = (
            f"{name}: {zeros:,} of {len(ratings):,} ratings are 0. If that means 'not rated', the "
            f"scale starts at {low:g}. If it is the lowest rating, it starts at 0."
        )
        doubts.add(manifest, Doubt(question, "rating_scale", [low, high], [0, high]))
    return low, high


def _usual_scale(ratings: pl.Series) -> tuple[float, float]:
    """1 to 5, unless the ratings plainly fill another usual scale. Zeros have no say."""
    if ratings.is_between(0, 1).all() and (ratings < 1).any():
        return 0, 1
    rated = ratings.filter(ratings != 0)
    for below, top in ((10, 100), (5, 10)):
        upper = rated.filter((rated > below) & (rated <= top))
        if len(upper) >= len(rated) / 4 and (upper >= 0.8 * top).any() and len(upper) > 1:
            return 1, top
    return (0.5 if (rated == 0.5).any() else 1), 5


def _users(cells: Cells, role: str) -> pl.Series:
    """Null for guests, who are many people under one id."""
    ids = cells.ids(role).alias("id")
    counts = ids.drop_nulls().value_counts().sort("count", "id", descending=True)
    guests = counts["id"].filter(counts["id"].str.contains(_NO_USER)).to_list()
    counts = counts.filter(~pl.col("id").is_in(guests))
    if cells.spec.guests is None and counts.height > 1:
        (_, most), (_, next_most) = counts[:2].rows()
        busiest = pl.col("count") == most
        # Numbered users may well start at 0, but then 1 follows, with about as many events.
        odd_zero = (busiest & (most >= 1.5 * next_most)) | ("1" not in counts["id"])
        crowd = busiest & (counts.height >= 10 and most > max(len(ids) / 5, 20 * next_most))
        odd = counts.filter(crowd | (pl.col("id").str.contains(r"^0[-0]*$") & odd_zero))
        if odd.height:
            question = (
                f"the user {quoted(odd['id'])} has {odd['count'].sum():,} of {len(ids):,} events. "
                "Does that id stand for all guests? If it is one person, choose []."
            )
            cells.ask(question, "guests", odd["id"].to_list(), [])
    return without(ids, guests + (cells.spec.guests or []))


def _ratings(cells: Cells, role: str) -> pl.Series:
    texts = cells.values(role)
    if texts.head(1000).str.contains(r"/|of").any():
        top = r"\s*(?:/|out of)\s*(5|10|100)(?: stars)?$"
        if len(tops := texts.str.extract(top).drop_nulls().unique().sort()) > 1:
            raise InputError(
                f"{cells.table.place}: some ratings are out of {tops[0]} and some out of "
                f"{tops[1]}. Write them all on one scale."
            )
        texts = texts.str.replace(top, "")
    return cells.numbers(role, texts)


def _types(cells: Cells, role: str) -> pl.Series:
    choices = ("order", "view", "cart", "like", "other", "return", "drop")
    return _meanings(cells, cells.values(role), role, "types", kind_of, choices)


def _called_off(cells: Cells, name: str) -> pl.Series:
    column = without(cells.column(name), ["-"])
    # Magento calls a refunded order "closed", and a finished one "complete".
    unsure = "closed" if column.drop_nulls().unique().str.contains("(?i)^complete$").any() else None

    def usual(word: str) -> str | None:
        return None if word.lower() == unsure else status_of(name, word)

    meanings = _meanings(cells, column, "status", "statuses", usual, ("keep", "drop"))
    off = (meanings == "drop").fill_null(False)
    if off.sum() > max(10, len(off) / 2) and "status" not in cells.spec.columns:
        question = (
            f"by '{name}', most events were called off ({quoted(column.filter(off).mode())}). "
            'Name the column to drop them, or choose "" to keep them, as with loans.'
        )
        cells.ask(question, "columns.status", cells.columns["status"], "")
    return off


def _meanings(
    cells: Cells,
    column: pl.Series,
    role: str,
    setting: str,
    usual: Callable[[str], str | None],
    choices: tuple[str, ...],
) -> pl.Series:
    """What each word of a column means: as stated under `setting`, as is usual, or else asked."""
    stated = {name_key(w) or w: meaning for w, meaning in getattr(cells.spec, setting).items()}
    words = column.drop_nulls().unique().sort()
    meanings = pl.Series([stated.get(name_key(w) or w) or usual(w) for w in words], dtype=pl.String)
    unknown = words.filter(meanings.is_null())
    if len(unknown) > _MOST_WORDS:
        question = f"'{column.name}' holds {quoted(unknown)}. Is it no {role} after all?"
        cells.ask(question, f"columns.{role}", "")
    else:
        for word in {name_key(word) or word: word for word in unknown}.values():
            rows = cells.table.rows.filter(column == word)
            question = (
                f"what does {quoted([word])} under '{column.name}' mean for an event? It is in "
                f"{len(rows):,} of {len(column):,} rows, such as row {rows[0]}."
            )
            cells.ask(question, f"{setting}.{word}", *choices)
    return column if meanings.equals(words) else spread_readings(column, words, meanings)


def _splits(cells: Cells, role: str) -> pl.Series:
    """A column with none of our words is something else, such as the arms of an experiment."""
    texts = cells.text(role)
    splits = texts.str.to_lowercase().replace_strict(_SPLITS, default=None, return_dtype=pl.String)
    if splits.has_nulls() and (splits.count() or role in cells.spec.columns):
        row = splits.is_null().arg_max() or 0
        question = (
            f"row {cells.table.rows[row]} has {quoted([texts[row] or ''])} under '{texts.name}'. "
            "Write train, validation or test in every row, unless the column is no split."
        )
        cells.ask(question, "columns.split", "")
    return splits
