"""Time and peak memory of loading large synthetic logs and building each suite from them.

    python benchmarks/scale.py                      2.5 and 25 million events
    python benchmarks/scale.py --log everything     one log with all nine columns, for every suite
    python benchmarks/scale.py --data data/ml-1m    real data instead
    python benchmarks/scale.py --run                `recgauge run SUITE --limit 100`, with baselines

Each suite gets the log with the columns that it reads. Loading and each suite have a process of
their own. A suite's peak includes loading. It builds every task and takes the first
samples of each, since the rest are made as they are needed.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from measuring import measure

LOGS = {
    "llmrec": "reviews",
    "recbench": "ratings",
    "lrworld": "ratings",
    "taurec": "ratings",
    "apeb": "searches",
    "assistant": "ratings",
    "ranker": "ratings",
}
SAMPLES = 200


def inside(step: str, source: str) -> None:
    from recgauge.core.task import BuildContext
    from recgauge.data import load_data
    from recgauge.runs.planning import choose_tasks, plan

    data = None if step == "load" else load_data(source)
    wall, cpu, built = time.perf_counter(), time.process_time(), set()
    if data is None:
        assert load_data(source).digest
    else:
        for variant in plan(choose_tasks(step, {}), data).variants:
            samples = variant.task.build(data, BuildContext(limit=SAMPLES)).samples
            assert list(islice(samples, SAMPLES))
            built.add(variant.task.name)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps({"wall": wall, "cpu": cpu, "tasks": len(built), "peak": peak_gigabytes()}))


def peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def timed(step: str, source: Path, scratch: str, whole_run: bool) -> dict[str, float]:
    if not whole_run:
        command = [__file__, "--inside", step, source]
        return json.loads(measure([sys.executable, *command]).output)
    command = ["run", step, "--data", source, "--limit", 100, "--json"]
    found = measure([sys.executable, "-m", "recgauge", *command, "--out", Path(scratch, step)])
    tasks = len({row["task"] for row in json.loads(found.output)["results"]})
    return {"wall": found.seconds, "cpu": found.cpu, "tasks": tasks, "peak": found.megabytes / 1e3}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--events", type=int, nargs="+", default=[2_500_000, 25_000_000])
    parser.add_argument("--suites", nargs="+", choices=[*LOGS, "all"], default=list(LOGS))
    parser.add_argument("--log", choices=[*dict.fromkeys(LOGS.values()), "everything"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--run", action="store_true")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        return inside(*arguments.inside)
    suites: dict[str, list[str]] = {}
    for suite in arguments.suites:
        log = arguments.data.name if arguments.data else arguments.log
        suites.setdefault(log or LOGS.get(suite, "everything"), []).append(suite)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Log | Events | Step | Tasks | Time | CPU | Peak memory |\n" + "|---" * 7 + "|")
    for log, steps in suites.items():
        for size in [None] if arguments.data else arguments.events:
            with tempfile.TemporaryDirectory() as scratch:
                source = arguments.data or Path(scratch, "data")
                if size:
                    generator = Path(__file__).with_name("large_log.py")
                    measure([sys.executable, generator, source, size, log])
                for step in steps if arguments.run else ["load", *steps]:
                    found = timed(step, source, scratch, arguments.run)
                    cells = [log, f"{size:,}" if size else "", step, found["tasks"] or ""]
                    figures = "{wall:.1f} s | {cpu:.1f} s | {peak:.2f} GB |".format(**found)
                    print("|", " | ".join([*map(str, cells), figures]), flush=True)
    return None


if __name__ == "__main__":
    main()
