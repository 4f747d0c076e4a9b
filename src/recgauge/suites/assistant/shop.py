"""The shop that samples are drawn from: its customers, and the items that it may recommend."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from recgauge.catalogue.columns import Item, Rows, columns_of
from recgauge.catalogue.conditions import Condition, Mask
from recgauge.catalogue.log import log_of
from recgauge.catalogue.rules import rules_of
from recgauge.core.dataset import Dataset
from recgauge.core.seeds import derive_seed, row_keys
from recgauge.customers.drafting import Drafter

T = TypeVar("T")

_GIVE_UP_AFTER = 30
"""So many failed draws in a row mean that the catalogue has nothing new to ask for."""


class Shop:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.catalogue = data.catalogue
        self.allowed = rules_of(data.catalogue).allowed
        self._order = columns_of(data.catalogue).order

    @cached_property
    def drafter(self) -> Drafter:
        return Drafter(self.catalogue, support=3 if len(self.catalogue) > 100 else 2)

    @cached_property
    def has_purchases(self) -> bool:
        """A log of nothing but views and clicks has customers, who have bought nothing."""
        events = self.data.interaction_table
        if self.data.has("type") and not self.data.has("rating"):
            return events.converted("type", lambda kinds: kinds == "order").fill_null(True).any()
        return bool(events)

    def history(self, user_id: str | None) -> list[str]:
        """What the customer has bought, oldest first."""
        bought = log_of(self.data).history(user_id) if user_id and self.has_purchases else []
        return list(dict.fromkeys(bought))

    def unwanted(self, user_id: str | None) -> list[str]:
        """What they must not be offered again."""
        return [] if self.catalogue.rules.allows_repeats else self.history(user_id)

    def offerable(self, user_id: str | None) -> Mask:
        mask = self.allowed.copy()
        mask[[self.catalogue.index[item] for item in self.unwanted(user_id)]] = False
        return mask

    def rows(self, mask: Mask) -> Rows:
        """In an order that owes nothing to the file's."""
        return self._order[mask[self._order]]

    def ids(self, mask: Mask) -> list[str]:
        return [self.catalogue.ids[row] for row in self.rows(mask).tolist()]

    def any_item(self, rows: Rows | Sequence[int], rng: random.Random) -> Item:
        item_id = self.catalogue.ids[rows[rng.randrange(len(rows))]]
        return columns_of(self.catalogue).records[item_id]

    def draws(
        self,
        seed: int,
        name: str,
        draw: Callable[[int, str | None, random.Random], T | None],
        notes: list[str],
    ) -> Iterator[T]:
        """What `draw` makes of each turn's number and customer, until it keeps failing."""
        failures = 0
        for number, user_id in enumerate(itertools.cycle(self._customers(seed, name))):
            drawn = draw(number, user_id, random.Random(derive_seed(seed, name, number)))
            failures = failures + 1 if drawn is None else 0
            if drawn is not None:
                yield drawn
            elif failures == _GIVE_UP_AFTER:
                notes.append("The catalogue gives no more samples that differ from these.")
                return

    def _customers(self, seed: int, name: str) -> list[str | None]:
        users = self.data.interaction_table.distinct("user_id").to_frame()
        order = np.argsort(row_keys(users, ["user_id"], seed, name).to_numpy())
        return users["user_id"].gather(order).to_list() or [None]


def are_natural(conditions: list[Condition]) -> bool:
    """A shopper names the section that they want, and does not rule others out."""
    return not any(c.field == "category" and c.excludes for c in conditions)
