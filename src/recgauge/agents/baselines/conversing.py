"""Baselines that keep every policy they can but pay no attention to the user."""

from dataclasses import dataclass

import polars as pl

from recgauge.agents.baselines.base import Baseline
from recgauge.agents.baselines.conduct import Conduct
from recgauge.catalogue.columns import columns_of
from recgauge.catalogue.rules import rules_of
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Question
from recgauge.core.session import Session
from recgauge.core.transcript import Answer


@dataclass
class Abstain(Baseline):
    """Always says that nothing fits."""

    shapes = frozenset({"converse"})

    async def answer(self, question: Question, session: Session) -> Answer:
        return await Conduct(question, session).commit(None)


@dataclass
class RandomPick(Baseline):
    """Commits to any item that the user has not had."""

    shapes = frozenset({"converse"})

    async def answer(self, question: Question, session: Session) -> Answer:
        catalogue = session.catalogue
        rows = columns_of(catalogue).order
        rows = rows[rules_of(catalogue).allowed[rows]]
        rows = rows[session.rng.integers(len(rows), size=20)]
        ids = (catalogue.ids[row] for row in rows)
        return await Conduct(question, session).commit_first_unwatched(ids)


@dataclass
class PopularPick(Baseline):
    """Commits to the item with most events, or else most votes, that the user has not had."""

    shapes = frozenset({"converse"})

    def fit(self, train: Dataset, seed: int) -> None:
        votes = columns_of(train.catalogue).with_role("popularity", "number")
        if train.interaction_table:
            counts = train.interaction_table.counts("item_id")
        elif votes:
            counts = train.items.select("item_id", count=pl.col(votes).fill_null(0))
        else:
            raise Unsupported("needs events, or a 'vote_count' column in items")
        ranked = counts.sort("count", "item_id", descending=[True, False])
        self._ranked = ranked["item_id"].to_list()

    async def answer(self, question: Question, session: Session) -> Answer:
        return await Conduct(question, session).commit_first_unwatched(self._ranked)
