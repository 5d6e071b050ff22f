"""Vega-Lite documents for the search pages."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx as nx

KIND_NAMES = {"centre": "This URL", "seed": "Seed query", "query": "Other query", "url": "Other URL"}
ROW_HEIGHT = 22
LABEL_WIDTH = 300


def recall_chart(points: list[dict[str, Any]]) -> dict[str, Any]:
    regions = list(dict.fromkeys(point["region"] for point in points))
    return {
        "data": {"values": points},
        "mark": "line",
        "width": 330,
        "height": 220,
        "encoding": {
            "x": {"field": "top", "type": "quantitative", "title": "The region's own top N"},
            "y": {"field": "recall", "type": "quantitative", "title": "Share kept", "axis": {"format": "%"}},
            "color": {"field": "region", "type": "nominal", "sort": regions, "title": "Largest first"},
            "column": {"field": "approach", "sort": "descending", "title": None, "header": {"labelFontSize": 13}},
        },
    }


def neighbourhood_chart(around: "nx.DiGraph") -> dict[str, Any]:
    """Queries on the left and URLs on the right, so that every label can be read. A line's width shows its clicks."""
    nodes = _place_nodes(around)
    edges = [
        {**_ends(nodes[query], nodes[url]), "clicks": weight, "own": around.nodes[url]["kind"] == "centre"}
        for query, url, weight in around.edges(data="weight")
        if nodes[url]["x"] == 1
    ]
    position = {
        axis: {"field": axis, "type": "quantitative", "axis": None, "scale": {"domain": [0, 1]}} for axis in "xy"
    }
    lines = {
        "data": {"values": edges},
        "mark": {"type": "rule", "color": "#1f6f6b"},
        "encoding": {
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "opacity": {"condition": {"test": "datum.own", "value": 0.7}, "value": 0.12},
            "strokeWidth": {"field": "clicks", "type": "quantitative", "scale": {"range": [0.7, 6]}, "legend": None},
        },
    }
    colour = {"field": "kind", "scale": {"domain": list(KIND_NAMES.values())}, "legend": {"orient": "bottom"}}
    dots = {"mark": {"type": "circle", "size": 110, "opacity": 1}, "encoding": {"color": {**colour, "title": None}}}
    return {
        "data": {"values": list(nodes.values())},
        "width": 220,
        "height": ROW_HEIGHT * max(sum(node["x"] == side for node in nodes.values()) for side in (0, 1)),
        "encoding": position,
        "layer": [lines, dots, _labels(0, "right", -10), _labels(1, "left", 10)],
    }


def _place_nodes(around: "nx.DiGraph") -> dict[int, dict[str, Any]]:
    placed = {}
    for side, kinds in enumerate([("seed", "query"), ("centre", "url")]):
        column = {number: node for number, node in around.nodes(data=True) if node["kind"] in kinds}
        for row, (number, node) in enumerate(column.items()):
            text = node["text"].removeprefix("https://").removeprefix("www.") if side else node["text"]
            y = 1 - (row + 0.5) / len(column)
            placed[number] = {"x": side, "y": y, "text": text[:120], "kind": KIND_NAMES[node["kind"]]}
    return placed


def _ends(start: dict[str, Any], end: dict[str, Any]) -> dict[str, float]:
    return {"x": start["x"], "y": start["y"], "x2": end["x"], "y2": end["y"]}


def _labels(side: int, align: str, shift: int) -> dict[str, Any]:
    return {
        "transform": [{"filter": {"field": "x", "equal": side}}],
        "mark": {"type": "text", "align": align, "dx": shift, "limit": LABEL_WIDTH, "fontSize": 12, "color": "#212529"},
        "encoding": {"text": {"field": "text"}},
    }
