"""The two tasks: their options, what they need of the data, and their baselines."""

from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import Field

from recgauge.agents.loading import load_entrant
from recgauge.agents.rounds import MOST_ROUNDS, in_rounds
from recgauge.core.agent import Agent
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError, Unsupported
from recgauge.core.question import Rank
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Score
from recgauge.core.session import Session
from recgauge.core.task import Build, BuildContext, PaperTask
from recgauge.core.training import Moment, last_instant
from recgauge.core.transcript import Answer, Transcript
from recgauge.data.cuts import cut_of, is_trained_by, usual_cut
from recgauge.replies.answers import Ranking
from recgauge.suites.explaining import explain_ranking, list_faults
from recgauge.suites.ranker import build, score
from recgauge.suites.shapes import RankTask, question_of

LONGEST_HISTORY = 1000


class RankerTask(RankTask):
    k: int = Field(10, ge=1, le=1000, description="The length of the list that is scored.")
    cut: Moment | None = Field(
        None, description="The last day or moment of training. Default: after 80% of the events."
    )
    history: int = Field(
        20, ge=1, le=LONGEST_HISTORY, description="How many of the latest items the prompt shows."
    )

    def variants(self, data: Dataset) -> list[Self]:
        if not data.interaction_table:
            raise Unsupported("needs events with the columns 'user_id' and 'item_id'")
        if not (data.has("time") or data.has("split")):
            raise Unsupported("needs a 'time' or a 'split' column in events")
        if self.cut or data.has("split"):
            return [self]
        return [self.model_copy(update={"cut": usual_cut(data)})]

    def tested_after(self, moment: str, data: Dataset) -> Self:
        """The cut moves, so that baselines learn from as much as the agent did."""
        if not is_trained_by(last_instant(moment), data, self.cut):
            return self
        return self.model_copy(update={"cut": moment})

    def metrics(self) -> list[Metric]:
        return score.metrics(self.k)

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        question, answer = question_of(sample, Rank), transcript.answer
        read, right = self.read(sample, answer, catalogue), sample.key["items"]
        # The paper's reading drops invented items, which are mistakes all the same.
        whole = RankTask.read(self, sample, answer, catalogue) if self.follows_paper else read
        faults = list_faults(question, answer, whole, catalogue)
        found = score.score(sample, transcript, read, self.k, catalogue)
        return explain_ranking(found, question, read.items, right, self.k, faults, catalogue)


class Top(PaperTask, RankerTask):
    """Rank the whole catalogue for each user, against all their held-out items."""

    name: ClassVar[str] = "ranker/top"
    version: ClassVar[int] = 1
    baselines: ClassVar[tuple[str, ...]] = (
        "random",
        "popular",
        "knn",
        "userknn",
        "ease",
        "seqrules",
        "bpr",
        "oracle",
    )

    def build(self, data: Dataset, context: BuildContext) -> Build:
        return build.top(self, cut_of(data, self.cut), context)

    def read(self, sample: Sample, answer: Answer, catalogue: Catalogue) -> Ranking:
        if self.follows_paper:
            return score.read_as_elliot(sample, answer, catalogue)
        return super().read(sample, answer, catalogue)


class Rerank(RankerTask):
    """Reorder a retriever's list for each user, which need not hold any right item."""

    name: ClassVar[str] = "ranker/rerank"
    baselines: ClassVar[tuple[str, ...]] = ("retriever", "random", "popular", "oracle")
    own_baselines: ClassVar[Mapping[str, type[Agent]]] = {"retriever": build.RetrieverOrder}
    always_shown: ClassVar[tuple[str, ...]] = ("retriever", "candidates")

    retriever: str = Field("knn", description="Any agent or file:PATH. It gives the candidates.")
    candidates: int = Field(20, ge=1, le=1000, description="How many of its items are reordered.")
    shuffle: bool = Field(True, description="Hide the retriever's order from the reranker.")
    rounds: int = Field(
        1, ge=1, le=MOST_ROUNDS, description="How many shuffles a model ranks. They are merged."
    )

    def variants(self, data: Dataset) -> list[Self]:
        retriever, [task] = load_entrant(self.retriever, []), super().variants(data)
        if retriever.role == "oracle":
            raise InputError("The oracle would plant the answers. Name another retriever.")
        until = retriever.training.trained_until
        return [task.tested_after(until, data) if until else task]

    def build(self, data: Dataset, context: BuildContext) -> Build:
        cut, entrant = cut_of(data, self.cut), load_entrant(self.retriever, [])
        try:
            retriever = entrant.make(Top.model_construct())
            assert retriever
            return build.rerank(self, retriever, cut, context)
        except Unsupported as reason:
            raise Unsupported(f"with the retriever {entrant.name}: {reason}") from None

    def adapted(self, agent: Agent) -> Agent:
        return in_rounds(agent, self.rounds)

    async def oracle(self, sample: Sample, session: Session) -> Answer:
        """The best possible reordering."""
        offered, right = question_of(sample, Rank).candidates or [], set(sample.key["items"])
        return Answer(items=sorted(offered, key=lambda item: item not in right)[: self.k])
