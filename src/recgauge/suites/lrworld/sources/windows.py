"""Knowledgeability: runs of six items in a user's history, of which the sixth is held out."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from recgauge.catalogue.log import Mask, Rows, event_places
from recgauge.core.dataset import Dataset
from recgauge.suites.lrworld.cases import CaseSource, ChoiceCase, Option
from recgauge.suites.lrworld.world import World

if TYPE_CHECKING:
    from recgauge.suites.lrworld.knowledge import KnowledgeFactor

HISTORY_LENGTH = 5
WINDOWS_PER_USER = 3


@dataclass(frozen=True)
class Window:
    user: int
    history: list[int]
    target: int
    rivals: list[int]
    """The target and the unshown items of its basket or its moment: any may be the next."""


class Windows:
    """Each user's latest windows. They never overlap, so no history shows another's target.

    With `baskets`, the target's whole basket is held out, and the history is from before it.
    """

    def __init__(self, world: World, showable: Mask, baskets: bool) -> None:
        self.showable, self._data = showable, world.data
        whole, shown = world.log, showable[world.log.items]
        self._log = log = whole.where(shown)
        numbers = whole.columns["basket"] if baskets else np.arange(len(shown), dtype=np.uint32)
        self._baskets = numbers[shown]
        found, ends, firsts = [], log.starts[1:] - 1, log.starts[:-1]
        for _ in range(WINDOWS_PER_USER):
            ends, firsts = ends[ends >= firsts], firsts[ends >= firsts]
            begins = self._basket_start(ends) - HISTORY_LENGTH
            fits = begins >= firsts
            found.append(ends[fits])
            ends, firsts = self._basket_start(begins[fits]) - 1, firsts[fits]
        self._ends = np.sort(np.concatenate(found))
        self._held_out = whole.where(np.isin(numbers, self._baskets[self._ends]))
        self.popularity = whole.popularity - self._held_out.popularity
        """The users of each item in `train`."""

    def _basket_start(self, rows: Rows) -> Rows:
        return self._baskets.searchsorted(self._baskets[rows])

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, number: int) -> Window:
        log, end = self._log, self._ends[number]
        user, start = int(log.users[end]), self._basket_start(end)
        history, moments = log.items[start - HISTORY_LENGTH : start].tolist(), log.columns["moment"]
        tied = log.items_of(user)[moments[log.span(user)] == moments[end]].tolist()
        tied += log.items[start:end].tolist()
        return Window(user, history, int(log.items[end]), [x for x in tied if x not in history])

    @cached_property
    def train(self) -> Dataset:
        """The data without any event between a user and an item that is held out for them."""
        log, events = self._held_out, self._data.event_table
        users = event_places(log.user_ids, events, "user_id")
        pairs = _pairs(users, event_places(log.item_ids, events, "item_id"))
        held_out = _pairs(log.users, log.items)
        return self._data.with_events(events.filter(~pairs.is_in(held_out.implode())))


class WindowSource(CaseSource):
    shortage = (
        "needs users with five items and a later one, bought or rated at another time, that leaves "
        "three wrong options"
    )

    def __init__(self, task: "KnowledgeFactor", world: World, showable: Mask, seed: int) -> None:
        # One order of windows for all rows, so that they ask about the same moments where they can.
        super().__init__(world, seed, "knowledge")
        self.task = task
        baskets = not task.follows_paper
        key = ("lrworld windows", showable.tobytes(), baskets)
        self.windows = world.data.memo(key, lambda: Windows(world, showable, baskets))
        self.queries = self.shuffled(np.ones(len(self.windows), dtype=bool))
        self.seed = (seed, task.name, *(getattr(task, name) for name in task.always_shown))
        self.facts["windows"] = len(self.windows)

    @abstractmethod
    def options(self, window: Window, rng: np.random.Generator) -> list[Option] | None:
        """The right one first."""

    def could_be_next(self, window: Window) -> Mask:
        """Every item that a reader might rightly take for the target."""
        rivals = np.zeros(self.world.log.item_count, dtype=bool)
        rivals[window.rivals] = True
        return self.world.item_pool.lookalikes(rivals)

    def case(self, query: int) -> ChoiceCase | None:
        window = self.windows[query]
        if not self.world.allowed[window.target]:
            return None
        user_id = self.world.log.user_ids[window.user]
        case_id = f"{user_id}:{self.world.log.item_ids[window.target]}"
        if (options := self.options(window, self.rng(case_id))) is None:
            return None
        return ChoiceCase(
            id=case_id,
            given=window.history,
            options=options,
            subjects=frozenset({f"user {window.user}", f"item {window.target}"}),
            user=window.user,
            target=window.target,
            cluster=user_id,
        )

    def train(self) -> Dataset:
        return self.windows.train

    def showable(self) -> Mask:
        return self.windows.showable

    def target_name(self, case: ChoiceCase) -> str | None:
        assert case.target is not None
        return self.named([case.target]) if self.task.name_target else None


def _pairs(users: Rows, items: Rows) -> pl.Series:
    """One number for each pair of a user and an item."""
    return pl.Series(users.astype(np.int64) * 2**32 + items)
