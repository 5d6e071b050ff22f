"""Numbers and labels from columns of text. The index of each column holds the row numbers for messages."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from models_ml.files.cells import refuse_rows
from models_ml.files.source import Source
from models_ml.files.times import parse_times

__all__ = ["fold_labels", "label_key", "parse_numbers", "parse_times", "require_filled"]

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014", ".")
POINT_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
COMMA_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?"
PLAIN_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def parse_numbers(series: pd.Series, source: Source | Path | str, whole: bool = False) -> pd.Series:
    """Floats, with NaN for a blank. The column as a whole shows whether its comma marks decimals or thousands.

    `whole` says that the column holds counts, which settles `1,234` and `1.234`.
    """
    source = Source.of(source)
    if not whole and (series.str.fullmatch(PLAIN_NUMBER) | (series == "")).all():
        return series.where(series != "").astype("float64")
    text = series.str.strip().str.lower().str.replace("\u2212", "-")
    text = text.where(~text.isin(MISSING), "").str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    scale = np.where(text.str.endswith("%"), 100, 1)
    bare = text.str.replace("[$€£]|%$", "", regex=True).str.strip()
    bare = bare.str.replace("[ '\u2019\u00a0\u202f](\\d{3})", r"\1", regex=True)
    readings = [_read_numbers(bare, POINT_NUMBER, ",", whole), _read_numbers(bare, COMMA_NUMBER, ".", whole)]
    numbers, other = sorted(readings, key=lambda reading: -reading.count())
    if numbers.count() == other.count() and (differs := numbers.notna() & (numbers != other)).any():
        cause = f'"{series[differs].iloc[0]}" in "{series.name}" could have a decimal mark or a thousands mark.'
        raise source.error(f"{cause} Write the column's numbers like 1234.5.", differs.idxmax())
    for row, cell in series[numbers.isna() & (text != "")].items():
        kind = "a whole number" if whole else "a number"
        source.refuse(row, f'"{cell[:60]}" in "{series.name}" is not {kind} written like the others.', cell[:200])
    return numbers / scale


def _read_numbers(text: pd.Series, pattern: str, thousands: str, whole: bool) -> pd.Series:
    plain = text.where(text.str.fullmatch(pattern)).str.replace(thousands, "").str.replace(",", ".")
    numbers = plain.astype("float64")
    return numbers.where(numbers % 1 == 0) if whole else numbers


def label_key(label: str) -> str:
    """What two spellings of one label have in common."""
    key = " ".join(unicodedata.normalize("NFKC", label).split()).casefold()
    if key.endswith(".") and key[-2:-1].isalpha():
        key = key[:-1]
    # A column of whole numbers turns into 1.0 and 0.0 wherever a program met a blank in it.
    return key.removesuffix(".0") if key.removesuffix(".0").lstrip("-").isdigit() else key


def fold_labels(series: pd.Series, known: Iterable[str] = ()) -> pd.Series:
    """Labels that differ only by case or spaces take one spelling: that in `known`, or else the commonest."""
    spellings = {label_key(label): label for label in known}
    counts = series.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    folded = {label: spellings.setdefault(label_key(label), " ".join(label.split())) for label in counts.index}
    changed = any(label != spelling for label, spelling in folded.items())
    return series.map(folded).astype("str") if changed else series


def require_filled(frame: pd.DataFrame, roles: Sequence[str], source: Source | Path | str) -> pd.DataFrame:
    """Refuses the rows that leave one of `roles` blank."""
    for role in roles:
        frame = refuse_rows(Source.of(source), frame, frame[role].str.strip() == "", f"the {role} is blank.")
    return frame
