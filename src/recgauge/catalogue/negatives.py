"""Drawing negatives: the wrong options among which a question hides its answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from recgauge.catalogue.log import Log, Mask, Rows, log_of
from recgauge.catalogue.popularity_quota import PopularityQuota
from recgauge.catalogue.rules import rules_of
from recgauge.catalogue.titles import title_groups
from recgauge.core.dataset import Dataset
from recgauge.core.seeds import row_keys, seeded_rng
from recgauge.data.splits import ordered_table

Negatives = Literal["random", "popularity", "hard"]
Numbers = NDArray[np.number]

_NOTHING = np.zeros(0, np.intp)


@dataclass(frozen=True, eq=False)
class NegativeSampler:
    """Draws from `entries`, which number items, users or values.

    No negative looks like the answer, like one to `avoid` or like another negative, so a draw may
    come out short. Its time grows with `count` and `avoid`, not with the number of entries.
    """

    entries: Rows
    """Their order settles ties in popularity."""
    groups: Rows
    """By number. Those that a reader cannot tell apart share a group."""

    def uniform(
        self, answer: int, count: int, rng: np.random.Generator, avoid: Rows = _NOTHING
    ) -> Rows:
        def within(reach: int) -> Rows:
            drawn = rng.choice(len(self.entries), min(reach, len(self.entries)), replace=False)
            return self._unlike(self.entries[drawn], answer, avoid)[:count]

        return self._enough(within, answer, count, avoid)

    def matched(
        self,
        answer: int,
        count: int,
        rng: np.random.Generator,
        popularity: Numbers,
        avoid: Rows = _NOTHING,
        rank: Callable[[int, int], int] | None = None,
    ) -> Rows:
        """The answer's neighbours in popularity. `entries` must run from the least popular.

        It falls anywhere among them: were it always in the middle, that would give it away. `rank`
        chooses how many are more popular, between the fewest and the most that can be.
        """
        if (place := self._places[answer]) < 0:
            counts, own = popularity[self.entries], popularity[answer]
            place = rng.integers(np.sum(counts < own), np.sum(counts <= own) + 1)

        def within(reach: int) -> Rows:
            near = self.entries[max(0, place - 2 * reach) : place + 2 * reach]
            near = self._unlike(near, answer, avoid)
            below = int(np.count_nonzero(self._places[near] < place))
            if rank and len(near) >= count:
                start = below - count + rank(max(0, count - below), min(count, len(near) - below))
            else:
                start = max(0, min(int(below - rng.integers(count + 1)), len(near) - count))
            return near[start : start + count]

        return self._enough(within, answer, count, avoid)

    def above(self, answer: int, drawn: Rows) -> int:
        """How many of `drawn` come after `answer` among the entries."""
        return int(np.count_nonzero(self._places[drawn] > self._places[answer]))

    def _enough(self, within: Callable[[int], Rows], answer: int, count: int, avoid: Rows) -> Rows:
        """Looks at as few entries as usually do, and again at more if lookalikes used them up."""
        reach = count + len(avoid) + int(self._places[answer] >= 0)
        if len(drawn := within(reach)) == count:
            return drawn
        return within(reach + self._lookalike_count)

    def _unlike(self, drawn: Rows, answer: int, avoid: Rows) -> Rows:
        groups = self.groups[np.concatenate([[answer], avoid, drawn])]
        first = np.sort(np.unique(groups, return_index=True)[1]) - len(avoid) - 1
        return drawn[first[first >= 0]]

    @cached_property
    def _places(self) -> Rows:
        places = np.full(len(self.groups), -1, np.int32)
        places[self.entries] = np.arange(len(self.entries), dtype=np.int32)
        return places

    @cached_property
    def _lookalike_count(self) -> int:
        return len(self.entries) - len(np.unique(self.groups[self.entries]))


class CandidateLists:
    """Hides a target among items that its user never touched, no two with the same title.

    Items without any event are never drawn: they could not be targets, so they would stand out.
    Nor are those that break a rule.
    """

    def __init__(
        self, data: Dataset, train: Dataset, matched: bool, seed: int, quota: PopularityQuota | None
    ) -> None:
        """The most popular targets always head their lists. A `quota` makes up for that."""
        self._catalogue, self._matched, self._seed = data.catalogue, matched, seed
        self._quota = quota
        # Loaded events are grouped by user already, and their order within a user is not used.
        grouped = data.interaction_table.codes("user_id").is_sorted()
        events = data.interaction_table if grouped else ordered_table(data, seed)
        self._log, self._popularity = Log.of(events, data.catalogue.ids), log_of(train).popularity
        ties = row_keys(data.items, ["item_id"], "negatives", seed).to_numpy()
        rows = np.lexsort((ties, self._popularity))
        used = rows[(self._log.popularity[rows] > 0) & rules_of(data.catalogue).allowed[rows]]
        self._sampler = NegativeSampler(used, title_groups(data.catalogue))

    def around(self, user_id: str, item_id: str, count: int) -> list[str] | None:
        """The target and `count - 1` negatives, or all that there are, shuffled.

        None where the quota has enough targets as popular as this one, or it breaks a rule.
        """
        if self._catalogue.rules.broken_by(item_id):
            return None
        rng = seeded_rng(self._seed, "candidates", user_id, item_id)
        target, ids = self._catalogue.index[item_id], self._catalogue.ids
        touched = self._log.items_of(self._log.user_index[user_id])
        if self._matched:
            quota = self._quota
            rank = quota.neediest if quota else None
            rows = self._sampler.matched(target, count - 1, rng, self._popularity, touched, rank)
            is_full = len(rows) == count - 1
            if quota and is_full and not quota.admits(self._sampler.above(target, rows)):
                return None
        else:
            rows = self._sampler.uniform(target, count - 1, rng, touched)
        return [ids[row] for row in rng.permutation(np.append(rows, target)).tolist()]


def unlike_others(groups: Rows) -> Mask:
    """The entries that are alone in their group. Those with -1 have none."""
    return (groups >= 0) & (np.bincount(groups + 1)[groups + 1] == 1)


@dataclass(frozen=True)
class OptionPool:
    """All that an option can be, for questions that each rule out much of it."""

    groups: Rows
    """Entries that a reader cannot tell apart share a number. Those with -1 cannot be shown."""
    popularity: Numbers
    allowed: Mask | None = None
    """Where the entries are items: those that break no rule, which alone can be options."""

    @cached_property
    def distinct(self) -> Mask:
        return unlike_others(self.groups)

    def lookalikes(self, entries: Mask) -> Mask:
        """`entries`, and all that look like one of them."""
        marked = np.zeros(self.groups.max() + 2, dtype=bool)
        marked[self.groups.compress(entries)] = True
        marked[-1] = False
        return entries | marked.take(self.groups)

    def draw(
        self,
        answer: int,
        wrong: Mask,
        kind: Negatives,
        count: int,
        rng: np.random.Generator,
        closeness: Callable[[], Numbers],
    ) -> list[int] | None:
        """`answer`, then `count` of the `wrong` entries. None if too few look wrong and unlike."""
        if self.allowed is not None and not self.allowed[answer]:
            return None
        not_wrong = ~wrong
        not_wrong[answer] = True
        usable = np.flatnonzero(self._drawable & ~self.lookalikes(not_wrong))
        if len(usable) < count or self.groups[answer] < 0:
            return None
        if kind == "random":
            drawn = NegativeSampler(usable, self.groups).uniform(answer, count, rng)
            return [answer, *drawn.tolist()]
        usable = rng.permutation(usable)
        if kind == "hard":
            drawn = usable[np.argsort(-closeness()[usable], kind="stable")[:count]]
        else:
            ranked = usable[np.argsort(self._ranks[usable], kind="stable")]
            sampler = NegativeSampler(ranked, self.groups)
            drawn = sampler.matched(answer, count, rng, self.popularity)
        return [answer, *rng.permutation(drawn).tolist()]

    @cached_property
    def _ranks(self) -> Rows:
        """In popularity. NumPy sorts integers of one or two bytes in linear time."""
        levels, ranks = np.unique(self.popularity, return_inverse=True)
        return ranks.astype(np.min_scalar_type(len(levels)))

    @cached_property
    def _drawable(self) -> Mask:
        """The most popular entry of each group. One that nobody chose would stand out."""
        order = np.argsort(-self.popularity, kind="stable")
        if self.allowed is not None:
            order = order[self.allowed[order]]
        chosen = np.zeros(len(self.groups), dtype=bool)
        chosen[order[np.unique(self.groups[order], return_index=True)[1]]] = True
        return chosen & (self.groups >= 0) & (self.popularity > 0)
