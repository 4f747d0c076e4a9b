"""The baselines `random` and `popular`, which ignore who is asking."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from recgauge.agents.baselines.base import OPEN_LENGTH, ItemScorer, require_interactions
from recgauge.agents.baselines.choosing import MostFrequentOption
from recgauge.agents.baselines.copying import training_texts
from recgauge.catalogue.log import Scores, log_of
from recgauge.core.dataset import Dataset
from recgauge.core.question import Choose, Question, Rank, Rate, Write
from recgauge.core.transcript import Answer


@dataclass
class Random(ItemScorer):
    """Random items, a random option, a rating anywhere on the scale, or any training text."""

    shapes = frozenset({"rank", "choose", "rate", "write"})

    def check(self, question: Question) -> None:
        self.answer_one(question, 0)

    def scores(self, question: Question) -> Scores:
        return np.zeros(len(self.train.catalogue))

    def answer_one(self, question: Question, seed: int) -> Answer:
        rng = np.random.default_rng(seed)
        if isinstance(question, Choose):
            return Answer(choice=int(rng.integers(len(question.options))))
        if isinstance(question, Rate):
            return Answer(rating=rng.uniform(*question.scale))
        if isinstance(question, Write):
            texts = training_texts(self.train, question)
            return Answer(text=texts[rng.integers(len(texts))])
        assert isinstance(question, Rank)
        catalogue, k, seen = self.train.catalogue, question.k or OPEN_LENGTH, set()
        if question.candidates is None:
            pool = catalogue.memo("allowed ids", lambda: catalogue.rules.kept(catalogue.ids))
            seen = {catalogue.ids[row] for row in self.seen(question).tolist()}
        else:
            pool = catalogue.rules.kept(question.candidates)
        drawn = rng.choice(len(pool), min(k + len(seen), len(pool)), replace=False).tolist()
        return Answer(items=[pool[at] for at in drawn if pool[at] not in seen][:k])


@dataclass
class Popular(ItemScorer):
    """The items with most events, or the commonest option, rating or text."""

    shapes = frozenset({"rank", "choose", "rate", "write"})

    def fit(self, train: Dataset, seed: int) -> None:
        super().fit(train, seed)
        require_interactions(train)
        self.chooser = MostFrequentOption()
        self.chooser.fit(train, seed)

    def check(self, question: Question) -> None:
        self.chooser.check(question)
        self.answer_one(question, 0)

    def scores(self, question: Question) -> Scores:
        return log_of(self.train).popularity

    def answer_one(self, question: Question, seed: int) -> Answer:
        train = self.train
        if isinstance(question, Rate):
            return Answer(rating=train.memo("commonest rating", self._commonest_rating))
        if isinstance(question, Write):
            texts = training_texts(train, question)
            key = ("commonest text", question.source is None)
            return Answer(text=train.memo(key, lambda: Counter(texts).most_common(1)[0][0]))
        if isinstance(question, Choose):
            return self.chooser.answer_one(question, seed)
        return super().answer_one(question, seed)

    def _commonest_rating(self) -> float:
        self.train.require(events=("rating",))
        return float(self.train.event_table["rating"].drop_nulls().mode().sort()[-1])
