"""From a split to one sample for each test user."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import polars as pl

from recgauge.agents.baselines.base import BatchBaseline
from recgauge.catalogue.had import titles_to_ask
from recgauge.core.agent import Agent
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.event_table import EventTable
from recgauge.core.question import Action, Prompt, Question, Rank
from recgauge.core.sample import Sample, event_target
from recgauge.core.seeds import row_keys, seeded_rng
from recgauge.core.task import Build, BuildContext
from recgauge.core.transcript import Answer
from recgauge.data.cuts import Cut
from recgauge.replies import answers
from recgauge.suites.formats import bulleted, list_format, list_tokens

if TYPE_CHECKING:
    from recgauge.suites.ranker.task import RankerTask, Rerank

_ACTIONS_KEPT = 2**15
_USERS_AT_ONCE = 1000
_HISTORY = "The user's latest choices, oldest first:"


@dataclass
class RetrieverOrder(BatchBaseline):
    """Keeps the candidates in the order that the retriever gave them."""

    shapes = frozenset({"rank"})

    def answer_one(self, question: Question, seed: int) -> Answer:
        assert isinstance(question, Rank)
        offered = question.candidates or []
        order = _retrieved(self.train).get(question.user_id, offered)
        return Answer(items=order[: question.k])


def top(task: "RankerTask", cut: Cut, context: BuildContext) -> Build:
    return Build(_samples(task, cut, task.k, context.seed), cut.train, cut.notes)


def rerank(task: "Rerank", retriever: Agent, cut: Cut, context: BuildContext) -> Build:
    catalogue = cut.train.catalogue
    asked = list(islice(_samples(task, cut, task.candidates, context.seed), context.limit))
    retriever.fit(cut.train.for_agents, context.seed)
    retriever.check(asked[0].question)
    replies = context.answer(retriever, [sample.question for sample in asked])
    samples, reached = [], 0
    for sample, reply in zip(asked, replies, strict=True):
        question = sample.question
        assert isinstance(question, Rank)
        listed = filter(None, answers.ranking(question, reply, catalogue).items)
        order = catalogue.rules.kept(listed)
        _retrieved(cut.train.for_agents)[question.user_id] = order
        reached += not set(order).isdisjoint(sample.key["items"])
        if task.shuffle:
            order = sorted(order)
            seeded_rng(context.seed, "candidates", sample.id).shuffle(order)
        question = _with_candidates(task, question, order, catalogue)
        samples.append(sample.model_copy(update={"question": question}))
    note = (
        f"The candidates hold a right item for {reached:,} of {len(samples):,} users. `retriever` "
        "keeps their order, and `oracle` is the best possible reordering."
    )
    return Build(samples, cut.train, [*cut.notes, note])


def _retrieved(train: Dataset) -> dict[str | None, list[str]]:
    """The retriever's order is kept out of the questions, where a reranker could copy it."""
    return train.memo("retrieved", dict)


def _samples(task: "RankerTask", cut: Cut, k: int, seed: int) -> Iterator[Sample]:
    """In a seeded order. Each asks for `k` items out of the whole catalogue."""
    train, catalogue = cut.train, cut.train.catalogue
    k, labels = min(k, len(catalogue)), catalogue.labels

    @lru_cache(_ACTIONS_KEPT)
    def action(item_id: str, time: datetime | None = None, **more: Any) -> Action:
        when = time.isoformat() if time else None
        return Action(item_id=item_id, text=labels[item_id], time=when, **more)

    def sample(user: str, right: list[str], had: list[str], latest: list[dict[str, Any]]) -> Sample:
        history = [action(**event) for event in latest]
        shown = list(dict.fromkeys(action.text for action in history))
        asked = titles_to_ask(k, had, len(shown), train)
        parts = {
            "task": f"Predict which {catalogue.noun}s a user will choose next, from the ones they "
            f"chose before. Give the {asked} likeliest that they have not chosen yet.",
            "format": list_format(asked, paper=task.follows_paper),
            "history": bulleted(_HISTORY, shown),
        }
        question = Rank(
            prompt=Prompt(parts=parts),
            user_id=user,
            history=history,
            k=k,
            had=had,
            history_is_cut=len(had) > len(shown),
            reply_tokens=list_tokens(catalogue, asked),
        )
        targets = [event_target(user, item) for item in right]
        return Sample(
            id=user, question=question, key={"items": right}, cluster=user, targets=targets
        )

    return (
        sample(user, right, had or [], latest or [])
        for some in _test_users(cut, task.history, seed)
        for user, right, had, latest in some.iter_rows()
    )


def _test_users(cut: Cut, history: int, seed: int) -> Iterator[pl.DataFrame]:
    """Some at a time, with their `right` items, all that they `had`, and their `latest` events."""
    facts = [name for name in ("item_id", "type", "rating", "time") if name in cut.known]
    users = cut.test.distinct("user_id").to_frame()
    users = users.sort(row_keys(users, ["user_id"], "ranker", seed))
    test, known = _events_by_user(cut.test), _events_by_user(cut.known)
    for some in users.iter_slices(_USERS_AT_ONCE):
        right = test(some).select("user_id", "item_id").group_by("user_id").agg(right="item_id")
        earlier = known(some).select("user_id", *facts)
        past = earlier.group_by("user_id").agg(
            had=pl.col("item_id").unique(maintain_order=True),
            latest=pl.struct(facts).tail(history),
        )
        both = right.join(past, "user_id", "left")
        yield some.join(both, "user_id", maintain_order="left")


def _events_by_user(events: EventTable) -> Callable[[pl.DataFrame], EventTable]:
    """Finds some users' events without searching all. `events` are in the order of users."""
    end = pl.col("count").cum_sum()
    spans = events.counts("user_id").select("user_id", start=end - pl.col("count"), end=end)
    rows = pl.int_ranges("start", "end").explode().drop_nulls()
    return lambda users: events.take(
        spans.join(users, "user_id").select(rows).to_series().to_numpy()
    )


def _with_candidates(
    task: "Rerank", question: Rank, offered: list[str], catalogue: Catalogue
) -> Rank:
    k = min(task.k, len(offered)) or task.k
    prompt = question.prompt.with_parts(
        task=f"Predict which {catalogue.noun}s a user will choose, out of the candidates below.",
        format=list_format(k, paper=task.follows_paper),
        candidates=bulleted("Candidates:", (catalogue.labels[item] for item in offered)),
    )
    room = list_tokens(catalogue, k)
    return question.model_copy(
        update={"prompt": prompt, "k": k, "candidates": offered, "reply_tokens": room}
    )
