"""The base of every baseline, and of those that answer in batches or by scoring items."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from recgauge.catalogue.had import items_had
from recgauge.catalogue.log import Rows, Scores, log_of
from recgauge.catalogue.rules import rules_of
from recgauge.core.agent import Agent, BatchAgent
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Choose, Question, Rank
from recgauge.core.transcript import Answer
from recgauge.recommenders.ranking import best_first

OPEN_LENGTH = 10
"""The length of a list where the question leaves it open."""

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]


class Baseline(Agent):
    """An agent without a language model, which may learn from `train`.

    One that talks to a user or calls tools writes `answer`. Any other is a `BatchBaseline`.
    """

    def fit(self, train: Dataset, seed: int) -> None:
        self.train = train


class BatchBaseline(Baseline, BatchAgent):
    """Answers each question on its own, with no session."""

    @abstractmethod
    def answer_one(self, question: Question, seed: int) -> Answer: ...

    def answer_batch(self, questions: Sequence[Question], seeds: Sequence[int]) -> list[Answer]:
        # The products are too small to gain from threads, which would also reorder their sums.
        with threadpool_limits(1):
            return [self.answer_one(*pair) for pair in zip(questions, seeds, strict=True)]


class ItemScorer(BatchBaseline):
    """Ranks items by a score, or picks the option whose items score highest on average."""

    shapes = frozenset({"rank", "choose"})

    @abstractmethod
    def scores(self, question: Question) -> Scores:
        """A score for each row of the catalogue."""

    def check(self, question: Question) -> None:
        if isinstance(question, Choose) and question.option_items is None:
            raise Unsupported("chooses only between items")

    def answer_one(self, question: Question, seed: int) -> Answer:
        scores = self.scores(question)
        if isinstance(question, Choose):
            options = [self.rows(items) for items in question.option_items or []]
            merits = [scores[rows].mean() if len(rows) else scores.min() for rows in options]
            return Answer(choice=int(best_first(np.array(merits), 1, seed)[0]))
        assert isinstance(question, Rank)
        k = question.k or OPEN_LENGTH
        allowed = rules_of(self.train.catalogue).allowed
        if question.candidates is None:
            scores = np.where(allowed, scores, -np.inf)
            scores[self.seen(question)] = -np.inf
            rows = best_first(scores, k, seed)
        else:
            rows = self.rows(question.candidates)
            rows = rows[allowed[rows]]
            rows = rows[best_first(scores[rows], k, seed)]
        ids = self.train.catalogue.ids
        return Answer(items=[ids[row] for row in rows.tolist()])

    def rows(self, item_ids: Iterable[str | None]) -> Rows:
        rows = map(self.train.catalogue.index.get, filter(None, item_ids))
        return np.array([row for row in rows if row is not None], dtype=np.intp)

    def history(self, question: Question) -> Rows:
        if isinstance(question, Rank) and question.history_is_cut:
            return self.rows(question.had or ())
        return self.rows([action.item_id for action in question.history])

    def user(self, question: Question) -> int | None:
        if question.user_id is None:
            return None
        return log_of(self.train).user_index.get(question.user_id)

    def seen(self, question: Rank) -> Rows:
        return self.rows(items_had(question, self.train))


def require_interactions(train: Dataset) -> None:
    if not train.interaction_table:
        raise Unsupported("needs events with 'user_id' and 'item_id' columns to learn from")
