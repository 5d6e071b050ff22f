"""Charts as images. They are drawn on the server, so pages need no script and no text in a chart can run."""

import base64
import hashlib
import json
from typing import Any

from django.conf import settings
from django.utils.html import format_html

THEME = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None, "continuousWidth": 480, "continuousHeight": 240},
    "mark": {"color": "#1f6f6b"},
    "range": {"category": ["#1f6f6b", "#d9822b", "#5b6abf", "#b5446e", "#7a9a3b", "#6c757d", "#3ba3c7", "#8a5a2b"]},
    "axis": {"gridColor": "#e9ecef", "labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"},
    "legend": {"labelFontSize": 12, "titleFontSize": 12},
}


def vega_lite(chart: Any) -> dict[str, Any]:
    """An altair chart, or a Vega-Lite dict, in our theme."""
    document = chart if isinstance(chart, dict) else chart.to_dict()
    return {**document, "config": {**document.get("config", {}), **THEME}}


def to_svg(chart: Any) -> str:
    """Drawing takes up to a second, so each distinct chart is drawn once and kept."""
    document = json.dumps(vega_lite(chart), sort_keys=True)
    path = settings.HOME / "cache" / "charts" / f"{hashlib.sha256(document.encode()).hexdigest()}.svg"
    if path.exists() and (kept := path.read_text(encoding="utf-8")).endswith("</svg>"):
        return kept
    import vl_convert

    svg = vl_convert.vegalite_to_svg(document, allowed_base_urls=[])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(svg, encoding="utf-8")
    return svg


def to_png(chart: Any) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(to_svg(chart), scale=2)


def image_tag(svg: str, description: str) -> str:
    data = base64.b64encode(svg.encode()).decode()
    return format_html('<img class="chart" alt="{}" src="data:image/svg+xml;base64,{}">', description, data)
