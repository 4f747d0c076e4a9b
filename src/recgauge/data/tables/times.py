"""Dates and times in any usual spelling, as UTC. Day and month are never guessed."""

import re
from datetime import date, datetime

import polars as pl

from recgauge.data.tables.numbers import BadValues, spread_readings

TIME = pl.Datetime("ms")

_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "JST": 9}
_ZONE_HOURS |= {"PST": -8, "PDT": -7}
_CLOCK = (
    r"(?i)(?:^|T|[\s,_]+(?:at\s+)?)(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?(?:\s*(?P<half>[ap])\.?m\b\.?)?"
    rf"(?:\s*(?P<zone>{'|'.join(_ZONE_HOURS)})\b)?"
    r"(?:\s*(?P<sign>[+-])(?P<zone_hour>\d{1,2}):?(?P<zone_minute>\d\d)?)?"
    r"(?:\s*\([^)]*\)|\[[^\]]*\]|\s+UTC)?"
)
_YEAR = r"(?:19|20)\d\d"
_COMPACT = rf"^({_YEAR}[01]\d[0-3]\d)[T_ ]?([0-2]\d)([0-5]\d)([0-5]\d)?(Z|[+-]\d+)?$"
_IN_FIGURES = re.compile(r"(\d{1,4})\s?([-/.年 ])\s?(\d{1,2})\s?[-/.月 ]\s?(\d{1,4})[.日]?")
EXCEL_DAYS = (20_000, 80_000)
_EPOCHS = (250_000_000, 10**10)
"""Seconds from 1977 to 2286. A time outside them has lost a digit."""
_EXCEL_DAY_OF_1970 = 25_569
_NOT_A_DATE = "is not a date that can be read, such as 2025-03-04 17:30."
_ISO = r"^[12][0-9]{3}-[0-9-]{5}[ T][0-9:]{6}[0-5][0-9](\.[0-9]{1,3})?Z?$"
_ORDERS = ("dmy", "mdy", "ymd")


def read_times(column: pl.Series, order: str | None = None) -> pl.Series:
    """`order` is `dmy`, `mdy` or `ymd`. Without it, the column must fit only one of them."""
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if column.dtype in (pl.Datetime, pl.Date):
        return column.cast(TIME)
    texts = column.cast(pl.String)
    seconds = texts.cast(pl.Int64, strict=False)
    if seconds.null_count() == texts.null_count() and seconds.is_between(*_EPOCHS).all():
        return (seconds * 1000).cast(TIME)
    if (times := _from_iso(texts)) is not None:
        return times
    values = texts.drop_nulls().unique().sort()
    spelled = values.str.normalize("NFKC").str.replace(_COMPACT, "${1} ${2}:${3}:${4}${5}")
    spelled = spelled.str.replace(r"^(\d{8} \d\d:\d\d):(\D|$)", "${1}${2}")
    if spelled.str.contains(r"^\d{6}$").all():  # 250304 is a day, unless others are none
        days = spelled.str.replace(r"(..)(..)(..)", "$1/$2/$3")
        spelled = days if looks_like_dates(days, year="") else spelled
    counted = spelled.str.contains(r"^-?[0-9]+([.,][0-9]+)?$")
    counted &= ~spelled.str.contains(rf"^{_YEAR}[01]\d[0-3]\d$")
    written = values.filter(~counted)
    readings = [
        _from_numbers(spelled.filter(counted), alone=written.is_empty()),
        _from_words(written, spelled.filter(~counted), order),
    ]
    return spread_readings(texts, pl.concat([values.filter(counted), written]), pl.concat(readings))


def looks_like_dates(texts: pl.Series, year: str = _YEAR) -> bool:
    days = texts.drop_nulls().unique().str.replace(_CLOCK, "").unique()
    return all(
        any(_day(text, order) for order in _ORDERS) and re.search(year, text) for text in days
    )


def _from_iso(texts: pl.Series) -> pl.Series | None:
    """The quick way, for the usual spelling. A large log has nearly as many times as rows."""
    if not texts.count() or not texts.str.contains(_ISO).all():
        return None
    first = texts[texts.is_not_null().arg_max() or 0]
    layout = f"%Y-%m-%d{first[10]}%H:%M:%S%.f{'Z' * first.endswith('Z')}"
    times = texts.str.to_datetime(layout, time_unit="ms", strict=False, cache=False)
    return times.dt.replace_time_zone(None) if times.count() == texts.count() else None


def _from_numbers(values: pl.Series, alone: bool) -> pl.Series:
    """Seconds since 1970 or thousandths of them, by their size; or Excel's count of days."""
    numbers = values.str.replace(",", ".").cast(pl.Float64)
    if numbers.is_between(*EXCEL_DAYS).all():
        return (((numbers - _EXCEL_DAY_OF_1970) * 86_400).round() * 1000).cast(pl.Int64).cast(TIME)
    seconds = numbers
    for _ in range(3):
        seconds = seconds.zip_with(seconds.abs() < 10**11, seconds / 1000)
    odd = seconds.abs() > _EPOCHS[1]
    if not alone or (seconds > 10**9).any():  # alone, small numbers are a sequence
        odd |= seconds.abs() < _EPOCHS[0]
        seconds = seconds.replace(0, None)
    if (odd := odd & seconds.is_not_null()).any():
        raise BadValues(values.filter(odd), _NOT_A_DATE, "missing")
    return (seconds * 1000).round().cast(pl.Int64).cast(TIME)


def _from_words(originals: pl.Series, texts: pl.Series, order: str | None) -> pl.Series:
    days = texts.str.replace(_CLOCK, " ").str.strip_chars(" ,'")
    distinct = days.unique().sort()
    try:
        midnights = _days(distinct, order).cast(TIME)
    except BadValues as error:
        error.values = originals.filter(days.is_in(error.values.implode()))
        raise
    clock = texts.str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    if (late := clock.select(hour > 24).to_series()).any():
        raise BadValues(originals.filter(late), _NOT_A_DATE, "missing")
    afternoon = (pl.col("half").str.to_lowercase() == "p").cast(pl.Int64)
    hour = pl.coalesce(hour % 12 + 12 * afternoon, hour)
    offset = pl.coalesce(
        (pl.col("sign") + "1").cast(pl.Int64) * (zone_hour + zone_minute / 60),
        pl.col("zone").str.to_uppercase().replace_strict(_ZONE_HOURS, default=0),
    )
    elapsed = (((hour - offset) * 60 + minute) * 60 + second) * 1000 + 1e-3
    since_midnight = clock.select(elapsed.floor().cast(pl.Int64)).to_series()
    starts = spread_readings(days, distinct, midnights).to_physical()
    return (starts + since_midnight).cast(TIME)


def _days(texts: pl.Series, order: str | None) -> pl.Series:
    readings = {o: pl.Series([_day(text, o) for text in texts], dtype=pl.Date) for o in _ORDERS}
    if (unread := pl.select(pl.coalesce(readings.values())).to_series().is_null()).any():
        raise BadValues(texts.filter(unread), _NOT_A_DATE, "missing")
    fitting = [o for o in ([order] if order else _ORDERS) if not readings[o].has_nulls()]
    if not fitting:
        order = order or min(readings, key=lambda o: readings[o].null_count())
        problem = f"does not fit the order ({order}) of the other dates. Write all like 2025-03-04."
        raise BadValues(texts.filter(readings[order].is_null()), problem)
    if "dmy" in fitting and texts.str.contains(r"^\d+\.").all():
        fitting = [o for o in fitting if o != "mdy"]  # no country writes the month first with dots
    days = readings[fitting[0]]
    for other in fitting[1:]:
        if (differ := days != readings[other]).any():
            first, second = days.filter(differ)[0], readings[other].filter(differ)[0]
            problem = (
                f"is ambiguous: it may be {first:%d %B %Y} or {second:%d %B %Y}. "
                "In which order do day, month and year come?"
            )
            raise BadValues(texts.filter(differ), problem, "date_order", *fitting)
    return days


def _day(text: str, order: str) -> date | None:
    from dateutil import parser

    try:
        if figures := _IN_FIGURES.fullmatch(text):
            order = "ymd" if len(figures[1]) == 4 else order
            parts = dict(zip(order, figures.group(1, 3, 4), strict=True))
            year = "%Y" if len(parts["y"]) == 4 else "%y"
            return datetime.strptime(" ".join(parts[p] for p in "ymd"), f"{year} %m %d").date()
        if not re.search(r"[A-Za-z]{3}|^\d{8}$", text):
            return None
        # The parser fills what is missing from a default, which two defaults expose.
        first, second = (
            parser.parse(text, default=default, ignoretz=True)
            for default in (datetime(2001, 1, 1), datetime(2004, 3, 3))
        )
        return first.date() if first == second else None
    except (ValueError, OverflowError):
        return None
