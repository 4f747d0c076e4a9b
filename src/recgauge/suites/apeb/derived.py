"""Synthetic cases from purchases without a search log, such as Amazon's review data.

The purchase, the history and the co-viewed products are real. The queries are made up.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from recgauge.catalogue.rules import rules_of
from recgauge.core.catalogue import LINK_COLUMNS
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.seeds import seeded_rng
from recgauge.suites.apeb.cases import (
    CaseSet,
    Funnel,
    SearchCase,
    case_id,
    distinct_orders,
    rule_filter,
    shuffled,
)
from recgauge.suites.apeb.product_text import ProductText, product_text
from recgauge.suites.apeb.timeline import Timeline, make_timeline, normalised

TEST_SHARE = 0.1
MOST_ORDERS = 50_000
"""For testing, and again for training: the latest are taken."""
CANDIDATES = 14
"""At most. It is the paper's mean."""


def derive(data: Dataset, min_candidates: int, seed: int) -> CaseSet:
    """The latest tenth of the purchases are tested, and those before them are for training."""
    timeline = make_timeline(data, data.interaction_table)
    orders = distinct_orders(timeline, np.arange(len(timeline.users)))
    orders = orders.sort("time", maintain_order=True)
    tested = min(MOST_ORDERS, max(1, round(TEST_SHARE * orders.height)))
    cut = orders["time"][-tested]
    recent = shuffled(orders.filter(pl.col("time") >= cut), timeline, seed).head(MOST_ORDERS)
    earlier = orders.filter(pl.col("time") < cut).tail(min(MOST_ORDERS, recent.height))
    funnel = Funnel(
        recent.height + earlier.height,
        {
            **rule_filter(data.catalogue),
            "no_history": "with no earlier purchase",
            "no_query": "of a product without a category or a text attribute",
            "few_candidates": f"with fewer than {min_candidates} candidates",
        },
    )

    def cases(orders: pl.DataFrame) -> list[SearchCase]:
        return list(_cases(data, timeline, orders, min_candidates, seed, funnel.removed))

    test, training = cases(recent), cases(earlier)
    funnel.test, funnel.training = len(test), len(training)
    if not test:
        raise Unsupported(f"has no search log, and no purchase makes a derived case. {funnel}")
    return CaseSet(timeline, test, training, cut, funnel, test)


def without_links(data: Dataset) -> Dataset:
    """The purchase is the candidate that links to all the others, so no agent may see links."""
    items = data.items.drop(LINK_COLUMNS, strict=False)
    return data.changed(catalogue=replace(data.catalogue, items=items))


def _cases(
    data: Dataset,
    timeline: Timeline,
    orders: pl.DataFrame,
    min_candidates: int,
    seed: int,
    removed: dict[str, int],
) -> Iterator[SearchCase]:
    catalogue, products = data.catalogue, product_text(data.catalogue)
    allowed = rules_of(catalogue).allowed
    for row, user, time, nth in orders.iter_rows():
        purchase = int(timeline.items[row])
        first = timeline.starts[user]
        if not allowed[purchase]:
            removed["breaks_rule"] += 1
            continue
        if timeline.time[first] == time:
            removed["no_history"] += 1
            continue
        if not (queries := _queries(products, purchase)):
            removed["no_query"] += 1
            continue
        # A product that the user bought as well is no rival.
        owned = set(timeline.items[first : timeline.row_at(user, time + 1)].tolist())
        linked = sorted(set(catalogue.record(catalogue.ids[purchase])["also_viewed"] or ()))
        rivals = [catalogue.index[item] for item in linked if item in catalogue]
        rivals = [item for item in rivals if item not in owned and allowed[item]]
        if len(rivals) + 1 < min_candidates:
            removed["few_candidates"] += 1
            continue
        name = case_id(timeline, row, nth)
        if len(rivals) >= (most := max(CANDIDATES, min_candidates)):
            rivals = seeded_rng(seed, "rivals", name).permutation(rivals)[: most - 1].tolist()
        yield SearchCase(name, user, time, time, *queries, purchase, tuple(rivals))


def _queries(products: ProductText, item: int) -> tuple[str, str] | None:
    """The narrowest category, and the same after the values of up to two attributes."""
    path, askable = products.paths[item], products.catalogue.askable
    details = [values[0] for name, values in products.values(item).items() if name in askable][:2]
    if not path or not details or "category" not in askable:
        return None
    return normalised(path[-1]), normalised(" ".join([*details, path[-1]]))
