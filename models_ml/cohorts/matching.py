"""Maximum one-to-one matching of late to early users, within a region and a caliper on activity.

Every late user accepts one stretch of the sorted early users, and the stretches move right together. A single sweep
therefore finds a matching as large as Hopcroft-Karp's, without ever listing the allowed pairs.
"""

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

# Monthly averages are fractions: two that differ by exactly the caliper must not be parted by rounding.
ROUNDING = 1e-9


def match(late: pd.DataFrame, early: pd.DataFrame, caliper: float = 10, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Row positions of the pairs in `late` and in `early`, two frames with `region` and `monthly_queries`."""
    regions, _ = pd.factorize(pd.concat([late["region"], early["region"]]), sort=True)
    random = np.random.default_rng(seed)
    late_rows, late_keys = _sorted_keys(regions[: len(late)], late["monthly_queries"].to_numpy(float), random)
    early_rows, early_keys = _sorted_keys(regions[len(late) :], early["monthly_queries"].to_numpy(float), random)

    reach = 1j * (caliper + ROUNDING)
    first = np.searchsorted(early_keys, late_keys - reach, side="left")
    last = np.searchsorted(early_keys, late_keys + reach, side="right") - 1
    served = _served(first, last)
    wanted = _nearest(early_keys, late_keys[served])
    return late_rows[served], early_rows[_closest_partners(wanted, first[served], last[served])]


def _sorted_keys(
    regions: np.ndarray, queries: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows that have a region, by region and then activity, with keys in that order. Ties fall at random."""
    rows = random.permutation(np.flatnonzero(regions >= 0))
    # NumPy orders complex numbers by their real part first, which makes them a searchable two-column key.
    keys = regions[rows] + 1j * queries[rows]
    order = np.argsort(keys, kind="stable")
    return rows[order], keys[order]


def _served(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The late users who get a partner when each in turn takes the lowest free one of their stretch."""
    served = []
    free = 0
    for position, (start, end) in enumerate(zip(first.tolist(), last.tolist(), strict=True)):
        free = max(free, start)
        if free <= end:
            served.append(position)
            free += 1
    return np.array(served, dtype=int)


def _nearest(early_keys: np.ndarray, late_keys: np.ndarray) -> np.ndarray:
    """Where each late user would stand among the early ones: the middle of those with the same activity."""
    return (np.searchsorted(early_keys, late_keys, "left") + np.searchsorted(early_keys, late_keys, "right") - 1) / 2


def _closest_partners(wanted: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Distinct positions, each inside its stretch and as near to `wanted` as the others allow.

    The sweep's own partners all sit at the low edge of the caliper, which would leave the early group less active by
    nearly its whole width. Positions rise strictly exactly when position minus turn never falls, so the nearest
    ones are an isotonic regression, held between the lowest and the highest assignment that serve everyone.
    """
    turn = np.arange(len(wanted))
    lowest = np.maximum.accumulate(first - turn)
    highest = np.minimum.accumulate((last - turn)[::-1])[::-1]
    offsets = np.rint(isotonic_regression(wanted - turn).x).astype(int)
    return np.clip(offsets, lowest, highest) + turn


def standardized_difference(late: pd.Series, early: pd.Series) -> float:
    """The gap between two means, in pooled standard deviations. Under 0.1 is usually called balanced."""
    gap = late.mean() - early.mean()
    spread = np.sqrt((late.var() + early.var()) / 2)
    return float(gap / spread) if spread > 0 else 0.0
