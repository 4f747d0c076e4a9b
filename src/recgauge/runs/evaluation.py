"""A whole run, from what was asked for to its results."""

import gc
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from recgauge.agents.loading import Entrant, load_entrant, load_entrants
from recgauge.core.agent import Agent
from recgauge.core.dataset import Dataset
from recgauge.core.errors import BudgetReached, InputError, Outage, Unsupported
from recgauge.core.spec import validated
from recgauge.core.task import JudgedTask, Task
from recgauge.data import load_data
from recgauge.metrics.paired import ALPHA
from recgauge.runs.building import BuiltTask, store_samples
from recgauge.runs.column_slices import ColumnSlices, user_slices
from recgauge.runs.early_stopping import run_until_decided
from recgauge.runs.jobs import Job
from recgauge.runs.journal import JournalWriter
from recgauge.runs.later_events import tested_later
from recgauge.runs.planning import Plan, Rewrite, TaskLike, Variant, choose_tasks, plan, skipped
from recgauge.runs.progress import progress
from recgauge.runs.prompt_file import read_prompts
from recgauge.runs.records import Problem, Skipped, task_label
from recgauge.runs.results import Extent, Results, read_results
from recgauge.runs.runner import Runner
from recgauge.runs.settings import RunSettings
from recgauge.runs.slices import USUAL_SLICES
from recgauge.runs.suspicion import mark_suspects
from recgauge.runs.taught import namesakes

_LARGE_LOG = 500_000
_UNFINISHED = Problem("The last command on this run has not finished. Run it again to go on.")


@dataclass(frozen=True)
class Evaluation:
    """A request that has been checked as far as it can be without running it."""

    data: Dataset
    plan: Plan
    entrants: list[Entrant]
    settings: RunSettings


def prepare(
    tasks: TaskLike | Sequence[TaskLike],
    data: Any = "demo",
    agents: Any = (),
    options: Mapping[str, Any] | None = None,
    prompts: str | Path | None = None,
    **settings: Any,
) -> Evaluation:
    run_settings = validated(RunSettings, settings, "The run")
    chosen = choose_tasks(tasks, options or {})
    entrants = load_entrants(agents if isinstance(agents, list | tuple) else [agents], chosen)
    if run_settings.until_decided and len(entrants) != 2:
        raise InputError("--until-decided compares two agents: give --agent twice.")
    if not entrants and not run_settings.baselines:
        raise InputError("There is nothing to run: name an --agent, or allow the baselines.")
    names = list(dict.fromkeys(task.name for task in chosen))
    replacements = read_prompts(prompts, names) if prompts else {}
    dataset = data if isinstance(data, Dataset) else load_data(data)
    if columns := [name for name in run_settings.by if name not in USUAL_SLICES]:
        ColumnSlices(columns, dataset.catalogue, user_slices(dataset))  # Refuse before spending.
    planned = plan(chosen, dataset)
    planned.variants = [
        replace(variant, rewrite=replacements.get(variant.task.name, Rewrite()))
        for variant in planned.variants
    ]
    planned = tested_later(planned, dataset, [entrant.training for entrant in entrants])
    return Evaluation(dataset, planned, entrants, run_settings)


def evaluate(
    tasks: TaskLike | Sequence[TaskLike],
    data: Any = "demo",
    agents: Any = (),
    out: str | Path | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    prompts: str | Path | None = None,
    **settings: Any,
) -> Results:
    """Do what `recgauge run` does.

    `data` is whatever `load_data` takes, or a Dataset. `agents` are specs, functions or objects.
    `options` maps a task option to a value or a list of values. `settings` are `limit`, `trials`,
    `seed`, `concurrency`, `baselines`, `max_cost`, `until_decided`, `batch`, `ray`, `workers`,
    `by` and `progress`. Without `out`, the run lives in a temporary folder for as long as its
    results do.
    """
    evaluation = prepare(tasks, data, agents, options, prompts, **settings)
    if out is not None:
        return execute(evaluation, Path(out))
    folder = Path(tempfile.mkdtemp(prefix="recgauge-"))
    results = execute(evaluation, folder)
    weakref.finalize(results, shutil.rmtree, folder, ignore_errors=True)
    return results


def execute(evaluation: Evaluation, folder: Path) -> Results:
    try:
        return _execute(evaluation, folder)
    finally:
        for entrant in evaluation.entrants:
            if entrant.identity:
                entrant.identity.excuse_changes()


def _execute(evaluation: Evaluation, folder: Path) -> Results:
    settings, data = evaluation.settings, evaluation.data
    with JournalWriter(folder) as journal, Runner(journal, data.catalogue, settings) as runner:
        _check_models(evaluation, runner)
        journal.begin(data, settings.seed, [variant.task for variant in evaluation.plan.variants])
        for entrant in evaluation.entrants:
            journal.add_agent(entrant)
        journal.forget_silent_agents(entrant.name for entrant in evaluation.entrants)
        journal.save_problems([_UNFINISHED])
        # Replies that an earlier command awaited are collected first, so that none is bought twice.
        done = None if runner.backend.awaits_replies() else _run_variants(evaluation, runner)
        while runner.backend.awaits_replies():
            try:
                runner.wait(runner.backend.collect())
            except Outage as outage:
                runner.problems.add(outage)
                break
            runner.problems.clear()
            done = _run_variants(evaluation, runner)
        journal.save_problems(list(runner.problems))
        tasks, skips = done or (None, [])
        journal.save_skipped(skips, [variant.task.name for variant in evaluation.plan.variants])
        results = read_results(journal, tasks)
    results.skipped = skips
    return results.sliced_by(*settings.by)


def _run_variants(
    evaluation: Evaluation, runner: Runner
) -> tuple[dict[int, Extent], list[Skipped]]:
    """Returns how much of each task to report on, and what was skipped."""
    tasks: dict[int, Extent] = {}
    skips = list(evaluation.plan.skipped)
    for variant, data in _with_data(evaluation):
        if len(data.event_table) > _LARGE_LOG:
            gc.collect()  # Memos refer to their data, so only this frees the last suite's.
        label = task_label(variant.task)
        try:
            with runner.problems.catching(label):
                built = store_samples(runner, variant, data)
                trials = evaluation.settings.trials or variant.task.default_trials
                # What is stored is reported even if the rest crashes.
                tasks[built.id] = built.count, trials
                tasks[built.id] = _run_task(evaluation, runner, variant.task, built, skips), trials
                del built
        except Unsupported as reason:
            skips.append(skipped(variant.task, reason))
        except (Outage, BudgetReached) as problem:
            runner.problems.add(f"{label} could not be built. {problem}")
    return tasks, [entry for at, entry in enumerate(skips) if entry not in skips[:at]]


def _with_data(evaluation: Evaluation) -> Iterator[tuple[Variant, Dataset]]:
    """The tasks of a suite share splits and fitted models, which are let go when it ends."""
    variants = evaluation.plan.variants
    suites = [list(g) for _, g in groupby(variants, lambda v: v.task.name.partition("/")[0])]
    for suite in suites:
        # A copy has the same tables and an empty memo.
        data = evaluation.data.changed() if len(suites) > 1 else evaluation.data
        yield from ((variant, data) for variant in suite)


def _check_models(evaluation: Evaluation, runner: Runner) -> None:
    """Find bad settings, unknown prices and agents that fit nothing before any work is done."""
    tasks = [variant.task for variant in evaluation.plan.variants]
    specs = [spec for task in tasks for spec in task.models()]
    specs += [task.judge for task in tasks if isinstance(task, JudgedTask) and task.judge]
    for entrant in evaluation.entrants:
        reasons = []
        for task in tasks:
            try:
                agent = entrant.make(task)
                specs += agent.models() if agent else []
                runner.backend.check(agent)
            except Unsupported as reason:
                reasons.append(reason)
        if tasks and len(reasons) == len(tasks):
            raise InputError(f"{entrant.name} cannot run {tasks[0].name}: it {reasons[0]}.")
    for spec in specs:
        runner.backend.calls.model(spec)


def _run_task(
    evaluation: Evaluation, runner: Runner, task: Task, built: BuiltTask, skips: list[Skipped]
) -> int:
    """Returns how many samples were used."""
    settings, journal = evaluation.settings, runner.journal
    notes, count = list(built.info.notes), built.count
    named: list[Job] = []
    for entrant in evaluation.entrants:
        try:
            planned = 0 if settings.until_decided else count
            named += _job(runner, evaluation.data, task, built, entrant, planned)
        except Unsupported as reason:
            skips.append(skipped(task, f"{entrant.name}: {reason}", entrant.name))
    if settings.until_decided:
        if len(named) < 2:
            raise Unsupported("both agents must be able to run it")
        count, found = run_until_decided(
            runner, built, named, ALPHA / len(evaluation.plan.variants)
        )
        notes.append(found)
    else:
        runner.answer([job for job in named if job.is_slow], 0, count)
    jobs = [job for job in named if not job.is_slow]
    for name in task.baselines if settings.baselines else ():
        if all(name != entrant.name for entrant in evaluation.entrants):
            baseline = load_entrant(name, [task])
            try:
                if journal.agent_settings(name) not in (None, baseline.settings):
                    raise Unsupported("another agent in this run has its name")
                jobs += _job(runner, evaluation.data, task, built, baseline, count)
            except Unsupported as reason:
                notes.append(f"The baseline {name} was left out: {reason}.")
    journal.save_task(built.id, built.info.model_copy(update={"notes": notes}))
    runner.answer(jobs, 0, count)
    if stated := {e.name: e.training for e in evaluation.entrants if e.role == "agent"}:
        mark_suspects(runner, task, built, stated)
    if isinstance(task, JudgedTask) and task.judge:
        for row in journal.rows(built.id):
            if row.role == "agent":
                runner.review(task, row, min(count, row.samples))
    return count


def _job(
    runner: Runner, data: Dataset, task: Task, built: BuiltTask, entrant: Entrant, count: int
) -> list[Job]:
    """Plan a row, and fit its agent unless the row is finished. A crash gives no job."""
    journal, trials = runner.journal, runner.settings.trials or task.default_trials
    row = next((row for row in journal.rows(built.id) if row.agent == entrant.name), None)
    with runner.problems.catching(f"Fitting {entrant.name} for {task.name}"):
        agent = entrant.make(task)
        journal.add_agent(entrant)
        if agent and (row is None or runner.missing(Job(task, row, agent, trials), 0, built.count)):
            _refuse_training_samples(runner, data, built, entrant.name, agent)
            question = next(journal.samples(built.id, 0, 1))[0][1].question
            runner.backend.check(agent, question)
            with progress(f"fitting {entrant.name}", None, runner.settings.progress):
                agent.fit(built.train.for_agents, runner.settings.seed)
            agent.check(question)
            if picked := agent.picked():
                journal.save_picked(built.id, entrant.name, picked)
        row = journal.add_row(built.id, entrant.name, count, trials)
        return [Job(task, row, agent, trials)]
    return []


def _refuse_training_samples(
    runner: Runner, data: Dataset, built: BuiltTask, name: str, agent: Agent
) -> None:
    if not (trained_on := set(agent.trained_on())):
        return
    chunks = runner.journal.samples(built.id, 0, built.count)
    exported = runner.journal.pseudonyms.target
    sample_of = [
        (target, sample.id)
        for chunk in chunks
        for _, sample in chunk
        for target in sample.targets
        if target in trained_on or exported(target) in trained_on
    ]
    if not sample_of:
        return
    elsewhere = namesakes(agent.models(), data, {target for target, _ in sample_of})
    if seen := list(dict.fromkeys(id for target, id in sample_of if target not in elsewhere)):
        raise InputError(
            f"{name} was trained on the answers to {len(seen):,} of these {built.count:,} samples "
            f"of {built.info.name} (such as {seen[0]}), so its score would mean nothing. "
            "Use the data, options and seed that it was tuned with."
        )
