import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models_ml.errors import InputError
from models_ml.files.values import fold_labels, parse_numbers, parse_times


def column(*cells):
    return pd.Series(cells, index=range(2, 2 + len(cells)), name="x", dtype="str")


@pytest.mark.parametrize(
    "cells",
    [("1234.5", "-0.25", ""), ("1,234.5", "(0.25)", "n/a"), ("1.234,5", "-0,25", ""), ("$1 234.50", "\u221225%", "NA")],
)
def test_numbers_read_the_same_in_each_spelling(cells):
    np.testing.assert_array_equal(parse_numbers(column(*cells), "f"), [1234.5, -0.25, np.nan])


def test_a_comma_that_could_mean_either_is_named_unless_the_column_holds_counts():
    with pytest.raises(InputError, match='f, row 3: "1,234" in "x" could have a decimal mark'):
        parse_numbers(column("7", "1,234"), "f")
    assert parse_numbers(column("7", "1,234"), "f", whole=True).tolist() == [7, 1234]
    assert parse_numbers(column("7", "1.234"), "f", whole=True).tolist() == [7, 1234]


def test_a_word_among_numbers_is_named():
    with pytest.raises(InputError, match='row 3: "many"'):
        parse_numbers(column("1", "many"), "f")


@pytest.mark.parametrize(
    "cell",
    [
        "2021-03-14 15:30",
        "2021-03-14T17:30:00+02:00",
        "2021-03-14T15:30:00.000Z",
        "14/03/2021 15:30",
        "3/14/21 3:30 PM",
        "14.03.2021 15:30:00",
        "Sun Mar 14 15:30:00 +0000 2021",
        "Sun Mar 14 08:30:00 PDT 2021",
        "Sun Mar 14 2021 16:30:00 GMT+0100 (Central European Time)",
        "March 14, 2021 3:30 pm",
        "20210314153000",
        "1615735800",
        "1615735800000",
        "44269.6458333333",
    ],
)
def test_a_moment_reads_the_same_in_each_spelling(cell):
    assert parse_times(column(cell, ""), "f").tolist() == [pd.Timestamp("2021-03-14 15:30Z"), pd.NaT]


@given(
    st.datetimes(pd.Timestamp("1990").to_pydatetime(), pd.Timestamp("2060").to_pydatetime()),
    st.sampled_from([("%d/%m/%Y %H:%M:%S", "dmy"), ("%m-%d-%y %I:%M:%S %p", "mdy"), ("%d %b %Y, %H:%M:%S", "")]),
)
def test_any_moment_survives_being_spelled_out(moment, spelling):
    parsed = parse_times(column(moment.strftime(spelling[0])), "f", order=spelling[1])
    assert parsed.iloc[0] == pd.Timestamp(moment, tz="UTC").floor("s")


def test_an_ambiguous_date_is_named_unless_its_column_settles_it():
    with pytest.raises(InputError, match='row 2: "01/02/2024" in "x" is ambiguous'):
        parse_times(column("01/02/2024", "03/04/2024"), "f")
    assert parse_times(column("01/02/2024", "13/04/2024"), "f").dt.month.tolist() == [2, 4]


@pytest.mark.parametrize("cell", ["yesterday", "March 14", "2021-02-30", "12", "14 Mar 2021 10:00 IST"])
def test_what_is_not_a_whole_date_is_named(cell):
    with pytest.raises(InputError, match="row 3"):
        parse_times(column("2021-01-01", cell), "f")


def test_only_times_without_an_offset_are_read_in_the_given_zone():
    times = parse_times(column("2021-07-01 12:00", "2021-07-01 12:00Z"), "f", zone="America/New_York")
    assert times.dt.hour.tolist() == [16, 12]


def test_labels_that_differ_by_case_or_spaces_are_one():
    labels = column("Not  sure", "not sure", " not sure", "not sure", "YES")
    assert fold_labels(labels).tolist() == ["not sure"] * 4 + ["YES"]
    assert fold_labels(labels, known=["yes"]).iloc[-1] == "yes"
    assert fold_labels(column("1", "1.0", "1", "10")).tolist() == ["1", "1", "1", "10"]
