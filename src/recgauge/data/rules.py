"""Reading the `[rules]` of dataset.toml against the items."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError
from recgauge.core.rules import BUILT_IN_RULES, ShopRules
from recgauge.data.currencies import codes_of, currency_in
from recgauge.data.roles import role_of, snake
from recgauge.data.tables.cells import Cells
from recgauge.data.tables.manifest import Manifest
from recgauge.data.tables.table import as_text

_CURRENCY_COLUMNS = ("currency", "currency_code", "order_currency", "base_currency_code")


def with_rules(data: Dataset, manifest: Manifest, currency_seen: str | None) -> Dataset:
    catalogue, stated = data.catalogue, dict(manifest.rules)
    allows_repeats = stated.get("already_bought") == "allow"
    if allows_repeats:
        del stated["already_bought"]
    public: dict[str, str] = {}
    private: dict[str, str] = {}
    broken: dict[str, tuple[str, ...]] = {}
    for name, sql in sorted(stated.items()):
        try:
            columns, met = _evaluated(name, sql, catalogue.all_columns)
        except InputError as error:
            raise InputError(f"dataset.toml, the rule '{name}' under [rules]: {error}") from None
        (public if all(column in data.items for column in columns) else private)[name] = str(sql)
        for item_id in data.items["item_id"].filter(~met):
            broken[item_id] = (*broken.get(item_id, ()), name)
    if len(broken) == len(catalogue):
        raise InputError("dataset.toml: no item meets all the [rules] together. Loosen one.")
    rules = ShopRules(
        names=tuple(sorted(stated)),
        public=public,
        private=private,
        broken=broken,
        allows_repeats=allows_repeats,
        currency=manifest.currency and codes_of(manifest.currency)[0],
        currency_seen=currency_seen,
    )
    return data.changed(catalogue=replace(catalogue, rules=rules))


def _evaluated(name: str, sql: object, items: pl.DataFrame) -> tuple[list[str], pl.Series]:
    """The columns that a rule reads, and whether each item meets it."""
    from recgauge.data.sql import SqlCondition, examples_of

    if name == "already_bought":
        raise InputError('it is built in. To switch it off, write already_bought = "allow"')
    if name in BUILT_IN_RULES:
        raise InputError(f"a built-in rule has that name. Call yours {name}_ok, for example.")
    if not re.fullmatch(r"[\w-]{1,64}", name):
        raise InputError(f"its name becomes a metric's, so write it as {snake(name)[:64]}.")
    if not isinstance(sql, str):
        raise InputError(f'write a condition in quotes, as in {name} = "stock > 0"')
    condition = SqlCondition(sql, items)
    met = condition.met()
    if not met.any():
        holds = "".join(f" '{n}' holds {examples_of(items[n])}." for n in condition.columns)
        raise InputError(f"no item meets it. Write what an item must be.{holds}")
    return condition.columns, met


def currency_of(tables: Sequence[Cells]) -> str | None:
    """The one currency that the items' prices name, or else a column of currencies."""
    prices: list[str] = []
    columns: list[str] = []
    for cells in tables:
        raw = cells.table.cells.head(1000)
        for role, sources in cells.columns.items():
            if cells.kind == "items" and role_of(role) == "price":
                prices += [*sources, *as_text(raw[sources[0]]).drop_nulls()]
        for column in raw:
            if snake(column.name) in _CURRENCY_COLUMNS:
                columns += as_text(column).drop_nulls().unique()
    for texts in (prices, columns):
        if len(found := set(filter(None, map(currency_in, texts)))) == 1:
            return found.pop()
    return None
