"""Which events came together, so that none of them is "next" after another.

A basket is one user's events with one `order_id`, or else with one `time`. That includes the
ratings of one day in a log of dates, whose true order is unknown. A published `position`
overrides both.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recgauge.core.dataset import Dataset
from recgauge.core.event_table import EventTable


def basket_columns(data: Dataset) -> list[str]:
    """The columns that mark baskets. One time for the whole log is only the export's date."""
    if data.has("position"):
        return []
    timed = data.has("time") and (times := data.event_table["time"]).min() != times.max()
    return ["order_id"] * data.has("order_id") + ["time"] * timed


def order_times(events: EventTable, *groups: str) -> pl.Series:
    """Each event's time, except that an order's lines all have that of the earliest."""
    earliest = pl.col("time").min().over("user_id", "order_id", *groups)
    time = pl.when(pl.col("order_id").is_null()).then("time").otherwise(earliest)
    return events.coded("time", "user_id", "order_id", *groups).select(time=time).to_series()


def basket_starts(events: EventTable, columns: list[str]) -> NDArray[np.uint32]:
    """For events in order, the row at which each one's basket starts. No columns, no baskets."""

    def repeats(name: str) -> pl.Expr:
        return (pl.col(name) == pl.col(name).shift()).fill_null(False)

    rows = np.arange(len(events), dtype=np.uint32)
    if not columns:
        return rows
    joins = repeats("time") if "time" in columns else pl.lit(False)
    if "order_id" in columns:
        unmarked = pl.col("order_id").is_null()
        joins = repeats("order_id") | (joins & unmarked & unmarked.shift(fill_value=False))
    joined = events.coded("user_id", *columns).select(repeats("user_id") & joins)
    rows[joined.to_series().to_numpy()] = 0
    return np.maximum.accumulate(rows, out=rows)
