"""How the work grows with the catalogue, on the synthetic shop of large_catalogue.py.

    python benchmarks/catalogue_sizes.py [titles] [explicit] [tasks] [--items N ...] [--tasks NAMES]

`titles` resolves mistyped and invented titles, and `explicit` is a whole `recgauge run
recbench/explicit --limit 50`. `tasks` takes the first 200 samples of each task, on the largest
size, with nothing left over from another task. CPU time stands beside elapsed time, which other
work on the machine inflates.
"""

import argparse
import gc
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from measuring import measure

from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.task import BuildContext, Task
from recgauge.data import load_data
from recgauge.replies.resolver import resolver_for
from recgauge.runs.planning import choose_tasks, plan
from recgauge.runs.records import task_label

TITLES = 500
SAMPLES = 200
PARTS = ("titles", "explicit", "tasks")

T = TypeVar("T")


def mistyped(title: str, rng: random.Random) -> str:
    """One letter of the longest word is doubled."""
    word = max(title.replace(",", "").split(), key=len)
    at = rng.randrange(1, len(word))
    return title.replace(word, word[: at + 1] + word[at:], 1)


def invented(title: str, other: str) -> str:
    """The brand of one product with the rest of another."""
    return f"{title.partition(' ')[0]} {other.partition(' ')[2]}"


def timed(work: Callable[[], T]) -> tuple[T, float, float]:
    """The result, the elapsed seconds and the CPU seconds."""
    started, used = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - started, time.process_time() - used


def titles(folder: Path) -> None:
    catalogue, rng = load_data(folder).catalogue, random.Random(0)
    real = rng.sample(list(catalogue.labels.items()), 2 * TITLES)
    slips = {mistyped(title, rng): item for item, title in real[:TITLES]}
    made_up = [invented(a, b) for (_, a), (_, b) in zip(real[:TITLES], real[TITLES:], strict=True)]
    unbranded = [text.split(" ", 2)[2].replace(",", "") + " Set" for text in made_up]
    _, seconds, cpu = timed(lambda: resolver_for(catalogue).resolve("Words that fit no product"))
    print(f"{len(catalogue):,} items: index {seconds:.1f} s ({cpu:.1f} of CPU)")
    kinds = {"mistyped": list(slips), "invented": made_up, "invented with no brand": unbranded}
    for kind, texts in kinds.items():
        found, seconds, cpu = timed(partial(list, map(resolver_for(catalogue).resolve, texts)))
        right = sum(got.item_id == slips.get(text) for text, got in zip(texts, found, strict=True))
        each = f"{seconds / len(texts) * 1000:.2f} ms ({cpu / len(texts) * 1000:.2f} of CPU)"
        print(f"  {kind}: {each}, {right} of {len(texts)} right")


def explicit(folder: Path) -> None:
    command = ["run", "recbench/explicit", "--limit", 50, "--data", folder]
    found = measure([sys.executable, "-m", "recgauge", *command, "--out", folder.with_name("run")])
    cost = f"{found.seconds:.1f} s ({found.cpu:.1f} of CPU), {found.megabytes:,.0f} MB"
    print(f"{folder.name} items: {cost}")


def first_samples(task: Task, data: Dataset) -> str:
    try:
        built = task.build(data, BuildContext(limit=SAMPLES))
        return f"{len(list(islice(built.samples, SAMPLES)))} samples"
    except Unsupported:
        return "skipped"


def tasks(folder: Path, wanted: str) -> None:
    loaded = load_data(folder)
    for variant in plan(choose_tasks(wanted, {}), loaded).variants:
        data = loaded.changed(catalogue=replace(loaded.catalogue))  # With empty memos.
        gc.collect()
        outcome, seconds, cpu = timed(partial(first_samples, variant.task, data))
        name = task_label(variant.task)
        print(f"{name}: {seconds:.1f} s ({cpu:.1f} of CPU), {outcome}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="|".join(PARTS))
    parser.add_argument("--tasks", default="all")
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 500_000])
    arguments = parser.parse_args()
    parts = {
        "titles": titles,
        "explicit": explicit,
        "tasks": partial(tasks, wanted=arguments.tasks),
    }
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for part in arguments.parts:
        print(f"\n{part}")
        for size in [max(arguments.items)] if part == "tasks" else arguments.items:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, f"{size:,}")
                writer = Path(__file__).with_name("large_catalogue.py")
                measure([sys.executable, writer, folder, size])
                parts[part](folder)


if __name__ == "__main__":
    main()
