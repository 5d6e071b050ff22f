"""Profiles: users grouped by what they click on, with k-means on isometric log-ratio coordinates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from sklearn.cluster import KMeans

MOST_PROFILES = 20
SAMPLE_FOR_ELBOW = 5000


@dataclass(frozen=True)
class Profiles:
    labels: np.ndarray  # 0 is the largest profile.
    elbow: pd.DataFrame  # k, unexplained
    count: int


def log_ratio_coordinates(counts: np.ndarray, min_clicks: int) -> np.ndarray:
    """The isometric log-ratio transform of a (users, classes) array of clicks.

    A zero has no logarithm, so every share is first raised by half a click of the least active user admitted. Half a
    click of each user's own would give heavy clickers far smaller zeros, and k-means would sort people by activity.
    """
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.log(shares + 0.5 / min_clicks) @ helmert(counts.shape[1]).T


def find_profiles(counts: np.ndarray, min_clicks: int = 10, count: int | None = None, seed: int = 0) -> Profiles:
    """Groups the rows of `counts` into `count` profiles, or into as many as the elbow suggests."""
    points = log_ratio_coordinates(counts, min_clicks)
    sample = np.random.default_rng(seed).permutation(points)[:SAMPLE_FOR_ELBOW]
    distinct = len(np.unique(sample, axis=0))
    tried = np.arange(1, min(MOST_PROFILES, distinct) + 1)
    inertia = np.array([KMeans(k, n_init=3, random_state=seed).fit(sample).inertia_ for k in tried])
    count = min(count or elbow(inertia), distinct)
    labels = KMeans(count, n_init=10, random_state=seed).fit_predict(points)
    by_size = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return Profiles(by_size[labels], pd.DataFrame({"k": tried, "unexplained": inertia / (inertia[0] or 1)}), count)


def elbow(inertia: np.ndarray) -> int:
    """The k whose gain most exceeds every later gain, given the inertia at k = 1, 2, ..."""
    gains = -np.diff(inertia)
    if len(gains) < 3:
        return len(inertia)
    later = np.maximum.accumulate(gains[::-1])[::-1][1:]
    # Gains near the end of the curve are mostly noise, and their quotients would be wild.
    sharpness = gains[:-1] / np.maximum(later, 0.01 * inertia[0])
    return int(sharpness.argmax()) + 2


def contrast(counts: np.ndarray, inside: np.ndarray) -> pd.DataFrame:
    """For each class, the mean share of the users inside a profile, that of the others, and the ratio of the two."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    table = pd.DataFrame({"share": shares[inside].mean(axis=0), "others_share": shares[~inside].mean(axis=0)})
    return table.assign(ratio=table["share"] / table["others_share"])
