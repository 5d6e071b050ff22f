"""The report's charts, as Vega-Lite, from the figures that `refresh` stored."""

from collections.abc import Callable
from typing import Any

Figures = dict[str, Any]
Chart = dict[str, Any]

TREND_FIGURES = ("observed", "krippendorff")


def intervals(rows: list[dict[str, Any]], shared: Chart, along: str, title: str, **value: Any) -> Chart:
    """A point with its interval for each row that has a value. Values run `along` "x" or "y"."""
    low = {"field": "low", "type": "quantitative", "title": title, **value}
    return {
        "data": {"values": [row for row in rows if row["value"] is not None]},
        "encoding": shared,
        "layer": [
            {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": {along: low, f"{along}2": {"field": "high"}}},
            {"mark": {"type": "circle", "size": 70, "opacity": 1}, "encoding": {along: low | {"field": "value"}}},
        ],
    }


def by_class(figures: Figures) -> Chart:
    rows = [
        figure | {"class": one["name"]}
        for one in figures["agreement"]["classes"]
        for figure in one["figures"]
        if figure["name"] == "krippendorff"
    ]
    shared = {"y": {"field": "class", "type": "nominal", "sort": None, "title": None}}
    return intervals(rows, shared, "x", "Alpha, against the other classes", scale={"domainMax": 1})


def by_batch(figures: Figures) -> Chart:
    rows = [
        figure | {"batch": batch["number"]}
        for batch in figures["batches"]
        for figure in batch["figures"]
        if figure["name"] in TREND_FIGURES
    ]
    shared = {
        "x": {"field": "batch", "type": "ordinal", "title": "Batch", "axis": {"labelAngle": 0}},
        "xOffset": {"field": "title", "scale": {"paddingOuter": 2}},
        "color": {"field": "title", "title": None, "legend": {"orient": "top"}},
    }
    return intervals(rows, shared, "y", "Agreement", scale={"domainMax": 1}) | {"width": 480}


def by_rank(figures: Figures) -> Chart:
    shared = {
        "x": {"field": "ranks", "type": "ordinal", "sort": None, "title": "S-PPR rank", "axis": {"labelAngle": 0}}
    }
    chart = intervals(figures["ranks"], shared, "y", "Positive", scale={"domain": [0, 1]}, axis={"format": "%"})
    return chart | {"width": 480}


PLOTS: dict[str, Callable[[Figures], Chart]] = {"classes": by_class, "batches": by_batch, "ranks": by_rank}
