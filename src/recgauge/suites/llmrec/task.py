"""The five tasks: their options, what they need of the data, and their baselines.

Each takes its metrics from its question's shape. A new task adds a class here, a function in
`build` and its words in `prompts`.
"""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Rank
from recgauge.core.sample import Sample
from recgauge.core.task import Build, BuildContext, PaperTask
from recgauge.core.transcript import Answer
from recgauge.replies import answers
from recgauge.suites.formats import as_asked
from recgauge.suites.llmrec import build
from recgauge.suites.llmrec.held_out import EVENT_TARGET, split_of
from recgauge.suites.llmrec.naming import Naming, item_names
from recgauge.suites.llmrec.score import numbered_ranking
from recgauge.suites.shapes import RankTask, RateTask, WriteTask, question_of

SplitName = Literal["random", "leave-one-out", "temporal"]

ABOUT_SPLIT = "Which events are held out: random (80/10/10), leave-one-out or temporal."
ABOUT_HISTORY = "How many of the user's latest items the prompt shows."
NEEDS_TITLES = "needs a 'title' column in items, filled for most; or set naming=id"


class LLMRecTask(PaperTask):
    trainable: ClassVar[bool] = True
    needs: ClassVar[tuple[str, ...]] = ()
    """Columns of the events."""

    shots: int = Field(3, ge=0, le=100, description="Examples of the user's own; 0 is zero-shot.")
    split: SplitName = Field("random", description=ABOUT_SPLIT)
    naming: Naming = Field("title", description="Call items by title, or by shuffled id as in P5.")

    def variants(self, data: Dataset) -> list[Self]:
        if not data.interaction_table:
            columns = ", ".join(f"'{name}'" for name in ("user_id", "item_id", *self.needs))
            raise Unsupported(f"needs events with the columns {columns}")
        data.require(events=self.needs + (("time",) if self.split == "temporal" else ()))
        if self.naming == "id" or data.mostly_titled:
            return [self]
        return [self.without_titles()]

    def without_titles(self) -> Self:
        """The task on data where most items have no title."""
        if "naming" in self.model_fields_set:
            raise Unsupported(NEEDS_TITLES)
        return self.model_copy(update={"naming": "id"})

    def held_out(self, data: Dataset, seed: int) -> list[str]:
        return split_of(self, data, seed).test.select(EVENT_TARGET).to_series().to_list()

    def notes(self, data: Dataset) -> list[str]:
        if self.naming == "title" or data.mostly_titled:
            return []
        return [
            "Most items have no title, so prompts call them by number, which means nothing to a "
            "model that was not tuned on them. A 'title' column in items would name them."
        ]


class Rating(LLMRecTask, RateTask):
    """Predict the rating that a user will give an item."""

    name: ClassVar[str] = "llmrec/rating"
    needs: ClassVar[tuple[str, ...]] = ("rating",)

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build.rating(self, data, context)


class Recommending(LLMRecTask, RankTask):
    split: SplitName = Field("leave-one-out", description=ABOUT_SPLIT)
    history: int = Field(10, ge=1, le=build.LONG_HISTORY, description=ABOUT_HISTORY)

    def variants(self, data: Dataset) -> list[Self]:
        if self.split == "random":
            raise Unsupported("asks for a user's next item: set split to leave-one-out or temporal")
        return super().variants(data)

    def read(self, sample: Sample, answer: Answer, catalogue: Catalogue) -> answers.Ranking:
        if self.naming == "title" or answer.items is not None:
            return super().read(sample, answer, catalogue)
        return numbered_ranking(question_of(sample, Rank), answer.text or "", catalogue)

    def ideal_reply(self, sample: Sample, catalogue: Catalogue) -> str:
        names = item_names(catalogue, self.naming)
        best = sample.key["items"][: question_of(sample, Rank).k]
        return as_asked(sample.question, json.dumps([names[i] for i in best], ensure_ascii=False))


class Sequential(Recommending):
    """Name a user's next item, out of the whole catalogue."""

    name: ClassVar[str] = "llmrec/sequential"
    baselines: ClassVar[tuple[str, ...]] = ("random", "popular", "knn", "seqrules", "bpr", "oracle")

    def variants(self, data: Dataset) -> list[Self]:
        if not data.has("position"):
            data.require(events=("time",))
        return super().variants(data)

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build.sequential(self, data, context)


class Direct(Recommending):
    """Find the item that a user chose, among 100 candidates."""

    name: ClassVar[str] = "llmrec/direct"
    baselines: ClassVar[tuple[str, ...]] = ("random", "popular", "knn", "bpr", "oracle")
    cutoffs: ClassVar[tuple[int, ...]] = (5, 1, 10)
    paper_options: ClassVar[Mapping[str, Any]] = {"negatives": "random"}

    candidates: int = Field(100, ge=2, le=1000, description="Candidates, the target among them.")
    negatives: Literal["random", "popularity"] = Field(
        "popularity", description="The others: matched in popularity, or drawn uniformly."
    )

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build.direct(self, data, context)


class Explanation(LLMRecTask, WriteTask):
    """Write the sentence with which a user explains their rating."""

    name: ClassVar[str] = "llmrec/explanation"
    needs: ClassVar[tuple[str, ...]] = ("review", "rating")
    baselines: ClassVar[tuple[str, ...]] = ("random", "popular", "nearest", "oracle")

    history: int = Field(10, ge=1, le=200, description=ABOUT_HISTORY)

    def without_titles(self) -> Self:
        raise Unsupported(NEEDS_TITLES)

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build.explanation(self, data, context)


class ReviewSummary(LLMRecTask, WriteTask):
    """Write the headline that a user gave their review."""

    name: ClassVar[str] = "llmrec/summary"
    needs: ClassVar[tuple[str, ...]] = ("review", "summary")
    baselines: ClassVar[tuple[str, ...]] = ("random", "popular", "lead", "oracle")
    bleu_order: ClassVar[int] = 2

    giveaways: Literal["skip", "keep"] = Field(
        "skip", description="Summaries that are copied from the review or say only 'Five Stars'."
    )

    def without_titles(self) -> Self:
        return self

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build.summary(self, data, context)
