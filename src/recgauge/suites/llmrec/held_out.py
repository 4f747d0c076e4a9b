"""The held-out events that the five tasks ask about, each with what its user did before."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from recgauge.catalogue.log import Log
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.event_table import EventTable
from recgauge.core.question import Action, Prompt, Question
from recgauge.core.sample import Sample, event_target
from recgauge.core.task import BuildContext
from recgauge.data.baskets import basket_columns, basket_starts
from recgauge.data.splits import Split, leave_basket_out, random_split, temporal_split
from recgauge.suites.llmrec.naming import item_names, user_name

if TYPE_CHECKING:
    from recgauge.suites.llmrec.task import LLMRecTask

_SPLITS = {"random": random_split, "leave-one-out": leave_basket_out, "temporal": temporal_split}
_PAIR = ("user_id", "item_id")
EVENT_TARGET = pl.format(event_target("{}", "{}"), *_PAIR)
TOO_FEW = {
    "random": "needs more events: users and items must each have several",
    "leave-one-out": "needs users with at least three items each",
    "temporal": "needs users with events both in the first 80% of the log and in its last 10%",
}
_BASKETS = ". Items of one order or one time count as one basket; protocol=paper parts them"


def split_of(task: "LLMRecTask", data: Dataset, seed: int) -> Split:
    return _SPLITS[task.split](data, seed, baskets=not task.follows_paper)


@dataclass(frozen=True)
class HeldOutEvent:
    user: str
    item: str
    values: dict[str, Any]
    history: list[Action]
    """Oldest first, and never about the event's own item."""
    trained: int
    """How many of `history`, from its start, are training events. The rest are validation."""
    basket: list[str]
    """Its item, and for a next item the others that came with it."""
    had: list[str]
    """For a next item: all the user's earlier ones, however long ago."""

    def sample(self, question: Question, key: dict[str, Any], **groups: str) -> Sample:
        return Sample(
            id=f"{self.user}:{self.item}",
            question=question,
            key=key,
            cluster=self.user,
            groups=groups,
            targets=[event_target(self.user, item) for item in key.get("items", [self.item])],
        )


class HeldOutEvents:
    """Test events, or training events for tuning, in a seeded order.

    With `needs`, they are the events that have that column, and a history holds training events
    that have it too. Without, a test case is a user's first test basket, and its history runs on
    through validation up to that basket.
    """

    def __init__(
        self, task: "LLMRecTask", data: Dataset, context: BuildContext, needs: str | None = None
    ) -> None:
        split = split_of(task, data, context.seed)
        self.train, self.names = split.train, item_names(data.catalogue, task.naming)
        self._data, self._numbered = data, task.naming == "id"
        self._training = context.part == "train"
        past, asked = split.train.event_table, split.test_table
        if context.withheld:
            withheld = pl.Series(list(context.withheld), dtype=pl.String).implode()
            past = past.filter(
                ~past.select(*_PAIR).select(EVENT_TARGET.is_in(withheld)).to_series()
            )
        if needs:
            past, asked = past.drop_nulls(needs), asked.drop_nulls(needs)
        self._past, self._past_events = self._log(past), past
        self._since = None if needs or self._training else self._log(split.validation_table)
        self._asked = past if self._training else asked
        marks = [] if task.follows_paper else basket_columns(data)
        self._starts, self._next = basket_starts(self._asked, marks), not needs
        keys = self._asked.row_keys(_PAIR, "llmrec", context.seed)
        rows = self._asked.coded("user_id").with_columns(keys, basket=self._starts).with_row_index()
        if self._training:
            rows = rows.filter(pl.col("key").is_first_distinct())
        if self._next:
            rows = rows.filter(
                pl.col("basket" if self._training else "user_id").is_first_distinct()
            )
        self._order = rows.sort("key")["index"].to_numpy()
        if not len(self._order):
            raise Unsupported(TOO_FEW[task.split] + _BASKETS * bool(marks))

    def each(self, length: int, wrote: str | None = None) -> Iterator[HeldOutEvent]:
        """Each with up to `length` earlier events, and their text in the column `wrote`."""
        texts = self._past_events[wrote] if wrote else None
        for start in range(0, len(self._order), 1024):
            rows = self._order[start : start + 1024]
            for row, event in zip(rows, self._asked.take(rows).frame().to_dicts(), strict=True):
                user, item, first = event["user_id"], event["item_id"], self._starts[row]
                end = int(first) if self._training else None
                past = self._latest(self._past, user, length, texts, end)
                since = self._latest(self._since, user, length) if self._since else []
                basket, had = [item], dict[str, None]()
                if self._next:
                    had, stop = self._had(user, end), self._starts.searchsorted(first, "right")
                    together = dict.fromkeys(self._items_asked[row:stop])
                    basket = [other for other in together if other not in had]
                yield HeldOutEvent(user, item, event, past + since, len(past), basket, list(had))

    @cached_property
    def _items_asked(self) -> pl.Series:
        return self._asked["item_id"]

    def _had(self, user_id: str, end: int | None) -> dict[str, None]:
        earlier = self._past.history(user_id)
        if end is not None:
            earlier = earlier[: end - self._past.starts[self._past.user_index[user_id]]]
        return dict.fromkeys(earlier + (self._since.history(user_id) if self._since else []))

    def prompt(self, event: HeldOutEvent, parts: dict[str, str]) -> Prompt:
        """Where items go by numbers, the user's number follows the task and the format."""
        user = {"user": f"User: {user_name(self._data, event.user)}"} if self._numbered else {}
        return Prompt(parts={"task": parts["task"], "format": parts["format"]} | user | parts)

    def _log(self, events: EventTable) -> Log:
        columns = [name for name in ("rating", "time") if name in events]
        return Log.of(events, self._data.catalogue.ids, columns)

    def _latest(
        self,
        log: Log,
        user_id: str,
        length: int,
        texts: pl.Series | None = None,
        end: int | None = None,
    ) -> list[Action]:
        if (user := log.user_index.get(user_id)) is None:
            return []
        own = log.span(user)
        end = own.stop if end is None else end
        span = slice(max(own.start, end - length), end)
        items = [log.item_ids[row] for row in log.items[span].tolist()]
        nothing: list[Any] = [None] * len(items)
        columns = {name: column[span].tolist() for name, column in log.columns.items()}
        ratings, times = columns.get("rating", nothing), columns.get("time", nothing)
        wrote = nothing if texts is None else texts[span].to_list()
        return [
            Action(
                item_id=item,
                text=self.names[item],
                rating=rating if rating == rating else None,  # numpy's null is NaN
                time=time and time.isoformat(),
                wrote=text,
            )
            for item, rating, time, text in zip(items, ratings, times, wrote, strict=True)
        ]
