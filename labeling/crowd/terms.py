"""What an owner decides about a launch."""

import math
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Terms:
    """`forms.read_terms` checks these and fills in each channel's defaults."""

    pay: int  # Cents for one item.
    items: int  # In one person's set, or one HIT.
    seconds: float  # The owner's estimate for one item.
    days: int
    places: int | None = None  # None: as many as the batch needs.
    review_hours: int = 0
    extra_votes: bool = False
    fee_percent: str = "0"
    live: bool = True
    countries: str = ""
    approval_rate: int = 0
    approved_hits: int = 0
    parameter: str = ""

    @property
    def fee_rate(self) -> Decimal:
        return Decimal(self.fee_percent)

    @property
    def minutes(self) -> int:
        return math.ceil(self.items * self.seconds / 60)

    @property
    def minutes_allowed(self) -> int:
        """Generous, since a set also brings instructions, and under Prolific's limit of a day."""
        return min(max(30, 5 * self.minutes), 23 * 60)
