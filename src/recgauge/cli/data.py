"""`recgauge data`: look at a data set, describe your own, or download a public one."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recgauge.cli import arguments as arg
from recgauge.cli.output import print_all, print_json, print_line, say
from recgauge.core.errors import InputError
from recgauge.core.text import plain

if TYPE_CHECKING:
    from rich.console import RenderableType

app = typer.Typer(
    help="Look at a data set, describe your own, or download one.", no_args_is_help=True
)


@app.command()
def info(
    data: Annotated[
        str, typer.Argument(help="A folder, a file, a dataset.toml, a public set's name, or demo.")
    ] = "demo",
    json: arg.Json = False,
) -> None:
    """Show counts, what was dropped and why, and which tasks the data supports."""
    from recgauge.data import load_data
    from recgauge.data.summary import summarise
    from recgauge.runs.planning import why_unsupported

    dataset = load_data(data)
    reasons = why_unsupported(dataset)
    summary = summarise(dataset) | {
        "supported": [task for task, reason in reasons.items() if reason is None],
        "skipped": [{"task": task, "reason": reason} for task, reason in reasons.items() if reason],
    }
    if json:
        print_json(summary)
    else:
        print_all(_described(summary))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The folder that holds your tables.")],
) -> None:
    """Write a dataset.toml with what the folder seems to hold, and every open question."""
    from recgauge.data import load_data
    from recgauge.data.tables.manifest_draft import write_manifest

    path = write_manifest(folder)
    print_line(f"Wrote {path}")
    try:
        dataset = load_data(path)
    except InputError as error:
        say(str(error), "yellow")
    else:
        items, events = dataset.items.height, len(dataset.event_table)
        print_line(f"It reads {items:,} items and {events:,} events.")
    print_line(f"Check it, then run: recgauge data info {folder}")


@app.command()
def fetch(
    name: Annotated[
        str | None, typer.Argument(help="A public set, or tmdb. Leave it out to list them.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="tmdb: the folder to write.")] = None,
    released_after: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="tmdb: only films since this day.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="tmdb: the most films.")] = 1000,
    min_votes: Annotated[int, typer.Option(min=0, help="tmdb: the fewest votes.")] = 10,
    region: Annotated[str, typer.Option(help="tmdb: the country of services and ratings.")] = "US",
) -> None:
    """Download a public data set once, or a fresh film catalogue from TMDB."""
    from recgauge.data import downloading

    if name is None:
        print_all(_public_sets())
    elif name.lower() == "tmdb":
        from recgauge.data.tmdb import fetch_tmdb

        if out is None or released_after is None:
            raise InputError("Give both, as in: --out data/films --released-after 2025-06-01")
        day = released_after.date()
        count = fetch_tmdb(out, day, limit=limit, min_votes=min_votes, region=region)
        print_line(f"Wrote {count:,} films. Use them with: --data {out}")
    elif out or released_after:
        raise InputError(
            f"--out and --released-after are for tmdb. {downloading.CACHE_VARIABLE} sets the "
            "folder of other downloads."
        )
    else:
        folder = downloading.fetch(name).parent
        print_line(f"It is in {folder}. Use it with: --data {name}")


def _described(summary: dict[str, Any]) -> list["RenderableType"]:
    counts = [f"{summary[n]:,} {n}" for n in ("items", "users", "events")]
    counts += [f"{summary['media']:,} media"] if summary["media"] else []
    label = " (synthetic)" if summary["synthetic"] else ""
    facts = [("attributes", ", ".join(f"{n} ({k})" for n, k in summary["attributes"].items()))]
    facts.append(("event types", ", ".join(f"{n:,} {t}" for t, n in summary["types"].items())))
    if summary["rating_scale"]:
        facts.append(("ratings", "{:g} to {:g}".format(*summary["rating_scale"])))
    facts += [("period", " to ".join(summary["period"] or ())), ("one item is a", summary["noun"])]
    facts.append(("credit", summary["credit"]))
    reasons: dict[str, list[str]] = {}
    for entry in summary["skipped"]:
        reasons.setdefault(entry["reason"], []).append(entry["task"])
    cleaning = [(f"{count:>9,}", what) for what, count in summary["cleaning"].items()]
    private = _shared(summary, "private")
    return [
        plain(f"{summary['name']}{label}: {', '.join(counts)}", "bold"),
        _grid([fact for fact in facts if fact[1]]),
        *_headed("Columns that reach an agent", _grid(_shared(summary, "ask", "show"))),
        *(_headed("Private columns, which reach none", _grid(private)) if private else ()),
        *_headed("Rules", _grid(_rules(summary))),
        *_headed("Cleaning", _grid(cleaning) if cleaning else plain("  Nothing was dropped.")),
        *_headed("Supported tasks", _grid(_by_suite(summary["supported"]))),
        *_headed(
            "Skipped tasks",
            _grid([("\n".join(t), why) for why, t in reasons.items()])
            if reasons
            else plain("  None."),
        ),
    ]


def _rules(summary: dict[str, Any]) -> list[tuple[str, str]]:
    rules, rows = summary["rules"], []
    for rule in rules["own"]:
        unseen = "; it reads a private column" * rule["private"]
        rows.append((rule["name"], f"{rule['sql']} (broken by {rule['broken_by']:,}{unseen})"))
    if rows:
        rows.append(
            ("all of them", f"met by {rules['allowed_items']:,} of {summary['items']:,} items")
        )
    currency = rules["currency"] or 'dollars, unless dataset.toml has currency = "..."'
    repeats = "" if rules["allows_repeats"] else "already_bought, "
    return [*rows, ("built in", f"invented, {repeats}price (in {currency})")]


def _shared(summary: dict[str, Any], *roles: str) -> list[tuple[str, str]]:
    labels = {("items", "ask"): "items, asked for", ("items", "show"): "items, only shown"}
    return [
        (labels.get((table, role), table), ", ".join(columns[role]))
        for table, columns in summary["sharing"].items()
        for role in roles
        if columns[role]
    ]


def _by_suite(tasks: list[str]) -> list[tuple[str, str]]:
    suites: dict[str, list[str]] = {}
    for task in tasks:
        suites.setdefault(task.partition("/")[0], []).append(task)
    return [(suite, ", ".join(names)) for suite, names in suites.items()] or [("", "None.")]


def _public_sets() -> list["RenderableType"]:
    from recgauge.data.public_sets import PUBLIC_SETS

    groups: dict[str, list[str]] = {}
    for name in PUBLIC_SETS:
        if name.startswith("amazon-"):
            groups.setdefault(f"amazon-CATEGORY{name[-5:]}", []).append(name[7:-5])
        else:
            groups.setdefault("MovieLens" if name.startswith("ml-") else "benchmarks", []).append(
                name
            )
    rows = [(group, ", ".join(members)) for group, members in groups.items()]
    return [_grid(rows), plain("\nFor example: recgauge data fetch amazon-beauty-2014")]


def _headed(heading: str, body: "RenderableType") -> list["RenderableType"]:
    return [plain(f"\n{heading}", "bold"), body]


def _grid(rows: list[tuple[str, str]]) -> "RenderableType":
    from rich.table import Table

    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for left, right in rows:
        table.add_row(plain(left, "dim"), plain(right))
    return table
