"""Amounts and fees. Money is always a whole number of cents (or pence)."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from models_ml.errors import InputError

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}
AMOUNT = re.compile(r"[$£€]?\s*([0-9]{1,7}(\.[0-9]{0,2})?|\.[0-9]{1,2})")


class Price(NamedTuple):
    """What a person gets, and what the marketplace adds."""

    amount: int
    fee: int

    @property
    def total(self) -> int:
        return self.amount + self.fee


def parse_cents(text: str) -> int:
    match = AMOUNT.fullmatch(text.strip())
    if not match:
        raise InputError(f"“{text}” is not an amount. Write it like 0.15 or 1200, with at most two decimals.")
    return int(Decimal(match[1]) * 100)


def as_decimal(cents: int) -> str:
    """The form that both marketplaces take: 4.25, with no symbol."""
    return str(Decimal(cents).scaleb(-2))


def as_money(cents: int, currency: str) -> str:
    return f"{SYMBOLS[currency]}{Decimal(cents).scaleb(-2):,}"


def percent_of(cents: int, percent: Decimal | int, rounding: str = ROUND_HALF_UP) -> int:
    return int((Decimal(cents) * percent / 100).to_integral_value(rounding))


def hourly_pay(cents: int, seconds: float) -> int:
    return int(cents * 3600 / seconds)
