"""A user's table whose columns they name themselves, and the filters they put on it."""

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates.keys import comparable_keys
from models_ml.files.roles import fold_name, quoted
from models_ml.files.source import Source
from models_ml.files.tables import read_table
from models_ml.files.values import fold_labels, parse_numbers, parse_times

SIGNS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne, "=": operator.eq, "<": operator.lt, ">": operator.gt}
FILTER = re.compile(r"([^<>=!]+)(<=|>=|!=|=|<|>)=?(.*)")
# How CDC and the Census write a suppressed value, and Google Trends a tiny one.
WITHHELD, TINY = r"(?i)(?:nr|suppressed|\(x\))[ *†‡]*|[*†‡]+", {"<1": "0.5", "<1%": "0.5%"}
DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?.*|\d{4}-(?:0\d|1[012])|\d\d?[-/.]\d\d?[-/.]\d{2,4}.*"


@dataclass(frozen=True)
class Sheet:
    """Cells stay text until a column is asked for, so a fault in a column or row that is not used harms nothing."""

    rows: pd.DataFrame
    source: Source

    @classmethod
    def read(cls, file: Source | Path | str, expected: Iterable[str | None] = ()) -> "Sheet":
        """`expected` names columns that help to find the header below a title."""
        return cls(read_table(file, optional=[name for name in expected if name]), Source.of(file))

    @classmethod
    def of(cls, table: pd.DataFrame, name: str) -> "Sheet":
        return cls(table.astype("str").fillna("").set_axis(range(2, len(table) + 2)), Source.of(name))

    def find(self, name: str) -> str | None:
        if name in self.rows:
            return name
        return next((column for column in self.rows if fold_name(column) == fold_name(name)), None)

    def text(self, name: str) -> pd.Series:
        column = self.find(name)
        if column is None:
            raise self.source.error(f'there is no column "{name}". The columns are {quoted(self.rows.columns)}.')
        return self.rows[column].str.strip()

    def groups(self, name: str) -> pd.Series:
        """Each group under one spelling. Counties that go by name get their state, since most states have a Lincoln."""
        cells = fold_labels(self.text(name))
        keys, _ = comparable_keys(cells, cells)
        names = cells.groupby(keys.to_numpy()).transform("first")
        if "county" not in fold_name(name) or not self.find("state") or keys.str.fullmatch(r"\d*").all():
            return names
        states = self.groups("state")
        is_shared = (states.groupby(names.to_numpy()).nunique().drop("", errors="ignore") > 1).any()
        return (names + ", " + states).where(names != "", "") if is_shared else names

    def numbers(self, name: str, whole: bool = False) -> pd.Series:
        cells = self.text(name)
        return parse_numbers(cells.mask(cells.str.fullmatch(WITHHELD), "").replace(TINY), self.source, whole)

    def holds_numbers(self, name: str) -> bool:
        cells = self.text(name)
        return bool(cells[cells != ""].str.fullmatch(r"[^A-Za-z]*\d(?:[eE][^A-Za-z]+|[^A-Za-z]*)").mean() > 0.1)

    def amounts(self, name: str, whole: bool = False) -> pd.Series:
        """Numbers that cannot be negative, such as populations and weights."""
        numbers = self.numbers(name, whole)
        if (negative := numbers < 0).any():
            raise self.source.error(f'"{name}" cannot be negative.', negative.idxmax())
        return numbers

    def times(self, name: str, zone: str = "UTC") -> pd.Series:
        """Times by the clock of `zone`, with no zone attached."""
        return parse_times(self.text(name), self.source, zone).dt.tz_convert(zone).dt.tz_localize(None)

    def holds_dates(self, name: str) -> bool:
        cells = self.text(name)
        return bool(cells[cells != ""].str.fullmatch(DATE).mean() > 0.5)

    def differences(self, row: int, other: int) -> str:
        """A hint at the column by which to filter, when two rows hold one key."""
        cells = self.rows.loc[[row, other]]
        names = [name for name in cells if cells[name].nunique() > 1 and not self.holds_numbers(name)]
        names += [name for name in cells if cells[name].nunique() > 1 and self.holds_dates(name)]
        return f" The rows differ in {quoted(dict.fromkeys(names), 3)}." if names else ""

    def only(self, rows: pd.Series | pd.Index) -> "Sheet":
        return Sheet(self.rows.loc[rows], self.source)


class Filter(NamedTuple):
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Filter":
        if not (parts := FILTER.fullmatch(text.strip())):
            raise InputError(f'"{text}" is not a filter. Write it like Date=2021-08-31 or population>=1000.')
        return cls(parts[1].strip(), parts[2], parts[3].strip())

    def passes(self, sheet: Sheet) -> pd.Series:
        wanted = Sheet.of(pd.DataFrame({self.column: [self.value]}), f"The filter on {self.column}")
        compare = SIGNS[self.sign]
        if wanted.holds_dates(self.column):
            return compare(sheet.times(self.column).dt.normalize(), wanted.times(self.column).iloc[0])
        if self.sign in ("=", "!="):
            cells, value = comparable_keys(sheet.text(self.column), wanted.text(self.column))
            return compare(cells, value.iloc[0])
        return compare(sheet.numbers(self.column), wanted.numbers(self.column).iloc[0])


def filtered(sheets: Sequence[Sheet], filters: Iterable[str]) -> list[Sheet]:
    """Each filter applies to every sheet that has its column."""
    kept = list(sheets)
    for text in filters:
        rule = Filter.parse(text)
        holder(kept, rule.column)
        kept = [sheet.only(rule.passes(sheet)) if sheet.find(rule.column) else sheet for sheet in kept]
        for sheet in kept:
            if sheet.rows.empty:
                raise sheet.source.error(f"no row passes the filter {text}.")
    return kept


def holder(sheets: Sequence[Sheet], column: str) -> Sheet:
    """The first sheet that has the column."""
    for sheet in sheets:
        if sheet.find(column):
            return sheet
    listed = " ".join(f"{sheet.source} has {quoted(sheet.rows.columns)}." for sheet in sheets)
    raise InputError(f'There is no column "{column}". {listed}')


def column_pair(text: str) -> tuple[str, str]:
    """A=B names a column of each table, and A one that both have."""
    ours, _, theirs = text.partition("=")
    return ours.strip(), (theirs or ours).strip()
