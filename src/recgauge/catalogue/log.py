"""The log of events as integer arrays, which builders and recommenders share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recgauge.core.catalogue import TrainingCounts
from recgauge.core.dataset import Dataset
from recgauge.core.event_table import EventTable
from recgauge.data.baskets import basket_columns, basket_starts
from recgauge.data.splits import ordered_table

if TYPE_CHECKING:
    from scipy import sparse

Rows = NDArray[np.integer]
Scores = NDArray[np.floating]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Log:
    """Every user's events in order, end to end. Users and items are places in the lists of ids."""

    user_ids: list[str]
    item_ids: list[str]
    starts: Rows
    """Where each user's events begin, and lastly where the final user's end."""
    items: Rows
    """-1 for an event without an item, such as a search."""
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    """More about each event, such as its rating."""

    @classmethod
    def of(cls, events: EventTable, item_ids: list[str], columns: Sequence[str] = ()) -> Self:
        """From events that are already grouped by user."""
        lengths = events.codes("user_id").rle().struct.field("len").to_numpy()
        starts = np.concatenate([[0], lengths.cumsum(dtype=np.int64)])
        return cls(
            user_ids=events.take(starts[:-1])["user_id"].to_list(),
            item_ids=item_ids,
            starts=starts,
            items=event_places(item_ids, events, "item_id"),
            columns={name: events[name].to_numpy() for name in columns},
        )

    @property
    def user_count(self) -> int:
        return len(self.user_ids)

    @property
    def item_count(self) -> int:
        return len(self.item_ids)

    @cached_property
    def user_index(self) -> dict[str, int]:
        return {user_id: user for user, user_id in enumerate(self.user_ids)}

    @cached_property
    def users(self) -> Rows:
        """The user of each event."""
        return np.repeat(np.arange(self.user_count, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def popularity(self) -> Scores:
        """The number of events of each item."""
        return np.bincount(self.items, minlength=self.item_count).astype(np.float64)

    def span(self, user: int) -> slice:
        return slice(int(self.starts[user]), int(self.starts[user + 1]))

    def items_of(self, user: int) -> Rows:
        return self.items[self.span(user)]

    def history(self, user_id: str) -> list[str]:
        """The ids of a user's items, oldest first. An unknown user has none."""
        user = self.user_index.get(user_id)
        return [] if user is None else [self.item_ids[at] for at in self.items_of(user).tolist()]

    def later_events(self) -> Rows:
        """For each event, how many of its user's events follow it."""
        return np.repeat(self.starts[1:] - 1, np.diff(self.starts)) - np.arange(len(self.items))

    def where(self, kept: Mask) -> Self:
        """Only these events. Users and items keep their numbers."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        return replace(
            self,
            starts=rows.searchsorted(self.starts),
            items=self.items[rows],
            columns={name: column[rows] for name, column in self.columns.items()},
        )

    def some_users(self, share: float, seed: int) -> Self:
        """The events of a seeded sample of the users."""
        return self.where((np.random.default_rng(seed).random(self.user_count) < share)[self.users])

    def matrix(self) -> "sparse.csr_array":
        """The number of events, with a row per user and a column per item."""
        from scipy import sparse

        ones, shape = np.ones(len(self.items), np.float32), (self.user_count, self.item_count)
        return sparse.csr_array((ones, (self.users, self.items)), shape=shape)


def log_of(data: Dataset) -> Log:
    """The interactions. Items are rows of the catalogue."""
    return data.memo("log", lambda: Log.of(ordered_table(data), data.catalogue.ids))


def training_counts(train: Dataset) -> TrainingCounts:
    def count() -> TrainingCounts:
        log = log_of(train)
        pairs = pl.Series(log.users.astype(np.int64) * log.item_count + log.items).unique()
        users = np.bincount(pairs.to_numpy() % log.item_count, minlength=log.item_count)
        return TrainingCounts(log.popularity.astype(int).tolist(), users.tolist(), log.user_count)

    return train.memo("training counts", count)


def rated(data: Dataset) -> tuple[Log, Scores]:
    """The interactions that have a rating, and those ratings."""

    def collect() -> tuple[Log, Scores]:
        data.require(events=("rating",))
        events = ordered_table(data).drop_nulls("rating")
        return Log.of(events, data.catalogue.ids), events["rating"].to_numpy()

    return data.memo("rated log", collect)


def first_choices(data: Dataset, moments: bool = False) -> Log:
    """Each user's first interaction with each item.

    Users and items are numbered in the order of their ids, whatever the order of the files. With
    `moments`, the column `moment` is equal for events that could have come in any order, and
    `basket` for those of one basket. It rises through the log.
    """
    events = ordered_table(data)
    log = Log.of(events, sorted(data.catalogue.ids))
    if moments:
        moment = np.zeros(len(events), np.int64)
        if clock := next(filter(data.has, ("position", "time")), None):
            moment = events[clock].to_physical().cast(pl.Int64).fill_null(-(2**62)).to_numpy()
        basket = basket_starts(events, basket_columns(data))
        log = replace(log, columns={"moment": moment, "basket": basket})
    pairs = pl.Series(log.users.astype(np.int64) * log.item_count + log.items)
    return log.where(pairs.is_first_distinct().to_numpy())


def places_in(ids: Sequence[str] | pl.Series, column: pl.Series) -> NDArray[np.int32]:
    """The place of each value among `ids`, or -1 where it is missing or not among them."""
    return _places(ids, column).fill_null(-1).to_numpy()


def event_places(
    ids: Sequence[str] | pl.Series, events: EventTable, name: str
) -> NDArray[np.int32]:
    """`places_in`, for a column of the log."""
    return events.converted(name, partial(_places, ids)).fill_null(-1).to_numpy()


def _places(ids: Sequence[str] | pl.Series, column: pl.Series) -> pl.Series:
    places = column.cast(pl.Enum(pl.Series(ids, dtype=pl.String)), strict=False)
    return places.to_physical().cast(pl.Int32)
