"""Who in a log is active, where they live, and when they first showed the intent. Frames are the log engine's."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import pandas as pd

from models_ml.estimates.settings import FindingsSettings
from models_ml.logs import engine
from models_ml.logs.engine import Column, F, Frame, Window
from models_ml.logs.matching import is_seed, match_url_rules
from models_ml.logs.settings import SearchSettings

Level = Literal["zip", "county", "region"]
LEVELS: tuple[Level, ...] = get_args(Level)

# Each stage of the classifier adds to the one before: seed queries; rules and people's labels; the model's URLs.
STAGES = ("queries", "labels", "model")


@dataclass(frozen=True)
class Classifier:
    """`urls` has the columns url, positive (true or false) and source (adjudicator, rule, consensus or model)."""

    settings: SearchSettings
    urls: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["url", "positive", "source"]))

    def verdicts(self) -> pd.DataFrame:
        """The labels that the rules do not outrank and that change anything, with the stage that each joins (or 0)."""
        urls = self.urls.astype({"url": "str", "positive": bool})
        ruled_in, ruled_out = match_url_rules(urls["url"], self.settings.url_rules)
        stands = (urls["source"] == "adjudicator") | (~ruled_in & ~ruled_out & urls["positive"])
        stage = urls["positive"] * (1 + (urls["source"] == "model"))
        return pd.DataFrame({"url": urls["url"], "stage": stage})[stands]


def active_months(log: Frame, level: Level, settings: FindingsSettings) -> Frame:
    """user, month (its first day), queries and home, for each month in which a user was active.

    Home is the month's commonest place if it is common enough, and else null. Codes lose their leading zeros, as in
    `keys.plain_keys`. A query with several clicks counts once.
    """
    known = log.where(F.col("user").isNotNull() & F.col("day").isNotNull())
    # A weak hash will do: it only tells apart one user's queries of one moment.
    searches = known.select(
        "user", "day", "time", F.hash("query").alias("text"), F.col(level).alias("place")
    ).distinct()
    by_spelling = searches.groupBy("user", _month().alias("month"), "place").agg(F.count("*").alias("spelt"))
    by_place = by_spelling.groupBy("user", "month", _place_key(level).alias("area")).agg(F.sum("spelt").alias("n"))
    located = F.when(F.col("area").isNotNull(), F.col("n")).otherwise(0)
    month = Window.partitionBy("user", "month")
    ranked = by_place.select(
        *("user", "month", "area", "n"),
        F.sum("n").over(month).cast("bigint").alias("queries"),
        F.sum(located).over(month).alias("located"),
        F.row_number().over(month.orderBy(located.desc(), "area")).alias("position"),
    )
    is_home = (F.col("n") >= settings.home_queries) & (F.col("n") >= F.col("located") * settings.home_share)
    active = ranked.where((F.col("position") == 1) & (F.col("queries") >= settings.active_queries))
    return active.select("user", "month", "queries", F.when(is_home, F.col("area")).alias("home"))


def homes(months: Frame) -> Frame:
    """user and home: the home of most active months, and of those the latest, so that a mover counts once."""
    stays = months.where(F.col("home").isNotNull()).groupBy("user", "home")
    stays = stays.agg(F.count("*").alias("months"), F.max("month").alias("latest"))
    order = Window.partitionBy("user").orderBy(F.col("months").desc(), F.col("latest").desc())
    return stays.withColumn("position", F.row_number().over(order)).where(F.col("position") == 1).select("user", "home")


def monthly_users(months: Frame, *also_by: str) -> pd.DataFrame:
    housed = months.where(F.col("home").isNotNull())
    return engine.to_pandas(housed.groupBy("home", "month", *also_by).agg(F.count("*").alias("users")))


def mean_active_users(monthly: pd.DataFrame, by: str = "home") -> pd.Series:
    """N(b, z), from which coverage follows. A stub of a month at either end of the log would drag the mean down."""
    totals = monthly.groupby("month")["users"].sum()
    is_stub = totals.index.isin([totals.index.min(), totals.index.max()]) & (totals < totals.median() / 2)
    whole = totals.index[~is_stub]
    return monthly["users"].where(monthly["month"].isin(whole), 0).groupby(monthly[by]).sum() / len(whole)


def first_intents(log: Frame, classifier: Classifier) -> Frame:
    """user, and the day of first intent by each of STAGES (null if none), for users who ever showed it."""
    rows = log.select("user", "day", "query", "url").join(engine.from_pandas(classifier.verdicts()), "url", "left")
    by_rule, _ = match_url_rules(F.col("url"), classifier.settings.url_rules)
    by_url = F.when(F.col("stage") > 0, F.col("stage")).when(F.col("stage").isNull() & by_rule, 1)
    since = F.when(is_seed(F.col("query"), classifier.settings.seeds), 0).otherwise(by_url)
    shown = rows.select("user", "day", since.alias("since")).where(F.col("since").isNotNull())
    firsts = [F.min(F.when(F.col("since") <= stage, F.col("day"))).alias(name) for stage, name in enumerate(STAGES)]
    return shown.groupBy("user").agg(*firsts)


def _month() -> Column:
    return F.trunc("day", "month").cast("date")


def _place_key(level: Level) -> Column:
    if level == "region":
        return F.when(F.col("place") != "unknown", F.lower("place"))
    return F.regexp_replace(F.lower("place"), r"^0+|\.0+$|-[0-9]{4}$", "")
