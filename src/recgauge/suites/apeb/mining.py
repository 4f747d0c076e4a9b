"""Cases from a shop's own log: searches that took effort and ended in an order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from recgauge.catalogue.log import Mask
from recgauge.catalogue.rules import rules_of
from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.suites.apeb.alignment import Aligner, WordAligner
from recgauge.suites.apeb.cases import (
    CaseSet,
    Funnel,
    SearchCase,
    case_id,
    distinct_orders,
    rule_filter,
    shuffled,
)
from recgauge.suites.apeb.product_text import product_text
from recgauge.suites.apeb.timeline import (
    DAY,
    LIVE,
    MINUTE,
    ORDER,
    SEARCH,
    VIDEO,
    VIEW,
    Timeline,
    make_timeline,
    normalised,
)

FEWEST_TRAINING_CASES = 100
"""Fewer teach a baseline nothing, so they are tested instead of being set aside."""
_BATCH = 32


@dataclass(frozen=True)
class Thresholds:
    window_minutes: float
    min_views: int
    min_candidates: int
    test_days: float

    def reasons(self) -> dict[str, str]:
        return {
            "no_search": f"with no search in the {self.window_minutes:g} minutes before",
            "one_query": "with fewer than 2 distinct queries",
            "few_views": f"with fewer than {self.min_views} products and media viewed",
            "unaligned_queries": "that fit none of the queries",
            "unaligned_products": "that fit none of the other products viewed",
            "same_query": "whose intent and refined queries are the same",
            "few_candidates": f"with fewer than {self.min_candidates} candidates",
        }


@dataclass(frozen=True, slots=True)
class _SearchSession:
    id: str
    user: int
    start: int
    end: int
    queries: list[int]
    purchase: int
    rivals: tuple[int, ...]


def mine(data: Dataset, thresholds: Thresholds, seed: int, aligner: Aligner | None) -> CaseSet:
    """Words align the training cases. Another `aligner` sees only the test sessions taken."""
    timeline = data.memo("apeb timeline", lambda: make_timeline(data, data.event_table))
    if not (timeline.time % DAY).any():
        raise Unsupported("needs times of day in the 'time' column, which holds only dates")
    orders = _orders(timeline, round(thresholds.window_minutes * MINUTE))
    funnel = Funnel(orders.height, thresholds.reasons() | rule_filter(data.catalogue))
    funnel.removed["no_search"] = orders["first_row"].null_count()
    orders = orders.drop_nulls("first_row")
    by_words = WordAligner(product_text(data.catalogue))
    filters = _SessionFilter(timeline, thresholds, rules_of(data.catalogue).allowed)

    is_recent = pl.col("time") > pl.col("time").max() - round(thresholds.test_days * DAY)
    removed = dict(funnel.removed)
    earlier = list(filters.cases(orders.filter(~is_recent), by_words, removed))
    if len(earlier) >= FEWEST_TRAINING_CASES:
        orders, funnel.removed, funnel.training = orders.filter(is_recent), removed, len(earlier)
    else:
        earlier = []
    orders = shuffled(orders, timeline, seed)

    def tested() -> Iterator[SearchCase]:
        for case in filters.cases(orders, aligner or by_words, funnel.removed):
            funnel.test += 1
            yield case

    test = tested() if aligner else iter(peers := list(tested()))
    if (first := next(test, None)) is None:
        raise Unsupported(f"has no search session that makes a case. {funnel}")
    if aligner:
        peers = list(filters.cases(orders, by_words, dict(removed))) or [first]
        cut = int(timeline.time[orders["first_row"].to_numpy()].min())
    else:
        cut = min(case.start for case in peers)
    training = sorted((case for case in earlier if case.end < cut), key=lambda case: case.end)
    return CaseSet(
        timeline, chain([first], test) if aligner else peers, training, cut, funnel, peers
    )


def _orders(timeline: Timeline, window: int) -> pl.DataFrame:
    """Each order with `first_row`: its earliest search in the window and after the last basket."""
    rows = np.flatnonzero((timeline.type == ORDER) & (timeline.items >= 0))
    orders = distinct_orders(timeline, rows)
    same_user = pl.col("user").shift() == pl.col("user")
    previous = pl.when(pl.col("nth") == 0).then(
        pl.when(same_user).then(pl.col("time").shift() + 1).otherwise(pl.col("time") - window)
    )
    opens = pl.max_horizontal(previous.forward_fill(), pl.col("time") - window)

    has_words = np.array([*map(bool, timeline.queries), False])
    rows = np.flatnonzero((timeline.type == SEARCH) & has_words[timeline.columns["query"]])
    searches = pl.DataFrame(
        {"first_row": rows, "user": timeline.users[rows], "start": timeline.time[rows]}
    )
    joined = orders.with_columns(opens=opens).join_asof(
        searches,
        left_on="opens",
        right_on="start",
        by="user",
        strategy="forward",
        check_sortedness=False,
    )
    first_row = pl.when(pl.col("first_row") < pl.col("row")).then("first_row")
    return joined.select("row", "user", "time", "nth", first_row.alias("first_row"))


class _SessionFilter:
    def __init__(self, timeline: Timeline, thresholds: Thresholds, allowed: Mask) -> None:
        self._allowed = allowed
        self._timeline = timeline
        self._thresholds = thresholds
        self._normalised = [*map(normalised, timeline.queries), ""]

    def cases(
        self, orders: pl.DataFrame, aligner: Aligner, removed: dict[str, int]
    ) -> Iterator[SearchCase]:
        """The orders that pass every filter. The rest are counted in `removed`."""
        sessions = self._sessions_with_effort(orders, removed)
        texts = self._timeline.queries
        while batch := list(islice(sessions, _BATCH)):
            asked = [(texts[query], s.purchase) for s in batch for query in s.queries]
            asked = list(dict.fromkeys(asked))
            fits = dict(zip(asked, aligner.fits_queries(asked), strict=True))
            intents = [[q for q in s.queries if fits[texts[q], s.purchase]] for s in batch]
            aligned = [(s, found[0]) for s, found in zip(batch, intents, strict=True) if found]
            removed["unaligned_queries"] += len(batch) - len(aligned)
            explored = aligner.fits_products([(s.rivals, s.purchase) for s, _ in aligned])
            for (s, intent), fits_products in zip(aligned, explored, strict=True):
                refined = s.queries[-1]
                if s.rivals and not fits_products:
                    removed["unaligned_products"] += 1
                elif self._normalised[intent] == self._normalised[refined]:
                    removed["same_query"] += 1
                elif len(s.rivals) + 1 < self._thresholds.min_candidates:
                    removed["few_candidates"] += 1
                else:
                    queries = texts[intent], texts[refined]
                    yield SearchCase(s.id, s.user, s.start, s.end, *queries, s.purchase, s.rivals)

    def _sessions_with_effort(
        self, orders: pl.DataFrame, removed: dict[str, int]
    ) -> Iterator[_SearchSession]:
        timeline = self._timeline
        for row, user, end, nth, first_row in orders.iter_rows():
            rows = slice(first_row, timeline.row_at(user, end + 1))
            queries, viewed, media, bought = [], set(), set(), set()
            events = timeline.events(rows, "type", "query", "media")
            for at, (item, kind, query, clip) in enumerate(events):
                if kind == SEARCH and self._normalised[query]:
                    queries.append(query)
                elif kind == VIEW and item >= 0:
                    viewed.add(item)
                elif kind in (VIDEO, LIVE):
                    # A clip without an id cannot be told from another, so each one counts.
                    media.add(clip if clip >= 0 else -1 - at)
                elif kind == ORDER:
                    bought.add(item)
            if len({self._normalised[query] for query in queries}) < 2:
                removed["one_query"] += 1
            elif len(viewed) + len(media) < self._thresholds.min_views:
                removed["few_views"] += 1
            elif not self._allowed[timeline.items[row]]:
                removed["breaks_rule"] += 1
            else:
                rivals = tuple(item for item in sorted(viewed - bought) if self._allowed[item])
                start, purchase = int(timeline.time[first_row]), int(timeline.items[row])
                yield _SearchSession(
                    case_id(timeline, row, nth), user, start, end, queries, purchase, rivals
                )
