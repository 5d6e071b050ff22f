"""A whole log boiled down to counts of users by home: the only part of rates that runs on the engine."""

from dataclasses import dataclass

import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates.settings import FindingsSettings
from models_ml.estimates.users import STAGES, Classifier, Level, active_months, first_intents, homes
from models_ml.logs import engine
from models_ml.logs.engine import F, Frame


@dataclass(frozen=True)
class Tallies:
    """`monthly` has home, month and users. `firsts` has home, day (of first intent; blank for none), users, and how
    many of those users each stage of the classifier finds. Both are private until small areas are suppressed."""

    monthly: pd.DataFrame
    firsts: pd.DataFrame


def tally(log: Frame, classifier: Classifier, level: Level, settings: FindingsSettings) -> Tallies:
    with engine.computed_once(active_months(log, level, settings)) as months:
        monthly = monthly_users(months)
        if monthly.empty:
            raise InputError(
                f"Nobody in the log has {settings.active_queries} queries in a month, {settings.home_queries} of them "
                f"from one {level}. Rates need the columns user, time and {level}; the study file's [findings] table "
                "sets these thresholds."
            )
        people = homes(months).join(first_intents(log, classifier), "user", "left")
        people = people.withColumn("day", F.col(STAGES[-1]))
        found = [F.count(stage).alias(stage) for stage in STAGES]
        firsts = engine.to_pandas(people.groupBy("home", "day").agg(F.count("*").alias("users"), *found))
    return Tallies(monthly, firsts)


def monthly_users(months: Frame) -> pd.DataFrame:
    housed = months.where(F.col("home").isNotNull())
    return engine.to_pandas(housed.groupBy("home", "month").agg(F.count("*").alias("users")))


def mean_active_users(monthly: pd.DataFrame, by: str = "home") -> pd.Series:
    """N(b, z), from which coverage follows. A stub of a month at either end of the log would drag the mean down."""
    totals = monthly.groupby("month")["users"].sum()
    is_stub = totals.index.isin([totals.index.min(), totals.index.max()]) & (totals < totals.median() / 2)
    whole = totals.index[~is_stub]
    return monthly["users"].where(monthly["month"].isin(whole), 0).groupby(monthly[by]).sum() / len(whole)
