"""What to learn from, and what to hold out.

The unit of every split is a user and an item. However often that pair occurs in a log (viewed,
put in the cart, bought twice), a held-out pair has one row and no event in training. Searches
and media events are in no part, since they may name the held-out item.

No split parts a basket, unless it is called with `baskets=False` to follow the papers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recgauge.core.dataset import EVENT_TYPES, Dataset
from recgauge.core.event_table import EventTable
from recgauge.data.baskets import basket_columns, basket_starts, order_times
from recgauge.data.sorting import Rows, sort_order

HELD_OUT_SHARE = 0.1
"""The share of pairs for validation, and again for test."""


@dataclass(frozen=True, eq=False)
class Split:
    """Each part has the columns of the events, with its rows as `in_order` gives them."""

    train: Dataset
    validation_table: EventTable
    test_table: EventTable

    @cached_property
    def validation(self) -> pl.DataFrame:
        return self.validation_table.frame()

    @cached_property
    def test(self) -> pl.DataFrame:
        return self.test_table.frame()


def in_order(data: Dataset, seed: int = 0, columns: Sequence[str] = ()) -> pl.DataFrame:
    """The interactions by user, then by `position`, then by `time`, undated ones first.

    An order's lines stay together. A hash of user and item breaks ties, because file order is
    often id order, which a model could learn. Data with none of these columns comes out shuffled
    within each user. Taking only some `columns` spares a large log's memory.
    """
    events = ordered_table(data, seed)
    return events.select(*columns) if columns else data.memo(("in_order", seed), events.frame)


def ordered_table(data: Dataset, seed: int = 0) -> EventTable:
    """What `in_order` gives, without turning it into text."""
    return data.memo(("order", seed), lambda: _sorted(data.interaction_table, seed))


def leave_basket_out(data: Dataset, seed: int = 0, baskets: bool = True) -> Split:
    """Test on the new items of each user's last basket that has any; validate on the one before.

    Training ends where the validation basket starts. Users with fewer than three such baskets
    are all training.
    """
    return _made(_leave_basket_out, data, seed, baskets)


def leave_one_out(data: Dataset, seed: int = 0, baskets: bool = True) -> Split:
    """Like `leave_basket_out`, but one item stands for each basket. Its others are in no part."""
    whole = leave_basket_out(data, seed, baskets)
    parts = whole.validation_table, whole.test_table
    return Split(whole.train, *(p.filter(p.codes("user_id").is_last_distinct()) for p in parts))


def random_split(data: Dataset, seed: int = 0, baskets: bool = True) -> Split:
    """80/10/10 at random, with every user and every item present in training."""
    return _made(_random_split, data, seed, baskets)


def temporal_split(data: Dataset, seed: int = 0, baskets: bool = True) -> Split:
    """80/10/10 by two dates that hold for all users, so that training sees no future.

    Users with no training event are left out. Items that are new since then stay in.
    """
    data.require(events=("time",))
    return _made(_temporal_split, data, seed, baskets)


def _made(
    make: Callable[[Dataset, int, list[str]], Split], data: Dataset, seed: int, baskets: bool
) -> Split:
    marks = basket_columns(data) if baskets else []
    return data.memo((make.__name__, seed, *marks), lambda: make(data, seed, marks))


def _sorted(events: EventTable, seed: int) -> EventTable:
    keys = events.coded("user_id", *(name for name in ("position", "time") if name in events))
    if "order_id" in events:
        if "time" in events:
            keys = keys.with_columns(order_times(events))
        # Orders of one time go by their numbers, in which 10 follows 9.
        digits = events.converted("order_id", lambda ids: ids.str.len_chars())
        keys = keys.with_columns(digits=digits, order=events.codes("order_id"))

    def tie_breakers(rows: Rows) -> Iterator[pl.Series]:
        ties = events.take(rows)
        yield ties.row_keys(("user_id", "item_id"), "order", seed)
        if "type" in events:
            kinds = pl.Enum(EVENT_TYPES)
            yield ties.converted("type", lambda own: own.cast(kinds, strict=False).to_physical())
        # `time` comes again, since the key gives all the lines of an order one time.
        used = {"user_id", "item_id", "position", "type"}
        yield from map(ties.codes, sorted(set(events.columns) - used))

    return events.take(sort_order(keys, tie_breakers))


def training_data(data: Dataset, events: EventTable, seed: int) -> Dataset:
    """`events` are interactions, in the order of `in_order`."""
    train = data.with_events(events)
    train.memo(("order", seed), lambda: train.interaction_table)
    return train


def _leave_basket_out(data: Dataset, seed: int, marks: list[str]) -> Split:
    events = ordered_table(data, seed)
    users, new = events.codes("user_id").to_numpy(), events.pairs().is_first_distinct().to_numpy()
    # A basket counts, at its start, if any of its items is new.
    counted = np.zeros(len(new), dtype=bool)
    counted[basket_starts(events, marks)[new]] = True
    counts = np.bincount(users[counted])
    to_come = np.cumsum(counts, dtype=np.int32)[users]
    to_come -= np.cumsum(counted, dtype=np.int32)
    tested = (counts >= 3)[users]
    return Split(
        training_data(data, events.filter(~tested | (to_come >= 2)), seed),
        events.filter(tested & new & (to_come == 1)),
        events.filter(tested & new & (to_come == 0)),
    )


def _random_split(data: Dataset, seed: int, marks: list[str]) -> Split:
    """Each basket draws a key, each pair has that of its basket, and the highest are held out."""
    events = ordered_table(data, seed)
    chosen = _one_event_per_pair(events)
    drawn = events.row_keys(("user_id", "item_id"), "random split", seed).to_numpy()
    keys, pairs = drawn[basket_starts(events, marks)], events.pairs()
    rows = _repeated_rows(pairs, pl.Series(chosen))
    drawn = keys[rows]
    repeats = pl.DataFrame({"pair": pairs[rows], "key": drawn * chosen[rows]})
    keys[rows] = repeats.select(pl.col("key").max().over("pair")).to_series().to_numpy()
    del pairs
    users, items = (events.codes(name).to_numpy() for name in ("user_id", "item_id"))
    needed = _lowest_of_each(users, keys) | _lowest_of_each(items, keys)
    kept_for_training = _among(keys, keys[needed])
    free = np.sort(keys[chosen & ~kept_for_training])[::-1]
    size = min(round(HELD_OUT_SHARE * int(chosen.sum())), len(free) // 2)
    if size == 0:
        return Split(data.with_events(events), events.clear(), events.clear())
    held_out = ~kept_for_training & (keys >= free[2 * size - 1])
    tested = keys >= free[size - 1]
    training = ~held_out
    # What a held-out basket repeats from another is not learnt from either.
    training[rows] &= ~_among(drawn, free[: 2 * size])
    return Split(
        training_data(data, events.filter(training), seed),
        events.filter(chosen & held_out & ~tested),
        events.filter(chosen & held_out & tested),
    )


def _temporal_split(data: Dataset, seed: int, marks: list[str]) -> Split:
    if not (events := ordered_table(data, seed)):
        return Split(data.with_events(events), events, events)
    pairs, users = events.pairs(), events.codes("user_id").to_numpy()
    clock = order_times(events) if "order_id" in marks else events["time"]
    times = clock.to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()
    first = pairs.is_first_distinct()
    began, rows = times.copy(), _repeated_rows(pairs, first)
    repeats = pl.DataFrame({"pair": pairs[rows], "time": times[rows]})
    began[rows] = repeats.select(pl.col("time").min().over("pair")).to_series().to_numpy()
    starts = np.sort(began[first.to_numpy()])
    size = round(HELD_OUT_SHARE * len(starts))
    training_ends, validation_ends = starts[-2 * size - 1], starts[-size - 1]
    training = times <= training_ends
    known = (np.bincount(users, weights=training) > 0)[users]
    validation = events.filter(known & (began > training_ends) & (times <= validation_ends))
    test = events.filter(known & (began > validation_ends))
    return Split(
        training_data(data, events.filter(training), seed),
        validation.filter(_one_event_per_pair(validation)),
        test.filter(_one_event_per_pair(test)),
    )


def _one_event_per_pair(events: EventTable) -> NDArray[np.bool_]:
    """Marks one event of each pair: the first of those that give the most of rating and text."""
    pairs = events.pairs()
    first = pairs.is_first_distinct()
    opinions = [name for name in ("rating", "review", "summary") if name in events]
    marks = first.to_numpy(writable=True)
    if opinions and len(rows := _repeated_rows(pairs, first)):
        repeats = events.take(rows)
        fullness = np.sum([repeats.is_filled(name).to_numpy() for name in opinions], axis=0)
        fullest_first = rows[np.argsort(-fullness, kind="stable")]
        marks[fullest_first] = pairs[fullest_first].is_first_distinct().to_numpy()
    return marks


def _repeated_rows(pairs: pl.Series, first: pl.Series) -> NDArray[np.intp]:
    """Most pairs occur once, and need no grouping."""
    return np.flatnonzero(pairs.is_in(pairs.filter(~first).implode()).to_numpy())


def _among(keys: NDArray[np.uint64], some: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return pl.Series(keys).is_in(pl.Series(some).implode()).to_numpy()


def _lowest_of_each(groups: NDArray[np.uint32], keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
    lowest = np.full(int(groups.max(initial=0)) + 1, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(lowest, groups, keys)
    return keys == lowest[groups]
