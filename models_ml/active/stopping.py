"""What one more batch is likely to add, from the learning curve so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models_ml.text.scores import Score


class Point(NamedTuple):
    labels: int
    f1: Score


def likely_gain(curve: Sequence[Point], more_labels: int) -> Score | None:
    """Fits F1 = ceiling - slope / sqrt(labels), weighting each point by its interval. None until sizes differ."""
    labels = np.array([point.labels for point in curve], dtype=float)
    if len(set(labels)) < 2:
        return None
    value, low, high = np.array([point.f1 for point in curve]).T
    errors = np.maximum(high - low, 0.01) / 3.92
    (slope, _), covariance = np.polyfit(-(labels**-0.5), value, 1, w=1 / errors, cov="unscaled")
    step = labels[-1] ** -0.5 - (labels[-1] + more_labels) ** -0.5
    gains = (slope + np.array([0, -1.96, 1.96]) * np.sqrt(covariance[0, 0])) * step
    return Score(*np.clip(gains, 0, 1 - value[-1]).tolist())
