"""What every analysis returns: notes and exhibits, the same for a page, a command and the API."""

import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

Chart = dict[str, Any]


@dataclass
class Exhibit:
    """A table, perhaps drawn. `name` is a slug for files and addresses; `chart` a Vega-Lite or Vega spec with data."""

    name: str
    title: str
    table: pd.DataFrame
    chart: Chart | None = None
    caption: str = ""


@dataclass
class Report:
    """`notes` state the result and what was left out; `warnings` are what a reader must not miss."""

    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return {exhibit.name: exhibit.table for exhibit in self.exhibits}[name]

    def __add__(self, other: "Report") -> "Report":
        return Report(self.exhibits + other.exhibits, self.notes + other.notes, self.warnings + other.warnings)


def json_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows that JSON can carry: null for a blank, and ISO text for a date."""
    return json.loads(table.to_json(orient="records", date_format="iso", double_precision=15))
