"""What release c21351a stored still opens whole. The files are synthetic; never write them anew."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import recgauge
from recgauge.core.errors import InputError
from recgauge.report.comparison import work_left
from recgauge.runs.journal import JournalWriter
from recgauge.runs.records import Problem
from tests.support import exported, recgauge_json
from tests.support import recgauge as command

STORED = Path(__file__).with_name("format_1")
ROWS = [json.loads(line) for line in (STORED / "rows.jsonl").read_text().splitlines()]


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED / "run", tmp_path / "run")


def assert_rows_as_stored(results, but=()):
    found = {(row["task"], row["agent"]): row for row in results}
    assert set(found) == {(row["task"], row["agent"]) for row in ROWS}
    for stored in ROWS:
        row = found[stored["task"], stored["agent"]]
        assert (row["complete"], row["outcomes"]) == (stored["complete"], stored["outcomes"])
        expected = {name: value for name, value in stored["metrics"].items() if name not in but}
        assert {name: row["metrics"][name]["value"] for name in expected} == pytest.approx(expected)


def test_the_run_reports_what_it_did(run, tmp_path):
    assert_rows_as_stored(recgauge.open_run(run).to_json()["results"])
    recgauge.write_html(recgauge.open_run(run), tmp_path / "report.html")
    assert "the service is down" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_its_conversations_are_whole(run):
    attempts = exported(run, "--task", "taurec", "--agent", "model")
    assert len(attempts) == 2
    for attempt in attempts:
        events = attempt["transcript"]["events"]
        assert {event.get("role", "tool") for event in events} == {"agent", "user", "tool"}
        assert events[-1]["name"] == "recommend"
    assert "How about" in command("show", run, "--task", "taurec", "--agent", "model").stdout


def test_its_unfinished_row_stays_unfinished(run):
    results = recgauge.open_run(run)
    (row,) = [row for row in results.rows if not row.complete]
    assert (row.agent, row.outcomes["answered"], row.outcomes["failed"]) == ("flaky", 1, 1)
    assert results.work_is_left


def store(run, statement, *values):
    """Add to the copy what that release wrote in a situation that the stored run lacks."""
    with closing(sqlite3.connect(run / "journal.sqlite")) as db, db:
        db.execute(statement, values)


def test_wording_tells_an_inconclusive_run_only_in_that_release(run):
    undecided = "Inconclusive: all 2 samples of llmrec/rating did not separate a and b."
    store(run, "REPLACE INTO meta VALUES ('problems', ?)", json.dumps([undecided, "Stopped."]))
    assert work_left([recgauge.open_run(run)]) == [f"{run}: Stopped."]
    with JournalWriter(run) as journal:
        journal.save_problems([Problem(undecided), Problem("Other words.", inconclusive=True)])
    assert work_left([recgauge.open_run(run)]) == [f"{run}: {undecided}"]


def test_its_reply_cut_off_while_reasoning_is_asked_again_unless_a_builder_made_it(run):
    reply = json.dumps({"truncated": True, "note": "reasoning used up the default token limit"})
    for key, row in (("agent", 1), ("builder", None)):
        store(run, "INSERT INTO calls VALUES (?, ?, NULL, ?)", key, row, reply)
    with JournalWriter(run) as journal:
        assert journal.find_call("agent").room_needed == 16384
        assert journal.find_call("builder").room_needed is None


def test_its_calls_keep_their_keys(run):
    with JournalWriter(run) as journal:
        assert journal.call_key("1/2/0/agent/1", "digest") == "digest"


def test_it_rescores_to_the_same_figures(run):
    # Its model listed titles in prose, which is no longer a violation.
    results = recgauge_json("score", run, status=3)["results"]
    assert_rows_as_stored(results, but=["violation_single_recommendation"])


def test_the_dataset_toml_reads_the_same_shop():
    shop = recgauge.load_data(STORED / "shop")
    whisk = shop.catalogue.record("S2")
    assert (whisk["title"], whisk["category"]) == ("Café Whisk", "Kitchen > Baking")
    assert (whisk["brand"], whisk["price"], whisk["material"]) == (["Alderwick"], 13.5, ["bamboo"])
    assert (shop.items.height, shop.events.height, shop.catalogue.noun) == (8, 20, "product")
    first = shop.events.row(0, named=True)
    assert (first["item_id"], str(first["time"].date()), first["rating"]) == ("S1", "2025-03-23", 4)


def test_it_cannot_be_extended_and_is_left_as_it_was(run, demo):
    before = recgauge.open_run(run).to_json()
    with pytest.raises(InputError, match="version 1 of llmrec/rating.*new --out"):
        recgauge.evaluate("llmrec/rating", demo, "random", run, limit=3)
    assert recgauge.open_run(run).to_json() == before
