"""A factor's cases, before any ablation or prompt, and the base of the sources that make them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recgauge.catalogue.log import Mask
from recgauge.core.dataset import Dataset
from recgauge.core.seeds import seeded_rng
from recgauge.suites.lrworld.world import World


@dataclass(frozen=True)
class Option:
    """An item, a user shown by their items, or a value."""

    items: Sequence[int] = ()
    value: str | None = None
    popularity: float = 0.0


@dataclass(frozen=True)
class ChoiceCase:
    id: str
    given: list[int]
    """The items that the question starts from, oldest first."""
    options: list[Option]
    """The right one first."""
    subjects: frozenset[str]
    """Who and what is asked about and answered. A solved example must share none of these."""
    user: int | None = None
    target: int | None = None
    """The user's held-out next item."""
    cluster: str | None = None
    groups: dict[str, str] = field(default_factory=dict)
    key: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Shown:
    """An item or an option as it is shown."""

    text: str = ""
    image: str | None = None


@dataclass(frozen=True)
class Scene:
    """All that a question shows, with the right option first."""

    given: list[Shown]
    options: list[Shown]
    target: str | None = None
    """The name of the next item, where the task gives it."""


class CaseSource(ABC):
    """The cases of one row. Each is made on demand, from a random generator of its own."""

    queries: list[int]
    """What the cases start from, in the order to ask them."""
    shortage: str
    """What the data lacks, if no query gives a case."""
    untried: str | None = None
    """Where `queries` are only some of those possible: a note for when they run out."""
    column: str | None = None
    """The item column that the options are values of."""

    def __init__(self, world: World, *seed: object) -> None:
        self.world = world
        self.seed = seed
        self.notes: list[str] = []
        self.facts: dict[str, Any] = {}

    @abstractmethod
    def case(self, query: int) -> ChoiceCase | None:
        """None where the query has no single right answer, or too few wrong ones."""

    def rng(self, *purpose: object) -> np.random.Generator:
        return seeded_rng(*self.seed, *purpose)

    def shuffled(self, queries: Mask) -> list[int]:
        return self.rng("order").permutation(np.flatnonzero(queries)).tolist()

    def train(self) -> Dataset:
        """All events, where an answer is a pattern in them and not an event."""
        data = self.world.data
        return data.memo("lrworld all events", lambda: data.with_events(data.event_table))

    def showable(self) -> Mask:
        """The items that can appear in a history."""
        return self.world.titled

    def scene(self, case: ChoiceCase) -> Scene | None:
        """None where something cannot be shown."""
        options = [option.value or self.named(option.items) for option in case.options]
        return Scene([Shown(self.named([item])) for item in case.given], list(map(Shown, options)))

    def named(self, items: Sequence[int]) -> str:
        return "; ".join(self.world.labels[item] for item in items)
