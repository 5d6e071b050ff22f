"""A simulated official series, for the demo, tests and benchmarks."""

import numpy as np
import pandas as pd

from models_ml.logs.simulate import SimulatedLog


def lagged_reference(simulated: SimulatedLog, lag_days: int, seed: int) -> pd.DataFrame:
    """date and total: how many residents have acted, each `lag_days` after wanting to, with noisy daily reports."""
    places = simulated.places.set_index("zip")
    residents = simulated.people["zip"].map(places["population"] / places["users"])
    daily = residents.groupby(simulated.people["first_intent"]).sum().asfreq("D", fill_value=0).shift(lag_days, "D")
    reported = daily * np.random.default_rng(seed).lognormal(0, 0.15, len(daily))
    return reported.cumsum().round().rename("total").rename_axis("date").reset_index()
