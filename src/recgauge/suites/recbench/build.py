"""From a task's options to its samples, and to the data that agents may learn from."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from recgauge.catalogue.editions import works_of
from recgauge.catalogue.log import log_of
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Action, Rank
from recgauge.core.rules import ShopRules
from recgauge.core.sample import Sample, event_target
from recgauge.core.seeds import derive_seed
from recgauge.core.task import RULES_NOTE, Build, BuildContext
from recgauge.data.traits import traits_of
from recgauge.suites.formats import list_tokens
from recgauge.suites.recbench.items import titles_of
from recgauge.suites.recbench.mining.split import is_test_topic, side_of
from recgauge.suites.recbench.prompts import agent_prompt
from recgauge.suites.recbench.request import CONDITION_KINDS, USUAL_SIZE, UserRequest
from recgauge.suites.recbench.request_text import with_text
from recgauge.suites.recbench.review import read_requests
from recgauge.suites.recbench.rewording import reworded
from recgauge.suites.recbench.score import DEPTH

if TYPE_CHECKING:
    from recgauge.suites.recbench.task import RequestTask

HISTORY_LENGTH = 10
FREE_LENGTH_ROOM = 30
"""Titles that a reply of free length has room for."""


def build_samples(task: "RequestTask", data: Dataset, context: BuildContext) -> Build:
    """Requests come from a reviewed file, else from the authors' release, else from the log."""
    release = task.release(data)
    notes = release.notes(task.kind) if release else []
    kept = partial(_within_rules, data.catalogue.rules, notes)
    worded: Iterable[UserRequest]
    if task.requests and context.part == "test":
        source = "reviewed"
        found = read_requests(Path(task.requests), task.kind, data.catalogue, context.seed)
        if not found:
            raise Unsupported(f"{task.requests} keeps no {task.kind} request")
        worded = requests = kept(_shuffled(found, context.seed))
    elif release:
        source = "released"
        found = release.requests(task.kind, task.wording == "situational")
        worded = requests = kept(_shuffled(_chosen(task, found, context), context.seed))
    else:
        source = "built"
        size = task.size or max(USUAL_SIZE, context.limit or 0)
        found = task.mine(data, side_of(data, context), size)
        if not found:
            raise Unsupported(task.nothing_found)
        # Later requests stay in the order found, so that a higher limit extends a run.
        requests = kept(_shuffled(found[:USUAL_SIZE], context.seed) + found[USUAL_SIZE:])
        worded = _worded(task, requests, size, data, context, notes)
    samples = map(_SampleMaker(task, data, requests, context).sample, worded)
    train = _training_data(task, data, requests, context)
    return Build(samples, train, notes, {"source": source, "requests": len(requests)})


def _within_rules(
    rules: ShopRules, notes: list[str], requests: list[UserRequest]
) -> list[UserRequest]:
    """The requests that have a label left once the items that break a rule are taken out."""

    def trimmed(request: UserRequest) -> UserRequest:
        items = rules.kept(request.items)
        qualifying = request.qualifying and rules.kept(request.qualifying)
        published = request.published if items == request.items else None
        return request.model_copy(
            update={"items": items, "qualifying": qualifying, "published": published}
        )

    if not rules.broken:
        return requests
    notes.append(RULES_NOTE)
    return [request for request in map(trimmed, requests) if request.items]


def _shuffled(requests: list[UserRequest], seed: int) -> list[UserRequest]:
    return sorted(requests, key=lambda request: derive_seed(seed, request.kind, request.id))


def _chosen(
    task: "RequestTask", released: list[UserRequest], context: BuildContext
) -> list[UserRequest]:
    requests, testing = list(filter(task.accepts, released)), context.part == "test"
    if task.holdout:
        return [r for r in requests if is_test_topic(r.topic, context.seed) == testing]
    if not testing:
        raise Unsupported("tests on every released query; holdout=true keeps 70% for tuning")
    return requests


def _worded(
    task: "RequestTask",
    requests: list[UserRequest],
    size: int,
    data: Dataset,
    context: BuildContext,
    notes: list[str],
) -> Iterator[UserRequest]:
    """Lazy, so that only the requests that a run takes are written."""
    situational = task.wording == "situational"
    worded: Iterable[UserRequest]
    worded = (with_text(r, data.catalogue, context.seed, situational) for r in requests)
    if task.writer:
        worded = reworded(worded, task.writer, context, data.catalogue, notes)
    for taken, request in enumerate(worded, 1):
        if taken == size != context.limit:
            remedy = "raise size" if task.size else "use --limit N"
            notes.append(f"Building stopped at {taken:,} requests. For more, {remedy}.")
        yield request


def _training_data(
    task: "RequestTask", data: Dataset, requests: list[UserRequest], context: BuildContext
) -> Dataset:
    """The data without the events that the labels were drawn from."""
    release, events = task.release(data), data.interaction_table
    if not release and task.kind not in CONDITION_KINDS:
        # These labels pool many histories, which leaves only the other half of the users.
        side = side_of(data, context)
        key = ("recbench others", side.seed, side.test)
        return data.memo(key, lambda: data.with_events(events.filter(~side.owns(events))))
    sources = release.source_users(task.kind) if release else {}
    pairs = [
        (user, item)
        for request in requests
        for item in works_of(data.catalogue).editions(request.items)
        for user in sources.get(request.topic) or request.askers
    ]
    held = pl.DataFrame(pairs, schema={"user_id": pl.String, "item_id": pl.String}, orient="row")
    named = events.is_in("user_id", held["user_id"]) & events.is_in("item_id", held["item_id"])
    near = events.filter(named).select(*held.columns).with_columns(row=named.arg_true())
    kept = np.ones(len(events), bool)
    kept[near.join(held, on=held.columns, how="semi")["row"].to_numpy()] = False
    return data.with_events(events.filter(kept))


class _SampleMaker:
    def __init__(
        self,
        task: "RequestTask",
        data: Dataset,
        requests: Sequence[UserRequest],
        context: BuildContext,
    ) -> None:
        self.task = task
        self.context = context
        self.catalogue = data.catalogue
        self.tools = task.toolbox(data.catalogue).tools if task.access == "tools" else []
        self.log = log_of(data) if task.history else None
        self.traits: dict[str | None, dict[str, str]] = {}
        if task.history:
            is_asker = pl.col("user_id").is_in([user for r in requests for user in r.askers])
            for row in traits_of(data).filter(is_asker).iter_rows(named=True):
                user = row.pop("user_id")
                self.traits[user] = {name: value for name, value in row.items() if value}

    def sample(self, request: UserRequest) -> Sample:
        task, labels = self.task, self.catalogue.labels
        k = None if task.k == "free" else task.k
        history = [Action(item_id=item, text=labels[item]) for item in self._history(request)]
        prompt = agent_prompt(
            request,
            self.catalogue,
            k=k,
            history=[action.text for action in history] if task.history else None,
            profile=task.shows_profile(),
            tools=bool(self.tools),
            least=None if task.follows_paper else DEPTH,
        )
        question = Rank(
            prompt=prompt,
            profile=request.profile or self.traits.get(request.user_id, {}),
            history=history,
            query=request.text,
            tools=self.tools,
            k=k,
            had=None if task.follows_paper else self._had(request, history),
            reply_tokens=list_tokens(self.catalogue, k or FREE_LENGTH_ROOM),
        )
        titles = [labels[item] for item in request.items]
        return Sample(
            id=request.id,
            question=question,
            key=request.model_dump(mode="json", exclude_defaults=True) | {"titles": titles},
            cluster=request.origin or request.user_id,
            groups=request.groups,
            targets=[f"recbench {request.topic}", *request.label_events],
        )

    def _had(self, request: UserRequest, history: list[Action]) -> list[str]:
        """Every edition of what the prompt calls known. The asker's other items are secret."""
        works = works_of(self.catalogue)
        known = [*(action.item_id for action in history if action.item_id), *request.references]
        labels = set(works.editions(request.items))
        return [item for item in dict.fromkeys(works.editions(known)) if item not in labels]

    def _history(self, request: UserRequest) -> list[str]:
        """A seeded choice of the asker's items, in their order, with nothing that would score."""
        if self.log is None or request.user_id is None:
            return []
        user, works = request.user_id, works_of(self.catalogue)
        answers = set(map(works.work, request.qualifying or request.items))
        own = works.distinct(
            item
            for item in self.log.history(user)
            if event_target(user, item) not in self.context.withheld
        )
        titled = titles_of(self.catalogue)
        allowed = [item for item in own if item in titled and works.work(item) not in answers]
        drawn = sorted(allowed, key=lambda item: derive_seed(self.context.seed, request.id, item))
        return sorted(drawn[:HISTORY_LENGTH], key=allowed.index)
