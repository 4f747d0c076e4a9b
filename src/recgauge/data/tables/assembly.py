"""A Dataset from a user's own tables, as a manifest describes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path

import polars as pl

from recgauge.core.catalogue import Catalogue, has_values
from recgauge.core.dataset import Dataset, Remark
from recgauge.core.errors import InputError
from recgauge.data import files
from recgauge.data.cleaning import Tally, clean, one_row_per_id
from recgauge.data.doubts import Doubts
from recgauge.data.limits import MAX_EVENTS, MAX_ITEMS, refuse_too_many
from recgauge.data.roles import BRANDS, PEOPLE, role_of
from recgauge.data.rules import currency_of, with_rules
from recgauge.data.sharing import shared_columns, with_private_apart
from recgauge.data.shops import merchant, recbole
from recgauge.data.shops.line_names import with_products_of_lines
from recgauge.data.shops.orders import with_order_fields
from recgauge.data.shops.platforms import in_our_terms, one_catalogue
from recgauge.data.shops.returns import with_ids_for_titles, with_returns_applied
from recgauge.data.shops.variants import as_products
from recgauge.data.tables import names
from recgauge.data.tables.attributes import IMAGE_SUFFIXES, read_attributes
from recgauge.data.tables.cells import Cells
from recgauge.data.tables.columns import KEYS, choose_columns, with_lookup
from recgauge.data.tables.events import rating_scale, read_logs, without_off
from recgauge.data.tables.items_in_events import items_in
from recgauge.data.tables.manifest import Join, Manifest, TableSpec
from recgauge.data.tables.names import name_key
from recgauge.data.tables.table import RawTable, least_rows, open_table, table_from
from recgauge.data.title_parts import with_split_titles
from recgauge.data.years import split_years


@dataclass
class Assembly:
    manifest: Manifest
    folder: Path
    name: str
    base: Dataset | None = None
    given: Mapping[str, RawTable] = field(default_factory=dict)
    """Tables that are already in memory, under the `file` that the manifest gives them."""
    tally: Tally = field(default_factory=Tally)
    doubts: Doubts = field(default_factory=Doubts)
    opened: list[Cells] = field(default_factory=list)

    def dataset(self) -> Dataset:
        """Stops with every question that the tables leave open."""
        try:
            raw = self.read()
        except InputError:
            if not self.doubts:  # otherwise a supposed answer may be the cause
                raise
        if self.doubts:
            raise InputError(self.doubts.message([("", self.manifest), *self.manifest.tables()]))
        shared = shared_columns(raw, self.manifest, self.opened, self.base)
        currency = currency_of(self.opened)
        self.opened.clear()
        raw = raw.changed(events=raw.event_table)  # Frees the text.
        return with_rules(with_private_apart(clean(raw), shared), self.manifest, currency)

    def read(self) -> Dataset:
        """Not yet cleaned, and right only if it leaves no `doubts`."""
        manifest, base = self.manifest, self.base
        if not (base or manifest.items or manifest.events):
            raise InputError(f"{self.name} needs items or events. In dataset.toml, add [items].")
        self._refuse_too_many("events", manifest.events, MAX_EVENTS)
        self._refuse_too_many("items", [manifest.items] if manifest.items else [], MAX_ITEMS)
        item_cells, logs = self._linked_cells()
        events = read_logs(logs) if logs else None
        items = self._items(item_cells, logs)
        start = base or Dataset(self.name, Catalogue(items))
        start = start.changed(users=start.users.with_columns(start.private_users.get_columns()))
        for join in (join for join in manifest.join if join.to == "items"):
            items = self._joined(items, join)
        events = start.events if events is None else events
        items, events = as_products(items, events, self.tally, self.name)
        scale = manifest.rating_scale or start.rating_scale
        if logs:
            events = with_returns_applied(with_ids_for_titles(events, items), self.tally)
            events = without_off(events, self.tally)
            scale = rating_scale(self.name, events, manifest, self.doubts)
        users, media = start.users, start.media
        if manifest.users:
            users = read_attributes(self.cells("users", manifest.users, events["user_id"].unique()))
        if manifest.media:
            media = read_attributes(self.cells("media", manifest.media))
        for join in (join for join in manifest.join if join.to == "users"):
            users = self._joined(users if users.height else events.select("user_id").unique(), join)
        if manifest.images:
            items = self._with_images(items, self._path(manifest.images))
        return start.changed(
            name=manifest.name or self.name,
            catalogue=Catalogue(
                items,
                noun=manifest.noun or (base.catalogue.noun if base else default_noun(manifest)),
                people=_columns_of_names(items, manifest.people, PEOPLE, start.catalogue.people),
                brands=_columns_of_names(items, manifest.brands, BRANDS, start.catalogue.brands),
            ),
            events=events,
            users=users,
            media=media,
            rating_scale=scale,
            cleaning=_earlier_changes(start) | self.tally.counts,
            synthetic=manifest.synthetic or start.synthetic,
            credit=f"{start.credit} {manifest.credit}".strip(),
            public_ids=start.public_ids and not logs,
        )

    def open(self, kind: str, spec: TableSpec) -> RawTable:
        parts = [spec.model_copy(update={"file": file}) for file in (spec.file, *spec.more_files)]
        return one_catalogue(
            [in_our_terms(kind, self._open(kind, p), p, self.tally, self._last_day) for p in parts]
        )

    def _last_day(self) -> date:
        """That of the latest event. Without one, whatever has an end is taken to have ended."""
        timed = [log for log in self.opened if log.kind == "events" and "time" in log.columns]
        days = [day for log in timed for day in log.times("time").dt.date().drop_nulls().top_k(1)]
        return max(days, default=date.max)

    def _open(self, kind: str, spec: TableSpec) -> RawTable:
        if spec.file in self.given:
            return self.given[spec.file]
        if merchant.is_xml_feed(path := self._path(spec.file)):
            return table_from(merchant.read_xml_feed(path), str(path))
        expected = [name for usual in names.COLUMNS[kind].values() for name in usual]
        expected += [name for stated in spec.columns.values() for name in stated]
        table = open_table(path, expected, spec)
        if lookup := spec.lookup:
            theirs = TableSpec(
                file=lookup.file, sheet=lookup.sheet, encoding=spec.encoding, quotes=spec.quotes
            )
            other = open_table(self._path(lookup.file), [*expected, lookup.on], theirs)
            return with_lookup(table, other, lookup.on)
        return table

    def cells(
        self,
        kind: str,
        spec: TableSpec,
        ids: pl.Series | None = None,
        table: RawTable | None = None,
    ) -> Cells:
        table = table or self.doubts.reading_on(spec, partial(self.open, kind))
        columns = choose_columns(kind, table, spec, ids, partial(self.doubts.add, spec))
        if kind == "events":
            table = with_order_fields(table, columns)
        folder = (self.folder / spec.file).parent
        self.opened.append(Cells(kind, table, spec, columns, folder, self.tally, self.doubts))
        return self.opened[-1]

    def _linked_cells(self) -> tuple[Cells | None, list[Cells]]:
        """Items and events, each with the id column that the other uses (`SKU`, not `ID`)."""
        ids = self.base.items["item_id"] if self.base else None
        events = [self.cells("events", spec, ids) for spec in self.manifest.events]
        if self.manifest.items is None:
            return None, events
        used = [cells.text("item_id").unique() for cells in events]
        items = self.cells("items", self.manifest.items, pl.concat(used) if used else ids)
        ids = pl.concat([items.text("item_id"), items.text("variant_ids").str.split("|").explode()])
        return items, [self.cells("events", cells.spec, ids, cells.table) for cells in events]

    def _refuse_too_many(self, kind: str, specs: list[TableSpec], limit: int) -> None:
        paths = [self._path(spec.file) for spec in specs if spec.file not in self.given]
        refuse_too_many(" with ".join(map(str, paths)), kind, sum(map(least_rows, paths)), limit)

    def _path(self, name: str) -> Path:
        path = self.folder / Path(name.replace("\\", "/")).expanduser()
        if found := path if path.exists() else files.find(path.parent, files.plain_name(path)):
            return found
        raise InputError(
            f"{path} does not exist. Put it there, or correct dataset.toml, whose paths start "
            "from its own folder."
        )

    def _items(self, cells: Cells | None, events: list[Cells]) -> pl.DataFrame:
        if cells is None and self.base:
            return self.base.catalogue.all_columns
        if cells is None and all(log.table.platform == recbole.NAME for log in events):
            ids = pl.concat(log.ids("item_id") for log in events)  # NAME.item is optional
            return pl.DataFrame({"item_id": ids.drop_nulls().unique()})
        if cells is None:
            return with_products_of_lines(items_in(events, self.name), events)
        if "title" not in cells.spec.columns and cells.table.platform != recbole.NAME:
            cells.require("title")
        items = read_attributes(cells)
        return _without_years_in_titles(items) if "title" in items else items

    def _joined(self, table: pl.DataFrame, join: Join) -> pl.DataFrame:
        """The joined values fill gaps in the table's columns, and add the columns it lacks."""
        key, name = KEYS[join.to], Path(join.file).name
        cells = self.cells(join.to, join, table[key])
        extra = one_row_per_id(read_attributes(cells), key, name, self.tally)
        unknown = ~extra[key].is_in(table[key].implode())
        if unknown.all():
            raise InputError(
                f"{cells.table.place}: no value of '{cells.columns[key][0]}' is the id of one of "
                f'the {join.to}. Name the right column under [join.columns]: {key} = "..."'
            )
        self.tally.dropped(f"{name} rows dropped: unknown id", unknown.sum())
        self.tally.noticed(
            f"{join.to} kept without a row in {name}",
            (~table[key].is_in(extra[key].implode())).sum(),
        )
        shared = [column for column in extra.columns if column in table and column != key]
        for column in shared:
            if has_values(table, column) and extra[column].dtype != table[column].dtype:
                raise InputError(
                    f"{cells.table.place}: '{column}' holds another kind of value than the "
                    f"{join.to} have. Give it another name under [join.columns], or ignore it."
                )
        joined = table.join(extra, key, "left", suffix="\0")
        filled = joined.with_columns(pl.coalesce(column, f"{column}\0") for column in shared)
        return filled.drop(f"{column}\0" for column in shared)

    def _with_images(self, items: pl.DataFrame, folder: Path) -> pl.DataFrame:
        pictures = [p for p in files.contents(folder) if p.suffix.lower() in IMAGE_SUFFIXES]
        paths = {picture.stem: str(picture.absolute()) for picture in pictures}
        self.tally.add(
            "images left out: name is not an item id", len(set(paths) - set(items["item_id"]))
        )
        images = pl.Series("image", [paths.get(item) for item in items["item_id"]], dtype=pl.String)
        return items.with_columns(images.fill_null(items["image"]) if "image" in items else images)


def default_noun(manifest: Manifest) -> str:
    items = manifest.items
    return (items and names.noun_of(items.sheet or Path(items.file).name)) or "item"


def _columns_of_names(
    items: pl.DataFrame, stated: list[str] | None, roles: frozenset[str], earlier: tuple[str, ...]
) -> tuple[str, ...]:
    """The attributes that name people, or brands."""
    texts = [n for n in Catalogue(items).attributes if items[n].dtype == pl.List(pl.String)]
    if stated is None:
        return tuple(sorted(n for n in texts if n in earlier or role_of(n, text=True) in roles))
    for name in stated:
        if name_key(name) not in map(name_key, texts):
            raise InputError(
                f"dataset.toml: '{name}', under people or brands, is not an attribute that holds "
                f"names. These do: {', '.join(texts) or 'none'}."
            )
    return tuple(sorted(name for name in texts if name_key(name) in map(name_key, stated)))


def _without_years_in_titles(items: pl.DataFrame) -> pl.DataFrame:
    bare, years = split_years(items["title"])
    if "year" in items:
        return items.with_columns(pl.when(pl.col("year") == years).then(bare).otherwise("title"))
    dated = "aliases" not in items and years.count() >= 0.8 * items["title"].count() > 0
    return with_split_titles(items) if dated else items


def _earlier_changes(base: Dataset) -> dict[str, int]:
    """What cleaning the base set changed. What it only noticed will be counted again."""
    return {what: n for what, n in base.cleaning.items() if not isinstance(what, Remark)}
