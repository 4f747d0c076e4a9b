import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.data.splits import (
    in_order,
    leave_basket_out,
    leave_one_out,
    random_split,
    temporal_split,
)

SPLITS = [leave_basket_out, leave_one_out, random_split, temporal_split]
SCHEMA = {"user_id": pl.String, "item_id": pl.String, "time": pl.Int64, "rating": pl.Float64}
logs = st.lists(
    st.tuples(
        st.sampled_from("uvwx"),
        st.sampled_from("abcdefgh"),
        st.integers(0, 20),
        st.sampled_from([None, 1.0, 5.0]),
    ),
    min_size=20,
    max_size=70,
)


def dataset(rows):
    events = pl.DataFrame(rows, schema=SCHEMA, orient="row").cast({"time": pl.Datetime("ms")})
    items = events.select(pl.col("item_id").unique(), title=pl.lit("A title"))
    return Dataset("log", Catalogue(items), events)


def parts(split):
    return split.train.events, split.validation, split.test


def pairs(events):
    return events.select("user_id", "item_id").rows()


@pytest.mark.parametrize("split", SPLITS)
@settings(max_examples=20)
@given(logs)
def test_a_pair_is_in_one_part_whatever_the_row_order(split, rows):
    made = parts(split(dataset(rows), 0))
    train, validation, test = map(pairs, made)
    assert len(set(validation + test)) == len(validation + test)
    assert not set(train) & set(validation + test)
    assert {user for user, _ in validation + test} <= {user for user, _ in train}
    again = parts(split(dataset(rows[::-1]), 0))
    assert all(one.equals(other) for one, other in zip(made, again, strict=True))


@given(logs)
def test_leave_one_out_agrees_with_a_plain_loop(rows):
    data, first_seen = dataset(rows), {}
    for user, item in pairs(in_order(data)):
        first_seen.setdefault(user, {}).setdefault(item)
    long = {user: list(items) for user, items in first_seen.items() if len(items) >= 3}
    split = leave_one_out(data, baskets=False)
    assert dict(pairs(split.test)) == {user: items[-1] for user, items in long.items()}
    assert dict(pairs(split.validation)) == {user: items[-2] for user, items in long.items()}
    later = split.train.events.join(split.validation, "user_id")
    assert (later["time"] <= later["time_right"]).all()


@given(logs)
def test_temporal_parts_follow_one_another(rows):
    times = [part["time"] for part in parts(temporal_split(dataset(rows))) if part.height]
    assert all(early.max() < late.min() for early, late in zip(times, times[1:], strict=False))


def test_random_split_has_its_shares_and_nothing_cold():
    rows = [(f"u{u}", f"i{(u * 7 + n * n) % 211}", n, 3.0) for u in range(100) for n in range(10)]
    data = dataset(rows + [(user, item, 0, None) for user, item, _, _ in rows])
    split = random_split(data, 0)
    assert [len(set(pairs(part))) for part in parts(split)] == [800, 100, 100]
    assert set(split.train.events["item_id"]) == set(data.events["item_id"])
    assert not split.test["rating"].has_nulls()
    assert pairs(random_split(data, 1).test) != pairs(split.test)


def with_orders(rows):
    """An order's lines come at up to three times, and another order's may come between them."""
    data = dataset(rows)
    order = pl.format("{}-{}", pl.col("time").to_physical() // 6, pl.col("time").to_physical() % 2)
    return data.with_events(data.events.with_columns(order_id=order))


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(("make", "mark"), [(dataset, "time"), (with_orders, "order_id")])
@settings(max_examples=15)
@given(logs.filter(lambda rows: len({row[2] for row in rows}) > 1))
def test_a_basket_is_in_one_part(split, make, mark, rows):
    made = [set(part.select("user_id", mark).rows()) for part in parts(split(make(rows), 0))]
    assert sum(map(len, made)) == len(set.union(*made))


def test_the_last_basket_with_a_new_item_is_tested():
    bought = {1: "ab", 2: "cd", 3: "efa", 4: "b"}
    data = dataset([("u", item, time, None) for time in bought for item in bought[time]])
    assert [set(p["item_id"]) for p in parts(leave_basket_out(data))] == [{*"ab"}, {*"cd"}, {*"ef"}]
    assert [part.height for part in parts(leave_one_out(data))] == [2, 1, 1]
    listed = data.with_events(data.events.with_columns(position=pl.int_range(pl.len())))
    assert leave_basket_out(listed).test["item_id"].to_list() == ["f"]


def test_orders_of_one_day_are_told_apart_by_their_ids():
    data = dataset([("u", item, 0, None) for item in "abcd"])
    data = data.with_events(data.events.with_columns(order_id=pl.Series(["10", "8", "9", "10"])))
    assert [set(p["item_id"]) for p in parts(leave_basket_out(data))] == [{"b"}, {"c"}, {*"ad"}]


def test_ties_are_not_broken_by_id():
    data = dataset([(f"u{user}", item, 0, None) for user in range(300) for item in "abc"])
    assert leave_one_out(data).test["item_id"].value_counts()["count"].min() > 70


def test_a_published_position_overrides_time():
    data = dataset([("u", item, time, None) for time, item in enumerate("abc")])
    data = data.with_events(data.events.with_columns(position=pl.Series([2, 1, 0])))
    assert in_order(data)["item_id"].to_list() == ["c", "b", "a"]


def test_no_events_split_into_nothing():
    empty = Dataset("empty", dataset([("u", "a", 0, None)]).catalogue)
    assert leave_one_out(empty).test.is_empty() and random_split(empty).test.is_empty()
    with pytest.raises(Unsupported, match="'time'"):
        temporal_split(empty)


def test_lines_of_one_order_and_item_go_by_their_own_times():
    rows = [(user, "a", time, None) for user in "uvwx" for time in range(20, 0, -1)]
    data = dataset(rows)
    ordered = in_order(data.with_events(data.events.with_columns(order_id=pl.lit("7"))))
    assert ordered["time"].to_physical().to_list() == list(range(1, 21)) * 4
