"""A refund or a return removes the purchase that it undoes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time
from typing import Literal

import polars as pl

from recgauge.data.cleaning import Tally

Undoing = Literal["status", "row", "table"]
"""How a row undoes a purchase: it has a status such as `refunded`, it is a return on a row of its
own (by its type, a negative quantity or a cancellation invoice), or it is in a table of returns."""

WORKING_COLUMNS = {
    "undoing": pl.Categorical,
    "quantity": pl.Float64,
    "variant": pl.String,
    "file": pl.UInt16,
}
"""What events carry until `with_returns_applied`. `variant` is the item's id as the log gave it,
and `file` the number of that log."""
_UNDONE = "purchases that a return undid"


@dataclass(slots=True)
class _Line:
    row: int
    user_id: str | None
    item_id: str | None
    order_id: str | None
    time: datetime | None
    undoing: Undoing | None
    quantity: float | None
    variant: str | None
    file: int
    gone: bool = False


def cancellation_invoices(invoices: pl.Series) -> pl.Series:
    """`C536379`, where most invoices are plain numbers."""
    marked = invoices.str.contains(r"^[Cc]\d+$")
    return marked & (invoices.str.contains(r"^\d+$").sum() >= marked.sum())


def refused_returns(statuses: list[pl.Series], file: str) -> pl.Expr:
    """The rows of a table of returns that came to nothing."""
    refused = r"(?i)reject|declin|denied|refus(e|al)|fail|withdraw|^(not?|n|false|0)\b"
    if "cancel" not in file.lower():  # there, it is the order that was cancelled
        refused += "|cancel"
    return pl.any_horizontal(False, *(s.str.contains(refused).fill_null(False) for s in statuses))


def with_ids_for_titles(events: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """A table of returns may name an item by its title, if no other item has that title."""
    if "title" not in items or not (events["undoing"] == "table").any():
        return events
    named = items.select("title", "item_id").drop_nulls().unique().unique("title", keep="none")
    named = named.filter(~pl.col("title").is_in(items["item_id"].implode()))
    ids = pl.col("item_id").replace(named["title"], named["item_id"])
    return events.with_columns(pl.when(undoing="table").then(ids).otherwise("item_id"))


def with_returns_applied(events: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Say in `off` of which purchases nothing was kept."""
    if "undoing" not in events or not events["undoing"].count():
        return events.drop(list(WORKING_COLUMNS), strict=False)
    kinds = {"order_id": pl.String, "time": pl.Datetime, "type": pl.String, **WORKING_COLUMNS}
    absent = (pl.lit(None, kind).alias(name) for name, kind in kinds.items() if name not in events)
    lines = events.with_columns(absent).with_row_index("row")
    lines = lines.with_columns(pl.col("order_id").str.strip_prefix("#"))
    returns = lines.drop_nulls("undoing")
    # A purchase marked as refunded stays among them, so that its own return finds it.
    stands = lines["off"].is_null() | (lines["undoing"] == "status").fill_null(False)
    is_order = stands & (lines["type"] == "order").fill_null(False)
    is_bought = is_order if is_order.any() else stands & lines["type"].is_null()
    # A large log is not copied for the few lines that a return may concern.
    pairs, returned = (table.select("user_id", "item_id").hash_rows() for table in (lines, returns))
    near = lines["order_id"].is_in(returns["order_id"].implode()) | pairs.is_in(returned.implode())
    bought = lines.filter(is_bought & near)
    in_orders = bought.join(returns, "order_id", "semi")
    of_users = bought.join(returns, ["user_id", "item_id"], "semi")

    purchases = _lines(pl.concat([in_orders, of_users]).unique("row"))
    by_order, by_user = defaultdict(list), defaultdict(list)
    for line in purchases:
        by_order[line.order_id].append(line)
        by_user[line.user_id, line.item_id].append(line)
    orders_known, unmatched = (is_bought & lines["order_id"].is_not_null()).any(), 0
    for back in _lines(returns):
        in_order = by_order.get(back.order_id, []) if back.order_id else []
        in_order = [line for line in in_order if back.user_id in (None, line.user_id)]
        if back.undoing == "status":
            _take_back(back, [line for line in in_order if _is_later_status(back, line)])
        elif in_order or (back.order_id and back.undoing == "table" and orders_known):
            named = [line for line in in_order if back.item_id in (None, line.item_id)]
            unmatched += not _take_back(back, named)
        else:  # a credit note has a number of its own
            earlier = [p for p in by_user[back.user_id, back.item_id] if _is_before(p, back)]
            unmatched += not _take_back(back, earlier if back.user_id else [])

    undone = [line.row for line in purchases if line.gone and not line.undoing]
    # A whole table may miss by its kind of ids, so then every run says so.
    count = tally.dropped if (returns["undoing"] == "table").any() else tally.noticed
    count("returns that match no purchase", unmatched)
    why = pl.when(lines["row"].is_in(undone)).then(pl.lit(_UNDONE, pl.Categorical))
    return events.with_columns(pl.col("off").fill_null(why)).drop(
        list(WORKING_COLUMNS), strict=False
    )


def _lines(table: pl.DataFrame) -> list[_Line]:
    """Oldest first, in an order that does not depend on the file's."""
    fields = ["user_id", "item_id", "order_id", "time", *WORKING_COLUMNS]
    return [_Line(*row) for row in table.select("row", *fields).sort("time", *fields).iter_rows()]


def _is_later_status(back: _Line, line: _Line) -> bool:
    """A log of statuses, or a later export, lists a line again once it is refunded.

    In one file, a line with the same time is another unit.
    """
    later = back.time is not None and line.time is not None and line.time < back.time
    later |= line.file != back.file
    return later and not line.undoing and back.variant in (None, line.variant)


def _is_before(line: _Line, back: _Line) -> bool:
    if line.time is None or back.time is None:
        return True
    only_a_day = back.time.time() == time()
    return line.time.date() <= back.time.date() if only_a_day else line.time <= back.time


def _take_back(back: _Line, lines: list[_Line]) -> bool:
    """Take from the same variant first, then from a line of that quantity, then from the latest."""
    lines = [line for line in lines if not line.gone]
    lines.sort(key=lambda line: (line.variant == back.variant, line.quantity == back.quantity))
    left = back.quantity
    for line in reversed(lines):
        if back.item_id is None:  # the whole order
            line.gone = True
        elif left is None or line.quantity is None:
            line.gone = True
            left = (left or 1) - 1
        else:
            line.quantity, left = line.quantity - left, left - line.quantity
            line.gone = line.quantity < 1e-9
        if back.item_id is not None and left is not None and left < 1e-9:
            break
    return bool(lines)
