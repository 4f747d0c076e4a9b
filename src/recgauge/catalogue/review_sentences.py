"""The sentence of a review that explains it, where no annotation says which one does."""

from collections import Counter
from collections.abc import Collection

import polars as pl
import regex

from recgauge.catalogue.words import content_words
from recgauge.core.dataset import Dataset
from recgauge.metrics.text import tokens

SENTENCE_WORDS = range(4, 26)
TERMS = 200
TEXTS_READ = 10_000

# Reviews often omit the space after a full stop.
_BREAK = regex.compile(r"(?<=[.!?])\s+|(?<=\p{Ll}[.!?]+)(?=\p{Lu})|(?<=[。！？])|[\r\n]+|<br\s*/?>")


def key_sentence(review: str, terms: Collection[str]) -> str | None:
    """The first sentence of 4 to 25 words that has one of `terms`."""
    for sentence in _BREAK.splititer(review):
        if len(tokens(sentence)) in SENTENCE_WORDS and any(
            word in terms for word in content_words(sentence)
        ):
            return " ".join(sentence.split())
    return None


def domain_terms(train: Dataset) -> frozenset[str]:
    """The words, other than function words, that most reviews use."""

    def count() -> frozenset[str]:
        reviews = some_texts(train, "review")
        counts = Counter(word for review in reviews for word in set(content_words(review)))
        return frozenset(sorted(counts, key=lambda word: (-counts[word], word))[:TERMS])

    return train.memo("domain terms", count)


def some_texts(train: Dataset, column: str) -> list[str]:
    """A fixed sample of a text column, large enough to show what is common in it."""
    events = train.interaction_table.drop_nulls(column)
    keyed = events.select(column).with_columns(events.row_keys(["user_id", "item_id"], "texts"))
    chosen = keyed.filter(pl.col("key") <= pl.col("key").bottom_k(TEXTS_READ).max())
    return chosen.sort("key", column)[column].to_list()
