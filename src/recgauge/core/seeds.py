"""Randomness that is the same in every process, for every row order and library version."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray


def derive_seed(*parts: object) -> int:
    """A 63-bit number that depends only on the text of `parts`."""
    text = "\x1f".join(map(str, parts))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def seeded_rng(*parts: object) -> np.random.Generator:
    """A generator of its own for one purpose, such as `seeded_rng(seed, "negatives", user_id)`."""
    return np.random.default_rng(derive_seed(*parts))


def row_keys(frame: pl.DataFrame, columns: Sequence[str], *seed: object) -> pl.Series:
    """A pseudo-random UInt64 per row, from its values in `columns`. Sort by it to shuffle.

    Polars' own hash may change between releases, which would change published splits.
    """
    return combined_keys((value_keys(frame[name]) for name in columns), frame.height, *seed)


def combined_keys(columns: Iterable[NDArray[np.uint64]], height: int, *seed: object) -> pl.Series:
    keys = np.full(height, derive_seed(*seed), dtype=np.uint64)
    for column in columns:
        keys ^= column
        # The SplitMix64 finaliser.
        keys ^= keys >> np.uint64(30)
        keys *= np.uint64(0xBF58476D1CE4E5B9)
        keys ^= keys >> np.uint64(27)
        keys *= np.uint64(0x94D049BB133111EB)
        keys ^= keys >> np.uint64(31)
    return pl.Series("key", keys)


def value_keys(column: pl.Series) -> NDArray[np.uint64]:
    if column.dtype.is_integer() or column.dtype.is_temporal():
        return column.to_physical().cast(pl.Int64).fill_null(0).to_numpy().view(np.uint64)
    if column.dtype == pl.List:
        column = column.cast(pl.List(pl.String)).list.join("|")
    text = column.cast(pl.String).fill_null("")
    values = text.unique()
    keys = pl.Series(np.fromiter(map(derive_seed, values), np.uint64, len(values)))
    return text.replace_strict(values, keys, return_dtype=pl.UInt64).cast(pl.UInt64).to_numpy()
