"""Sorting a large log by many columns, in the memory that a few take."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.uint32]


def sort_order(keys: pl.DataFrame, tie_breakers: Callable[[Rows], Iterable[pl.Series]]) -> Rows:
    """The row numbers in the order of `keys`. Few rows tie, so only they are asked for more."""
    rows = _arg_sort(keys)
    tied = np.ones(len(rows), dtype=bool)
    for key in keys:
        ordered = key[rows]
        tied &= ordered.eq_missing(ordered.shift()).to_numpy()
    tied[:-1] |= tied[1:]
    ties = rows[tied]
    rows[tied] = ties[_arg_sort([*keys[ties], *tie_breakers(ties)])]
    return rows


def _arg_sort(columns: Iterable[pl.Series]) -> Rows:
    frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
    return frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy(writable=True)
