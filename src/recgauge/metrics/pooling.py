"""From the scores of attempts to one number with a clustered 95% interval.

Every metric is reduced to its value and each sample's influence on it (the delta method).
Influences add up within a cluster, and subtract between two agents, so one variance formula serves
intervals, paired tests and summaries. Nothing is resampled, so every interval is repeatable.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recgauge.core.record import Record
from recgauge.core.score import Metric
from recgauge.metrics import exposure

Floats = NDArray[np.float64]
TALLIED_POOLS = ("bleu", "bleu_paper", "distinct", "agreement", "quantile", "coverage", "gini")
NEGLIGIBLE = 1e-12
"""Anything smaller is the rounding of floats."""


class Estimate(Record):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The samples on which the metric is defined."""


@dataclass(frozen=True)
class Pooled:
    value: float
    samples: pl.DataFrame
    """`sample`, `cluster` and `influence`; the influences sum to 0."""
    interval: tuple[float, float] | None = None
    """For a pool that has a better one than its influences give."""
    span: float | None = None
    """How far the value can range with so few samples, where that is less than its bounds say."""


@dataclass(frozen=True)
class Spread:
    error: float
    """The standard error, or NaN with a single cluster."""
    freedom: float
    clusters: int

    def critical(self, alpha: float = 0.05) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - alpha / 2))


def column_of(metric: Metric) -> str:
    """The column of a score table that feeds `metric`."""
    kind = "tally" if metric.pool in TALLIED_POOLS else "value"
    return f"{kind}:{metric.source or metric.name}"


def pool(metric: Metric, scores: pl.DataFrame) -> Pooled | None:
    """Pool a table with a row per attempt: `sample`, `cluster` and `column_of(metric)`."""
    scores = scores.select("sample", "cluster", score=column_of(metric)).drop_nulls("score")
    if scores.is_empty():
        return None
    if metric.pool in ("bleu", "bleu_paper"):
        return _pool_bleu(metric, scores)
    if metric.pool == "quantile":
        return _pool_quantile(metric.k / 100, scores)
    if metric.pool in ("coverage", "gini"):
        return _pool_lists(metric, scores)
    samples = _sample_values(metric, scores)
    if samples is None:
        return None
    values = samples["score"].to_numpy()
    value = float(values.mean())
    influence = (values - value) / len(values) if np.ptp(values) else np.zeros(len(values))
    if metric.pool == "rms":
        value = math.sqrt(value)
        influence = influence / (2 * value) if value else influence
    return Pooled(value, samples.select("sample", "cluster", influence=influence))


def _sample_values(metric: Metric, scores: pl.DataFrame) -> pl.DataFrame | None:
    score = pl.col("score")
    if metric.pool == "agreement":
        cases = scores.group_by(score.list.get(0).alias("case"), maintain_order=True).agg(
            pl.first("sample", "cluster"),
            score=(score.list.get(1).n_unique() == 1).cast(pl.Float64),
            asked=pl.col("sample").n_unique(),
        )
        # A case that --limit cut short would agree with itself too easily.
        whole = cases.filter(pl.col("asked") == pl.max("asked"), pl.col("asked") > 1)
        return whole if whole.height else None
    if metric.pool == "distinct":
        scores = scores.with_columns(score=1 / pl.len().over(score.list.get(0)))
    by_sample = scores.group_by("sample", "cluster", maintain_order=True)
    if metric.pool not in ("pass", "pass_paper"):
        value = score**2 if metric.pool == "rms" else score
        if scores["sample"].n_unique() == scores.height:  # Grouping would take far more memory.
            return scores.with_columns(value.cast(pl.Float64))
        return by_sample.agg(value.mean())
    counts = by_sample.agg(trials=pl.len(), passed=(score >= 1).sum())
    trials, passed = counts["trials"].to_list(), counts["passed"].to_list()
    if (min if metric.pool == "pass" else max)(trials) < metric.k:
        return None
    chances = [
        math.comb(c, metric.k) / max(1, math.comb(n, metric.k))
        for n, c in zip(trials, passed, strict=True)
    ]
    return counts.with_columns(score=pl.Series(chances))


def _pool_bleu(metric: Metric, scores: pl.DataFrame) -> Pooled:
    from recgauge.metrics.text import corpus_bleu, corpus_bleu_paper

    bleu: Callable[..., Floats] = corpus_bleu if metric.pool == "bleu" else corpus_bleu_paper
    tallies = np.array(scores["score"].to_list(), dtype=np.float64)
    totals = tallies.sum(axis=0)
    steps = np.diag(totals * 1e-6)
    change = bleu(totals + steps, metric.k) - bleu(totals - steps, metric.k)
    gradient = np.divide(change, 2e-6 * totals, out=np.zeros_like(totals), where=totals > 0)
    attempts = scores.with_columns(influence=(tallies - tallies.mean(axis=0)) @ gradient)
    samples = attempts.group_by("sample", "cluster", maintain_order=True).agg(pl.sum("influence"))
    return Pooled(float(bleu(totals, metric.k)), samples)


def _pool_quantile(share: float, scores: pl.DataFrame) -> Pooled | None:
    """Woodruff's method: an interval for the share of values below, mapped back to values."""
    scores = scores.filter(pl.col("score").list.len() > 0).explode("score")
    if scores.is_empty():
        return None
    values = scores["score"].to_numpy()
    value = float(np.quantile(values, share))
    above = values > value
    samples = (
        scores.with_columns(influence=(above - above.mean()) / len(values))
        .group_by("sample", "cluster", maintain_order=True)
        .agg(pl.sum("influence"))
    )
    found = spread(samples)
    if math.isnan(found.error):
        return Pooled(value, samples)
    # Ties can hide the spread, which is never taken as less than that of independent values.
    error = max(found.error, math.sqrt(share * (1 - share) / len(values)))
    least, most = _wilson(share, replace(found, error=error), 1)
    low = float(np.quantile(values, least, method="lower"))
    high = float(np.quantile(values, most, method="higher"))
    slope = (high - low) / (most - least)
    return Pooled(value, samples.with_columns(pl.col("influence") * slope), (low, high))


def _pool_lists(metric: Metric, scores: pl.DataFrame) -> Pooled:
    """Each trial is measured alone, or more trials would cover more. Influences are a jackknife."""
    measure = exposure.coverage if metric.pool == "coverage" else exposure.gini
    scores = scores.with_columns(
        trial=pl.int_range(pl.len()).over("sample"),
        trials=pl.len().over("sample"),
        number=pl.col("cluster").rank("dense").cast(pl.Int64) - 1,
    ).filter(pl.col("trial") < pl.min("trials"))
    samples, size = scores.filter(trial=0), int(scores["score"][0][0])
    numbers = samples["number"].to_numpy()
    sizes = np.bincount(numbers)
    values, changes = [], []
    for trial in scores.partition_by("trial"):
        lists = trial["score"].list.slice(1)
        owners = np.repeat(trial["number"].to_numpy(), lists.list.len().to_numpy())
        items = lists.explode().drop_nulls().cast(pl.Int64).to_numpy()
        pairs, times = np.unique(owners * size + items, return_counts=True)
        value, without = measure(
            exposure.Exposure(pairs // size, pairs % size, times, len(sizes), size)
        )
        values.append(value)
        changes.append(value - without)
    value, influence = float(np.mean(values)), (np.mean(changes, axis=0) / sizes)[numbers]
    samples = samples.select("sample", "cluster", influence=influence - influence.mean())
    found, interval = spread(samples), None
    if not math.isnan(found.error):
        # Lists that never differ do not prove that other users would see no other item.
        reach = found.critical() * math.hypot(found.error, 1 / size)
        interval = max(0.0, value - reach), min(1.0, value + reach)
    places = samples.height * max(1, int(scores["score"].list.len().to_numpy().max()) - 1)
    return Pooled(value, samples, interval, span=min(1.0, places / size))


def spread(samples: pl.DataFrame) -> Spread:
    """The cluster-robust (CR2) standard error, with fewer degrees of freedom for uneven sizes."""
    if samples["cluster"].n_unique() == samples.height:
        clusters = samples.with_columns(len=1)
    else:
        by_cluster = samples.group_by("cluster", maintain_order=True)
        clusters = by_cluster.agg(pl.sum("influence"), pl.len())
    if clusters.height < 2:
        return Spread(math.nan, 1.0, clusters.height)
    shares = clusters["len"].to_numpy() / samples.height
    variance = np.sum(clusters["influence"].to_numpy() ** 2 / (1 - shares))
    freedom = max(1.0, 1 / float(np.sum(shares**2)) - 1)
    return Spread(math.sqrt(variance), freedom, clusters.height)


def estimate(metric: Metric, pooled: Pooled | None) -> Estimate:
    if pooled is None:
        return Estimate()
    low, high = pooled.interval or _interval(metric, pooled) or (None, None)
    return Estimate(value=pooled.value, low=low, high=high, n=pooled.samples.height)


def _interval(metric: Metric, pooled: Pooled) -> tuple[float, float] | None:
    found, value = spread(pooled.samples), pooled.value
    if math.isnan(found.error) or metric.pool == "distinct":
        return None
    if metric.pool in ("bleu", "bleu_paper") and value == 0:
        return None
    least, most = metric.bounds
    if metric.better is None and found.error < NEGLIGIBLE and value not in metric.bounds:
        return None  # A constant that describes the task, such as the chance of a guess.
    if least is None or most is None or metric.pool in ("rms", "bleu", "bleu_paper"):
        reach = found.critical() * found.error
        low = value - reach if least is None else max(least, value - reach)
        return low, value + reach if most is None else min(most, value + reach)
    low, high = _wilson((value - least) / (most - least), found, most - least)
    return min(value, least + low * (most - least)), max(value, least + high * (most - least))


def _wilson(share: float, found: Spread, span: float) -> tuple[float, float]:
    """Wilson's interval at the effective sample size, which stays honest near 0 and 1."""
    if not 0 < share < 1 or found.error < NEGLIGIBLE:
        # Every cluster scored the same, yet a few that were not drawn may score anything.
        unseen = 1 / (1 + found.clusters / found.critical() ** 2)
        share = min(1.0, max(0.0, share))
        return share * (1 - unseen), share + (1 - share) * unseen
    size = share * (1 - share) / (found.error / span) ** 2
    pull = found.critical() ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def average(parts: Sequence[Pooled]) -> Pooled:
    """The plain mean of several tasks' values. A user who is in several stays one cluster."""
    samples = pl.concat([part.samples for part in parts])
    value = sum(part.value for part in parts) / len(parts)
    return Pooled(value, samples.with_columns(pl.col("influence") / len(parts)))
