"""The team's own cases: fixed messages, each with the checks that its reply must pass."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from recgauge.catalogue.log import log_of
from recgauge.catalogue.rules import where
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.environment import Move
from recgauge.core.errors import Unsupported
from recgauge.core.sample import Sample
from recgauge.core.score import Metric, Mistake, Score
from recgauge.core.seeds import derive_seed
from recgauge.core.session import Session
from recgauge.core.task import Build, BuildContext
from recgauge.core.transcript import Answer, Transcript
from recgauge.data.demo import DEMO_CASES
from recgauge.suites.assistant import prompts
from recgauge.suites.assistant.case_file import CaseTurn, TeamCase, passing_items, read_cases
from recgauge.suites.assistant.shop import Shop
from recgauge.suites.assistant.task import AssistantTask
from recgauge.suites.assistant.turns import Lapse, ShopTurn, scored, turns_of
from recgauge.suites.assistant.visit import FixedMessages, Visit

_ROWS_NAMED = 10


class Cases(AssistantTask):
    """Pass the checks in the team's own table of messages."""

    name = "assistant/cases"
    setting = prompts.FIXED_MESSAGES

    cases: str | None = Field(None, description="A table with a `message` column, and checks.")
    edition: str | None = Field(None, description="Filled in from that table: its digest.")

    def variants(self, data: Dataset) -> list[Self]:
        content = [case.model_dump_json(exclude={"place"}) for case in self._read(data)]
        edition = f"{derive_seed(*content):016x}"[-6:]
        return [self.model_copy(update={"edition": edition})]

    def defining_options(self) -> dict[str, Any]:
        """The same cases pair up wherever their file lies, and edited ones start a new row."""
        return self.model_dump(mode="json", exclude={"cases"})

    def _read(self, data: Dataset) -> list[TeamCase]:
        if not self.cases:
            raise Unsupported(
                "needs your own table of cases: add --set cases=FILE, or "
                'set = { cases = "FILE" } in recgauge.toml'
            )
        path = DEMO_CASES if self.cases == "demo" else Path(self.cases).expanduser()
        return read_cases(path, data.catalogue)

    def build(self, data: Dataset, context: BuildContext) -> Build:
        shop, cases = Shop(data), self._read(data)
        samples, unpassable, strangers = [], [], []
        for case in cases:
            offerable = shop.offerable(case.user_id)
            answers = [
                [
                    i
                    for i in passing_items(turn, data.catalogue)
                    if offerable[data.catalogue.index[i]]
                ]
                for turn in case.turns
            ]
            pairs = zip(case.turns, answers, strict=True)
            if rows := [t.row for t, items in pairs if (t.must or t.expect) and not items]:
                unpassable += rows
                continue
            if case.user_id and case.user_id not in log_of(data).user_index:
                strangers.append(case.turns[0].row)
            key = {
                "turns": [turn.model_dump(mode="json") for turn in case.turns],
                "answers": [items[:1] for items in answers],
            }
            question = self.question(shop, case.user_id, case.turns[0].message)
            # Teams write many unrelated cases for one test customer.
            samples.append(Sample(id=case.id, question=question, key=key, cluster=case.id))
        remarks = (
            (unpassable, "left out, since all that could pass breaks a rule or was already bought"),
            (strangers, "the user_id has no events, so the customer has no history"),
        )
        notes = [f"{cases[0].place}, {_rows(rows)}: {what}." for rows, what in remarks if rows]
        if context.limit and context.limit < len(samples):
            notes.append(f"The limit leaves out the last {len(samples) - context.limit} cases.")
        return Build(samples, data.with_events(data.event_table), notes)

    def environment(self, sample: Sample, session: Session) -> Visit:
        customer = FixedMessages(session, [turn.message for turn in case_turns(sample)])
        return Visit(session, self.toolbox(sample, session.catalogue), customer)

    async def oracle(self, sample: Sample, session: Session) -> Answer:
        for items in sample.key["answers"]:
            await session.step(Move(items=items))
        return Answer(items=sample.key["answers"][-1])

    def metrics(self) -> list[Metric]:
        return [*self.passes("every check of every turn holds"), *self.shared_metrics()]

    def score(self, sample: Sample, transcript: Transcript, catalogue: Catalogue) -> Score:
        checks = case_turns(sample)
        wanted = {item for check in checks for item in passing_items(check, catalogue)}
        turns = turns_of(sample, transcript, catalogue, wanted)
        turns += [ShopTurn(number + 1, "") for number in range(len(turns), len(checks))]
        faults: list[Lapse] = []
        for check, turn in zip(checks, turns, strict=False):
            for kind, what, item in _failed_checks(check, turn, catalogue):
                reason = f"Turn {turn.number} (row {check.row}), {kind}: {what}."
                told = (
                    f"in turn {turn.number}, {what.replace(f' ({item}) was shown', ' was shown')}"
                )
                named = "empty" if kind == "no_reply" else kind
                mistake = Mistake(kind=named, reason=told, event=turn.event)
                faults.append(Lapse.of(mistake, kind, reason, item))
            faults += turn.violations
        values = {"passed": float(not faults)}
        finding = faults[0].mistakes[0].reason if faults else "every check held"
        return scored(values, faults, finding, turns, transcript, catalogue)


def case_turns(sample: Sample) -> list[CaseTurn]:
    return [CaseTurn.model_validate(turn) for turn in sample.key["turns"]]


def _failed_checks(
    check: CaseTurn, turn: ShopTurn, catalogue: Catalogue
) -> Iterator[tuple[str, str, str | None]]:
    """The check, what went wrong, and the item at fault."""
    labels = catalogue.labels
    if turn.event is None:
        yield "no_reply", "the assistant did not answer", None
        return
    if check.must and not turn.items:
        yield "must", f"no item was shown, and one must meet {check.must}", None
    if check.expect and set(check.expect).isdisjoint(turn.items):
        others = f", nor any of the other {len(check.expect) - 1}" * (len(check.expect) > 1)
        yield "expect", f"{labels[check.expect[0]]} was not shown{others}", check.expect[0]
    for item in turn.items:
        shown = f"{labels[item]} ({item}) was shown"
        if check.must and not where(catalogue, check.must)[catalogue.index[item]]:
            yield "must", f"{shown}, and does not meet {check.must}", item
        if check.expect == []:
            yield "expect", f"{shown}, where nothing should be", item
        if item in check.never:
            yield "never", f"{shown}, which it must never be", item


def _rows(rows: list[int]) -> str:
    more = f" and {len(rows) - _ROWS_NAMED} more" * (len(rows) > _ROWS_NAMED)
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:_ROWS_NAMED]))}{more}"
