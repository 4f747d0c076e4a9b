"""Record every task's samples and scores under fixed replies, and compare two recordings.

A change that should move no number, such as a refactoring or a speed-up, leaves no difference.

python -m benchmarks.snapshot record DATA OUT [PATTERN]   # DATA holds the public sets
python -m benchmarks.snapshot diff BEFORE AFTER
"""

import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import recgauge
from benchmarks.fixed_replies import FixedReplies
from tests.mock_openai import MockServer

MOVIELENS = "ml-1m-omdb"
BEAUTY = "amazon-beauty-2014"
FILMS, BOOKS = "recbench-plus/dataset/movie", "recbench-plus/excerpts/book"
WORKFLOWS = ("react", "vqra", "planner")
TIMINGS = re.compile("seconds|latency")

RUNS = [
    ("llmrec", "demo", {}),
    ("llmrec", "amazon-2018/Gift_Cards_5.json.gz", {}),
    ("llmrec/direct", "demo", {"negatives": "popularity"}),
    ("llmrec/direct", BEAUTY, {}),
    ("llmrec/sequential", "ml-100k", {}),
    ("llmrec/rating", "ml-100k", {}),
    ("recbench", "demo", {}),
    ("recbench/implicit", "demo", {"access": "tools", "history": True}),
    ("recbench", MOVIELENS, {}),
    ("recbench/explicit", BEAUTY, {"access": "tools"}),
    ("recbench/explicit", "book-crossing", {}),
    ("recbench", FILMS, {}),
    ("recbench/explicit", BOOKS, {}),
    ("lrworld", "demo", {}),
    ("lrworld", "demo", {"negatives": "hard", "shots": 2, "mask": True}),
    ("lrworld", MOVIELENS, {}),
    ("lrworld/taxonomy", BEAUTY, {}),
    ("lrworld/text", "demo", {"form": ["choose", "write"]}),
    ("taurec", "demo", {}),
    ("taurec", "tau-rec", {"tools": [True, False]}),
    ("taurec", MOVIELENS, {}),
    ("taurec", BEAUTY, {}),
    ("apeb", "demo", {"candidates": ["hard", "random"]}),
    ("apeb", BEAUTY, {}),
    ("ranker", "demo", {}),
    ("ranker", MOVIELENS, {}),
    ("assistant", "demo", {}),
    ("assistant", BEAUTY, {}),
]
IMPORTS = [
    ("recbench/demographics", FILMS, "movie-UserBasedQuery_gpt-4o-prediction.json.gz"),
    (
        "recbench/explicit",
        "recbench-plus/excerpts/movie",
        "movie-ExplicitQuery_gemini-1.5-pro-prediction.jsonl.gz",
    ),
    ("recbench/explicit", BOOKS, "book-ExplicitQuery_gpt-4o-prediction.jsonl.gz"),
]


def record(public: Path, out: Path, pattern: str = "") -> None:
    out.mkdir(parents=True, exist_ok=True)
    for task, source, options in RUNS:
        name = _file_name(task, source, *options)
        if re.search(pattern, name):
            _write(out / name, _run(task, _load(public, source), options))
    for task, source, replies in IMPORTS:
        name = _file_name(task, source, "published")
        if re.search(pattern, name):
            path = public / "recbench-plus/llm_results" / replies
            with tempfile.TemporaryDirectory() as run:
                results = recgauge.import_replies(task, _load(public, source), path, "model", run)
                _write(out / name, _attempts(results))


def _file_name(*parts: str) -> str:
    return re.sub(r"\W+", "-", "-".join(parts)) + ".json"


@cache
def _load(public: Path, source: str) -> recgauge.Dataset:
    if source != MOVIELENS:
        return recgauge.load_data(source if source == "demo" else public / source)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).parents[1] / "examples/ml-1m-omdb/dataset.toml", folder)
        shutil.copy(public / "ml-1m-attributes/omdb.jsonl.gz", folder)
        (Path(folder) / "ml-1m").symlink_to(public / "ml-1m")
        return recgauge.load_data(folder)


def _run(task: str, data: recgauge.Dataset, options: dict[str, Any]) -> dict[str, Any]:
    with MockServer(FixedReplies(data.catalogue)) as server:
        agents = [f"{server.spec},name=fixed"]
        if task == "apeb":
            agents += [f"{server.spec},workflow={name},name={name}" for name in WORKFLOWS]
        settings = {"options": options, "limit": 30, "trials": 1, "progress": False}
        return _attempts(recgauge.evaluate(task, data, agents, **settings))


def _attempts(results: recgauge.Results) -> dict[str, Any]:
    found: dict[str, Any] = {"skipped": {"tasks": [str(skip) for skip in results.skipped]}}
    attempts = results.attempts()
    for table in results.tables:
        for scores in table.scores:
            for _, attempt in zip(range(scores.attempts.height), attempts, strict=False):
                place = f"{table.label} | {attempt.sample.id}"
                found[place] = {"sample": attempt.sample.model_dump(mode="json")}
                found[f"{place} | {attempt.agent}"] = {
                    "outcome": attempt.outcome,
                    "transcript": attempt.transcript.model_dump(mode="json"),
                    "score": attempt.score and attempt.score.model_dump(mode="json"),
                }
    return found


def _write(path: Path, recorded: dict[str, Any]) -> None:
    path.write_text(json.dumps(recorded), encoding="utf-8")
    print(f"{path.name}: {len(recorded) - 1} entries", flush=True)


def diff(before: Path, after: Path) -> int:
    """Print what differs in each file of `after`, with one example of each kind."""
    changed = 0
    for path in sorted(after.glob("*.json")):
        old, new = (json.loads((f / path.name).read_text("utf-8")) for f in (before, after))
        counts: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for place in old | new:
            for field, was, now in _differences(old.get(place), new.get(place)):
                counts[field] += 1
                examples.setdefault(field, f"{place}\n{_excerpts(str(was), str(now))}")
        print(f"{path.stem}: {'DIFFERENT' if counts else 'same'} ({len(old) - 1} entries)")
        for field, count in counts.most_common(8):
            print(f"  {count} x {field or 'present on one side only'}, as in {examples[field]}")
        changed += bool(counts)
    return changed


def _differences(old: Any, new: Any, field: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            if not TIMINGS.search(name):
                yield from _differences(old.get(name), new.get(name), f"{field}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        found = (d for pair in zip(old, new, strict=True) for d in _differences(*pair, field))
        yield from {difference[0]: difference for difference in found}.values()
    elif old != new:
        yield field, old, new


def _excerpts(was: str, now: str) -> str:
    parting = next((at for at, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), 0)
    start = max(0, parting - 60)
    return f"      was {was[start : start + 200]!r}\n      now {now[start : start + 200]!r}"


if __name__ == "__main__":
    command, first, second, *rest = sys.argv[1:]
    if command == "record":
        record(Path(first).resolve(), Path(second), *rest)
    else:
        sys.exit(bool(diff(Path(first), Path(second))))
