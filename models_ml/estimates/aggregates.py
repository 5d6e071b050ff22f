"""Rates of larger areas as population-weighted means (Eq. 5 of Chang, Fourney and Horvitz)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from models_ml.estimates import charts
from models_ml.estimates.correlation import Z_95
from models_ml.estimates.report import Exhibit, Report
from models_ml.estimates.sheets import Sheet
from models_ml.estimates.wording import in_words


def aggregate(areas: pd.DataFrame, groups: pd.Series, others: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each group, from areas with rate, low, high and weight. `others` are further rates to average.

    Areas with no rate take no part, not even by their weight, so a total holds nothing of a suppressed area.
    """
    areas = areas[areas["rate"].notna() & (areas["weight"] > 0)]
    share = areas["weight"] / areas["weight"].groupby(groups).transform("sum")
    table = areas[["rate", *others]].mul(share, axis=0).groupby(groups).sum()
    # Areas are independent strata, so their margins add in squares.
    margin = np.sqrt(((share * (areas["high"] - areas["low"]) / 2) ** 2).groupby(groups).sum(min_count=1))
    table.insert(1, "low", (table["rate"] - margin).clip(lower=0))
    table.insert(2, "high", table["rate"] + margin)
    return table.assign(areas=areas.groupby(groups).size(), weight=areas["weight"].groupby(groups).sum())


def wilson(cases: pd.Series, trials: pd.Series) -> tuple[pd.Series, pd.Series]:
    centre = (cases + Z_95**2 / 2) / (trials + Z_95**2)
    margin = Z_95 * np.sqrt(cases * (trials - cases) / trials + Z_95**2 / 4) / (trials + Z_95**2)
    return (centre - margin).clip(lower=0), centre + margin


def aggregate_sheet(sheet: Sheet, x: str, population: str, by: str, limits: Sequence[str] | None = None) -> Report:
    """The same for a table of rates made elsewhere. `limits` names the columns of their 95% intervals."""
    low, high = map(sheet.numbers, limits) if limits else (np.nan, np.nan)
    areas = pd.DataFrame({"rate": sheet.numbers(x), "low": low, "high": high, "weight": sheet.amounts(population)})
    groups = sheet.groups(by)
    table = aggregate(areas, groups.where(groups != "")).rename(columns={"weight": "population"})
    table = table.reset_index(names="area" if by in table else by)
    rates = areas["rate"].dropna()
    spread = rates.std(ddof=0)
    note = (
        f"The {len(rates):,} rates read have a standard deviation of {spread:.4f} and a coefficient of variation of "
        f"{spread / rates.mean():.4f}. They form {len(table):,} areas."
    )
    chart = charts.intervals(table, table.columns[0], "rate")
    return Report([Exhibit("rates", f"Rates by {in_words(by)}", table, chart)], [note])
