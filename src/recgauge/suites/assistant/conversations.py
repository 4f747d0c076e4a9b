"""A customer of the log, who reveals needs as in τ-Rec and takes the item that suits."""

import itertools
import random
from typing import Self

from pydantic import Field, model_validator

from recgauge.agents.baselines.showing import ScriptedInterview
from recgauge.catalogue.conditions import meeting
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.environment import Move
from recgauge.core.explanations import title_of
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Mistake, Score
from recgauge.core.session import Session
from recgauge.core.task import Build, BuildContext
from recgauge.core.transcript import Answer, Transcript
from recgauge.customers.customer import REVEALS, Constraint, Customer
from recgauge.customers.drafting import STANDARDS, Standard
from recgauge.customers.shopper import ModelShopper, RuleShopper, Shopper, longest_list
from recgauge.suites.assistant import prompts
from recgauge.suites.assistant.shop import Shop, are_natural
from recgauge.suites.assistant.task import DrawnTask
from recgauge.suites.assistant.turns import Lapse, ShopTurn, scored, turns_of
from recgauge.suites.assistant.visit import LiveCustomer, Visit
from recgauge.suites.unmet_needs import unmet_needs

# An assistant may show several items a turn, so more must fit the opening than in τ-Rec.
_STANDARDS = (
    Standard(60, True, 0.05),
    Standard(30, True, 0.1),
    *STANDARDS,
    Standard(3, False, 0.6),
)
_TRIES = 15
_WEAK = "Few items fit what some customers first ask for, so luck counts in their conversations."


class Conversations(DrawnTask):
    """Find what a real customer needs by talking, and show it without breaking a rule."""

    name = "assistant/conversations"
    setting = prompts.CONVERSATION
    baselines = ("random", "popular", "bm25", "scripted", "oracle")
    own_baselines = {**DrawnTask.own_baselines, "scripted": ScriptedInterview}
    always_shown = ("user",)

    user: str = Field("rules", description="Who plays the customer: rules, or a model.")
    patience: int = Field(4, ge=1, description="How many short lists the customer will turn down.")
    max_turns: int = Field(10, ge=1, description="The most messages that the assistant may send.")

    @model_validator(mode="after")
    def _user_is_playable(self) -> Self:
        if self.user != "rules" and not self.models():
            raise ValueError(f"user is rules or a model, such as openai:{self.user}")
        return self

    def models(self) -> list[str]:
        return [self.user] if ":" in self.user else []

    def speaker(self) -> tuple[str, str | None]:
        return "user", next(iter(self.models()), None)

    def build(self, data: Dataset, context: BuildContext) -> Build:
        shop = Shop(data)
        notes = ["The customers' needs are synthetic."]
        if not data.interaction_table:
            notes.append("The data has no events, so the customers have no id and no history.")
        asked: set[object] = set()

        def draw(number: int, user_id: str | None, rng: random.Random) -> Sample | None:
            offerable = shop.offerable(user_id)
            rows = shop.rows(offerable)
            if not len(rows) or not shop.drafter.requirements.fields:
                return None
            # Needs start from something that the customer has bought, so they are in character.
            bought = [data.catalogue.index[item] for item in shop.history(user_id)]
            for standard, attempt in itertools.product(_STANDARDS, range(_TRIES)):
                anchor = shop.any_item(bought if bought and attempt < 10 else rows, rng)
                size = rng.randint(2, 4)
                needs = shop.drafter.draft_within(anchor, rows, size, False, standard, rng)
                if not needs or not are_natural(needs.stated + needs.withheld):
                    continue
                reveal = REVEALS[number % len(REVEALS)]
                reveal = "on_ask" if reveal == "hidden" and not standard.guessable else reveal
                if (user_id, needs.signature, reveal) not in asked:
                    break
            else:
                return None
            asked.add((user_id, needs.signature, reveal))
            if standard.pool < 16 and _WEAK not in notes:
                notes.append(_WEAK)
            customer = needs.customer(reveal)
            key = {
                "constraints": [entry.model_dump(mode="json") for entry in customer.constraints],
                "persona": customer.persona,
                "items": shop.ids(offerable & meeting(data.catalogue, customer.conditions())),
            }
            question, name = self.question(shop, user_id, None), f"customer_{number + 1:04}"
            cluster, groups = user_id or " ".join(needs.signature), {"reveal": str(reveal)}
            return Sample(id=name, question=question, key=key, cluster=cluster, groups=groups)

        samples = itertools.islice(
            shop.draws(context.seed, self.name, draw, notes), self.count(context)
        )
        return Build(samples, data.with_events(data.event_table), notes)

    def environment(self, sample: Sample, session: Session) -> Visit:
        customer = customer_of(sample, session.catalogue)
        shopper: Shopper
        if self.models():
            style = prompts.user_style(self.language)
            shopper = ModelShopper(customer, session, self.user, self.patience, style)
        else:
            shopper = RuleShopper(customer, session, self.patience)
        live = LiveCustomer(session, shopper, self.max_turns)
        return Visit(session, self.toolbox(sample, session.catalogue), live)

    async def oracle(self, sample: Sample, session: Session) -> Answer:
        await session.step(Move(items=sample.key["items"][:1]))
        return Answer(items=sample.key["items"][:1])

    def metrics(self) -> list[Metric]:
        served = "The customer took an item, even if a rule was broken on the way."
        rejections = "Lists from which the customer took nothing."
        turns = "Messages that the assistant sent."
        return [
            *self.passes("the customer gets an item that meets every need, and no rule is broken"),
            Metric(name="served", about=served, main=True),
            Metric(name="rejections", about=rejections, better="lower", bounds=(0, None)),
            Metric(name="turns", about=turns, better=None, bounds=(0, None)),
            *self.shared_metrics(),
        ]

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        suitable = set(customer_of(sample, catalogue).acceptable(catalogue))
        turns = turns_of(sample, transcript, catalogue, suitable)
        replies = [turn for turn in turns if turn.event is not None]
        faults = [fault for turn in turns for fault in turn.violations]
        taken = transcript.facts.get("taken")
        served = taken in suitable
        title = title_of(str(taken), catalogue)
        finding = f"the customer took {title}, offered in turn {len(replies)}"
        if not served:
            finding = "the customer left with nothing"
            faults.append(_why_unserved(sample, transcript, replies, suitable, catalogue))
        elif faults:
            finding += f", but {faults[0].mistakes[0].reason}"
        values = {"passed": float(not faults), "served": float(served), "turns": len(replies)}
        values["rejections"] = sum(bool(turn.size) for turn in replies) - served
        return scored(values, faults, finding, turns, transcript, catalogue)


def customer_of(sample: Sample, catalogue: Catalogue) -> Customer:
    key, repeats = sample.key, catalogue.rules.allows_repeats
    had = [] if repeats else [str(action.item_id) for action in sample.question.history]
    constraints = [Constraint.model_validate(entry) for entry in key["constraints"]]
    return Customer(constraints, had, persona=key["persona"])


def _why_unserved(
    sample: Sample,
    transcript: Transcript,
    replies: list[ShopTurn],
    suitable: set[str],
    catalogue: Catalogue,
) -> Lapse:
    for turn in replies:
        if not suitable.isdisjoint(turn.items):
            reason = (
                f"Turn {turn.number} showed {turn.size} items, and a customer finds the right one "
                f"among {longest_list(catalogue)} at most."
            )
            mistake = Mistake(kind="too_many", reason=f"t{reason[1:-1]}", event=turn.event)
            return Lapse.of(mistake, "too_many", reason)
    customer = customer_of(sample, catalogue)
    needs = "; ".join(map(str, customer.conditions()))
    example = catalogue.labels[sample.key["items"][0]]
    reason = f"No item shown met every need ({needs}), as {example} does."
    kind = "unmet" if any(turn.size for turn in replies) else "declined"
    last = replies[-1].event if replies else None
    if kind == "declined":
        told = f"it showed nothing, though {title_of(sample.key['items'][0], catalogue)} fits"
        return Lapse.of(Mistake(kind=kind, reason=told, event=last), kind, reason)
    # What was wrong with the nearest miss in the last turn that showed anything.
    turn = next((turn for turn in reversed(replies) if turn.items), replies[-1])
    shortfalls = (
        unmet_needs(item, turn.event or 0, customer, transcript.events, catalogue)
        for item in turn.items
    )
    return Lapse(kind, reason, last, None, min(filter(None, shortfalls), key=len, default=[]))
