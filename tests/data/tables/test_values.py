from datetime import datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recgauge.data.tables.numbers import BadValues, read_numbers
from recgauge.data.tables.times import read_times

SPELLINGS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%y %I:%M:%S %p",
    "%d.%m.%Y, %H:%M:%S",
    "%d-%b-%Y %H:%M:%S",
    "%B %d, %Y at %I:%M:%S%p",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%a %b %d %H:%M:%S UTC %Y",
    "%Y%m%dT%H%M%S",
    "%Y%m%d%H%M%S",
]
moments = st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)


def times(*texts, order=None):
    return read_times(pl.Series(texts), order).to_list()


@given(moments, st.sampled_from(SPELLINGS))
def test_written_times_read_back(moment, spelling):
    both = [moment, datetime(2024, 3, 25, 0, 30)]
    assert times(*(each.strftime(spelling) for each in both)) == both


@given(moments, st.integers(-48, 56))
def test_offsets_and_epochs_give_utc(moment, quarters):
    aware = moment.replace(tzinfo=timezone(timedelta(0)))
    local = aware.astimezone(timezone(timedelta(minutes=15 * quarters))).isoformat()
    epochs = [str(int(aware.timestamp()) * 10**power) for power in (0, 3, 6)]
    assert times(local, *epochs) == [moment] * 4
    assert times(epochs[0]) == [moment]


def test_day_and_month_are_never_guessed():
    with pytest.raises(BadValues, match="ambiguous"):
        times("03/04/2025", "05/05/2025")
    with pytest.raises(BadValues, match="does not fit"):
        times("25/03/2025", "03/26/2025")
    assert times("03/04/2025", order="dmy") == [datetime(2025, 4, 3)]
    assert times("03/04/2025", "03/13/2025")[0] == datetime(2025, 3, 4)


@pytest.mark.parametrize(
    "text", ["March 2025", "2025-02-30", "1.7E+12", "2025-01-01 61:00", "12:30"]
)
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(BadValues):
        times(text)


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_grouped_numbers_read_back(cents, marks):
    texts = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert read_numbers(pl.Series(texts)).to_list() == [n / 100 for n in cents]


def test_other_values_settle_a_doubtful_mark():
    assert read_numbers(pl.Series(["1.250", "4,5"])).to_list() == [1250, 4.5]
    assert read_numbers(pl.Series(["1.250", "4.5"])).to_list() == [1.25, 4.5]
    assert read_numbers(pl.Series(["1,250"]), decimal=",").to_list() == [1.25]


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-04 17:30:59",
        "2025-03-04T00:00:00.5",
        "1999-12-31T23:59:59.999Z",
        "2025-03-04 24:00:00",
        "2025-03-04 17:30:00.999999",
    ],
)
def test_a_column_of_iso_times_reads_as_it_does_among_other_spellings(text):
    alone = read_times(pl.Series([None, text]))
    assert alone.equals(
        read_times(pl.Series([None, text, "4 March 2025"])).head(2), check_dtypes=True
    )


@pytest.mark.parametrize("text", ["2025-02-30 10:00:00", "2025-03-04 10:00:60"])
def test_an_iso_time_that_never_was_is_refused(text):
    with pytest.raises(BadValues):
        read_times(pl.Series(["2025-03-04 10:00:00", text]))
