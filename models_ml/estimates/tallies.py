"""A whole log boiled down to counts of users by home: the only part of rates that runs on the engine."""

from dataclasses import dataclass

import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates.leftovers import safe_months
from models_ml.estimates.settings import FindingsSettings
from models_ml.estimates.users import STAGES, Classifier, Level, first_intents, homes, monthly_users
from models_ml.logs import engine
from models_ml.logs.engine import F, Frame


@dataclass(frozen=True)
class Tallies:
    """`monthly` has home, month and users. `firsts` has home, day (of first intent; blank for none), users, and how
    many of those users each stage of the classifier finds. Both are private until small areas are suppressed.
    `trimmed` is the number of homes that lost their leftover users."""

    monthly: pd.DataFrame
    firsts: pd.DataFrame
    trimmed: int = 0


def tally(log: Frame, classifier: Classifier, level: Level, settings: FindingsSettings, floor: int) -> Tallies:
    with safe_months(log, level, settings, floor) as (months, trimmed):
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
    return Tallies(monthly, firsts, trimmed)
