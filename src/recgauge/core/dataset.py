"""A few tables, whatever format they came from."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recgauge.core.catalogue import Catalogue
from recgauge.core.errors import Unsupported
from recgauge.core.event_table import EventTable
from recgauge.core.memo import Memo
from recgauge.core.pseudonyms import Pseudonyms
from recgauge.core.seeds import row_keys

EVENT_TYPES = ("search", "view", "like", "cart", "order", "video", "live")


class Loss(str):
    """A line of `Dataset.cleaning` about data that was dropped. Every run repeats it."""


class Remark(str):
    """A line of `Dataset.cleaning` about data that was left as it is."""


def _empty(*columns: str) -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))


class _EventsField:
    """Takes a frame or an `EventTable`, and gives a frame. A large log is seldom asked for one."""

    def __set__(self, data: "Dataset", events: pl.DataFrame | EventTable | None) -> None:
        vars(data)["_events"] = _empty("user_id", "item_id") if events is None else events

    def __get__(self, data: "Dataset | None", owner: type) -> pl.DataFrame:
        if data is None:
            return cast(pl.DataFrame, None)  # This is how a dataclass asks for the default.
        events = vars(data)["_events"]
        return data.memo("events", events.frame) if isinstance(events, EventTable) else events


@dataclass(frozen=True, eq=False)
class Dataset(Memo):
    """Items, events, users and media. A column that the source lacks is absent.

    `events` always has `user_id` and `item_id` (text; the item is in the catalogue, or null for a
    search or a media event). It may have `time` (Datetime in ms, UTC, no zone), `position` (the
    published order within a user, which overrides `time`), `type` (one of `EVENT_TYPES`), `rating`
    (Float64), `review`, `summary`, `query`, `media_id`, `order_id` and `split` (the user's own:
    `train`, `validation` or `test`). `users` has `user_id` and text attributes.
    `media` has `media_id` and may have `title`, `category`, `ocr` and `asr`.

    `events` and `interactions` are made when first used. Our own code reads `event_table` and
    `interaction_table`, which hold the same in far less memory.
    """

    name: str
    catalogue: Catalogue
    events: _EventsField = _EventsField()
    users: pl.DataFrame = field(default_factory=lambda: _empty("user_id"))
    media: pl.DataFrame = field(default_factory=lambda: _empty("media_id"))
    rating_scale: tuple[float, float] = (1.0, 5.0)
    released: dict[str, Any] = field(default_factory=dict)
    """A benchmark's published files as JSON values, under the name of its suite."""
    cleaning: dict[str, int] = field(default_factory=dict)
    """What the reader dropped or repaired, in words, and how often."""
    synthetic: bool = False
    credit: str = ""
    private_users: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    """Empty, or `user_id` and the columns that reach no agent, in the rows of `users`."""
    public_ids: bool = False
    """Whether the user ids are those of a published set, which need no pseudonyms."""

    @property
    def items(self) -> pl.DataFrame:
        return self.catalogue.items

    @cached_property
    def event_table(self) -> EventTable:
        events = vars(self)["_events"]
        return events if isinstance(events, EventTable) else EventTable.of(events)

    @cached_property
    def interaction_table(self) -> EventTable:
        events = self.event_table.drop_nulls("item_id")
        if "type" not in events:
            return events
        chosen = events.converted("type", lambda kinds: kinds == "order").fill_null(True)
        if "rating" in events:
            chosen |= events.is_filled("rating")
        return events.filter(chosen) if chosen.any() else events

    @cached_property
    def interactions(self) -> pl.DataFrame:
        """Orders, ratings and untyped events. Browsing counts only where there is nothing else."""
        return self.interaction_table.frame()

    @cached_property
    def mostly_titled(self) -> bool:
        """Whether at least half of the interactions (without any, of the items) have a title."""
        events, titled = self.interaction_table, self.items.drop_nulls("title")["item_id"]
        if not events:
            return 2 * len(titled) >= self.items.height
        return 2 * events.is_in("item_id", titled).sum() >= len(events)

    def has(self, column: str) -> bool:
        """Whether any event has a value in `column`."""
        return self.memo(("has", column), lambda: self.event_table.has(column))

    def require(self, *, events: tuple[str, ...] = (), items: tuple[str, ...] = ()) -> None:
        """Raise `Unsupported`, naming the columns that would enable the caller."""
        missing = [f"a '{name}' column in events" for name in events if not self.has(name)]
        missing += [f"a '{name}' column in items" for name in items if not self.catalogue.has(name)]
        if "title" in items and self.catalogue.has("title") and not self.mostly_titled:
            missing.append("a 'title' column in items, filled for most")
        if missing:
            raise Unsupported(f"needs {' and '.join(missing)}")

    def changed(self, **fields: Any) -> Self:
        """Like `dataclasses.replace`, which would turn the events into a frame."""
        events = vars(self).get("event_table", vars(self)["_events"])
        return replace(self, **{"events": events, **fields})

    def with_events(self, events: pl.DataFrame | EventTable) -> "Dataset":
        """The same world with fewer events and no released answers: something to learn from."""
        return self.changed(events=events, released={})

    @property
    def for_agents(self) -> "Dataset":
        """Without the private columns of items and of users."""
        catalogue, nothing = self.catalogue.for_agents, pl.DataFrame()
        if catalogue is self.catalogue and not self.private_users.width:
            return self
        return self.memo(
            "for agents", lambda: self.changed(catalogue=catalogue, private_users=nothing)
        )

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        """Keyed by every row of the log, so the same data gives the same names on any machine."""
        ids = pl.concat(
            [self.event_table.distinct("user_id"), self.users["user_id"].cast(pl.String)]
        )
        # Someone's own customers may have been saved in a published format.
        if self.public_ids and ids.str.contains(r"^\w+$").all():
            return Pseudonyms()
        return Pseudonyms(
            self._log_digests[1], ids.drop_nulls().unique().sort(), self.catalogue.index
        )

    @cached_property
    def digest(self) -> str:
        """Identifies the content, whatever the file format, its place or the order of its rows."""
        catalogue = self.catalogue
        tables = [self.items, self.users, self.media]
        tables += [table for table in (catalogue.private, self.private_users) if table.width]
        sums = [(sorted(table.columns), int(_row_digests(table).sum())) for table in tables]
        sums.insert(1, (sorted(self.event_table.columns), self._log_digests[0]))
        meaning = (catalogue.noun, catalogue.people, catalogue.brands, *sorted(catalogue.show_only))
        parts = [sums, meaning, self.rating_scale]
        text = json.dumps([parts, self.released, *catalogue.rules.identity], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def _log_digests(self) -> tuple[int, bytes]:
        """The events' part of `digest`, and the key of the pseudonyms, from one pass."""
        events = self.event_table.row_keys(sorted(self.event_table.columns)).to_numpy()
        key = hashlib.blake2b(person=b"pseudonyms", digest_size=32)
        for digests in (events, _row_digests(self.users)):
            key.update(np.sort(digests).astype("<u8", copy=False).data)
        return int(events.sum()), key.digest()


def _row_digests(table: pl.DataFrame) -> NDArray[np.uint64]:
    if "image" in table:
        table = table.with_columns(pl.col("image").cast(pl.String).str.replace(r"^.*[/\\]", ""))
    return row_keys(table, sorted(table.columns)).to_numpy()
