"""Baselines that reorder a search's candidates by the query, the history or both."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from recgauge.agents.baselines.base import BatchBaseline, Count, Positive, Share
from recgauge.catalogue.log import log_of
from recgauge.catalogue.search import item_index, item_texts
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported, import_extra
from recgauge.core.question import Action, Question, Rank
from recgauge.core.seeds import derive_seed
from recgauge.core.transcript import Answer
from recgauge.recommenders.ranking import best_first
from recgauge.recommenders.tfidf import tfidf_of

Floats = NDArray[np.float64]
FEWEST_SEARCHES = 20


@dataclass(frozen=True)
class SolvedSearch:
    queries: tuple[str, str]
    """The intent and the refined query."""
    history: list[Action]
    candidates: list[int]
    """Rows of the catalogue, the purchase first."""


@dataclass(frozen=True, eq=False)
class DatasetWithSearches(Dataset):
    """Training data that also has searches to learn from."""

    searches: Callable[[int], list[SolvedSearch]] = lambda most: []
    """The latest so many, oldest first."""

    @classmethod
    def of(cls, data: Dataset, searches: Callable[[int], list[SolvedSearch]]) -> Dataset:
        same = {f.name: getattr(data, f.name) for f in fields(Dataset) if f.name != "events"}
        return cls(**same, events=data.event_table, searches=searches)


class Reranker(BatchBaseline):
    """Scores the candidates only. Ties are broken at random, never by the order shown."""

    shapes = frozenset({"rank"})

    @abstractmethod
    def scores(self, query: str, history: Sequence[Action], rows: list[int]) -> Floats: ...

    def answer_one(self, question: Question, seed: int) -> Answer:
        assert isinstance(question, Rank) and question.candidates
        rows = [self.train.catalogue.index[item] for item in question.candidates]
        scores = self.scores(question.query or "", question.history, rows)
        return Answer(items=[question.candidates[at] for at in best_first(scores, len(rows), seed)])

    def relevance(self, query: str, rows: list[int]) -> Floats:
        return item_index(self.train.catalogue).scores(query)[rows].astype(float)

    def similarity(self, history: Sequence[Action], rows: list[int]) -> Floats:
        """The cosine of each candidate with each record."""
        return tfidf_of(self.train.catalogue).cosines(rows, history)


@dataclass
class Similar(Reranker):
    """Candidates whose text is most like the history (TF-IDF). It ignores the query."""

    def scores(self, query: str, history: Sequence[Action], rows: list[int]) -> Floats:
        return self.similarity(history, rows).sum(1)


@dataclass
class Blend(Reranker):
    """A weighted sum of `bm25` and `similar`, each scaled to the best candidate."""

    history_weight: Share = 0.5

    def scores(self, query: str, history: Sequence[Action], rows: list[int]) -> Floats:
        relevance = _scaled(self.relevance(query, rows))
        similarity = _scaled(self.similarity(history, rows).sum(1))
        return (1 - self.history_weight) * relevance + self.history_weight * similarity


@dataclass
class Learned(Reranker):
    """A linear ranker over query, history and popularity features, fitted to earlier cases."""

    examples: Count = 1000

    def fit(self, train: Dataset, seed: int) -> None:
        super().fit(train, seed)
        self._weights = train.memo(repr(self), self._learn)

    def scores(self, query: str, history: Sequence[Action], rows: list[int]) -> Floats:
        counts = log_of(self.train).popularity[rows]
        features = [self._of_query(query, rows), self._of_shopper(history, rows, counts)]
        return np.hstack(features) @ self._weights

    def _of_query(self, query: str, rows: list[int]) -> Floats:
        scaled = _scaled(self.relevance(query, rows))
        return np.column_stack([scaled, scaled**4])

    def _of_shopper(self, history: Sequence[Action], rows: list[int], counts: NDArray) -> Floats:
        similarity = self.similarity(history, rows)
        met = {action.item_id for action in history}
        ids = self.train.catalogue.ids
        return np.column_stack(
            [
                _scaled(similarity.sum(1)),
                _scaled(similarity[:, -10:].sum(1)),
                similarity.max(1, initial=0),
                [ids[row] in met for row in rows],
                np.log1p(counts),
            ]
        )

    def _learn(self) -> Floats:
        """A conditional logit: the softmax over each case's candidates should pick the purchase."""
        from scipy.optimize import minimize

        cases = []
        for example in _searches_in(self.train, self.examples):
            rows = example.candidates
            counts = log_of(self.train).popularity[rows].astype(float)
            counts[0] = max(0, counts[0] - 1)  # A test case's own order is not counted either.
            shopper = self._of_shopper(example.history, rows, counts)
            cases += [np.hstack([self._of_query(q, rows), shopper]) for q in example.queries]
        features, sizes = np.vstack(cases), [len(case) for case in cases]
        purchases = np.cumsum([0, *sizes[:-1]])

        def loss(weights: Floats) -> tuple[float, Floats]:
            logits = features @ weights
            totals = np.logaddexp.reduceat(logits, purchases)
            errors = np.exp(logits - np.repeat(totals, sizes))
            errors[purchases] -= 1
            penalty = weights @ weights / 2
            return (totals - logits[purchases]).sum() + penalty, errors @ features + weights

        return minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x.round(4)


@dataclass
class UniSAR(Reranker):
    """A compact UniSAR: transformers over search and browsing. Needs PyTorch; runs when named."""

    width: Count = 64
    length: Count = 30
    epochs: Count = 20
    rate: Positive = 0.0015
    examples: Count = 20_000

    def fit(self, train: Dataset, seed: int) -> None:
        super().fit(train, seed)
        import_extra("torch", "local")
        from recgauge.recommenders import unisar

        def learn() -> unisar.SearchRanker:
            examples = [
                unisar.TrainingSearch(e.queries, self._steps(e.history), e.candidates)
                for e in _searches_in(train, self.examples)
            ]
            settings = unisar.Hyperparameters(self.width, self.length, self.epochs, self.rate)
            texts = item_texts(train.catalogue)
            return unisar.train(texts, examples, settings, derive_seed(seed, "unisar"))

        self._ranker = train.memo((repr(self), seed), learn)

    def scores(self, query: str, history: Sequence[Action], rows: list[int]) -> Floats:
        return self._ranker.scores(query, self._steps(history), rows)

    def _steps(self, history: Sequence[Action]) -> list[tuple[int, str | None]]:
        index = self.train.catalogue.index
        return [(index[a.item_id], a.query) for a in history if a.item_id is not None]


def _searches_in(train: Dataset, most: int) -> list[SolvedSearch]:
    searches = train.searches(most) if isinstance(train, DatasetWithSearches) else []
    if len(searches) < FEWEST_SEARCHES:
        raise Unsupported(
            "needs cases from before the test period to learn from; use a longer log, "
            "or a lower test_days"
        )
    return searches


def _scaled(scores: Floats) -> Floats:
    return scores / (scores.max() or 1)
