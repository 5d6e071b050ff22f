"""How the choice of a classifier's threshold changes its F1, and its counts' correlation with a reference."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates import charts
from models_ml.estimates.periods import seasons
from models_ml.estimates.post_counts import counts_by
from models_ml.estimates.report import Exhibit, Report
from models_ml.estimates.series_check import SeriesCheck, check_series
from models_ml.estimates.sheets import Sheet, filtered

THRESHOLDS = np.arange(1, 20) / 20


def threshold_check(
    time: str, y: str, cumulative: bool | None, where: Sequence[str], season_months: tuple[int, int]
) -> SeriesCheck:
    """`time` and `y` are the reference's columns."""
    return SeriesCheck(
        f"date={time}", "positive", y, where=where, cumulative=cumulative, max_lag_days=0, season_months=season_months
    )


def sweep_thresholds(posts: pd.DataFrame, reference: Sheet, check: SeriesCheck) -> Report:
    """`posts` has time, score and label (1 or 0 where held out from training, else missing)."""
    posts = posts[seasons(posts["time"], check.season_months).notna()]
    if posts.empty:
        raise InputError("No post has a time within a season.")
    (reference,) = filtered([reference], check.where)
    check = replace(check, where=())
    rows = [_at(threshold, posts, reference, check) for threshold in THRESHOLDS if (posts["score"] >= threshold).any()]
    if not rows:
        raise InputError(f"No post scores {THRESHOLDS[0]} or more.")
    table = pd.DataFrame(rows)
    chart = charts.lines(table, "threshold", ["r", "r_other"], "r")
    caption = "r_other is the control: the posts below the threshold."
    exhibits = [Exhibit("thresholds", "Correlation at each threshold", table, chart, caption)]
    if table["f1"].notna().any():
        by_f1 = table[["threshold", "f1", "r"]]
        exhibits.append(Exhibit("f1", "Correlation against F1", by_f1, charts.scatter(by_f1, "f1", "r")))
    return Report(exhibits, ["A threshold chosen for its correlation here needs other data to confirm it."])


def _at(threshold: float, posts: pd.DataFrame, reference: Sheet, check: SeriesCheck) -> dict[str, float]:
    called = posts["score"] >= threshold
    daily = counts_by(posts.assign(positive=called, other=~called), "day", check.season_months)
    counts = Sheet.of(daily, "the counts")

    def correlation(column: str) -> float:
        if not daily[column].any():
            return np.nan
        return check_series(counts, reference, replace(check, x=column))["summary"]["r"].iloc[0]

    truth = posts["label"].dropna()
    f1 = 2 * (truth * called[truth.index]).sum() / (truth.sum() + called[truth.index].sum()) if truth.any() else np.nan
    figures = {"positives": called.sum(), "f1": f1, "r": correlation("positive"), "r_other": correlation("other")}
    return {"threshold": threshold, **figures}
