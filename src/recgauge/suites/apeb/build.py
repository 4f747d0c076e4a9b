"""Samples from mined or derived cases, with the query, candidates and history that are set."""

from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from recgauge.agents.baselines.reranking import DatasetWithSearches, SolvedSearch
from recgauge.catalogue.negatives import NegativeSampler
from recgauge.catalogue.rules import rules_of
from recgauge.core.catalogue import Catalogue
from recgauge.core.dataset import Dataset
from recgauge.core.question import Rank
from recgauge.core.sample import Sample, event_target
from recgauge.core.seeds import seeded_rng
from recgauge.core.task import Build, BuildContext
from recgauge.data.baskets import basket_columns, order_times
from recgauge.suites.apeb.alignment import Aligner, EmbeddingAligner, ModelAligner
from recgauge.suites.apeb.cases import CaseSet, SearchCase
from recgauge.suites.apeb.derived import derive, without_links
from recgauge.suites.apeb.history import CATEGORY_RECORDS, Histories
from recgauge.suites.apeb.mining import Thresholds, mine
from recgauge.suites.apeb.product_text import product_text
from recgauge.suites.apeb.prompts import search_prompt
from recgauge.suites.apeb.timeline import moment
from recgauge.suites.asking import ask_model

if TYPE_CHECKING:
    from recgauge.suites.apeb.task import PersonalisedSearch

LOG_HISTORY_DAYS = 60
_DERIVED = (
    "These cases are synthetic and derived: the data has no search log, so the queries were made "
    "from the purchase's category and attributes, and the candidates are its co-viewed products."
)


def build_searches(task: "PersonalisedSearch", data: Dataset, context: BuildContext) -> Build:
    derived, seed = task.cases == "derived", context.seed
    if "order_id" in basket_columns(data) and not task.follows_paper:
        data = _with_whole_orders(data)
    days = task.history_days or (None if derived else LOG_HISTORY_DAYS)
    thresholds = Thresholds(
        task.window_minutes, task.min_views, task.min_candidates, task.test_days
    )
    aligner = None if derived else _aligner(task, data.catalogue, context)

    def find_cases() -> tuple[CaseSet, Histories, Dataset]:
        if derived:
            cases = derive(data, task.min_candidates, seed)
        else:
            cases = mine(data, thresholds, seed, aligner)
        histories = Histories(data, cases, days)
        return cases, histories, _train(without_links(data) if derived else data, cases, histories)

    # All settings share the cases, except those that a model aligns as they are taken.
    key = ("apeb", derived, thresholds, days, seed)
    cases, histories, train = find_cases() if aligner else data.memo(key, find_cases)
    notes: list[str] = []
    facts: dict[str, object] = {}

    def update_notes() -> None:
        facts.update(cases.funnel.facts())
        notes[:] = [_DERIVED, str(cases.funnel)] if derived else [str(cases.funnel)]
        if isinstance(aligner, ModelAligner) and aligner.unreadable:
            notes.append(f"{aligner.unreadable:,} unreadable alignment replies counted as no.")

    def samples() -> Iterator[Sample]:
        for case in cases.test:
            update_notes()
            yield _sample(task, data.catalogue, case, histories, seed)
        update_notes()

    update_notes()
    return Build(samples(), train, notes, facts)


def _with_whole_orders(data: Dataset) -> Dataset:
    """Cases know a basket by its one time, so an order's lines are given the same."""
    events, groups = data.event_table, ["type"] * data.has("type")
    return data.memo(
        "apeb orders", lambda: data.with_events(events.with_column(order_times(events, *groups)))
    )


def _aligner(
    task: "PersonalisedSearch", catalogue: Catalogue, context: BuildContext
) -> Aligner | None:
    """None leaves alignment to words."""
    kind, _, model = task.align.partition(":")
    if not model:
        return None
    if kind == "embedding":
        return EmbeddingAligner(product_text(catalogue), model, task.similarity)
    return ModelAligner(product_text(catalogue), partial(ask_model, context, task.align))


def _train(data: Dataset, cases: CaseSet, histories: Histories) -> Dataset:
    """What baselines may learn from: everything before the first test case began."""

    @cache
    def searches(most: int) -> list[SolvedSearch]:
        # One model serves every setting, so it meets both narrow and wide histories.
        return [
            SolvedSearch(
                (case.intent, case.refined),
                histories.shown(case, "all" if at % 2 else "category", CATEGORY_RECORDS, seed=0),
                [case.purchase, *sorted(case.rivals, key=data.catalogue.ids.__getitem__)],
            )
            for at, case in enumerate(cases.training[-most:])
        ]

    events = data.event_table
    before = data.with_events(events.filter(events["time"] < moment(cases.cut)))
    return DatasetWithSearches.of(before, searches)


def _sample(
    task: "PersonalisedSearch",
    catalogue: Catalogue,
    case: SearchCase,
    histories: Histories,
    seed: int,
) -> Sample:
    purchase, products = catalogue.ids[case.purchase], product_text(catalogue)
    candidates = _candidates(task, catalogue, case, seed)
    cards = {f"P{n}": products.card(catalogue.index[item]) for n, item in enumerate(candidates, 1)}
    query = {"intent": case.intent, "refined": case.refined, "none": ""}[task.query]
    history = histories.shown(case, task.history, task.records, seed)
    user_id = histories.user_id(case)
    third = 3 * candidates.index(purchase) // len(candidates)
    groups = {"set size": _size_group(len(candidates)), "position": ("top", "middle", "end")[third]}
    groups["purchase in history"] = "yes" if histories.holds_purchase(case) else "no"
    return Sample(
        id=case.id,
        question=Rank(
            prompt=search_prompt(catalogue.noun, query, history, cards),
            # A recommender could look up the history that these settings withhold.
            user_id=None if task.history in ("none", "other", "media") else user_id,
            history=history,
            query=query,
            k=len(candidates),
            candidates=candidates,
            labels=list(cards),
            reply_tokens=400 + 6 * len(candidates),
        ),
        key={"items": [purchase], "intent_query": case.intent, "refined_query": case.refined},
        cluster=user_id,
        groups=groups,
        targets=[event_target(user_id, purchase)],
    )


def _candidates(
    task: "PersonalisedSearch", catalogue: Catalogue, case: SearchCase, seed: int
) -> list[str]:
    """Sorted by id before the shuffle, so that the order of viewing leaves no trace."""
    purchase, rivals = catalogue.ids[case.purchase], list(case.rivals)
    if task.candidates == "random":
        rng = seeded_rng(seed, "random", case.id)
        rivals = _any_product(catalogue).uniform(case.purchase, len(rivals), rng).tolist()
    listed = sorted([purchase, *(catalogue.ids[row] for row in rivals)])
    seeded_rng(seed, "order", case.id).shuffle(listed)
    if task.place != "shuffled":
        listed.sort(key=lambda item: (item == purchase) == (task.place == "last"))
    return listed


def _any_product(catalogue: Catalogue) -> NegativeSampler:
    def sampler() -> NegativeSampler:
        by_id = catalogue.items["item_id"].arg_sort().to_numpy()
        return NegativeSampler(by_id[rules_of(catalogue).allowed[by_id]], np.arange(len(catalogue)))

    return catalogue.memo("apeb negatives", sampler)


def _size_group(size: int) -> str:
    bands = {5: "2-5", 9: "6-9", 14: "10-14", 19: "15-19"}
    return next((name for most, name in bands.items() if size <= most), "20+")
