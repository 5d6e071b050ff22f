"""Held-out figures, and the search paper's rule for accepting an unlabeled URL."""

import math

import numpy as np


def auc(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The chance that a positive outscores a negative, a tie counting half. NaN without both classes."""
    if labels.all() or not labels.any():
        return math.nan
    weights = np.ones(len(labels)) if weights is None else weights
    _, levels = np.unique(scores, return_inverse=True)
    positives, negatives = np.bincount(levels, weights * labels), np.bincount(levels, weights * ~labels)
    return float(positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum())


def thresholds(scores: np.ndarray, labels: np.ndarray, precision: float) -> tuple[float, float]:
    """The positives' median score, and the lowest cut that keeps `precision`. Infinite where there is none."""
    if labels.all() or not labels.any():
        return math.inf, math.inf
    cuts = np.unique(scores)
    kept, right = (len(part) - np.searchsorted(np.sort(part), cuts) for part in (scores, scores[labels]))
    precise = cuts[right / kept >= precision]
    return float(np.median(scores[labels])), float(precise.min(initial=math.inf))


def discovered(scores: np.ndarray, cuts: np.ndarray, vote_share: float) -> np.ndarray:
    """Rows of (nodes, trials) scores that reach each of the (trials, 2) thresholds in enough trials.

    The two votes are counted separately, as in the authors' code.
    """
    return ((scores[:, :, None] >= cuts).mean(axis=1) >= vote_share).all(axis=1)
