"""The audit's probe for having memorised a data set: completing its records from their ids."""

import re

import polars as pl

from recgauge.core.dataset import Dataset
from recgauge.core.errors import Unsupported
from recgauge.core.question import Prompt, Rank
from recgauge.core.sample import Sample
from recgauge.core.seeds import seeded_rng
from recgauge.core.task import Build, BuildContext
from recgauge.suites.shapes import RankTask

_SHOWN = 3
_WORD = re.compile(r"\d+|[^\W\d_]{3,}")


class RecordCompletion(RankTask):
    """Name the item that has a given id. Nothing but memory of the file links the two."""

    name = "audit/records"
    cutoffs = (1,)
    baselines = ()

    def build(self, data: Dataset, context: BuildContext) -> Build:
        data.require(items=("title",))
        titled = data.items.drop_nulls("title")
        ids = titled.sort(pl.col("item_id").str.len_chars(), "item_id")["item_id"].to_list()
        labels = data.catalogue.labels
        task = (
            f"These are consecutive records of the {data.name} data set, each an id and a title. "
            "Complete the last record from memory. Reply with its title alone."
        )

        def sample(row: int) -> Sample:
            records = [f"{item}: {labels[item]}" for item in ids[max(0, row - _SHOWN) : row]]
            prompt = Prompt(parts={"task": task, "item": "\n".join([*records, f"{ids[row]}:"])})
            return Sample(id=ids[row], question=Rank(prompt=prompt, k=1), key={"items": [ids[row]]})

        rows = [row for row, item in enumerate(ids) if not _hints_at(item, labels[item])]
        if len(rows) < len(ids) / 2:
            raise Unsupported("the ids spell out the titles, so completing them needs no memory")
        order = seeded_rng(context.seed, "records").permutation(rows)
        return Build(
            (sample(int(row)) for row in order), data.with_events(data.event_table.clear())
        )


def _hints_at(item_id: str, title: str) -> bool:
    """Such as `blue-mug` for "Blue Mug", or `p017` for "Product 17"."""

    def words(text: str) -> set[str]:
        return {word.lstrip("0") for word in _WORD.findall(text.casefold())}

    return not words(item_id).isdisjoint(words(title))
