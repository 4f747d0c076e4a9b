"""A log held small: text is stored once, and a part of the log is only its row numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recgauge.core.seeds import combined_keys, value_keys

Convert = Callable[[pl.Series], pl.Series]
"""Gives one value for each value, whatever the others are."""


@dataclass(frozen=True, eq=False)
class EventTable:
    """As text, a column takes 16 bytes an event, so take only the columns that are needed."""

    _cells: pl.DataFrame
    _words: Mapping[str, pl.Series]
    """The sorted values of each text column. Its cells are places among them."""
    _rows: NDArray[np.uint32] | None = None
    """The rows of `_cells` that it holds, in its order. None is all."""

    @classmethod
    def of(cls, events: pl.DataFrame) -> "EventTable":
        cells, words = {}, {}
        for column in events:
            if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
                cells[column.name], words[column.name] = _coded(column.cast(pl.String))
            else:
                cells[column.name] = column.rechunk()
        return cls(pl.DataFrame(cells), words)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle of the training part must not hold the rest of the log."""
        return EventTable.of, (self.frame(),)

    @property
    def columns(self) -> list[str]:
        return self._cells.columns

    def __len__(self) -> int:
        return self._cells.height if self._rows is None else len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self._cells

    def has(self, name: str) -> bool:
        """Whether any event has a value in this column."""
        if name not in self or not len(self):
            return False
        return not self._cells[name].has_nulls() or self.is_filled(name).any()

    def __getitem__(self, name: str) -> pl.Series:
        return self.converted(name, lambda values: values)

    def select(self, *names: str) -> pl.DataFrame:
        return pl.DataFrame([self[name] for name in names])

    def frame(self) -> pl.DataFrame:
        return self.select(*self.columns)

    def codes(self, name: str) -> pl.Series:
        """Numbers that are null, equal and in order wherever the column's values are."""
        return self._held(self._cells[name])

    def coded(self, *names: str) -> pl.DataFrame:
        return pl.DataFrame([self.codes(name) for name in names])

    def converted(self, name: str, convert: Convert) -> pl.Series:
        """A column through `convert`, which sees each text once. Null text stays null."""
        if name not in self._words:
            return convert(self.codes(name))
        return convert(self._words[name]).gather(self.codes(name)).alias(name)

    def is_filled(self, name: str) -> pl.Series:
        return self._held(self._cells[name].is_not_null())

    def is_in(self, name: str, values: pl.Series) -> pl.Series:
        return self.converted(name, lambda own: own.is_in(values.implode())).fill_null(False)

    def counts(self, name: str) -> pl.DataFrame:
        """The values of a text column in their order, each with its `count` of events."""
        words = self._words[name]
        count = np.bincount(self.codes(name).drop_nulls().to_numpy(), minlength=len(words))
        return pl.DataFrame({name: words, "count": count}).filter(count > 0)

    def distinct(self, name: str) -> pl.Series:
        return self.counts(name)[name]

    def pairs(self) -> pl.Series:
        """One number for each user and item, rising with the user and then with the item."""
        users, items = (self.codes(name).cast(pl.UInt64) for name in ("user_id", "item_id"))
        return (users * 2**32 + (items + 1).fill_null(0)).alias("pair")

    def one_per_pair(self) -> "EventTable":
        """Each user's first event with each item."""
        return self.filter(self.pairs().is_first_distinct())

    def row_keys(self, names: Sequence[str], *seed: object) -> pl.Series:
        """The same as `seeds.row_keys` gives for its frame."""
        return combined_keys(map(self._value_keys, names), len(self), *seed)

    def take(self, rows: NDArray[Any]) -> "EventTable":
        rows = rows if self._rows is None else self._rows[rows]
        return replace(self, _rows=rows.astype(np.uint32, copy=False))

    def filter(self, kept: pl.Series | NDArray[np.bool_]) -> "EventTable":
        """Null is not kept."""
        mask = pl.Series(kept).fill_null(False)
        return self if mask.all() else self.take(mask.arg_true().to_numpy())

    def clear(self) -> "EventTable":
        return self.take(np.arange(0))

    def drop_nulls(self, name: str) -> "EventTable":
        return self.filter(self.is_filled(name))

    def drop(self, *names: str) -> "EventTable":
        words = {name: own for name, own in self._words.items() if name not in names}
        return replace(self, _cells=self._cells.drop(names), _words=words)

    def with_converted(self, name: str, convert: Convert) -> "EventTable":
        """`convert` takes text and gives text."""
        if (converted := convert(self._words[name])).equals(self._words[name]):
            return self
        places, words = _coded(converted)
        cells = self._cells.with_columns(places.gather(self._cells[name]).alias(name))
        return replace(self, _cells=cells, _words={**self._words, name: words})

    def with_column(self, column: pl.Series) -> "EventTable":
        """One that is not text."""
        words = {name: own for name, own in self._words.items() if name != column.name}
        return EventTable(self.coded(*self.columns).with_columns(column), words)

    def detached(self) -> "EventTable":
        """With cells of its own, so that those of the whole log can be freed."""
        return EventTable(self.coded(*self.columns), self._words)

    def _held(self, column: pl.Series) -> pl.Series:
        return column if self._rows is None else column.gather(self._rows)

    def _value_keys(self, name: str) -> NDArray[np.uint64]:
        if name not in self._words or len(self) < len(self._words[name]):
            return value_keys(self[name])
        words = self._words[name]
        places = self.codes(name).cast(pl.UInt32).fill_null(len(words))
        return value_keys(words.extend_constant(None, 1))[places.to_numpy()]


def _coded(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each text's place among the sorted ones, and those."""
    places = texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))
    # Read back from the codes they are a copy. The column's own would keep all its text in memory.
    copied = places.drop_nulls().unique().sort().cast(pl.String)
    return places.to_physical().rechunk(), copied
