"""What prompts call items and users: titles, or P5's numbers.

P5 numbers items in order of appearance, so that a user's next item often has the next number.
Here numbers are shuffled. They do not depend on the seed, so a tuned model keeps their meaning.
"""

from typing import Literal

import polars as pl

from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.seeds import row_keys

Naming = Literal["title", "id"]


def item_names(catalogue: Catalogue, naming: Naming) -> dict[str, str]:
    if naming == "title":
        return catalogue.labels
    return catalogue.memo("item numbers", lambda: _numbered(catalogue.items["item_id"], "item"))


def user_name(data: Dataset, user_id: str) -> str:
    if data.pseudonyms.key:  # whoever has the list of users could work out their numbers
        return data.pseudonyms.user(user_id)
    events = data.interaction_table
    users = data.memo("user numbers", lambda: _numbered(events.distinct("user_id"), "user"))
    return users[user_id]


def _numbered(ids: pl.Series, kind: str) -> dict[str, str]:
    table = ids.unique().to_frame("id")
    shuffled = table.with_columns(row_keys(table, ["id"], kind)).sort("key")["id"]
    return {name: f"{kind}_{number}" for number, name in enumerate(shuffled, start=1)}
