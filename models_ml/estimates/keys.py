"""One spelling for a region, however a table wrote it."""

import pandas as pd

from models_ml.estimates.places import state_code, state_of_fips

# Around the digits: a Census prefix, lost or kept zeros, a float's ".0", or the tail of a ZIP+4.
CODE = r"^(?:\d{7}us|\d{3}z\d{3}us|zcta5 ?)?0*(\d+)(?:[.,]0+)?$"
LONG_ZIP = r"^(\d{5})-\d{4}$"


def plain_keys(cells: pd.Series) -> pd.Series:
    """One key for 01001, 1001 and 1001.0, and for names that differ by case or spaces."""
    tidy = cells.astype("str").fillna("").str.lower().str.replace(r"[\s\xa0]+", " ", regex=True).str.strip()
    return tidy.str.replace(LONG_ZIP, r"\1", regex=True).str.replace(CODE, r"\1", regex=True)


def comparable_keys(one: pd.Series, other: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Plain keys. Where a side names US states, a state's name, postal code and FIPS number are one key too."""
    one, other = plain_keys(one), plain_keys(other)
    if _names_states(one) or _names_states(other):
        return _as_states(one), _as_states(other)
    return one, other


def _names_states(keys: pd.Series) -> bool:
    return bool(keys.drop_duplicates().head(500).map(state_code).notna().mean() > 0.5)


def _as_states(keys: pd.Series) -> pd.Series:
    return keys.map({key: state_code(key) or state_of_fips(key) or key for key in keys.unique()})
