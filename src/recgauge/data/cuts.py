"""One division of a log for all users: the user's own split, or else a cut in time."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.event_table import EventTable
from recgauge.core.training import last_instant
from recgauge.data.baskets import order_times
from recgauge.data.splits import ordered_table, training_data

TEST_SHARE = 0.2
_LEAST_TEST_SHARE = 0.15
_UNDATED = "needs a 'time' for every test event, to tell which are later than {}"


@dataclass(frozen=True, eq=False)
class Cut:
    """The tables have their rows as `in_order` gives them."""

    train: Dataset
    known: EventTable
    """The events of training and of validation."""
    test: EventTable
    """One row for each user and item that is not among the `known`."""
    notes: list[str]


def usual_cut(data: Dataset) -> str:
    """The moment that leaves `TEST_SHARE` of the events, or its whole day if enough are left."""
    times = data.interaction_table["time"].drop_nulls()
    if times.n_unique() < 2:
        raise Unsupported("needs events at several times, or a 'split' column")
    moment = times.sort()[int((1 - TEST_SHARE) * (len(times) - 1))]
    if moment == times.max():
        moment = times.filter(times < moment).max()
    day = moment.date().isoformat()
    if (times > last_instant(day)).sum() >= min(
        _LEAST_TEST_SHARE * len(times), (times > moment).sum()
    ):
        return day
    return moment.isoformat()


def is_trained_by(instant: datetime, data: Dataset, cut: str | None) -> bool:
    """Whether a model that was trained until then has seen any test event."""
    events = data.interaction_table
    tested = events.filter(_is_tested(data, events, cut))
    if "time" not in events or tested["time"].has_nulls():
        raise Unsupported(f"{_UNDATED.format('trained_until')}. Or else state trained_on=split")
    return (tested["time"] <= instant).any()


def cut_of(data: Dataset, moment: str | None) -> Cut:
    """Test on what comes after `moment`. With a split of the user's own, on its test part."""
    return data.memo(("cut", moment), lambda: _cut(data, moment))


def _is_tested(data: Dataset, events: EventTable, moment: str | None) -> pl.Series:
    tested = pl.repeat(True, len(events), eager=True)
    if data.has("split"):
        tested = events.is_in("split", pl.Series(["test"]))
    if moment is None:
        return tested
    if not data.has("time"):
        raise Unsupported(_UNDATED.format("the cut"))
    clock = order_times(events) if data.has("order_id") else events["time"]
    return (tested & (clock > last_instant(moment))).fill_null(False)


def _cut(data: Dataset, moment: str | None) -> Cut:
    events, own = ordered_table(data), data.has("split")
    tested = _is_tested(data, events, moment)
    if not tested.any():
        later = f"no event to test on is later than {moment}. Use newer data, or an earlier date"
        raise Unsupported(later if moment else "needs events with 'test' in their 'split' column")
    known, test = events.filter(~tested), events.filter(tested)
    pairs, earlier = test.pairs(), known.pairs()
    first = pairs.is_first_distinct()
    # The set that is looked in is the smaller one.
    repeated = pairs.is_in(earlier.filter(earlier.is_in(pairs.implode())).implode())
    test = test.filter(first & ~repeated)
    notes = ["Tested on the data's own split."] * own
    notes += [f"Tested on the events after {moment}."] * bool(moment)
    if count := (first & repeated).sum():
        notes.append(f"{count:,} test items that their user already had are left out.")
    if not own:
        is_new = ~test.is_in("user_id", known.distinct("user_id"))
        if count := len(test.filter(is_new).distinct("user_id")):
            notes.append(f"{count:,} users with no earlier event are left out.")
        test = test.filter(~is_new)
    if not test:
        raise Unsupported(" ".join(["no event is left to test on.", *notes]))
    train = known
    if own:
        train = known.filter(~known.is_in("split", pl.Series(["validation"]))).drop("split")
    return Cut(training_data(data, train, 0), known, test, notes)
