"""Time recgauge, a bare aiohttp loop, lm-evaluation-harness and Inspect on the same prompts.

    python -m venv /tmp/lm-eval && /tmp/lm-eval/bin/pip install "lm-eval[api]"
    python -m venv /tmp/inspect && /tmp/inspect/bin/pip install inspect-ai openai
    python benchmarks/harnesses.py --lm-eval /tmp/lm-eval --inspect /tmp/inspect

Each is a whole process that asks a loopback mock, scores the replies and keeps them on disk. A time
counts only if the mock saw every prompt exactly once and the reported accuracy is the true one.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from measuring import Measured, measure

PARTS = Path(__file__).with_name("harness_parts")
PROMPT_BYTES = 1500
ACCURACY = 0.75
OFFLINE = dict.fromkeys(
    ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"),
    "1",
)


def write_prompts(folder: Path, count: int) -> None:
    """Synthetic prompts. The mock always says A, which is right for three in four."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghij", k=rng.randint(3, 9))) for _ in range(5000)]
    with (folder / "prompts.jsonl").open("w") as file:
        for number in range(count):
            text = f"Answer A or B. Case {number}: {' '.join(rng.choices(words, k=300))}"
            entry = {"input": text[:PROMPT_BYTES].strip(), "target": "AAAB"[number % 4]}
            print(json.dumps({"id": number, **entry}), file=file)
    (folder / "data").mkdir(exist_ok=True)
    (folder / "data/items.csv").write_text("item_id,title\n1,Unused\n")
    (folder / "data/events.csv").write_text("user_id,item_id\n1,1\n")


@contextmanager
def mock(latency: float, reply: str = "A") -> Iterator[str]:
    command = [sys.executable, PARTS / "server.py", str(latency), reply]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def commands(arguments: argparse.Namespace, url: str, width: int, out: Path) -> dict[str, list]:
    found = {
        "bare aiohttp": [sys.executable, PARTS / "bare.py", url, width],
        "recgauge": [
            *(sys.executable, "-m", "recgauge", "run", PARTS / "recgauge_task.py"),
            *("--data", "data", "--agent", f"openai:mock,base_url={url}", "--no-baselines"),
            *("--concurrency", width, "--out", out),
        ],
    }
    if arguments.lm_eval:
        model = f"model=mock,base_url={url}/chat/completions,num_concurrent={width}"
        found["lm-eval"] = [
            *(arguments.lm_eval / "bin/lm_eval", "--model", "local-chat-completions"),
            *("--model_args", model, "--apply_chat_template", "--tasks", PARTS / "lm_eval.yaml"),
            *("--log_samples", "--output_path", out),
        ]
    if arguments.inspect:
        found["Inspect"] = [
            arguments.inspect / "bin/python",
            PARTS / "inspect_task.py",
            url,
            width,
            out,
        ]
    return found


def tally(url: str) -> dict[str, float]:
    return json.load(build_opener(ProxyHandler({})).open(f"{url}/tally"))


def trial(name: str, command: list, folder: Path, url: str, count: int) -> tuple[Measured, float]:
    """Also returns the requests a second, from the mock's first request to its last reply."""
    environment = os.environ | OFFLINE | {"HF_HOME": str(folder / "hf"), "MOCK_API_KEY": "none"}
    found = measure(command, cwd=folder, env=environment)
    seen = tally(url)
    if (seen["requests"], seen["distinct"]) != (count, count):
        sys.exit(f"{name} sent {seen}, not {count} prompts once each")
    if not re.search(rf"\b{ACCURACY}0*\b", found.output):
        sys.exit(f"{name} did not report an accuracy of {ACCURACY}:\n{found.output}")
    return found, count / seen["seconds"]


def race(
    arguments: argparse.Namespace, names: list[str], count: int, width: int, latency: float = 0
) -> None:
    print(f"\n{count:,} prompts, concurrency {width}, latency {latency * 1000:.0f} ms\n")
    print(
        "| Harness | Whole process | CPU | Peak memory | Requests a second |\n" + "|---" * 5 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch, mock(latency) as url:
        folder = Path(scratch)
        write_prompts(folder, count)
        for number, name in enumerate(names):
            trials = []
            # Inspect takes minutes, which no cold cache affects.
            for repeat in range(1 if name == "Inspect" else arguments.repeats):
                out = folder / f"out-{number}-{repeat}"
                if command := commands(arguments, url, width, out).get(name):
                    trials.append(trial(name, command, folder, url, count))
            if trials:
                print_median(name, trials)


def ratings(data: Path, width: int, latency: float) -> tuple[Measured, float]:
    """A real task, with histories in its samples."""
    with tempfile.TemporaryDirectory() as out, mock(latency, "Answer: 4") as url:
        command = ["run", "llmrec/rating", "--data", data, "--no-baselines", "--out", out]
        command += ["--agent", f"openai:mock,base_url={url}", "--concurrency", width]
        found, seen = measure([sys.executable, "-m", "recgauge", *command]), tally(url)
    return found, seen["requests"] / seen["seconds"]


def print_median(name: str, trials: list[tuple[Measured, float]]) -> None:
    found, rate = sorted(trials, key=lambda t: t[0].seconds)[(len(trials) - 1) // 2]
    figures = f"{found.seconds:.1f} s | {found.cpu:.1f} s | {found.megabytes:,.0f} MB"
    print(f"| {name} | {figures} | {rate:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for peer in ("--lm-eval", "--inspect"):
        parser.add_argument(peer, type=lambda text: Path(text).resolve(), metavar="VENV")
    parser.add_argument("--ml-100k", type=Path, metavar="FOLDER", help="adds llmrec/rating")
    parser.add_argument("--repeats", type=int, default=3, help="the median one is shown")
    parser.add_argument("--only", choices=["peers", "latency", "growth", "help"])
    arguments = parser.parse_args()
    # Installed packages have bytecode, and a checkout should not be timed without it.
    package = Path(__file__).parents[1] / "src"
    subprocess.run([sys.executable, "-m", "compileall", "-q", package], check=True)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {time.strftime('%Y-%m-%d')}")
    if arguments.only in (None, "peers"):
        race(arguments, ["bare aiohttp", "recgauge", "lm-eval", "Inspect"], 5_000, 64)
    if arguments.only in (None, "latency"):
        race(arguments, ["bare aiohttp", "recgauge"], 10_000, 256, latency=0.2)
        if arguments.ml_100k:
            trials = [ratings(arguments.ml_100k, 256, 0.2) for _ in range(arguments.repeats)]
            print_median("recgauge on llmrec/rating", trials)
    if arguments.only in (None, "growth"):
        race(arguments, ["bare aiohttp", "recgauge", "lm-eval"], 100_000, 64)
    if arguments.only in (None, "help"):
        times = [measure([sys.executable, "-m", "recgauge", "--help"]).seconds for _ in range(9)]
        print(f"\n--help: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    main()
