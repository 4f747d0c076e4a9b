"""Answers that an agent can read off its prompt or its training data."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from recgauge.catalogue.editions import works_of
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.question import Choose, Rank, Rate, Write
from recgauge.core.sample import Sample, event_target
from recgauge.metrics.pooling import Estimate
from recgauge.report.audit.check import SIGNIFICANCE, Check
from recgauge.report.audit.giveaways import giveaway

# A few users do buy two editions of one thing.
_MANY_TWINS = 0.05


def answers_in_prompts(samples: Sequence[Sample], catalogue: Catalogue) -> Check | None:
    """A right answer's text counts as a leak only where a wrong one's does not appear as often."""
    from scipy.stats import binom

    if stated := giveaway(samples, catalogue):
        return stated
    others = [*samples[1:], *samples[:1]]
    seen = [
        pair
        for s, other in zip(samples, others, strict=True)
        if (pair := _sightings(s, other, catalogue))
    ]
    if not seen:
        return None
    right, wrong = (sum(column) / len(seen) for column in zip(*seen, strict=True))
    only_right, only_wrong = seen.count((True, False)), seen.count((False, True))
    leaking = binom.sf(only_right - 1, only_right + only_wrong, 0.5) < SIGNIFICANCE
    finding = "No prompt gives its answer away."
    if right:
        finding = (
            f"Outside any list of options, {right:.1%} of prompts show the right answer "
            f"and {wrong:.1%} show a wrong one. "
        ) + (
            "That is a leak, unless repeating is the skill tested."
            if leaking
            else "That is no leak."
        )
    return Check(
        name="answer in prompt",
        finding=finding,
        figure=Estimate(value=right, n=len(seen)),
        flagged=bool(leaking),
    )


def training_overlap(samples: Sequence[Sample], train: Dataset) -> Check | None:
    held_out = [found for sample in samples if (found := sample.held_out_events)]
    if not held_out:
        return None
    users = {sample.question.user_id for sample in samples}
    events = train.interaction_table
    if None not in users:
        events = events.filter(events.is_in("user_id", pl.Series(list(users))))
    works = works_of(train.catalogue)
    known, twins = set[str](), set[str]()
    for user, item in events.select("user_id", "item_id").iter_rows():
        known.add(event_target(user, item))
        if len(editions := works.editions([item])) > 1:
            twins.update(event_target(user, other) for other in editions)
    overlap = sum(not known.isdisjoint(targets) for targets in held_out)
    doubled = sum(known.isdisjoint(t) and not twins.isdisjoint(t) for t in held_out)
    finding = f"The training data holds the answer to {overlap:,} of {len(held_out):,} samples."
    if doubled:
        finding += f" For {doubled:,} more, it has that user with the same title under another id."
    return Check(
        name="train/test overlap",
        finding=finding,
        figure=Estimate(value=(overlap + doubled) / len(held_out), n=len(held_out)),
        flagged=overlap > 0 or doubled >= _MANY_TWINS * len(held_out),
    )


def _sightings(sample: Sample, other: Sample, catalogue: Catalogue) -> tuple[bool, bool] | None:
    """Whether the right answer and a wrong one are visible. Another sample lends the wrong one."""
    question, key = sample.question, sample.key
    if isinstance(question, Rate):
        return any(
            a.item_id == question.item_id and a.rating is not None for a in question.history
        ), False
    if isinstance(question, Choose) and "choice" in key:
        options, right = question.options, key["choice"]
        return _visible(sample, options[right], options), _visible(
            sample, options[right - 1], options
        )
    if isinstance(question, Write) and key.get("text") and other.key.get("text"):
        return _visible(sample, key["text"], []), _visible(sample, other.key["text"], [])
    if isinstance(question, Rank) and key.get("items") and other.key.get("items"):
        offered = question.candidates or []
        wrong = [item for item in offered or other.key["items"] if item not in key["items"]]
        history = {action.item_id for action in question.history}

        def titles(items: Iterable[str | None]) -> list[str]:
            return [
                t for i in items if i and i in catalogue and (t := catalogue.record(i)["title"])
            ]

        options, around = titles(offered), titles(history)

        def visible(items: list[str]) -> bool:
            return not history.isdisjoint(items) or any(
                _visible(sample, title, options, around) for title in titles(items)
            )

        return visible(key["items"]), visible(wrong[: len(key["items"])])
    return None


def _visible(
    sample: Sample, answer: str, options: Sequence[str], around: Sequence[str] = ()
) -> bool:
    """Whether `answer` is in the prompt more often than it is among the options."""
    prompt = sample.question.prompt
    text, answer = f"{prompt.system}\n{prompt.text}".casefold(), answer.casefold()
    listed = [option.casefold() for option in options]
    # "Alien" is not given away by "Alien Nation".
    for longer in (*listed, *(title.casefold() for title in around)):
        if answer in longer and answer != longer:
            text = text.replace(longer, "\n")
    if answer not in text:
        return False
    return len(re.findall(rf"(?<!\w){re.escape(answer)}(?!\w)", text)) > listed.count(answer)
