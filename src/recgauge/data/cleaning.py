"""The last step of every reader: one set of conventions, and a count of all that it changes."""

from dataclasses import dataclass, field, replace
from typing import SupportsInt

import polars as pl

from recgauge.core.catalogue import LINK_COLUMNS, has_values
from recgauge.core.dataset import Dataset, Loss, Remark
from recgauge.core.errors import InputError
from recgauge.core.event_table import EventTable
from recgauge.data.limits import MAX_EVENTS, MAX_ITEMS, refuse_too_many
from recgauge.data.sorting import sort_order
from recgauge.data.text import MARKUP, one_spelling, plain_text

_IDS = ("user_id", "item_id")


@dataclass
class Tally:
    """What was dropped or repaired, in words, and how often."""

    counts: dict[str, int] = field(default_factory=dict)

    def add(self, what: str, count: SupportsInt) -> None:
        if count:
            self.counts[what] = self.counts.get(what, 0) + int(count)

    def dropped(self, what: str, count: SupportsInt) -> None:
        self.add(Loss(what), count)

    def noticed(self, what: str, count: SupportsInt) -> None:
        self.add(Remark(what), count)

    def filtered(
        self, table: pl.DataFrame, unwanted: pl.Expr | pl.Series, what: str
    ) -> pl.DataFrame:
        kept = table.filter(~unwanted.fill_null(False))
        self.dropped(what, table.height - kept.height)
        return kept


def clean(raw: Dataset, *, one_event_per_pair: bool = False) -> Dataset:
    """Bring tables whose columns have the right names and types to the conventions of `Dataset`.

    Rows come out sorted by id, so the order of a file never reaches a result. With
    `one_event_per_pair`, a user's latest event for an item replaces the earlier ones.
    """
    refuse_too_many(raw.name, "events", len(raw.event_table), MAX_EVENTS)
    refuse_too_many(raw.name, "items", raw.items.height, MAX_ITEMS)
    tally = Tally(dict(raw.cleaning))
    items = _clean_items(raw.items, tally)
    if items.is_empty():
        raise InputError(f"{raw.name} has no items. Check that its files are complete.")
    events = _usable_events(raw, items["item_id"], tally)
    events = _distinct_events(events, one_event_per_pair, tally)
    users = one_row_per_id(raw.users, "user_id", "user", tally)
    users = users.with_columns(_respelled(column, tally) for column in users.drop("user_id"))
    media = _with_plain(raw.media, "title", "category", "ocr", "asr")
    for key, table in (("user_id", users), ("media_id", media)):
        if table.height and key in events:
            unlisted = events.is_filled(key) & ~events.is_in(key, table[key])
            tally.noticed(f"events kept whose {key} has no row in its table", unlisted.sum())
    catalogue = replace(
        raw.catalogue,
        items=items,
        people=tuple(name for name in raw.catalogue.people if name in items.columns),
        brands=tuple(name for name in raw.catalogue.brands if name in items.columns),
    )
    empty = [name for name in events.columns if name not in _IDS and not events.has(name)]
    return raw.changed(
        catalogue=catalogue,
        events=events.drop(*empty).detached(),
        users=users,
        media=one_row_per_id(media, "media_id", "media", tally),
        rating_scale=(float(raw.rating_scale[0]), float(raw.rating_scale[1])),
        cleaning=tally.counts,
    )


def one_row_per_id(table: pl.DataFrame, key: str, noun: str, tally: Tally) -> pl.DataFrame:
    table = tally.filtered(table, pl.col(key).is_null(), f"{noun} rows dropped: no id")
    if table[key].n_unique() < table.height:
        gaps = pl.sum_horizontal(pl.all().is_null())
        table = table.sort(key, gaps, *sorted(set(table.columns) - {key}))
        table = tally.filtered(
            table, _same_as_previous(table), f"{noun} rows dropped: exact duplicate"
        )
        repeated = ~table[key].is_first_distinct()
        if repeated.any():
            example = table[key].filter(repeated)[0]
            what = f"{noun} rows dropped: repeated id, such as '{example}' (fullest row kept)"
            table = tally.filtered(table, repeated, what)
    return _without_empty_columns(table.sort(key), key, "title")


def _clean_items(items: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    if "title" not in items.columns:
        items = items.with_columns(title=pl.lit(None, pl.String))
    items = one_row_per_id(items, "item_id", "item", tally)
    marked_up = items["title"].str.contains(MARKUP)
    items = _with_plain(items, "title", "category", "description", "image_description")
    tally.add("titles repaired: HTML removed", (marked_up & items["title"].is_not_null()).sum())
    tally.dropped("titles dropped: nothing but HTML", (marked_up & items["title"].is_null()).sum())
    lists = [name for name, kind in items.schema.items() if kind == pl.List(pl.String)]
    items = items.with_columns(
        _clean_list(items, name, tally) for name in lists if name != "variant_ids"
    )
    if "category" in items:
        items = items.with_columns(_clean_paths(items["category"], tally))
    tally.noticed("items kept without a title", items["title"].null_count())
    named = items.drop_nulls("title").select(n for n in ("title", "year") if n in items)
    tally.noticed("items kept that share their title with another", named.is_duplicated().sum())
    return _without_empty_columns(items, "item_id", "title")


def _clean_list(items: pl.DataFrame, name: str, tally: Tally) -> pl.Series:
    """Distinct plain values in their order, and null for none. Links stay in the catalogue."""
    values = items.select("item_id", name).explode(name)
    if name in LINK_COLUMNS:
        known = pl.col(name).is_in(items["item_id"].implode())
        values = values.filter(known, pl.col(name) != pl.col("item_id"))
    else:
        values = values.with_columns(plain_text(values[name])).drop_nulls()
        # What Shopify, and the tables made from it, call the option of a product without any.
        values = values.filter(pl.col(name) != "Default Title")
        if name != "aliases":
            values = values.with_columns(_respelled(values[name], tally))
    lists = values.unique(maintain_order=True).group_by("item_id").agg(name)
    return items.select("item_id").join(lists, "item_id", "left", maintain_order="left")[name]


def _clean_paths(paths: pl.Series, tally: Tally) -> pl.Series:
    levels = paths.str.split(" > ").to_frame().with_row_index().explode(paths.name)
    levels = levels.with_columns(_respelled(levels[paths.name], tally))
    grouped = levels.group_by("index", maintain_order=True).agg(paths.name)
    return grouped[paths.name].list.join(" > ").replace("", None)


def _respelled(values: pl.Series, tally: Tally) -> pl.Series:
    """Otherwise a question could offer "NYX" as the wrong answer and "Nyx" as the right one."""
    usual = one_spelling(values)
    tally.add("values repaired: letter case made uniform", (usual != values).sum())
    return usual


def _usable_events(raw: Dataset, item_ids: pl.Series, tally: Tally) -> EventTable:
    events = raw.event_table
    events = _without(events, ~events.is_filled("user_id"), "no user id", tally)
    subjects = [name for name in ("item_id", "query", "media_id") if name in events]
    aimed = pl.select(pl.any_horizontal(map(events.is_filled, subjects))).to_series()
    events = _without(events, ~aimed, "no item id", tally)
    events = _drop_unknown_items(raw.name, events, item_ids, tally)
    if "rating" in events:
        low, high = raw.rating_scale
        rating = events["rating"].cast(pl.Float64)
        off = ~rating.is_between(low, high)
        tally.dropped(f"ratings dropped: outside {low:g} to {high:g} (events kept)", off.sum())
        events = events.with_column(pl.select(pl.when(~off).then(rating)).to_series())
    if events.has("time"):
        tally.noticed("events kept without a time (placed first)", events["time"].null_count())
    for name in ("review", "summary", "query"):
        events = events.with_converted(name, plain_text) if name in events else events
    return events


def _without(events: EventTable, unwanted: pl.Series, why: str, tally: Tally) -> EventTable:
    tally.dropped(f"events dropped: {why}", unwanted.sum())
    return events.filter(~unwanted.fill_null(False))


def _with_plain(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    return table.with_columns(plain_text(table[name]) for name in names if name in table)


def _drop_unknown_items(
    name: str, events: EventTable, item_ids: pl.Series, tally: Tally
) -> EventTable:
    unknown = events.converted("item_id", lambda ids: ~ids.is_in(item_ids.implode()))
    if not unknown.any():
        return events
    example = str(events.filter(unknown).distinct("item_id")[0])
    if unknown.all():
        raise InputError(
            f"{name}: no event names an item of the catalogue. Events have ids such as "
            f"'{example}' and items such as '{item_ids[0]}'. Ids are compared as text, so 007 is "
            "not 7. If the ids are in another column, name it in dataset.toml: "
            'item_id = "..." under [items.columns] or [events.columns].'
        )
    alike = item_ids.filter(
        item_ids.str.to_lowercase().str.strip_chars_start("0") == example.lower().lstrip("0")
    )
    hint = f" (which is not '{alike[0]}')" if len(alike) else ""
    return _without(events, unknown, f"unknown item, such as '{example}'{hint}", tally)


def _distinct_events(events: EventTable, one_per_pair: bool, tally: Tally) -> EventTable:
    rest = sorted(set(events.columns) - set(_IDS), key=lambda name: (name != "time", name))
    keys = pl.DataFrame([events.pairs(), *(events[name] for name in rest if name == "time")])
    events = events.take(sort_order(keys, lambda rows: events.take(rows).coded(*rest)))
    del keys
    repeats = pl.repeat(True, len(events), eager=True)
    for column in map(events.codes, events.columns):
        repeats &= column.eq_missing(column.shift())
    events = _without(events, repeats, "exact duplicate", tally)
    if not one_per_pair:
        return events
    pairs = events.pairs()
    return _without(events, pairs == pairs.shift(-1), "same user and item (latest kept)", tally)


def _same_as_previous(table: pl.DataFrame) -> pl.Expr:
    return pl.all_horizontal(pl.col(n).eq_missing(pl.col(n).shift()) for n in table.columns)


def _without_empty_columns(table: pl.DataFrame, *required: str) -> pl.DataFrame:
    return table.select(table[n] for n in table.columns if n in required or has_values(table, n))
