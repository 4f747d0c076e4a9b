"""Which rows a command asks for: tasks, times option values, times what the data offers."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from recgauge.chat.addresses import address_from_environment, as_served
from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError, Unsupported
from recgauge.core.sample import Sample
from recgauge.core.spec import Spec, shown_option, validated
from recgauge.core.task import BuildContext, Task
from recgauge.runs.records import Skipped, task_label
from recgauge.suites import all_tasks, find_tasks

_TRIAL_BUILD_EVENTS = 50_000
"""Larger data seldom falls short and takes long to build, so only its columns are checked."""

TaskLike = str | Task | type[Task]


@dataclass(frozen=True)
class Rewrite:
    """A run's change to a task's samples: other prompts, or an audit's control."""

    marks: dict[str, str] = field(default_factory=dict)
    """Recorded beside the task's options, so that its results never mix with plain ones."""
    apply: Callable[[Iterator[Sample]], Iterator[Sample]] = iter
    prompts: dict[str, str] = field(default_factory=dict)
    keep: Callable[[Sample], bool] | None = None
    """Chooses among the samples before a limit is taken."""

    def then(self, other: "Rewrite") -> "Rewrite":
        """`other`'s change to the samples that this one keeps."""
        return replace(other, marks=self.marks | other.marks, keep=self.keep)


@dataclass(frozen=True)
class Variant:
    task: Task
    filled: tuple[str, ...] = ()
    """Options that the task chose from the data. Rows that differ in one are no ablation."""
    rewrite: Rewrite = field(default_factory=Rewrite)

    @property
    def protocol(self) -> dict[str, Any]:
        """A model that an option names comes with the address really used."""
        moved = [spec for spec in self.task.models() if address_from_environment(Spec.parse(spec))]
        return {
            name: str(as_served(value)) if value in moved else shown_option(value)
            for name, value in self.task.defining_options().items()
        } | self.rewrite.marks


@dataclass
class Plan:
    variants: list[Variant] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def only_variant(self, data: Dataset) -> Variant:
        """For a command that takes one task with one set of options."""
        if not self.variants:
            refused = self.skipped[0]
            raise InputError(f"{refused.task} cannot run on {data.name}: {refused.reason}")
        if len(self.variants) > 1:
            labels = ", ".join(task_label(variant.task) for variant in self.variants)
            raise InputError(f"This takes one task with one set of options. Choose from: {labels}.")
        return self.variants[0]


def choose_tasks(wanted: TaskLike | Sequence[TaskLike], options: Mapping[str, Any]) -> list[Task]:
    """One task for each combination of the values of the options that it has."""
    given = [wanted] if isinstance(wanted, str | Task | type) else wanted
    kinds: list[tuple[type[Task], dict[str, Any]]] = []
    for entry in given:
        if isinstance(entry, Task):
            kinds.append((type(entry), entry.model_dump(exclude_unset=True)))
        else:
            kinds += [(k, {}) for k in (find_tasks(entry) if isinstance(entry, str) else [entry])]
    offered = sorted({name for kind, _ in kinds for name in kind.model_fields})
    if unknown := [name for name in options if name not in offered]:
        raise InputError(
            f"No chosen task has the option '{unknown[0]}'. "
            f"They have: {', '.join(offered) or 'none'}."
        )
    values = {n: list(v) if isinstance(v, list | tuple) else [v] for n, v in options.items()}
    for value in itertools.chain(*values.values()):
        Spec.parse(str(value))  # Refuses a key typed into a model option, before it is stored.
    tasks = []
    for kind, fixed in kinds:
        own = {n: [v for v in values[n] if kind in _takers(n, v, kinds)] for n in values}
        names = [name for name in own if own[name]]
        for chosen in itertools.product(*(own[name] for name in names)):
            tasks.append(validated(kind, fixed | dict(zip(names, chosen, strict=True)), kind.name))
    return tasks


def _takers(option: str, value: Any, kinds: Sequence[tuple[type[Task], Any]]) -> list[type[Task]]:
    """The tasks that a value is meant for, where suites give one name to different options.

    APeB's `cases` is one of two words and the assistant's a file, so `cases=derived` is APeB's.
    """
    types = {k: k.model_fields[option].annotation for k, _ in kinds if option in k.model_fields}
    listing = {kind: _listed(annotation) for kind, annotation in types.items()}
    if all(listing.values()) or not any(listing.values()):
        return list(types)
    is_listed = any(value in words for words in listing.values())
    return [kind for kind, words in listing.items() if bool(words) == is_listed]


def _listed(annotation: Any) -> list[Any]:
    """The only values that a type allows, or none if it allows others too."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    members = [_listed(member) for member in get_args(annotation) if member is not NoneType]
    return [word for words in members for word in words] if all(members) else []


def plan(tasks: Sequence[Task], data: Dataset) -> Plan:
    result, seen = Plan(), []
    for task in tasks:
        try:
            variants = task.variants(data)
        except Unsupported as reason:
            result.skipped.append(skipped(task, reason))
            continue
        before = task.defining_options()
        for variant in variants:
            protocol = variant.defining_options()
            if (variant.name, protocol) not in seen:
                seen.append((variant.name, protocol))
                filled = tuple(name for name in protocol if protocol[name] != before[name])
                result.variants.append(Variant(variant, filled))
    return result


def skipped(task: Task, reason: object, agent: str | None = None) -> Skipped:
    return Skipped(task=task.name, reason=str(reason), options=task.shown_options(), agent=agent)


def why_unsupported(data: Dataset, tasks: Sequence[Task] = ()) -> dict[str, str | None]:
    """For each task, None if the data has what it needs, or else why not."""
    tasks = tasks or choose_tasks(all_tasks(), {})
    planned = plan(tasks, data)
    reasons: dict[str, str | None] = {entry.task: entry.reason for entry in planned.skipped}
    tried = len(data.event_table) <= _TRIAL_BUILD_EVENTS and not data.released
    for variant in planned.variants:
        if reasons.get(variant.task.name, "untried") is not None:
            reasons[variant.task.name] = _shortage(variant.task, data) if tried else None
    return {task.name: reasons.get(task.name) for task in tasks}


def _shortage(task: Task, data: Dataset) -> str | None:
    """Why data with the right columns still gives no sample."""
    try:
        first = next(iter(task.build(data, BuildContext(limit=1)).samples), None)
    except Unsupported as reason:
        return str(reason)
    return None if first else "the data gives no samples"
