"""Recommenders that count which items go together: item-kNN and sequential rules.

Item-kNN follows Deshpande and Karypis (2004); sequential rules follow Ludewig and Jannach,
"Evaluation of Session-based Recommendation Algorithms" (2018).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recgauge.catalogue.log import Log, Rows, Scores
from recgauge.recommenders.ranking import faint_popularity

LATEST = 200
"""Items of a user that count. Pairs grow with its square, and old ones say little."""
BLOCK = 256


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each item's closest items. A history votes for them, each older item `decay` times less."""

    starts: Rows
    """Where each item's neighbours begin. In a large catalogue, most have few."""
    items: Rows
    weights: Scores
    decay: float
    fallback: Scores

    def scores(self, history: Rows, user: int | None) -> Scores:
        recent = history[::-1][:LATEST]
        counts = self.starts[recent + 1] - self.starts[recent]
        ends = counts.cumsum()
        places = np.arange(counts.sum()) + np.repeat(self.starts[recent + 1] - ends, counts)
        votes = self.weights[places] * np.repeat(self.decay ** np.arange(len(recent)), counts)
        return np.bincount(self.items[places], votes, len(self.fallback)) + self.fallback


def item_knn(log: Log, neighbours: int, shrink: float, decay: float) -> Neighbours:
    """Cosine similarity between items' sets of users, shrunk where these are few."""
    by_user = log.where(log.later_events() < LATEST).matrix()
    by_user.data[:] = 1
    by_item = by_user.T.tocsr()
    norms = np.sqrt(np.diff(by_item.indptr))

    def similarities() -> Iterator[sparse.csr_array]:
        for start in range(0, log.item_count, BLOCK):
            block = by_item[start : start + BLOCK] @ by_user
            own = np.repeat(norms[start : start + BLOCK], np.diff(block.indptr))
            block.data = block.data / (own * norms[block.indices] + shrink)
            yield block

    return _closest(similarities(), log, neighbours, decay)


def sequential_rules(log: Log, neighbours: int, window: int, decay: float) -> Neighbours:
    """How often one item follows another within `window` steps, each time worth 1 / distance."""
    shape = (log.item_count, log.item_count)
    follows = sparse.csr_array(shape, dtype=np.float32)
    for distance in range(1, window + 1):
        same_user = log.users[distance:] == log.users[:-distance]
        pairs = (log.items[:-distance][same_user], log.items[distance:][same_user])
        worth = np.full(len(pairs[0]), 1 / distance, np.float32)
        follows = follows + sparse.csr_array((worth, pairs), shape=shape)
    # As shares, so that a popular item's many rules do not drown those of the latest item.
    shares = sparse.diags_array(1 / np.sqrt(log.popularity + 1), dtype=np.float32) @ follows
    return _closest([shares.tocsr()], log, neighbours, decay)


def _closest(blocks: Iterable[sparse.csr_array], log: Log, count: int, decay: float) -> Neighbours:
    count = min(count, log.item_count)
    starts = np.zeros(log.item_count + 1, np.int64)
    # Room that is never written to takes no memory.
    items = np.empty(log.item_count * count, np.int32)
    weights = np.empty(log.item_count * count, np.float32)
    item = used = 0
    for block in blocks:
        for start, end in zip(block.indptr[:-1], block.indptr[1:], strict=True):
            others, values = block.indices[start:end], block.data[start:end]
            keep = others != item
            if len(values) > count:
                keep &= values >= np.partition(values, -count)[-count]
            others, values = others[keep], values[keep]
            kept = np.lexsort((others, -values))[:count]
            room = slice(used, used + len(kept))
            items[room], weights[room] = others[kept], values[kept]
            item, used = item + 1, room.stop
            starts[item] = used
    return Neighbours(starts, items[:used], weights[:used], decay, faint_popularity(log))
