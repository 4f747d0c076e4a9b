"""The authors' published queries, as requests."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from recgauge.catalogue.columns import is_placeholder
from recgauge.catalogue.conditions import Condition, having
from recgauge.catalogue.graph import graph_of
from recgauge.catalogue.words import has_phrase, plain
from recgauge.core.dataset import Dataset
from recgauge.data.readers.recbench import ATTRIBUTE_OF_RELATION, FILE_NAMES
from recgauge.suites.recbench.items import qualifying_items
from recgauge.suites.recbench.mining.conditions import identifies
from recgauge.suites.recbench.mining.interests import with_popularity_bands
from recgauge.suites.recbench.request import CONDITION_KINDS, Kind, UserRequest

NO_FLAW = "none found"
Query = dict[str, Any]


@dataclass(frozen=True)
class Release:
    """`Dataset.released["recbench"]`, in which the reader has given films and books one schema."""

    data: Dataset
    queries: dict[str, list[Query]]
    item_ids: dict[str, str]
    has_attributes: bool
    partial_catalogue: bool

    @classmethod
    def of(cls, data: Dataset) -> "Release | None":
        return cls(data, **data.released["recbench"]) if "recbench" in data.released else None

    def missing(self, kind: Kind) -> str | None:
        if kind in self.queries:
            return None
        return f"needs {' or '.join(FILE_NAMES[kind])} beside the other released files"

    def requests(self, kind: Kind, situational: bool) -> list[UserRequest]:
        records = self.queries[kind]
        if kind not in CONDITION_KINDS:
            found = [request for record in records for request in self._children(kind, record)]
            return with_popularity_bands(found, among=found)
        return [self._with_conditions(kind, r, situational) for r in records if r["labels"]]

    def notes(self, kind: Kind) -> list[str]:
        notes = []
        if kind in CONDITION_KINDS and not self.has_attributes:
            needed = "movie_info.jsonl is not beside the queries"
            if self.data.catalogue.noun == "book":
                needed = "the release has no authors or categories for its books"
            notes.append(f"CMR is null: it needs the items' attributes, and {needed}.")
        if self.partial_catalogue:
            notes.append(
                "These files come without a catalogue, so the labels stand in for one. Baselines "
                "pick among labels and score too well, and not_in_catalogue is null."
            )
        if kind == "demographics" and self.data.interaction_table:
            notes.append("The labels were mined from the same ratings that baselines learn from.")
        return notes

    def source_users(self, kind: Kind) -> dict[str, list[str]]:
        """Everyone whose history gave each record its labels, by the requests' `origin`."""
        return {_origin(kind, record): record["source_users"] for record in self.queries[kind]}

    def _ids(self, titles: list[str]) -> list[str]:
        return list(dict.fromkeys(self.item_ids[t] for t in titles if t in self.item_ids))

    def _children(self, kind: Kind, record: Query) -> Iterator[UserRequest]:
        values = record["group"] if isinstance(record["group"], list) else [record["group"]]
        profile = dict(zip(record["group_type"].split("_"), values, strict=False))
        profile = {trait: self._as_in_users(trait, v) for trait, v in profile.items() if trait}
        for place, child in enumerate(record["children"]):
            if child["query"] and child["labels"]:
                yield UserRequest(
                    id=f"{record['id']}-{place}",
                    kind=kind,
                    text=child["query"],
                    items=self._ids(child["labels"]),
                    user_id=next(iter(record["source_users"]), None),
                    profile=profile,
                    origin=_origin(kind, record),
                    shared_by=record["count"],
                    groups=profile,
                    published=child["labels"],
                    partial_catalogue=self.partial_catalogue,
                )

    def _as_in_users(self, trait: str, value: str) -> str:
        users = self.data.users
        known = self.data.memo(
            ("recbench spellings", trait),
            lambda: (
                {plain(v): v for v in users.get_column(trait).drop_nulls().unique().sort()}
                if trait in users.columns
                else {}
            ),
        )
        return known.get(plain(value), value)

    def _with_conditions(self, kind: Kind, record: Query, situational: bool) -> UserRequest:
        conditions = [_condition(*pair) for pair in record["conditions"]]
        labels = list(dict.fromkeys(record["label_ids"])) or self._ids(record["labels"])
        qualifying = qualifying_items(self.data.catalogue, conditions, labels)
        clue = next(iter(record["clues"]), None)
        request = UserRequest(
            id=str(record["id"]),
            kind=kind,
            text=record["situational"] if situational else record["direct"],
            items=labels,
            qualifying=qualifying if self.has_attributes else None,
            conditions=conditions,
            hidden=_condition(clue["relation"], clue["person"]) if clue else None,
            false_name=clue["false_name"] if clue else None,
            references=self._ids([clue["title"] for clue in record["clues"]]),
            user_id=next(iter(record["source_users"]), None),
            published=record["labels"],
            partial_catalogue=self.partial_catalogue,
        )
        groups = {
            "conditions": str(len(conditions)),
            "flaw": self._flaw(request, record) or NO_FLAW,
        }
        return request.model_copy(update={"groups": groups})

    def _flaw(self, request: UserRequest, record: Query) -> str | None:
        """The first reason why the right answer to a query cannot be worked out from its text."""
        hidden, graph = request.hidden, graph_of(self.data.catalogue)
        if any(is_placeholder(condition.value) for condition in request.conditions):
            return "placeholder as a condition"
        if self.has_attributes and graph.meeting(request.conditions).isdisjoint(request.items):
            return "no label has the stated credits"
        if hidden is None:
            return None
        if has_phrase(request.text, hidden.value):
            return "hidden name is in the request"
        titles = {clue["title"] for clue in record["clues"]}
        if titles & set(record["labels"]) or set(request.references) & set(request.items):
            return "reference is a label"
        checkable = self.has_attributes and len(request.references) == len(titles)
        if checkable and not identifies(graph, request.references, hidden):
            return "references do not single out the person"
        return None


def _condition(relation: str, value: str) -> Condition:
    return having(ATTRIBUTE_OF_RELATION.get(relation.lower(), relation.lower()), value)


def _origin(kind: Kind, record: Query) -> str:
    return f"record:{kind}/{record['id']}"
