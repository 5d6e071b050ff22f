"""One spelling for a region, however a table wrote it."""

import pandas as pd

from models_ml.estimates.places import state_code, state_of_fips

# Around the digits: a Census prefix, lost or kept zeros, a float's ".0", or the tail of a ZIP+4.
CODE = r"^(?:\d{7}us|\d{3}z\d{3}us|zcta5 ?)?0*(\d+)(?:[.,]0+)?$"
# A spreadsheet's thousands mark. 1.000 is left to mean 1.
GROUPED_CODE = r"^([1-9]\d?)[,. ](\d\d[1-9]|\d[1-9]0|[1-9]00)(?:[.,]0+)?$"
LONG_SEASON = r"^(\d{4}) ?[-/] ?(?:19|20)(\d\d)$"
LONG_ZIP = r"^(\d{5})-\d{4}$"


def plain_keys(cells: pd.Series) -> pd.Series:
    """One key for 01001, 1001, 1,001 and 1001.0, for 2013-2014 and 2013-14, and for names by any case or spaces."""
    tidy = cells.astype("str").fillna("").str.normalize("NFKC").str.lower()
    tidy = tidy.str.replace(r"\s+", " ", regex=True).str.strip().str.replace("\u2013", "-")
    tidy = tidy.str.replace(GROUPED_CODE, r"\1\2", regex=True).str.replace(LONG_SEASON, r"\1-\2", regex=True)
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
