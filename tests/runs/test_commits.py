"""Replies that arrive together share a commit, and none goes on before it is stored."""

import asyncio
import sqlite3
from contextlib import closing

from recgauge.core.model import Reply
from recgauge.runs.journal import FILE_NAME, JournalWriter

WORKERS, STEPS = 20, 3


def test_one_commit_serves_every_worker_that_is_ready(tmp_path):
    statements, unstored = [], []

    async def work(journal, reader, worker):
        for step in range(STEPS):
            journal.add_call(key := f"{worker}/{step}", None, Reply())
            await journal.commit_with_others()
            if not reader.execute("SELECT 1 FROM calls WHERE key = ?", (key,)).fetchall():
                unstored.append(key)

    async def all_work(journal, reader):
        await asyncio.gather(*(work(journal, reader, worker) for worker in range(WORKERS)))

    with (
        JournalWriter(tmp_path) as journal,
        closing(sqlite3.connect(tmp_path / FILE_NAME)) as reader,
    ):
        journal._db.set_trace_callback(statements.append)
        asyncio.run(all_work(journal, reader))
        assert statements.count("COMMIT") == STEPS
    assert not unstored
