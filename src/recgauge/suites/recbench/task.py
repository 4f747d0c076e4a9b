"""The five tasks and their options.

A request is found in the log (`mining/`), put into words (`request_text.py`), shown to the agent
(`build.py`, `prompts.py`) and scored (`score.py`). To add:

- a condition: every text column of the items already is one. Give it its own wording in
  `catalogue/phrasing.py`; `mining/conditions.py` decides which are asked together;
- a tool: a method of `ToolsByTitle` in `catalogue/tools.py`, listed in `RequestTask.toolbox`;
- a metric: in `score.py`, list it in `metrics_for` and give it a value in `score_answer`;
- a kind of request: a `Kind` in `request.py`, a miner, a method in `request_text.py`, and a
  subclass below, listed in `TASKS`.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PositiveInt

from recgauge.agents.baselines.requests import GroupPopular, RequestKNN
from recgauge.catalogue.graph import graph_of
from recgauge.catalogue.tools import ToolsByTitle
from recgauge.core.agent import Agent
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.environment import Environment
from recgauge.core.errors import Unsupported
from recgauge.core.question import Rank, Shape
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Score
from recgauge.core.session import Session
from recgauge.core.task import Attempt, Build, BuildContext, PaperTask, Task
from recgauge.core.toolbox import Toolbox, ToolEnvironment
from recgauge.core.transcript import Answer, Transcript
from recgauge.data.traits import require_traits
from recgauge.replies import resolver_for
from recgauge.suites.formats import as_asked
from recgauge.suites.recbench.build import build_samples
from recgauge.suites.recbench.items import name_fields
from recgauge.suites.recbench.mining.conditions import condition_requests
from recgauge.suites.recbench.mining.demographics import SMALLEST_GROUP, demographic_requests
from recgauge.suites.recbench.mining.interests import interest_requests, with_popularity_bands
from recgauge.suites.recbench.mining.split import Side
from recgauge.suites.recbench.released import NO_FLAW, Release
from recgauge.suites.recbench.request import (
    USUAL_SIZE,
    Kind,
    UserRequest,
)
from recgauge.suites.recbench.review import write_requests
from recgauge.suites.recbench.score import DEPTH, metrics_for, read_list, score_answer, title_list
from recgauge.suites.shapes import question_of


class RequestTask(PaperTask):
    kind: ClassVar[Kind]
    shape: ClassVar[Shape] = "rank"
    baselines: ClassVar[tuple[str, ...]] = ("random", "popular", "knn", "bm25", "oracle")
    own_baselines: ClassVar[Mapping[str, type[Agent]]] = {
        "group-popular": GroupPopular,
        "knn": RequestKNN,
    }
    trainable: ClassVar[bool] = True
    export_formats: ClassVar[tuple[str, ...]] = ("requests",)
    nothing_found: ClassVar[str]
    """What the data lacks when `mine` finds no request."""

    history: bool = Field(False, description="Show ten of the user's items, never an answer.")
    k: PositiveInt | Literal["free"] = Field("free", description="How many titles to ask for.")
    access: Literal["memory", "tools"] = Field(
        "memory", description="With tools (the default on synthetic data), search the catalogue."
    )
    wording: Literal["situational", "direct"] = Field(
        "situational", description="Requests with a backstory, or without."
    )
    writer: str | None = Field(None, description="A model that words the built requests.")
    size: PositiveInt | None = Field(
        None, description=f"The most requests to build: {USUAL_SIZE:,}, or a higher --limit."
    )
    requests: str | None = Field(None, description="A reviewed file of requests, or their folder.")
    rebuild: bool = Field(False, description="Build requests even from the authors' folder.")
    holdout: bool = Field(
        False, description="Test on 30% of the released queries, and leave the rest for tuning."
    )

    def metrics(self) -> list[Metric]:
        return metrics_for(self.kind, self.headline_name())

    def headline_name(self) -> str:
        return "recall@10"

    def toolbox(self, catalogue: Catalogue) -> Toolbox:
        """What `access=tools` offers."""
        tools = ToolsByTitle(catalogue, lambda text: resolver_for(catalogue).resolve(text).item_id)
        return Toolbox(tools.search_catalogue, tools.inspect_item, tools.filter_catalogue)

    @abstractmethod
    def require(self, data: Dataset) -> None:
        """Raise `Unsupported` unless requests of this kind can be built from the data."""

    @abstractmethod
    def mine(self, data: Dataset, side: Side, size: int) -> list[UserRequest]:
        """Up to `size` requests, not yet put into words."""

    def accepts(self, request: UserRequest) -> bool:
        """Whether a released query is to be asked."""
        return True

    def shows_profile(self) -> bool:
        return False

    def release(self, data: Dataset) -> Release | None:
        """The authors' queries, where the data has them and they are wanted."""
        return None if self.rebuild else Release.of(data)

    def variants(self, data: Dataset) -> list[Self]:
        if release := self.release(data):
            if reason := release.missing(self.kind):
                raise Unsupported(reason)
            if self.writer:
                raise Unsupported("released queries are already worded; writer needs rebuild=true")
        elif not data.interaction_table:
            raise Unsupported("needs events with 'user_id' and 'item_id' columns")
        else:
            data.require(items=("title",))
            self.require(data)
        if self.history and not data.interaction_table:
            raise Unsupported("history needs the authors' ratings.dat beside their queries")
        if data.synthetic and "access" not in self.model_fields_set:
            return [self.model_copy(update={"access": "tools"})]
        return [self]

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build_samples(self, data, context)

    def held_out(self, data: Dataset, seed: int) -> Iterable[str]:
        """Of the released queries, the 30% that `holdout` tests. Wording changes no target."""
        return Task.held_out(self.model_copy(update={"holdout": True, "writer": None}), data, seed)

    def recommended(self, sample: Sample, answer: Answer, catalogue: Catalogue) -> list[str | None]:
        request = UserRequest.model_validate(sample.key)
        return read_list(request, question_of(sample, Rank), answer, catalogue).items

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        request = UserRequest.model_validate(sample.key)
        question = question_of(sample, Rank)
        return score_answer(request, question, transcript, catalogue, self.headline_name())

    def environment(self, sample: Sample, session: Session) -> Environment | None:
        if self.access != "tools":
            return None
        return ToolEnvironment(self.toolbox(session.catalogue), session)

    async def oracle(self, sample: Sample, session: Session) -> Answer:
        request, question = UserRequest.model_validate(sample.key), question_of(sample, Rank)
        items = _right_items(request, question)[: question.k]
        return Answer(items=items, text=request.correction)

    def ideal_reply(self, sample: Sample, catalogue: Catalogue) -> str:
        request, question = UserRequest.model_validate(sample.key), question_of(sample, Rank)
        items = request.items
        if self.headline_name() == "match@10":
            items = _right_items(request, question)[: max(DEPTH, len(items))]
        titles = title_list(items[: question.k], catalogue)
        return "\n".join(filter(None, [request.correction, as_asked(question, titles)]))

    def export(self, format: str, attempts: Iterable[Attempt], folder: Path) -> None:
        if format not in self.export_formats:
            super().export(format, attempts, folder)
        keys = {attempt.sample.id: attempt.sample.key for attempt in attempts}
        requests = map(UserRequest.model_validate, keys.values())
        write_requests(requests, folder / f"{self.kind}.csv")


def _right_items(request: UserRequest, question: Rank) -> list[str]:
    """The labels, then everything else that meets the conditions and is new to the user."""
    known = {*request.references, *(question.had or ())}
    others = [item for item in request.qualifying or [] if item not in known]
    return list(dict.fromkeys([*request.items, *others]))


class ConditionTask(RequestTask):
    """Requests that set conditions on the items' attributes."""

    paper_options: ClassVar[Mapping[str, Any]] = {"headline": "recall@10"}

    headline: Literal["match@10", "recall@10"] = Field(
        "match@10", description="Against all that qualifies, or against one user's own items."
    )
    validated: bool = Field(False, description="Leave out released queries with a known flaw.")

    def headline_name(self) -> str:
        return self.headline

    def variants(self, data: Dataset) -> list[Self]:
        (task,), release = super().variants(data), self.release(data)
        if not release or release.has_attributes:
            return [task]
        if self.headline == "match@10" and "headline" in self.model_fields_set:
            raise Unsupported("needs the items' attributes for match@10; set headline=recall@10")
        return [task.model_copy(update={"headline": "recall@10"})]

    def require(self, data: Dataset) -> None:
        if not graph_of(data.catalogue).values:
            raise Unsupported(
                "needs an attribute in items, such as 'genres', 'brand' or 'category'"
            )
        if self.kind != "explicit" and not name_fields(data.catalogue):
            raise Unsupported(
                "needs a column of names in items, such as 'director', 'author' or 'brand'"
            )

    def mine(self, data: Dataset, side: Side, size: int) -> list[UserRequest]:
        return data.memo(
            ("recbench requests", self.kind, side.seed, side.test, size),
            lambda: list(islice(condition_requests(data, self.kind, side), size)),
        )

    def accepts(self, request: UserRequest) -> bool:
        return not self.validated or request.groups["flaw"] == NO_FLAW

    def summaries(self) -> dict[str, str]:
        names = ["match@10"] * (self.headline == "match@10") + ["recall", "precision", "cmr"]
        return {f"RecBench+ conditions, {name}": name for name in names}


class Explicit(ConditionTask):
    """Recommend items that meet one to four stated conditions."""

    name: ClassVar[str] = "recbench/explicit"
    kind: ClassVar[Kind] = "explicit"
    nothing_found: ClassVar[str] = (
        "needs users with two items that share an attribute value which few other items have"
    )


class Implicit(ConditionTask):
    """Work out who is meant from items they made, then recommend more of theirs."""

    name: ClassVar[str] = "recbench/implicit"
    kind: ClassVar[Kind] = "implicit"
    nothing_found: ClassVar[str] = (
        "needs users with two items by one person or brand, and a third item that points at "
        "that name without containing it"
    )


class Misinformed(ConditionTask):
    """Notice that a request credits the wrong person, and recommend what was meant."""

    name: ClassVar[str] = "recbench/misinformed"
    kind: ClassVar[Kind] = "misinformed"
    nothing_found: ClassVar[str] = Implicit.nothing_found


class Interest(RequestTask):
    """Recommend what people go on to after the items that the request mentions."""

    name: ClassVar[str] = "recbench/interest"
    kind: ClassVar[Kind] = "interest"
    nothing_found: ClassVar[str] = (
        "needs items that several users reached from the same earlier item, and not just by going "
        "down a sorted list; try a lower support"
    )

    support: int = Field(5, ge=2, description="How many users must share a run of items.")

    def require(self, data: Dataset) -> None:
        if not data.has("position"):
            data.require(events=("time",))

    def mine(self, data: Dataset, side: Side, size: int) -> list[UserRequest]:
        found = list(islice(interest_requests(data, side, self.support, self.follows_paper), size))
        return with_popularity_bands(found, among=found[:USUAL_SIZE])


class Demographics(RequestTask):
    """Recommend what is typical of the asker's age, gender or occupation."""

    name: ClassVar[str] = "recbench/demographics"
    kind: ClassVar[Kind] = "demographics"
    baselines: ClassVar[tuple[str, ...]] = (
        "random",
        "popular",
        "group-popular",
        "knn",
        "bm25",
        "oracle",
    )
    nothing_found: ClassVar[str] = (
        f"needs at least {2 * SMALLEST_GROUP} users of one age, gender or occupation"
    )

    profile: bool = Field(
        False, description="State the group in the prompt, as many released queries do not."
    )

    def require(self, data: Dataset) -> None:
        require_traits(data)

    def variants(self, data: Dataset) -> list[Self]:
        if self.history and self.release(data):
            raise Unsupported("the released queries belong to no user, so they have no history")
        return super().variants(data)

    def mine(self, data: Dataset, side: Side, size: int) -> list[UserRequest]:
        return demographic_requests(data, side)[:size]

    def shows_profile(self) -> bool:
        return self.profile
