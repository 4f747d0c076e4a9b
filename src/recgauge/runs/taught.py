"""Whether an event that a model was tuned on is this data's, or only has the same ids."""

from collections.abc import Collection

import polars as pl

from recgauge.catalogue.titles import title_key
from recgauge.chat.local.folders import EventFacts, model_trained_events
from recgauge.core.dataset import Dataset
from recgauge.core.sample import event_target

_DAY = 86_400


def event_facts(data: Dataset, targets: Collection[str]) -> dict[str, EventFacts]:
    """The item's title and the times in seconds, for each of `targets` that is an event here."""
    target = pl.format(event_target("{}", "{}"), "user_id", "item_id")
    time = pl.col("time").dt.epoch("s") if data.has("time") else pl.lit(None, pl.Int64)
    events = (
        data.event_table.select("user_id", "item_id", *["time"] * data.has("time"))
        .select("item_id", target=target, time=time)
        .filter(pl.col("target").is_in(list(targets)))
        .join(data.items.select("item_id", "title"), on="item_id")
        .group_by("target", "title")
        .agg(pl.col("time").drop_nulls().unique().sort())
    )
    return {
        target: {"titles": [title_key(title)] if title else [], "times": times}
        for target, title, times in events.iter_rows()
    }


def namesakes(models: list[str], data: Dataset, targets: Collection[str]) -> set[str]:
    """Those of `targets` that the models are known to have learnt from other data."""
    learnt = [model_trained_events(model) for model in models]
    found = set()
    for target, here in event_facts(data, targets).items():
        taught = [events[target] for events in learnt if target in events]
        if taught and all(_differ(facts, here) for facts in taught):
            found.add(target)
    return found


def _differ(one: EventFacts, other: EventFacts) -> bool:
    gap = min((abs(a - b) for a in one["times"] for b in other["times"]), default=None)
    if one["titles"] and other["titles"]:
        # The same moment under another title is an item that was renamed.
        return set(one["titles"]).isdisjoint(other["titles"]) and gap != 0
    # Another export of the same log may use another time zone, or dates alone.
    return gap is not None and gap > _DAY
