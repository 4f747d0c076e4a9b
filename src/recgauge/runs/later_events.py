"""Testing only on events that are later than an agent's `trained_until`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.sample import Sample, event_target
from recgauge.core.training import Training, last_instant
from recgauge.runs.planning import Plan, Variant, skipped


def tested_later(plan: Plan, data: Dataset, stated: Iterable[Training]) -> Plan:
    """The latest date holds for all agents and baselines, so that they share their samples."""
    moments = [training.trained_until for training in stated if training.trained_until]
    if not moments:
        return plan
    later, moment = Plan([], list(plan.skipped)), max(moments, key=last_instant)
    for variant in plan.variants:
        try:
            moved = _after(variant, moment, data)
            if all(moved.protocol != v.protocol or moved.task != v.task for v in later.variants):
                later.variants.append(moved)
        except Unsupported as reason:
            later.skipped.append(skipped(variant.task, reason))
    return later


def _after(variant: Variant, moment: str, data: Dataset) -> Variant:
    if task := variant.task.tested_after(moment, data):
        return replace(variant, task=task)
    dated = data.has("time") and not data.event_table["time"].has_nulls()
    if variant.task.shape_asked() == "converse" or (
        dated and (data.event_table["time"] > last_instant(moment)).all()
    ):
        return variant
    marks = variant.rewrite.marks | {"after": moment}
    return replace(
        variant, rewrite=replace(variant.rewrite, marks=marks, keep=_later(moment, data))
    )


def _later(moment: str, data: Dataset) -> Callable[[Sample], bool]:
    def targets() -> set[str]:
        if not data.has("time"):
            raise Unsupported(
                "needs a 'time' column in events, to tell which are later than trained_until. "
                "Or else state trained_on=split"
            )
        is_later = (pl.col("time") > last_instant(moment)).fill_null(False).all()
        events = data.event_table.drop_nulls("item_id").select("user_id", "item_id", "time")
        pairs = events.group_by("user_id", "item_id").agg(is_later)
        return {event_target(user, item) for user, item, _ in pairs.filter("time").iter_rows()}

    return lambda sample: all(
        event in data.memo(("later than", moment), targets) for event in sample.held_out_events
    )
