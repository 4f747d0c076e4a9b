"""τ-Rec (Narasimhan and Narasimhan, RecSys 2026, arXiv 2606.10156).

An agent chats with a simulated user, queries a catalogue, and commits to one item or abstains.
Fixed rules then give it 0 or 1.

To add
    a condition   catalogue/requirements.py offers it, and catalogue/wishes.py words it
    a tool        a method of `DialogueTools` in tools.py, listed in its `toolbox`
    a policy      its text in policies.py, and its check in strict_verdict.py
    a metric      `metrics` in score.py declares it, and `score` beside it gives its value
    a user        a `SimulatedUser` in customers/, chosen in `Dialogue._user`

paper_search.py and paper_verdict.py match the reference's results, faults included.
"""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from recgauge.agents.baselines.conduct import Conduct
from recgauge.agents.baselines.conversing import Abstain, PopularPick, RandomPick
from recgauge.agents.baselines.interviewing import Scripted
from recgauge.catalogue.columns import columns_of
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError, Unsupported
from recgauge.core.question import Converse, Prompt
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Score
from recgauge.core.seeds import derive_seed
from recgauge.core.session import Session
from recgauge.core.task import RULES_NOTE, Attempt, Build, BuildContext, ImportedReply, PaperTask
from recgauge.core.transcript import Answer, Transcript
from recgauge.customers.model import GroundedUser, PaperUser
from recgauge.customers.rule_based import RuleUser
from recgauge.customers.user import SimulatedUser
from recgauge.suites.taurec import score as scoring
from recgauge.suites.taurec.build import ScenarioGenerator, released_scenarios
from recgauge.suites.taurec.episode import Episode
from recgauge.suites.taurec.prompts import instructions
from recgauge.suites.taurec.scenario import Scenario
from recgauge.suites.taurec.tools import DialogueTools, MemoryTools
from recgauge.suites.taurec.traces import read_traces, write_traces
from recgauge.suites.taurec.validation import check

DEFAULT_TASKS = 270
RECORDED = "recorded"
Clustered = Iterator[tuple[Scenario, str]]


class Dialogue(PaperTask):
    """Find what a user wants by talking and using tools, within policy, or abstain."""

    name = "taurec/dialogue"
    shape = "converse"
    baselines = ("random", "popular", "abstain", "scripted", "oracle")
    own_baselines = {
        "random": RandomPick,
        "popular": PopularPick,
        "abstain": Abstain,
        "scripted": Scripted,
    }
    always_shown = ("user",)
    default_trials = 4
    export_formats = ("taurec",)

    user: str = Field("rules", description="Who plays the user: rules, or a model.")
    user_mode: Literal["grounded", "paper"] = Field(
        "grounded",
        description="A model user is given the true verdicts, or guesses as in the paper.",
    )
    patience: int = Field(3, ge=1, description="How many proposals the user will turn down.")
    tools: bool = Field(True, description="False leaves the agent only `recommend`.")
    source: Literal["auto", "released", "generated"] = Field(
        "auto",
        description="Where tasks come from. auto takes the released ones if the data has them.",
    )
    tasks: int | None = Field(
        None,
        ge=1,
        description=f"How many tasks to generate: by default --limit, or {DEFAULT_TASKS}.",
    )
    reveal: Literal["all", "volunteer", "on_ask", "mixed", "hidden"] = Field(
        "all", description="Keep only the tasks of one reveal difficulty."
    )
    max_turns: int = Field(20, ge=1, description="The most messages that the agent may send.")
    max_tool_calls: int = Field(50, ge=1, description="The most tool calls in one turn.")

    @model_validator(mode="before")
    @classmethod
    def _with_the_papers_user(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The paper's user guesses its verdicts, which only a model can."""
        guesses = given.get("protocol") == "paper" and ":" in str(given.get("user"))
        return {"user_mode": "paper", **given} if guesses else given

    @model_validator(mode="after")
    def _user_is_playable(self) -> Self:
        if self.user not in ("rules", RECORDED) and not self.models():
            raise ValueError(f"user is rules or a model, such as openai:{self.user}")
        if not self.models() and self.user_mode == "paper":
            raise ValueError("user_mode=paper needs a model as the user: add --set user=MODEL")
        return self

    def is_released(self, data: Dataset) -> bool:
        if self.source == "released" and "taurec" not in data.released:
            raise Unsupported("needs τ-Rec's tasks/ folder and policy.md beside catalog.json")
        return self.source != "generated" and "taurec" in data.released

    def variants(self, data: Dataset) -> list[Self]:
        if not self.is_released(data) and not columns_of(data.catalogue).askable:
            raise Unsupported(
                "needs item columns to ask for, such as 'category', 'year', 'price' or 'genres'"
            )
        return [self]

    def scenarios(self, data: Dataset, context: BuildContext, notes: list[str]) -> Clustered:
        """Each task with its cluster, not yet validated."""
        # The release calls its middle level `mixed`.
        wanted = ("on_ask", "mixed") if self.reveal in ("on_ask", "mixed") else (self.reveal,)
        if self.is_released(data):
            order = sorted(released_scenarios(data), key=lambda s: derive_seed(context.seed, s.id))
            if data.catalogue.rules.broken:
                notes.append(RULES_NOTE)
                order = [
                    s
                    for s in order
                    if s.no_valid_recommendation or s.customer.acceptable(data.catalogue)
                ]
            # Their users are separate people, though all have one id.
            found: Clustered = ((scenario, scenario.id) for scenario in order)
            count = self.tasks
        else:
            apart = self.reveal == "all" and not self.follows_paper
            found = ScenarioGenerator(data.catalogue, context.seed, notes).scenarios(apart)
            count = self.tasks or context.limit or DEFAULT_TASKS
        if self.reveal != "all":
            found = (pair for pair in found if pair[0].reveal_difficulty in wanted)
        return itertools.islice(found, count)

    def build(self, data: Dataset, context: BuildContext) -> Build:
        policy = data.released["taurec"]["policy"] if self.is_released(data) else None
        patience = None if self.user_mode == "paper" else self.patience
        shared = instructions(data.catalogue, policy, self.tools, patience, self.follows_paper)
        notes: list[str] = []
        found = self.scenarios(data, context, notes)
        samples = (self._sample(*pair, data.catalogue, shared) for pair in found)
        return Build(samples, data.with_events(data.event_table), notes)

    def _sample(
        self, scenario: Scenario, cluster: str, catalogue: Catalogue, shared: str
    ) -> Sample:
        if errors := check(scenario, catalogue).errors:
            raise InputError(
                f"Task {scenario.id} cannot be scored: {errors[0]}. See `recgauge validate`."
            )
        question = Converse(
            prompt=Prompt(system=f"{shared}\n\nThe user's id is {scenario.user_id}."),
            user_id=scenario.user_id,
            profile={"played_by": "model" if self.models() else "rules"},
            tools=self._tools(scenario, catalogue).toolbox().tools,
            reply_tokens=512,
        )
        key = scenario.model_dump(mode="json")
        groups = {name: key[name] for name in ("complexity", "reveal_difficulty")}
        return Sample(id=scenario.id, question=question, key=key, cluster=cluster, groups=groups)

    def models(self) -> list[str]:
        return [self.user] if ":" in self.user else []

    def environment(self, sample: Sample, session: Session) -> Episode:
        scenario = Scenario.model_validate(sample.key)
        tools, user = self._tools(scenario, session.catalogue), self._user(scenario, session)
        return Episode(session, tools, user, self.max_turns, self.max_tool_calls)

    def _tools(self, scenario: Scenario, catalogue: Catalogue) -> DialogueTools:
        kind = DialogueTools if self.tools else MemoryTools
        return kind(catalogue, scenario, proposes=not self.follows_paper)

    def _user(self, scenario: Scenario, session: Session) -> SimulatedUser:
        customer = scenario.customer
        if self.user == RECORDED:
            raise InputError(f"user={RECORDED} labels imported traces. Choose rules or a model.")
        if self.user == "rules":
            return RuleUser(customer, session, self.patience)
        if self.user_mode == "paper":
            return PaperUser(customer, session, self.user, scenario.no_valid_recommendation)
        return GroundedUser(customer, session, self.user, self.patience)

    async def oracle(self, sample: Sample, session: Session) -> Answer:
        winners = Scenario.model_validate(sample.key).customer.acceptable(session.catalogue)
        return await Conduct(sample.question, session).commit_first_unwatched(winners)

    def metrics(self) -> list[Metric]:
        return scoring.metrics(self.follows_paper)

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        return scoring.score(Scenario.model_validate(sample.key), transcript, catalogue, self.tools)

    def defining_options(self) -> dict[str, object]:
        """More tasks extend the same series, as a higher limit does."""
        return self.model_dump(mode="json", exclude={"tasks"})

    def for_import(self) -> Self:
        """A trace does not say who played its user, so its row must not claim the default one."""
        return (
            self if "user" in self.model_fields_set else self.model_copy(update={"user": RECORDED})
        )

    def read_replies(self, path: Path) -> Iterator[ImportedReply]:
        return read_traces(path)

    def export(self, format: str, attempts: Iterable[Attempt], folder: Path) -> None:
        if format not in self.export_formats:
            return super().export(format, attempts, folder)
        return write_traces(attempts, folder)
