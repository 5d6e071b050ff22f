"""The user's tables of populations and of ZIP codes, keyed as homes in a log are."""

from collections.abc import Sequence

import pandas as pd

from models_ml.estimates.keys import comparable_keys, plain_keys
from models_ml.estimates.sheets import Sheet
from models_ml.estimates.users import Level
from models_ml.files.roles import quoted

AREA_NAMES: dict[Level, tuple[str, ...]] = {
    "zip": ("zcta", "zcta5", "zip", "zip code", "postcode", "area"),
    "county": ("county fips", "fips", "county", "area"),
    "region": ("region", "state", "area"),
}
POPULATION_NAMES = ("population", "total_pop", "pop", "residents")
LARGER_AREAS: dict[Level, tuple[str, ...]] = {"zip": ("county", "state"), "county": ("state",), "region": ()}


def read_populations(sheet: Sheet, level: Level) -> pd.DataFrame:
    """area, population, and the larger areas county and state where the sheet has them."""
    area = sheet.text(_named(sheet, AREA_NAMES[level]))
    table = pd.DataFrame({"area": area, "population": sheet.amounts(_named(sheet, POPULATION_NAMES), whole=True)})
    for group in filter(sheet.find, LARGER_AREAS[level]):
        table[group] = sheet.groups(group)
    table = table[area != ""]
    _require_once(plain_keys(table["area"]), sheet)
    return table


def read_crosswalk(sheet: Sheet) -> pd.Series:
    """Each ZIP code's ZCTA, both as plain keys."""
    zips, zctas = (plain_keys(sheet.text(_named(sheet, names))) for names in (("zip", "zip code"), ("zcta", "zcta5")))
    pairs = pd.DataFrame({"zip": zips, "zcta": zctas})[(zips != "") & (zctas != "")].drop_duplicates()
    _require_once(pairs["zip"], sheet)
    return pairs.set_index("zip")["zcta"]


def areas_of(homes: pd.Series, populations: pd.DataFrame | None, crosswalk: pd.Series | None) -> pd.Series:
    """Each home's area, spelt as in the table of populations; missing where that table lacks it."""
    if crosswalk is not None:
        homes = homes.map(crosswalk).fillna(homes)
    if populations is None:
        return homes.where(~homes.str.fullmatch(r"\d{3,4}"), homes.str.zfill(5))
    keys, known = comparable_keys(homes, populations["area"])
    return keys.map(dict(zip(known, populations["area"], strict=True)))


def _named(sheet: Sheet, names: Sequence[str]) -> str:
    for name in filter(sheet.find, names):
        return name
    raise sheet.source.error(f"it needs one of the columns {quoted(names)}, and has {quoted(sheet.rows.columns)}.")


def _require_once(keys: pd.Series, sheet: Sheet) -> None:
    if (again := keys.duplicated()).any():
        raise sheet.source.error(f'"{keys[again].iloc[0]}" is listed twice. Keep one row for it.', again.idxmax())
