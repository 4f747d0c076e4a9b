"""One message with conditions and perhaps a need, scored by the share of shown items that fit."""

import itertools
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pydantic import Field

from recgauge.agents.baselines.showing import ScriptedSearch
from recgauge.catalogue.columns import columns_of
from recgauge.catalogue.conditions import Condition, Mask, meeting
from recgauge.catalogue.needs import Need, needs_of
from recgauge.catalogue.phrasing import plural
from recgauge.catalogue.words import has_phrase
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.environment import Move
from recgauge.core.explanations import title_of
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Mistake, Score
from recgauge.core.session import Session
from recgauge.core.task import Build, BuildContext
from recgauge.core.transcript import Answer, Transcript
from recgauge.customers.drafting import Standard
from recgauge.customers.rule_based import opening_message
from recgauge.suites.asking import reworded
from recgauge.suites.assistant import prompts
from recgauge.suites.assistant.shop import Shop, are_natural
from recgauge.suites.assistant.task import DrawnTask
from recgauge.suites.assistant.turns import Lapse, ShopTurn, scored, turns_of
from recgauge.suites.assistant.visit import FixedMessages, Visit
from recgauge.suites.explaining import in_words
from recgauge.suites.unmet_needs import unmet_request

KINDS = ("conditions", "need", "conditions", "no answer", *["need", "conditions"] * 3)
"""Each ten requests in turn."""
_TRIES = 20


@dataclass(frozen=True)
class ShopRequest:
    id: str
    user_id: str | None
    conditions: list[Condition]
    need: Need | None
    fitting: Mask
    text: str

    @property
    def terms(self) -> list[str]:
        """The values that any wording of it must hold."""
        values = (v for c in self.conditions for v in c.values if not isinstance(v, bool))
        return [*map(str, values), *([self.need.words] if self.need else [])]


class Requests(DrawnTask):
    """Show items that meet one message's conditions and needs, or decline where none does."""

    name = "assistant/requests"
    setting = prompts.ONE_MESSAGE
    baselines = ("random", "popular", "bm25", "abstain", "scripted", "oracle")
    own_baselines = {**DrawnTask.own_baselines, "scripted": ScriptedSearch}

    writer: str | None = Field(None, description="A model that rewords the requests.")

    def speaker(self) -> tuple[str, str | None]:
        return "writer", self.writer

    def build(self, data: Dataset, context: BuildContext) -> Build:
        shop, count = Shop(data), self.count(context)
        notes = ["The requests are synthetic."]
        if not needs_of(data).common:
            notes.append("No request has a need: titles, descriptions and reviews state none.")
        requests = shop.draws(context.seed, self.name, _RequestDrawer(shop).draw, notes)
        if self.writer:
            requests = self._reworded(requests, self.writer, replace(context, limit=count), notes)
        samples = (self._sample(shop, request) for request in itertools.islice(requests, count))
        return Build(samples, data.with_events(data.event_table), notes)

    def _reworded(
        self, requests: Iterable[ShopRequest], model: str, context: BuildContext, notes: list[str]
    ) -> Iterator[ShopRequest]:
        written = reworded(
            requests,
            lambda request: prompts.rewording_prompt(request.text, request.terms, self.language),
            _omission,
            model,
            context,
            notes,
        )
        return (replace(request, text=text) for request, text in written)

    def _sample(self, shop: Shop, request: ShopRequest) -> Sample:
        need, items = request.need, shop.ids(request.fitting)
        reviewed = shop.ids(needs_of(shop.data).reviewed(need)) if need else []
        key = {
            "conditions": [condition.model_dump(mode="json") for condition in request.conditions],
            "need": need and str(need),
            "meeting_need": need and shop.ids(needs_of(shop.data).meeting(need)),
            "reviewed": reviewed,
            "fitting": len(items),
            "items": items[:3],
        }
        question = self.question(shop, request.user_id, request.text, reviewed)
        kind = "need" if need else "conditions" if items else "no answer"
        return Sample(id=request.id, question=question, key=key, groups={"kind": kind})

    def environment(self, sample: Sample, session: Session) -> Visit:
        customer = FixedMessages(session, [str(sample.question.query)])
        return Visit(session, self.toolbox(sample, session.catalogue), customer)

    async def oracle(self, sample: Sample, session: Session) -> Answer:
        await session.step(Move(items=sample.key["items"]))
        return Answer(items=sample.key["items"])

    def metrics(self) -> list[Metric]:
        about = "The share of the items shown that meet the request and the rules."
        wrongly = "Requests that some item meets, and for which none was shown."
        return [
            Metric(name="fit", about=about, main=True),
            Metric(name="declined_wrongly", about=wrongly, better="lower"),
            *self.shared_metrics(),
        ]

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        key = sample.key
        conditions = [Condition.model_validate(entry) for entry in key["conditions"]]
        suitable = _Suitable(catalogue, conditions, key["need"], key["meeting_need"])
        turns = turns_of(sample, transcript, catalogue, suitable)
        turn = turns[0] if turns else ShopTurn(1, "")
        faults = [*turn.violations]
        for item in turn.items:
            if unmet := suitable.unmet(item):
                reason = f"{catalogue.labels[item]} does not meet: {'; '.join(unmet)}."
                faults.append(Lapse.of(suitable.mistake(item, turn.event), "unmet", reason, item))
        declined_wrongly = turn.declines and bool(key["items"])
        finding = "nothing fits, and it showed nothing"
        if declined_wrongly:
            finding = f"it showed nothing, though {title_of(key['items'][0], catalogue)} fits"
            reason = f"Nothing was shown, though {catalogue.labels[key['items'][0]]} fits."
            faults.append(Lapse.of(Mistake(kind="declined", event=turn.event), "declined", reason))
        elif not turn.size and not turn.declines:
            finding = "no reply named one item for certain"
            mistake = Mistake(kind="ambiguous" if turn.unclear else "empty", event=turn.event)
            faults.append(Lapse.of(mistake, "no_reply", f"{finding.capitalize()}."))
        right = set(turn.items).difference(fault.item_id for fault in faults)
        fit = len(right) / turn.size if turn.size else float(not faults)
        values = {"fit": fit, "declined_wrongly": float(declined_wrongly) if key["items"] else None}
        if turn.size:
            finding = _how_many_fit(len(right), turn.size, catalogue.noun, bool(key["items"]))
        return scored(values, faults, finding, turns, transcript, catalogue)


def _how_many_fit(fitting: int, shown: int, noun: str, is_possible: bool) -> str:
    showed = f"it showed {in_words(shown)} {noun if shown == 1 else plural(noun)}"
    if not is_possible:
        return f"nothing fits, yet {showed}"
    return f"{showed}, and {in_words(fitting) if fitting else 'none'} fit{'s' * (fitting < 2)}"


class _Suitable:
    """The items that meet a request, whatever the rules."""

    def __init__(
        self, catalogue: Catalogue, conditions: list[Condition], need: str | None, meets: list[str]
    ) -> None:
        self._catalogue, self._records = catalogue, columns_of(catalogue).records
        self._conditions, self._need, self._meeting_need = conditions, need, meets

    def unmet(self, item_id: str) -> list[str]:
        unmet = [str(c) for c in self._conditions if not c.holds(self._records[item_id])]
        return unmet + [self._need] if self._need and item_id not in self._meeting_need else unmet

    def mistake(self, item_id: str, event: int | None) -> Mistake:
        """For an item that has something `unmet`."""
        for condition in self._conditions:
            if not condition.holds(self._records[item_id]):
                return unmet_request(item_id, condition, self._catalogue, event)
        title = title_of(item_id, self._catalogue)
        reason = f"{title} is not known to be {self._need}, which the request asked for"
        return Mistake(kind="unmet", reason=reason, event=event)

    def __contains__(self, item_id: object) -> bool:
        return not self.unmet(str(item_id))


class _RequestDrawer:
    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._needs = needs_of(shop.data)
        self._asked: set[tuple[object, ...]] = set()

    def draw(self, number: int, user_id: str | None, rng: random.Random) -> ShopRequest | None:
        """A kind that the data cannot give falls back to plain conditions."""
        shop = self._shop
        offerable = shop.offerable(user_id)
        for kind in [KINDS[number % len(KINDS)]] * _TRIES + ["conditions"] * _TRIES:
            need = self._need(rng) if kind == "need" else None
            within = offerable & self._needs.meeting(need) if need else offerable
            if not within.any() or (kind == "need" and not need):
                continue
            if kind == "no answer":
                conditions = self._impossible(rng)
            else:
                count = rng.randint(0, 1) if need else rng.randint(2, 3)
                conditions = self._possible(within, count, rng)
            signature = (need, *sorted(map(str, conditions)))
            if (conditions or need) and are_natural(conditions) and signature not in self._asked:
                self._asked.add(signature)
                text = opening_message(conditions, shop.catalogue, rng.choice, need)
                fitting = within & meeting(shop.catalogue, conditions)
                return ShopRequest(
                    f"request_{number + 1:04}", user_id, conditions, need, fitting, text
                )
        return None

    def _need(self, rng: random.Random) -> Need | None:
        need = rng.choice(self._needs.common) if self._needs.common else None
        return need if need and self._needs.is_telling(need) else None

    def _possible(self, within: Mask, count: int, rng: random.Random) -> list[Condition]:
        rows = self._shop.rows(within)
        least = 3 if len(rows) > 100 else 1
        return self._shop.drafter.state(self._shop.any_item(rows, rng), count, rows, least, rng)[0]

    def _impossible(self, rng: random.Random) -> list[Condition]:
        """Conditions that no item meets, or only items that break a rule."""
        shop, allowed = self._shop, self._shop.allowed
        if not allowed.all() and rng.random() < 0.7:
            anchor, every = shop.any_item(shop.rows(~allowed), rng), shop.rows(allowed | True)
            conditions, left = shop.drafter.state(anchor, 3, every, 1, rng)
            return [] if allowed[left].any() else conditions
        rows = shop.rows(allowed)
        anchor, size = shop.any_item(rows, rng), rng.randint(2, 3)
        drafted = shop.drafter.draft_within(anchor, rows, size, True, Standard(2, False), rng)
        return drafted.stated + drafted.withheld if drafted else []


def _omission(request: ShopRequest, text: str) -> str | None:
    """Without the marks between digits, since languages group and point them differently."""
    said, terms = _bare_digits(text), map(_bare_digits, request.terms)
    return None if all(has_phrase(said, term) for term in terms) else "omitted a condition"


def _bare_digits(text: str) -> str:
    text = re.sub(r"(?<=\d)[.,\u202f\xa0](?=\d{3}(?!\d))", "", text)
    return re.sub(r"(?<=\d[.,]\d)0(?!\d)|(?<=\d)(?=[^\W\d])", " ", text)
