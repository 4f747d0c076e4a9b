"""Needs that no column holds, such as "for dry skin", and the items whose texts vouch for them."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from recgauge.catalogue.conditions import Mask
from recgauge.catalogue.log import places_in
from recgauge.catalogue.search import item_texts
from recgauge.core.dataset import Dataset

FEWEST_ITEMS = 3
LARGEST_SHARE = 0.25
FEWEST_REVIEWS = 2
_COMMONEST = 60
_FOR = {"for": "EN_PLUS", "für": "GERMAN", "pour": "FRENCH", "para": "SPANISH"}
"""The word that opens a purpose, and the list of its language's function words."""
_WORDS = r"\p{L}{3,}(?: \p{L}+){0,2}"
_PRAISE = r"(?:good|great|perfect|ideal|excellent|wonderful|best|well|gut|super|parfait) "
_NEGATION = r"(?:\b(?:not|never|avoid|unsuitable|bad|nicht|pas)\b|n['’]t\b)[^.!?;,]{0,40}"
_NO_PURPOSE = re.compile(
    r"\b(results?|use|usage|(second|minute|hour|day|week|month|year|decade|time)s?|information"
    r"|details|example|instance|sale|sure|free|best|easy|extra|added|maximum|optimal|optimum"
    r"|many|several|every\w*|any\w*|one|two|three|people|money|price|purposes?)\b"
)


@dataclass(frozen=True)
class Need:
    opening: str
    """Such as "for", or "about a"."""
    words: str

    def __str__(self) -> str:
        return f"{self.opening} {self.words}"

    @property
    def pattern(self) -> str:
        """It also finds the "dry skin" in "dry or sensitive skin"."""
        others = r"(?:(?:,|/|-| to| or| and| &)+ ?\w+){0,3}[ ,-]+"
        words = (word.removesuffix("s") + "s?" for word in re.split("[ -]", self.words))
        return rf"\b{others.join(words)}\b"


class Needs:
    """An item meets a need that its own text states, or that several pleased reviewers do."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._texts = pl.Series(item_texts(data.catalogue)).str.to_lowercase()
        self.described = cache(self._described)
        self.reviewed = cache(self._reviewed)

    def meeting(self, need: Need) -> Mask:
        return self.described(need) | self.reviewed(need)

    def is_telling(self, need: Need) -> bool:
        """Whether it describes several items, and sets them apart from most."""
        return FEWEST_ITEMS <= self.meeting(need).sum() <= LARGEST_SHARE * len(self._texts)

    @cached_property
    def common(self) -> list[Need]:
        """The commonest in titles, descriptions and reviews. Not all of them are telling."""
        catalogue = self._data.catalogue
        columns = [name for name in ("title", "description") if catalogue.has(name)]
        own = [catalogue.items[name].str.to_lowercase() for name in columns]
        found = _counted(self._reviews["text"], _PRAISE, "|".join(_FOR))
        if catalogue.noun not in ("film", "book"):
            for texts in own:
                found += _counted(texts, "", "|".join(_FOR)) + _free_of(texts)
        elif "description" in columns:
            subjects = _counted(own[-1], "", "an?")
            found += [(Need(f"about {n.opening}", n.words), count) for n, count in subjects]
        found.sort(key=lambda pair: (-pair[1], str(pair[0])))
        return list(dict.fromkeys(need for need, _ in found))[:_COMMONEST]

    @cached_property
    def _reviews(self) -> pl.DataFrame:
        data = self._data
        if not data.has("review"):
            return pl.DataFrame(schema={"text": pl.String})
        rating = pl.col("rating") if data.has("rating") else pl.lit(None, pl.Float64)
        reviews = data.event_table.drop_nulls("review").drop_nulls("item_id")
        events = reviews.select("user_id", "item_id", "review", *["rating"] * data.has("rating"))
        return events.select(
            "user_id",
            text=pl.col("review").str.to_lowercase(),
            pleased=(rating > sum(data.rating_scale) / 2).fill_null(True),
            row=pl.Series(places_in(data.catalogue.ids, events["item_id"])),
        )

    def _described(self, need: Need) -> Mask:
        return self._texts.str.contains(need.pattern).to_numpy() & ~self._denied(need)

    def _denied(self, need: Need) -> Mask:
        return self._texts.str.contains(_NEGATION + need.pattern).to_numpy()

    def _reviewed(self, need: Need) -> Mask:
        """A purpose counts where its praise outweighs the complaints that name it."""
        size = len(self._texts)
        if self._reviews.is_empty() or need.opening not in _FOR:
            return np.zeros(size, bool)
        text = pl.col("text")
        named = self._reviews.filter(text.str.contains(need.pattern))
        pleased = pl.col("pleased") & ~text.str.contains(_NEGATION + need.pattern)
        purpose = text.str.contains(rf"\b(?:{need.opening}|on) (?:\w+ ){{0,2}}{need.pattern}")
        praise, complaints = (
            np.bincount(said.unique(["user_id", "row"])["row"].to_numpy(), minlength=size)
            for said in (named.filter(pleased & purpose), named.filter(~pleased))
        )
        return (praise >= FEWEST_REVIEWS) & (praise > complaints) & ~self._denied(need)


def needs_of(data: Dataset) -> Needs:
    return data.memo("needs", lambda: Needs(data))


def _counted(texts: pl.Series, before: str, openings: str) -> list[tuple[Need, int]]:
    """The phrases of one or two words that follow an opening, with how many texts have each."""
    from bm25s import stopwords

    found = texts.str.extract_all(rf"\b{before}(?:{openings}) {_WORDS}[\w-]?").list.unique()
    counts: dict[Need, int] = {}
    for phrase, count in found.explode().drop_nulls().value_counts().iter_rows():
        opening, *words = phrase.split()[bool(before) :]
        small = getattr(stopwords, f"STOPWORDS_{_FOR.get(opening, 'EN_PLUS')}")
        words = words[: next((at for at, word in enumerate(words) if word in small), 3)]
        is_whole = len(words) in (1, 2) and words[-1].isalpha()
        if is_whole and not _NO_PURPOSE.search(need := " ".join(words)):
            counts[Need(opening, need)] = counts.get(Need(opening, need), 0) + count
    return [(need, count) for need, count in counts.items() if count >= FEWEST_ITEMS]


def _free_of(texts: pl.Series) -> list[tuple[Need, int]]:
    found = texts.str.extract_all(r"\p{L}{3,}-free\b").list.unique().explode().drop_nulls()
    common = (row for row in found.value_counts().iter_rows() if row[1] >= FEWEST_ITEMS)
    return [(Need("that is", words), count) for words, count in common]
