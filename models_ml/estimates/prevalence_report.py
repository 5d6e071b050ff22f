"""Prevalence overall and by group, beside the count of the model's positives."""

import numpy as np
import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates import charts
from models_ml.estimates.drift import accuracy_by_period
from models_ml.estimates.prevalence import fit_prevalence, labels_alone
from models_ml.estimates.report import Exhibit, Report

MOST_GROUPS = 500


def report_prevalence(items: pd.DataFrame, name: str, width: float = 0.05) -> Report:
    """`items` is the whole population, with score and label (1 or 0 in the random sample, and missing elsewhere).

    Optional columns: inclusion (the chance of being sampled), predicted (else a score of a half or more), group, and
    period (for drift). `width` is the full width wanted of an interval.
    """
    if not 0 < width <= 1:
        raise InputError("The wanted width is a share above 0 and up to 1, such as 0.05.")
    if items["label"].isna().all():
        raise InputError("No randomly drawn item has a label yet, and a prevalence rests on those.")
    if "predicted" not in items:
        items = items.assign(predicted=items["score"] >= 0.5)
    table = pd.DataFrame([_row(group, rows, width) for group, rows in [("all", items), *_groups(items)]])
    caption = "Lines are 95% intervals. The naive count takes the model's word, and so carries its bias."
    chart = charts.intervals(table, "group", "estimate", beside="naive")
    report = Report(
        [Exhibit("prevalence", f"Share of {name}", table, chart, caption)], _notes(table.iloc[0], name, width)
    )
    return report + _drift(items.dropna(subset="label")) if "period" in items else report


def _groups(items: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    if "group" not in items:
        return []
    if (count := items["group"].nunique()) > MOST_GROUPS:
        raise InputError(f"That column makes {count:,} groups, over the limit of {MOST_GROUPS}. Choose a coarser one.")
    return list(items.groupby(items["group"].fillna("").replace("", "(blank)")))


def _row(group: str, items: pd.DataFrame, width: float) -> dict[str, object]:
    sample = items.dropna(subset="label")
    fitted = fit_prevalence(items["score"], sample["score"], sample["label"], sample.get("inclusion"))
    alone = labels_alone(len(items), sample["label"], sample.get("inclusion")).interval()
    return {
        "group": group,
        **fitted.interval()._asdict(),
        "naive": items["predicted"].mean(),
        "items": len(items),
        "labels": len(sample),
        "more_labels": fitted.more_labels_for(width),
        "labels_alone_low": alone.low,
        "labels_alone_high": alone.high,
    }


def _notes(overall: pd.Series, name: str, width: float) -> list[str]:
    more = overall["more_labels"]
    naive = "" if pd.isna(overall["naive"]) else f" Counting the model's positives gives {overall['naive']:.1%}."
    return [
        f"{overall['estimate']:.1%} of the {overall['items']:,} items are {name} (95% interval {overall['low']:.1%} to "
        f"{overall['high']:.1%}), from {overall['labels']:,} random labels.{naive}",
        f"An interval {100 * width:g} points wide would take about {more:,} more random labels."
        if more
        else f"The interval is already within {100 * width:g} points.",
    ]


def _drift(sample: pd.DataFrame) -> Report:
    table = accuracy_by_period(sample["predicted"] == (sample["label"] == 1), sample["period"])
    if len(table) < 2:
        return Report()
    chart = charts.intervals(table, "period", "accuracy", rule=np.average(table["accuracy"], weights=table["labels"]))
    fallen = ", ".join(table["period"][table["drift"]])
    warnings = [f"Drift: the model's accuracy fell in {fallen}. Label more from then, and retrain."] if fallen else []
    return Report([Exhibit("drift", "Accuracy on the random share", table, chart)], warnings=warnings)
