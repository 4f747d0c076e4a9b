"""Which columns of a user's own tables reach an agent. All others are set apart at load."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError
from recgauge.data.roles import role_of
from recgauge.data.tables.cells import Cells
from recgauge.data.tables.manifest import Manifest
from recgauge.data.tables.names import COLUMNS, name_key

Sources = Mapping[str, Sequence[str]]
"""Our name for each column of a table, and what its files call it."""

STOCK = re.compile(
    r"(is_)?(in_?stock|out_of_stock|sold_out|available)|availability|stock|inventory|on_hand"
    r"|(stock|inventory|availability)_(status|level|count|qty|quantity)"
    r"|(units|qty|quantity)_(in_stock|on_hand|available)"
)
_FACTS = re.compile(
    r"(pattern|style|fabric|fit|finish|shade|flavou?r|scent|feature|season|occasion|format|page)s?"
    r"|gender|age_group|(skin|hair)_type|condition|series|edition|album|released"
)
"""What shops print on a product's page, beside the names that have a role."""
# These have a role, but may as well name a supplier, a clerk, or a price such as `price_net`.
_MAYBE_INTERNAL = re.compile(
    r"(vendor|distributor|store|edit|creator)\w*|score|\w*price_(?!(usd|eur|gbp|jpy|cny|inr|cad"
    r"|aud|nzd|chf|sek|nok|dkk|pln|czk|brl|mxn|krw|zar)$)\w+"
)


@dataclass(frozen=True)
class SharedColumns:
    """By our names. The title, the description and the like are shown without being listed."""

    ask: list[str]
    show: list[str]
    users: list[str]


def shared_columns(
    data: Dataset, manifest: Manifest, tables: Sequence[Cells], base: Dataset | None
) -> SharedColumns:
    """As dataset.toml lists them, or else as a published format declares, or by name."""
    items, users = _sources("items", data.items, tables), _sources("users", data.users, tables)
    if manifest.ask is None and manifest.show is None:
        names = [name for name in ("year", "category") if name in data.items]
        names += data.catalogue.attributes
        asked = [n for cells in tables for n in cells.table.public if cells.columns.get(n) == [n]]
        shown: Sequence[str] = ()
        if base and manifest.items is None:
            asked, shown = [*asked, *base.catalogue.askable], base.catalogue.show_only
        ask = [name for name in names if name in asked or _is_well_known(name)]
        show = [name for name in names if name in shown or STOCK.fullmatch(name)]
    else:
        ask = _listed(manifest.ask, items, "ask under [items]")
        show = _listed(manifest.show, items, "show under [items]")
        # Nobody wants what is out of stock, or a count of it.
        show += filter(STOCK.fullmatch, ask)
    traits = [name for name in users if name in COLUMNS["users"] and name != "user_id"]
    if manifest.show_users is not None:
        traits = _listed(manifest.show_users, users, "show under [users]")
    return SharedColumns([name for name in ask if name not in show], show, traits)


def with_private_apart(data: Dataset, shared: SharedColumns) -> Dataset:
    catalogue, public = data.catalogue, {*shared.ask, *shared.show}
    private = [name for name in catalogue.attributes if name not in public]
    if "variant_prices" in data.items and "price" not in map(role_of, public):
        private.append("variant_prices")
    items, private_items = _parted(data.items, "item_id", private)
    hidden = [name for name in data.users.columns if name not in ("user_id", *shared.users)]
    users, private_users = _parted(data.users, "user_id", hidden)
    catalogue = replace(
        catalogue,
        items=items,
        private=private_items,
        people=tuple(name for name in catalogue.people if name in public),
        brands=tuple(name for name in catalogue.brands if name in public),
        show_only=tuple(n for n in catalogue.askable if n in items and n not in shared.ask),
    )
    return data.changed(catalogue=catalogue, users=users, private_users=private_users)


def _sources(kind: str, table: pl.DataFrame, tables: Sequence[Cells]) -> Sources:
    read = {name: s for cells in tables if cells.kind == kind for name, s in cells.columns.items()}
    return {name: [] for name in table.columns} | read


def _is_well_known(name: str) -> bool:
    return bool(role_of(name) or _FACTS.fullmatch(name)) and not _MAYBE_INTERNAL.fullmatch(name)


def _listed(stated: list[str] | None, columns: Sources, place: str) -> list[str]:
    """A column may be listed under our name or, where that is no other's, under the file's."""
    ours = {name_key(theirs): name for name, sources in columns.items() for theirs in sources}
    ours |= {name_key(name): name for name in columns}
    for name in stated or ():
        if name_key(name) not in ours:
            raise InputError(
                f"dataset.toml: {place} lists '{name}', which is not a column that is read. "
                f"These are: {', '.join(columns) or 'none'}."
            )
    return [ours[name_key(name)] for name in stated or ()]


def _parted(
    table: pl.DataFrame, key: str, private: Collection[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    return table.drop(private), table.select(key, *private) if private else pl.DataFrame()
