"""What the ten factors share: their common options, building and scoring.

A new factor adds a class in `patterns` or `knowledge`, a source of cases in `sources/` and its
instructions in `prompts`.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import Field

from recgauge.catalogue.negatives import Negatives
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Score
from recgauge.core.task import Build, BuildContext, PaperTask
from recgauge.core.transcript import Transcript
from recgauge.suites.lrworld import score
from recgauge.suites.lrworld.build import SampleMaker
from recgauge.suites.lrworld.cases import CaseSource
from recgauge.suites.lrworld.prompts import Instructions
from recgauge.suites.lrworld.world import World, world_of
from recgauge.suites.shapes import ChooseTask

USUAL_CASES = 1000
WITH_HISTORY = ("random", "popular", "history", "overlap", "oracle")
"""The baselines where an option can also occur in the history."""


class Factor(PaperTask, ChooseTask):
    """One closed question with one right option."""

    scale: ClassVar[str]
    option_count: ClassVar[int] = 10
    baselines: ClassVar[tuple[str, ...]] = ("random", "popular", "overlap", "oracle")
    paper_options: ClassVar[Mapping[str, Any]] = {"negatives": "random"}

    negatives: Negatives = Field(
        "popularity",
        description="Wrong options: matched in popularity, random, or hard (near misses).",
    )
    history: int | None = Field(
        None, ge=0, description="Show at most this many of the given items. 0 is the control."
    )
    shots: int = Field(0, ge=0, le=20, description="Solved examples before the question.")
    reasoning: bool = Field(False, description="Ask for a chain of thought before the answer.")
    rotate: bool = Field(False, description="Ask each case with the answer at every position.")
    max_cases: int | None = Field(
        None, ge=1, description="The most cases in a row. Unset, 1,000 or as many as --limit asks."
    )

    @abstractmethod
    def source(self, world: World, context: BuildContext) -> CaseSource: ...

    @abstractmethod
    def instructions(self) -> Instructions: ...

    def fakes(self) -> int:
        """How many items of a history to replace."""
        return 0

    def usual_cases(self) -> int:
        """A row's length without a limit. A higher limit extends it and changes none of them."""
        return self.max_cases or USUAL_CASES

    def require(self, data: Dataset) -> None:
        """Raise `Unsupported` if the data lacks a column that the factor needs."""
        if not data.interaction_table:
            raise Unsupported("needs events with a 'user_id' and an 'item_id' column")
        data.require(items=("title",))

    def variants(self, data: Dataset) -> list[Self]:
        self.require(data)
        return [self]

    def build(self, data: Dataset, context: BuildContext) -> Build:
        self.require(data)
        source = self.source(world_of(data), context)
        most = self.max_cases or max(USUAL_CASES, context.limit or 0)
        samples = SampleMaker(self, source).samples(most)
        return Build(samples, source.train(), source.notes, source.facts)

    def metrics(self) -> list[Metric]:
        rotated = [score.CONSISTENCY] if self.rotate else []
        return [*super().metrics(), *score.chance_metrics(self.option_count), *rotated]

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        scored = score.with_chance(super().score(sample, transcript, catalogue), sample)
        if self.rotate:
            return score.with_consistency(scored, sample, self.read(sample, transcript.answer))
        return scored

    def summaries(self) -> dict[str, str]:
        titles = [f"LRWorld scale: {self.scale}", f"LRWorld factor: {self.name.partition('/')[2]}"]
        return dict.fromkeys(titles, "corrected")


class ProfileFactor(Factor):
    """A factor whose question starts from a user's history."""

    noise: int = Field(0, ge=0, description="Replace this many history items with fake ones.")

    def fakes(self) -> int:
        return self.noise
