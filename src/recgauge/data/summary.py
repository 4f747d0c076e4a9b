"""What `recgauge data info` says of a Dataset."""

from collections import Counter
from typing import Any

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.event_table import EventTable


def summarise(data: Dataset) -> dict[str, Any]:
    """JSON values. `users` counts those who have events or a row in the table of users."""
    catalogue, events = data.catalogue, data.event_table
    types = events.counts("type") if data.has("type") else None
    times = [events["time"].min(), events["time"].max()] if data.has("time") else []
    return {
        "name": data.name,
        "items": data.items.height,
        "users": pl.concat([events.distinct("user_id"), data.users["user_id"]]).n_unique(),
        "events": len(events),
        "media": data.media.height,
        "synthetic": data.synthetic,
        "noun": catalogue.noun,
        "rating_scale": list(data.rating_scale) if data.has("rating") else None,
        "period": [str(time)[:10] for time in times] or None,
        "types": dict(types.rows()) if types is not None else {},
        "columns": {
            "item": [name for name in data.items.columns if name not in catalogue.attributes],
            "event": events.columns if events else [],
            "user": data.users.columns if data.users.height else [],
            "media": data.media.columns if data.media.height else [],
        },
        "attributes": {name: _kind(data, name) for name in catalogue.attributes},
        "sharing": _sharing(data),
        "rules": _rules(data),
        "cleaning": data.cleaning,
        "credit": data.credit,
        "digest": data.digest,
    }


def _rules(data: Dataset) -> dict[str, Any]:
    rules = data.catalogue.rules
    counts = Counter(name for names in rules.broken.values() for name in names)
    conditions = rules.public | rules.private
    return {
        "own": [
            {"name": n, "sql": conditions[n], "broken_by": counts[n], "private": n in rules.private}
            for n in rules.names
        ],
        "allowed_items": data.items.height - len(rules.broken),
        "allows_repeats": rules.allows_repeats,
        "currency": rules.currency or rules.currency_seen,
    }


def _sharing(data: Dataset) -> dict[str, dict[str, list[str]]]:
    """For each table, the columns that reach an agent (`ask` and `show`) and those that do not."""
    catalogue = data.catalogue
    tables: dict[str, pl.DataFrame | EventTable] = {
        "items": data.items,
        "events": data.event_table,
        "users": data.users,
        "media": data.media,
    }
    private = {"items": catalogue.private.columns[1:], "users": data.private_users.columns[1:]}
    asked = {"items": list(catalogue.askable)}
    return {
        kind: {
            "ask": asked.get(kind, []),
            "show": [name for name in table.columns if name not in asked.get(kind, [])],
            "private": private.get(kind, []),
        }
        for kind, table in tables.items()
        if len(table)
    }


def _kind(data: Dataset, attribute: str) -> str:
    kind = data.items[attribute].dtype
    kinds = {
        "people": attribute in data.catalogue.people,
        "brands": attribute in data.catalogue.brands,
        "number": kind.is_numeric(),
        "date": kind.is_temporal(),
        "yes or no": kind == pl.Boolean,
    }
    return next((name for name, holds in kinds.items() if holds), "text")
