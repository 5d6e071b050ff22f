"""The taxonomy drawn as nested rectangles whose areas are clicks."""

from typing import Any

from models_ml.cohorts.taxonomy import Taxonomy
from models_ml.estimates.report import Chart, Exhibit, Report

WIDTH, HEIGHT = 900, 500
OPACITY = 0.6
CATEGORY, SUBCATEGORY, CLUSTER = 1, 2, 3


def taxonomy_report(taxonomy: Taxonomy) -> Report:
    caption = "Areas are clicks. Thin lines part the clusters; one that is filed twice is drawn in both places."
    exhibit = Exhibit("taxonomy", "Taxonomy of concerns", taxonomy.totals(), treemap(taxonomy), caption)
    return Report([exhibit], notes=[taxonomy.summary()])


def treemap(taxonomy: Taxonomy) -> Chart | None:
    """A Vega spec, or None while no cluster is filed. Names are only ever data, never part of an expression."""
    nodes = _nodes(taxonomy)
    if len(nodes) == 1:
        return None
    layout = {"type": "treemap", "field": "area", "sort": {"field": "value", "order": "descending"}}
    transform = [
        {"type": "stratify", "key": "id", "parentKey": "parent"},
        layout | {"method": "squarify", "ratio": 1.2, "round": True, "size": [WIDTH, HEIGHT]},
    ]
    tiers = [
        {"name": f"tier{depth}", "source": "tree", "transform": [{"type": "filter", "expr": f"datum.depth == {depth}"}]}
        for depth in (CATEGORY, SUBCATEGORY, CLUSTER)
    ]
    colours = {"domain": {"data": f"tier{CATEGORY}", "field": "category"}, "range": {"scheme": "tableau10"}}
    return {
        "$schema": "https://vega.github.io/schema/vega/v5.json",
        "width": WIDTH,
        "height": HEIGHT,
        "background": "white",
        "padding": 5,
        "data": [{"name": "tree", "values": nodes, "transform": transform}, *tiers],
        "scales": [{"name": "colour", "type": "ordinal", **colours}],
        "legends": [{"fill": "colour", "orient": "top", "columns": 8, "labelFontSize": 13, "symbolOpacity": OPACITY}],
        "marks": [
            _tiles(CLUSTER, 0.4, fill={"scale": "colour", "field": "category"}, fillOpacity={"value": OPACITY}),
            _tiles(SUBCATEGORY, 2),
            _tiles(CATEGORY, 5),
            _names(),
        ],
    }


def _nodes(taxonomy: Taxonomy) -> list[dict[str, Any]]:
    filings = taxonomy.filings()
    # A taxonomy that came without click counts is drawn by its URLs.
    area = "clicks" if filings["clicks"].any() else "urls"
    nodes: list[dict[str, Any]] = [{"id": 0}]

    def add(parent: int, **fields: Any) -> int:
        nodes.append({"id": len(nodes), "parent": parent, **fields})
        return len(nodes) - 1

    for category, in_category in filings[filings[area] > 0].groupby("category"):
        category_node = add(0, category=category)
        for subcategory, clusters in in_category.groupby("subcategory"):
            subcategory_node = add(category_node, name=subcategory)
            for size in clusters[area].tolist():
                add(subcategory_node, category=category, area=size)
    return nodes


def _tiles(depth: int, border: float, **looks: Any) -> dict[str, Any]:
    corners = {"x": {"field": "x0"}, "y": {"field": "y0"}, "x2": {"field": "x1"}, "y2": {"field": "y1"}}
    edges = {"stroke": {"value": "white"}, "strokeWidth": {"value": border}}
    return {"type": "rect", "from": {"data": f"tier{depth}"}, "encode": {"enter": corners | edges | looks}}


def _names() -> dict[str, Any]:
    looks = {
        "text": {"signal": "datum.y1 - datum.y0 > 18 && datum.x1 - datum.x0 > 24 ? datum.name : ''"},
        "x": {"field": "x0", "offset": 5},
        "y": {"field": "y0", "offset": 16},
        "limit": {"signal": "datum.x1 - datum.x0 - 8"},
        "fontSize": {"value": 12},
        "fill": {"value": "#111"},
    }
    return {"type": "text", "from": {"data": f"tier{SUBCATEGORY}"}, "encode": {"enter": looks}}
