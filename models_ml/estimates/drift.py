"""Whether a model has become less accurate over time."""

import numpy as np
import pandas as pd

from models_ml.estimates.aggregates import wilson

FALSE_ALARMS = 0.05


def accuracy_by_period(correct: pd.Series, periods: pd.Series) -> pd.DataFrame:
    """A row for each period. `drift` marks one that is worse than the sound periods before it.

    The test is Fisher's, one-sided. Its level is divided among the periods, so a steady model sets off an alarm
    anywhere in at most one study in twenty.
    """
    from scipy.stats import hypergeom

    table = correct.groupby(periods).agg(labels="size", right="sum")
    low, high = wilson(table["right"], table["labels"])
    level = FALSE_ALARMS / max(len(table) - 1, 1)
    earlier_labels = earlier_right = 0
    p_values = []
    for labels, right in zip(table["labels"], table["right"], strict=True):
        p_values.append(hypergeom.cdf(right, earlier_labels + labels, earlier_right + right, labels))
        if p_values[-1] >= level:
            earlier_labels, earlier_right = earlier_labels + labels, earlier_right + right
    figures = {"accuracy": table["right"] / table["labels"], "low": low, "high": high, "p": p_values}
    return table.assign(**figures, drift=np.array(p_values) < level).reset_index(names="period")
