import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.crowd.money import as_decimal, as_money, hourly_pay, parse_cents
from models_ml.errors import InputError


@pytest.mark.parametrize(("text", "cents"), [("0.15", 15), ("$.5", 50), (" £12 ", 1200), ("0.29", 29), ("3.", 300)])
def test_amounts_are_read_as_people_type_them(text, cents):
    assert parse_cents(text) == cents


@pytest.mark.parametrize("text", ["0.125", "-1", "1,50", "1e3", "", "NaN", "9" * 30])
def test_an_unclear_amount_is_refused(text):
    with pytest.raises(InputError, match="is not an amount"):
        parse_cents(text)


@given(st.integers(0, 10**8))
def test_no_cent_is_lost_on_the_way_to_a_marketplace_and_back(cents):
    assert parse_cents(as_decimal(cents)) == cents


def test_the_search_papers_pay_is_18_dollars_an_hour():
    assert as_money(hourly_pay(15, 30), "USD") == "$18.00"
