"""The log with its searches and media, in one order whatever the order of its rows."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from recgauge.catalogue.log import Log, Rows, event_places
from recgauge.core.dataset import Dataset
from recgauge.core.event_table import EventTable
from recgauge.data.sorting import sort_order

MINUTE = 60_000
DAY = 24 * 60 * MINUTE

# Events with one timestamp are taken in this order. None is an event without a type.
TYPES = ("search", "video", "live", "view", "like", "cart", None, "order")
SEARCH, VIDEO, LIVE, VIEW, LIKE, CART, UNTYPED, ORDER = range(len(TYPES))


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline(Log):
    """Timed events of every type. Items are rows of the catalogue.

    The columns are `time` (milliseconds since 1970), `rating`, and `type`, `query` and `media`,
    which are places in `TYPES` and the lists below, or -1 where missing.
    """

    queries: list[str]
    media_ids: list[str]

    @property
    def time(self) -> Rows:
        return self.columns["time"]

    @property
    def type(self) -> Rows:
        return self.columns["type"]

    def events(self, rows: slice, *names: str) -> Iterator[tuple[Any, ...]]:
        """Each event's item, then its values in these columns."""
        columns = (self.items, *(self.columns[name] for name in names))
        return zip(*(column[rows].tolist() for column in columns), strict=True)

    def row_at(self, user: int, time: int) -> int:
        """The user's first row at or after `time`."""
        span = self.span(user)
        return int(span.start + self.time[span].searchsorted(time))

    def rows_between(self, user: int, start: int, end: int) -> slice:
        """The user's events from `start` up to but not including `end`."""
        return slice(self.row_at(user, start), self.row_at(user, end))


def make_timeline(data: Dataset, events: EventTable) -> Timeline:
    def column(name: str, kind: type[pl.DataType]) -> pl.Series:
        if name in events:
            return events[name].cast(kind)
        return pl.repeat(None, len(events), dtype=kind, eager=True)

    def places(ids: Sequence[str], name: str) -> Rows:
        if name in events:
            return event_places(ids, events, name)
        return np.full(len(events), -1, np.int32)

    user_ids, queries, media_ids = (
        events.distinct(name).to_list() if name in events else []
        for name in ("user_id", "query", "media_id")
    )
    kinds = places([name or "" for name in TYPES], "type").astype(np.int8)
    table = pl.DataFrame(
        {
            "user": places(user_ids, "user_id"),
            "time": events["time"].dt.epoch("ms"),
            "type": np.where(kinds < 0, np.int8(UNTYPED), kinds),
            "item": places(data.catalogue.ids, "item_id"),
            "query": places(queries, "query"),
            "media": places(media_ids, "media_id"),
            "rating": column("rating", pl.Float64),
            "position": column("position", pl.Int32),
        }
    ).drop_nulls("time")
    # Ties go by id, since a catalogue's rows may come in any order too.
    id_rank = np.append(data.items["item_id"].rank("ordinal").to_numpy(), 0).astype(np.int32)

    def tie_breakers(rows: Rows) -> pl.DataFrame:
        ties = table[rows]
        item = pl.Series("item", id_rank[ties["item"].to_numpy()])
        return ties.select("position", "type", item, "query", "media", "rating")

    order = sort_order(table.select("user", "time"), tie_breakers)
    arrays = {name: table[name].to_numpy()[order] for name in table.columns if name != "position"}
    return Timeline(
        user_ids=user_ids,
        item_ids=data.catalogue.ids,
        starts=arrays.pop("user").searchsorted(np.arange(len(user_ids) + 1, dtype=np.int32)),
        items=arrays.pop("item"),
        columns=arrays,
        queries=[" ".join(query.split()) for query in queries],
        media_ids=media_ids,
    )


def normalised(query: str) -> str:
    """Equal for queries that differ only in case, spacing or the width of their letters."""
    return " ".join(unicodedata.normalize("NFKC", query).casefold().split())


def moment(time: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(milliseconds=time)
