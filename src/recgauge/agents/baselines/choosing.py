"""Baselines that pick an option by counting or by shared words, which takes no knowledge."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from recgauge.agents.baselines.base import BatchBaseline
from recgauge.catalogue.categories import levels
from recgauge.catalogue.words import content_words
from recgauge.core.catalogue import Catalogue
from recgauge.core.errors import Unsupported
from recgauge.core.question import Choose, Question
from recgauge.core.seeds import seeded_rng
from recgauge.core.transcript import Answer


class Chooser(BatchBaseline):
    """Picks the option of the highest merit, and draws lots among equals."""

    shapes = frozenset({"choose"})

    @abstractmethod
    def merits(self, question: Choose) -> Sequence[float]: ...

    def answer_one(self, question: Question, seed: int) -> Answer:
        assert isinstance(question, Choose)
        merits = self.merits(question)
        best = [option for option, merit in enumerate(merits) if merit == max(merits)]
        return Answer(choice=int(seeded_rng(seed, "lots").choice(best)))


class CountingChooser(Chooser):
    """An option's merit is how often its value, or its items, occur in some list of items."""

    def check(self, question: Question) -> None:
        if isinstance(question, Choose) and not (question.field or question.option_items):
            raise Unsupported("needs options that are items, users or values of an item column")

    @abstractmethod
    def counts(self, question: Choose, column: str) -> Counter[str]: ...

    def merits(self, question: Choose) -> Sequence[float]:
        counts = self.counts(question, question.field or "item_id")
        if question.field:
            return [counts[option] for option in question.options]
        return [sum(counts[item] for item in items) for items in question.option_items or []]


@dataclass
class MostFrequentOption(CountingChooser):
    """The option that the most users chose, whatever the question."""

    def counts(self, question: Choose, column: str) -> Counter[str]:
        return self.users_per_value(column)

    def users_per_value(self, column: str) -> Counter[str]:
        def count() -> Counter[str]:
            users = dict(self.train.interaction_table.one_per_pair().counts("item_id").rows())
            return _count_values(self.train.catalogue, users, column)

        return self.train.memo(("users per value", column), count)


@dataclass
class MostFrequentInHistory(CountingChooser):
    """The option that occurs most often in the history."""

    def counts(self, question: Choose, column: str) -> Counter[str]:
        items = Counter(action.item_id for action in question.history if action.item_id)
        return _count_values(self.train.catalogue, items, column)


@dataclass
class WordOverlap(Chooser):
    """The option whose words overlap most with the history and the query."""

    def merits(self, question: Choose) -> Sequence[float]:
        shown = " ".join([question.query or "", *(action.text for action in question.history)])
        known = set(content_words(shown))
        options = [set(content_words(option)) for option in question.options]
        # The root is the cosine's: a long option must not win on length alone.
        return [len(words & known) / max(len(words), 1) ** 0.5 for words in options]


def _count_values(catalogue: Catalogue, weights: dict[str, int], column: str) -> Counter[str]:
    cells = catalogue.memo(("cells", column), catalogue.items[column].to_list)
    counts: Counter[str] = Counter()
    for item_id, weight in weights.items():
        for value in _values(cells[catalogue.index[item_id]], column):
            counts[value] += weight
    return counts


def _values(cell: object, column: str) -> set[str]:
    """Each way that an option may name what the cell holds."""
    if cell is None:
        return set()
    if column == "category":
        return set(levels(str(cell)))
    if column == "year" and isinstance(cell, int):
        return {str(cell), f"{cell // 10 * 10}s"}
    return set(cell) if isinstance(cell, list) else {str(cell)}
