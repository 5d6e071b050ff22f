"""How often Granger's test finds a link between two unrelated daily series, at the 5% level."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from models_ml.estimates.granger import granger

DAYS = pd.date_range("2021-04-01", "2021-08-31")
KINDS = {
    "noise": lambda noise: noise,
    "autocorrelated": lambda noise: lfilter([1], [1, -0.8], noise),
    "random walks": lambda noise: noise.cumsum(),
    "trends": lambda noise: noise + np.linspace(0, 10, len(DAYS)),
    "quiet weekends": lambda noise: noise - 3 * (DAYS.day_of_week >= 5),
}


def false_alarms(kind: str, pairs: int, guarded: bool, lags: int = 7) -> float:
    random = np.random.default_rng(0)

    def series() -> pd.Series:
        return pd.Series(KINDS[kind](random.normal(size=len(DAYS))), DAYS)

    return float(np.mean([granger(series(), series(), lags, guarded).p < 0.05 for _ in range(pairs)]))


if __name__ == "__main__":
    for name in KINDS:
        week, default, textbook = (false_alarms(name, 1000, *test) for test in ((True, 7), (True, 19), (False, 7)))
        print(f"{name}: {week:.3f} with 7 lags, {default:.3f} with 19; the textbook test with 7, {textbook:.3f}")
