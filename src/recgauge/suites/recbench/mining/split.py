"""Which requests are for testing and which for tuning, decided alike in all five tasks."""

from dataclasses import dataclass

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.event_table import EventTable
from recgauge.core.seeds import derive_seed, row_keys
from recgauge.core.task import BuildContext

TEST_PERCENT = 30
FEWEST_USERS_TO_SPLIT = 50


def is_test_topic(topic: str, seed: int) -> bool:
    return derive_seed(seed, "recbench topic", topic) % 100 < TEST_PERCENT


@dataclass(frozen=True)
class Side:
    """Half of the users and a share of the topics, so that two parts have no label in common."""

    users: pl.Series
    """Those whose histories make the requests, in a seeded order."""
    seed: int
    test: bool
    split: bool
    """False for data so small that all of it is needed for the test."""

    def has(self, topic: str) -> bool:
        return not self.split or is_test_topic(topic, self.seed) == self.test

    def rows(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.join(self.users.to_frame(), on="user_id", how="semi", maintain_order="left")

    def owns(self, events: EventTable) -> pl.Series:
        return events.is_in("user_id", self.users)


def side_of(data: Dataset, context: BuildContext) -> Side:
    def draw() -> Side:
        users = data.interaction_table.distinct("user_id").to_frame()
        users = users.with_columns(row_keys(users, ["user_id"], context.seed, "recbench user"))
        ordered = users.sort("key", "user_id")["user_id"]
        test, half = context.part == "test", (len(ordered) + 1) // 2
        if len(ordered) >= FEWEST_USERS_TO_SPLIT:
            return Side(ordered[:half] if test else ordered[half:], context.seed, test, split=True)
        if not test:
            raise Unsupported(f"needs {FEWEST_USERS_TO_SPLIT} users to keep a part for tuning")
        return Side(ordered, context.seed, test, split=False)

    return data.memo(("recbench side", context.seed, context.part), draw)
