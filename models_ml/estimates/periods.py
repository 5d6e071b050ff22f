"""Days, CDC epidemiological weeks, months and seasons."""

from typing import Literal

import pandas as pd
from epiweeks import Week

Period = Literal["day", "week", "month"]

# An epidemiological week ends on a Saturday.
SPANS: dict[Period, str] = {"day": "D", "week": "W-SAT", "month": "M"}
STARTS: dict[Period, str] = {"day": "D", "week": "W-SUN", "month": "MS"}
DAYS: dict[Period, int] = {"day": 1, "week": 7, "month": 30}


def period_starts(times: pd.Series, period: Period) -> pd.Series:
    """The first day of each time's period, by the clock of the times' own zone."""
    return times.dt.tz_localize(None).dt.to_period(SPANS[period]).dt.start_time


def every_start(starts: pd.Series | pd.Index, period: Period) -> pd.DatetimeIndex:
    return pd.date_range(starts.min(), starts.max(), freq=STARTS[period])


def week_names(starts: pd.Series) -> pd.Series:
    return starts.map(lambda start: Week.fromdate(start.date()).isoformat())


def period_names(times: pd.Series, period: str, season_months: tuple[int, int]) -> pd.Series:
    """Each time's week, month or season, as text that sorts in order."""
    if period == "season":
        return seasons(times, season_months)
    starts = period_starts(times, "week" if period == "week" else "month")
    distinct = starts.dropna().drop_duplicates()
    return starts.map((week_names(distinct) if period == "week" else distinct.dt.strftime("%Y-%m")).set_axis(distinct))


def seasons(times: pd.Series, months: tuple[int, int]) -> pd.Series:
    """Named like 2013-2014 if they cross the new year, else like 2013; missing for a time between two seasons."""
    first, last = months
    years = times.dt.year - (times.dt.month < first)
    names = {year: f"{year:.0f}-{year + 1:.0f}" if last < first else f"{year:.0f}" for year in years.dropna().unique()}
    return years.map(names).where((times.dt.month - first) % 12 <= (last - first) % 12)
