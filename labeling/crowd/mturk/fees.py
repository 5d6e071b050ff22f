from labeling.crowd.money import Price, percent_of


def with_fee(cents: int, assignments: int = 1) -> Price:
    """A fifth on top, two fifths on a HIT of ten or more assignments, and never under a cent."""
    return Price(cents, max(1, percent_of(cents, 40 if assignments >= 10 else 20)))
