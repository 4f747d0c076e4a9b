"""The coded log gives what Polars gives for the same events as text."""

import dataclasses
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import recgauge
from recgauge.core.dataset import Dataset
from recgauge.core.event_table import EventTable
from recgauge.core.seeds import row_keys
from recgauge.data.splits import random_split

WORDS = [None, "", "10", "9", "Z", "a", "é", "a text too long to lie within its view"]


def drawn(seed):
    """A frame and its table, each cut down and reordered in the same way."""
    rng = np.random.default_rng(seed)
    size, users = int(rng.integers(1, 900)), [f"u{n}" for n in range(400)]
    columns = {"user_id": users, "item_id": WORDS, "review": WORDS, "query": [None]}
    frame = pl.DataFrame(
        pl.Series(name, values, pl.String)[rng.integers(len(values), size=size)]
        for name, values in columns.items()
    ).with_columns(rating=pl.Series([None, 1.0, 4.5])[rng.integers(3, size=size)])
    rows, kept = rng.permutation(size), rng.random(size) < rng.choice([0, 0.1, 0.9, 1])
    return frame[rows].filter(kept), EventTable.of(frame).take(rows).filter(kept)


@pytest.mark.parametrize("seed", range(25))
def test_a_part_of_the_table_is_that_part_of_the_frame(seed):
    frame, table = drawn(seed)
    assert_frame_equal(table.frame(), frame)
    assert_frame_equal(table.detached().frame(), frame)
    assert_frame_equal(table.drop_nulls("review").frame(), frame.drop_nulls("review"))
    pair = ["user_id", "item_id"]
    firsts = frame.unique(pair, keep="first", maintain_order=True)
    assert_frame_equal(table.one_per_pair().frame(), firsts)
    assert table.row_keys(frame.columns, seed).equals(row_keys(frame, frame.columns, seed))
    for name in frame.columns:
        assert table.has(name) == (frame[name].count() > 0)
        assert table.codes(name).rank("dense").to_list() == frame[name].rank("dense").to_list()
    counts = frame["review"].drop_nulls().value_counts().sort("review")
    assert table.counts("review").rows() == counts.rows()


@pytest.mark.parametrize("seed", range(10))
def test_texts_that_become_equal_or_null_get_one_code_or_none(seed):
    def convert(texts):
        return texts.str.replace_all(r"\d+", "0").replace("", None)

    frame, table = drawn(seed)
    frame, table = (
        frame.with_columns(convert(frame["review"])),
        table.with_converted("review", convert),
    )
    assert_frame_equal(table.frame(), frame)
    assert table.codes("review").rank("dense").to_list() == frame["review"].rank("dense").to_list()


def test_a_pickle_of_training_data_holds_nothing_that_was_held_out(demo):
    split = random_split(demo)
    held_out = set(split.test["review"].drop_nulls()) - set(split.train.events["review"])
    stored = pickle.dumps(split.train.event_table)
    assert held_out
    assert not any(review.encode() in stored for review in held_out)
    assert_frame_equal(pickle.loads(stored).frame(), split.train.events)


def test_users_code_still_gives_and_gets_frames_of_text(demo):
    events = demo.events.head(50)
    for data in (dataclasses.replace(demo, events=events), Dataset("own", demo.catalogue, events)):
        assert data.events is events
        assert data.interactions["item_id"].dtype == pl.String
    assert Dataset("bare", demo.catalogue).events.columns == ["user_id", "item_id"]


def test_no_suite_or_baseline_turns_the_whole_log_into_text(demo, monkeypatch):
    """On a large log, that one copy would be larger than all the rest of a run."""
    data, taken = demo.changed(events=demo.event_table), []
    frame = EventTable.frame
    monkeypatch.setattr(EventTable, "frame", lambda own: taken.append(len(own)) or frame(own))
    results = recgauge.evaluate("all", data, limit=1, progress=False)
    assert results.complete
    assert len(results.tables) > 25
    assert max(taken) < len(data.interaction_table) / 4
