"""Classified posts counted by time, place and group, as in Huang et al.'s study of flu tweets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates import charts
from models_ml.estimates.maps import built_in_map
from models_ml.estimates.periods import Period, every_start, period_starts, seasons, week_names
from models_ml.estimates.places import FIFTY_STATES, HHS_REGIONS, states_of_places
from models_ml.estimates.report import Exhibit, Report
from models_ml.estimates.scored import PLACE_NAMES, TIME_NAMES
from models_ml.estimates.series import z_scores
from models_ml.estimates.sheets import Sheet
from models_ml.files.roles import quoted
from models_ml.files.values import fold_labels, label_key

CLASSES = ["positive", "other"]
SHORT_SEASON = r"^(\d\d)(\d\d)[-/](\d\d)$"


@dataclass(frozen=True)
class Counting:
    """`background` is from `read_background`. `ratio` names two groups; without it, the commonest two are taken."""

    season_months: tuple[int, int] = (1, 12)
    background: pd.DataFrame | None = None
    ratio: Sequence[str] = ()


def ensemble(scores: pd.DataFrame, f1_scores: Sequence[float], threshold: float = 0.5) -> pd.Series:
    """How much each post counts as a positive: the verdicts of several models, weighted by their F1."""
    if len(f1_scores) != len(scores.columns) or min(f1_scores) < 0 or not sum(f1_scores) > 0:
        raise InputError("An ensemble needs one F1 above zero for each model.")
    if not 0 <= threshold <= 1:
        raise InputError("The threshold is a probability from 0 to 1, such as 0.5.")
    return (scores >= threshold).mul(np.array(f1_scores) / sum(f1_scores)).sum(axis=1)


def read_background(sheet: Sheet) -> pd.DataFrame:
    """state, posts and perhaps season or time, from counts by state or from a row for each randomly sampled post."""
    place = next(filter(sheet.find, PLACE_NAMES), "state")
    counted = next(filter(sheet.find, ("count", "posts", "tweets", "n")), None)
    states = states_of_places(sheet.text(place), sheet.text("country") if sheet.find("country") else None)
    table = pd.DataFrame({"state": states, "posts": sheet.amounts(counted, whole=True) if counted else 1})
    if sheet.find("season"):
        table["season"] = sheet.text("season").str.replace(SHORT_SEASON, r"\1\2-\1\3", regex=True)
    elif time := next(filter(sheet.find, TIME_NAMES), None):
        table["time"] = sheet.times(time)
    if states.isna().all():
        raise sheet.source.error(f'no row of "{place}" names a US state.')
    if not counted and not table.filter(["state", "season"]).dropna().duplicated().any():
        raise sheet.source.error('each state has one row, so the table needs a column "count" with its posts.')
    return table


def count_posts(posts: pd.DataFrame, counting: Counting) -> Report:
    """`posts` has positive (from 0 to 1) and, where known, time (local), place, country and group."""
    posts = posts.assign(other=1 - posts["positive"])
    report = Report(notes=[f"{posts['positive'].sum():,.0f} of {len(posts):,} posts are positive."])
    if "time" in posts and posts["time"].notna().any():
        posts = posts.assign(season=seasons(posts["time"], counting.season_months))
        if outside := posts["season"].isna().sum():
            report.notes.append(f"Posts with no time or between seasons, left out: {outside:,}.")
        posts = posts.dropna(subset="season")
        if posts.empty:
            raise InputError("No post falls within a season. Check findings.season_months in the study file.")
        report.exhibits += _over_time(posts, counting.season_months)
    if "place" in posts:
        report += _over_places(posts, counting)
    if "group" in posts:
        report.exhibits.append(_group_ratio(posts, counting.ratio))
    if not report.exhibits:
        raise InputError("The posts have no time, US place or group to count by.")
    return report


def counts_by(posts: pd.DataFrame, period: Period, season_months: tuple[int, int]) -> pd.DataFrame:
    """date and a count for each class. A quiet period counts zero, and one between seasons has no row."""
    counts = posts[CLASSES].groupby(period_starts(posts["time"], period)).sum()
    every = counts.reindex(every_start(counts.index, period), fill_value=0).reset_index(names="date")
    return every[seasons(every["date"], season_months).notna() | every["date"].isin(counts.index)]


def _with_z(table: pd.DataFrame, columns: Sequence[str] = CLASSES) -> pd.DataFrame:
    return table.assign(**{f"{column}_z": z_scores(table[column]) for column in columns})


def _over_time(posts: pd.DataFrame, season_months: tuple[int, int]) -> list[Exhibit]:
    months, weeks = (_with_z(counts_by(posts, period, season_months)) for period in ("month", "week"))
    weeks.insert(0, "week", week_names(weeks["date"]))
    by_season = _with_z(posts.groupby("season")[CLASSES].sum().reset_index())
    control = "The other class is a control: it should follow a reference less well."
    return [
        Exhibit("by_month", "By month", months, charts.lines(months, "date", CLASSES, "posts"), control),
        Exhibit("by_week", "By CDC epidemiological week", weeks, charts.lines(weeks, "date", CLASSES, "posts")),
        Exhibit("by_season", "By season", by_season),
    ]


def _over_places(posts: pd.DataFrame, counting: Counting) -> Report:
    located = _located(posts.assign(state=states_of_places(posts["place"], posts.get("country"))))
    report = Report(
        notes=[f"Posts that name no US state, left out of the tables by place: {len(posts) - len(located):,}."]
    )
    if located.empty:
        return report
    background = counting.background
    if background is None:
        background = located.assign(posts=1)
        report.notes.append("With no background sample, a place's rate is a share of its own posts in this study.")
    elif "time" in background:
        background = background.assign(season=seasons(background["time"], counting.season_months))
        background = background.dropna(subset="season") if "season" in posts else background
    levels = [["state"], ["region"]] + ([["state", "season"], ["region", "season"]] if "season" in posts else [])
    for keys in levels:
        table = _rates(located, _located(background), keys)
        if keys == ["state"]:
            report.exhibits += built_in_map(table, "positive_rate", "Positive posts by state, as a rate")
        title = "By " + " and ".join(keys).replace("region", "HHS region")
        report.exhibits.append(Exhibit("by_" + "_".join(keys), title, table))
        if "state" in keys and (missing := table["background"].isna().sum()):
            report.warnings.append(f"{title}: {missing:,} rows have no rate, since the background lacks them.")
    return report


def _located(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.dropna(subset="state").assign(region=rows["state"].map(HHS_REGIONS))


def _rates(posts: pd.DataFrame, background: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    # DC and the territories belong to an HHS region, but are no states.
    posts = posts[posts["state"].isin(FIFTY_STATES)] if "state" in keys else posts
    shared = [key for key in keys if key in background]
    sizes = background.groupby(shared)["posts"].sum().rename("background")
    table = posts.groupby(keys)[CLASSES].sum().reset_index().join(sizes[sizes > 0], on=shared)
    rates = {f"{name}_rate": table[name] / table["background"] for name in CLASSES}
    return _with_z(table.assign(**rates), list(rates))


def _group_ratio(posts: pd.DataFrame, names: Sequence[str]) -> Exhibit:
    groups = fold_labels(posts["group"].fillna(""), known=names)
    present = groups[groups != ""].value_counts().index
    pair = list(names) or sorted(present[:2], key=label_key)
    if len(set(pair)) != 2 or not set(pair) <= set(present):
        raise InputError(f"A ratio needs two groups that occur. The groups are {quoted(present) or 'all blank'}.")
    by = posts["season"] if "season" in posts else pd.Series("all", posts.index, name="season")
    above, below = (posts[CLASSES].mul(groups == name, axis=0).groupby(by).sum() for name in pair)
    ratios = (above / below.where(below > 0)).add_suffix("_ratio")
    table = _with_z(ratios.assign(above=above["positive"], below=below["positive"]), list(ratios)).reset_index()
    return Exhibit(
        "group_ratio", f"Ratio of {pair[0]} to {pair[1]}", table, charts.bars(table, "season", "positive_ratio")
    )
