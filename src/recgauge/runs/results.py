"""What a run found: rows of metrics with intervals, breakdowns, summaries and ablations."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import Field

from recgauge.agents.loading import Role
from recgauge.core.record import Record
from recgauge.core.score import Metric
from recgauge.core.task import Attempt
from recgauge.core.transcript import OUTCOMES
from recgauge.metrics.paired import difference
from recgauge.metrics.pooling import Estimate, Pooled, average, estimate, pool
from recgauge.runs.column_slices import ColumnSlices, is_column
from recgauge.runs.diagnosis import RowRan, what_ran, why_poor
from recgauge.runs.explanations import (
    MistakeShare,
    explained_attempts,
    mistake_shares,
    with_plain_words,
)
from recgauge.runs.journal import Journal
from recgauge.runs.records import Problem, RunInfo, Skipped, TaskInfo, Usage, row_label
from recgauge.runs.scores import RowScores, read_samples, read_scores
from recgauge.runs.slices import USUAL_SLICES, in_slices

_UNSCORED = "the scorer crashed. Mend it, then run `recgauge score`."
Extent = tuple[int | None, int | None]
"""The first so many samples, and trials. None is all."""


class Row(Record):
    task: str
    options: dict[str, Any]
    agent: str
    role: Role
    n: int
    """Samples that were scored."""
    complete: bool
    outcomes: dict[str, int]
    missing: int
    """Planned attempts that were never made."""
    metrics: dict[str, Estimate]
    breakdowns: dict[str, dict[str, dict[str, Estimate]]]
    """By group, then by its value, then by metric. The usual slices have only the headline."""
    usage: Usage | None
    """The mean per attempt."""
    error: str | None = None
    """Why the first failed attempt failed."""
    ran: RowRan | None = None
    picked: str | None = Field(default=None, exclude_if=lambda picked: picked is None)
    """The settings that a baseline chose for itself, and how."""
    why: str | None = None
    """Why it is mostly unreadable, truncated or without a tool call."""
    suspect: str | None = Field(default=None, exclude_if=lambda reason: reason is None)
    """Why its result is too good to be taken on trust."""

    @property
    def label(self) -> str:
        return row_label(self.task, self.options)


class Summary(Record):
    """One agent's mean over several rows."""

    title: str
    options: dict[str, Any]
    agent: str
    metric: str
    rows: int
    mean: Estimate


class Ablation(Record):
    """The paired change in an agent's headline metric when one option changes."""

    task: str
    options: dict[str, Any]
    agent: str
    metric: str
    option: str
    value: Any
    against: Any
    difference: Estimate


@dataclass(frozen=True, eq=False)
class Table:
    """All agents' results on one task with one set of options."""

    info: TaskInfo
    rows: list[Row]
    scores: list[RowScores]

    @property
    def label(self) -> str:
        return self.info.label

    @property
    def headline(self) -> Metric:
        return self.info.metrics[0]

    @cached_property
    def mistakes(self) -> list[MistakeShare]:
        """Those of the named agents, or of the baselines where only they ran."""
        roles = {scores.stored.role for scores in self.scores}
        role = "agent" if "agent" in roles else "baseline"
        return [m for s in self.scores if s.stored.role == role for m in mistake_shares(s)]


@dataclass(eq=False)
class Results:
    folder: Path
    info: RunInfo
    tables: list[Table]
    skipped: list[Skipped]
    shortfalls: list[Problem]
    """`problems`, with the kind of each."""
    cost: float
    unpriced_calls: int
    assumed_cost: float = 0.0
    """The most that can have been billed for tries whose cost no server reported."""
    by: tuple[str, ...] = ()
    """The slices that the user asked for."""

    def sliced_by(self, *names: str) -> "Results":
        """Do what `--by` does: add a breakdown for each of these columns of users or items.

        A private column reaches results, and so the page, in no other way.
        """
        if not names:
            return self
        groups = {*USUAL_SLICES, *(g for t in self.tables for s in t.scores for g in s.groups)}
        with Journal(self.folder) as journal:
            known = journal.catalogue, journal.user_slices()
            columns = [name for name in names if name not in groups or is_column(name, *known)]
            slices = ColumnSlices(columns, *known)
            tables = [_sliced(journal, table, slices) for table in self.tables]
        by = tuple(dict.fromkeys([*self.by, *names]))
        sliced = replace(self, tables=tables, by=by)
        vars(sliced)["_source"] = self  # A temporary folder lasts only as long as these results.
        return sliced

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]

    @property
    def problems(self) -> list[str]:
        """Why the command left work undone, or its question open."""
        return [problem.text for problem in self.shortfalls]

    @property
    def complete(self) -> bool:
        return not self.problems and all(row.complete for row in self.rows)

    @property
    def work_is_left(self) -> bool:
        """Whether running again could add anything. It cannot add to imported replies."""
        scores = (scores for table in self.tables for scores in table.scores)
        return bool(self.work_undone) or any(s.trials and not s.complete for s in scores)

    @property
    def work_undone(self) -> list[str]:
        """The problems, less those of a run that used every sample and stayed inconclusive."""
        return [problem.text for problem in self.shortfalls if not problem.inconclusive]

    @property
    def mistakes(self) -> list[MistakeShare]:
        """Commonest first."""
        found = (mistake for table in self.tables for mistake in table.mistakes)
        return sorted(found, key=lambda mistake: -mistake.share)

    def attempts(self) -> Iterator[Attempt]:
        for scores in (scores for table in self.tables for scores in table.scores):
            with Journal(scores.folder) as journal:
                for _, attempt in explained_attempts(
                    journal, scores.stored, 0, scores.samples.height
                ):
                    if not scores.trials or attempt.trial < scores.trials:
                        yield attempt

    @cached_property
    def summaries(self) -> list[Summary]:
        members: dict[tuple[str, str], list[tuple[Table, Metric]]] = {}
        for table in self.tables:
            chosen = {k: v for k, v in table.info.options.items() if k not in table.info.filled}
            for title, name in table.info.summaries.items():
                metric = next(m for m in table.info.metrics if m.name == name)
                members.setdefault((title, json.dumps(chosen)), []).append((table, metric))
        return [s for (title, options), m in members.items() for s in _summarise(title, options, m)]

    @cached_property
    def ablations(self) -> list[Ablation]:
        return [a for pair in itertools.combinations(self.tables, 2) for a in _ablate(*pair)]

    def to_json(self) -> dict[str, Any]:
        notes = [
            {
                "task": t.info.name,
                "options": t.info.options,
                "notes": t.info.notes,
                "facts": t.info.facts,
            }
            for t in self.tables
            if t.info.notes or t.info.facts
        ]
        return {
            "results": [row.model_dump(mode="json") for row in self.rows],
            "skipped": [
                entry.model_dump(mode="json", exclude_defaults=True) for entry in self.skipped
            ],
            "summaries": [summary.model_dump(mode="json") for summary in self.summaries],
            "ablations": [ablation.model_dump(mode="json") for ablation in self.ablations],
            "mistakes": [mistake.model_dump(mode="json") for mistake in self.mistakes],
            "builds": notes,
            "problems": self.problems,
            "run": {
                "folder": str(self.folder),
                **self.info.model_dump(include={"data", "digest", "seed", "synthetic", "credit"}),
                "cost": None if self.unpriced_calls else self.cost,
                "assumed_cost": self.assumed_cost,
            },
        }

    def to_frame(self) -> pl.DataFrame:
        """A line for each task, agent and metric."""
        return pl.DataFrame(
            [
                {
                    "task": row.label,
                    "agent": row.agent,
                    "metric": name,
                    **found.model_dump(),
                    "complete": row.complete,
                }
                for row in self.rows
                for name, found in row.metrics.items()
            ],
            infer_schema_length=None,
        )

    def __repr__(self) -> str:
        data = self.info.data + " (synthetic)" * self.info.synthetic
        with pl.Config(tbl_rows=60, fmt_str_lengths=60):
            return f"Results on {data}\n{self.to_frame()}"


def read_results(journal: Journal, tasks: Mapping[int, Extent] | None = None) -> Results:
    """Results for all of a run, or for some tasks, each to its own extent."""
    tables = []
    for task, info in journal.tasks().items():
        if tasks is None or task in tasks:
            limit, trials = tasks[task] if tasks else (None, None)
            samples = read_samples(journal, task)[:limit]
            scores = [
                read_scores(journal, info, row, samples, trials) for row in journal.rows(task)
            ]
            if scores:
                tables.append(read_table(journal, info, scores))
    hide = journal.pseudonyms.hidden_in
    skipped = [each.model_copy(update={"reason": hide(each.reason)}) for each in journal.skipped()]
    problems = [replace(problem, text=hide(problem.text)) for problem in journal.problems()]
    costs = *journal.spent(), journal.assumed_cost()
    return Results(journal.folder, journal.info, tables, skipped, problems, *costs)


def read_table(journal: Journal, info: TaskInfo, scores: list[RowScores]) -> Table:
    info = info.model_copy(update={"notes": list(map(journal.pseudonyms.hidden_in, info.notes))})
    info = with_plain_words(journal, info, [found.stored for found in scores])
    return Table(info, [_row(journal, found) for found in scores], scores)


def _sliced(journal: Journal, table: Table, slices: ColumnSlices) -> Table:
    count = max(scores.samples.height for scores in table.scores)
    found = [
        {"position": position} | {f"group:{name}": list(v) for name, v in slices.of(sample).items()}
        for chunk in journal.samples(table.scores[0].stored.task, 0, count)
        for position, sample in chunk
    ]
    groups = pl.DataFrame(
        found, dict.fromkeys(found[0], pl.List(pl.String)) | {"position": pl.Int64}
    )
    # A task's own breakdown of the same name stays.
    groups = groups.drop([f"group:{name}" for name in table.scores[0].groups], strict=False)
    join = partial(pl.DataFrame.join, other=groups, on="position", maintain_order="left")
    scores = [replace(s, samples=join(s.samples), attempts=join(s.attempts)) for s in table.scores]
    return read_table(journal, table.info, scores)


def open_run(folder: str | Path) -> Results:
    """The results stored in a run folder. The original data is not needed."""
    with Journal(folder) as journal:
        return read_results(journal)


def _row(journal: Journal, scores: RowScores) -> Row:
    attempts, metrics = scores.attempts, scores.task.metrics
    counts = dict(attempts["outcome"].value_counts().iter_rows())
    main = [metric for metric in metrics if metric.main or metric is metrics[0]]
    failed = _first_failure(journal, scores) if "failed" in counts else None
    user = failed.sample.question.user_id if failed else None
    hide = partial(journal.pseudonyms.hidden_in, about=user)
    return Row(
        task=scores.task.name,
        options=scores.task.options,
        agent=scores.stored.agent,
        role=scores.stored.role,
        n=attempts["position"].filter(attempts["outcome"] != "failed").n_unique(),
        complete=scores.complete,
        outcomes={outcome: counts.get(outcome, 0) for outcome in OUTCOMES},
        missing=scores.missing,
        metrics=_estimates(metrics, attempts),
        breakdowns={
            group: {
                hide(value): _estimates(metrics[:1] if group in USUAL_SLICES else main, part)
                for value, part in in_slices(attempts, group).items()
            }
            for group in scores.groups
        },
        usage=_mean_usage(attempts),
        error=hide(failed.transcript.error or _UNSCORED) if failed else None,
        ran=what_ran(journal, scores),
        picked=journal.picked(scores.stored),
        why=why_poor(journal, scores),
        suspect=scores.task.suspects.get(scores.stored.agent),
    )


def _first_failure(journal: Journal, scores: RowScores) -> Attempt | None:
    position = scores.attempts.filter(outcome="failed")["position"][0]
    made = journal.attempts(scores.stored, position, position + 1)
    return next((attempt for _, attempt in made if attempt.outcome == "failed"), None)


def _estimates(metrics: list[Metric], attempts: pl.DataFrame) -> dict[str, Estimate]:
    return {metric.name: estimate(metric, pool(metric, attempts)) for metric in metrics}


def _mean_usage(attempts: pl.DataFrame) -> Usage | None:
    usage = attempts["usage"].filter(attempts["outcome"] != "failed").drop_nulls().struct.unnest()
    if usage.is_empty():
        return None
    return Usage(**{c.name: None if c.has_nulls() else c.mean() for c in usage})  # type: ignore[arg-type]


def _summarise(title: str, options: str, members: list[tuple[Table, Metric]]) -> Iterator[Summary]:
    """Only agents with every row, since means over different rows cannot be compared."""
    parts: dict[str, list[Pooled]] = {}
    for table, metric in members:
        for scores in table.scores:
            if scores.complete and (pooled := pool(metric, scores.attempts)):
                parts.setdefault(scores.stored.agent, []).append(pooled)
    # The widest of the members' ranges holds their mean.
    mean = min((m for _, m in members), key=lambda m: m.bounds[0] or 0)
    for agent, found in parts.items():
        if len(found) == len(members):
            yield Summary(
                title=title,
                options=json.loads(options),
                agent=agent,
                metric=mean.name,
                rows=len(found),
                mean=estimate(mean, average(found)),
            )


def _ablate(base: Table, other: Table) -> Iterator[Ablation]:
    before, after = base.info.protocol, other.info.protocol
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if base.info.name != other.info.name or len(changed) != 1:
        return
    option = changed[0]
    if base.headline.name != other.headline.name or option in set(base.info.filled) & set(
        other.info.filled
    ):
        return
    for one, another in itertools.product(other.scores, base.scores):
        if one.stored.agent != another.stored.agent or one.stored.role == "oracle":
            continue
        if not (one.complete and another.complete):
            continue
        if found := difference(base.headline, one.attempts, another.attempts):
            yield Ablation(
                task=base.info.name,
                options={k: v for k, v in other.info.options.items() if k != option},
                agent=one.stored.agent,
                metric=base.headline.name,
                option=option,
                value=after.get(option),
                against=before.get(option),
                difference=found.estimate,
            )
