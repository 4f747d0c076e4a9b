"""Baselines that go by a request's titles, or by who is asking."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recgauge.agents.baselines.base import ItemScorer, require_interactions
from recgauge.agents.baselines.rankers import ItemKNN
from recgauge.catalogue.log import Rows, Scores, log_of
from recgauge.catalogue.search import item_index
from recgauge.catalogue.short_titles import short_title
from recgauge.core.dataset import Dataset
from recgauge.core.question import Question, Rank
from recgauge.data.traits import require_traits, traits_of

LIKELY_MENTIONS = 50


@dataclass
class RequestKNN(ItemKNN):
    """Item-kNN from the history and from the titles that the request mentions."""

    def history(self, question: Question) -> Rows:
        catalogue, text = self.train.catalogue, question.query or ""
        rows = item_index(catalogue, ["title"]).search(text, LIKELY_MENTIONS)
        named = [item for row in rows if self._is_named(item := catalogue.ids[row], text)]
        return self.rows(dict.fromkeys([*(action.item_id for action in question.history), *named]))

    def seen(self, question: Rank) -> Rows:
        return self.history(question) if question.had is None else super().seen(question)

    def _is_named(self, item: str, text: str) -> bool:
        """Only a year or quotes tell a title such as "Friends" from an ordinary word."""
        catalogue = self.train.catalogue
        title, label = short_title(catalogue, item), catalogue.labels[item]
        dated = catalogue.record(item).get("year") is not None
        return (dated and label in text) or f'"{title}"' in text or f"'{title}'" in text


@dataclass
class GroupPopular(ItemScorer):
    """The items with most events among users with the asker's age, gender and occupation."""

    shapes = frozenset({"rank"})

    def fit(self, train: Dataset, seed: int) -> None:
        super().fit(train, seed)
        require_interactions(train)
        require_traits(train)

    def scores(self, question: Question) -> Scores:
        group = tuple(sorted(question.profile.items()))
        return self.train.memo(("group popularity", group), lambda: self._counts(question.profile))

    def _counts(self, profile: dict[str, str]) -> Scores:
        """Overall popularity breaks ties, and decides alone where nothing is known of the asker."""
        overall = log_of(self.train).popularity
        scores = np.array(overall / (overall.max() + 1), dtype=np.float64)
        members = traits_of(self.train)
        known = [pl.col(trait) == value for trait, value in profile.items() if trait in members]
        if known:
            events = self.train.interaction_table
            theirs = events.filter(events.is_in("user_id", members.filter(known)["user_id"]))
            counts = theirs.counts("item_id")
            scores[self.rows(counts["item_id"])] += counts["count"].to_numpy()
        return scores
