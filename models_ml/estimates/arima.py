"""How a reference series depends on an estimated one: a straight line, and the ARIMA order of what it leaves."""

import itertools
import warnings

import numpy as np
import pandas as pd

MOST_TERMS = 2
FEWEST_POINTS = 12


def linear_fit(estimate: pd.Series, reference: pd.Series, with_order: bool) -> pd.DataFrame:
    """One row: the least-squares line that predicts the reference, its R², and the order of its errors."""
    pairs = pd.DataFrame({"x": estimate, "y": reference}).dropna()
    slope, intercept = np.polyfit(pairs["x"], pairs["y"], 1)
    errors = (pairs["y"] - intercept - slope * pairs["x"]).to_numpy()
    explained = 1 - errors.var() / pairs["y"].var(ddof=0)
    fit = {"slope": slope, "intercept": intercept, "r_squared": explained}
    if with_order and len(errors) >= FEWEST_POINTS and not np.isclose(explained, 1):
        fit |= dict(zip(("arima_p", "arima_d", "arima_q"), arima_order(errors), strict=True))
    return pd.DataFrame([fit])


def arima_order(values: np.ndarray) -> tuple[int, int, int]:
    """(p, d, q): differenced once if the KPSS test finds the series wandering, then the lowest BIC."""
    from statsmodels.tsa.arima.model import ARIMA
    from statsmodels.tsa.stattools import kpss

    scaled = values / values.std()
    with warnings.catch_warnings():
        # Some of the orders tried are bound to fit badly, and say so; their BIC rules them out.
        warnings.simplefilter("ignore")
        d = int(kpss(scaled)[1] < 0.05)
        orders = [(p, d, q) for p, q in itertools.product(range(MOST_TERMS + 1), repeat=2)]
        return min(orders, key=lambda order: ARIMA(scaled, order=order, trend="n").fit(cov_type="none").bic)
