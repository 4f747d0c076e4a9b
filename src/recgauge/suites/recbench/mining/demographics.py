"""Demographic requests: the items typical of a group, asked for by one of its members."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, combinations

import polars as pl

from recgauge.catalogue.columns import is_placeholder
from recgauge.catalogue.conditions import Condition
from recgauge.catalogue.editions import works_of
from recgauge.catalogue.graph import ItemGraph, graph_of
from recgauge.core.dataset import Dataset
from recgauge.core.seeds import derive_seed
from recgauge.data.traits import MOST_TRAITS, traits_of
from recgauge.suites.recbench.items import theme_field, titles_of
from recgauge.suites.recbench.mining.split import Side
from recgauge.suites.recbench.request import UserRequest, request_id

GROUPS_PER_KIND = 10
SMALLEST_GROUP = 10
TYPICAL_ITEMS = 10


def demographic_requests(data: Dataset, side: Side) -> list[UserRequest]:
    """For each group, one open request and one for each theme among its typical items."""
    graph = graph_of(data.catalogue)
    events = data.interaction_table
    titled = pl.Series(list(titles_of(data.catalogue)), dtype=pl.String)
    events = events.filter(side.owns(events) & events.is_in("item_id", titled))
    seen = events.one_per_pair().select("user_id", "item_id")
    rarity = seen.group_by("item_id").agg(idf=(len(side.users) / pl.len()).log())
    requests = []
    for profile, members in _groups(side.rows(traits_of(data))):
        origin = "group:" + ", ".join(f"{trait}={value}" for trait, value in profile.items())
        # Groups of one trait are always tested, so that the breakdowns cover every age and gender.
        if not (side.test if len(profile) == 1 else side.has(origin)):
            continue
        theirs = seen.join(members, on="user_id", how="semi")
        typical = works_of(data.catalogue).distinct(_typical(theirs, rarity))
        for theme, labels in _themes(graph, typical):
            pair = theme and (theme.field, theme.value)
            # Stored requests drew their asker with the theme spelt like this.
            spelt = pair and "Condition(attribute={!r}, value={!r})".format(*pair)
            requests.append(
                UserRequest(
                    id=request_id(origin, *pair or ()),
                    kind="demographics",
                    items=labels,
                    theme=theme,
                    user_id=min(members["user_id"], key=lambda u: derive_seed(origin, spelt, u)),
                    profile=profile,
                    origin=origin,
                    groups=profile,
                )
            )
    return sorted(requests, key=lambda request: derive_seed(side.seed, request.id))


def _groups(users: pl.DataFrame) -> Iterator[tuple[dict[str, str], pl.DataFrame]]:
    """The largest groups for each trait, each pair of traits and all three."""
    traits = users.columns[1:]
    for names in chain.from_iterable(combinations(traits, n) for n in range(1, MOST_TRAITS + 1)):
        parts = users.drop_nulls(names).partition_by(names, as_dict=True)
        known = [values for values in parts if not any(map(is_placeholder, values))]
        largest = sorted((-parts[values].height, values) for values in known)
        for _, values in largest[:GROUPS_PER_KIND]:
            if parts[values].height >= SMALLEST_GROUP:
                yield dict(zip(names, values, strict=True)), parts[values].select("user_id")


def _typical(seen: pl.DataFrame, rarity: pl.DataFrame) -> list[str]:
    """By TF-IDF: how many of the group had the item, times log(all users / all who had it)."""
    counts = seen.group_by("item_id").len().filter(pl.col("len") > 1).join(rarity, on="item_id")
    ranked = counts.sort(-pl.col("idf") * pl.col("len"), "item_id")
    return ranked["item_id"].head(TYPICAL_ITEMS).to_list()


def _themes(graph: ItemGraph, typical: list[str]) -> Iterator[tuple[Condition | None, list[str]]]:
    if typical:
        yield None, typical
    field = theme_field(graph.catalogue)
    counts = Counter(chain.from_iterable(map(graph.edges, typical)))
    for theme, count in sorted(counts.items()):
        if theme.field == field and count > 1 and theme in graph.telling:
            yield theme, [item for item in typical if item in graph.holders(theme)]
