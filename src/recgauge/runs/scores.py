"""A row's scores as a table, which is all that statistics need."""

import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from recgauge.core.score import Metric
from recgauge.metrics.pooling import column_of
from recgauge.runs.journal import Journal
from recgauge.runs.records import StoredRow, TaskInfo, Usage


@dataclass(frozen=True, eq=False)
class RowScores:
    task: TaskInfo
    stored: StoredRow
    samples: pl.DataFrame
    """The planned samples: `position`, `sample`, `cluster`, `digest` and `group:NAME` columns."""
    attempts: pl.DataFrame
    """Those columns with `trial`, `outcome`, `usage` and `pooling.column_of` each metric.

    `right` and `mistakes` (a list of kinds) are null where the first release scored the attempt.
    """
    trials: int
    folder: Path

    @property
    def groups(self) -> list[str]:
        """The names of its breakdowns."""
        return [c.removeprefix("group:") for c in self.attempts.columns if c.startswith("group:")]

    @property
    def missing(self) -> int:
        """Planned attempts that were never made."""
        if self.trials:
            return self.samples.height * self.trials - self.attempts.height
        return self.samples.height - self.attempts["sample"].n_unique()

    @property
    def complete(self) -> bool:
        return not self.missing and "failed" not in self.attempts["outcome"]


def read_samples(journal: Journal, task: int) -> pl.DataFrame:
    samples = journal.sample_table(task)
    kinds = samples["groups"].unique(maintain_order=True)
    names = list(dict.fromkeys(name for groups in kinds for name in json.loads(groups)))
    return samples.select(pl.exclude("groups"), *_fields("groups", "group", names, pl.String()))


def read_scores(
    journal: Journal,
    task: TaskInfo,
    row: StoredRow,
    samples: pl.DataFrame,
    trials: int | None = None,
) -> RowScores:
    """The attempts at those of `samples` that the row is to attempt, in its first `trials`."""
    samples = samples.head(row.samples)
    trials = min(row.trials, trials or row.trials)
    columns: tuple[str | pl.Expr, ...] = (
        "position",
        "trial",
        "outcome",
        pl.col("right").str.json_decode(pl.Boolean),
        pl.col("mistakes").str.json_decode(pl.List(pl.String)),
        pl.col("usage").str.json_decode(pl.Struct(dict.fromkeys(Usage.model_fields, pl.Float64))),
        *_fields("scores", "value", _sources(task.metrics, "value"), pl.Float64()),
        *_fields("tallies", "tally", _sources(task.metrics, "tally"), pl.List(pl.Float64)),
    )
    parts = journal.score_tables(row, samples.height, trials)
    attempts = pl.concat((part.select(columns) for part in parts), rechunk=True)
    # With one attempt at each sample, the two tables share these columns.
    positions = attempts["position"]
    of_attempts = samples if positions.equals(samples["position"]) else samples[positions]
    return RowScores(
        task,
        row,
        samples,
        attempts.hstack(of_attempts.drop("position")),
        trials,
        journal.folder,
    )


def _sources(metrics: list[Metric], kind: str) -> list[str]:
    columns = dict.fromkeys(column_of(metric).partition(":") for metric in metrics)
    return [name for found, _, name in columns if found == kind]


def _fields(column: str, prefix: str, names: list[str], kind: pl.DataType) -> list[pl.Expr]:
    if not names:
        return []
    decoded = pl.col(column).str.json_decode(pl.Struct(dict.fromkeys(names, kind)))
    return [decoded.name.prefix_fields(f"{prefix}:").struct.unnest()]
