"""Does the past of one series help to predict another, beyond that one's own past?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc, fdtrc

SPARE_ROWS = 5


class Granger(NamedTuple):
    """`p` is the F test's, which keeps its level on short series. All are NaN when the series are too short or flat."""

    f: float
    p: float
    p_chi2: float
    p_likelihood_ratio: float
    n: int


def granger(cause: pd.Series, effect: pd.Series, lags: int = 7, guarded: bool = True) -> Granger:
    """Takes unsmoothed series on one evenly spaced index; a stretch with a gap is left out.

    The textbook test cries wolf on series that wander, trend or share a weekly rhythm. When `guarded`, both models
    also get a trend, one more lag than is tested (Toda and Yamamoto 1995) and, on a daily index, the day of the week.
    """
    depth = lags + guarded
    if len(effect) <= depth:
        return Granger(np.nan, np.nan, np.nan, np.nan, 0)
    causes, effects = _pasts(cause, depth), _pasts(effect, depth)
    fixed = _calendar(effect.index[depth:]) if guarded else np.ones((len(effects), 1))
    without = np.column_stack([fixed, effects[:, 1:], causes[:, lags + 1 :]])
    full = np.column_stack([without, causes[:, 1 : lags + 1]])
    complete = np.isfinite(full).all(axis=1) & np.isfinite(effects[:, 0])
    return _compare_fits(without[complete], full[complete], effects[complete, 0])


def _pasts(series: pd.Series, depth: int) -> np.ndarray:
    """Column k holds the standardised value k steps earlier."""
    scaled = (series - series.mean()) / (series.std() or 1)
    return sliding_window_view(scaled.to_numpy(float), depth + 1)[:, ::-1]


def _calendar(index: pd.Index) -> np.ndarray:
    trend = np.linspace(0, 1, len(index))
    if isinstance(index, pd.DatetimeIndex) and (index[1:] - index[:-1]).min() == pd.Timedelta(days=1):
        return np.column_stack([trend, np.eye(7)[index.day_of_week]])
    return np.column_stack([trend, np.ones(len(index))])


def _compare_fits(without: np.ndarray, full: np.ndarray, target: np.ndarray) -> Granger:
    n = len(target)
    undefined = Granger(np.nan, np.nan, np.nan, np.nan, n)
    if n < full.shape[1] + SPARE_ROWS:
        return undefined
    (loose_error, loose_rank), (error, rank) = _fit(without, target), _fit(full, target)
    tested = rank - loose_rank
    if not tested or np.isclose(loose_error, 0):
        return undefined
    gain = max(loose_error / max(error, np.finfo(float).eps) - 1, 0)
    f = gain * (n - rank) / tested
    p_values = fdtrc(tested, n - rank, f), chdtrc(tested, n * gain), chdtrc(tested, n * np.log1p(gain))
    return Granger(f, float(p_values[0]), float(p_values[1]), float(p_values[2]), n)


def _fit(columns: np.ndarray, target: np.ndarray) -> tuple[float, int]:
    coefficients, _, rank, _ = np.linalg.lstsq(columns, target)
    return float(((target - columns @ coefficients) ** 2).sum()), int(rank)
