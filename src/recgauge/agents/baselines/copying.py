"""Baselines that write by copying.

A question with a `source` is answered from training summaries, any other from reviews' sentences.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recgauge.agents.baselines.base import BatchBaseline
from recgauge.catalogue.review_sentences import domain_terms, key_sentence, some_texts
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Question, Write
from recgauge.core.transcript import Answer
from recgauge.metrics.text import opening


@dataclass
class Lead(BatchBaseline):
    """The first few words of the text to be summarised."""

    shapes = frozenset({"write"})

    def check(self, question: Question) -> None:
        if not isinstance(question, Write) or question.source is None:
            raise Unsupported("needs a question with a text to work from")

    def answer_one(self, question: Question, seed: int) -> Answer:
        assert isinstance(question, Write)
        return Answer(text=opening(question.source or "", question.words or 10))


@dataclass
class Nearest(BatchBaseline):
    """What another user wrote about the same item, with the nearest rating."""

    shapes = frozenset({"write"})

    def check(self, question: Question) -> None:
        self.answer_one(question, 0)

    def answer_one(self, question: Question, seed: int) -> Answer:
        assert isinstance(question, Write)
        rng = np.random.default_rng(seed)
        texts = training_texts(self.train, question)
        table = self._by_item(_column(question))
        item = question.item_id or ""
        start = table["item_id"].search_sorted(item, "left")
        others = table[start : table["item_id"].search_sorted(item, "right")]
        distance = np.zeros(len(others))
        if question.rating is not None and "rating" in others.columns:
            distance = np.abs(others["rating"].to_numpy() - question.rating)
        for row in np.lexsort((rng.random(len(others)), distance)).tolist():
            own = others["user_id"][row] == question.user_id
            if not own and (text := _usable(self.train, question, others["text"][row])):
                return Answer(text=text)
        return Answer(text=texts[rng.integers(len(texts))])

    def _by_item(self, column: str) -> pl.DataFrame:
        def arrange() -> pl.DataFrame:
            rating = ["rating"] if self.train.has("rating") else []
            events = self.train.interaction_table.drop_nulls(column)
            table = events.select("item_id", "user_id", *rating, column).rename({column: "text"})
            return table.sort(table.columns).rechunk()

        return self.train.memo(("texts by item", column), arrange)


def training_texts(train: Dataset, question: Write) -> list[str]:
    """A sample of texts of the kind that the question asks for."""
    column = _column(question)

    def collect() -> list[str]:
        train.require(events=(column,))
        texts = (_usable(train, question, text) for text in some_texts(train, column))
        if found := [text for text in texts if text]:
            return found
        raise Unsupported(f"found no usable text in the '{column}' column of the training events")

    return train.memo(("training texts", column), collect)


def _column(question: Write) -> str:
    return "review" if question.source is None else "summary"


def _usable(train: Dataset, question: Write, text: str) -> str | None:
    return key_sentence(text, domain_terms(train)) if question.source is None else text
