"""Reading a run folder: one SQLite file with settings, samples, calls and scores."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import ValidationError
from zstandard import ZstdError

from recgauge.core.catalogue import Catalogue, TrainingCounts
from recgauge.core.dataset import Dataset
from recgauge.core.environment import Move
from recgauge.core.errors import InputError
from recgauge.core.pseudonyms import Pseudonyms
from recgauge.core.rules import ShopRules
from recgauge.core.sample import Sample
from recgauge.core.score import Score
from recgauge.core.task import Attempt
from recgauge.core.transcript import Transcript
from recgauge.runs.journal import first_release
from recgauge.runs.journal.packs import check_packs, read_through_packs
from recgauge.runs.records import OpenBatch, Problem, RunInfo, Skipped, StoredRow, TaskInfo

FORMAT = 2
FILE_NAME = "journal.sqlite"
CHUNK = 500
_TABLE_ROWS = 5000
EXPLANATION = "_explanation"
"""The entry of an attempt's stored `details` that holds `why`, `right` and `mistakes`."""
_DAMAGE = (
    sqlite3.DatabaseError,
    json.JSONDecodeError,
    ValidationError,
    pl.exceptions.ComputeError,
    ZstdError,
)
"""What reading a damaged journal raises."""
# A reply that crashed the scorer is `failed` too, but has no error, and is never asked for again.
_UNSCORED = "(outcome = 'failed' AND json_extract(transcript, '$.error') IS NULL)"
_FINISHED = f"(outcome != 'failed' OR {_UNSCORED})"


def refuse_to_overwrite_journal(path: Path) -> None:
    """Call before writing to a file that the user named."""
    if path.resolve().name.lower().startswith(FILE_NAME):
        raise InputError(f"Writing to {path} would destroy a run's journal. Name another file.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                raise InputError(f"{path} is a database, perhaps a run's. Name another file.")


class Journal:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._db = self._open_to_read()

    def _open_to_read(self) -> sqlite3.Connection:
        path = self.folder / FILE_NAME
        if not path.is_file():
            raise InputError(f"{self.folder} is not a run folder: it has no {FILE_NAME}.")
        try:
            db = sqlite3.connect(path, timeout=30)
            try:
                self._take_up_format(db)
            except BaseException:
                db.close()
                raise
        except sqlite3.DatabaseError as error:
            raise self._unreadable(error) from None
        return db

    def _take_up_format(self, db: sqlite3.Connection) -> None:
        stored = db.execute("PRAGMA user_version").fetchone()[0]
        if not 1 <= stored <= FORMAT:
            remedy = "Upgrade recgauge." if stored > FORMAT else "Name a folder made by `run`."
            raise InputError(
                f"{self.folder} has format {stored}, and this release reads 1 to {FORMAT}. {remedy}"
            )
        self._has_packs = stored > 1
        if self._has_packs:
            read_through_packs(db)

    def _unreadable(self, error: object) -> InputError:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        return InputError(
            f"Cannot read {self.folder / FILE_NAME} ({reason}). It is damaged, or from a newer "
            "recgauge. Restore it from a copy, upgrade, or use another folder."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._db.close()
        if isinstance(error[1], _DAMAGE):
            raise self._unreadable(error[1]) from None

    def check_whole(self) -> None:
        """Read every page and the run's settings, so that damage is found before any writing."""
        found = self._db.execute("PRAGMA quick_check(1)").fetchone()[0]
        if found != "ok":
            raise self._unreadable(found.rpartition("***")[2])
        self._db.execute("SELECT 1 FROM samples, attempts, calls LIMIT 0")
        if self._has_packs:
            check_packs(self._db)
        if self.begun:
            _ = self.catalogue, self.tasks(), self.rows(), self.problems(), self.skipped()

    def copy_to(self, folder: Path) -> None:
        with closing(sqlite3.connect(folder / FILE_NAME)) as copy:
            self._db.backup(copy)

    def _meta(self, key: str) -> Any:
        found = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return found[0] if found else None

    @property
    def begun(self) -> bool:
        return self._meta("run") is not None

    @property
    def is_audit(self) -> bool:
        return bool(self._meta("audit"))

    @cached_property
    def info(self) -> RunInfo:
        if not self.begun:
            raise InputError(f"{self.folder} holds no results yet. Run the same command again.")
        return RunInfo.model_validate_json(self._meta("run"))

    @cached_property
    def catalogue(self) -> Catalogue:
        info, items = self.info, pl.read_parquet(io.BytesIO(self._meta("items")))
        stored = self._meta("private items")
        private = pl.read_parquet(io.BytesIO(stored)) if stored else pl.DataFrame()
        rules = ShopRules.model_validate_json(self._meta("rules") or "{}")
        return Catalogue(items, info.noun, info.people, info.brands, info.show_only, private, rules)

    def picked(self, row: StoredRow) -> str | None:
        return self._meta(f"picked:{row.task}:{row.agent}")

    def user_slices(self) -> pl.DataFrame:
        """The first release kept none."""
        stored = self._meta("user slices")
        return pl.read_parquet(io.BytesIO(stored)) if stored else pl.DataFrame()

    def training_counts(self, task: int) -> TrainingCounts | None:
        stored = self._meta(f"training counts:{task}")
        return TrainingCounts(**json.loads(stored)) if stored else None

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        key = self._meta("pseudonym key")
        if key:
            ids = pl.read_parquet(io.BytesIO(self._meta("user ids")))["user_id"]
        elif key is None and not self.info.synthetic:  # the first release kept only its samples
            query = "SELECT json_extract(body, '$.question.user_id'), digest FROM samples"
            stored = self._db.execute(f"{query} ORDER BY task, position").fetchall()
            key = hashlib.blake2b(json.dumps(stored).encode(), digest_size=32).digest()
            ids = pl.Series(sorted({user for user, _ in stored if user}), dtype=pl.String)
        else:
            return Pseudonyms()
        return Pseudonyms(key, ids, self.catalogue)

    def check_same_run(self, data: Dataset, seed: int) -> None:
        if self.info.seed != seed:
            raise self._refusal(f"it was run with seed {self.info.seed}, not seed {seed}")
        if self.info.digest != data.digest:
            raise self._refusal(
                f"it was run on other data: {self.info.data} (digest {self.info.digest}), "
                f"not {data.name} (digest {data.digest})"
            )

    def _refusal(self, difference: str, remedy: str = "Use another --out.") -> InputError:
        return InputError(f"Cannot add to {self.folder}: {difference}. {remedy}")

    def problems(self) -> list[Problem]:
        """Those of the last command."""
        texts, marked = json.loads(self._meta("problems") or "[]"), self._meta("inconclusive")
        inconclusive = json.loads(marked) if marked else first_release.inconclusive(texts)
        scoring = json.loads(self._meta("scorer crashes") or "[]")
        return [Problem(text, text in inconclusive, text in scoring) for text in texts]

    def skipped(self) -> list[Skipped]:
        return [Skipped(**entry) for entry in json.loads(self._meta("skipped") or "[]")]

    def tasks(self) -> dict[int, TaskInfo]:
        stored = self._db.execute("SELECT id, info FROM tasks ORDER BY id")
        return {task: TaskInfo.model_validate_json(info) for task, info in stored}

    def rows(self, task: int | None = None) -> list[StoredRow]:
        """By task; named agents first, then baselines, then the oracle."""
        stored = self._db.execute(
            "SELECT id, task, agent, role, samples, trials FROM rows JOIN agents ON agent = name "
            "WHERE task = coalesce(?, task) ORDER BY task, role, id",
            (task,),
        )
        return [StoredRow(*row) for row in stored]

    def agent_settings(self, name: str) -> dict[str, str] | None:
        found = self._db.execute("SELECT settings FROM agents WHERE name = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else None

    def samples(self, task: int, start: int, stop: int) -> Iterator[list[tuple[int, Sample]]]:
        """Samples with their positions, a chunk at a time so that memory stays flat."""
        for first in range(start, stop, CHUNK):
            stored = self._db.execute(
                "SELECT position, body FROM samples WHERE task = ? AND position >= ? "
                "AND position < ? ORDER BY position",
                (task, first, min(stop, first + CHUNK)),
            ).fetchall()
            yield [(position, Sample.model_validate_json(body)) for position, body in stored]

    def sample_digests(self, task: int) -> dict[str, str]:
        """By sample id, in the run's order."""
        query = "SELECT id, digest FROM samples WHERE task = ? ORDER BY position"
        return dict(self._db.execute(query, (task,)))

    def sample_table(self, task: int) -> pl.DataFrame:
        """All that statistics need to know of each sample. `groups` is JSON."""
        query = (
            "SELECT position, id AS sample, cluster, digest, groups FROM samples WHERE task = ? "
            "ORDER BY position"
        )
        return pl.concat(self._tables(query, (task,)), rechunk=True)

    def score_tables(self, row: StoredRow, stop: int, trials: int) -> Iterator[pl.DataFrame]:
        """Each sample's first `trials` (0 is all), in parts. Columns after `outcome` are JSON."""
        query = (
            "SELECT position, trial, outcome, usage, scores, tallies, "
            f"json_type(details, '$.{EXPLANATION}.right') AS \"right\", "
            f"json_extract(details, '$.{EXPLANATION}.kinds') AS mistakes FROM attempts "
            "WHERE row = ? AND position < ? AND (? OR trial < ?) ORDER BY position, trial"
        )
        return self._tables(query, (row.id, stop, not trials, trials))

    def distinct_ran(self, row: StoredRow, stop: int, trials: int) -> list[str]:
        """Each different `Ran`, as JSON, among the agent's own calls in scored attempts."""
        query = (
            "SELECT DISTINCT json_extract(value, '$.reply.ran') AS ran "
            "FROM attempts, json_each(transcript, '$.calls') WHERE row = ? AND position < ? "
            "AND (? OR trial < ?) AND outcome != 'failed' AND ran IS NOT NULL "
            "AND json_extract(value, '$.purpose') NOT IN ('user', 'judge') ORDER BY ran"
        )
        return [ran for (ran,) in self._db.execute(query, (row.id, stop, not trials, trials))]

    def _tables(self, query: str, parameters: tuple[int, ...]) -> Iterator[pl.DataFrame]:
        """At least one, and none so long that its rows would weigh on memory."""
        stored = self._db.execute(query, parameters)
        names = [column[0] for column in stored.description]
        schema = {name: pl.Int64 if name in ("position", "trial") else pl.String for name in names}
        yield pl.DataFrame(stored.fetchmany(_TABLE_ROWS), schema=schema, orient="row")
        while rows := stored.fetchmany(_TABLE_ROWS):
            yield pl.DataFrame(rows, schema=schema, orient="row")

    def finished(self, row: StoredRow, start: int, stop: int) -> set[tuple[int, int]]:
        """The positions and trials that need no other attempt."""
        query = (
            "SELECT position, trial FROM attempts WHERE row = ? AND position >= ? "
            f"AND position < ? AND {_FINISHED}"
        )
        return set(self._db.execute(query, (row.id, start, stop)))

    def moves_before_failing(
        self, row: StoredRow, start: int, stop: int
    ) -> dict[tuple[int, int], list[Move]]:
        """By position and trial."""
        query = (
            "SELECT position, trial, json_extract(transcript, '$.facts.moves') FROM attempts "
            "WHERE row = ? AND position >= ? AND position < ? AND outcome = 'failed'"
        )
        return {
            (position, trial): list(map(Move.model_validate, json.loads(moves or "[]")))
            for position, trial, moves in self._db.execute(query, (row.id, start, stop))
        }

    def has_unscored(self, task: int) -> bool:
        query = f"SELECT 1 FROM attempts JOIN rows ON row = id WHERE task = ? AND {_UNSCORED}"
        return self._db.execute(query, (task,)).fetchone() is not None

    def has_finished_any(self, agent: str) -> bool:
        query = f"SELECT 1 FROM attempts JOIN rows ON row = id WHERE agent = ? AND {_FINISHED}"
        return self._db.execute(query, (agent,)).fetchone() is not None

    def attempts(
        self, row: StoredRow, start: int = 0, stop: int | None = None
    ) -> Iterator[tuple[int, Attempt]]:
        """A row's attempts with their samples' positions."""
        for chunk in self.samples(row.task, start, row.samples if stop is None else stop):
            samples = dict(chunk)
            stored = self._db.execute(
                "SELECT position, trial, outcome, scores, tallies, details, transcript "
                "FROM attempts WHERE row = ? AND position BETWEEN ? AND ? ORDER BY position, trial",
                (row.id, chunk[0][0], chunk[-1][0]),
            ).fetchall()
            for position, trial, outcome, values, tallies, details, text in stored:
                score = None
                if values is not None:
                    details = json.loads(details or "{}")
                    told = details.pop(EXPLANATION, {})
                    told.pop("kinds", None)
                    score = Score(
                        values=json.loads(values),
                        readable=outcome == "answered",
                        tallies=json.loads(tallies or "{}"),
                        details=details,
                        **told,
                    )
                transcript = Transcript.model_validate_json(text)
                yield (
                    position,
                    Attempt(row.agent, samples[position], trial, outcome, transcript, score),
                )

    def positions(self, row: StoredRow, sample: str | None, user: str | None) -> list[int]:
        """Those of the row's samples with this id, or of this user. Either may be a pseudonym."""
        self._db.create_function("pseudonym", 1, self.pseudonyms.sample_id if sample else str)
        found = self._db.execute(
            "SELECT position FROM samples WHERE task = :task AND position < :stop "
            "AND (:sample IN (id, pseudonym(id), json_extract(body, '$.real_id')) "
            "OR cluster = :cluster OR :user IN "
            "(json_extract(body, '$.question.user_id'), json_extract(body, '$.key.user_id'))) "
            "ORDER BY position",
            {"task": row.task, "stop": row.samples, "sample": sample, "user": user}
            | {"cluster": user and self.pseudonyms.user(user)},
        )
        return [position for (position,) in found]

    def count_finished(self, row: StoredRow, start: int, stop: int, trials: int) -> int:
        query = (
            "SELECT count(*) FROM attempts WHERE row = ? AND position >= ? AND position < ? "
            f"AND trial < ? AND {_FINISHED}"
        )
        return self._db.execute(query, (row.id, start, stop, trials)).fetchone()[0]

    def open_batches(self) -> list[OpenBatch]:
        stored = self._db.execute("SELECT value FROM meta WHERE key GLOB 'batch:*' ORDER BY rowid")
        return [OpenBatch.model_validate_json(value) for (value,) in stored]

    def most_spent(self) -> float:
        """The most that the run can have cost, with open batches and calls of unknown cost."""
        reserved = sum(sum(batch.ceilings.values()) for batch in self.open_batches())
        return self.spent()[0] + self.assumed_cost() + reserved

    def dearest_call(self) -> float:
        return self._db.execute("SELECT max(cost) FROM calls").fetchone()[0] or 0.0

    def assumed_cost(self) -> float:
        return self._meta("assumed cost") or 0.0

    def spent(self) -> tuple[float, int]:
        """US dollars for all calls with a known price, and the number of calls without one."""
        query = "SELECT total(cost), count(*) - count(cost) FROM calls"
        stored, unpriced = self._db.execute(query).fetchone()
        return stored + (self._meta("unstored cost") or 0), unpriced
