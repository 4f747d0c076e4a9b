"""From held-out events to each task's samples."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from recgauge.catalogue.had import titles_to_ask
from recgauge.catalogue.negatives import CandidateLists
from recgauge.catalogue.popularity_quota import PopularityQuota
from recgauge.catalogue.review_sentences import domain_terms, key_sentence
from recgauge.catalogue.titles import title_groups
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Action, Rank, Rate, Write
from recgauge.core.sample import Sample
from recgauge.core.seeds import seeded_rng
from recgauge.core.task import Build, BuildContext
from recgauge.data.splits import training_data
from recgauge.metrics.text import opening, tokens
from recgauge.suites.formats import list_tokens
from recgauge.suites.llmrec import prompts
from recgauge.suites.llmrec.held_out import HeldOutEvent, HeldOutEvents
from recgauge.suites.llmrec.naming import Naming

if TYPE_CHECKING:
    from recgauge.suites.llmrec.task import Direct, Explanation, Rating, ReviewSummary, Sequential

LIST_LENGTH = 10
SHORT_HISTORY, LONG_HISTORY = 20, 200
"""Events in a question's history, for agents that do not read the prompt. Long is for ranking."""
SHORT_REPLY = 64
"""Tokens for a number or a sentence."""
POSITION_BANDS = 5
REVIEW_WORDS = 400
STAR_COUNTS = ["One Star", "Two Stars", "Three Stars", "Four Stars", "Five Stars"]
"""What Amazon puts in place of a summary that the user left blank."""
_BASKETS = "Items of one order or one time are held out together, and any new one of them is right."


def rating(task: "Rating", data: Dataset, context: BuildContext) -> Build:
    events = HeldOutEvents(task, data, context, needs="rating")
    categories = {}
    if task.naming == "title" and data.catalogue.has("category"):
        categories = dict(data.items.select("item_id", "category").iter_rows())

    def sample(event: HeldOutEvent) -> Sample:
        name = events.names[event.item]
        others = [action for action in event.history if action.text != name]
        shown = others[-task.shots :] if task.shots else []
        parts = prompts.rating(data, name, categories.get(event.item), shown, task.follows_paper)
        question = Rate(
            prompt=events.prompt(event, parts),
            user_id=event.user,
            history=event.history,
            item_id=event.item,
            scale=data.rating_scale,
            reply_tokens=SHORT_REPLY,
        )
        return event.sample(question, {"rating": event.values["rating"]})

    samples = map(sample, events.each(max(SHORT_HISTORY, task.shots)))
    return Build(samples, events.train, task.notes(data))


def sequential(task: "Sequential", data: Dataset, context: BuildContext) -> Build:
    events, catalogue = HeldOutEvents(task, data, context), data.catalogue
    k = min(LIST_LENGTH, len(catalogue))

    def sample(event: HeldOutEvent) -> Sample:
        trained = _names(event.history[: event.trained], event.basket, catalogue)
        latest = _names(event.history, event.basket, catalogue)[-task.history :]
        had = None if task.follows_paper else event.had
        asked = titles_to_ask(k, had, len(latest), events.train) if had else k
        parts = prompts.sequential(
            catalogue.noun, asked, task.naming, latest, trained, task.shots, task.follows_paper
        )
        if len(event.basket) > 1 and _BASKETS not in notes:
            notes.append(_BASKETS)
        question = Rank(
            prompt=events.prompt(event, parts),
            user_id=event.user,
            history=event.history,
            k=k,
            had=had,
            reply_tokens=_list_tokens(catalogue, task.naming, max(asked, LIST_LENGTH)),
        )
        return event.sample(question, {"items": event.basket})

    notes = task.notes(data)
    if task.naming == "title":
        groups = title_groups(catalogue)
        if shared := np.count_nonzero(np.bincount(groups)[groups] > 1):
            notes.append(f"{shared:,} items share a title with another. It counts for any of them.")
        if untitled := data.items["title"].null_count():
            notes.append(f"{untitled:,} items have no title, so a language model cannot name them.")
    samples = (sample(event) for event in events.each(LONG_HISTORY) if event.history)
    reason = "needs users with at least two training events"
    return Build(_at_least_one(samples, lambda: reason), events.train, notes)


def direct(task: "Direct", data: Dataset, context: BuildContext) -> Build:
    events, catalogue = HeldOutEvents(task, data, context), data.catalogue
    quota = PopularityQuota(task.candidates, seeded_rng(context.seed, "quota"), slack=1)
    matched, balanced = task.negatives == "popularity", None if task.follows_paper else quota
    lists = CandidateLists(data, events.train, matched, context.seed, balanced)
    own, notes = task.notes(data), task.notes(data)
    short = (
        f"Some users left fewer than {task.candidates - 1} items untouched, so their lists are "
        "shorter and easier. Compare with `random` and `popular`, not with published figures."
    )

    def samples() -> Iterator[Sample]:
        for event in events.each(LONG_HISTORY):
            offered = lists.around(event.user, event.item, task.candidates)
            if offered and len(offered) < task.candidates and short not in own:
                own.append(short)
            notes[:] = own + quota.notes()
            if offered is None or len(offered) == 1:
                continue
            k, labels = min(LIST_LENGTH, len(offered)), [events.names[item] for item in offered]
            latest = _names(event.history if task.shots else [], [event.item], catalogue)
            parts = prompts.direct(
                catalogue.noun, k, task.naming, latest[-task.history :], labels, task.follows_paper
            )
            question = Rank(
                prompt=events.prompt(event, parts),
                user_id=event.user,
                history=event.history,
                k=k,
                candidates=offered,
                labels=labels if task.naming == "id" else None,
                reply_tokens=_list_tokens(catalogue, task.naming, LIST_LENGTH),
            )
            position = _band(offered.index(event.item), len(offered))
            yield event.sample(question, {"items": [event.item]}, position=position)

    reason = "needs more items: every user has touched them all"
    return Build(_at_least_one(samples(), lambda: reason), events.train, notes)


def explanation(task: "Explanation", data: Dataset, context: BuildContext) -> Build:
    events = HeldOutEvents(task, data, context, needs="review")
    terms = domain_terms(events.train)
    titles = dict(data.items.select("item_id", "title").iter_rows())

    def sample(event: HeldOutEvent) -> Sample | str:
        stars, title = event.values["rating"], titles[event.item]
        if stars is None:
            return "without a rating"
        if title is None and task.naming == "title":
            return "of an untitled item"
        reference = key_sentence(event.values["review"], terms)
        if reference is None:
            return "without such a sentence"
        item = events.names[event.item] + (f", {title}" if title and task.naming == "id" else "")
        others = [action.text for action in event.history if not _holds(action.text, reference)]
        shown = others[-task.history :] if task.shots else []
        prompt = events.prompt(
            event, prompts.explanation(data, item, stars, shown, task.follows_paper)
        )
        if _holds(prompt.text, reference):
            return "whose sentence is in the prompt"
        question = Write(
            prompt=prompt,
            user_id=event.user,
            history=event.history,
            item_id=event.item,
            rating=stars,
            words=prompts.SENTENCE_WORDS,
            reply_tokens=SHORT_REPLY,
        )
        return event.sample(question, {"text": reference})

    notes = [
        *task.notes(data),
        "The reference is the review's first sentence of 4 to 25 words with a common term. "
        "The paper's come from annotations, so its figures are not comparable.",
    ]
    made = map(sample, events.each(max(SHORT_HISTORY, task.history)))
    return Build(_usable(made, notes), events.train, notes)


def summary(task: "ReviewSummary", data: Dataset, context: BuildContext) -> Build:
    events = HeldOutEvents(task, data, context, needs="summary")
    strict = task.giveaways == "skip"

    def sample(event: HeldOutEvent) -> Sample | str:
        reference = " ".join(event.values["summary"].split())
        if event.values["review"] is None or not tokens(reference):
            return "without words in the review or the summary"
        if strict and reference in STAR_COUNTS:
            return "whose summary only counts the stars"
        review = opening(event.values["review"], REVIEW_WORDS)
        history = [
            action
            for action in event.history
            if not (strict and action.wrote in STAR_COUNTS)
            and not (strict and _holds(action.wrote or "", reference))
        ]
        earlier = list(dict.fromkeys(action.wrote or "" for action in reversed(history)))
        prompt = events.prompt(
            event, prompts.summary(review, earlier[: task.shots], task.follows_paper)
        )
        if strict and _holds(prompt.text, reference):
            return "whose summary is in the review word for word"
        question = Write(
            prompt=prompt,
            user_id=event.user,
            history=history,
            item_id=event.item,
            source=review,
            words=prompts.HEADLINE_WORDS,
            reply_tokens=SHORT_REPLY,
        )
        return event.sample(question, {"text": reference})

    train, notes = events.train, list[str]()
    if strict:
        written = train.event_table.with_converted("summary", _without_star_counts)
        train = training_data(train, written, context.seed)
    made = map(sample, events.each(max(SHORT_HISTORY, task.shots), wrote="summary"))
    return Build(_usable(made, notes), train, notes)


def _without_star_counts(summaries: pl.Series) -> pl.Series:
    return summaries.replace(STAR_COUNTS, [None] * len(STAR_COUNTS))


def _names(actions: Sequence[Action], targets: list[str], catalogue: Catalogue) -> list[str]:
    """Each name once, oldest first, without any that is also a target's."""
    groups, index = title_groups(catalogue), catalogue.index
    answers = {groups[index[target]] for target in targets}
    names = [a.text for a in reversed(actions) if groups[index[a.item_id or ""]] not in answers]
    return list(dict.fromkeys(names))[::-1]


def _list_tokens(catalogue: Catalogue, naming: Naming, length: int) -> int:
    return list_tokens(catalogue, length) if naming == "title" else 64 + 12 * length


def _band(place: int, count: int) -> str:
    """Which fifth of the list a place is in, such as `20-40%`."""
    width = 100 // POSITION_BANDS
    start = width * (POSITION_BANDS * place // count)
    return f"{start}-{start + width}%"


def _holds(text: str, reference: str) -> bool:
    """Whether the reference appears in `text`, in the words by which ROUGE would match it."""
    return f" {' '.join(tokens(reference))} " in f" {' '.join(tokens(text))} "


def _usable(made: Iterator[Sample | str], notes: list[str]) -> Iterator[Sample]:
    """The samples, with a running note of the reasons that were given in place of one."""
    reasons: Counter[str] = Counter()
    place = len(notes)

    def samples() -> Iterator[Sample]:
        for sample in made:
            if isinstance(sample, Sample):
                yield sample
                continue
            reasons[sample] += 1
            counts = "; ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
            notes[place:] = [f"Reviews passed over: {counts}."]

    lack = "has no usable review in the 'review' column."
    return _at_least_one(samples(), lambda: f"{lack} {notes[-1]}")


def _at_least_one(samples: Iterator[Sample], reason: Callable[[], str]) -> Iterator[Sample]:
    if (first := next(samples, None)) is None:
        raise Unsupported(reason())
    return chain([first], samples)
