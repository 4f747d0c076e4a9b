"""Writing a run folder, so that a crash loses nothing and unlike results never mix."""

import asyncio
import errno
import hashlib
import io
import json
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout
from pydantic_core import to_json

from recgauge.agents.loading import Entrant
from recgauge.core.catalogue import TrainingCounts
from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError, StorageError
from recgauge.core.model import Reply
from recgauge.core.sample import Sample
from recgauge.core.score import Score
from recgauge.core.task import Task
from recgauge.core.transcript import Outcome, Transcript
from recgauge.runs.column_slices import user_slices
from recgauge.runs.journal import first_release
from recgauge.runs.journal.packs import PACKED, Packer
from recgauge.runs.journal.queries import CHUNK, EXPLANATION, FILE_NAME, Journal
from recgauge.runs.records import (
    IMPORTED,
    OpenBatch,
    Problem,
    RunInfo,
    Skipped,
    StoredRow,
    TaskInfo,
    Usage,
    differences,
)

_PAGE_BYTES = 16384
"""A page of SQLite's default size holds one transcript, and each page is a write of its own."""
WriteFailure = sqlite3.OperationalError
"""Let this through: closing the journal turns it into a `StorageError`."""


class JournalWriter(Journal):
    """Holds the folder's lock until it is closed."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._lock = FileLock(self.folder / ".lock")
        self._commits = 0
        try:
            self._take_lock()
            self._db = self._open_to_write(self.folder / FILE_NAME)
        except BaseException as error:
            self._lock.release()
            if isinstance(error, sqlite3.OperationalError):
                raise self._unwritable(error) from None
            if isinstance(error, sqlite3.DatabaseError):
                raise self._unreadable(error) from None
            raise

    def _take_lock(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another process is writing to {self.folder}. Wait for it, or use another --out."
            ) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise sqlite3.OperationalError(error.strerror) from None
            raise InputError(
                f"Cannot write to {self.folder}: {error.strerror}. Use another --out."
            ) from None

    def _open_to_write(self, path: Path) -> sqlite3.Connection:
        # In a notebook the event loop has a thread of its own, but never runs beside this one.
        db = sqlite3.connect(path, timeout=30, check_same_thread=False)
        if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            schema = resources.files(__package__).joinpath("schema.sql").read_text("utf-8")
            db.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; BEGIN; {schema} COMMIT;")
        try:
            with Journal(self.folder) as stored:
                stored.check_whole()
        except InputError:
            db.close()
            raise
        # A commit then survives the death of the process without waiting for the disk.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        self._take_up_format(db)
        self._packers = {table: Packer(db, table) for table in PACKED}
        return db

    def _unwritable(self, error: sqlite3.OperationalError) -> StorageError:
        return StorageError(
            f"Cannot write {self.folder / FILE_NAME}: {error}. What was stored is intact. "
            "Free some disk space, then run the same command again."
        )

    def __exit__(self, *error: Any) -> None:
        with suppress(sqlite3.OperationalError):
            self._db.rollback()
            # Leave one plain file, which can be copied and read from a read-only place.
            self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
        self._db.close()
        self._lock.release()
        if isinstance(error[1], sqlite3.OperationalError):
            raise self._unwritable(error[1]) from None
        if isinstance(error[1], sqlite3.DatabaseError):
            raise self._unreadable(error[1]) from None

    def commit(self) -> None:
        self._db.commit()
        self._commits += 1

    async def commit_with_others(self) -> None:
        """Tasks that are ready write first, so that one commit serves them all."""
        commits = self._commits
        try:
            await asyncio.sleep(0)
        finally:
            if self._commits == commits:
                self.commit()

    def _put(self, verb: str, table: str, plain: dict[str, Any], *cells: str | None) -> None:
        names = [*plain, *PACKED[table]]
        statement = (
            f"{verb} INTO main.{table} ({', '.join(names)}) VALUES (?{', ?' * (len(names) - 1)})"
        )
        rowid = self._db.execute(statement, (*plain.values(), *cells)).lastrowid
        if self._has_packs:
            self._packers[table].note(rowid, cells)

    def drop_unused_packs(self) -> None:
        """The caller commits."""
        if self._has_packs:
            used = " UNION ".join(f"SELECT pack FROM main.{t} WHERE pack NOT NULL" for t in PACKED)
            self._db.execute(f"DELETE FROM packs WHERE id NOT IN ({used})")

    def _set_meta(self, values: dict[str, str | bytes | int]) -> None:
        self._db.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())
        self._db.commit()

    def mark_as_audit(self) -> None:
        self._set_meta({"audit": 1})

    def save_problems(self, problems: list[Problem]) -> None:
        kinds = {
            "problems": [problem.text for problem in problems],
            "inconclusive": [problem.text for problem in problems if problem.inconclusive],
            "scorer crashes": [problem.text for problem in problems if problem.scoring],
        }
        self._set_meta({kind: json.dumps(texts) for kind, texts in kinds.items()})

    def save_skipped(self, skipped: list[Skipped], ran: Collection[str]) -> None:
        """Skips of earlier commands stay, for tasks that this one did not ask for."""
        asked = {*ran, *(entry.task for entry in skipped)}
        earlier = [entry for entry in self.skipped() if entry.task not in asked]
        self._set_meta(
            {"skipped": json.dumps([entry.model_dump(mode="json") for entry in earlier + skipped])}
        )

    def begin(self, data: Dataset, seed: int, tasks: Iterable[Task]) -> None:
        """Start a run, or refuse to add to an unlike one while nothing has been written."""
        versions = {info.name: info.version for info in self.tasks().values()}
        for task in tasks:
            if versions.get(task.name, task.version) != task.version:
                raise self._refusal(
                    f"it has version {versions[task.name]} of {task.name}, not {task.version}",
                    "Run into a new --out. `report` and `score` still work on this one.",
                )
        if not self.begun:
            catalogue, pseudonyms = data.catalogue, data.pseudonyms
            info = RunInfo(
                data=data.name,
                digest=data.digest,
                seed=seed,
                synthetic=data.synthetic,
                credit=data.credit,
                noun=catalogue.noun,
                people=catalogue.people,
                brands=catalogue.brands,
                show_only=catalogue.show_only,
                recgauge=metadata.version("recgauge"),
            )
            self._set_meta(
                {
                    "items": _parquet(catalogue.items),
                    "private items": _parquet(catalogue.private),
                    "rules": catalogue.rules.model_dump_json(),
                    "user ids": _parquet(pseudonyms.user_ids.to_frame("user_id")),
                    "user slices": _parquet(user_slices(data)),
                    "pseudonym key": pseudonyms.key or b"",
                    "run": info.model_dump_json(),
                }
            )
        self.check_same_run(data, seed)

    def add_agent(self, entrant: Entrant) -> None:
        stored = self.agent_settings(entrant.name)
        if stored not in (None, entrant.settings) and self._has_answered(entrant.name):
            if stored == IMPORTED:
                raise self._refusal(
                    f"the replies of {entrant.name} were imported, so a run cannot add to them",
                    "Import the rest, or give this agent its own name with ,name=...",
                )
            remedy = "Give this one its own name with ,name=... or use another --out."
            if any(info.scorer is None for info in self.tasks().values()):
                raise self._refusal(
                    f"an earlier release made it, and {entrant.name} is not known to be unchanged",
                    remedy,
                )
            if entrant.identity:
                remedy += " An object takes a `name`, and `volatile` lists what does not matter."
            raise self._refusal(
                f"it has another agent called {entrant.name} "
                f"({differences(stored or {}, entrant.settings)})",
                remedy,
            )
        if stored not in (None, entrant.settings):
            # Its failed tries hold moves, which the corrected agent must not go on from.
            query = "DELETE FROM main.attempts WHERE row IN (SELECT id FROM rows WHERE agent = ?)"
            self._db.execute(query, (entrant.name,))
        row = (entrant.name, entrant.role, json.dumps(entrant.settings))
        self._db.execute("REPLACE INTO agents VALUES (?, ?, ?)", row)
        self._db.commit()

    def _has_answered(self, agent: str) -> bool:
        """An agent that never got through, say to a mistyped address, may be corrected."""
        awaited = {batch.row for batch in self.open_batches()}
        if any(row.agent == agent and row.id in awaited for row in self.rows()):
            return True
        return self.has_finished_any(agent)

    def forget_silent_agents(self, keep: Iterable[str]) -> None:
        """Drop the empty rows that a mistyped model left, unless it is being tried again."""
        awaited = {batch.row for batch in self.open_batches()}
        keep = {*keep, *(row.agent for row in self.rows() if row.id in awaited)}
        for agent in {row.agent for row in self.rows()} - keep:
            mine = "row IN (SELECT id FROM rows WHERE agent = :agent)"
            used = f"SELECT 1 FROM attempts WHERE {mine} UNION ALL SELECT 1 FROM calls WHERE {mine}"
            if not self._db.execute(used, {"agent": agent}).fetchone():
                self._db.execute("DELETE FROM rows WHERE agent = ?", (agent,))
        self._db.commit()

    def find_task(self, info: TaskInfo) -> tuple[int, TaskInfo | None]:
        """The id that this task has or will have, and what is stored under it."""
        tasks = self.tasks()
        for task, stored in tasks.items():
            if (stored.name, stored.protocol) == (info.name, info.protocol):
                return task, stored
        return max(tasks, default=0) + 1, None

    def save_task(self, task: int, info: TaskInfo) -> None:
        self._db.execute("REPLACE INTO tasks VALUES (?, ?)", (task, info.model_dump_json()))
        self._db.commit()

    def save_training_counts(self, task: int, counts: TrainingCounts) -> None:
        self._set_meta({f"training counts:{task}": json.dumps(vars(counts))})

    def save_picked(self, task: int, agent: str, picked: str) -> None:
        self._set_meta({f"picked:{task}:{agent}": picked})

    def add_samples(self, task: int, info: TaskInfo, samples: Iterable[Sample]) -> int:
        """Store what is new, check that the rest is unchanged, and count both."""
        stored, count = list(self.sample_digests(task).values()), 0
        for position, sample in enumerate(samples):
            count += 1
            body = sample.model_dump_json()
            digest = hashlib.blake2b(body.encode(), digest_size=8).hexdigest()
            if position < len(stored):
                if stored[position] != digest:
                    raise self._refusal(
                        f"sample {sample.id} of {info.label} is not what it was before"
                    )
                continue
            if position == 0:
                self.save_task(task, info)
            cluster = sample.cluster or f"sample:{sample.id}"
            row = {"task": task, "position": position, "id": sample.id, "cluster": cluster}
            row |= {"groups": _json(sample.groups), "digest": digest}
            try:
                self._put("INSERT", "samples", row, body)
            except sqlite3.IntegrityError:
                raise InputError(
                    f"{info.label} built two samples with the id '{sample.id}'."
                ) from None
            if count % CHUNK == 0:
                self._db.commit()
        self._db.commit()
        return count

    def add_row(self, task: int, agent: str, samples: int, trials: int) -> StoredRow:
        """Plan a row, or extend its plan."""
        self._db.execute(
            "INSERT INTO rows VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (task, agent) DO UPDATE "
            "SET samples = max(samples, excluded.samples), trials = max(trials, excluded.trials)",
            (task, agent, samples, trials),
        )
        self._db.commit()
        return next(row for row in self.rows(task) if row.agent == agent)

    def add_attempt(
        self,
        row: StoredRow,
        position: int,
        trial: int,
        transcript: Transcript,
        outcome: Outcome,
        score: Score | None,
    ) -> None:
        """The caller commits."""
        spent = transcript.calls or transcript.seconds is not None
        usage = Usage.of(transcript).model_dump_json() if spent and row.role == "agent" else None
        parts: tuple[str | None, ...] = (None, None, None)
        if score is not None:
            told: dict[str, Any] = {"why": score.why, "right": score.right, "kinds": score.kinds}
            told["mistakes"] = [each.model_dump(exclude_defaults=True) for each in score.mistakes]
            details = score.details | {EXPLANATION: told}
            parts = _json(score.values), _json(score.tallies or None), _json(details)
        text = transcript.model_dump_json(exclude_none=True)
        plain = {"row": row.id, "position": position, "trial": trial, "outcome": outcome}
        self._put("REPLACE", "attempts", plain, usage, *parts, text)

    def forget_attempts(self, row: StoredRow, attempts: Iterable[tuple[int, int]]) -> None:
        """By position and trial. The row's calls are then made again, but stay in the cost."""
        query = "DELETE FROM main.attempts WHERE row = ? AND position = ? AND trial = ?"
        self._db.executemany(query, [(row.id, *attempt) for attempt in attempts])
        spent = self._db.execute("SELECT total(cost) FROM calls WHERE row = ?", (row.id,))
        self.add_cost(unstored=spent.fetchone()[0])
        self._db.execute("DELETE FROM calls WHERE row = ?", (row.id,))
        self._db.commit()

    def call_key(self, scope: str, digest: str) -> str:
        """Calls of neighbouring samples sort together, so a commit rewrites little of the index."""
        return "-".join([*scope.split("/")[:2], digest]) if scope and self._has_packs else digest

    def find_call(self, key: str) -> Reply | None:
        found = self._db.execute("SELECT reply, row FROM calls WHERE key = ?", (key,)).fetchone()
        if found is None:
            return None
        reply, by_builder = Reply.model_validate_json(found[0]), found[1] is None
        # The first release's builders did not ask again, and the samples that they made must stay.
        return reply if by_builder else first_release.with_room_needed(reply)

    def add_call(self, key: str, row: int | None, reply: Reply) -> None:
        """The caller commits."""
        stored = (key, row, reply.cost, reply.model_dump_json(exclude_defaults=True))
        self._db.execute("REPLACE INTO calls VALUES (?, ?, ?, ?)", stored)

    def forget_call(self, row: StoredRow, reply: Reply) -> None:
        """The call is then made again, not replayed. The caller commits."""
        stored = (row.id, reply.model_dump_json(exclude_defaults=True))
        self._db.execute("DELETE FROM calls WHERE row = ? AND reply = ?", stored)

    def add_cost(self, assumed: float = 0.0, unstored: float = 0.0) -> None:
        """Dollars that may have been billed, and that were billed for no stored reply."""
        amounts = {"assumed cost": assumed, "unstored cost": unstored}
        self._db.executemany(
            "INSERT INTO meta VALUES (?, ?) "
            "ON CONFLICT (key) DO UPDATE SET value = round(value + excluded.value, 12)",
            [(name, amount) for name, amount in amounts.items() if amount],
        )

    def save_batch(self, batch: OpenBatch) -> None:
        self._set_meta({f"batch:{batch.row}:{batch.file}": batch.model_dump_json()})

    def close_batch(self, batch: OpenBatch) -> None:
        self._db.execute("DELETE FROM meta WHERE key = ?", (f"batch:{batch.row}:{batch.file}",))
        self._db.commit()


def _parquet(table: pl.DataFrame) -> bytes:
    """No bytes for a table without columns."""
    stored = io.BytesIO()
    if table.width:
        table.write_parquet(stored)
    return stored.getvalue()


def _json(value: object) -> str | None:
    return None if value is None else to_json(value, inf_nan_mode="null").decode()
