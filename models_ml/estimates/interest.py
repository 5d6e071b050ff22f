"""A query's popularity scaled as Google Trends scales it, to check that a log is like search at large."""

import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates import charts
from models_ml.estimates.maps import built_in_map
from models_ml.estimates.report import Exhibit, Report
from models_ml.estimates.series import scale_to_100, smooth
from models_ml.logs import engine
from models_ml.logs.engine import F, Frame
from models_ml.logs.matching import contains_any
from models_ml.settings import Privacy


def search_interest(log: Frame, phrase: str, privacy: Privacy) -> Report:
    """Searches that contain `phrase`: their number by day, and their share of all searches by region."""
    matches = contains_any(F.col("query"), [phrase.strip().lower()])
    searches = log.where(F.col("day").isNotNull()).select("user", "time", "day", "region", "query").distinct()
    marked = searches.select("user", "day", "region", F.when(matches, 1).otherwise(0).alias("hit"))
    counts = F.count("*").alias("searches"), F.sum("hit").cast("bigint").alias("hits")
    with engine.computed_once(marked.groupBy("user", "day", "region").agg(*counts)) as visits:
        totals = [F.sum(name).cast("bigint").alias(name) for name in ("searches", "hits")]
        regions = engine.to_pandas(visits.groupBy("region").agg(*totals, F.countDistinct("user").alias("users")))
        shown = regions[regions["users"] >= privacy.region_users].sort_values("region")
        kept = visits.join(engine.from_pandas(shown[["region"]]), "region")
        searchers = engine.to_pandas(kept.where(F.col("hits") > 0).agg(F.countDistinct("user").alias("users")))
        days = engine.to_pandas(kept.groupBy("day").agg(*totals))
    if searchers["users"].iloc[0] < privacy.query_users or not days["hits"].any():
        raise InputError(f'Too few users searched for "{phrase}" to show it. The floor is {privacy.query_users}.')
    by_region = shown[["region"]].assign(interest=scale_to_100(shown["hits"] / shown["searches"]))
    drawn = built_in_map(by_region, "interest", "Interest by state")
    exhibits = [_over_time(days), *drawn, Exhibit("by_region", "By region", by_region)]
    notes = [
        f'Searches that contain "{phrase}" peaked on {days.set_index("day")["hits"].sort_index().idxmax():%F}.',
        f"Withheld: {len(regions) - len(shown):,} regions with under {privacy.region_users} users.",
    ]
    return Report(exhibits, notes)


def _over_time(days: pd.DataFrame) -> Exhibit:
    hits = days.set_index("day")["hits"].sort_index().asfreq("D", fill_value=0)
    table = scale_to_100(hits).to_frame("interest")
    table = table.assign(seven_day_mean=smooth(table, 7)["interest"]).reset_index(names="date")
    return Exhibit("daily", "By day", table, charts.lines(table, "date", ["interest", "seven_day_mean"], "0 to 100"))
